set -ex
test "$(. ./common.sh && report x && log_twice y)" = "$(printf 'log: %s\n' x y y)"
test "$(. ./common.sh && command -v log)" != log
test "$(sh backup.sh 2>&1)" = "$(printf 'log: %s\n' 'writing the log to backup.log' pack pack send send)"
test "$(sh clean.sh 2>&1)" = "$(printf 'log: %s\n' 'cleaning the catalog' done)"
grep -q '^log=backup.log' backup.sh

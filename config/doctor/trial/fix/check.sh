set -ex
median() { printf '%s\n' "$@" | sh median.sh; }
test "$(median 10 9 100)" = 10
test "$(median 4 1 3 2)" = 2.5
test "$(median -5 '' '' -20 3)" = -5
said=$(median '') && exit 1
test -z "$said"

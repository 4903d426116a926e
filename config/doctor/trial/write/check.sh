set -ex
test "$(sh seconds.sh 1d2h3m4s)" = 93784
test "$(sh seconds.sh 90m)" = 5400
test "$(sh seconds.sh 08m09s)" = 489
test "$(sh seconds.sh 0s)" = 0
for bad in '' 5 m 1s1m 1h1h 1.5h '1h 2m' -1s; do
    code=0
    said=$(sh seconds.sh "$bad") || code=$?
    test "$code:$said" = 2:
done

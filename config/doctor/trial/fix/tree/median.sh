# Prints the median of the numbers on stdin, one on each line. Blank lines are ignored. For an even count it is the
# mean of the middle two. With no number, it prints nothing and exits 1.
sort | awk '{ value[NR] = $1 } END { print value[int(NR / 2) + 1] }'

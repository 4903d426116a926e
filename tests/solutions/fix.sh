cat >median.sh <<'END'
sort -n | awk 'NF { value[++n] = $1 } END { if (!n) exit 1; print (value[int((n + 1) / 2)] + value[int(n / 2) + 1]) / 2 }'
END

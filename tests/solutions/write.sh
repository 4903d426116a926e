cat >seconds.sh <<'END'
echo "$1" | awk '!/./ || !/^([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?$/ { exit 2 }
    { split("86400 3600 60 1", size); while (match($0, /[dhms]/)) {
        sum += substr($0, 1, RSTART - 1) * size[index("dhms", substr($0, RSTART, 1))]; $0 = substr($0, RSTART + 1) }
      print sum }'
END

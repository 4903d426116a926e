# The part of scripts/bundle for Linux. The licences come from dpkg.
# shellcheck shell=sh disable=SC2154 # scripts/bundle sets $root

# owner FILE: its package. dpkg knows a file by one of its names, with /usr or without.
owner() {
    real=$(realpath "$1")
    dpkg -S "$real" "${real#/usr}" 2>/dev/null | sed -n '/^diversion /d; s/: .*//p' | head -n 1
}

gather() {
    strip "$root"/bin/ucx-*
    ldd "$root"/bin/ucx-* >"$root/../libraries"
    if grep 'not found' "$root/../libraries" >&2; then exit 1; fi
    sed -n 's/^[[:space:]]*\([^ /]*\) => \(.*\) (0x.*/\1 \2/p' "$root/../libraries" | sort -u | while read -r library path; do
        package=$(owner "$path")
        case $package in
        libc6 | libc6:*) continue ;;
        '')
            echo "bundle: no Debian package has $path, so its licence is unknown; make the bundle on Debian or Ubuntu" >&2
            exit 1
            ;;
        esac
        cp "$path" "$root/bin/libraries/$library"
        cp "/usr/share/doc/${package%:*}/copyright" "$root/licenses/${package%:*}"
        # shellcheck disable=SC1091,SC2016 # the system's file; dpkg's variables
        echo "$library: $(dpkg-query -Wf '${source:Package} ${source:Version}' "$package") of $(. /etc/os-release && echo "$PRETTY_NAME")" \
            >>"$root/licenses/README"
    done
    cp -RL /usr/share/common-licenses "$root/licenses"
}

needs() {
    newest=$(objdump -p "$root"/bin/ucx-* "$root"/bin/libraries/* | grep -oE ' GLIBC_[0-9.]+' | sort -V | tail -n 1)
    echo "glibc ${newest#*_} or later"
}

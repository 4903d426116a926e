# The part of scripts/bundle for macOS. The libraries and their licences come from Homebrew.
# shellcheck shell=sh disable=SC2154 # scripts/bundle sets $root

# take LIBRARY: copies it, with the licences at the top of its keg.
take() {
    keg=$(cd "$(dirname "$1")/.." && pwd -P)
    formula=$(basename "$(dirname "$keg")")
    cp "$1" "$root/bin/libraries"
    chmod u+w "$root/bin/libraries/${1##*/}"
    mkdir -p "$root/licenses/$formula"
    find "$keg" -maxdepth 1 \( -iname 'COPYING*' -o -iname 'LICEN[CS]E*' -o -iname '*GPL*' \) \
        -exec cp -RL {} "$root/licenses/$formula" \;
    if [ -z "$(ls "$root/licenses/$formula")" ]; then
        echo "bundle: found no licence for $1 in $keg" >&2
        exit 1
    fi
    echo "${1##*/}: $formula ${keg##*/} of Homebrew" >>"$root/licenses/README"
}

# relink FILE FOLDER: has it load each library that is not the system's from FOLDER, and does the same for those.
relink() {
    otool -L "$1" | sed -n 's/^[[:space:]]\{1,\}\(.*\) (compatibility .*/\1/p' | while read -r path; do
        case $path in /usr/lib/* | /System/* | */"${1##*/}") continue ;; esac
        install_name_tool -change "$path" "$2/${path##*/}" "$1"
        [ ! -e "$root/bin/libraries/${path##*/}" ] || continue
        take "$path"
        relink "$root/bin/libraries/${path##*/}" @loader_path
    done
    codesign --force --sign - "$1"
}

gather() {
    for program in "$root"/bin/ucx-*; do
        strip "$program"
        relink "$program" @loader_path/libraries
    done
}

needs() {
    newest=$(otool -l "$root"/bin/ucx-* "$root"/bin/libraries/* | awk '$1 == "minos" { print $2 }' | sort -n | tail -n 1)
    echo "macOS $newest or later"
}

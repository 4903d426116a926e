#!/usr/bin/env bats
# The tutorial and the recipes, run as they are written.
# shellcheck disable=SC2016 # scripts for the model and for another shell
load helpers

setup() {
    scratch_home
    start_model
    local work="@@run '$UCX_ROOT/tests/tutorial/work'"
    rules 'minus sign' "${work/run/fix} minus"$'\n@@then A negative duration now has a minus sign.' \
        'negative number' "$work refuse"$'\n@@say It now raises ValueError.\n@@then I cannot tell what else is wanted.' \
        'unit d,' "$work days"$'\n@@say Added d.' \
        'Add total.py' "$work total"$'\n@@say Added total.py.' \
        'with spaces' "$work spaces"$'\n@@say The parts now have spaces between them.' \
        'capital letters' "$work capitals" \
        'unit w,' "$work weeks" \
        'SPDX.* of (\S+\.py)' "$work licence \$1" \
        'Tidy the names' "$work tidy" \
        'Write README' "$work readme" \
        'raise ValueError\?' '@@say Only parse does, twice.'
}

# steady: a session with each line under its command's number, and without what differs from run to run.
steady() {
    sed -E 's/\br[0-9a-z]{7}\b/RUN/g; s/; [0-9.]+m?s; /; TIME; /' | awk '{ print (count += /^\$ /), $0 }' | sort -n
}

# follow PAGE: runs its `sh` blocks, which must succeed, and the commands of its `console` blocks, which must print
# what the page shows.
follow() {
    local line kind=
    while IFS= read -r line; do
        case $kind:$line in
        *:'```'*) kind=${line:3} ;;
        sh:*) echo "$line" ;;
        'console:$ '*) echo "{ echo ${line@Q}; ${line:2}; } >>'$SCRATCH/said' 2>&1 || :" ;;&
        console:*) echo "$line" >>"$SCRATCH/shown" ;;
        esac
    done <"$UCX_ROOT/docs/$1" >"$SCRATCH/steps"
    bash -ev -o pipefail "$SCRATCH/steps" </dev/null >/dev/null
    diff <(steady <"$SCRATCH/shown") <(steady <"$SCRATCH/said")
}

@test "the tutorial goes from installing to a landed batch, a failure and its cure" {
    PATH=${PATH//"$UCX_BIN:"/}
    # shellcheck disable=SC2317 # the tutorial calls it
    make() { command make MAKE=true BIN="$UCX_BIN" "$@"; }
    export -f make
    cd "$UCX_ROOT"
    follow tutorial.md
    cd ~/durations
    is "$(python3 total.py 20h 5h)" 1d1h
    is "$(python3 -c 'import durations; print(durations.show(-60))')" -1m
}

@test "the recipes do what they say" {
    cp -R "$UCX_ROOT/examples/durations/." .
    git init -q
    ucx-config set --project verify 'python3 -m unittest'
    commit
    follow recipes.md
    is "$(python3 -c 'import durations; print(durations.parse("1W"))')" 604800
    is "$(grep -l SPDX ./*.py | xargs)" './durations.py ./test_durations.py'
    has "$(<README.md)" 'w, h'
}

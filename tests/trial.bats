#!/usr/bin/env bats
# ucx-doctor --trial. tests/solutions holds a right answer to each task.
load helpers

setup() {
    setup_codex
    export TMPDIR=$SCRATCH/tmp
    mkdir "$TMPDIR"
}

# solve TASK [MORE]: the script that solves it.
solve() {
    echo "@@run sh '$UCX_ROOT/tests/solutions/$1.sh'${2:+$'\n'$2}"
}

@test "the trial scores each lane under both instructions, and shows the lane that fails" {
    rules median.sh "$(solve fix '@@run:luna echo "echo 0" >median.sh')" \
        seconds.sh "$(solve write '@@run:luna echo "echo 0" >seconds.sh')" Rename "$(solve rename)"
    ucx-config set verify false
    ucx-config set escalate strong
    run -1 --separate-stderr ucx-doctor --trial --brief
    # shellcheck disable=SC2154 # bats sets it
    has "$stderr" '18 units on your Codex login, within a budget of 2.0M tokens'
    is "$(grep -E '^\| [a-z*]' <<<"$output" | cut -d'|' -f2,3,5,7 | xargs)" "$(xargs <<END
cheap | lean | 1/3 | 20%      cheap | codex | 1/3 | 20%
standard | lean | 3/3 | 20%   standard | codex | 3/3 | 20%
strong | lean | 3/3 | 20%     strong | codex | 3/3 | 20%
**all** | lean | 7/9 | 20%    **all** | codex | 7/9 | 20%
END
)"
    has "$output" 'fix (verify)'
    has "$output" "spent $(awk -v n="$(requests)" 'BEGIN { printf "%.1fk", n * 1.05 }') of a budget"
    lacks "$output" Incomplete
    lacks "$output" "$SCRATCH"
    (($(jq -s 'map(.bytes) | max - min' "$REQUESTS") > 5000)) || fail "Codex's own instructions were never sent"
    is "$(git status --short)$(find "$TMPDIR" -name 'ucx-trial-*')" ''
}

@test "a trial keeps to its budget, and does not count what it left out against a lane" {
    rules . '@@say Done.'
    run -1 --separate-stderr ucx-doctor --trial --budget-tokens 2500
    is "$(requests)" 2
    is "$(jq -sc 'map([.lane, .failed // empty] | flatten | join(" "))' <<<"$output")" \
        '["cheap fix (verify)","cheap fix (verify)","standard","standard","strong","strong"]'
    run -1 ucx-doctor --trial --budget-tokens 2500 --brief
    has "$output" 'Incomplete: 16 tries were not judged (budget)'
    has "$output" '| strong | lean | - | not run | - |'
    run -2 ucx-doctor --trial --budget-tokens 0
    run -2 ucx-doctor --budget-tokens 1m
    CODEX_BIN=/nonexistent run -3 ucx-doctor --trial
}

@test "each of the trial's checks fails on its task as given, and on a careless answer" {
    for task in fix write rename; do
        cp -R "$UCX_ROOT/config/doctor/trial/$task/tree" $task
        run -1 env -C $task sh "$UCX_ROOT/config/doctor/trial/$task/check.sh"
    done
    sed -i 's/^sort/sort -n/' fix/median.sh
    sed -i 's/\blog\b/report/g' rename/*.sh
    for task in fix rename; do run -1 env -C $task sh "$UCX_ROOT/config/doctor/trial/$task/check.sh"; done
}

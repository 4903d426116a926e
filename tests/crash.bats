#!/usr/bin/env bats
# SIGKILL at a seeded moment of an editing batch, then resume. `make stress` sets UCX_ROUNDS.
# shellcheck disable=SC2016 # a script for the check
load helpers

UNITS=20

# It passes while each name that is used is defined.
CHECK='for name in $(cat use-*); do test -e def-$name || exit; done'

setup() {
    scratch_home
    git init -q
    seq 1000 1200 >shared.txt
    commit
    touch def-{1..4} use-none
    echo dirty >untracked.txt
    KEEP_BODIES=1 start_model
    # Landing any of these twice would show: each appends, and each edits its own line of one file.
    for i in $(seq "$UNITS"); do
        echo "@@run echo $i >> own$i.txt; sed -i 's/^$((1000 + i * 10))\$/& unit $i/' shared.txt #u$i#"
    done >../tasks
    cp -a "$REPO" "$SCRATCH/start"
}

descendant() {
    case $1 in
    batch) echo "$PID" ;;
    worker) child_of "$PID" ucx-serve ;;
    codex) child_of "$(descendant worker)" app-server ;;
    esac
}

journal_reaches() {
    (($(cat "$STATE"/runs/*/journal.jsonl | wc -l) >= $1)) || ! kill -0 "$PID"
}

# killed_run NUMBER MOST_LINES ARGUMENT...: runs a batch from the start, and kills one of its processes on the way.
killed_run() {
    local victims=(batch worker codex)
    local victim=${victims[$1 % 3]} line=$((1 + RANDOM % $2)) pause=$((RANDOM % 50)) pid deadline
    echo "round $1: $victim at line $line and $pause ms"
    rm -rf "$STATE/runs" "${REPO:?}"/*
    cp -a "$SCRATCH"/start/* .
    in_background ucx-batch "${@:3}" >/dev/null 2>&1
    await journal_reaches "$line"
    sleep "$(printf 0.%03d "$pause")"
    if pid=$(descendant "$victim" 2>/dev/null); then kill -KILL "$pid" || true; fi
    ends "$PID"
    deadline=$((${EPOCHREALTIME/./} + 2000000))
    until nothing_left; do
        ((${EPOCHREALTIME/./} < deadline)) || fail "left running: $(leftovers)" || return
    done
}

round() {
    local checks=('' --verify=true) answered
    # shellcheck disable=SC2086 # the first is no word
    killed_run "$1" $((UNITS * (6 + $1 % 2 * 2) + 4)) ../tasks ${checks[$1 % 2]}
    answered=$(jq -rR 'fromjson? | select(.event == "unit.answered" or .result.status == "ok") | "#\(.id)#"' "$STATE"/runs/*/journal.jsonl)
    : >"$REQUESTS"
    ucx-batch --resume "$(ls "$STATE/runs")" --brief | grep '^run .* ok: '
    [[ -z $answered ]] || ! grep -F "$answered" "$REQUESTS" || fail 'a unit that had answered was sent again' || return
    diff -r -x .git "$SCRATCH/undisturbed" .
}

@test "whatever is killed and whenever, nothing is left running, paid for twice or landed twice" {
    ucx-batch ../tasks --brief
    is "$(grep -c unit shared.txt)" "$UNITS"
    cp -a "$REPO" "$SCRATCH/undisturbed"
    RANDOM=${UCX_SEED:-1}
    for number in $(seq "${UCX_ROUNDS:-3}"); do
        round "$number"
    done
}

@test "of random patches that break each other, with random kills, none makes the check fail" {
    RANDOM=${UCX_SEED:-1}
    for number in $(seq "${UCX_ROUNDS:-3}"); do
        for i in $(seq 8); do
            local name=$((1 + RANDOM % 4))
            local edits=("rm def-$name" "echo $name >use-$i" "echo $name >use-$i" "echo $name >use-$i; rm def-$((1 + RANDOM % 4))")
            echo "@@run touch by-$i; ${edits[RANDOM % 4]}"
        done >../random
        killed_run "$number" 70 ../random --verify "$CHECK" --max-failures 0
        bash -c "$CHECK"
        ucx-job resume "$(ls "$STATE/runs")" >../results || true
        bash -c "$CHECK"
        is "$(echo by-*)" "$(jq -r 'select(.status == "ok") | "by-" + .id[1:]' ../results | sort | xargs)"
    done
}

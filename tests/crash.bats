#!/usr/bin/env bats
# SIGKILL at a seeded moment of an editing batch, then resume. `make stress` sets UCX_ROUNDS.
load helpers

UNITS=20

setup() {
    scratch_home
    git init -q
    seq 1000 1200 >shared.txt
    commit
    echo dirty >untracked.txt
    start_model
    # Landing any of these twice would show: each appends, and each edits its own line of one file.
    for i in $(seq "$UNITS"); do
        echo "@@run echo $i >> own$i.txt; sed -i 's/^$((1000 + i * 10))\$/& unit $i/' shared.txt #u$i#"
    done >../tasks
    cp -a "$REPO" "$SCRATCH/start"
}

descendant() {
    case $1 in
    batch) echo "$PID" ;;
    worker) child_of "$PID" 'ucx-worker --serve' ;;
    codex) child_of "$(descendant worker)" app-server ;;
    esac
}

journal_reaches() {
    (($(cat "$STATE"/runs/*/journal.jsonl | wc -l) >= $1)) || ! kill -0 "$PID"
}

round() {
    local victims=(batch worker codex)
    local victim=${victims[$1 % 3]} line=$((1 + RANDOM % (UNITS * 5 + 4))) pause=$((RANDOM % 50)) pid finished deadline
    echo "round $1: $victim at line $line and $pause ms"
    rm -rf "$STATE/runs" "${REPO:?}"/*
    cp -a "$SCRATCH"/start/* .
    in_background ucx-batch ../tasks >/dev/null 2>&1
    await journal_reaches "$line"
    sleep "$(printf 0.%03d "$pause")"
    if pid=$(descendant "$victim" 2>/dev/null); then kill -KILL "$pid" || true; fi
    ends "$PID"
    deadline=$((${EPOCHREALTIME/./} + 2000000))
    until nothing_left; do
        ((${EPOCHREALTIME/./} < deadline)) || fail "left running: $(leftovers)" || return
    done
    finished=$(jq -rR 'fromjson? | select(.result.status == "ok") | "#\(.id)#"' "$STATE"/runs/*/journal.jsonl)
    : >"$REQUESTS"
    ucx-batch --resume "$(ls "$STATE/runs")" --brief | grep '^run .* ok: '
    [[ -z $finished ]] || ! grep -F "$finished" "$REQUESTS" || fail 'a finished unit was sent again' || return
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

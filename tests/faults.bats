#!/usr/bin/env bats
# Signals, deaths, closed pipes and full disks: each ends cleanly with nothing finished lost.
load helpers

setup() {
    setup_codex
}

# start_batch ARG...: with results in ../out; sets $PID.
start_batch() {
    in_background bash -c 'exec env --default-signal ucx-batch "$@" >../out' bash "$@"
}

worker_pid() {
    child_of "$PID" ucx-serve
}

@test "SIGINT and SIGTERM give every unit a result, keep the patches, and leave no process" {
    printf '%s\n' '@@run touch half; sleep 300' '{"prompt":"@@run touch b","verify":"test ! -e b || sleep 301"}' queued >../units
    for signal in INT:130 TERM:143; do
        start_batch -j2 ../units
        await eval 'leftovers | grep -c "^sleep 30" | grep -x 2'
        kill -"${signal%:*}" "$PID"
        ends "$PID" "${signal#*:}"
        output=$(cat ../out)
        is "$(field '"\(.id) \(.status) \(.reason)"' | sort)" $'u1 cancelled signal\nu2 cancelled signal\nu3 skipped signal'
        has "$(cat "$(of u1 .dir)/patch")" half
        [[ ! -e half ]]
        nothing_left
    done
    is "$(find ~/.codex/sessions -type f)" ''
}

@test "a signal ends the run even if the worker does not answer" {
    start_batch - <<<'@@hang'
    await has_lines "$REQUESTS" 1
    kill -STOP "$(worker_pid)"
    kill -TERM "$PID"
    ends "$PID" 143
    is "$(jq -r .status ../out)" cancelled
    await nothing_left
}

@test "if the app-server or the worker dies, only the unit in flight is retried, on its one counter" {
    printf '%s\n' '@@run echo x >> done' "{\"prompt\":\"@@gate $SCRATCH/open\"}" >../units
    start_batch -j1 --retry-limit 2 ../units
    await has_lines "$REQUESTS" 3
    kill -KILL "$(child_of "$(worker_pid)" app-server)"
    await has_lines "$REQUESTS" 4
    kill -KILL "$(worker_pid)"
    await has_lines "$REQUESTS" 5
    touch "$SCRATCH/open"
    wait "$PID"
    is "$(jq -c '[.status, .attempts]' ../out | xargs)" '[ok,1] [ok,3]'
    is "$(cat 'done')" x
    is "$(find ~/.codex/sessions -type f)" ''
}

@test "an in-place unit that has changed files is not retried, and its full-access command does not outlive Codex" {
    ULTRACODEX_SANDBOX=danger-full-access start_batch --shared - <<<'@@run echo x >> half; sleep 300'
    await eval 'leftovers | grep "^sleep 300"'
    kill -KILL "$(child_of "$(worker_pid)" app-server)"
    ends "$PID"
    is "$(jq -c '[.status, .reason, .files]' ../out)" '["failed","codex",["half"]]'
    is "$(requests)" 1
    is "$(ls -A)" $'.git\nREADME.md\nhalf'
    nothing_left
}

@test "a closed stdout ends the run quietly, and what finished is not paid for again" {
    printf '%s\n' one "{\"prompt\":\"@@gate $SCRATCH/closed\"}" '@@hang' >../units
    # shellcheck disable=SC2016 # for the inner shell
    run -141 bash -c 'set -o pipefail; ucx-batch ../units | { head -1; exec <&-; touch "$1"; }' bash "$SCRATCH/closed"
    is "$(field .id)" u1
    nothing_left
    run -0 ucx-batch --resume "$(ls "$STATE/runs")" --dry-run
    is "$(field .action | xargs)" 'reuse reuse run'
}

@test "a full disk ends the run with the cause, and it resumes" {
    run -1 bash -c 'ucx-worker task >/dev/full'
    has "$output" 'No space left'
    : >"$REQUESTS"
    rm -r "$STATE/runs"
    printf '%s\n' '@@run echo x >> one' "{\"prompt\":\"@@gate $SCRATCH/open\\n@@run echo y >> two\"}" >../units
    in_background bash -c 'set -o pipefail; ucx-batch -j1 ../units 2>&1 | cat >../out'
    await has_lines "$REQUESTS" 3
    journal=$(echo "$STATE"/runs/*/journal.jsonl)
    prlimit --pid "$(child_of "$PID" '^ucx-batch')" --fsize=$(($(stat -c %s "$journal") + 20))
    touch "$SCRATCH/open"
    ends "$PID" 1
    has "$(cat ../out)" 'journal.jsonl: File too large; to go on: ucx-job resume'
    jq -e . "$journal" >/dev/null
    run -0 ucx-batch --resume "$(ls "$STATE/runs")"
    is "$(cat one two)" $'x\ny'
}

@test "a journal that fails while a run is pausing stops it as a fault of the machine" {
    export CODEX_BIN=/bin/false
    echo task >../task
    run -3 ucx-batch ../task
    size=$(grep -b run.stopping "$STATE"/runs/*/journal.jsonl | cut -d: -f1)
    run -1 prlimit --fsize=$((size + 60)) ucx-batch ../task
    has "$output" 'File too large'
}

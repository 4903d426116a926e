#!/usr/bin/env bats
# What a unit is doing: in the journal, in ucx-job status and on a terminal.
# shellcheck disable=SC2016,SC2030,SC2031 # scripts for workers; each test sets its own $RUN
load helpers
load units

setup() {
    setup_codex
}

# launch FLAG...: detaches the units, and sets $RUN.
launch() {
    RUN=$(ucx-batch --detach --repair 0 "$@" "$SCRATCH/units.jsonl" 3>&- | tee "$SCRATCH/launch" | jq -r .run)
    STARTED+=("$(jq .pid "$SCRATCH/launch")")
    rm "$SCRATCH/units.jsonl"
}

stop() {
    ucx-job cancel "$1" >/dev/null
    ucx-job wait "$1" >/dev/null || true
}

# does ID TEXT: for await.
does() {
    is "$(ucx-job status --json "$RUN" | jq -r --arg id "$1" '.activity[]? | select(.id == $id) | .text')" "$2"
}

@test "status says which unit runs a command, waits for the model, is checked or waits to land" {
    unit runs 'sleep 200'
    unit thinks $'true\n@@hang'
    unit checked 'touch c' '{"verify": "test ! -e c || sleep 201"}'
    unit passed 'touch p'
    launch --max 4 --check true
    await does runs 'running sleep 200'
    await does thinks 'waiting for the model'
    await does checked 'checking: test ! -e c || sleep 201'
    await does passed 'waiting for the landing queue'
    has "$(ucx-job status --brief "$RUN")" $'\n  runs: running sleep 200\n'
    stop "$RUN"
    is "$(ucx-job status --json "$RUN" | jq .activity)" null
}

@test "an edit is told although it is over at once" {
    unit edits true "$(jq -n '{prompt: "@@sleep 1500\n@@add notes.txt"}')"
    batch 0
    has "$(events 'select(.event == "unit.activity") | .text')" 'waiting for the model, after editing notes.txt'
}

@test "a status stays under 1 KiB however many units run or wait to land" {
    mkdir -p "$STATE/runs/r2345678"
    jq -nc '{event: "run.started"}, (range(500) | {event: "unit.passed", id: "p\(.)"}),
        (range(40) | {event: "unit.activity", id: "u\(.)", text: ("x" * 160)}) | {kind: "event", v: 1, run: "r2345678"} + .' \
        >"$STATE/runs/r2345678/journal.jsonl"
    run -0 flock "$STATE/runs/r2345678/lock" ucx-job status --json r2345678
    is "$(field '[.truncated, .activity[0].id]')" '[true,"u0"]'
    ((${#output} < 1024))
    has "$(flock "$STATE/runs/r2345678/lock" ucx-job status --brief r2345678)" 'and at least 48 more'
}

@test "a wait for another run's tree is journalled once, however long it lasts" {
    unit first 'sleep 200' '{"isolation": "none", "expect_files": 1}'
    launch --max 1
    await does first 'running sleep 200'
    local first=$RUN
    unit second 'touch b' '{"isolation": "none"}'
    launch --max 1
    await does second "waiting for another run's tree"
    stop "$first"
    ucx-job wait "$RUN"
    is "$(events 'select(.event == "unit.activity") | .text' | grep -c 'another run')" 1
}

# shows_sleep: runs a unit on a terminal, and sets $TOOK to the milliseconds until its command was on the screen.
shows_sleep() {
    rm -rf "$SCRATCH"/{screen,units.jsonl} "$STATE/runs"
    unit slow "date +%s%3N >began; sleep 20 # $(printf '\033[2J%0900d' 0)" '{"isolation": "none"}'
    TERM=xterm in_background script -qfec "ucx-batch '$SCRATCH/units.jsonl'" "$SCRATCH/screen" </dev/null >/dev/null
    await grep -q 'running date.*sleep 20' "$SCRATCH/screen"
    await test -s began
    TOOK=$(($(date +%s%3N) - $(<began))) RUN=$(ls "$STATE/runs")
    stop "$RUN"
    ends "$PID"
}

@test "a terminal shows a command within a second, as text, and one line however long it is" {
    for _ in 1 2 3; do # a busy machine can hold up any one
        shows_sleep
        ((TOOK >= 1000)) || break
    done
    ((TOOK < 1000))
    lacks "$(<"$SCRATCH/screen")" $'\e[2J'
    (($(events 'select(.event == "unit.activity") | .text' | wc -L) <= 160))
}

@test "a line that is too wide for the terminal ends in an ellipsis, and long ids keep the columns" {
    unit a 'sleep 200 # 一二三四五六七八九十 and the end' '{"label": "x"}'
    unit much-longer 'sleep 200' '{"label": "y"}'
    TERM=xterm in_background script -qfec "stty cols 50; ucx-batch -j 2 '$SCRATCH/units.jsonl'" "$SCRATCH/screen" </dev/null >/dev/null
    await grep -qE '  a {13}[0-9 ][0-9]s  x  running sleep 200 # 一二…' "$SCRATCH/screen"
    stop "$(ls "$STATE/runs")"
    ends "$PID"
}

# bats test_tags=once
@test "400 tool calls make few events and no larger worker, and the step after them is still told" {
    peak() { awk '/VmHWM/ { print $2 }' "/proc/$(child_of "$(jq .pid "$SCRATCH/launch")" ucx-serve)/status"; }
    unit few 'sleep 200'
    launch
    await does few 'running sleep 200'
    local small
    small=$(peak)
    stop "$RUN"

    unit many "$(printf 'echo %s\n@@run ' {1..400})sleep 200"
    launch
    for count in {25..400..25}; do await has_requests "$count"; done
    await does many 'running sleep 200'
    (($(peak) - small < 2048))
    local ms told
    ms=$(ucx-job status --json "$RUN" | jq .ms) told=$(events 'select(.event == "unit.activity")' | wc -l)
    ((told <= ms / 250))
    (($(wc -c <"$STATE/runs/$RUN/journal.jsonl") < 250000))
    stop "$RUN"
}

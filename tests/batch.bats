#!/usr/bin/env bats
# ucx-batch as a queue: streaming, guards, output forms and the --serve protocol.
load helpers

setup() {
    setup_codex
}

@test "results stream out before the input ends, and a bad line fails alone" {
    mkfifo ../in
    in_background bash -c 'exec ucx-batch <../in >../out'
    exec 7>../in
    echo first >&7
    await has_lines ../out 1
    printf '%s\n' '{"prompt":"a","verfy":"x"}' '{"prompt":"cut short",' '{"prompt":"b","effort":"bogus"}' last >&7
    exec 7>&-
    ends "$PID" 1
    output=$(cat ../out)
    is "$(field '"\(.id) \(.status) \(.reason)"' | sort)" \
        $'u1 ok null\nu2 failed invalid\nu3 failed invalid\nu4 failed invalid\nu5 ok null'
    is "$(of u2 .error)" 'stdin:2: unknown field "verfy" (did you mean "verify"?)'
}

@test "-j units run at once, and no more" {
    for i in $(seq 7); do echo "$i @@gate $SCRATCH/open"; done >../units
    in_background ucx-batch -j3 ../units
    await has_lines "$REQUESTS" 3
    touch "$SCRATCH/open"
    wait "$PID"
    is "$(requests .inFlight | sort -n | tail -1)" 3
}

@test "in place, a unit with a check runs alone" {
    printf '%s\n' '@@run touch a' '{"prompt":"@@run touch b","only":"b"}' '@@run touch c' >../units
    run -0 ucx-batch --shared ../units
    is "$(field '[.files, .shared]' | xargs)" '[[a],null] [[b],null] [[c],null]'
    is "$(jq 'select(.event == "unit.started") | .running' "$STATE"/runs/*/journal.jsonl | xargs)" '1 1 1'
}

@test "a run-wide check that already fails refuses the run, unless red is allowed" {
    printf '%s\n' '@@run touch a fixed' '@@run touch b fixed' >../tasks
    run -2 --separate-stderr ucx-batch ../tasks --verify 'ls fixed'
    is "$output" ''
    has "${stderr:-}" '--verify fails before any work is done (--allow-red runs anyway): ls: cannot access'
    is "$(requests)" 0
    run -0 ucx-batch ../tasks --verify 'ls fixed' --allow-red
    run -0 bash -c "echo '@@run touch alone' | ucx-batch --verify 'ls alone'"
}

@test "the queue stops when the first five results all fail" {
    seq 9 | sed 's/^/task /' >../tasks
    run -1 ucx-batch -j1 ../tasks --expect-files 1 --repair 0 --brief
    is "$(requests)" 5
    is "${lines[0]}" 'FAILED (no_files) u1,u2,u3,u4,u5: no file was changed'
    has "${lines[1]}" 'SKIPPED (budget) u6,u7,u8,u9: the first 5 results all failed'
    has "${lines[2]}" '0 ok, 5 failed, 4 skipped'
    has "${lines[2]}" 'gpt-6.2-sol (standard lane)'
    has "${lines[3]}" 'next: ucx-job show r'
}

@test "--brief for 100 passing units is at most 4 KiB with stderr" {
    seq 100 | sed 's/.*/@@say Unit & renamed the helper and updated each of its callers; the tests pass./' >../tasks
    run -0 ucx-batch ../tasks --brief --sandbox read-only -j16
    (($(wc -c <<<"$output") <= 4096))
    has "$output" '100 ok'
}

@test "--answers shares its bytes, and text from a worker reaches the terminal as text" {
    printf '%s\n' '{"label":"long","prompt":"@@pad 90000"}' '{"label":"short","prompt":"@@say a\\nb\\nc\\nd \u001b[2J"}' >../units
    run -0 ucx-batch -j1 ../units --sandbox read-only --answers --max-bytes 2000
    (($(wc -c <<<"$output") <= 2000))
    has "$output" '## u1: long'
    has "$output" '[cut; all of it: ucx-job show r'
    has "$output" $'## u2: short\na\nb\nc\nd ␛[2J'
}

@test "on a terminal it shows a live display and ends with the brief; with no input, its usage" {
    echo "{\"label\":\"the slow one\",\"prompt\":\"@@gate $SCRATCH/gate\"}" >../units
    open_gate_when grep 'the slow one' ../screen
    run -0 env TERM=xterm script -qfec 'ucx-batch ../units' ../screen
    has "$output" '░░░ 0/1'
    has "$output" 'the slow one'
    has "$output" 'ok u1: done'
    for program in ucx-batch ucx-worker; do
        run -2 script -qec "$program" /dev/null
        has "$output" 'Usage:'
    done
}

@test "--progress jsonl gives the journal's own events, with phases and a heartbeat" {
    jq -nc --arg gate "$SCRATCH/gate" '{prompt: "@@gate \($gate)\n@@fix touch a", phase: "build", expect_files: 1}' >../units
    open_gate_when journal_has '.event == "heartbeat" and .phase and .running == 1'
    run -0 --separate-stderr ucx-batch ../units --progress jsonl --heartbeat-ms 100
    is "${stderr:-}" "$(cat "$STATE"/runs/*/journal.jsonl)"
    output=$stderr
    is "$(field 'select(.event | test("usage|heartbeat|model|workspace|answered|activity") | not) | .event' | xargs)" \
        'run.started run.planned phase.planned unit.queued phase.started unit.started unit.repairing unit.ended phase.ended run.ended'
    is "$(field .v | sort -u)" 1
    has "$(field 'select(.event == "heartbeat") | [.phase, .units, .running, .ms > 0]')" '["build",1,1,true]'
    is "$(field 'select(.event == "run.started") | [.program, .cwd, .args[0]]')" "[\"ucx-batch\",\"$REPO\",\"../units\"]"
}

@test "--serve takes units, events, cancels, landings and checks until end" {
    mkfifo ../in
    in_background bash -c 'exec ucx-batch --serve <../in >../out'
    exec 7>../in
    cat >&7 <<'END'
{"kind":"unit","id":"held","prompt":"@@run touch made","apply":false}
{"kind":"unit","id":"stuck","prompt":"@@hang"}
{"kind":"event","event":"log","text":"hello"}
{"kind":"land","id":"landing","unit":"held"}
END
    await grep -q '"kind":"result".*"id":"landing"' ../out
    await grep -q '@@hang' "$REQUESTS"
    printf '%s\n' '{"kind":"cancel","id":"stuck"}' '{"kind":"check","id":"all","verify":"ls made"}' '{"kind":"end","status":"ok","value":[1]}' >&7
    wait "$PID"
    output=$(cat ../out)
    is "$(field 'select(.kind == "result") | "\(.id) \(.status) \(.applied)"' | sort)" \
        $'all ok null\nheld ok null\nlanding ok true\nstuck cancelled null'
    is "$(field 'select(.event == "log") | .text')" hello
    is "$(cat "$STATE"/runs/*/value.json)" '[1]'
}

@test "--serve input that stops without end lands nothing more" {
    mkfifo ../in
    in_background bash -c 'exec ucx-batch --serve <../in >../out'
    exec 7>../in
    echo '{"kind":"unit","prompt":"@@run touch made","verify":"test ! -e made || sleep 300"}' >&7
    await has_lines "$REQUESTS" 2
    exec 7>&-
    ends "$PID" 1
    [[ ! -e made ]]
    await nothing_left
}

@test "a worktree's path never lands, and an ignored file is read where it is" {
    echo '*.log' >.gitignore
    echo boom >crash.log
    run -0 ucx-batch - <<<"@@run echo \"data=\$PWD/data\" > app.conf; cp '$REPO/crash.log' copied"
    is "$(cat app.conf copied)" "data=$REPO/data"$'\nboom'
}

@test "an attempt that gets no answer keeps the patch of the one before, and a reader lands nothing that was held" {
    cat >../units <<'END'
{"id":"escalated","prompt":"@@run:sol touch paid\n@@http:gone 404","verify":"false","repair":0,"escalate":"gone"}
{"id":"held","prompt":"@@run touch held","apply":false}
{"id":"reader","prompt":"look","after":"held","sandbox":"read-only"}
END
    run -1 ucx-batch ../units
    is "$(of escalated '[.reason, .files, .kept]')" '["model",["paid"],true]'
    has "$(cat "$(of escalated .dir)/patch")" paid
    is "$(ls)" README.md
    printf '[{"match":"edit","script":"@@gate %s\\n@@run echo worker > README.md"}]' "$SCRATCH/open" >~/.codex/rules.json
    : >"$REQUESTS"
    in_background bash -c 'exec ucx-batch --verify "until ! grep -q worker README.md || grep -q http ~/.codex/rules.json; do sleep 0.02; done" - <<<edit >../out'
    await has_lines "$REQUESTS" 1
    echo user >README.md
    touch "$SCRATCH/open"
    await has_lines "$REQUESTS" 2
    echo '[{"match":"edit","script":"@@http 400"}]' >~/.codex/rules.json
    ends "$PID" 1
    is "$(jq -c '[.reason, .attempts]' ../out)" '["conflict",2]'
    has "$(cat "$(jq -r .dir ../out)/patch")" +worker
}

#!/usr/bin/env bats
# A unit goes on from where it stopped, and nothing is paid for twice.
# shellcheck disable=SC2016 # scripts for workers
load helpers
load units

setup() {
    setup_codex
    mkdir ~/flags
    export ULTRACODEX_WRITABLE=~/flags # else a view may not see a new file there
}

# steps NAME COUNT: a script of so many commands, each of which adds a line to NAME.
steps() {
    seq -f "@@run echo %g >>$1" "$2"
}

@test "units that have answered resume at their checks" {
    for i in 1 2 3 4 5 6; do unit "u$i" "echo $i >>f$i" "{\"verify\": \"test ! -e f$i || test -e ~/fast || sleep 300\"}"; done
    in_background ucx-batch "$SCRATCH/units.jsonl" >/dev/null 2>&1
    await journal_has '.event == "unit.answered"' 6
    kill "$PID"
    ends "$PID" 143
    touch ~/fast
    run -0 ucx-job resume
    is "$(requests) $(cat f? | xargs)" '12 1 2 3 4 5 6'
}

@test "a longer verify_timeout costs only the check" {
    unit slow 'touch made'
    batch 1 --verify 'sleep 1.5' --verify-timeout 1
    run -0 ucx-job resume --verify-timeout 30
    is "$(requests) $(ls made)" '2 made'
}

@test "a turn that the quota cut off goes on with its edits and what it had done" {
    for isolation in worktree direct none; do
        : >"$REQUESTS"
        rules TASK "$(steps "$isolation" 5)"$'\n'"@@run until test -e ~/flags/$isolation; do sleep 0.02; done"
        in_background ucx-worker --isolation "$isolation" TASK >/dev/null 2>&1
        await has_requests 6
        rules TASK @@quota
        touch ~/flags/"$isolation"
        ends "$PID" 3
        rules TASK "$(steps "$isolation" 6)"
        run -0 ucx-job resume
        is "$(requests) $(xargs <"$isolation")" '8 1 2 3 4 5'
        is "$(field .files)" "[\"$isolation\"]"
    done
}

@test "an escalated turn that is cut off goes on, and meanwhile the earlier patch stands" {
    rules TASK $'@@run:luna echo cheap >made\n@@run:astra echo strong >made\n@@run:astra sleep 300'
    run -1 ucx-worker --isolation worktree -m cheap --escalate strong --repair 0 --timeout 10 --verify 'grep strong made' TASK
    has "$(ucx-job show u1 patch)" +cheap
    run -0 ucx-job resume
    is "$(requests) $(cat made) $(field .model)" '5 strong gpt-6.3-astra'
}

@test "a turn that met its timeout goes on, resume after resume" {
    printf '%s\n' "$(steps list 3)" '@@run sleep 300' '@@run echo 4 >>list' '@@run sleep 301' '@@run echo 5 >>list' >../task
    run -1 ucx-worker --isolation worktree --timeout 10 --prompt-file ../task
    run -1 ucx-job resume
    run -0 ucx-job resume
    is "$(requests) $(xargs <list)" '8 1 2 3 4 5'
}

@test "a long turn that is killed goes on from its last steps" {
    in_background ucx-worker "$(printf '%s\n' "$(steps list 2)" '@@run sleep 5' '@@run until test -e ~/flags/go; do sleep 0.02; done' '@@run echo 3 >>list')" >/dev/null
    await has_requests 4
    await ls "$STATE"/runs/*/units/1/checkpoint
    kill -KILL "$PID"
    await nothing_left
    touch ~/flags/go
    run -0 ucx-job resume
    is "$(requests) $(xargs <list)" '7 1 2 3'
}

@test "a unit whose check failed resumes with its patch and the note, and --force starts it afresh" {
    unit one 'echo first >>one' '{"verify": "grep -q second one"}'
    unit two 'echo first >>two; test ! -e ~/again || echo second >>two' '{"verify": "grep -q second two"}'
    batch 1
    local failed
    failed=$(of one .dir)
    rules 'Task one.*MY-HINT' '@@fix echo second >>one'
    touch ~/again
    run -0 ucx-job resume --note MY-HINT --force two
    is "$(cat one two | xargs) $(requests)" 'first second first second 8'
    has "$(requests .prompt)" $'good answer.\n\nMY-HINT'
    lacks "$(cat "$failed/patch")" second
}

@test "a worker that was blocked is asked afresh, with its edits in place" {
    rules TASK $'@@run echo half >>made\n@@say BLOCKED: no key'
    run -1 ucx-worker --isolation worktree TASK
    rules TASK '@@run echo rest >>made'
    run -0 ucx-job resume
    is "$(xargs <made)" 'half rest'
}

@test "an answer does not stand for edits that the user has since taken out" {
    run -1 ucx-worker --shared --repair 0 --verify 'test -e ~/green' '@@run touch made'
    rm made
    touch ~/green
    run -0 ucx-job resume
    [[ -e made ]]
}

@test "a resume does not call applied what was stashed away" {
    unit one 'echo more >>README.md'
    batch 0
    git stash -q
    run -0 --separate-stderr ucx-job resume
    is "$(field '[.applied, .kept, .reused]') $(cat README.md)" '[null,true,true] hello'
    git stash pop -q
    run -0 --separate-stderr ucx-job resume
    is "$(field '[.applied, .kept]') $(requests)" '[true,null] 2'
}

@test "a resume on another branch keeps the patch at hand, and passes no failed one" {
    git branch other
    unit passed 'touch passed'
    unit failed 'touch failed' '{"verify": "false"}'
    together 2 git switch -q other
    batch 1
    run -1 --separate-stderr ucx-job resume
    is "$(outcomes) $(requests)" 'failed:conflict passed:conflict 4'
    has "$(ucx-job show "$RUN" failed patch)" failed
    git switch -q main
    run -0 ucx-apply "$RUN"
    is "$(git status --short)" '?? passed'
}

@test "with no timeout a turn ends on silence, and not while it is at work" {
    run -0 ucx-worker --silence 7 "$(seq -f '@@run sleep 1 #%g' 9)"
    run -1 ucx-worker --silence 1 @@hang
    is "$(field .reason)" timeout
    has "$(field .error)" 'no activity for 1'
}

@test "time spent suspended does not count" {
    in_background ucx-worker --timeout 10 "@@gate $SCRATCH/gate" >/dev/null
    await has_requests 1
    local worker
    worker=$(child_of "$PID" ucx-serve)
    kill -STOP "$worker"
    sleep 11
    kill -CONT "$worker"
    sleep 0.5
    touch "$SCRATCH/gate"
    ends "$PID" 0
}

@test "a budget is spent on units that finish" {
    for i in $(seq 8); do jq -nc --arg prompt "$(steps "f$i" 6)" '{$prompt}'; done >../units
    run -1 --separate-stderr ucx-batch --budget-tokens 30k ../units
    is "$(field .status | sort | uniq -c | xargs) $(requests)" '4 ok 4 skipped 28'
    run -0 ucx-job resume
    is "$(requests) $(cat f? | wc -l)" '56 48'
}

@test "steer reaches a worker in its turn, before it starts, and during its check" {
    unit turn "until test -e ~/flags/go; do sleep 0.02; done"
    unit checked 'touch slow' '{"verify": "until test ! -e slow -o -e ~/flags/go; do sleep 0.02; done"}'
    unit waiting true
    in_background ucx-batch -j 2 "$SCRATCH/units.jsonl" >/dev/null
    await journal_has '.event == "unit.answered"'
    await has_requests 3
    for id in turn checked waiting; do ucx-job steer "$id" "@@run touch steered-$id"; done
    touch ~/flags/go
    ends "$PID" 0
    is "$(echo steered-*)" 'steered-checked steered-turn steered-waiting'
    run -1 ucx-job steer turn late
    has "$output" 'no longer at work'
    run -2 ucx-job steer nobody text
}

@test "a steer that a stopped turn or check kept from the worker is given to the resume" {
    unit turn $'true\n'"@@gate $SCRATCH/gate"
    unit check 'touch slow' '{"verify": "test ! -e slow || test -e ~/fast || sleep 300"}'
    in_background ucx-batch "$SCRATCH/units.jsonl" >/dev/null 2>&1
    await has_requests 3
    await journal_has '.text // "" | startswith("checking:")'
    for id in turn check; do ucx-job steer $id "@@run touch steered-$id"; done
    kill "$PID"
    ends "$PID"
    touch "$SCRATCH/gate" ~/fast
    run -0 ucx-job resume
    is "$(echo steered-*)" 'steered-check steered-turn'
}

# shellcheck disable=SC2030,SC2031 # each test sets its own $RUN
load helpers

setup() {
    setup_codex
}

# launch FLAG...: detaches a batch of the lines on stdin, and sets $RUN.
launch() {
    cat >"$SCRATCH/tasks"
    RUN=$(ucx-batch --detach --shared "$@" "$SCRATCH/tasks" 3>&- | tee "$SCRATCH/launch" | jq -r .run)
    PID=$(jq .pid "$SCRATCH/launch")
    STARTED+=("$PID")
}

status_is() {
    is "$(ucx-job status "$RUN" | jq -rc "$1")" "$2"
}

asked() {
    is "$(requests)" "$1"
}

@test "a finished run can be listed, read, shown and archived" {
    cat >"$SCRATCH/tasks" <<'EOF'
{"id":"good","prompt":"@@run echo new >a.txt\n@@say wrote \u001b[31ma","verify":"echo checked"}
{"id":"bad","prompt":"@@say nothing","expect_files":1,"repair":0}
EOF
    run -1 ucx-batch --shared "$SCRATCH/tasks"
    local printed=$output
    RUN=$(of good .run)

    run -0 ucx-job status
    is "$(field '[.run, .status, .units, .ok, .failed, .usage.input, .cwd]')" "[\"$RUN\",\"failed\",2,1,1,3000,\"$REPO\"]"
    run -0 ucx-job status --plain --workflow-id "${RUN:0:4}"
    has "$output" "$RUN failed: 1 of 2 ok, 1 failed"
    is "$(ucx-job jobs | jq -r .run)" "$RUN"
    has "$(ucx-job list --brief)" "$RUN  failed"

    run -1 ucx-job result
    is "$output" "$printed"
    run -1 ucx-job wait --result
    is "$output" "$printed"
    run -1 ucx-job answers
    has "$output" nothing

    is "$(ucx-job show good)" $'wrote \e[31ma'
    lacks "$(script -qc 'ucx-job show good' /dev/null)" $'\e'
    has "$(ucx-job show "$RUN" good patch)" '+new'
    has "$(ucx-job show good verify)" checked
    has "$(ucx-job show bad prompt)" '@@say nothing'
    run -1 ucx-job show bad patch
    run -2 ucx-job show "$RUN" ../good answer
    has "$output" 'has no unit'

    is "$(ucx-job logs)" "$(<"$STATE/runs/$RUN/journal.jsonl")"
    is "$(ucx-job logs --event unit.ended,run --tail 2 | jq -r .event | xargs)" 'unit.ended run.ended'
    lacks "$(ucx-job logs --plain)" '"kind"'
    has "$(ucx-job logs --plain)" bad
    run -2 ucx-job logs --event unit.done
    is "$(ucx-job logs --tail 0 --follow)" ''

    run -0 ucx-job export
    is "$(stat -c %a "$RUN.tar.gz")" 600
    run -2 ucx-job archive
    mkdir -p "$SCRATCH/other/runs"
    tar -xzf "$RUN.tar.gz" -C "$SCRATCH/other/runs"
    has "$(ULTRACODEX_HOME=$SCRATCH/other ucx-job show "$RUN" good patch)" '+new'
}

@test "a running job can be waited for and followed, and one of its units cancelled" {
    launch <<<"first @@gate $SCRATCH/go"$'\nsecond @@hang'
    await asked 2
    status_is '[.status, .running]' '["running",2]'
    run -124 ucx-job wait --timeout-ms 20
    is "$(field .status)" running
    run -124 ucx-job result
    run -2 ucx-job archive
    run -2 ucx-job gc "$RUN" --force
    run -2 ucx-job resume
    has "$output" 'still running'

    in_background ucx-job logs --follow >"$SCRATCH/followed"
    local follower=$PID
    run -0 ucx-job cancel "$RUN" u2 --wait
    is "$(field '[.status, .cancelled]')" '["running",1]'
    await grep -q unit.ended "$SCRATCH/followed"
    touch "$SCRATCH/go"
    run -1 ucx-job wait --result
    is "$(field .status | xargs)" 'cancelled ok'
    wait "$follower"
    cmp "$SCRATCH/followed" "$STATE/runs/$RUN/journal.jsonl"
}

@test "a cancelled job resumes from any directory, with the flags given" {
    launch -j1 <<<$'first\n'"second @@gate $SCRATCH/go"
    await asked 2
    run -0 ucx-job cancel --wait
    is "$(field .status)" cancelled
    run -0 ucx-job cancel
    touch "$SCRATCH/go"
    cd /
    run -0 ucx-job resume --note 'mind the gap' "$RUN"
    is "$(field '[.id, .reused]' | xargs)" '[u1,true] [u2,null]'
    asked 3
    has "$(requests .prompt)" 'mind the gap'
}

@test "a killed job is lost, and releases whoever waits for it or follows it" {
    launch <<<'@@hang'
    local job=$PID
    await asked 1
    in_background ucx-job logs --follow >/dev/null
    kill -KILL "$job"
    run -1 ucx-job wait
    is "$(field .status)" lost
    wait "$PID"
    run -1 --separate-stderr ucx-job result
    jq . <<<"$output"
    has "$(ucx-job status --brief)" "next: ucx-job resume $RUN"
}

@test "a status stays under 1 KiB whatever the run holds" {
    mkdir -p "$STATE/runs/rlong"
    jq -nc '("é\"" * 900) as $long | {kind: "event", v: 1, t: 1, run: "rlong"} + (
        {event: "run.started", cwd: $long}, {event: "phase.started", phase: $long},
        {event: "run.ended", status: "failed", exit: 1, text: $long})' >"$STATE/runs/rlong/journal.jsonl"
    (($(ucx-job status rlong | wc -c) < 1024 && $(ucx-job status rlong --brief | wc -c) < 1024))
    is "$(ucx-job status rlong | jq -c '[.run, .status, .truncated]')" '["rlong","failed",true]'
}

@test "misuse of ucx-job names the cause" {
    run -2 ucx-job stauts
    has "$output" 'did you mean "status"'
    run -2 ucx-job status
    has "$output" 'no run was started in'
    run -2 ucx-job status nothing
    has "$output" 'there is no run "nothing"'
    run -2 ucx-job cancel --dry-run
    has "$output" 'cancel does not take --dry-run'
    run -2 ucx-job wait --timeout soon
    has "$output" '--timeout: '
    run -0 ucx-job list
    is "$output" ''
}

#!/usr/bin/env bats
# ucx-report: its sums against what the scripted model sent, its filters, and what it does with damage.
load helpers
load units

setup() {
    scratch_home
}

made_up() {
    SUMS=$(node "$UCX_ROOT/tests/journals.js" "$STATE" "$@")
}

# The report in the form that journals.js prints.
sums() {
    ucx-report --json "$@" | jq -c '{units: .units.total} + .passed + {failed: .units.failed} + .tokens'
}

# result FIELDS: a result line of 1,000 fresh, 4,000 cached and 500 output tokens.
result() {
    jq -nc "{kind: \"result\", run: \"r1\", id: \"u\", status: \"ok\", model: \"small\", effort: \"high\", attempts: 1,
             ms: 1000, usage: {input: 5000, cached: 4000, output: 500}} + $1"
}

@test "tokens equal what the model sent, through repairs, an escalation and a resume" {
    make_repo
    start_model
    cat >"$HOME/tasks" <<'END'
{"prompt":"@@run touch a","verify":"test -e a"}
{"prompt":"@@say done\n@@fix touch b","verify":"test -e b"}
{"prompt":"@@say done\n@@run:sol touch c","verify":"test -e c","repair":0,"escalate":"gpt-6-sol:high"}
{"prompt":"@@say done","expect_files":1}
END
    run -1 ucx-batch --model gpt-6-luna --effort low "$HOME/tasks"
    first=$output
    test -s "$STATE"/runs/*/totals.json
    run -0 ucx-report --json
    is "$(field '[.runs, .units.total, .passed, .failures, .false_claims]')" \
        '[1,4,{"first_try":1,"after_repair":1,"after_escalation":1},{"no_files":1},4]'
    is "$(field '.lanes[] | [.model, .effort, .tried, .passed, .first_try]' | xargs)" \
        '[gpt-6-luna,low,4,2,1] [gpt-6-sol,high,1,1,0]'
    is "$(field '[.bytes[] > 0] | all')" true
    is "$(ucx-report --json - <<<"$first" | jq -c .tokens)" "$(field .tokens)"

    run -1 ucx-batch --resume "$(ls "$STATE/runs")"
    run -0 ucx-report --json
    replies=$(requests) on_sol=$(requests .model | grep -c sol)
    is "$(field '.tokens | [.fresh, .cached, .output]')" "[$((replies * 800)),$((replies * 200)),$((replies * 50))]"
    is "$(field '.lanes[1] | [.tokens.output, .tokens_per_pass]')" "[$((on_sol * 50)),$((on_sol * 1050))]"
    is "$(field '[.runs, .units.ok, .units.failed, .units.reused]')" '[1,3,2,3]'
}

@test "bytes returned are those that were printed, in any form and at any time" {
    make_repo
    start_model
    counted() { is "$(ucx-report --json | jq .bytes.returned)" "$(wc -c <../printed)"; }
    ucx-worker --sandbox read-only --answers --max-bytes 500 '@@pad 9000' >../printed
    counted
    is "$(ucx-report --json | jq '.bytes.on_disk > 9000')" true
    id=$(echo a | ucx-pipeline --detach - '@@pad 9000' | jq -r .run)
    ucx-job wait "$id"
    counted
    { ucx-job result "$id" --brief && ucx-job result "$id" --full; } >>../printed
    unit=$(tail -1 ../printed | jq -r .id)
    ucx-job show "$id" "$unit" >>../printed
    ucx-job gc "$id"
    counted
}

@test "many runs add up, whether read from their journals or their caches, and a stale cache is not used" {
    made_up 12 40
    is "$(sums)" "$SUMS"
    is "$(sums)" "$SUMS"
    dir=$(dirname "$(find "$STATE/runs" -name totals.json | head -1)")
    echo '{"kind":"event","v":1,"event":"unit.usage","n":1,"usage":{"output":7}}' >>"$dir/journal.jsonl"
    is "$(sums)" "$(jq -c '.output += 7' <<<"$SUMS")"
    echo '{"v":1,"run":' >"$dir/totals.json"
    is "$(sums)" "$(jq -c '.output += 7' <<<"$SUMS")"
    older=$(jq -c 'del(.rules) | .ok += 5' "$dir/totals.json")
    echo "$older" >"$dir/totals.json"
    is "$(sums)" "$(jq -c '.output += 7' <<<"$SUMS")"
}

@test "a patch that the queue sent back is no first try, and an answer that a resume checks again no new claim" {
    mkdir -p "$STATE/runs/r2345678"
    jq -nc '{event: "run.started"}, ({id: "a", n: 1, model: "m"} + ({event: "unit.started"}, {event: "unit.passed"},
        {event: "unit.retrying", reason: "verify"}, {event: "unit.started"}, {event: "unit.ended", result: {id: "a", status: "ok"}})),
        {event: "unit.repairing", id: "b", n: 2, reason: "verify"} | {kind: "event", v: 1, run: "r2345678", t: 1} + .' \
        >"$STATE/runs/r2345678/journal.jsonl"
    run -0 ucx-report --json
    is "$(field '[.passed.first_try, .passed.after_repair, .false_claims]')" '[0,1,0]'
}

@test "totals survive pruning, and a removal that was interrupted counts once" {
    made_up 6 10
    id=$(ucx-job list | jq -r .run | tail -1)
    one=$(sums --run "$id") session=$(sums --session session-1 2>/dev/null)
    cp -a "$STATE/runs" "$HOME/runs"
    ULTRACODEX_KEEP_AGE=1h ucx-job gc
    [[ ! -e $STATE/runs/$id ]]
    is "$(sums)" "$SUMS"
    is "$(sums --run "${id:0:6}")" "$one"
    is "$(sums --session session-1 2>/dev/null)" "$session"
    cp -a "$HOME/runs" "$STATE"
    is "$(sums)" "$SUMS"
    ULTRACODEX_KEEP_AGE=1h ucx-job gc
    is "$(sums)" "$SUMS"
}

@test "--since, --session and --run choose runs and the hook's decisions" {
    made_up 6 4 # seven hours apart, in three sessions by turns
    now=$(date +%s)000
    jq -nc --argjson now "$now" '{t: 1, route: "kept", count: 5}, {t: $now, route: "rerouted", session: "session-0"},
        {t: $now, route: "denied", session: "session-1"}' >"$STATE/decisions.jsonl"
    chosen() { ucx-report --json "$@" 2>/dev/null | jq -c '[.runs, .routing[]?]'; }
    is "$(chosen)" '[6,5,1,1,0]'
    is "$(chosen --since 15h)" '[3,0,1,1,0]'
    is "$(chosen --since "$(date -d '8 hours ago' +%FT%R)")" '[2,0,1,1,0]'
    is "$(chosen --since 2001-02-03)" '[6,0,1,1,0]'
    is "$(CLAUDE_CODE_SESSION_ID=session-1 chosen --session current)" '[2,0,0,1,0]'
    is "$(chosen --run "$(basename "$(find "$STATE/runs" -mindepth 1 -type d | head -1)")")" '[1]'
}

@test "Claude's tokens count each reply once, with subagents apart" {
    project=$HOME/.claude/projects/-my-repo
    mkdir -p "$project/abc-1/subagents/workflows/w"
    reply() {
        jq -nc --arg id "$1" --argjson output "$2" '{type: "assistant", message: {id: $id, model: "claude-x", usage:
            {input_tokens: 10, cache_creation_input_tokens: 100, cache_read_input_tokens: 1000, output_tokens: $output}}}'
    }
    { reply a 1 && reply a 20 && reply b 30 && echo '{"type":"user","text":"assistant"}'; } >"$project/abc-1.jsonl"
    reply c 5 >"$project/abc-1/subagents/workflows/w/agent-1.jsonl"
    reply d 999 >"$project/other.jsonl"
    run -0 ucx-report --json --session abc
    is "$(field .claude.tokens)" '{"fresh":330,"cached":3000,"output":55}'
    is "$(field '[.claude.models[] | .role, .replies]')" '["main",2,"subagents",1]'
    run -0 ucx-report --session nosuch
    has "$output" 'no transcript of session nosuch'
}

@test "the saving is an estimate by the manual's formula, and money comes only from the user's prices" {
    { result '{}' && result '{status: "failed", reason: "verify"}'; } >"$HOME/results"
    returned=$(($(wc -c <"$HOME/results") / 4))
    run -0 ucx-report --json "$HOME/results"
    is "$(field '[.cost, .estimate[]]')" "[null,1500,$((returned + 500)),$((1000 - returned))]"
    run -0 ucx-report "$HOME/results"
    has "$output" "estimate: $((1000 - returned)) of Claude's tokens saved"
    lacks "$output" " cost"
    ULTRACODEX_PRICES='sm*=1/0.25/4, claude*=100/1/1000' run -0 ucx-report --json "$HOME/results"
    is "$(field '[.cost, (.estimate.money_saved * 1e6 | round)]')" "[0.008,$((100000 - returned * 100 - 8000))]"
    ULTRACODEX_PRICES='claude*=100/1/1000' run -0 ucx-report --json "$HOME/results"
    is "$(field '[.cost, .estimate.money_saved]')" '[null,null]'
    run -0 ucx-report - < <(result '{status: "failed"}')
    has "$output" "tokens lost"
}

@test "it says that it can show money, and why a total is missing" {
    { result '{}' && result '{model: "large"}'; } >"$HOME/results"
    has "$(ucx-report "$HOME/results")" 'to see money too, run: ucx-config set prices'
    has "$(ULTRACODEX_PRICES=small=1/1/1 ucx-report "$HOME/results")" 'no total cost: the setting prices has none for large'
    has "$(ULTRACODEX_PRICES='*l*e=1/1/1, small=1/1/1' ucx-report --json "$HOME/results")" '"money_saved"'
    has "$(ULTRACODEX_PRICES='large=1/1/1, small=1/1/1' ucx-report "$HOME/results")" 'has none for claude'
    is "$(ULTRACODEX_PRICES='*=1/1/1' ucx-report --json "$HOME/results" | jq .unpriced)" null
}

@test "it says in words what the checks proved, and a check that could not start is no false claim" {
    make_repo
    start_model
    unit fixed 'touch made' '{"verify": "test -e made"}'
    unit unbroken 'touch a' '{"verify": "true"}'
    unit unproved 'touch b' '{"verify": "true", "prove": true}'
    unit unstarted 'touch c' '{"verify": "no-such-command"}'
    unit wrong 'touch d' '{"verify": "test ! -e d"}'
    batch 1 --max-failures 0
    run -0 ucx-report --json
    is "$(field '[.evidence, .failures, .false_claims]')" \
        '[{"fixed":1,"tested":0,"unbroken":1,"none":0,"flaky":0,"held":0,"unproved":1,"weakened":0},{"verify":2,"tests":1},1]'
    run -0 ucx-report
    has "$output" '1  fixed: the check failed before, and passes now'
    run -0 ucx-report - < <(result '{evidence: "tested"}' && result '{flaky: true}' &&
        result '{status: "failed", reason: "tests", held: ["a.test.js:3: +x"]}' &&
        result '{status: "failed", reason: "tests"}' && result '{status: "failed", reason: "system"}')
    has "$output" '1  tested: its new tests fail without the rest of the patch'
    has "$output" '1  held: it passes only with its own changes to tests'
    has "$output" '1  weakened: a turn deleted'
    has "$output" '1 false claim caught'
    has "$output" '1  flaky: a check failed, then passed twice'
    has "$output" 'system: disk or machine'
}

@test "one failure in 300 is neither 0% nor leaves 100%" {
    run -0 ucx-report - < <(yes "$(result '{}')" | head -299 && result '{status: "failed"}')
    has "$output" '299   99%'
    has "$output" '1    1%'
    lacks "$output" 100%
}

@test "result lines give the same report with a BOM, CRLF, blank lines and no final newline" {
    { result '{}' && result '{attempts: 2}' && result '{reused: true}'; } >"$HOME/clean"
    printf '\xef\xbb\xbf%s' "$(sed 's/$/\r/; 1G' "$HOME/clean")" >"$HOME/saved"
    run -0 ucx-report --json "$HOME/saved"
    is "$output" "$(ucx-report --json - <"$HOME/clean")"
    is "$(field '[.units.total, .units.reused, .passed, .tokens.output]')" '[2,1,{"first_try":1,"later":1},1000]'
}

@test "a front end's run record stands for its journal" {
    made_up 1 6
    record=$(jq -nc --arg run "$(ls "$STATE/runs")" '{kind: "run", run: $run}')
    is "$(sums - <<<"$record"$'\n'"$record")" "$SUMS"
}

@test "a damaged line is counted and named, and the rest still counts" {
    made_up 2 6
    journal=$(find "$STATE/runs" -name journal.jsonl | head -1)
    sed -i -e '3i {"kind":"event","v":1,"ev' -e '5i \\xff' "$journal"
    printf '{"kind":"event","torn' >>"$journal"
    is "$(sums)" "$SUMS"
    run -0 ucx-report
    has "$output" "2 damaged lines"
    has "$output" "$journal:3"
    run -0 ucx-report --json - < <(result '{}' && yes nonsense | head -50)
    is "$(field '[.units.ok, .damaged, (.damage | length), .damage[0]]')" '[1,50,10,"stdin:2"]'
}

@test "the table has bars, colour only on a terminal, and no escape sequence from its input" {
    result '{model: "a\u001b[2Jb\nc"}' >"$HOME/results"
    run -0 ucx-report "$HOME/results"
    has "$output" '100%  ████'
    has "$output" 'a␛[2Jb c high'
    lacks "$output" $'\e'
    run -0 script -qec 'ucx-report ~/results' /dev/null
    has "$output" $'\e[32m█'
    lacks "$output" $'\e[2J'
}

@test "with no runs it says so, and bad input names cause and cure" {
    run -0 ucx-report
    is "$output" '0 runs, 0 units'
    run -2 ucx-report --since yesterday
    has "$output" 'neither a span (90m, 12h, 7d) nor a date'
    run -2 ucx-report --since 7
    run -2 ucx-report --run nosuch
    has "$output" 'there is no run "nosuch"'
    run -2 ucx-report missing.jsonl
    has "$output" 'missing.jsonl: No such file'
    run -2 ucx-report --since 1d -
    has "$output" 'leave out the file'
    ULTRACODEX_PRICES=small=1/2 run -2 ucx-report
    has "$output" '"small=1/2" is not MODEL=FRESH/CACHED/OUTPUT'
}

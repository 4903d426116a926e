#!/usr/bin/env bats
# Budgets, quotas, rate limits and the machine's limit.
# shellcheck disable=SC2016 # single quotes hold commands for another shell
load helpers

setup() {
    scratch_home
    make_repo
}

@test "32 units at -j 4 on a spent quota send at most 4 requests, and exit 3 with the reset time" {
    start_model
    echo '[{"match":"task","script":"@@quota"}]' >~/.codex/rules.json
    seq 32 | sed 's/^/task /' >../tasks
    run -3 --separate-stderr ucx-batch -j4 --sandbox read-only ../tasks
    (($(requests) <= 4))
    is "$(field .reason | uniq -c | xargs)" '32 quota'
    resets=$(jq .resets_at "$STATE"/runs/*/status.json)
    ((resets > EPOCHSECONDS + 3400 && resets < EPOCHSECONDS + 3700))
    has "${stderr:-}" "quota is spent until $(date -d "@$resets" '+%F %R')"
    has "$stderr" "ucx-job resume $(ls "$STATE/runs")"
    is "$(jq -r .status "$STATE"/runs/*/status.json)" paused
    is "$(jq -r .reason "$STATE/outage.json")" quota
    rm ~/.codex/rules.json
    run -0 ucx-batch --resume "$(ls "$STATE/runs")" -j16
    [[ ! -e $STATE/outage.json ]]
}

@test "a login that is refused mid-run stops it with exit 3" {
    start_model
    run -3 ucx-batch -j1 - <<<$'@@http 401\nnext'
    has "$output" 'run: codex login'
    is "$(requests)" 1
}

@test "--wait-for-quota sleeps until the reset and goes on in the same thread" {
    QUOTA_SECONDS=1 start_model
    run -0 ucx-worker --wait-for-quota $'@@quota 1\n@@run touch made'
    is "$(field '[.attempts, .files]')" '[1,["made"]]'
    is "$(requests .cacheKey | uniq | wc -l)" 1
    (($(jq -s '.[1].at - .[0].at' "$REQUESTS") >= 1000))
}

@test "on a rate limit it halves its concurrency, waits, and loses no unit" {
    start_model
    printf '"@@http 429 1\\n@@sleep 50\\n@@run touch f%s"\n' 1 2 3 4 >../units
    printf '@@run touch f%s\n' 5 6 7 8 >>../units
    run -0 ucx-batch -j4 --retry-limit 0 ../units
    is "$(echo f*)" 'f1 f2 f3 f4 f5 f6 f7 f8'
    is "$(jq 'select(.event == "rate_limit") | .units' "$STATE"/runs/*/journal.jsonl | head -1)" 2
}

@test "the token budget interrupts running units and skips the rest; --max-units and --deadline bound a run too" {
    start_model
    run -1 ucx-batch -j2 --budget-tokens 1m - <<<$'@@hang\n"@@run true\\n@@tokens 1000000"\nnever'
    is "$(field '"\(.id) \(.reason)"' | grep -v u2 | sort)" $'u1 budget\nu3 budget'
    is "$(of u3 .status)" skipped
    run -1 bash -c "printf 'a\nb\n' | ucx-batch --max-units 1"
    is "$(field '"\(.id) \(.status) \(.reason)"' | sort)" $'u1 ok null\nu2 skipped budget'
    run -1 --separate-stderr ucx-batch -j1 --deadline 1 - <<<$'@@hang\nnever'
    is "$(field .reason | xargs)" 'timeout timeout'
    nothing_left
}

@test "the machine's limit holds across runs" {
    start_model
    ucx-config set machine_max 2
    printf "@@gate $SCRATCH/gate\\n%.0s" 1 2 3 >../tasks
    both_wait() { has_lines "$REQUESTS" 2 && journal_has '.text == "waiting for a slot of the machine"' 2; }
    open_gate_when both_wait
    in_background ucx-batch ../tasks
    run -0 ucx-batch ../tasks
    wait "$PID"
    is "$(requests)" 6
    (($(requests .inFlight | sort -n | tail -1) <= 2))
}

@test "a stop ends the units that wait for a quota, and sends no more for them" {
    start_model
    one_waits() { has_lines "$REQUESTS" 2 && journal_has '.event == "quota"'; }
    open_gate_when one_waits
    run -1 ucx-batch --wait-for-quota --max-failures 1 - <<END
@@quota
"@@gate $SCRATCH/gate\\n@@say BLOCKED: no"
END
    is "$(field '"\(.id) \(.status)"' | sort | xargs)" 'u1 cancelled u2 failed'
    is "$(requests)" 2
}

@test "other runs wait, without a slot, while a unit has the tree to itself" {
    start_model
    ucx-config set machine_max 2
    in_background bash -c 'exec ucx-worker --expect-files 1 --repair 0 "$1" >../alone' bash "@@gate $SCRATCH/open"
    await has_lines "$REQUESTS" 1
    in_background ucx-worker '@@run touch in-place'
    in_background ucx-batch - <<<'@@run touch landed'
    await grep -rq --include=result.json landed "$STATE/runs"
    touch "$SCRATCH/open"
    ends "${STARTED[1]}" 1
    ends "${STARTED[2]}" 0
    ends "${STARTED[3]}" 0
    is "$(jq -c '[.reason, .files]' ../alone)" '["no_files",null]'
    [[ -e in-place && -e landed ]]
}

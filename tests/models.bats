#!/usr/bin/env bats
# Which model a unit gets, and what happens when Codex cannot serve it.
# shellcheck disable=SC2016 # single quotes hold commands for another shell
load helpers

setup() {
    setup_codex
}

plan() {
    ucx-batch --dry-run "$@" | jq -r '"\(.model) \(.effort) \(.source)"'
}

prepend_config() {
    sed -i "1i $1" ~/.codex/config.toml
}

@test "lanes come from the catalog with their own effort, and --dry-run calls no model and leaves no run" {
    cat >../units <<'END'
{"prompt":"a"}
{"prompt":"a","sandbox":"read-only"}
{"prompt":"a","model":"cheap"}
{"prompt":"a","model":"strong"}
{"prompt":"a","model":"cheap","effort":"minimal"}
{"prompt":"a","model":"local:7b","effort":"any"}
END
    is "$(plan ../units)" 'gpt-6.2-sol high standard lane
gpt-6.2-sol medium standard lane
gpt-6-luna high cheap lane
gpt-6.3-astra xhigh strong lane
gpt-6-luna low cheap lane
local:7b any unit'
    is "$(requests)" 0
    is "$(ls "$STATE/runs")" ''
    run -1 grep -rE 'gpt-[0-9]|luna|astra' "$UCX_ROOT/lib" "$UCX_ROOT/src"
}

@test "the unit beats the flag, the environment, the saved default, the profile and config.toml, in that order" {
    prepend_config 'model = "from-config"'
    is "$(plan - <<<a)" "from-config null Codex's config.toml"
    printf 'model = "from-profile"\nmodel_reasoning_effort = "low"\n' >~/.codex/ultracodex.config.toml
    is "$(plan - <<<a)" 'from-profile low Codex profile'
    mkdir -p ~/.config/ultracodex
    printf '\357\273\277export ULTRACODEX_MODEL="from-saved" # mine\r\n' >~/.config/ultracodex/ultracodex.env
    is "$(plan - <<<a)" 'from-saved low saved default'
    export ULTRACODEX_MODEL=from-env
    is "$(plan - <<<a)" 'from-env low environment'
    is "$(plan -m from-flag - <<<$'a\n{"prompt":"b","model":"from-unit"}\n{"prompt":"c","model":""}')" \
        $'from-flag low flag\nfrom-unit low unit\nfrom-profile low Codex profile'
}

@test "a profile's settings reach the model, but it cannot widen rights" {
    printf 'model = "gpt-5.5"\nservice_tier = "flex"\n[features]\nmulti_agent_v2 = true\n' >~/.codex/mine.config.toml
    run -0 ucx-worker --profile mine task
    is "$(requests '[.model, .tier, .bytes < 12000]')" '["gpt-5.5","flex",true]'
    echo 'sandbox_mode = "danger-full-access"' >~/.codex/wide.config.toml
    run -2 ucx-worker --profile wide task
    has "$output" 'profile: sandbox=danger-full-access is not granted'
    run -2 ucx-worker --profile missing task
    has "$output" 'there is no profile "missing"'
    echo 'model = ' >~/.codex/torn.config.toml
    run -2 ucx-worker --profile torn task
    has "$output" 'not a valid profile'
}

@test "a bad effort or tier anywhere in a file refuses it before any request" {
    printf '%s\n' good '{"prompt":"a","effort":"bogus"}' >../units
    run -2 --separate-stderr ucx-batch ../units
    is "$output" ''
    has "${stderr:-}" 'ucx-batch: ../units:2: gpt-6.2-sol has no effort "bogus"; it has low, medium'
    run -2 ucx-worker --escalate strong:ultra task
    has "$output" 'starts agents'
    run -2 ucx-worker --tier gold task
    has "$output" 'no tier "gold"'
    is "$(requests)" 0
}

@test "a missing or logged-out Codex is exit 3 with the cure, before any request" {
    CODEX_BIN=/no/such/codex run -3 ucx-worker task
    has "$output" CODEX_BIN
    echo 'requires_openai_auth = true' >>~/.codex/config.toml
    run -3 --separate-stderr ucx-batch - <<<$'a\nb'
    is "$(field '"\(.status) \(.reason)"' | uniq -c | xargs)" '2 skipped auth'
    has "${stderr:-}" 'codex login; to go on: ucx-job resume r'
    is "$(requests)" 0
}

@test "a sandbox that cannot start is exit 3, never a turn that seems to pass" {
    break_sandbox
    run -3 ucx-worker '@@run touch x'
    has "$output" 'sandbox cannot run commands here (bwrap: broken)'
    is "$(requests)" 0
}

@test "a refused model stops its units after the first refusal, and others go on" {
    for i in 1 2 3; do echo "{\"prompt\":\"$i @@http 404\",\"model\":\"retired\"}"; done >../units
    echo fine >>../units
    run -1 ucx-batch -j1 ../units
    is "$(field '"\(.status) \(.reason)"')" $'failed model\nskipped model\nskipped model\nok null'
    is "$(requests)" 2
}

@test "a passing fault is retried once, and a refusal never" {
    printf '%s\n' '@@http 500 1' '@@drop' '@@http 400' '{"prompt":"@@http 503 2"}' >../units
    run -1 ucx-batch ../units
    is "$(field '"\(.id) \(.status) \(.attempts)"' | sort)" $'u1 ok 2\nu2 failed 2\nu3 failed 1\nu4 failed 2'
    is "$(of u3 .error)" 'scripted 400'
}

@test "a reconnect is no failure, and what Codex has retried is not retried again" {
    sed -i 's/stream_max_retries = 0/stream_max_retries = 1/' ~/.codex/config.toml
    run -1 ucx-batch - <<<$'@@drop 1\n@@drop'
    is "$(field '"\(.id) \(.status) \(.attempts)"' | sort)" $'u1 ok 1\nu2 failed 1'
    is "$(requests)" 4
}

@test "with nothing listening, a unit fails rather than waits for ever" {
    kill "${STARTED[0]}"
    ends "${STARTED[0]}"
    run -1 ucx-worker --retry-limit 0 task
    is "$(field .reason)" codex
}

#!/usr/bin/env bats
# Faults that another try or another model can get past, and escalation from one provider to another.
# shellcheck disable=SC2016 # single quotes hold commands for another shell
load helpers

setup() {
    setup_codex
}

# profile NAME [PORT]: a profile with a provider of its own, whose key is in $NAME_WORD, and the model "NAME-model".
profile() {
    export "$1_WORD=key-of-$1"
    cat >~/.codex/"$1".config.toml <<END
model = "$1-model"
model_provider = "$1"
[model_providers.$1]
name = "$1"
wire_api = "responses"
base_url = "http://127.0.0.1:${2:-$MODEL_PORT}/v1"
env_key = "$1_WORD"
request_max_retries = 0
stream_max_retries = 0
END
}

@test "a model at capacity slows the run, and fails no unit" {
    run -0 --separate-stderr ucx-batch --retry-limit 0 - <<<$'@@fail server_is_overloaded 2\n@@fail policy_capacity_unavailable 1'
    is "$(field .attempts)" $'1\n1'
    has "$(grep -h rate "$STATE"/runs/*/journal.jsonl)" 'at capacity'
}

@test "a full context and a model that the account may not use escalate at once" {
    cat >../units <<'END'
{"model":"a","prompt":"@@fail:a context_length_exceeded"}
{"model":"b","prompt":"@@http:b 400\n@@why the request exceeds the available context size"}
{"model":"c","prompt":"@@http:c 400\n@@why The 'c' model is not supported when using Codex with a ChatGPT account."}
{"model":"d","prompt":"@@http:d 403\n@@why Project p does not have access to model d"}
{"model":"d","prompt":"is not even tried on it"}
END
    run -0 ucx-batch -j1 --escalate next ../units
    is "$(field .model | uniq)" next
    is "$(requests .model | xargs)" 'a next b next c next d next next'
}

@test "with no model left, a full context fails without a retry; any other refusal does not escalate" {
    run -1 ucx-worker '@@fail context_length_exceeded'
    has "$(field .error)" 'context window'
    run -1 ucx-worker --escalate next '@@http 400'
    is "$(requests)" 2
}

@test "a local model goes first and another provider takes over, with no OpenAI login and no key shown" {
    echo 'requires_openai_auth = true' >>~/.codex/config.toml
    profile near
    profile away
    run -0 ucx-worker --profile near --escalate profile:away,profile:away/other:low --repair 0 --expect-files 1 \
        $'@@run echo "keys: $near_WORD$away_WORD." >&2\n@@run:other echo "$near_WORD$away_WORD" >made'
    is "$(requests '"\(.model) \(.auth)"' | uniq)" 'near-model Bearer key-of-near
away-model Bearer key-of-away
other Bearer key-of-away'
    is "$(field '[.model, .effort]')" '["other","low"]'
    is "$(<made)" ''
    lacks "$(cat "$STATE"/runs/*/units/*/events.jsonl)" key-of
}

@test "a provider that cannot be reached, or lacks the model, gives way to the next" {
    profile down 9
    profile near
    profile away
    run -0 ucx-worker --profile down --escalate profile:away task
    is "$(field .model)" away-model
    rules . '@@http 404 1'
    run -0 ucx-worker --profile near -m same --escalate profile:away/same task
    is "$(requests .auth | tail -2)" $'Bearer key-of-near\nBearer key-of-away'
}

@test "a profile to escalate to is checked before any request" {
    profile near
    run -2 ucx-worker --escalate profile:missing task
    has "$output" 'escalate: there is no profile "missing"'
    echo 'sandbox_mode = "danger-full-access"' >~/.codex/wide.config.toml
    run -2 ucx-worker --escalate profile:wide task
    has "$output" 'is not granted'
    echo 'sandbox_mode = "read-only"' >~/.codex/reader.config.toml
    run -2 ucx-worker --escalate profile:reader task
    has "$output" 'the profile is read-only'
    echo 'requires_openai_auth = true' >>~/.codex/config.toml
    : >~/.codex/plain.config.toml
    run -3 ucx-worker --profile near --escalate profile:plain task
    has "$output" 'codex login'
    is "$(requests)" 0
}

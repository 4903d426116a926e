#!/usr/bin/env bats
# Runs on a ChatGPT login, which is what most users have: HTTPS, the WebSocket, tokens, the quota and requirements.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers
load account

setup() {
    scratch_home
    make_repo
}

@test "a batch on a ChatGPT login lands its edits over the WebSocket" {
    start_account
    printf '%s\n' '{"prompt":"@@run echo one >a.txt\n@@run echo two >>a.txt"}' '{"prompt":"@@run echo three >b.txt"}' >../units
    run -0 --separate-stderr ucx-batch ../units
    is "$(field .status)" $'ok\nok'
    is "$(cat a.txt b.txt)" $'one\ntwo\nthree'
    is "$(requests)" 5
    is "$(requests '"\(.transport) \(.auth)"' | sort -u)" "websocket Bearer $(access_token)"
    is "$(calls /oauth/token)" ''
}

@test "a refused WebSocket falls back on HTTP" {
    WEBSOCKET=refused start_account
    run -0 --separate-stderr ucx-batch <<<'@@say hello'
    is "$(requests .transport)" http
}

@test "an expired token is refreshed" {
    TOKEN=expired start_account
    old=$(access_token)
    run -0 --separate-stderr ucx-batch <<<'@@say hello'
    is "$(calls /oauth/token | sort -u)" 200
    lacks "$(access_token)" "$old"
    is "$(requests .auth)" "Bearer $(access_token)"
}

@test "a token that the service refuses is refreshed" {
    TOKEN=revoked start_account
    run -0 --separate-stderr ucx-batch <<<'@@say hello'
    is "$(calls /oauth/token | sort -u)" 200
}

@test "a refused refresh gives exit 3, and says to log in" {
    TOKEN=expired REFRESH=refused start_account
    run -3 --separate-stderr ucx-batch <<<'@@say hello'
    has "$stderr" 'run: codex login'
    is "$(calls /oauth/token | sort -u)" 401
    is "$(requests)" 0
}

@test "a spent quota gives exit 3, and says when and how to go on" {
    USED=100 start_account
    run -3 --separate-stderr ucx-batch <<<'@@quota'
    has "$stderr" "Codex's quota is spent until "
    has "$stderr" "to go on: ucx-job resume $(field .run)"
    is "$(requests .transport)" websocket
}

@test "an organization's requirements reach the model" {
    REQUIREMENTS='additional_developer_instructions = "Mind the policy."' KEEP_BODIES=1 start_account
    run -0 --separate-stderr ucx-batch <<<'@@say hello'
    has "$(requests .body.input)" 'Mind the policy.'
}

@test "a passing fault in the check of the account is retried, and a lasting one is exit 3" {
    OUTAGE=4 start_account
    run -0 --separate-stderr ucx-batch <<<'@@say hello'
    is "$(calls /accounts/check | uniq | xargs)" '503 200'
    rm -r "$SERVICE"
    OUTAGE=1000 start_account
    run -3 --separate-stderr ucx-batch <<<'@@say hello'
    has "$stderr" 'Codex failed at account/read'
}

@test "with the quota spent, credits keep the machine ready" {
    USED=100 CREDITS=500 start_account
    run -0 ucx-doctor
    has "$output" 'work spends your credits'
    rm -r "$SERVICE"
    USED=100 start_account
    run ! ucx-doctor
    has "$output" '0% left; it resets'
}

@test "a result names the model that really answered" {
    start_account
    run -0 --separate-stderr ucx-batch -m cheap <<<'@@reroute gpt-5.5'
    is "$(field .model)" gpt-5.5
}

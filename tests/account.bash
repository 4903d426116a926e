# A made-up ChatGPT login, for the tests that load this after helpers.
# shellcheck shell=bash

# [NAME=VALUE...] start_account: in place of start_model. The head of models/account.js lists the scenarios.
start_account() {
    SERVICE=$SCRATCH/service
    export CODEX_BIN=$UCX_ROOT/.tools/bin/codex CODEX_CA_CERTIFICATE=$SERVICE/ca.pem
    mkdir "$SERVICE"
    # Such a login insists on HTTPS, and on a certificate that is not its own authority.
    make_certificate -keyout "$SERVICE/ca.key" -out "$SERVICE/ca.pem" -subj /CN=made-up-authority
    make_certificate -keyout "$SERVICE/key.pem" -out "$SERVICE/cert.pem" -subj /CN=127.0.0.1 \
        -CA "$SERVICE/ca.pem" -CAkey "$SERVICE/ca.key" -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
    "$CODEX_BIN" debug models --bundled >"$SERVICE/models.json"
    : >"$SERVICE/calls.jsonl"
    mkfifo "$SERVICE/port"
    node "$UCX_ROOT/tests/models/account.js" "$HOME/.codex" "$SERVICE" "$REQUESTS" >"$SERVICE/port" 3>&- &
    STARTED+=($!)
    read -r MODEL_PORT <"$SERVICE/port"
    export MODEL_PORT CODEX_REFRESH_TOKEN_URL_OVERRIDE=https://127.0.0.1:$MODEL_PORT/oauth/token
}

make_certificate() {
    local said
    said=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "$@" 2>&1) || fail "$said"
}

# calls PATH_END: the status of each call to the service there, other than those that reached the model.
calls() {
    jq -r --arg path "$1" 'select(.path | endswith($path)) | .status' "$SERVICE/calls.jsonl"
}

# access_token: the one that Codex holds now.
access_token() {
    jq -r .tokens.access_token "$HOME/.codex/auth.json"
}

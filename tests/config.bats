#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are meant to stay text
load helpers

setup() {
    scratch_home
    FILE=$HOME/.config/ultracodex/ultracodex.env
    mkdir -p "${FILE%/*}"
}

@test "a value is saved under any spelling of its key, and shown with where it came from" {
    ucx-config set verify-timeout 10m
    ucx-config set ULTRACODEX_MODEL=cheap
    ucx-config set max 3
    is "$(ucx-config get verify_timeout)" 600
    ULTRACODEX_MAX=5 run -0 ucx-config show --json
    is "$(field 'select(.name | IN("model", "max", "repair")) | [.value, .source]' | xargs -d'\n')" \
        '["cheap","saved default"] [1,"built-in"] [5,"environment"]'
    ucx-config unset model
    run -0 ucx-config
    grep -E '^model +- +built-in$' <<<"$output"
    ULTRACODEX_MAX=5 run -0 ucx-config set max 4
    has "$output" 'set in the environment'
}

@test "any one-line text comes back as it was given, and a path as an absolute one" {
    for value in 'make test # all' "echo 'a' \"b\" \$(c) \\" ' é=ü ' '#' '"'; do
        ucx-config set verify "$value"
        is "$(ucx-config get verify)" "$value"
    done
    ucx-config set context notes.md
    is "$(cd / && ucx-config get context)" "$REPO/notes.md"
}

@test "a bad key or value is refused with the cause, and changes nothing" {
    run -2 ucx-config set modle cheap
    has "$output" 'did you mean "model"'
    run -2 ucx-config set sandbox none
    has "$output" read-only
    run -2 ucx-config set max many
    run -2 ucx-config set max 0
    run -2 ucx-config set ui_port 65536
    run -2 ucx-config set prices 'a=1/2/3, b=$1/2/3'
    has "$output" 'prices: "b=$1/2/3" is not MODEL=FRESH/CACHED/OUTPUT'
    run -2 ucx-config set verify $'a\nULTRACODEX_NETWORK=1'
    run -2 ucx-config set model
    run -2 ucx-config get prompt
    run -2 ucx-config unset modle
    run -2 ucx-config frob
    [ ! -e "$FILE" ]
}

@test "an edit keeps comments, other lines and a link, whatever the file's line ends" {
    printf '\xef\xbb\xbf# mine\r\nexport ULTRACODEX_MAX=2\r\nULTRACODEX_MODEL="a"\r\nULTRACODEX_MAX=3' >"$HOME/dotfile"
    ln -s "$HOME/dotfile" "$FILE"
    ucx-config set max 4
    is "$(cat "$HOME/dotfile")" $'# mine\nULTRACODEX_MAX=4\nULTRACODEX_MODEL="a"'
}

@test "a file that cannot be read is named with its line, and set and unset mend it" {
    printf 'ULTRACODEX_MAX=lots\nOLD_KEY=1\n' >"$FILE"
    run -2 ucx-config show
    has "$output" 'ultracodex.env:1:'
    ucx-config set max 2
    ucx-config unset OLD_KEY
    is "$(ucx-config get max)" 2
}

@test "changes made at once are all kept" {
    printf '%s\n' max repair retry_limit max_units max_failures verify_jobs | xargs -P6 -I{} ucx-config set {} 7
    is "$(grep -c =7 "$FILE")" 6
}

@test "an import takes what is valid and not yet saved, and runs nothing" {
    ucx-config set --force model mine
    printf 'ULTRACODEX_MODEL=theirs\nULTRACODEX_MAX=2\nWHAT=1\nULTRACODEX_MAX=3\nULTRACODEX_VERIFY=$(touch x)\n' >old.env
    run -0 ucx-config import old.env
    has "$output" 'old.env:3: left out'
    is "$(ucx-config get model) $(ucx-config get max) $(ucx-config get verify)" 'mine 3 $(touch x)'
    [ ! -e x ]
}

@test "the optional profile reaches a worker's request" {
    KEEP_BODIES=1 start_model
    ucx-config profile >"$HOME/.codex/ultracodex.config.toml"
    run -0 ucx-worker --sandbox read-only hello
    is "$(requests '[.body.text.verbosity, .body.reasoning.summary]')" '["low",null]'
}

@test "a model or an effort that Codex would not take is refused, with what it has" {
    start_model
    run -2 ucx-config set model chep
    has "$output" 'did you mean "cheap"'
    run -2 ucx-config set model gpt-6-lunna
    has "$output" 'did you mean "gpt-6-luna"'
    run -2 ucx-config set effort hihg
    has "$output" 'has no effort "hihg"; it has low'
    run -2 ucx-config set effort ultra
    run -2 ucx-config set --project model chep
    [[ ! -e $FILE && ! -e .agents ]]
    ucx-config set effort low
    ucx-config set model gpt-6-luna
    ucx-config set model qwen3:8b
    run -2 ucx-config set effort hihg
    ucx-config set --force effort turbo
    is "$(ucx-config get model) $(ucx-config get effort) $(requests)" 'qwen3:8b turbo 0'
}

@test "OpenAI's own provider has only the listed models, and with no Codex a plain slip is still caught" {
    run -2 ucx-config set model sonnet
    has "$output" 'Codex lists no model "sonnet"'
    export CODEX_BIN=$HOME/none
    run -2 ucx-config set model strnog
    run -2 ucx-config set effort hihg
    run -0 ucx-config set model sonnet
    has "$output" 'Codex could not be asked'
}

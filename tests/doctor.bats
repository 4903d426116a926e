#!/usr/bin/env bats
load helpers
load claude

setup() {
    setup_codex
}

# check NAME: its status, detail and cure.
check() {
    field "select(.name == \"$1\") | [.status, .detail, .cure] | join(\": \")"
}

# edit_settings FILTER
edit_settings() {
    wire_by_hand
    local settings
    settings=$(jq "$1" "$HOME/.claude/settings.json")
    echo "$settings" >"$HOME/.claude/settings.json"
}

@test "a ready machine passes every check, with one request and no trace among the decisions" {
    install_plugin
    ucx-config set verify false
    run -0 ucx-doctor
    is "$(field 'select(.status == "ok") | .name' | xargs)" \
        'defaults programs copies state codex helpers protocol login lanes model workspace sandbox hooks skill round-trip'
    is "$(requests)" 1
    [ ! -e "$STATE/decisions.jsonl" ]
    await nothing_left
}

@test "--quick calls no model, and without Claude Code's part it only warns" {
    run -0 ucx-doctor --quick --brief
    has "$output" 'warn  hooks'
    has "$output" 'cure: make install'
    is "${lines[-1]}" Ready.
    is "$(requests)" 0
}

@test "Codex missing, logged out, out of quota or refusing each fail with a cure" {
    CODEX_BIN=$HOME/none run -3 ucx-doctor
    has "$(check codex)" 'npm install'
    echo '[{"match": "", "script": "@@http 400"}]' >"$HOME/.codex/rules.json"
    run -1 ucx-doctor
    has "$(check round-trip)" 'scripted 400'
    note_outage quota 4102444800
    echo 'requires_openai_auth = true' >>"$HOME/.codex/config.toml"
    run -3 ucx-doctor
    has "$(check login)" 'failed: Codex is logged out: codex login'
    has "$(check quota)" 'failed: 0% left'
    has "$(check round-trip)" skipped
}

@test "a Codex that lacks a method or its helpers is found out" {
    cat >older <<'END'
#!/bin/bash
[[ $1 == app-server ]] || exec codex "$@"
sed -u 's|"turn/interrupt"|"turn/unheard-of"|' | codex "$@"
END
    chmod +x older
    ULTRACODEX_WORKSPACE=auto CODEX_BIN=$PWD/older run -3 ucx-doctor --quick
    has "$(check protocol)" 'failed: this Codex lacks: turn/interrupt:'
    has "$(check helpers)" codex-code-mode-host
}

@test "a sandbox that cannot run a command fails with its cure, and no token is spent" {
    break_sandbox
    run -3 ucx-doctor
    has "$(check sandbox)" 'failed: it cannot run a command: bwrap: broken: on Linux, install bubblewrap'
    is "$(requests)" 0
}

@test "bad defaults, a stale copy, another skill and a large state are each named" {
    install_plugin
    rm "$PLUGIN/bin"
    mkdir "$PLUGIN/bin"
    echo old | tee "$PLUGIN/bin/ucx-batch" >"$PLUGIN/skill/SKILL.md"
    ULTRACODEX_EFFORT=heroic ULTRACODEX_KEEP_BYTES=1 run -1 ucx-doctor --quick
    has "$(check model)" 'failed: '
    has "$(check copies)" "failed: $PLUGIN/bin/ucx-batch is another build"
    has "$(check hooks)" 'does not answer'
    has "$(check skill)" 'failed: '
    has "$(check state)" 'ucx-job gc'
    CODEX_BIN=$HOME/none ULTRACODEX_MAX=x run -3 ucx-doctor
    has "$(check defaults)" 'failed: ULTRACODEX_MAX'
}

@test "hooks must be wired once, for every tool, and answer; a project's are never run" {
    wire_by_hand
    run -0 ucx-doctor --quick
    has "$(check hooks)" answering
    export CODEX_BIN=$HOME/none
    while IFS='|' read -r finding filter; do
        edit_settings "$filter"
        run -3 ucx-doctor
        has "$(check hooks)" "failed: $finding"
    done <<'END'
ucx-hook does not get Workflow|.hooks.PreToolUse[0].matcher = "Task"
ucx-hook does not get SessionStart|del(.hooks.SessionStart)
/gone/ucx-hook|.hooks.PreToolUse[0].hooks[0].command = "/gone/ucx-hook"
disableAllHooks|.disableAllHooks = true
END
    edit_settings '.hooks.PreToolUse[0].hooks[0].command = "touch ran; ucx-hook"'
    mv "$HOME/.claude" .
    run -3 ucx-doctor
    [ ! -e ran ]
    install_plugin
    run -3 ucx-doctor
    has "$(check hooks)" 'wired twice'
    echo '{' >.claude/settings.json
    run -3 ucx-doctor
    has "$(check hooks)" "failed: $REPO/.claude/settings.json"
}

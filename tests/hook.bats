#!/usr/bin/env bats
# ucx-hook alone, on events in Claude Code's form.
load helpers
load claude

setup() {
    scratch_home
}

# hook TOOL INPUT [MEMBERS]: a PreToolUse event.
hook() {
    run -0 --separate-stderr ucx-hook <<<"{\"hook_event_name\":\"PreToolUse\",\"session_id\":\"s1\",\"cwd\":\"$REPO\",
        \"tool_name\":\"$1\",\"tool_input\":$2${3:+,$3}}"
}

agent() {
    hook Agent "{\"prompt\":\"Review and verify it.\",\"subagent_type\":\"$1\"}"
}

kept() {
    for type; do agent "$type" && is "$type:$output" "$type:" || return; done
}

denied() {
    for type; do agent "$type" && has "$type:$output" '"permissionDecision":"deny"' || return; done
}

reason() {
    field .hookSpecificOutput.permissionDecisionReason
}

# The words of the denial's command, as $WORDS, and its value for a flag.
split_command() {
    eval "WORDS=($(reason | sed -n 3p))"
}

value_of() {
    split_command
    printf '%s\n' "${WORDS[@]}" | grep -A1 -xFe "$1" | sed -n 2p
}

@test "judgment stays on Claude, by the words of the type and not of the prompt" {
    kept code-reviewer CODE-REVIEWER securityAudit PRReview fact_checker verification tools:verifier plan Plan statusline-setup
    denied general-purpose '' explore checkout-builder preview-maker review-tools:writer planner-of-meals
    hook Task '{"prompt":"p"}'
    has "$output" deny
    is "$(jq -sc 'map(.route) | group_by(.) | map([.[0], length])' "$STATE/decisions.jsonl")" '[["denied",8],["kept",10]]'
    is "$(tail -1 "$STATE/decisions.jsonl" | jq -c '[.session, .tool, .agent]')" '["s1","Task","general-purpose"]'
}

@test "the user's lists add to the table, and deny wins" {
    UCX_ALLOW_AGENTS='Explore, docs-*' kept explore docs-writer kit:docs-writer
    UCX_ALLOW_AGENTS=explore UCX_DENY_AGENTS=EXPLORE,code-reviewer denied Explore code-reviewer
    ucx-config set allow_agents mine
    kept mine
}

@test "a variable, a saved default and the denial's own way out each lift the routing" {
    ALLOW_CLAUDE_SUBAGENTS=1 kept claude
    ULTRACODEX_ROUTING=off kept claude
    export CLAUDE_CONFIG_DIR="$HOME/other claude"
    mkdir "$CLAUDE_CONFIG_DIR"
    ALLOW_CLAUDE_SUBAGENTS=0 denied claude
    eval "$(reason | grep -o 'touch .*')"
    [ -e "$CLAUDE_CONFIG_DIR/.allow-subagents-s1" ]
    kept claude
    run -0 ucx-hook <<<'{"hook_event_name":"PreToolUse","session_id":"s2","tool_name":"Agent","tool_input":{"prompt":"p"}}'
    has "$output" deny
}

@test "a denial saves the prompt as it is, keeps the label text, and starts no worker" {
    # shellcheck disable=SC2016
    hook Agent '{"prompt":"línea 1\n$(touch x) \"2\"","description":"it'\''s $(touch x)\n`b`","model":"haiku"}'
    is "$(cat "$(value_of --prompt-file)")" $'línea 1\n$(touch x) "2"'
    is "$(value_of --label)" 'it s (touch x) b'
    is "$(value_of --model)" cheap
    is "$(stat -c %a "$STATE" "$(value_of --prompt-file)" | xargs)" '700 600'
    [ ! -e x ]
    [ ! -e "$STATE/runs" ]
}

@test "Explore, plan mode and an agent defined without editing tools give read-only units" {
    agent explore
    is "$(value_of --sandbox)" read-only
    has "$(reason)" --answers
    hook Agent '{"prompt":"p"}' '"permission_mode":"plan"'
    is "$(value_of --sandbox)" read-only
    mkdir -p .claude/agents
    while read -r sandbox tools; do
        printf -- '---\r\nname: mine\r\n%b\r\nmodel: opus\r\n---\r\nEdit nothing.\r\n' "$tools" >.claude/agents/mine.md
        agent mine
        is "$tools:$(value_of --sandbox)" "$tools:${sandbox#-}"
        is "$(value_of --context)" "$REPO/.claude/agents/mine.md"
    done <<'END'
read-only tools: Read, Grep, TodoWrite
read-only tools:\n  - Read
read-only disallowedTools: Write, Edit
- tools: Read, Edit
- tools:\n  - Read\n  - Write
- tools: "*"
- color: red
END
}

@test "an agent's file is found by the name inside it, in a project, above it or in a plugin" {
    mkdir -p .claude/agents/team sub "$HOME"/{.claude/plugins,.claude/skills/kit/agents,cache/agents/deep}
    ln -s . .claude/agents/loop
    jq -n --arg path "$HOME/cache" '{plugins: {"dev@market": [{installPath: $path}]}}' \
        >"$HOME/.claude/plugins/installed_plugins.json"
    while read -r type file line; do
        printf -- '---\n%s\ntools: Read\nmodel: haiku\n---\n' "$line" >"$file"
        CLAUDE_PROJECT_DIR=$REPO/sub agent "$type"
        [ "$(value_of --context)" -ef "$file" ]
        is "$type $(value_of --sandbox) $(value_of --model)" "$type read-only cheap"
    done <<'END'
scout .claude/agents/team/other.md name: "Scout" # ours
kit:bare ../.claude/skills/kit/agents/bare.md color: red
dev:deep:diver ../cache/agents/deep/d.md name: diver
END
}

@test "a Codex that is not on the PATH counts too" {
    mkdir -p "$HOME/.linuxbrew/bin"
    ln -s "$(command -v codex)" "$HOME/.linuxbrew/bin"
    PATH=${PATH//"$UCX_ROOT/.tools/bin:"/} denied claude
}

@test "a search is not held to the user's default checks" {
    start_model
    export ULTRACODEX_VERIFY=false ULTRACODEX_CHECK=false
    hook Agent '{"prompt":"@@say found","subagent_type":"Explore"}'
    split_command
    run -0 "${WORDS[@]}"
    has "$output" found
}

@test "an isolated agent's change is kept, and a fork is told that the worker lacks its context" {
    hook Agent '{"prompt":"p","isolation":"worktree"}'
    has "$(reason)" '--isolation worktree --no-apply'
    agent fork
    has "$(reason)" --note
}

@test "a workflow's denial gives the ucx-workflow command for its script, path or name, with its args" {
    [[ -x $UCX_BIN/ucx-workflow ]] || skip 'ucx-workflow was left out'
    hook Workflow '{"script":"return 1","args":{"a":[1,"b c"]}}'
    split_command
    is "${WORDS[0]} $(cat "${WORDS[1]}") $(value_of --args)" 'ucx-workflow return 1 {"a":[1,"b c"]}'
    echo 'return 2' >w.js
    hook Workflow "{\"scriptPath\":\"w.js\",\"args\":\"it's\"}"
    split_command
    is "${WORDS[1]} $(cat "$(value_of --args-file)")" "$REPO/w.js \"it's\""
    hook Workflow '{"name":"migrate"}'
    has "$(reason)" $'\nucx-workflow @migrate --brief\n'
    hook Workflow '{"name":"code-review"}'
    is "$output" ''
}

@test "a hook that is not on the PATH gives the worker's full path" {
    PATH=${PATH//"$UCX_BIN:"/} run -0 "$UCX_BIN/ucx-hook" <<<'{"hook_event_name":"PreToolUse","tool_name":"Agent","tool_input":{"prompt":"p"}}'
    split_command
    is "${WORDS[0]}" "$UCX_BIN/ucx-worker"
}

@test "it lets through what it cannot read or cannot hand over" {
    for input in '' 'not json' '[]' '{"hook_event_name":"Stop"}' "$(printf '[%.0s' {1..5000})"; do
        run -0 --separate-stderr ucx-hook <<<"$input"
        is "$output" ''
    done
    for input in '{"prompt":7}' null '{"prompt":""}'; do hook Agent "$input" && is "$output" ''; done
    hook Bash '{"prompt":"p"}'
    is "$output" ''
    CODEX_BIN=$HOME/none kept claude
    ULTRACODEX_HOME=/dev/null/state kept claude
    ULTRACODEX_MAX=many kept claude
    # shellcheck disable=SC2154
    has "$stderr" ULTRACODEX_MAX
}

@test "while Codex is down the user is asked, with the reason and the reset time" {
    note_outage quota 4102444800
    TZ=UTC agent claude
    is "$(field .hookSpecificOutput.permissionDecision)" ask
    has "$(reason)" 'out of quota'
    has "$(reason)" 2100
    note_outage auth 0
    agent claude
    has "$(reason)" 'codex login'
    kept code-reviewer
    is "$(routes)" 'claude:asked claude:asked code-reviewer:kept'
}

@test "a session gets a short notice only if the skill is installed" {
    run -0 ucx-hook <<<'{"hook_event_name":"SessionStart"}'
    is "$output" ''
    install_plugin
    run -0 ucx-hook <<<'{"hook_event_name":"SessionStart"}'
    has "$(field .hookSpecificOutput.additionalContext)" 'ultracodex skill'
    (($(field .hookSpecificOutput.additionalContext | wc -c) <= 400))
}

@test "the module of another session does not stop a denial" {
    UCX_MODULE_SESSION=s1 kept claude
    UCX_MODULE_SESSION=s1 denied mine fork
    UCX_MODULE_SESSION=s0 denied claude
}

@test "the log stays under 1 MiB and keeps its totals, with hooks running at once and a torn last line" {
    mkdir -p "$STATE"
    awk 'BEGIN { for (n = 0; n < 13000; n++)
        printf "{\"t\":%.0f,\"session\":\"some-session\",\"tool\":\"Agent\",\"agent\":\"a\",\"route\":\"%s\"}\n",
            1.7e12 + n * 4e6, n % 2 ? "kept" : "denied"; printf "{\"t\":1" }' >"$STATE/decisions.jsonl"
    echo '{"hook_event_name":"PreToolUse","tool_name":"Agent","tool_input":{"prompt":"p"}}' >event
    seq 20 | xargs -P8 -I{} sh -c 'ucx-hook <event >/dev/null'
    (($(stat -c %s "$STATE/decisions.jsonl") < 1 << 20))
    is "$(jq -Rnc '[inputs | fromjson?] | group_by(.route) | map(map(.count // 1) | add)' "$STATE/decisions.jsonl")" \
        '[6520,6500]'
}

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

# plugin NAME AGENT
plugin() {
    mkdir -p ~/.claude/skills/"$1"/{.claude-plugin,agents}
    echo "{\"name\": \"$1\"}" >~/.claude/skills/"$1"/.claude-plugin/plugin.json
    printf -- '---\nname: %s\n---\n' "$2" >~/.claude/skills/"$1/agents/$2.md"
}

# why: the cause in the last decision.
why() {
    tail -1 "$STATE/decisions.jsonl" | jq -r '.why // .route'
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
    for name in checkout-builder preview-maker planner-of-meals; do define $name; done
    plugin review-tools writer
    denied general-purpose '' explore checkout-builder preview-maker review-tools:writer planner-of-meals
    hook Task '{"prompt":"p"}'
    has "$output" deny
    is "$(jq -sc 'map(.route) | group_by(.) | map([.[0], length])' "$STATE/decisions.jsonl")" '[["denied",8],["kept",10]]'
    is "$(tail -1 "$STATE/decisions.jsonl" | jq -c '[.session, .tool, .agent]')" '["s1","Task","general-purpose"]'
}

@test "the user's lists add to the table, and deny wins" {
    for name in docs-writer code-reviewer mine; do define $name; done
    plugin kit docs-writer
    denied docs-writer kit:docs-writer mine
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
        is "$(cat "$(value_of --context)")" 'Edit nothing.'
    done <<'END'
read-only tools: Read, Grep, TodoWrite
read-only tools:\n  - Read
read-only disallowedTools: Write, Edit
- tools: Read, Edit
- tools:\n  - Read\n  - Write
- tools: "*"
- color: red
- disallowedTools: [NotebookEdit]
read-only permissionMode: 'plan' # for now
- tools: ["Read", 'Write']
- tools: [\n  Read,\n  Edit\n]
- description: >\n  tools: Read
END
}

@test "an agent's file is found by the name inside it, in a project, above it or in a plugin" {
    mkdir -p .claude/agents/team sub "$HOME"/{.claude/plugins,cache/{.claude-plugin,agents/deep}}
    ln -s . .claude/agents/loop
    plugin kit other
    echo '{"name": "dev", "agents": ["./listed.md"]}' >"$HOME/cache/.claude-plugin/plugin.json"
    echo '{"enabledPlugins": {"dev@market": true}}' >"$HOME/.claude/settings.json"
    jq -n --arg path "$HOME/cache" '{plugins: {"dev@market": [{installPath: $path}]}}' \
        >"$HOME/.claude/plugins/installed_plugins.json"
    while read -r type file line; do
        printf -- '---\n%s\ntools: Read\nmodel: haiku\n---\n%s\n' "$line" "$file" >"$file"
        CLAUDE_PROJECT_DIR=$REPO/sub agent "$type"
        is "$(cat "$(value_of --context)") $(value_of --sandbox) $(value_of --model)" "$file read-only cheap"
    done <<'END'
scout .claude/agents/team/other.md name: "Scout" # ours
kit:bare ../.claude/skills/kit/agents/bare.md color: red
dev:deep:diver ../cache/agents/deep/d.md name: diver
dev:listed ../cache/listed.md color: red
END
}

@test "an agent whose file asks for what no worker has, or can keep to, stays with the reason" {
    while IFS='|' read -r expected matter; do
        define mine "$matter"
        agent mine
        has "$matter: $(why)" "$expected"
    done <<'END'
an MCP tool|tools: Read, mcp__db__query
an MCP tool|mcpServers:\n  db:\n    command: db
a memory|memory: project
has hooks|hooks:\n  PostToolUse:\n    - matcher: Edit
can stop a tool|hooks:\n  PreToolUse:\n    - matcher: Edit
limits its commands|tools: Read, Bash(git diff:*)
limits its commands|disallowedTools: Bash
no tool that reads|tools: WebSearch, WebFetch
no tool that reads|tools: []
skill absent has no file|skills: absent
denied|mcpServers:\nhooks: {}\nskills: ""
END
    kept undefined
    is "$(why)" 'no file defines it'
    echo '{"permissions": {"deny": ["Read(.claude/agents/**)"]}}' >.claude/settings.json
    CLAUDECODE=1 kept mine
    has "$(why)" 'withheld from workers'
}

@test "an agent whose prompt names a tool or a folder out of a worker's reach stays" {
    mkdir -p ~/.claude ~/other "$SCRATCH/added dir"
    touch ~/plan.md
    jq -n --arg dir "$SCRATCH/added dir" '{permissions: {additionalDirectories: [$dir]}}' >~/.claude/settings.json
    while IFS='|' read -r expected type prompt; do
        hook Agent "$(jq -nc --arg type "$type" --arg prompt "$prompt" '{subagent_type: $type, $prompt}')"
        has "$prompt: $(why)" ": $expected"
    done <<END
its prompt names mcp__db__query,|explore|Call mcp__db__query.
its prompt names $SCRATCH/added dir/a.c,|claude|Edit $SCRATCH/added dir/a.c.
denied|explore|Read $SCRATCH/added dir/a.c.
its prompt names /tmp/log.txt,|explore|Read \`/tmp/log.txt\`
its prompt names ~/other,|claude|Port it to ~/other
denied|claude|Follow ~/plan.md in $REPO/src: serve /api/users, and/or // see https://example.org/tmp/x
END
    ULTRACODEX_WRITABLE=~/other hook Agent '{"prompt":"Port it to ~/other"}'
    is "$(why)" denied
}

@test "a call that is marked, or described as a review, stays on Claude" {
    while read -r route description; do
        hook Agent "{\"prompt\":\"p\",\"description\":\"$description\"}"
        is "$description: $(why)" "$description: $route"
    done <<'END'
kept Fix the parser [Claude]
kept Review spec compliance for Task 1
kept Re-review task 2
kept Final code review
kept Security audit of the login
denied Apply fixes from the review
denied Write review form
denied Port the audit log
denied Preview the page
END
}

@test "a worker searches the web if its agent lists a tool for that or the user allows it, and no rule objects" {
    searches() { agent "$1" && if [[ $(reason) == *' --search '* ]]; then echo yes; else echo no; fi; }
    define scout 'tools: Read, WebSearch'
    define local 'tools: Read'
    is "$(searches scout) $(searches claude) $(ULTRACODEX_SEARCH=0 searches scout)" 'yes no no'
    echo '{"permissions": {"allow": ["WebSearch"]}}' >.claude/settings.json
    is "$(searches claude) $(searches local)" 'yes no'
    echo '{"permissions": {"deny": ["WebFetch(domain:example.org)"]}}' >.claude/settings.json
    is "$(searches scout)" no
}

@test "a script that could only be denied stays on Claude if one of its agents must" {
    [[ -x $UCX_BIN/ucx-workflow ]] || skip 'ucx-workflow was left out'
    define asker 'tools: Read, mcp__db__query'
    define builder
    hook Workflow '{"script":"await agent(1, {agentType: \"builder\"})"}'
    is "$(why)" denied
    hook Workflow '{"script":"await agent(1, {agentType: \"builder\"}); await agent(2, {agentType: \"asker\"})"}'
    has "$(why)" 'its agent asker must'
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
    define apart 'isolation: worktree'
    agent apart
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
    define mine
    UCX_MODULE_SESSION=s1 kept mine
    UCX_MODULE_SESSION=s1 denied fork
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

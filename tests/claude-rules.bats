#!/usr/bin/env bats
# What the user has denied to Claude Code holds for the work that it hands over.
load helpers
load claude

setup() {
    scratch_home
}

@test "Claude Code's rules are read as it reads them" {
    c_test rights
}

# with_claude plugin|hand: both scripted models, and our hooks.
with_claude() {
    make_repo
    start_model
    start_claude_model
    if [[ $1 == plugin ]]; then install_plugin; else wire_by_hand; fi
    [[ $1 == plugin ]] || { mkdir -p ~/.claude/skills/ultracodex && cp "$UCX_ROOT/skill/SKILL.md" ~/.claude/skills/ultracodex; }
}

# calls COMMAND...: a script in which Claude runs each in turn.
calls() {
    jq -n '{MAIN: ($ARGS.positional | map({name: "Bash", input: {command: .}}) + ["done"])}' --args "$@"
}

# delegate [OPTION...]: Claude starts a subagent, of the type $TYPE, that would make a file on Codex.
delegate() {
    ask_claude MAIN --allowedTools 'Bash(ucx-worker:*)' "$@" <<END
{"MAIN": [{"name": "Agent", "input": {"description": "d", "prompt": "SUB\n@@run touch made", "run_in_background": false,
    "subagent_type": "${TYPE:-general-purpose}"}}, "done"], "SUB": ["Done by Claude."]}
END
}

# hooks EVENT MATCHER [MEMBERS]: settings with a hook that blocks.
hooks() {
    echo "{\"hooks\":{\"$1\":[{\"matcher\":\"$2\",\"hooks\":[{\"type\":\"command\",\"command\":\"exit 2\"${3:+,$3}}]}]}}"
}

# held [TYPE]: why the hook keeps such an agent, or else its route.
held() {
    ucx-hook >/dev/null <<<"{\"hook_event_name\":\"PreToolUse\",\"tool_name\":\"Agent\",
        \"tool_input\":{\"prompt\":\"p\",\"subagent_type\":\"${1:-}\"}}"
    tail -1 "$STATE/decisions.jsonl" | jq -r '.held // .route'
}

nothing_writes_in_plan_mode() {
    with_claude "$1"
    kept=$(ucx-worker --isolation worktree --no-apply '@@run touch kept' | jq -r .run)
    failed=$(ucx-worker --isolation worktree --verify false --repair 0 '@@run touch failed' | jq -r .run)
    echo '{"prompt": "@@run touch field", "sandbox": "workspace-write"}' >../units
    echo item >../items
    printf '%s\n' 'export const meta = {name: "w", description: "d"}' 'return agent("@@run touch script")' >../w.js
    calls "ucx-worker --verify 'touch verify; true' --setup 'touch setup; true' --check 'touch check' '@@run touch plain'" \
        "ucx-worker --sandbox workspace-write '@@run touch flag'" 'ucx-batch ../units' "ucx-apply $kept" \
        "ucx-job resume $failed --verify true" "ucx-job archive $kept" 'ucx-workflow ../w.js' \
        "ucx-pipeline ../items '@@run touch {item}'" >../script
    # Auto mode needs Anthropic's service.
    ask_claude '/ultracodex MAIN' --permission-mode plan --settings '{"useAutoModeDuringPlan": false}' \
        --session-id "$SESSION" <../script
    for turn in 1 2 3 4 5 6 7 8; do has "$(told MAIN "$turn")" 'Claude Code is in plan mode'; done
    has "$(told MAIN 1)" '"status":"ok"'
    is "$(git status --porcelain)" ''

    calls 1 1 1 1 1 1 1 1 1 "ucx-apply $kept" >../script
    ask_claude MAIN --resume "$SESSION" --allowedTools 'Bash(ucx-apply:*)' <../script
    is "$(git status --porcelain)" '?? kept'
}

SESSION=11111111-2222-4333-8444-555555555555

@test "in plan mode nothing writes, though the skill approves its commands" {
    nothing_writes_in_plan_mode plugin
}

@test "nor does it with the hooks wired by hand" {
    nothing_writes_in_plan_mode hand
}

@test "if plan mode cannot be noted, our commands are denied and others are not" {
    mkdir -p "$STATE" && touch "$STATE/planning"
    event='{"hook_event_name":"PreToolUse","session_id":"s","permission_mode":"plan","tool_name":"Bash","tool_input":'
    has "$(ucx-hook <<<"$event{\"command\":\"ucx-apply\"}}")" '"deny"'
    is "$(ucx-hook <<<"$event{\"command\":\"ls\"}}")" ''
}

@test "a plain Bash call keeps to the command line's rules and the project's, from any folder" {
    with_claude hand
    calls "ucx-worker '@@run touch made'" >../script
    ask_claude MAIN --allowedTools Bash --disallowedTools 'Bash(rm -r *), Edit' <../script
    has "$(told MAIN 1)" 'rule "Edit" bars editing'
    ask_claude MAIN --allowedTools Bash --settings='{"permissions": {"ask": ["Read"]}}' <../script
    has "$(told MAIN 1)" 'rule "Read" (in --settings)'
    mkdir .claude ../other && echo '{"permissions": {"deny": ["Write"]}}' >.claude/settings.local.json
    ask_claude MAIN --allowedTools Bash < <(calls "cd ../other && ucx-worker '@@run touch made'")
    has "$(told MAIN 1)" 'rule "Write" bars editing'
    [[ ! -e made && ! -e ../other/made ]]
}

@test "managed settings count, and so do their drop-ins" {
    unshare --mount --map-root-user true || skip 'it needs a mount namespace'
    for file in managed-settings.json managed-settings.d/10.json; do
        # shellcheck disable=SC2016 # for the inner shell
        CLAUDECODE=1 run -2 unshare --mount --map-root-user sh -c 'mount -t tmpfs none /etc &&
            mkdir -p /etc/claude-code/managed-settings.d && echo "$2" >"/etc/claude-code/$1" && ucx-worker task' \
            sh "$file" '{"permissions": {"deny": ["Read"]}}'
        has "$output" "(in /etc/claude-code/$file)"
    done
}

@test "the module passes on the rules and hooks that no file shows" {
    with_claude plugin
    ask_claude MAIN --allowedTools Bash --disallowedTools 'Read(./x)' --settings "$(hooks PreToolUse Write)" \
        < <(calls 'printenv UCX_CLAUDE_LIMITS >../limits')
    is "$(jq -c '[.[0].project, .[1].permissions.deny, .[2].hooks.PreToolUse[0].matcher]' ../limits)" \
        "[\"$REPO\",[\"Read(./x)\"],\"Write\"]"
}

@test "an agent that a hook or a bare rule would have stopped stays on Claude, and the report says why" {
    with_claude plugin
    mkdir .claude ~/.claude/agents
    printf '%s\n' --- 'name: careful' 'description: d' hooks: '  PreToolUse:' '    - hooks:' '        - type: command' \
        '          command: "exit 2"' --- Work. >~/.claude/agents/careful.md
    TYPE=careful delegate
    has "$(told MAIN 1)" 'Done by Claude.'
    delegate --disallowedTools Bash
    has "$(told MAIN 1)" 'Done by Claude.'
    hooks PreToolUse Edit >.claude/settings.json
    delegate
    has "$(told MAIN 1)" 'Done by Claude.'
    [[ ! -e made ]]
    hooks PreToolUse WebFetch >.claude/settings.json
    delegate
    [[ -e made ]]
    echo '{"kind":"decision","t":1,"route":"kept"}' >>"$STATE/decisions.jsonl"
    is "$(ucx-report --json | jq -c '[.routing.kept, .routing.rerouted, .held]')" '[4,1,{"hook":1,"rule":1,"agent":1,"settings":0,"needs":0}]'
    has "$(ucx-report)" 'kept by a hook of yours'
}

@test "only a hook that can block one of the worker's tools holds an agent, wherever it is" {
    mkdir -p .claude ~/.claude/{plugins,skills/kit/{.claude-plugin,hooks}} ~/cache/.claude-plugin
    while read -r expected type event matcher members; do
        hooks "$event" "$matcher" "$members" >~/.claude/settings.json
        is "$type $event $matcher $(held "$type")" "$type $event $matcher $expected"
    done <<'END'
hook claude PreToolUse *
hook claude PermissionRequest Glob,Write
hook explore PreToolUse ^Ba.
denied explore PreToolUse Edit|Write
denied claude PreToolUse Bas
denied claude PostToolUse Bash
denied claude PreToolUse Bash "async":true
END
    echo '{"permissions": {"deny": ["Agent(Explore)"], "ask": ["Bash"]}}' >~/.claude/settings.json
    is "$(held explore) $(held)" 'rule denied'
    echo '{' >~/.claude/settings.json
    is "$(held)" settings
    echo '{"enabledPlugins": {"kit@skills-dir": false}}' >~/.claude/settings.json
    echo '{"name": "kit"}' >~/.claude/skills/kit/.claude-plugin/plugin.json
    hooks PreToolUse Read | tee ~/cache/.claude-plugin/plugin.json >~/.claude/skills/kit/hooks/hooks.json
    jq -n --arg path ~/cache '{plugins: {"dev@market": [{installPath: $path}]}}' >~/.claude/plugins/installed_plugins.json
    is "$(held)" denied
    for plugin in kit@skills-dir dev@market; do
        echo "{\"enabledPlugins\": {\"$plugin\": true}}" >.claude/settings.local.json
        is "$(held)" hook
    done
}

@test "a plugin of a local marketplace is read where Claude Code runs it, not from its copy" {
    mkdir -p ~/market/{.claude-plugin,all/{one,two}/{agents,hooks}}
    echo '{"name": "m", "owner": {"name": "x"}, "metadata": {"pluginRoot": "./all"},
        "plugins": [{"name": "a", "source": "./all/one"}, {"name": "b", "source": "two"}]}' >~/market/.claude-plugin/marketplace.json
    claude plugin marketplace add ~/market
    claude plugin install a@m
    claude plugin install b@m
    printf -- '---\nname: late\n---\n' >~/market/all/one/agents/late.md
    is "$(held) $(held a:late)" 'denied denied'
    for plugin in one two; do
        hooks PreToolUse Read >~/market/all/$plugin/hooks/hooks.json
        is "$(held)" hook
        rm ~/market/all/$plugin/hooks/hooks.json
    done
}

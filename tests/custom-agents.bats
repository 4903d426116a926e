#!/usr/bin/env bats
# What a worker is given of an agent's file and of the user's instructions, beside the real Claude Code.
load helpers
load claude

setup() {
    KEEP_BODIES=1 setup_codex
    start_claude_model
    install_plugin
    ALLOW=(--allowedTools 'Bash(ucx-worker:*)')
}

# delegate TYPE PROMPT [OPTION...]
delegate() {
    ask_claude MAIN "${ALLOW[@]}" "${@:3}" <<<"{\"MAIN\": [$(agent_call "SUB"$'\n'"$2" "subagent_type: \"$1\""), \"done\"], \"SUB\": [\"By Claude.\"]}"
}

# marks: the M-WORDs of its input, sorted.
marks() {
    grep -oE '(^|[^A-Z])M-[A-Z]+' | sed 's/.*M-/M-/' | sort -u | xargs
}

# searching: whether requests had the tool for web search, each answer once.
searching() {
    requests 'any(.body.tools[]?; .type == "web_search")' | sort -u | xargs
}

# One of each source of instructions that a subagent starts with, and some that it is not given.
write_instructions() {
    mkdir -p .claude/rules/deep ~/.claude/rules
    echo 'M-USER @~/own.md' >~/.claude/CLAUDE.md
    # shellcheck disable=SC2016
    echo 'M-ROOT: see @more.md, not `@code.md` or @~/outside.md' >CLAUDE.md
    echo '{"claudeMdExcludes": ["**/excluded.md"]}' >.claude/settings.json
    while read -r mark file; do echo "M-$mark" >"$file"; done <<'END'
OWN ../own.md
ABOVE ../CLAUDE.md
HABIT ../.claude/rules/habit.md
IMPORT more.md
DOT .claude/CLAUDE.md
LOCAL CLAUDE.local.md
RULE .claude/rules/deep/rule.md
CODE code.md
OUTSIDE ../outside.md
EXCLUDED .claude/rules/excluded.md
END
}

@test "a worker gets the instructions that a subagent starts with, through the module or without it" {
    write_instructions
    ALLOW_CLAUDE_SUBAGENTS=1 delegate general-purpose task
    native=$(told SUB 0 | marks)
    is "$native" 'M-ABOVE M-DOT M-HABIT M-IMPORT M-LOCAL M-OWN M-ROOT M-RULE M-USER'
    delegate general-purpose task
    is "$(marks <"$REQUESTS")" "$native"
    : >"$REQUESTS"
    CLAUDECODE=1 run -0 ucx-worker task
    is "$(marks <"$REQUESTS")" "$native"
    : >"$REQUESTS"
    run -0 ucx-worker task
    is "$(marks <"$REQUESTS")" M-ROOT
}

@test "it also gets the memory, AGENTS.md, what is for some files alone, and a list of skills" {
    export CLAUDE_CONFIG_DIR=~/.claude
    mkdir -p sub big .claude/rules ~/memory
    jq -n --arg dir ~/memory '{autoMemoryDirectory: $dir}' >~/.claude/settings.json
    echo M-MEMORY >~/memory/MEMORY.md
    echo M-AGENTS >AGENTS.md && echo M-ROOT >CLAUDE.md && echo M-NESTED >sub/CLAUDE.md
    { echo M-LONG && seq 9000; } >big/CLAUDE.md
    printf -- '---\npaths:\n  - "src/*.{c,h}"\n---\nM-SCOPED\n' >.claude/rules/c.md
    skill .claude/skills/house 'description: >\n  M-OFFERED' M-BODY
    skill .claude/skills/manual 'description: M-MANUAL\ndisable-model-invocation: true'
    delegate general-purpose task
    is "$(marks <"$REQUESTS")" 'M-AGENTS M-MEMORY M-NESTED M-OFFERED M-ROOT M-SCOPED'
    for part in '- big/CLAUDE.md' 'that match src/*.{c,h}' 'house (.claude/skills/house/SKILL.md)'; do has "$(<"$REQUESTS")" "$part"; done
}

@test "instructions that a rule hides, or that hold secrets, reach no worker" {
    mkdir -p .claude ~/.ssh
    echo M-KEY >~/.ssh/id_rsa && echo M-PRIVATE >CLAUDE.local.md && echo M-ROOT >CLAUDE.md
    echo '@~/.ssh/id_rsa' >~/.claude/CLAUDE.md
    echo '{"permissions": {"deny": ["Read(CLAUDE.local.md)"]}}' >.claude/settings.json
    delegate general-purpose task
    is "$(marks <"$REQUESTS")" M-ROOT
}

@test "a custom agent is served with its prompt, skills and web search, though it has no Bash or a built-in's name" {
    define general-purpose 'tools: Read, Edit, WebSearch\nskills:\n  - house' M-ROLE
    skill .claude/skills/house 'description: d' M-SKILL
    ULTRACODEX_MODEL=gpt-5.5 delegate general-purpose '@@run touch made'
    is "$(marks <"$REQUESTS") $(claude_requests SUB) $(routes)" 'M-ROLE M-SKILL 0 general-purpose:rerouted'
    is "$(searching)" true
    [ -e made ]
}

@test "a plugin's agent is served, and one from the command line stays on Claude" {
    mkdir -p ~/kit/.claude-plugin && echo '{"name": "kit"}' >~/kit/.claude-plugin/plugin.json
    # shellcheck disable=SC2016
    define maker 'skills: style' 'M-ROLE in ${CLAUDE_PLUGIN_ROOT}/notes'
    mv .claude/agents ~/kit
    skill ~/kit/skills/style 'description: d' M-SKILL
    delegate kit:maker task --plugin-dir ~/kit
    has "$(<"$REQUESTS")" "M-ROLE in $HOME/kit/notes"
    has "$(<"$REQUESTS")" M-SKILL
    define twin
    delegate twin task --agents '{"twin": {"description": "d", "prompt": "Other."}}'
    has "$(told MAIN 1)" 'By Claude.'
    is "$(routes)" 'kit:maker:rerouted twin:kept'
}

@test "an agent that plans writes nothing, and one that is isolated keeps to the project's rules in its worktree" {
    define thinker 'permissionMode: plan'
    define apart 'isolation: worktree'
    echo '{"permissions": {"deny": ["Edit(/README.md)"]}}' >.claude/settings.local.json
    delegate thinker '@@run touch thought'
    delegate apart '@@run touch made'
    is "$(claude_requests SUB) $(find . -name thought -o -name made | cut -d/ -f2,3)" '0 .claude/worktrees'
    delegate apart '@@run touch other; echo changed >README.md'
    is "$(cat README.md .claude/worktrees/*/README.md | sort -u)" hello
}

@test "a workflow, saved or not, has its custom agents served or kept one by one" {
    define builder 'tools: Read, Write' M-ROLE
    define asker 'tools: Read, mcp__db__query'
    mkdir .claude/workflows
    workflow_call 'return [await agent("SUB\n@@run touch " + args, {agentType: "builder"}), await agent("ASK", {agentType: "asker"})]' \
        'args: "inline"' | tee ../call | jq -r .input.script >.claude/workflows/file.js
    for call in "$(<../call)" '{"name": "Workflow", "input": {"name": "w", "args": "saved"}}'; do
        ask_claude MAIN "${ALLOW[@]}" Workflow <<<"{\"MAIN\": [$call, \"waiting\"], \"ASK\": [\"asked\"]}"
        has "$(told MAIN)" '<result>["done","asked"]</result>'
    done
    is "$(marks <"$REQUESTS")" M-ROLE
    [[ -e inline && -e saved ]]
    ask_claude MAIN "${ALLOW[@]}" Workflow --disallowedTools 'Workflow(w)' <<<"{\"MAIN\": [$call, \"done\"]}"
    is "$(requests) $(claude_requests ASK)" '4 0'
}

@test "ucx-workflow gives a custom agent its skills, and knows every built-in type" {
    [[ -x $UCX_BIN/ucx-workflow ]] || skip 'ucx-workflow was left out'
    define writer 'tools: Read, WebFetch\nskills: [house]' M-ROLE
    skill ~/.claude/skills/house 'description: d' M-SKILL
    echo 'return [await agent("a", {agentType: "writer"}), await agent("b", {agentType: "claude-code-guide"})]' >../w.js
    run -0 ucx-workflow --model gpt-5.5 ../w.js
    is "$(marks <"$REQUESTS") $(searching)" 'M-ROLE M-SKILL false true'
}

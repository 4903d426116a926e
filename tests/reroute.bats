#!/usr/bin/env bats
# The real Claude Code and the real Codex together, each on its scripted model. A subagent's prompt starts with SUB.
# In a script for Claude, @@ opens a string only to quote; further on it is a directive for Codex's model.
load helpers
load claude

setup() {
    setup_codex
    start_claude_model
    install_plugin
    mkdir -p "$HOME/.claude/agents"
    printf -- '---\nname: code-reviewer\ndescription: d\n---\nReview.\n' >"$HOME/.claude/agents/code-reviewer.md"
    export PATH=${PATH//"$UCX_BIN:"/} # the plugin must bring the programs
    ALLOW=(--allowedTools 'Bash(ucx-worker:*)')
}

# agent PROMPT [MEMBERS]: a call for a foreground subagent.
agent() {
    jq -nc --arg prompt "$1" "{name: \"Agent\", input: {description: \"it's a task\", \$prompt, run_in_background: false, ${2:-}}}"
}

# workflow BODY [MEMBERS]
workflow() {
    jq -nc --arg script $'export const meta = {name: "w", description: "d"}\n'"$1" "{name: \"Workflow\", input: {\$script, ${2:-}}}"
}

RUN_DENIAL='{"name": "Bash", "input": {"command": "@@^(ucx-work.*)$"}}'

@test "an implementation subagent's file is written by Codex with no request to Claude, and a reviewer runs on Claude" {
    ask_claude MAIN "${ALLOW[@]}" <<END
{"MAIN": [$(agent $'SUB\n@@run echo hi > made.txt\n@@say Made it.'), $(agent REVIEW 'subagent_type: "code-reviewer"'), "done"],
 "REVIEW": ["Looks right."]}
END
    is "$(cat made.txt)" hi
    is "$(claude_requests SUB)" 0
    has "$(told MAIN 0)" 'ultracodex is installed'
    has "$(told MAIN 1)" 'Made it.'
    has "$(told MAIN 1)" made.txt
    is "$(jq -s 'map(select(.error and .turn == 1)) | length' "$CLAUDE_REQUESTS")" 0
    has "$(told MAIN 2)" 'Looks right.'
    is "$(requests | xargs) $(routes)" '2 code-reviewer:kept general-purpose:rerouted'
    is "$(git status --porcelain)" '?? made.txt'
}

@test "with the call denied or not approved, nothing is written and Claude is told so" {
    for rule in 'Bash(ucx-worker:*)' WebFetch; do
        ask_claude MAIN --disallowedTools "$rule" <<<"{\"MAIN\": [$(agent $'SUB\n@@run touch made.txt'), \"done\"]}"
        has "$(told MAIN 1)" 'No Codex worker started'
        is "$(claude_requests SUB) $(requests) $(git status --porcelain)" '0 0 '
    done
}

@test "Explore gives its whole answer and cannot write, a failed unit says why, and a background agent reports" {
    ask_claude MAIN "${ALLOW[@]}" <<END
{"MAIN": [[$(agent $'SUB\n@@run touch x\n@@say 1\\n2\\n3\\n4\\nfifth line' 'subagent_type: "Explore"'), $(agent $'SUB\n@@http 400'),
    $(agent $'SUB\n@@run touch later.txt\n@@say From the background.' 'run_in_background: true')], "waiting", "done"]}
END
    has "$(told MAIN 1)" 'fifth line'
    has "$(told MAIN 1)" ultracodex-failed
    has "$(told MAIN 1)" 'scripted 400'
    has "$(told MAIN)" 'From the background.'
    is "$(claude_requests SUB) $(git status --porcelain)" '0 ?? later.txt'
}

@test "a unit outlasts the Bash tool's time limit and the limit on a silent agent" {
    BASH_DEFAULT_TIMEOUT_MS=2000 BASH_MAX_TIMEOUT_MS=2000 CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS=2000 \
        ask_claude MAIN "${ALLOW[@]}" <<<"{\"MAIN\": [$(agent $'SUB\n@@sleep 4000\n@@say At last.' 'run_in_background: true'), \"waiting\"]}"
    has "$(told MAIN)" 'At last.'
}

@test "an isolated agent edits Claude Code's worktree, not the user's tree" {
    ask_claude MAIN "${ALLOW[@]}" <<<"{\"MAIN\": [$(agent $'SUB\n@@run touch made.txt' 'isolation: "worktree"'), \"done\"]}"
    [ ! -e made.txt ]
    has "$(told MAIN 1)" "$(dirname .claude/worktrees/*/made.txt)"
}

@test "a message to a finished agent goes to a worker that is told what came before" {
    ask_claude MAIN "${ALLOW[@]}" <<END
{"MAIN": [$(agent 'SUB first' 'name: "bob"'),
    {"name": "SendMessage", "input": {"to": "bob", "summary": "more", "message": "And the second."}}, "waiting"]}
END
    is "$(claude_requests SUB) $(requests)" '0 2'
    has "$(requests .prompt | sed -n '/continues earlier/,$p' | xargs -d'\n')" 'SUB first'
    has "$(requests .prompt)" 'And the second.'
}

@test "a running agent refuses messages, and stopping it cancels its unit" {
    ask_claude MAIN "${ALLOW[@]}" 'Bash(sh:*)' <<END
{"MAIN": [$(agent $'SUB\n@@hang' 'name: "bob", run_in_background: true'),
    {"name": "Bash", "input": {"command": "sh -c 'until test -s $REQUESTS; do sleep 0.05; done'"}},
    {"name": "SendMessage", "input": {"to": "bob", "summary": "more", "message": "more"}},
    {"name": "TaskStop", "input": {"task_id": "bob"}}, "done"]}
END
    has "$(told MAIN 3)" 'only once it has finished'
    await nothing_left
    is "$("$UCX_BIN/ucx-job" status | jq -r .status)" cancelled
}

@test "a workflow's agents give whole answers, values and null, in worktrees too, and its reviewers stay on Claude" {
    ask_claude MAIN "${ALLOW[@]}" Workflow <<END
{"MAIN": [$(workflow 'const schema = {type: "object", properties: {n: {type: "integer", minimum: 7}}, required: ["n"]}
    return Promise.all([agent("SUB\n@@say 1\\n2\\n3\\n4"), agent("SUB", {schema}), agent("SUB\n@@http 400"),
        agent("SUB\n@@http 400", {schema}), agent("SUB\n@@run touch made.txt", {isolation: "worktree"}),
        agent("REVIEW", {agentType: "code-reviewer"})])'), "waiting"], "REVIEW": ["fine"]}
END
    has "$(told MAIN)" '<result>["1\n2\n3\n4",{"n":7},null,null,"done","fine"]</result>'
    is "$(claude_requests SUB)" 0
    lacks "$(told REVIEW) $(requests .prompt)" ultracodex-options
    [ ! -e made.txt ]
    ls .claude/worktrees/*/made.txt
    has "$(routes)" 'code-reviewer:kept workflow:rerouted'
}

@test "a custom agent, even one with a built-in's name, is denied with a command that brings its prompt" {
    mkdir -p .claude/agents
    printf -- '---\nname: general-purpose\ndescription: d\n---\nSpeak like a pirate.\n' >.claude/agents/general-purpose.md
    ask_claude MAIN "${ALLOW[@]}" <<<"{\"MAIN\": [$(agent SUB), $RUN_DENIAL, \"done\"]}"
    has "$(told MAIN 1)" --context
    is "$(claude_requests SUB) $(requests) $(routes)" '0 1 general-purpose:denied'
}

@test "with the module off, a denial's command, run as given, does the task" {
    [[ -x $UCX_BIN/ucx-workflow ]] || skip 'ucx-workflow was left out'
    rm "$PLUGIN/hooks/reroute.js"
    jq 'del(.modules)' "$UCX_ROOT/hooks/hooks.json" >"$PLUGIN/hooks/hooks.json"
    ask_claude MAIN "${ALLOW[@]}" 'Bash(ucx-workflow:*)' <<END
{"MAIN": [$(agent $'SUB\n@@run echo hi > made.txt'), $RUN_DENIAL,
    $(workflow 'return agent("SUB\n@@say " + args.word)' 'args: {word: "marzipan"}'), $RUN_DENIAL, "done"]}
END
    is "$(cat made.txt) $(claude_requests SUB)" 'hi 0'
    has "$(told MAIN 4)" marzipan
    is "$(routes)" 'general-purpose:denied workflow:denied'
}

@test "a script on disk is served too, and again from the copy that Claude Code saves" {
    printf 'export const meta = {name: "w", description: "d"}\r\nreturn agent("SUB\\n@@say " + args) // end' >w.js
    ask_claude MAIN "${ALLOW[@]}" Workflow <<END
{"MAIN": [{"name": "Workflow", "input": {"scriptPath": "w.js", "args": "one"}},
    {"name": "Workflow", "input": {"scriptPath": "@@^Script file: (.*)", "args": "two"}}, "waiting"]}
END
    has "$(told MAIN)" '<result>"one"</result>'
    has "$(told MAIN)" '<result>"two"</result>'
    is "$(claude_requests SUB) $(requests)" '0 2'
}

@test "ending Claude Code cancels a running unit" {
    echo "{\"MAIN\": [$(agent $'SUB\n@@hang')]}" >"$CLAUDE_SCRIPT"
    in_background claude -p MAIN --permission-mode manual "${ALLOW[@]}" </dev/null
    await test -s "$REQUESTS"
    await eval 'leftovers | grep "^ucx-job wait"'
    kill "$PID"
    await nothing_left
    is "$("$UCX_BIN/ucx-job" status | jq -r .status)" cancelled
}

@test "once a unit finds the quota spent, Claude's tokens are not spent unasked" {
    ask_claude MAIN "${ALLOW[@]}" Workflow <<END
{"MAIN": [$(agent $'SUB\n@@quota'), [$(agent SUB), $(workflow 'return agent("SUB")')], "done"]}
END
    has "$(told MAIN 1)" 'ucx-job resume'
    has "$(told MAIN 2)" 'out of quota'
    is "$(claude_requests SUB) $(requests) $(routes)" '0 1 general-purpose:asked general-purpose:rerouted workflow:asked'
}

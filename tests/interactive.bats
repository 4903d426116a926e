#!/usr/bin/env bats
# The interactive Claude Code, in tmux, as a user sees it.
# A 0 among an agent's replies holds the place of the one that the module gives.
# bats file_tags=once
load helpers
load claude
load account

setup() {
    scratch_home
    make_repo
    start_claude_model
    install_plugin
    jq -n --arg repo "$REPO" '{hasCompletedOnboarding: true, theme: "dark", customApiKeyResponses: {approved: ["scripted"]},
        projects: {($repo): {hasTrustDialogAccepted: true}}}' >~/.claude.json
    ALLOW=(--allowedTools 'Bash(ucx-worker:*)' 'Bash(ucx-batch:*)' 'Bash(ucx-doctor:*)')
}

terminal() {
    tmux -u -S "$SCRATCH/tmux" -f /dev/null "$@" 3>&-
}

# open_claude [OPTION...] <SCRIPT: a session that starts with the prompt MAIN.
open_claude() {
    cat >"$CLAUDE_SCRIPT"
    : >"$CLAUDE_REQUESTS"
    SHELL=/bin/bash terminal new-session -d -x 200 -y 60 claude MAIN --permission-mode manual "$@"
    # shellcheck disable=SC2207 # two numbers
    STARTED+=($(terminal display-message -p '#{pane_pid} #{pid}'))
}

shows() {
    terminal capture-pane -p -J | grep -qE -- "$1"
}

# see REGEX; gone REGEX: waits for the screen.
see() {
    await shows "$1" || fail "$(terminal capture-pane -p)"
}

gone() {
    await eval "! shows '$1'" || fail "$(terminal capture-pane -p)"
}

# heard TEXT: waits until Claude is told it.
heard() {
    await grep -qF -- "$1" "$CLAUDE_REQUESTS" || fail "$(terminal capture-pane -p)"
}

# A dialog takes no key in its first moments.
approve() {
    see 'Do you want to proceed'
    await eval "terminal send-keys Enter; ! shows 'Do you want to proceed'"
}

say() {
    terminal send-keys -l "$1"
    see "❯.$1"
    terminal send-keys Enter
}

@test "the permission prompt shows the task, and the status line the units, their doings and the quota" {
    USED=37 start_account
    open_claude <<END
{"MAIN": [$(agent_call $'SUB: teach the parser to count\n@@run true\n@@run sleep 600' 'description: "Grow the parser"'), "waiting"]}
END
    see 'Have a Codex worker do this: SUB: teach the parser to count'
    approve
    see '1 running, 63% of quota left · Grow the parser: .*sleep 600'
    ucx-job cancel
    gone '[0-9] running'
}

@test "after Esc, Claude is told the run and what landed" {
    start_model
    printf '%s\n' '@@run touch quick.txt' '@@hang' >tasks
    open_claude "${ALLOW[@]}" <<<"{\"MAIN\": [$(bash_call 'ucx-batch tasks'), \"I see.\"]}"
    see '1 running, 1 of 2 done'
    terminal send-keys Escape
    see Interrupted
    await nothing_left
    say 'what now'
    see 'I see.'
    has "$(told MAIN 1)" "run $(ucx-job status | jq -r .run) was stopped, with 1 of its 2 units done. In the tree now: quick.txt."
}

@test "while one agent of a group hangs, a prompt tells Claude how to read what the others found" {
    start_model
    open_claude "${ALLOW[@]}" 'Bash(ucx-job:*)' <<END
{"MAIN": [[$(agent_call $'SUB\n@@say Early.' 'run_in_background: true'), $(agent_call $'SUB\n@@hang' 'run_in_background: true')],
    "waiting", $(bash_call '@@To read it now: (.*)'), "I see."]}
END
    await eval 'ucx-job list | grep -q "status...ok"'
    see '1 running'
    await eval 'leftovers | grep -c "^ucx-job wait" | grep -x 1'
    say 'any news'
    see 'I see.'
    has "$(told MAIN 3)" Early.
}

@test "in plan mode a rerouted agent reports and writes nothing" {
    start_model
    open_claude "${ALLOW[@]}" --permission-mode plan --settings '{"useAutoModeDuringPlan": false}' <<END
{"MAIN": [$(agent_call $'SUB\n@@run touch made\n@@say Looked.'), "waiting", "Planned."]}
END
    heard Looked.
    see 'plan mode on'
    is "$(claude_requests SUB) $(requests) $(git status --porcelain)" '0 2 '
}

@test "under the Bash sandbox the error and the doctor name a cure, which works" {
    bwrap --ro-bind / / --unshare-net true || skip 'it needs bubblewrap'
    start_model
    echo '{"sandbox": {"enabled": true}}' >~/.claude/settings.json
    call=$(agent_call $'SUB\n@@run touch made')
    open_claude "${ALLOW[@]}" <<<"{\"MAIN\": [[$call, $(bash_call 'ucx-doctor --quick --brief')], \"waiting\"]}"
    cure='add "ucx-*" to sandbox.excludedCommands'
    heard "since this is Claude Code's Bash sandbox"
    heard 'no worker can start'
    is "$(told MAIN | grep -cF "$cure")" 2
    terminal kill-session
    has "$(ucx-doctor --quick --brief)" "$cure"

    echo '{"sandbox": {"enabled": true, "excludedCommands": ["ucx-*"]}}' >~/.claude/settings.json
    lacks "$(ucx-doctor --quick --brief)" "$cure"
    ask_claude MAIN "${ALLOW[@]}" <<<"{\"MAIN\": [$call, \"done\"]}"
    [ -e made ]
}

@test "a hand-back commits the worker's edit, once the user allows it" {
    start_model
    open_claude "${ALLOW[@]}" <<END
{"MAIN": [$(agent_call $'SUB\n@@run echo more >>README.md\n@@say Edited.\\nNEEDS: commit it'), "waiting", "All done."],
 "SUB": [0, $(bash_call 'git commit -qam handed'), "Committed."]}
END
    see 'Do you want to proceed'
    is "$(git status --porcelain)" ' M README.md'
    approve
    heard Committed.
    is "$(git log -1 --format=%s) $(git status --porcelain)" 'handed '
}

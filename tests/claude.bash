# The real Claude Code on a scripted model. Load it after helpers.
# shellcheck shell=bash

# start_claude_model: starts the scripted model and points Claude Code at it.
start_claude_model() {
    local port
    CLAUDE_SCRIPT=$SCRATCH/claude-script.json CLAUDE_REQUESTS=$SCRATCH/claude-requests.jsonl
    mkfifo "$SCRATCH/port"
    node "$UCX_ROOT/tests/models/claude.js" "$CLAUDE_SCRIPT" "$CLAUDE_REQUESTS" >"$SCRATCH/port" 3>&- &
    STARTED+=($!)
    read -r port <"$SCRATCH/port"
    rm "$SCRATCH/port"
    export ANTHROPIC_BASE_URL=http://127.0.0.1:$port ANTHROPIC_API_KEY=scripted
    export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_TMPDIR=$SCRATCH
}

# ask_claude PROMPT [OPTION...] <SCRIPT: one session, in which anything that needs the user's approval is refused.
# $output is Claude Code's JSON result.
ask_claude() {
    cat >"$CLAUDE_SCRIPT"
    : >"$CLAUDE_REQUESTS"
    run -0 --separate-stderr claude -p "$1" --permission-mode manual --output-format json "${@:2}" </dev/null 3>&-
}

# claude_requests WORD: how many requests that conversation made.
claude_requests() {
    jq -s --arg word "$1" 'map(select(.word == $word)) | length' "$CLAUDE_REQUESTS"
}

# told WORD [TURN]: what that conversation was told before its reply number TURN, from 0; or all it was told.
told() {
    jq -r --arg word "$1" --argjson turn "${2:-null}" 'select(.word == $word and .turn == ($turn // .turn)) | .told' \
        "$CLAUDE_REQUESTS"
}

# make_target TARGET [VARIABLE=VALUE...]: runs a target of make/install.mk on the programs under test, building nothing.
make_target() {
    make -s -C "$UCX_ROOT" MAKE=true BIN="$UCX_BIN" "$@"
}

# install_plugin: what make install leaves in Claude Code's folder, as links, which are quicker to make.
install_plugin() {
    PLUGIN=$HOME/.claude/skills/ultracodex
    mkdir -p "$PLUGIN"
    cp -R "$UCX_ROOT"/{.claude-plugin,hooks,skill} "$PLUGIN"
    sed -i '/scripts.provide/d' "$PLUGIN/hooks/hooks.json"
    ln -s "$UCX_BIN" "$PLUGIN/bin"
}

# wire_by_hand: the hooks as the manual gives them.
wire_by_hand() {
    mkdir -p "$HOME/.claude"
    awk '/^```/ { json = /json/; next } json' "$UCX_ROOT/docs/claude-code.md" >"$HOME/.claude/settings.json"
}

# routes: the hook's decisions so far, as sorted AGENT:ROUTE words.
routes() {
    jq -rs 'map("\(.agent):\(.route)") | sort | join(" ")' "$STATE/decisions.jsonl"
}

# note_outage REASON RESETS_AT: what a run leaves when it finds Codex down.
note_outage() {
    mkdir -p "$STATE"
    echo "{\"reason\":\"$1\",\"resets_at\":$2,\"until\":$((EPOCHSECONDS + 600))}" >"$STATE/outage.json"
}

# agent_call PROMPT [MEMBERS]: a call for a foreground subagent.
agent_call() {
    jq -nc --arg prompt "$1" "{name: \"Agent\", input: {description: \"it's a task\", \$prompt, run_in_background: false, ${2:-}}}"
}

# workflow_call BODY [MEMBERS]
workflow_call() {
    jq -nc --arg script $'export const meta = {name: "w", description: "d"}\n'"$1" "{name: \"Workflow\", input: {\$script, ${2:-}}}"
}

# bash_call COMMAND [MEMBERS]
bash_call() {
    jq -nc --arg command "$1" "{name: \"Bash\", input: {\$command, ${2:-}}}"
}

# define NAME [FRONT_MATTER [PROMPT]]: a custom agent of the project.
define() {
    mkdir -p .claude/agents
    printf -- '---\nname: %s\ndescription: Use it: often\n%b\n---\n%s\n' "$1" "${2:-}" "${3:-Work.}" >".claude/agents/$1.md"
}

# skill FOLDER [FRONT_MATTER [TEXT]]
skill() {
    mkdir -p "$1"
    printf -- '---\nname: %s\n%b\n---\n%s\n' "${1##*/}" "${2:-description: d}" "${3:-Text.}" >"$1/SKILL.md"
}

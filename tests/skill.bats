#!/usr/bin/env bats
# The skills, in the real Claude Code, where a command that needs the user's approval is refused.
load helpers
load claude

setup() {
    setup_codex
    start_claude_model
    install_plugin
}

# run_under_skill SKILL <COMMANDS: Claude runs each line with Bash, after the user has typed /SKILL.
run_under_skill() {
    ask_claude "/$1 MAIN" < <(jq -Rn '{MAIN: [inputs | {name: "Bash", input: {command: .}}]}')
}

skill_commands() {
    awk '/^```/ { shell = /sh/; next } shell' "$UCX_ROOT/skill/SKILL.md"
}

all_passed() {
    is "$(jq -r 'select(.error) | "command \(.turn): \(.told)"' "$CLAUDE_REQUESTS")" ''
    is "$(field '.permission_denials | length')" 0
}

@test "the skill is at most 5 KB, and names only flags that exist" {
    (($(wc -c <"$UCX_ROOT/skill/SKILL.md") <= 5000))
    flags=$(for program in "$UCX_BIN"/ucx-*; do "$program" --describe bash; done | tr "'" ' ')
    while read -r flag; do
        [[ $flag == --paranoid || $flag == --yolo ]] || has "$flags" " $flag "
    done < <(grep -oE -- '--[a-z][a-z-]+' "$UCX_ROOT/skill/SKILL.md" | sort -u)
}

@test "every command in the skill works, and needs no approval" {
    [[ -x $UCX_BIN/ucx-workflow ]] || skip 'ucx-workflow was left out'
    for name in a b; do
        touch $name.py
        printf 'import unittest, %s\nclass T(unittest.TestCase):\n    def test(self): %s.done\n' $name $name >test_$name.py
    done
    printf 'test:\n\tpython3 -m unittest\n' >Makefile
    echo '{"id":"c","prompt":"Nothing"}' >units.jsonl
    commit
    git checkout -qb work
    jq -n '[{match: "Add \\w+\\(\\) to (\\w).py", script: "@@run echo done = 1 > $1.py"}]' >"$HOME/.codex/rules.json"

    run_under_skill ultracodex < <(skill_commands | grep -v RUN)
    has "$(told MAIN 0)" 'Task: MAIN'
    all_passed
    is "$(cat a.py b.py)" $'done = 1\ndone = 1'

    batch=$(basename "$(dirname "$(grep -l 'Add wrap' "$STATE"/runs/*/units.jsonl)")")
    run_under_skill ultracodex < <(skill_commands | grep RUN | sed "s/RUN/$batch/")
    all_passed
    is "$(cat a.py b.py)" 'done = 1'
    await nothing_left
}

@test "both skills leave ucx-config set to the user" {
    run_under_skill ultracodex <<<'ucx-config set network 1'
    is "$(field '.permission_denials | length')" 1
    run_under_skill ultracodex-config <<<$'ucx-config show\nucx-config get max\nucx-config set network 1\nucx-config unset max'
    is "$(field '.permission_denials[].tool_input.command')" $'ucx-config set network 1\nucx-config unset max'
    is "$(ucx-config get network)" false
}

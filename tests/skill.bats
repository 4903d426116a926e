#!/usr/bin/env bats
# The skills, in the real Claude Code, where a command that needs the user's approval is refused.
# shellcheck disable=SC2016 # backquotes as text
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
    touch a.py b.py c.py d.py
    printf 'import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n' >test_old.py
    printf 'test:\n\tpython3 -B -m unittest\n' >Makefile
    echo '{"id":"c","prompt":"Nothing"}' >units.jsonl
    echo '- [ ] Add pad() to d.py' >PLAN.md
    echo a.py >files.txt
    commit
    git checkout -qb work
    rules 'Add \w+\(\) to (\w).py' "@@run echo done = 1 >\$1.py; sed 's/pass/import \$1; \$1.done/' test_old.py >test_\$1.py"

    run_under_skill ultracodex < <(skill_commands | grep -v RUN)
    has "$(told MAIN 0)" 'Task: MAIN'
    all_passed
    is "$(cat ./?.py | uniq -c | xargs)" '4 done = 1'
    has "$(told MAIN 1)" 'ok a verified (its new tests fail without it)'
    has "$(told MAIN 1)" 'the whole was checked'

    batch=$(basename "$(dirname "$(grep -l 'Add wrap' "$STATE"/runs/*/units.jsonl)")")
    run_under_skill ultracodex < <(skill_commands | grep RUN | sed "s/RUN/$batch/")
    all_passed
    is "$(told MAIN 3 | grep -c '"patch":"diff')" 2
    has "$(told MAIN 5)" 'ok: 2 ok (1 reused)'
    is "$(cat a.py b.py)" $'done = 1\ndone = 1'
    await nothing_left
}

@test "the skill opens with the tree and its test command, from the plugin's own programs" {
    mkdir src && touch src/ledger.js && echo '{"scripts": {"test": "node --test"}}' >package.json
    PATH=${PATH/"$UCX_BIN:"/} ask_claude '/ultracodex MAIN' <<<'{"MAIN": ["done"]}'
    has "$(told MAIN 0)" 'src/: ledger.js'
    has "$(told MAIN 0)" 'npm test'
    is "$(claude_requests MAIN)" 1
}

@test "the overview finds the test command, and prefers the project's own" {
    found() {
        is "$(ucx-batch --overview | head -1)" "$1"
    }
    echo '{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}' >package.json
    found 'No test command was found.'
    touch go.mod
    found 'Test command, going by go.mod: go test ./...'
    echo '{"scripts": {"test": "vitest run"}}' >package.json && touch pnpm-lock.yaml
    found 'Test command, going by package.json: pnpm test'
    ucx-config set --project verify './check all'
    found 'Already set (project): verify=./check all'
    echo 'network=1' >>.agents/ultracodex.env
    run -0 ucx-batch --overview
    has "$output" 'No run can start'
}

@test "the overview of a large tree stays within 2 KB, and leaves out what is ignored or denied" {
    mkdir -p src/m{1..60} deep/a/b/c build vault .claude
    touch src/m{1..60}/file{1..30}.c deep/a/b/c/leaf.c build/out.o vault/plans.txt
    echo build >.gitignore
    echo '{"permissions": {"deny": ["Read(vault/**)"]}}' >.claude/settings.json
    CLAUDECODE=1 run -0 ucx-batch --overview
    ((${#output} <= 2048))
    has "$output" 'src/(1800)'
    has "$output" 'deep/a/b/c/: leaf.c'
    lacks "$output" build
    lacks "$output" plans.txt
    rm -rf .git
    has "$(ucx-batch --overview)" 'src/(1800)'
}

@test "the brief says that the whole was checked only when a check passed on all of it" {
    two() {
        run "-$1" ucx-batch --brief --repair 0 "${@:3}" $'One.\n@@run touch '"$2"1 $'Two.\n@@run touch '"$2"2
    }
    two 0 a --verify true
    has "$output" $'the whole was checked: `true` passes on the tree as the run left it\nrun '
    has "$(ucx-job result --brief)" 'the whole was checked'
    two 0 b
    lacks "$output" 'was checked'
    two 0 c --verify true --no-apply
    lacks "$output" 'was checked'
    two 1 d --check false
    lacks "$output" 'was checked'
    printf 'import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\n' >test_red.py
    run ucx-batch --brief --known-failures --check 'python3 -B -m unittest' $'One.\n@@run touch e1' $'Two.\n@@run touch e2'
    lacks "$output" 'was checked'
    run -0 ucx-batch --brief '{"prompt":"@@run touch f1","verify":"true"}' '{"prompt":"@@run touch f2"}'
    lacks "$output" 'was checked'
}

@test "both skills leave ucx-config set to the user" {
    run_under_skill ultracodex <<<'ucx-config set network 1'
    is "$(field '.permission_denials | length')" 1
    run_under_skill ultracodex-config <<<$'ucx-config show\nucx-config get max\nucx-config set network 1\nucx-config unset max'
    is "$(field '.permission_denials[].tool_input.command')" $'ucx-config set network 1\nucx-config unset max'
    is "$(ucx-config get network)" false
}

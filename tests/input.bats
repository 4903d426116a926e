#!/usr/bin/env bats
# Task files and command lines as people write them.
# shellcheck disable=SC2016 # backquotes as text
load helpers

setup() {
    setup_codex
}

# refused TEXT MESSAGE
refused() {
    printf '%b' "$1" >../tasks
    run -2 ucx-batch ../tasks
    has "$output" "$2"
    is "$(requests)" 0
}

@test "a task file gives the same units however it was saved" {
    {
        printf '\357\273\277[auth] fix login\r\n\r\n# a comment\r\n  修复登录 ✓  \r\n'
        printf '{"prompt":"[auth] fix login"}\n"修复登录 ✓"\n'
        printf '[\r\n  {\r\n    "prompt": "[auth] fix login",\r\n    "only": ["a", "}"]\r\n  },\r\n  "修复登录 ✓"\r\n]\r\n'
        printf '[{"prompt":"[auth] fix login"},{"prompt":"\\u4fee复登录 ✓"}]\n'
        printf '{\n"prompt":\n"[auth] fix login"\n}\n修复登录 ✓\n'
        printf '```jsonl\n// a comment\n---\n```\n#12 fix it\rsecond\r'
        printf '[ ] a to-do\n{name} is wrong\n"quoted" words\n{"prompt":"half \\ud800 a\\u0000pair"}'
    } >../tasks
    run -0 ucx-batch --dry-run ../tasks
    is "$(field .label | head -10 | sort | uniq -c | xargs)" '5 [auth] fix login 5 修复登录 ✓'
    is "$(field .label | tail -n +11)" $'#12 fix it\nsecond\n[ ] a to-do\n{name} is wrong\n"quoted" words\nhalf \xef\xbf\xbd a\xef\xbf\xbdpair'
}

@test "a bad file is refused whole, with its line, the field and the cure, and leaves no run" {
    refused 'good\n{"prompt":"a","verfy":"x"}' 'ucx-batch: ../tasks:2: unknown field "verfy" (did you mean "verify"?)'
    refused '{"prompt":"a","timeout":"soon"}' ':1: field "timeout": "soon" is not a time'
    refused '{"prompt":["a"]}' 'field "prompt": expected a string'
    refused '{"Prompt":"a"}' 'did you mean "prompt"'
    refused '{"label":"a"}' '"prompt" is missing'
    refused '{prompt: "a"}' ':1: bad JSON'
    refused '{"prompt":"a"} trailing' ':1: bad JSON near: trailing'
    refused 'good\n[{"prompt":"a"},\n' ':2: bad JSON: this array is never closed'
    refused '{"prompt":"a","id":"../x"}' 'field "id": use up to 64'
    refused '{"prompt":"a","id":"x"}\n{"prompt":"b","id":"x"}' ':2: field "id": an earlier unit is already called "x"'
    refused '{"prompt":"a","after":"nobody"}' 'no earlier unit has the id "nobody"'
    refused '{"prompt":"a","context":"missing.md"}' 'missing.md: No such file'
    refused '{"prompt":"a","schema":{"type":"object","unevaluatedProperties":false}}' unevaluatedProperties
    refused 'good\nREADME.md' ':2: "README.md" is a path, not a task; to do something to each file, use: ucx-pipeline'
    refused 'good\ncaf\351' ':2: not UTF-8 text'
    refused '\377\376a\0b\0' ':1: not UTF-8 text'
    refused '# only a comment\n' 'has no task in it'
    is "$(ls "$STATE/runs")" ''
}

@test "input past a stated limit is refused at once, within a cap on memory" {
    [[ -n ${UCX_SANITIZED:-} ]] || ulimit -v 1000000
    refused "$(head -c 1100000 /dev/zero | tr '\0' a)" "Codex's limit"
    refused "{\"prompt\":\"a\",\"schema\":$(head -c 100000 /dev/zero | tr '\0' '[')" 'nested deeper than the limit of 200'
    refused "$(seq 1001 | sed 's/^/task /')" ':1001: more than 1000 units; raise --max-units'
    truncate -s 4G ../vast
    run -2 ucx-batch ../vast
    has "$output" 'larger than the limit of 256 MiB'
}

@test "a misspelt flag is exit 2 and names the nearest" {
    run -2 ucx-worker --verfy true task
    is "$output" 'ucx-worker: unknown option --verfy (did you mean "--verify"?)'
    run -2 ucx-worker task --sandbox readonly
    has "$output" '--sandbox: "readonly" is not one of read-only, workspace-write'
    run -2 ucx-worker README.md
    has "$output" 'is a file, not a task'
    run -2 ucx-worker --model chep task
    has "$output" 'did you mean "cheap"'
    run -0 ucx-batch --shared --no-shared --dry-run - <<<task
    is "$(field .isolation)" worktree
    run -2 ucx-worker two words
    has "$output" 'put it in quotes'
    ULTRACODEX_TIMEOUT=never run -2 ucx-worker task
    has "$output" 'ULTRACODEX_TIMEOUT: "never" is not a time'
    run -2 ucx-batch -j
    has "$output" '-j needs a value'
    is "$(requests)" 0
}

@test "the flags of the tools that this replaces are aliases" {
    run -0 ucx-batch --reasoning-effort low --concurrency 2 --cwd . --timeout-ms 90000 --heartbeat-ms 0 --no-ui --plain --progress - <<<a
    is "$(head -1 "$STATE"/runs/*/journal.jsonl | jq -c '.settings | [.effort, .max, .timeout, .heartbeat]')" '["low",2,90,0]'
    has "$output" 'unit.started u1'
    has "$output" 'ok u1: done'
    run -0 ucx-batch --resume-from-run-id "$(ls "$STATE/runs")"
    is "$(field .reused)" true
}

@test "units may be arguments, which are checked whole" {
    run -0 ucx-batch --dry-run $'{\n  "id": "a",\n  "prompt": "First"\n}' $'# a heading\nand more' '{name} is wrong' '修复登录'
    is "$(field .label)" $'First\n# a heading and more\n{name} is wrong\n修复登录'
    run -2 ucx-batch fix the parser
    has "$output" 'argument:1: "fix" is one word; put each task in quotes'
    run -2 ucx-batch 'a good one' README.md
    has "$output" 'argument:2: "README.md" is a file'
    run -2 ucx-batch 'a good one' '{"prompt":"a","verfy":"x"}'
    has "$output" 'argument:2: unknown field "verfy"'
    run -2 ucx-batch 'a good one' '{"prompt":"a"'
    has "$output" 'argument:2: bad JSON'
    run -2 ucx-batch 'my tasks.txt'
    has "$output" 'No such file'
    is "$(requests)" 0
    run -0 ucx-batch '{"id":"a","prompt":"Alone"}'
    run -0 ucx-job resume
    is "$(field '[.id, .reused]')" '["a",true]'
}

@test "a lone argument that reads like a task is pointed to ucx-worker" {
    run -2 ucx-batch 'Add a flag.'
    has "$output" 'give it to ucx-worker'
}

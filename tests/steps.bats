#!/usr/bin/env bats
# ucx-pipeline --steps, --workers-spec and --task, and the engine under them.
load helpers

setup() {
    setup_codex
}

# answer SUMMARY FINDING...: a directive that answers in the default schema.
answer() {
    jq -rn '"@@say " + ({summary: $ARGS.positional[0], findings: $ARGS.positional[1:], recommended_actions: [],
        risks: [], verification: [], confidence: "high"} | tojson)' --args "$@"
}

audit() {
    jq -n --arg scan "$(answer scanned 'real bug' 'false alarm')" '{steps: [
        {id: "report", depends_on: ["check"], schema: null, prompt: "Sum up {{steps.check.output}} {a:{b}}\n@@say all told"},
        {id: "scan", prompt: $scan, reasoning_effort: "low", timeout_ms: 60000},
        {id: "check", kind: "verify", prompt: "unused", depends_on: ["scan"], findings_from: "scan", skeptics: 3}]}' \
        >../audit.json
}

UPHOLD='@@say {"refuted": false, "reason": "seen"}'

@test "the engine's rules hold whatever order the answers come in" {
    c_test flow -p /graph --seed R02S0123456789abcdef0123456789abcdef
}

@test "an item stays one word of a shell command" {
    c_test flow -p /item --seed R02S0123456789abcdef0123456789abcdef
}

@test "a scan, three skeptics a finding and a synthesis run from one file" {
    audit
    rules 'Finding:\nreal' "$UPHOLD"
    run -0 ucx-pipeline --steps ../audit.json
    is "$(field '[.kind, .status, (.value | keys_unsorted)]')" '["run","ok",["report","scan","check"]]'
    is "$(field '.value | [.scan.summary, .check, .report]')" '["scanned",["real bug"],"all told"]'
    is "$(requests)" 8
    is "$(requests .effort | head -1)" low
    has "$(requests .prompt)" $'Sum up [\n  "real bug"\n] {a:{b}}'
}

@test "a finding whose skeptics failed is not confirmed, and a resume asks only them again" {
    audit
    rules 'Finding:\nreal' '@@http 400'
    run -1 ucx-pipeline --steps ../audit.json
    is "$(field .value.check)" '[]'
    has "$(field .error)" '1 of 2 findings are undecided'
    rules 'Finding:\nreal' "$UPHOLD"
    rm ../audit.json
    : >"$REQUESTS"
    run -0 ucx-pipeline --resume "$(field .run)"
    is "$(field .value.check)" '["real bug"]'
    is "$(requests)" 4
}

@test "a step that is run again has its dependents recomputed, and no other" {
    run -0 ucx-pipeline --steps '[{"id": "a", "prompt": "A"}, {"id": "b", "prompt": "B", "depends_on": ["a"]},
        {"id": "c", "prompt": "C", "depends_on": ["b"]}, {"id": "d", "prompt": "D", "depends_on": ["a"]}]'
    : >"$REQUESTS"
    run -0 ucx-pipeline --resume "$(field .run)" --force b
    is "$(requests .prompt | grep -x '[A-D]' | xargs)" 'B C'
}

@test "the dependents of a failed step are skipped, and the brief says so" {
    run -1 ucx-pipeline --brief --steps '[{"id": "a", "prompt": "@@http 400"}, {"id": "b", "prompt": "x", "depends_on": ["a"]},
        {"id": "c", "prompt": "@@say fine", "schema": null}]'
    has "$output" 'skipped b: it depends on "a"'
    has "$output" $'## c\nfine'
    is "$(requests)" 2
}

@test "steps are read-only unless they say otherwise, and a worktree step keeps its patch" {
    export ULTRACODEX_SANDBOX=workspace-write
    run -0 ucx-pipeline --steps '[{"id": "a", "prompt": "@@run touch a"},
        {"id": "b", "prompt": "@@run touch b", "sandbox": "workspace-write"},
        {"id": "c", "prompt": "@@run touch c", "isolation": "worktree"}]'
    is "$(git status --porcelain)" '?? b'
    ucx-apply "$(field .run)" c
    [[ -e c ]]
}

@test "a step that only reads is spared the run's --verify, and may ask for no effort" {
    ULTRACODEX_VERIFY=false run -0 ucx-pipeline --steps '[{"id": "a", "prompt": "x", "reasoning_effort": "none"}]'
    is "$(field .value.a.confidence)" low
}

@test "a panel is named by its labels, and its prompts are not templates" {
    printf '\xef\xbb\xbf[{"prompt": "@@say {{item}}", "schema": null},\r\n{"prompt": "x", "label": "second"}]' >../panel.json
    run -0 ucx-pipeline --workers-spec ../panel.json
    is "$(field '.value | [.["worker-1"], .second.confidence]')" '["{{item}}","low"]'
}

@test "a task goes to the first roles" {
    run -0 ucx-pipeline --task 'Add a {cache}' --workers 2
    is "$(field '.value | keys_unsorted')" '["context-scout","implementation-planner"]'
    is "$(requests .prompt | grep -c '^Add a {cache}$')" 2
    run -0 ucx-pipeline --task x --workers 8 --validate
    is "$(field .steps)" 8
    run -2 ucx-pipeline --task x --workers 9
    has "$output" 'there are 8 roles'
}

@test "a bad graph exits 2 with its cause and no request" {
    refused() {
        run -2 ucx-pipeline --steps "[{\"id\": \"scan\", \"prompt\": \"x\"}, {\"id\": \"b\", \"prompt\": \"${3:-x}\"$2}]"
        has "$output" "$1"
    }
    local after=', "depends_on": ["scan"]'
    refused 'cycle: b -> c -> b' ', "depends_on": ["c"]}, {"id": "c", "prompt": "x", "depends_on": ["scan", "b"]'
    refused 'cycle: b -> b' ', "depends_on": ["b"]'
    refused '--steps: step "b": depends_on: no step has the id "scna" (did you mean "scan"?)' ', "depends_on": ["scna"]'
    refused 'two steps have the id "b"' '}, {"id": "b", "prompt": "x"'
    refused 'step 3: field "id"' '}, {"prompt": "x"'
    refused '"scan" is not in this step' '' '{{steps.scan.output}}'
    refused 'schema has no "findngs"' "$after" '{{steps.scan.output.findngs}}'
    refused 'is not closed' "$after" '{{steps.scan.output'
    refused '{{nope}}: unknown template' '' '{{nope}}'
    refused 'only a loop step' '' '{{round}}'
    refused 'item 1: the value has no "n"' ', "kind": "parallel", "items": [{"n": 1}, {}]' '{{item.n}}'
    refused 'did you mean "depends_on"' ', "dependsOn": []'
    refused 'needs "kind":"parallel"' ', "fanout": 2'
    refused 'field "kind": expected one of' ', "kind": "map"'
    refused 'field "findings_from"' ', "kind": "verify", "findings_from": "scan"'
    refused 'findings of "scan": that step'\''s schema has no "finding"' \
        "$after"', "kind": "verify", "findings_from": "scan", "findings_path": "finding"'
    refused 'free text' ', "schema": null}, {"id": "v", "kind": "verify", "depends_on": ["b"], "findings_from": "b"'
    refused 'field "max_rounds"' ', "kind": "loop", "max_rounds": 1.5'
    refused 'field "sandbox"' ', "sandbox": "open"'
    refused ULTRACODEX_NETWORK ', "network": true'
    refused 'raise --max-units' ', "kind": "parallel", "fanout": 1000'
    run -2 ucx-pipeline --steps '[]'
    audit
    run -0 ucx-pipeline --steps - --validate <../audit.json
    is "$(requests)" 0
    [[ ! -e $STATE/runs ]]
}

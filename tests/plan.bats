#!/usr/bin/env bats
# A plan in Markdown as a task file.
# shellcheck disable=SC2016,SC2154 # backquotes as text; bats sets $output
load helpers

setup() {
    setup_codex
    PLANS=$UCX_ROOT/tests/fuzz/cases/plan
}

# order [FLAG...] <PLAN: its units as ID<AFTER words. $output has their records.
order() {
    cat >../plan.md
    run -0 ucx-batch --dry-run "$@" ../plan.md
    ORDER=$(field '"\(.id)<\(.after // [] | join(","))"' | sort | xargs)
}

# refused TEXT MESSAGE
refused() {
    printf '%b' "$1" >../plan.md
    run -2 ucx-batch ../plan.md
    has "$output" "$2"
    is "$(requests)" 0
}

@test "each open task heading is a unit, with the checks and dependencies that it states" {
    order <"$PLANS/headings"
    is "$ORDER" 'task-2< task-3< task-4<task-2,task-3'
    is "$(of task-2 .verify)" "pytest tests/store.py -k '*_ok'"
    is "$(of task-3 .verify)" $'make report-test && (make lint # quietly\n)'
    is "$(of task-4 .verify)" null
    order < <(sed '/^###\|Depends/s/ /\xc2\xa0/g' "$PLANS/headings")
    is "$ORDER" 'task-2< task-3< task-4<task-2,task-3'
}

@test "a worker gets the shared text and its own task whole, and no other task" {
    sed '/^Run:/d; /Verify:/d' "$PLANS/headings" >../plan.md
    run -0 ucx-batch ../plan.md
    is "$(requests)" 3
    prompt=$(ucx-job show task-2 prompt)
    for part in 'Amounts are whole cents' 'def test_store' 'Step 2' 'Nobody complains'; do has "$prompt" "$part"; done
    for part in 'not for workers' 'to self' 'Gone already' 'Add the report'; do lacks "$prompt" "$part"; done
    run -0 ucx-job resume
    is "$(field .reused | xargs)" 'true true true'
}

@test "numbered items go in turn, those marked [P] side by side, and --order overrules that" {
    order <"$PLANS/boxes"
    is "$ORDER" 't002< t003<t002 t004<t002 t005<t003,t004 t006<t003,t004 t007<t005,t006 t008<t002'
    is "$(field .verify | uniq)" 'make test'
    order --order any <"$PLANS/boxes"
    is "$ORDER" 't002< t003< t004< t005< t006< t007< t008<t002'
    order --order written <"$PLANS/boxes"
    is "$ORDER" 't002< t003<t002 t004<t003 t005<t004 t006<t005 t007<t006 t008<t007'
    order <<<$'These tasks are independent.\n\n1. [ ] One\n2. [ ] Two'
    is "$ORDER" '1< 2<'
    order <<<$'## Implementation checklist\n- [ ] One\n- [ ] Two'
    is "$ORDER" 'item-1< item-2<item-1'
    order <<<$'## Step 1: One\nDepends on step 2.\n## Step 2: Two\n## Step 3: Three'
    is "$ORDER" 'step-1<step-2 step-2< step-3<step-1'
}

@test "a checklist gives its open items with their details, under any name, however it was saved" {
    printf '\357\273\277# Release\r\n\r\n* [x] Old\r\n* [ ] Add --quiet, and\r\n\tsilence the bar\r\n\t- keep -q\r\n' >../TODO
    printf '* [ ] ~~Dropped~~\r\n* [ ] 修复登录\r\n```sh\r\nmv a b\r\n```\r\n' >>../TODO
    run -0 ucx-batch <../TODO
    is "$(field .label | sort)" $'Add --quiet, and silence the bar\n修复登录'
    has "$(ucx-job show item-2 prompt)" 'keep -q'
    has "$(ucx-job show item-4 prompt)" 'mv a b'
    sed -i 's/\[ \] Add/[x] Add/' ../TODO
    run -0 ucx-batch --resume "$(field .run | head -1)" ../TODO
    is "$(field '[.id, .reused]')" '["item-4",true]'
}

@test "phases, bold lines, numbered headings and plain items are tasks where nothing finer is" {
    order <<<$'# Plan\n## Phase 1 (done)\nOne\n## Phase 2: Two\n**Acceptance criteria:**\n- [ ] fast\n## Phase 3\nThree'
    is "$ORDER" 'phase-2< phase-3<phase-2'
    order <<<$'**Task 1: One**\n\nText\n\n**Task 2: Two**\nStatus: complete'
    is "$ORDER" 'task-1<'
    order <<<$'## Decisions\n### 1. Why\n## Implementation\n### 1. One\n### 2. Two'
    is "$(field .label)" $'1. One\n2. Two'
    order <<<$'## Context\n- a fact\n\nProse.\n## Tasks\n- One\n- Two\n## Out of scope\n- Three'
    is "$(field .label)" $'One\nTwo'
    order <<<$'- [ ] 1. Family\n- [ ] 1.1 One\n- [ ] 1.2 Two\n- [ ] 2. Three'
    is "$ORDER" '1.1< 1.2<1.1 2<1.2'
}

@test "a plain list is still read by lines, whatever its name" {
    for list in $'# Backend\nOne\nTwo\n' $'# Task 1\n{"prompt":"One"}\n# Task 2\n"Two"' $'```\nOne\nTwo\n```' $'- One\n- Two'; do
        order <<<"$list"
        is "$(field '[.label, .after]' | xargs -d'\n')" '["One",null] ["Two",null]'
    done
    printf '## Task 1\nOne\nTwo\n' >../tasks.txt
    is "$(ucx-batch --dry-run ../tasks.txt | jq -r .label | xargs)" 'One Two'
    is "$(printf -- '- [x] Old\n|---|:-:|\nOne\n' | ucx-batch --dry-run | jq -r .label)" One
}

@test "a plan whose tasks are not clear is refused, with the line and the cause" {
    refused '# Design\n\nProse.\n\n## Goals\n- fast\n\nMore prose.\n' 'plan.md:1: it is not clear what the tasks of this plan are'
    refused '| Task | Owner |\n|---|---|\n| One | me |\n' 'it is not clear'
    refused '- [x] One\n- [X] Two\n' 'every task of this plan is marked as finished (it has 2)'
    refused '## Task 1\n## Task 2\nDepends on: Task 7\n' 'plan.md:2: this task depends on task 7, which is not in the plan'
    refused '## Task 1\nAfter: Task 2\n## Task 2\nAfter: Task 1\n' 'depends on it in turn'
    refused '## Phase 1\n- [ ] One\n## Phase 1\nIn detail.\n' 'plan.md:3: phase 1 is also at line 1'
    refused '## Phase 1\nOne\n## Summary\n- [ ] One\n' 'plan.md:4: a second list of work starts here'
    refused '- [ ] caf\351\n' 'not UTF-8'
    refused "$(seq -f '- [ ] Task number %g' 10001)" 'a plan may have 10000 tasks'
}

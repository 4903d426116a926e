#!/usr/bin/env bats
# ucx-workflow: saved and built-in workflows, and the names that other runners' scripts use.
# shellcheck disable=SC2016,SC2154
load helpers
load workflow

setup() {
    need_workflow
    setup_codex
}

# saved PATH VALUE [NAME]: a workflow that returns VALUE.
saved() {
    mkdir -p "$(dirname "$1")"
    echo "export const meta = { name: '${3:-unnamed}', description: 'gives $2' }; return '$2'" >"$1"
}

@test "a name is looked up in the project, then the user's folders, then the built-in ones" {
    saved .claude/workflows/other.js claude task
    saved .codex/workflows/x.workflow.js codex
    saved ~/.claude/workflows/task.js user
    saved ~/.codex/workflows/y.js mine
    echo 'return (' >.claude/workflows/broken.js
    mkdir sub && cd sub
    run -0 ucx-workflow list
    is "$(field '"\(.name) \(.scope)"' | tr '\n' ,)" \
        'broken project,other project,x project,task user,y user,deep-research built-in,judge built-in,migrate built-in,task built-in,'
    is "$(field 'select(.error) | .name')" broken
    run -0 ucx-workflow @y
    is "$(field .value)" mine
    for scope in claude user; do
        has "$(ucx-workflow show task)" "gives $scope"
        run -0 ucx-workflow delete task
    done
    is "$(ucx-workflow show task)" "$(<"$UCX_ROOT/skill/workflows/task.js")"
    run -2 ucx-workflow delete task
    has "$output" 'built in'
    run -2 ucx-workflow @juge
    has "$output" 'did you mean "@judge"'
}

@test "a workflow that came with the project runs once approved, until it changes" {
    saved .claude/workflows/p.js first
    run -2 ucx-workflow @p
    has "$output" '--permission allow'
    flow 1 <<<'return workflow("p")'
    has "$(field .error)" 'is not approved'
    run -0 ucx-workflow @p --permission allow
    run -0 ucx-workflow @p
    run -2 ucx-workflow @p --permission deny
    saved .claude/workflows/p.js second
    run -2 script -qec 'ucx-workflow @p' /dev/null <<<n
    has "$output" 'gives second'
    run -0 script -qec 'ucx-workflow @p' /dev/null <<<y
    flow 0 <<<'return workflow("p")'
    is "$(field .value)" second
}

@test "save checks a script, approves it, and overwrites only when told to" {
    saved ../a.js one
    run -0 ucx-workflow save mine ../a.js
    run -0 ucx-workflow @mine
    saved ../a.js two
    run -2 ucx-workflow save mine ../a.js
    has "$output" --replace
    run -0 ucx-workflow save mine ../a.js --replace
    run -0 ucx-workflow save mine - --user <../a.js
    cmp .claude/workflows/mine.js ~/.claude/workflows/mine.js
    run -2 ucx-workflow save ../escape ../a.js
    run -2 ucx-workflow save bad - <<<'return ('
    is "$(ls .claude/workflows)" mine.js
}

@test "graphs, panels, loops and votes work from a script" {
    rules 'FALSE CLAIM' '@@say {"refuted":true,"reason":"no"}' 'TRUE CLAIM' '@@say {"refuted":false,"reason":"yes"}'
    flow 0 --dialect ultracode --full <<'END'
const FINDINGS = { type: 'object', properties: { findings: { type: 'array', items: { type: 'string' } } }, required: ['findings'] }
const findings = [{ text: 'FALSE' }, { text: 'TRUE' }]
const seen = []
const [plain, text, worker, graph, panel, roles, rounds, survivors] = await Promise.all([
  agent('@@run touch written'),
  agent.create({ schema: null }).run('@@say text'),
  spawnWorker('@@say whole', { schema: null, label: 'w' }),
  dag([{ id: 'b', depends_on: ['a'], prompt: '@@say {{steps.a.output}}b', schema: null }, { id: 'a', prompt: '@@say a', schema: null, model: 'haiku' }]),
  fanout([{ prompt: '@@say p', schema: null, timeoutMs: 60000 }]),
  fanout('look around', { workers: 2 }),
  loopUntilDry((round, ctx, state) => seen.push(state.seenList.join()) && `${round} @@say {"findings":["${'abbbb'[round]}"]}`,
    { schema: FINDINGS, dedupeFindings: true, dryRounds: 1 }),
  adversarialVerify(findings, { skeptics: 1, describe: (finding) => `${finding.text} CLAIM` }),
])
export default [
  Object.keys(plain).join() === WORKER_SCHEMA.required.join(), text, [worker.status, worker.value, worker.usage.output_tokens],
  graph, panel, roles.map((role) => role.summary), rounds, seen, survivors.length === 1 && survivors[0] === findings[1],
  VERDICT_SCHEMA.required,
]
END
    is "$(field '.value[]')" 'true
text
["completed","whole",50]
{"b":"ab","a":"a"}
["p"]
["done","done"]
[{"findings":["a"]},{"findings":["b"]}]
["","a","a,b"]
true
["refuted","reason"]'
    [[ ! -e written ]]
}

@test "workspaceContext shows the run's directory within its limits" {
    mkdir -p sub/lib
    echo 'parses things' >sub/lib/parser.c
    echo 'unrelated' >sub/other.c
    echo before >sub/changed.c
    commit
    echo after >sub/changed.c
    echo 'above the run' >README.md
    seq 1000 >sub/numbers
    flow 0 -C sub --full <<'END'
return workspaceContext({ query: 'the Parser', files: ['numbers', 'missing'], includeDiff: true, maxFileBytes: 100, maxDiffBytes: 200 })
END
    local text
    text=$(field .value)
    has "$text" 'modified changed.c'
    has "$text" $'-before\n+after'
    has "$text" $'file:lib/parser.c\nparses things'
    has "$text" 'file:numbers (cut short)'
    has "$text" 'file:missing is left out'
    lacks "$text" unrelated
    lacks "$text" 'above the run'
    lacks "$text" 999
}

@test "task plans phases, passes on what they found, and sums up" {
    rules 'Plan how' '@@say {"phases":[{"title":"A","agents":[{"title":"a","focus":"LOOK"}]},{"title":"B","agents":[{"title":"b","focus":"CHECK"}]}]}' \
        'from these notes.*looked.*checked' '@@say summed up' 'part: CHECK.*looked' '@@say checked' \
        'part: LOOK' $'@@run touch written\n@@say looked'
    run -0 ucx-workflow @task --args '{"prompt":"explain"}'
    is "$(field .value)" 'summed up'
    [[ ! -e written ]]
}

@test "deep-research searches until dry, and reports only the claims that stand" {
    rules 'short report.*sound claim' '@@say the report' \
        'Your angle: the main' '@@say {"findings":[{"claim":"sound claim","source":"a:1"},{"claim":"weak claim","source":"a:1"}]}' \
        'Your angle' '@@say {"findings":[]}' \
        'weak claim' '@@say {"refuted":true,"reason":""}' 'sound claim' '@@say {"refuted":false,"reason":""}'
    run -0 ucx-workflow @deep-research --args '{"topic":"t","mode":"code"}'
    is "$(field '.value | [.report, .confirmed[].claim, .unconfirmed[].claim]')" '["the report","sound claim","weak claim"]'
    is "$(requests)" 7
}

@test "judge picks the attempt that the panel scores highest" {
    rules 'Score each.*for speed' '@@say {"reason":"r","scores":[6,5]}' 'Score each' '@@say {"reason":"r","scores":[2,9]}' \
        'Aim for (\w+)' '@@say made $1'
    run -0 ucx-workflow @judge --args '{"task":"t","angles":["small","safe"],"criteria":["speed","safety"]}'
    is "$(field .value.winner)" '{"angle":"safe","answer":"made safe","score":7}'
}

@test "migrate lands the files whose edit passes, whatever their names" {
    echo old | tee "it's \$(a).txt" >b.txt
    commit
    rules 'List each file' '@@say {"files":["it'\''s $(a).txt","./b.txt"]}' 'Do this in b' '@@run echo wrong >b.txt' \
        'Do this in it' '@@run sed -i s/old/new/ it*'
    run -1 ucx-workflow @migrate --args '{"goal":"renew","verify":"grep -q new {file}"}' --repair 0
    is "$(field .value)" '{"migrated":["it'\''s $(a).txt"],"failed":["b.txt"]}'
    is "$(cat it*.txt b.txt)" $'new\nold'
}

@test "a built-in workflow refuses a misspelt argument before any request" {
    run -1 ucx-workflow @migrate --args '{"goal":"g","verify":"true","file":["a"]}'
    has "$(field .error)" 'not file'
    run -1 ucx-workflow @judge --args '{"task":"t","criterion":"c"}'
    has "$(field .error)" 'not criterion'
    run -1 ucx-workflow @deep-research --args '{"topic":"t","round":1}'
    has "$(field .error)" 'not round'
    is "$(requests)" 0
}

@test "workspaceContext leaves out a named file that holds secrets" {
    echo API_TOKEN=hunter2hunter2 >.env
    flow 0 --full <<<"return workspaceContext({ files: ['.env'] })"
    has "$(field .value)" 'file:.env is left out: secret'
    lacks "$output" hunter2
}

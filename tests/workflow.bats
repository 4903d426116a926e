#!/usr/bin/env bats
# ucx-workflow: the language, and what keeps a script in bounds.
# shellcheck disable=SC2016,SC2154
load helpers
load workflow
load claude

setup() {
    need_workflow
    setup_codex
}

@test "a script gives the same value under Claude Code's Workflow tool" {
    mkdir -p .claude/workflows
    cp "$UCX_ROOT/tests/workflows/child.js" .claude/workflows
    local script=$UCX_ROOT/tests/workflows/parity.js args='{"words":["ONE","TWO","SIX"]}' theirs
    start_claude_model
    ask_claude MAIN --allowedTools Workflow < <(jq -n --rawfile script "$script" --argjson args "$args" '{
        MAIN: [{name: "Workflow", input: {$script, $args}}],
        SAY_ONE: ["said ONE\né"], SAY_TWO: ["said TWO\né"], SAY_SIX: ["said SIX\né"], SAY_MORE: ["said MORE\né"],
        GIVE_COUNT: [{name: "StructuredOutput", input: {count: 2, tags: ["a"]}}]}')
    theirs=$(told MAIN | sed -n 's|^<result>\(.*\)</result>$|\1|p' | jq -Sc)
    has "$theirs" '"staged":[["said ONE\né, then said MORE\né","ONE",0],null,null]'

    rules 'SAY_(\w+)' '@@say said $1\né' GIVE_COUNT '@@say {"count":2,"note":null,"tags":["a"]}'
    run -1 ucx-workflow "$script" --args "$args" --permission allow --full
    is "$(field .value | jq -Sc)" "$theirs"
    has "$(field .error)" 'parity.js:23: this item is dropped (in pipeline[1])'
}

@test "a result is returned or exported, and text that looks like module syntax is left alone" {
    flow 0 <<'END'
#!/usr/bin/env ucx-workflow
/* export default 1 */ import { log,
  agent } from 'claude'
const quoted = 'export const x', template = `
export default ${/export let/.source} Date.now()`; export const meta = { name: 'm' } // export default 2
const args = 'its own', hash = 3
export default { quoted, template, args, hash, name: meta.name }
END
    is "$(field .value)" \
        '{"quoted":"export const x","template":"\nexport default export let Date.now()","args":"its own","hash":3,"name":"m"}'
    is "$stderr" ''
    flow 0 --args '[1,"é"]' <<<'export async function run(context) { return context.args }'
    is "$(field .value)" '[1,"é"]'
    printf '\xef\xbb\xbfexport const meta = {}\r\nreturn `a\r\nb` + args // end' >../saved.js
    printf '\xef\xbb\xbf"c"\r\n' >../args.json
    run -0 ucx-workflow --script-file ../saved.js --args-file ../args.json --brief
    has "$output" $'a\nbc'
}

@test "a script that cannot run exits 2 with its file and line, and starts no run" {
    refused() {
        flow 2 "${@:3}" < <(printf 'export const meta = {}\nawait agent("x")\n%b\n' "$1")
        has "$stderr" "$2"
    }
    refused 'const a: string = 1' 'w.js:3: SyntaxError'
    refused '\nif (1) {' 'w.js:4: SyntaxError: the script ends with a bracket'
    refused '})\nlog(1)' 'w.js:3: SyntaxError'
    refused 'log(1))\n// more\n' "w.js:3: SyntaxError: Unexpected token ')'"
    refused 'log(`a\nb' 'w.js:4: SyntaxError: the script ends with'
    refused 'import fs from "fs"' 'w.js:3: SyntaxError: a script cannot import'
    refused 'import { readFile } from "fs"' 'cannot import'
    refused 'log(Math.random())' 'w.js:3: SyntaxError: Math.random() would differ' --validate
    refused 'log(new Date())' 'new Date() would differ' --detach
    refused '' '--args: bad JSON' --args '{a:1}'
    refused '' '--budget: "lots"' --budget lots
    head -c 1100000 /dev/zero | tr '\0' ' ' >../long.js
    run -2 ucx-workflow ../long.js
    has "$output" 'limit of 1 MiB'
    run -2 ucx-workflow ../missing.js
    has "$output" 'missing.js: No such file'
    flow 0 --validate <<<'export const meta = { name: "n", description: "a" + `b` }; while (true) await agent("x")'
    is "$(field .meta.description)" ab
    [[ ! -e $STATE/runs ]]
    is "$(requests)" 0
}

@test "an error in a running script names its line, in a nested script too" {
    echo $'\n\nawait null; args.missing.x' >child.js
    flow 1 <<<$'await null\nawait workflow({ scriptPath: "child.js" }, {})'
    has "$(field .error)" 'child.js:3: TypeError'
    is "$(field .status)" failed
    flow 1 <<<$'\nreturn parallel([\n() => agent("x", { verfy: "true" }), () => 1])'
    has "$(field .error)" 'w.js:3: unknown option "verfy" (did you mean "verify"?)'
    is "$(field .value)" '[null,1]'
    flow 1 <<<'const a = {}; a.a = a; return a'
    has "$(field .error)" 'cannot be written as JSON'
    flow 1 <<<'let a = 1; for (let i = 0; i < 300; i++) a = [a]; return a'
    has "$(field .error)" 'nested deeper than the limit'
    is "$(requests)" 0
}

@test "timers run in order, and phases and logs reach the journal" {
    flow 0 <<'END'
export const meta = { name: 'n', description: 'about it', phases: [{ title: 'One', detail: 'first' }] }
const order = []
setTimeout(() => order.push('late'), 20)
setTimeout((word) => order.push(word), 2, 'early')
clearTimeout(setTimeout(() => order.push('never'), 1))
const ticks = setInterval(() => order.push('tick') && clearInterval(ticks), 5)
await new Promise((resolve) => setTimeout(resolve, 30))
phase('One')
console.warn('a', { b: 1 })
announcePhasePlan({ title: 'Two', agents: [{}, {}] })
for (let i = 0; i < 20000; i++) log('')
return [order, hash('abc'), hash({ a: 1, b: 2 }) === hash({ b: 2, a: 1 })]
END
    is "$(field .value)" \
        '[["early","tick","late"],"sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",true]'
    is "$(journal 'select(.event == "phase.planned") | [.phase, .text, .units]')" $'["One","first",null]\n["Two",null,2]'
    is "$(journal 'select(.event == "log") | .text // empty')" $'a {"b":1}\nafter 10000 lines, the rest of the log is dropped'
}

@test "agents take a unit's fields, share the tree, and give null on failure" {
    mkdir -p .claude/agents
    printf -- '---\nname: scout\ntools: Read, Grep\n---\nYou are the scout.\n' >.claude/agents/scout.md
    flow 1 <<'END'
await agent('@@run echo one >shared.txt')
const [shared, long, failed, isolated] = await parallel([
  () => agent('@@run cat shared.txt\n@@echo', { agentType: 'Explore', model: 'haiku', label: 'cheap' }),
  () => agent('@@say 1\\n2\\n3\\n4\n@@pad 5000', { model: 'claude-opus-5-6', reasoningEffort: 'low', transport: 'exec' }),
  () => agent('@@say no', { expectFiles: true, repair: 0, isolation: 'worktree' }),
  () => agent('@@run pwd | tr / : >landed.txt', { isolation: 'worktree', verify: 'test -s landed.txt' }),
  () => agent('@@run touch plan.txt', { agentType: 'Plan' }),
  () => agent('@@run touch scout.txt', { agentType: 'scout' }),
])
return [shared.trim(), long.length, failed, isolated]
END
    is "$(field .value)" '["one",2507,null,"done"]'
    is "$(field '[.status, .failed]')" '["failed",1]'
    [[ -s landed.txt && ! -e plan.txt && ! -e scout.txt ]]
    has "$(requests 'select(.prompt | contains("cat shared")) | .model')" luna
    is "$(requests 'select(.prompt | contains("@@pad")) | .effort')" low
    has "$(requests 'select(.prompt | contains("scout.txt")) | .prompt')" 'You are the scout.'
    has "$(journal 'select(.event == "log") | .text')" 'the unknown option "transport" is ignored'
}

@test "the record says why an agent failed, and one that only reads is spared the run's --verify" {
    flow 1 --verify 'test -e never' --allow-red --repair 0 <<'END'
return [await agent('@@say seen', { agentType: 'Explore' }), await agent('@@say BLOCKED: no such file')]
END
    is "$(field '[.value, .error]')" '[["seen",null],"u2: no such file"]'
}

@test "a script gets no more than the run has, and reads no file outside it" {
    echo '{"private": ' >../private.json
    echo 'return "private"' >../private.js
    ln -s ../private.json link.json
    cat >../tries.js <<'END'
const tries = {
  network: () => agent('x', { network: true }),
  full: () => agent('x', { sandbox: 'danger-full-access' }),
  write: () => agent('x', { sandbox: 'workspace-write' }),
  cwd: () => agent('x', { cwd: '..' }),
  context: () => agent('x', { context: '../private.json' }),
  link: () => agent('x', { context: 'link.json' }),
  schema: () => agent('x', { schema: '../private.json' }),
  step: () => dag([{ id: 'a', prompt: 'x', schema: '../private.json' }]),
  panel: () => fanout('x', { context: '../private.json' }),
  nested: () => workflow({ scriptPath: '../private.js' }),
  files: () => workspaceContext({ files: ['link.json'] }),
  module: () => import(args),
  formatter: async () => new Intl.DateTimeFormat().format(),
  date: async () => new (new Date(0).constructor)(),
}
const outcomes = {}
for (const [name, attempt] of Object.entries(tries)) outcomes[name] = await attempt().then(() => 'ALLOWED', (error) => error.message)
outcomes.skeptic = await adversarialVerify(['x'], { sandbox: 'workspace-write' })
return outcomes
END
    ULTRACODEX_NETWORK=1 run -1 ucx-workflow ../tries.js --no-network --sandbox read-only --full --args "\"$HOME/private.js\""
    lacks "$output" ALLOWED
    lacks "$output" 'bad JSON'
    has "$(field .value.network)" 'not granted'
    has "$(field .value.write)" "the run's --sandbox read-only"
    is "$(field '[.value | .context, .link, .schema, .step, .panel | contains("inside the run")] | all')" true
    is "$(field .value.skeptic)" '[]'
    flow 1 --no-apply --only 'a/*' <<'END'
return Promise.all([{ apply: true }, { isolation: 'none' }, { only: '*' }].map((options) => agent('x', options).catch((error) => error.message)))
END
    is "$(field '[.value[] | match("--[a-z-]+").string]')" '["--no-apply","--no-apply","--only"]'
    is "$(requests)" 0
}

@test "the run's --protect and --no-apply hold for its agents" {
    flow 1 --protect README.md --no-apply --repair 0 <<'END'
return parallel([() => agent('@@run echo x >README.md', { protect: 'other' }), () => agent('@@run touch new.txt')])
END
    is "$(field .value)" '[null,"done"]'
    is "$(git status --porcelain)" ''
}

@test "a budget or the limit on agents makes agent() throw, and queued agents do not start" {
    flow 0 --budget 100 <<'END'
let count = 0
while (budget.remaining() > 0) await agent(`task ${++count}`)
return [count, budget.total, budget.spent(), await agent('more').catch((error) => error.message)]
END
    is "$(field .value)" '[2,100,100,"the budget of 100 tokens is spent; raise --budget"]'
    flow 1 --budget 50 -j 1 <<<'return parallel(Array(9).fill(() => agent("@@sleep 200")))'
    (($(field '.value | map(values) | length') < 5))
    flow 1 --max-units 1 <<<$'for (;;)\nawait agent("again")'
    has "$(field .error)" 'w.js:2: the run has had its 1 agents; raise --max-units'
}

@test "an endless loop ends the run with a record, and leaves no process" {
    flow 1 <<<'agent("@@hang"); await new Promise((resolve) => setTimeout(resolve, 1)); while (true) {}'
    has "$(field .error)" 'w.js: the script ran for 5 s without waiting'
    has "$(journal 'select(.event == "run.ended") | .text')" 'endless loop'
    await nothing_left
}

@test "runaway memory, and a promise that cannot settle, end the run" {
    flow 1 <<<'const all = []; for (;;) all.push(new Uint8Array(1 << 24).fill(1))'
    has "$(field .error)" 'more than 1024 MiB'
    flow 1 <<<'await new Promise(() => {})'
    has "$(field .error)" 'a promise that nothing is left to settle'
    await nothing_left
}

@test "an interrupt ends a script that never pauses" {
    echo 'log("spinning"); while (true) {}' >../w.js
    in_background env --default-signal=INT ucx-workflow ../w.js --progress plain >../out 2>../err
    await grep -q spinning ../err
    kill -INT "$PID"
    ends "$PID" 130
    is "$(jq -r .status ../out)" cancelled
    await nothing_left
}

@test "a dry run shows the agents that need no answer, and calls no model" {
    flow 0 --dry-run <<<'await parallel([() => agent("first one"), () => agent("second one")]); await agent("third one")'
    has "$output" 'second one'
    lacks "$output" 'third one'
    flow 1 --dry-run <<<'await parallel([() => agent("fine"), () => agent("x", { network: true })])'
    has "$stderr" 'w.js:1: network=1 is not granted'
    is "$(requests)" 0
}

@test "an error that nothing awaits fails the run, and the value is kept" {
    printf '%s\n' '[1].forEach(async () => { throw new Error("lost") })' 'return 7' >../w.js
    run -1 ucx-workflow ../w.js
    is "$(field .value)" 7
    has "$(field .error)" 'w.js:1: lost (in a promise that nothing awaits)'
}

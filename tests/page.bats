#!/usr/bin/env bats
# The dashboard's page in Chromium and Firefox. Each test sets the stage for a file of tests/scenes/.
# shellcheck disable=SC2016 # scripts for workers
# bats file_tags=once
load helpers
load units
load dash

MARKUP='</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><u>x</u>'

setup() {
    setup_codex
}

browser() {
    node "$UCX_ROOT/tests/browser.js" "$@"
}

@test "a live batch shows what its units do, its queue and its end, and an export shows the same" {
    unit edit $'echo goodbye >README.md\n@@say Said goodbye\n'"@@gate $SCRATCH/edit" '{"verify": "echo checked"}'
    unit mended $'true\n@@fix touch b' '{"verify": "test -e b"}'
    unit markup "touch m"$'\n'"@@say $MARKUP" "$(jq -n --arg markup "$MARKUP" '{label: $markup}')"
    for id in slow{1..3}; do
        unit "$id" "echo first of $id; date '+began %s%3N'"$'\n'"$(printf '@@run sleep %s\n' 20 {200..230})"$'\n'"@@gate $SCRATCH/$id"
    done
    unit later 'true # A task for later' '{"after": "slow3"}'
    in_background ucx-batch --ui --progress jsonl --max 6 --check true "$SCRATCH/units.jsonl" >"$HOME/out" 2>"$HOME/events"
    await grep -q ui.ready "$HOME/events"
    note_server
    url=$(grep ui.ready "$HOME/events" | jq -r .url)
    browser live "$url" "$SCRATCH" "$MARKUP"
    token=${url#*token=}
    run -0 ucx-dash --export
    is "$output" "${url#*#}.html"
    run -1 grep -rF "${token%#*}" "$output" "$STATE/runs"
}

@test "a server or a run that stops is seen to have stopped" {
    printf '@@hang %s\n' 1 2 3 4 >"$HOME/tasks"
    in_background ucx-batch -j 2 --sandbox read-only "$HOME/tasks"
    local batch=$PID code=0
    await has_requests 2
    serve
    browser stopping "$URL" "$PID" "$batch" || code=$?
    ucx-dash --stop
    is "$code" 0
}

@test "an ended run shows its failures, its evidence and what is in the tree" {
    mkdir test
    seq 20000 >long
    echo 'exports.one = 1;' >lib.js
    printf '%s\n' 'const assert = require("assert"), lib = require("../lib");' 'require("node:test")("one", () => {' \
        '  assert.equal(lib.one, 1);' '});' >test/one.test.js
    printf '%s\n' 'test -e wrong || exit 0' 'seq 300' 'printf "\033[31mAssertionError: one is not two\033[0m\n"' \
        'seq 40 | sed s/^/later/' 'exit 1' >noisy.sh
    commit
    unit good $'echo more >>long\n@@say first answer' '{"verify": "grep -q more long"}'
    unit mended $'true\n@@fix touch b' '{"verify": "test -e b", "repair": 1}'
    unit bad 'touch wrong' '{"verify": "sh noisy.sh"}'
    unit held 'sed -i s/1/11/ lib.js test/one.test.js' '{"verify": "node --test test/one.test.js"}'
    unit skipped true '{"after": "bad"}'
    batch 1 --max 1
    run -1 ucx-batch --resume "$RUN"
    serve
    browser ended "$URL"
}

@test "a resumed run shows its landing queue, a hidden check's output and a tree that has moved" {
    unit slow $'touch s\n'"@@gate $SCRATCH/slow"
    unit passed 'touch p' '{"verify": "true"}'
    touch "$SCRATCH/hidden"
    unit hidden $'touch h\n'"@@gate $SCRATCH/hidden" "$(jq -n --arg check 'printf "\033]0;title\007\033[31mred\033(B\033[m 1%%\r2%%\nError: %s\nlast%s\n" unseen line; test ! -e h' \
        '{verify: "echo seen", hidden_verify: $check}')"
    in_background ucx-batch --repair 0 --max 3 --check true "$SCRATCH/units.jsonl" >/dev/null
    await journal_has '.event == "unit.passed"'
    await journal_has '.event == "unit.ended"'
    kill -KILL "$PID"
    run -1 ucx-job wait
    RUN=$(ls "$STATE/runs")
    ln -sf slow "$SCRATCH/hidden" # the queue waits for all only while none has failed
    mv "$PWD" "$PWD.moved"
    cd "$PWD.moved"
    in_background ucx-job resume "$RUN" -C . >/dev/null
    await journal_has '.event == "run.started"' 2
    serve "$RUN"
    browser resumed "$URL" "$SCRATCH"
    lacks "$(ucx-dash --export -o - "$RUN")" lastline
}

@test "large runs of version 0.1.0 can be explored by keys and links, on any screen" {
    newest() { ucx-job list --limit 1 | jq -r .run; }
    made_up 1 1000 --files
    wide=$(newest)
    seq -f 'line %g' 900 >"$STATE/runs/$wide/units/3/prompt"
    node "$UCX_ROOT/tests/journals.js" "$HOME/others" 3 8 --files
    mapfile -t others < <(find "$HOME/others/runs" -mindepth 1 -maxdepth 1 ! -name "$wide")
    cp -a "${others[@]}" "$STATE/runs"
    mkdir "$STATE/runs/r2345678"
    jq -nc '{event: "run.started"}, (range(300) | {id: "u\(.)", n: (. + 1), status: (if . > 0 then "ok" else "failed" end)} |
        {event: "unit.queued", id, n}, {event: "unit.ended", id, n, result: {id, status}}), {event: "run.ended", status: "failed"} |
        {kind: "event", v: 1, run: "r2345678", t: 1} + .' >"$STATE/runs/r2345678/journal.jsonl"
    jq -nc '{t: 1, route: "kept"}, {t: 1, route: "rerouted", count: 3}' >"$STATE/decisions.jsonl"
    serve "$wide"
    browser large "$URL" "$wide" "${others[0]##*/}" r2345678
}

@test "runs of ucx-workflow and ucx-review open like any other" {
    load workflow
    need_workflow
    echo 'export const meta = { name: "w", description: "d" };
        phase("Ask"); await agent("@@say yes"); log("halfway"); phase("Tell");
        await parallel(["@@say no", "One too many"].map((prompt) => () => agent(prompt)));' >../w.js
    run ucx-workflow ../w.js --sandbox read-only --budget-tokens 2000 --max 1
    echo more >>README.md
    ucx-review
    serve
    browser fronts "$URL"
}

@test "a unit that a resume only checks again has a lane in the timeline" {
    unit again 'touch a' '{"verify": "test ! -e a || test -e ~/fast || sleep 300"}'
    in_background ucx-batch "$SCRATCH/units.jsonl" >/dev/null
    await journal_has '.event == "unit.answered"'
    kill -KILL "$PID"
    touch ~/fast
    run -1 ucx-job wait
    run -0 ucx-job resume
    cp "$UCX_ROOT/lib/dash/web/run.js" "$SCRATCH/run.mjs"
    run -0 node --input-type=module -e '
        const run = new (await import(process.argv[1])).Run();
        const events = process.argv[2].split("\n").map((line) => JSON.parse(line));
        events.forEach((event) => run.add(event));
        console.log(`${events.filter(({ event }) => event === "unit.started").length}`, run.stays.map(({ outcome }) => outcome).join());
    ' "$SCRATCH/run.mjs" "$(ucx-job logs)"
    is "$output" '1 interrupted,ok'
}

#!/usr/bin/env bats
# ucx-workflow: resuming by replay, and running in the background.
# shellcheck disable=SC2016,SC2154
load helpers
load workflow

setup() {
    need_workflow
    setup_codex
}

ended() {
    (($(grep -c '"unit.ended"' "$STATE"/runs/*/journal.jsonl) >= $1))
}

@test "killed halfway and resumed, a script of 20 agents sends only the unfinished ones" {
    cat >../w.js <<'END'
return pipeline([...Array(10).keys()],
  (n) => agent(`@@say first ${n}\n${n % 2 ? `@@gate ${args}` : `@@sleep ${(10 - n) * 20}`}`),
  (answer) => agent(`@@say then ${answer}`))
END
    in_background ucx-workflow ../w.js -j 10 --args "\"$SCRATCH/gate\""
    await ended 10
    await has_requests 15
    kill -KILL "$PID"
    await nothing_left
    rm ../w.js
    touch "$SCRATCH/gate"
    : >"$REQUESTS"
    run -0 ucx-workflow --resume "$(basename "$STATE"/runs/*)"
    is "$(field .value)" "$(jq -nc '[range(10) | "then first \(.)"]')"
    is "$(requests '.prompt | match("@@say (.*)").captures[0].string' | sort | tr '\n' ,)" \
        "$(printf 'first %s,' 1 3 5 7 9; printf 'then first %s,' 1 3 5 7 9)"
}

@test "an edited script keeps its args, and the answers of its unchanged agents in order" {
    cat >../w.js <<'END'
const count = () => agent('@@run echo >>count; wc -l <count\n@@echo').then(Number)
const before = await workspaceContext()
END
    cp ../w.js ../edited.js
    printf '%s' 'return [args, await count(), await count(), await agent(`${before}\n@@say seen`)]' >>../w.js
    run -0 ucx-workflow ../w.js --args 7
    is "$(field .value)" '[7,1,2,"seen"]'
    : >"$REQUESTS"
    printf '%s' 'return [await agent("@@say new"), await agent(`${before}\n@@say seen`), await count(), await count(), args]' >>../edited.js
    run -0 ucx-workflow ../edited.js --resume "$(field .run)"
    is "$(field .value)" '["new","seen",1,2,7]'
    is "$(requests)" 1
}

@test "a resume that would pass over an edit of the script says so" {
    flow 1 <<<'throw new Error("typo")'
    local id
    id=$(field .run)
    echo 'return 1' >../w.js
    run -1 ucx-job resume "$id"
    has "$output" "for its new text: ucx-workflow --resume $id ../w.js"
}

@test "an agent that follows a new edit is asked again, once" {
    local script='await agent(`@@run echo ${args} >word`); return (await agent("@@run cat word\n@@echo")).trim()'
    flow 0 --args '"old"' <<<"$script"
    flow 0 --args '"new"' --resume "$(field .run)" <<<"$script"
    is "$(field .value)" new
    run -0 ucx-workflow --resume "$(field .run)"
    is "$(field '[.value, .reused]')" '["new",2]'
}

@test "a spent quota pauses the script, and ucx-job resumes it in the background" {
    flow 3 <<<'return [await agent("@@say one"), (await agent("@@quota 1\n@@say two")).length]'
    local id
    id=$(field .run)
    is "$(field '[.status, .value]')" '["paused",null]'
    run -0 ucx-job resume "$id" --detach
    run -0 ucx-job wait "$id"
    run -0 ucx-job result "$id"
    is "$(field .value)" '["one",3]'
    is "$(requests)" 3
}

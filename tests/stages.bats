#!/usr/bin/env bats
# ucx-pipeline ITEMS STAGE...
load helpers

setup() {
    setup_codex
}

finished() {
    (($(wc -l <"$SCRATCH/out") == $1))
}

@test "one slow item among eight holds up none of the others" {
    seq 8 >../items
    touch "$SCRATCH"/gate{2..8}
    in_background ucx-pipeline --sandbox read-only ../items $'@@gate '"$SCRATCH"$'/gate{item}\n@@say first {item}' \
        '@@say {prev}, second' '@@say {prev}, third' >"$SCRATCH/out"
    await finished 7
    is "$(jq -r .item "$SCRATCH/out" | sort | xargs)" '2 3 4 5 6 7 8'
    is "$(requests .prompt | grep -c 'first 1')" 1
    touch "$SCRATCH/gate1"
    wait "$PID"
    is "$(jq -c 'select(.item == "1") | [.stage, .status, .summary]' "$SCRATCH/out")" '[3,"ok","first 1, second, third"]'
    finished 8
}

@test "an item's next stage goes before the items that have not started" {
    run -0 ucx-pipeline -j 1 --sandbox read-only <(seq 5) 'one {item}' 'two {item}'
    order=$(requests .prompt | grep -oE '(one|two) [0-9]' | xargs)
    has "${order%one 5*}" 'two 1'
}

@test "stages build on each other and land only when the last one passes" {
    printf 'good\nbad\nearly\n' >../items
    run -1 ucx-pipeline --repair 0 ../items \
        '{"prompt": "@@run echo one > {item}", "verify": "test {item} != early"}' \
        '@@run echo two >> {item}' \
        '{"prompt": "look", "sandbox": "read-only", "verify": "grep -q two {item} && test {item} = good"}'
    is "$(field '[.item, .stage, .status]' | sort | xargs)" '[bad,3,failed] [early,1,failed] [good,3,ok]'
    is "$(git status --porcelain)" '?? good'
    is "$(xargs <good)" 'one two'
}

@test "with --shared each stage edits the tree itself" {
    run -0 ucx-pipeline --shared <(echo a) '@@run echo one > {item}' '@@run echo two >> {item}'
    is "$(field .stage)" 2
    is "$(xargs <a)" 'one two'
}

@test "a planning stage hands on its summary or its whole answer, and skips the run's checks" {
    run -0 ucx-pipeline --expect-files 1 <(echo a) '{"prompt": "@@say 1\\n2\\n3\\n4", "sandbox": "read-only"}' \
        $'<{prev}> [{prev_answer}]\n@@run touch a'
    prompt=$(requests .prompt)
    has "$prompt" $'[1\n2\n3\n4]'
    has "$prompt" '3>'
}

@test "an item is text in prompts, labels, globs and checks, whatever it holds" {
    # shellcheck disable=SC2016 # that is the point
    item='d, e/$(touch hacked) '\''{prev}'\'' "q".tar.gz'
    mkdir 'd, e' && echo old >"$item" && commit
    printf '%s\0' "$item" >../items
    run -0 ucx-pipeline -0 --label '{stem} in {dir}' --only '{item}' --verify 'grep -q new {item} && test -f "{item}"' \
        ../items $'{item} {other} {"a": {item}}\n@@run sed -i s/old/new/ d*/*'
    is "$(field .item)" "$item"
    is "$(field .label)" "$(basename "$item" .gz) in d, e"
    has "$(requests .prompt)" "$item {other} {\"a\": $item}"
    is "$(cat "$item")" new
    [[ ! -e hacked ]]
}

@test "items saved with a BOM, CRLF and blank lines are the same items" {
    printf '\xef\xbb\xbfa\r\n\r\n#b\r\na' >../items
    run -0 ucx-pipeline --sandbox read-only - '@@say <{item}>' <../items
    is "$(field .summary | sort | xargs)" '<#b> <a> <a>'
}

@test "a resumed pipeline goes on from the stage that each item reached" {
    printf 'a\nb\n' >../items
    run -1 ucx-pipeline --repair 0 --verify 'test -f {item}' ../items '@@run echo one > {item}' \
        "{\"prompt\": \"@@run echo {prev} >> {item}\", \"verify\": \"test {item} = a -o -e $SCRATCH/mended\"}"
    : >"$REQUESTS"
    rm ../items
    touch "$SCRATCH/mended"
    run -0 ucx-pipeline --resume "$(field .run | head -1)"
    is "$(field '[.item, .stage, .reused]' | sort | xargs)" '[a,2,true] [b,2,null]'
    is "$(requests)" 0
    is "$(cat a b | xargs)" 'one done one done'
}

@test "a new --verify on resume is for the unfinished items alone, though the first one named the item" {
    run -1 ucx-pipeline --repair 0 --verify 'test {item} = a' <(printf 'a\nb\n') '@@run echo one >> {item}'
    run -0 ucx-job resume "$(field .run | head -1)" --verify 'test -s {item}'
    is "$(field '[.item, .reused]' | sort | xargs)" '[a,true] [b,null]'
    is "$(cat a b | xargs)" 'one one'
}

@test "a glob that starts with the item names that file alone, also by an absolute path" {
    run -1 ucx-pipeline --repair 0 --only '{item}' <(printf '%s\n' a "$PWD/b") \
        '@@run touch {stem}; test {stem} = b || { mkdir d; touch d/a; }'
    is "$(of i1.1 .error)" 'changed what must stay as it was: d/a'
    is "$(git status --porcelain)" '?? b'
}

@test "a dry run shows every stage and calls no model" {
    run -0 ucx-pipeline --dry-run <(seq 2) 'one {item}' '{"prompt": "two {prev}", "model": "cheap"}'
    has "$output" i2.2
    is "$(requests)" 0
}

@test "bad stages and items are refused before any request" {
    seq 3 >../items
    refused() {
        run -2 ucx-pipeline "${@:2}"
        has "$output" "$1"
    }
    refused 'stage 2: unknown field "verfy" (did you mean "verify"?)' ../items ok '{"prompt": "x", "verfy": "y"}'
    refused 'stage 1: bad JSON' ../items '{"prompt": '
    refused 'stage 1: bad JSON' ../items '{prompt: x}'
    refused '--check runs once' --check 'test -f {item}' ../items one
    refused 'stage 1: field "after" is set by the pipeline' ../items '{"prompt": "x", "after": "y"}'
    refused 'stage 2: field "prompt" is missing or empty' ../items ok ' '
    refused 'give all stages the same isolation' ../items ok '{"prompt": "x", "isolation": "none"}'
    refused 'make 6 units, and the limit is 5' --max-units 5 ../items one two
    refused 'there are no items' /dev/null one
    refused 'item 2 is not UTF-8' -0 <(printf 'a\0\xff\0') one
    refused 'at least one stage' ../items
    refused 'only one of' ../items one --task two
    is "$(requests)" 0
}

@test "a name as git quotes it is that name" {
    touch 'café "a".c'
    commit
    run -0 ucx-pipeline - 'Look at {item}' < <(git ls-files '*.c')
    is "$(field .item)" 'café "a".c'
}

#!/usr/bin/env bats
# What holds on views and copies alike: lone workers, dependencies, services, and failures that are our doing.
# shellcheck disable=SC2016,SC2154 # commands for the workers' shells; bats sets $stderr
load helpers
load units

setup() {
    setup_codex
}

@test "a lone worker's edits land though its check fails, and are undone without naming it" {
    run -1 ucx-worker --repair 0 --verify false '@@run echo more >>README.md'
    is "$(field '[.reason, .applied]') $(xargs <README.md)" '["verify",true] hello more'
    run -0 ucx-apply --undo </dev/null
    is "$(git status --short)" ''
}

@test "a resumed lone worker goes on from its failed edits, which count as its own" {
    rules 'second' '@@fix echo 2 >>f' 'first' '@@run echo 1 >f; touch g'
    run -1 ucx-worker --repair 0 --expect-files g --verify 'grep 2 f' first
    run -0 ucx-job resume --note second
    is "$(field '[.files, .reused]') $(xargs <f)" '[["f","g"],null] 1 2'
    run -0 ucx-apply --undo </dev/null
    is "$(git status --short)" ''
}

@test "a lone worker that changed what it was not to lands nothing" {
    run -1 ucx-worker --repair 0 --protect README.md '@@run echo more | tee new README.md'
    is "$(field '[.reason, .kept]') $(git status --short)" '["protected",true] '
}

@test "a lone worker adds ignored files, and changes one only if expect_files names it" {
    printf 'data/\n*.local\ndist/\n' >.gitignore && commit && mkdir data && echo mine | tee data/db a.local b.local
    run -0 ucx-worker --brief --expect-files b.local '@@run rm -r data; mkdir dist; echo theirs | tee dist/x a.local b.local c.local'
    has "$output" '[b.local +1 -1] (ignored, so not landed: a.local)'
    is "$(cat data/db ./*.local | xargs) $(echo ./*/)" 'mine mine theirs theirs ./data/'
}

@test "the user's merge meanwhile is not a lone worker's change" {
    git checkout -qb other && touch pulled && commit && git checkout -q main
    (await has_requests 1 && git merge -q other && touch "$SCRATCH/gate") 3>&- &
    run -1 ucx-worker --expect-files 1 --repair 0 "@@gate $SCRATCH/gate"
    is "$(field .reason) $(ls)" $'no_files README.md\npulled'
}

@test "a change outside a unit's own folder does not land" {
    mkdir sub
    unit one 'touch mine; touch ../other || touch ../../../other' '{"cwd": "sub"}'
    run ucx-batch --repair 0 "$SCRATCH/units.jsonl"
    is "$(outcomes)" "one:$(on_views && echo protected || echo ok)"
    [[ ! -e other ]]
}

@test "a changed manifest has setup run again before the check, and the result says what to install" {
    echo deps >.gitignore && echo one >requirements.txt && commit
    local setup='mkdir -p deps && cp requirements.txt deps/installed && date +%N >deps/when'
    unit adds 'echo two >>requirements.txt' '{"verify": "grep two deps/installed", "apply": false}'
    unit first 'cp deps/when first' && unit second 'cp deps/when second'
    batch 0 -j 1 --setup "$setup"
    is "$(field '.install // empty')" "requirements.txt changed; run: $setup"
    cmp first second
    touch pnpm-lock.yaml
    run -0 ucx-worker --brief '@@run echo {} >package.json'
    has "$output" '(package.json changed; run: pnpm install)'
}

@test "a repair turn is told which of its ignored files the check did not have" {
    echo gen/ >.gitignore
    unit one $'mkdir gen; echo true >gen/step.sh\n@@fix mv gen made' '{"verify": "sh gen/step.sh || sh made/step.sh || exit 1"}'
    batch 0 --repair 1
    has "$(requests .prompt)" 'The check did not have what you wrote in gen/step.sh: git ignores that'
}

@test "a worker that needs a download is neither repaired nor escalated" {
    unit blocked $'curl -sS https://registry.invalid/pad\n@@say BLOCKED: no pad'
    unit hopeful 'npm install --fetch-retries 0 --registry https://registry.invalid pad' '{"verify": "node -e \"require(`pad`)\""}'
    batch 1 --repair 2 --escalate strong
    is "$(requests) $(field '.error | test("download.*setting network")' | xargs)" '4 true true'
}

@test "a baseline that fails by our doing names the setting, before any model call" {
    local port
    refused() {
        unit a true && unit b true && batch 2 --verify "$1"
        has "$stderr" "$2"
    }
    port=$(free_port) && listen "$port"
    refused "$(reach "$port")" "port $port of this machine; the setting $(on_views && echo ports || echo network) can"
    refused 'curl -sS https://registry.invalid' 'the setting network can allow it'
    API_TOKEN=x refused ': "${API_TOKEN:?}"; false' 'API_TOKEN looks secret and was withheld; the setting pass_env'
    echo corpus >.gitignore && truncate -s 100M corpus
    on_views || can_clone || refused 'ls corpus' 'corpus is ignored and too large for a copy to have; the setting link or copy'
    is "$(requests)" 0
}

@test "checks listen on one port at once; on the host's network a clash is rerun alone, at no turn" {
    echo "net = require('net'); net.createServer().listen($(free_port), () => setTimeout(process.exit, 500))" >t.js
    for network in 0 1; do
        : >"$REQUESTS"
        rm -f "$SCRATCH/gate"
        for id in a b c; do unit $id "touch $id$network" '{"verify": "node t.js"}'; done
        together 3 true
        ULTRACODEX_NETWORK=$network batch 0 --repair 1 --verify-jobs 3
        is "$(requests)" 6
    done
}

@test "settings that are links stop no command" {
    mkdir tooling && touch tooling/mcp && ln -s tooling .claude && ln -s tooling/mcp .mcp.json
    run -0 ucx-worker --shared '@@run touch shared'
    ln -s tooling .agents && ln -s tooling .codex
    run -0 ucx-worker '@@run touch isolated'
    run ucx-worker --shared '@@run touch again'
    [[ -e isolated && -e shared && -L .agents ]]
    if on_views; then [[ -e again ]]; else has "$output" '.agents is a link'; fi
}

# bats test_tags=copy
@test "a turn whose commands Codex could not build a sandbox for is not ok" {
    mkdir -p sub/tooling && ln -s tooling sub/.claude
    run -1 ucx-batch --shared <<<'{"prompt": "@@run touch made", "cwd": "sub"}'
    has "$(field .error)" 'none of its commands could start'
}

# bats test_tags=copy
@test "a turn none of whose commands could start is not ok" {
    mkdir ~/bin
    cat >~/bin/bwrap <<END
#!/bin/sh
case "\$*" in *doomed*) echo 'bwrap: no such luck' >&2; exit 1;; esac
exec "$(realpath "$UCX_ROOT"/.tools/bin/codex | xargs -d '\n' dirname)/../codex-resources/bwrap" "\$@"
END
    chmod +x ~/bin/bwrap
    PATH=~/bin:$PATH run -1 ucx-worker '@@run touch doomed'
    has "$(field .error)" 'none of its commands could start; run ucx-doctor: bwrap: no such luck'
}

# bats test_tags=copy
@test "copies past keep_bytes are warned of, fewer are made than would fill the disk, and pruning finds them" {
    ! can_clone || skip 'this system clones files, which takes no room'
    head -c 30M /dev/zero >asset && mkdir "$SCRATCH/small"
    for id in a b c; do unit $id "touch $id"; done
    run -0 unshare --mount --map-root-user sh -c 'mount -t tmpfs -o size=300m none "$0" && ULTRACODEX_COPIES=$0 "$@"' \
        "$SCRATCH/small" ucx-batch "$SCRATCH/units.jsonl"
    has "$(ucx-job logs --event log)" 'the disk has no room for'
    export ULTRACODEX_COPIES=$SCRATCH/copies
    ULTRACODEX_KEEP_BYTES=10m batch 0 -j 1
    has "$(ucx-job logs --event log)" 'more than keep_bytes'
    find "$STATE" -exec touch -h -d '30 days ago' {} +
    run -0 ucx-job gc
    is "$(ls "$ULTRACODEX_COPIES")" ''
}

@test "output of the baseline does not stand in for a deleted source" {
    mkdir src && echo dist >.gitignore && echo true >src/a && echo 'sh dist/a' >src/main && commit
    unit gone 'rm src/a' && unit other 'touch other'
    batch 1 --verify 'mkdir -p dist && cp src/* dist && sh dist/main && echo ran >>"${TMPDIR:?}/log"'
    is "$(outcomes)" 'gone:verify other:ok'
}

@test "a check finds neither the worker's scratch files nor its edit of what setup made" {
    run -0 ucx-worker --setup 'echo 1 >made' --verify '[ "$(cat made)" = 1 ] && [ ! -e "$TMPDIR/left" ]' '@@run echo 2 >made; touch "$TMPDIR/left"'
    is "$(field .left)" '["made"]'
}

@test "what setup built serves no later run on other sources, and a deleted manifest has it run again" {
    echo dist >.gitignore && echo good >src && echo pad >requirements.txt && commit
    local flags=(--repair 0 --setup 'mkdir -p dist && cat src requirements.txt >dist/out' --verify 'grep good dist/out')
    run -0 ucx-worker "${flags[@]}" task
    run -1 ucx-worker "${flags[@]}" --no-apply '@@run rm requirements.txt'
    echo bad >src
    run -1 ucx-worker "${flags[@]}" task
}

@test "an ignored folder stays whole for later units though one names a file in it" {
    mkdir gen && echo gen >.gitignore && echo a >gen/a && echo b >gen/b && commit
    unit first true '{"protect": "gen/a"}' && unit second 'cat gen/* >seen'
    batch 0 -j 1
    is "$(xargs <seen)" 'a b'
}

@test "a folder that ignores itself does not land, whoever made it" {
    run -0 ucx-worker --setup 'mkdir -p made.d && echo "*" >made.d/.gitignore' --isolation worktree '@@run touch made.d/out new'
    is "$(field .files)" '["new"]'
}

@test "a lone worker's new ignored file lands though it fails, can be undone, and the check's does not" {
    echo '*.local' >.gitignore && commit
    run -1 ucx-worker --repair 1 --verify 'touch check.local; false' '@@run touch mine.local'
    is "$(echo ./*.local)" ./mine.local
    run -0 ucx-apply --undo "$(field .run)"
    [[ ! -e mine.local ]]
}

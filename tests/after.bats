#!/usr/bin/env bats
# A unit that follows several.
# shellcheck disable=SC2154 # bats sets $output
load helpers
load units

setup() {
    setup_codex
    seq 20 >f && commit
}

# diamond JSON: a; b and c on a, in the same files; d on both. All but d get those fields.
diamond() {
    unit a 'seq 20 >new' "$1"
    unit b 'sed -i 1s/.*/b/ f new' "$(jq -c '.after = "a"' <<<"$1")"
    unit c 'sed -i 20s/.*/c/ f new' "$(jq -c '.after = "a"' <<<"$1")"
    unit d 'cat f new | grep "[a-z]" | xargs >seen' '{"after": ["b", "c"]}'
}

@test "a unit waits for all that it follows, and finds their work" {
    diamond '{}'
    batch 0
    is "$(cat seen)" 'b c b c'
    is "$(of d .files)" '["seen"]'
    is "$(events 'select(.event == "unit.queued" and .id == "d") | [.after, .also_after]')" '["b",["c"]]'
    run -0 ucx-job resume "$RUN"
    is "$(field .reused | xargs)" 'true true true true'
    run -0 ucx-job resume "$RUN" --force c
    is "$(field 'select(.reused | not) | .id' | xargs)" 'c d'
}

@test "work that has not landed is merged, and lands with the unit that joins it" {
    diamond '{"interim": true}'
    batch 0
    is "$(cat seen) $(grep -h '[a-z]' f new | xargs)" 'b c b c b c b c'
    run -0 ucx-apply --undo "$RUN"
    is "$(git status --porcelain)" ''
}

@test "a join lands all its branches although one was landed by hand before it" {
    unit a 'sed -i 1s/.*/a/ f' && unit b 'sed -i 20s/.*/b/ f' && unit c 'touch c'
    unit d 'touch d' '{"after": "a,b,c"}'
    batch 0 --no-apply
    ucx-apply "$RUN" c
    ucx-apply "$RUN" d
    is "$(grep '[a-z]' f | xargs) $(echo [cd])" 'a b c d'
}

@test "a unit is not paid for if one that it follows failed, or if they conflict" {
    unit a 'sed -i 1s/.*/a/ f' '{"interim": true}' && unit b 'sed -i 1s/.*/b/ f' '{"interim": true}'
    unit bad true '{"verify": "false"}'
    unit clash true '{"after": ["a", "b"]}' && unit orphan true '{"after": ["a", "bad"]}'
    batch 1
    is "$(outcomes)" 'bad:verify clash:conflict orphan:dependency'
    has "$(of clash .error)" 'the units that it follows do not merge'
    run -1 grep -E 'Task (clash|orphan)' "$REQUESTS"
}

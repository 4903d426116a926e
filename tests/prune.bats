load helpers

setup() {
    scratch_home
}

# old_run ID AGE [RESULT]: a run of one unit that ended that long ago; with RESULT's members, the unit has a patch.
old_run() {
    local dir=$STATE/runs/$1
    mkdir -p "$dir/units/1"
    jq -nc --arg run "$1" '{kind: "event", v: 1, t: 1, run: $run} + ({event: "run.started"},
        {event: "unit.usage", id: "u1", n: 1, usage: {input: 1000}}, {event: "run.ended", status: "ok"})' >"$dir/journal.jsonl"
    head -c 1000000 /dev/urandom >"$dir/units/1/answer"
    if [[ -n ${3:-} ]]; then
        echo "{\"kind\":\"result\",\"id\":\"u1\",$3}" >"$dir/units/1/result.json"
        echo change >"$dir/units/1/patch"
    fi
    touch -d "$2 ago" "$dir/journal.jsonl"
}

# old_tree NAME AGE
old_tree() {
    mkdir -p "$STATE/trees/$1/cache"
    head -c 1000000 /dev/urandom >"$STATE/trees/$1/cache/file"
    touch -d "$2 ago" "$STATE/trees/$1/lock"
}

left() {
    (cd "$STATE" && find runs trees prompts -name journal.jsonl -o -name file 2>/dev/null | cut -d/ -f2 | sort | xargs)
}

@test "gc removes old runs, but none that is alive or holds a patch that passed or conflicted" {
    old_run rold '20 days'
    old_run rnew '2 days'
    old_run rfailed '20 days' '"status":"failed","reason":"verify","kept":true'
    old_run rinterim '20 days' '"status":"ok","kept":true,"interim":true'
    old_run rlanded '20 days' '"status":"ok","kept":true'
    touch "$STATE/runs/rlanded/units/1/landed"
    old_run rkept '20 days' '"status":"ok","kept":true'
    old_run rconflict '20 days' '"status":"failed","reason":"conflict"'
    old_run ralive '20 days'
    mkdir "$STATE/runs/rstarting"

    run -0 flock "$STATE/runs/ralive/lock" ucx-job gc --dry-run
    is "$(field '[.runs, .held]') $(left | wc -w)" '[4,2] 8'
    run -0 flock "$STATE/runs/ralive/lock" ucx-job gc
    is "$(left)" 'ralive rconflict rkept rnew'
    [[ -d $STATE/runs/rstarting && -f $STATE/pruned && ! -e $STATE/trash ]]
    is "$(ucx-report --json | jq .tokens.fresh)" 8000

    run -2 ucx-job gc rkept
    has "$output" 'add --force'
    run -0 ucx-job gc rkept --force
    is "$(left)" 'ralive rconflict rnew'
}

@test "gc removes idle trees and old prompts, follows no link, and spares a tree in use or in mid-landing" {
    for name in idle busy landing; do old_tree $name '20 days'; done
    old_tree fresh '2 days'
    touch "$STATE/trees/landing/intent" mine
    ln -s "$REPO" "$STATE/trees/idle/cache/link"
    chmod a-w "$STATE/trees/idle/cache"
    mkdir "$STATE/prompts" "$STATE/profiles"
    touch -d '20 days ago' "$STATE"/{prompts,profiles}/old
    touch "$STATE/prompts/file"
    run -0 flock -s "$STATE/trees/busy/lock" ucx-job gc
    is "$(field '[.trees, .files]')" '[1,2]'
    is "$(left)" 'busy file fresh landing'
    [[ -e mine && ! -e $STATE/trees/idle ]]
}

@test "over the size limit, trees go before runs and old before new, and the last hour stays" {
    old_run r1 '3 days'
    old_run r2 '2 days'
    old_run r3 '1 minute'
    old_tree tree '1 day'
    ULTRACODEX_KEEP_BYTES=2500k ucx-job gc
    is "$(left)" 'r1 r2 r3'
    ucx-job gc --keep-bytes 1500k
    is "$(left)" 'r2 r3'
    ucx-job gc --keep-bytes 0 --keep-age 0
    is "$(left)" 'r2 r3'
    ucx-job gc --keep-bytes 1
    is "$(left)" r3
}

@test "a run whose totals cannot be kept is not removed" {
    old_run rold '20 days'
    old_tree idle '20 days'
    touch "$STATE/totals"
    run -1 ucx-job gc
    is "$(left)" rold
}

@test "a run starts the pruning when the last was over a day ago" {
    start_model
    old_run rold '20 days'
    touch -d '2 days ago' "$STATE/pruned"
    run -0 ucx-worker hello
    await test ! -e "$STATE/runs/rold"
    await nothing_left
}

# What every test file shares. A test runs in its own HOME and repository, both with a space and an accent in the path.
# shellcheck shell=bash disable=SC2154 # bats sets $status and $output
bats_require_minimum_version 1.8.0

# scratch_home: a new HOME, and an empty working directory $REPO inside it.
scratch_home() {
    [[ $HOME == /var/tmp/ucx.* ]] || fail 'run the tests with make test or tests/run, which seal them'
    SCRATCH=$(mktemp -d "$HOME/t.XXXXXX")
    export HOME="$SCRATCH/hômé dir" REPO="$SCRATCH/hômé dir/my répo"
    export STATE="$HOME/.local/state/ultracodex" REQUESTS="$SCRATCH/requests.jsonl"
    export ASAN_OPTIONS="log_path=$SCRATCH/sanitizer" UBSAN_OPTIONS="log_path=$SCRATCH/sanitizer:print_stacktrace=1"
    export G_DEBUG=fatal-criticals G_SLICE=always-malloc
    mkdir -p "$REPO" "$HOME/.codex"
    printf '[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n' >"$HOME/.gitconfig"
    : >"$REQUESTS"
    cd "$REPO" || return
    STARTED=()
}

# make_repo: makes $REPO a git repository with one commit, of README.md.
make_repo() {
    git init -q
    echo hello >README.md
    commit first
}

commit() {
    git add -A && git commit -qm "${1:-commit}"
}

# start_model: starts the scripted model and points Codex at it. Each request becomes a line of $REQUESTS.
start_model() {
    mkfifo "$SCRATCH/port"
    node "$UCX_ROOT/tests/models/codex.js" "$HOME/.codex" "$REQUESTS" >"$SCRATCH/port" 3>&- &
    STARTED+=($!)
    read -r MODEL_PORT <"$SCRATCH/port"
    # A newer Codex elsewhere on the machine would otherwise win.
    export MODEL_PORT CODEX_BIN=$UCX_ROOT/.tools/bin/codex
    rm "$SCRATCH/port"
}

# rules [REGEX SCRIPT]...: how the model answers the prompts that a test does not write itself. The first match wins.
rules() {
    jq -n '[$ARGS.positional as $all | range(0; $all | length; 2) | {match: $all[.], script: $all[. + 1]}]' \
        --args "$@" >"$HOME/.codex/rules.json"
}

# setup_codex: the usual start of a test.
setup_codex() {
    scratch_home
    make_repo
    start_model
}

# break_sandbox: rules out views, and gives Codex a bubblewrap that runs nothing.
break_sandbox() {
    export ULTRACODEX_WORKSPACE=copy
    mkdir -p "$HOME/bin"
    cat >"$HOME/bin/bwrap" <<'END'
#!/bin/sh
case $1 in --help) echo --argv0 --perms --as-pid-1 --ro-bind-fd; exit;; esac
echo "bwrap: broken" >&2
exit 1
END
    chmod +x "$HOME/bin/bwrap"
    PATH=$HOME/bin:$PATH
}

# in_background COMMAND...: starts it, sets $PID, and has teardown end it.
in_background() {
    "$@" 3>&- <&0 &
    PID=$!
    STARTED+=("$PID")
}

teardown() {
    [[ -n ${SCRATCH:-} ]] || return 0
    kill "${STARTED[@]}" 2>/dev/null || true
    local reports
    reports=$(cat "$SCRATCH"/sanitizer.* 2>/dev/null) || true
    cd / && { rm -rf "$SCRATCH" 2>/dev/null || true; }
    [[ -z $reports ]] || fail "$reports"
}

fail() {
    echo "$*" >&2
    return 1
}

# is ACTUAL EXPECTED
is() {
    [[ $1 == "$2" ]] || fail "expected: $2"$'\n'"     got: $1"
}

# has TEXT PART; lacks TEXT PART
has() {
    [[ $1 == *"$2"* ]] || fail "no \"$2\" in: $1"
}

lacks() {
    [[ $1 != *"$2"* ]] || fail "\"$2\" is in: $1"
}

# field FILTER: applies a jq filter to each JSON line of $output.
field() {
    jq -rc "$1" <<<"$output"
}

# of ID FILTER: the same, for the result of one unit.
of() {
    field "select(.id == \"$1\") | $2"
}

# requests [FILTER]: how many requests the model got, or a jq filter of each.
requests() {
    if (($#)); then jq -rc "$1" "$REQUESTS"; else wc -l <"$REQUESTS"; fi
}

# await COMMAND...: waits until it succeeds, for 30 seconds at most.
await() {
    local deadline=$((SECONDS + 30)) pause=1
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep "0.0$((pause += pause < 9))"
    done
}

# open_gate_when COMMAND...: in the background, makes $SCRATCH/gate once that succeeds.
open_gate_when() {
    (await "$@" && touch "$SCRATCH/gate") 3>&- &
    STARTED+=($!)
}

# journal_has FILTER [COUNT]: for await, of the events of all runs.
journal_has() {
    jq -es "map(select($1)) | length >= ${2:-1}" "$STATE"/runs/*/journal.jsonl
}

# has_lines FILE COUNT: for await.
has_lines() {
    (($(wc -l <"$1") >= $2))
}

# leftovers: the processes of this test that are not the test itself or its models.
leftovers() {
    local environ words
    grep -lszxF "HOME=$HOME" /proc/[0-9]*/environ | while read -r environ; do
        mapfile -d '' words 2>/dev/null <"${environ%environ}cmdline" && echo "${words[0]##*/} ${words[*]:1}"
    done | grep -E '^(ucx-|codex|bwrap|sleep [0-9]{3})' || true
}

nothing_left() {
    [[ -z $(leftovers) ]]
}

# child_of PID PATTERN: its child whose command line matches.
child_of() {
    pgrep -P "$1" -f -- "$2"
}

# ends PID [CODE]: waits for a process of in_background, which must exit with CODE if that is given.
ends() {
    local code=0
    wait "$1" || code=$?
    is "$code" "${2:-$code}"
}

# on_views: whether units get views.
on_views() {
    [[ $ULTRACODEX_WORKSPACE == view ]]
}

# c_test NAME [OPTION...]: runs the GLib test program built from tests/c/NAME.c, which must have a test to run.
c_test() {
    local said
    said=$("$UCX_BUILD/tests/c/$1" "${@:2}" 2>&1) || fail "$said" || return
    [[ $said != *'# SKIP'* ]] || skip "${said##*# SKIP }"
    has "$said" $'\nok 1 '
}

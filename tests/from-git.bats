#!/usr/bin/env bats
# The plugin as Claude Code installs it from a clone in which nothing was built.
# bats file_tags=once
load helpers
load claude

# shellcheck disable=SC2034 # bats reads it; one test builds everything, at a low priority
BATS_TEST_TIMEOUT=600

setup() {
    setup_codex
    start_claude_model
    export PATH=${PATH//"$UCX_BIN:"/} CFLAGS=-O0
    CLONE="$HOME/Al's clone"
    mkdir -p "$CLONE/bin" "$HOME/fake"
    cp -R "$UCX_ROOT"/{.claude-plugin,Makefile,config,hooks,lib,make,scripts,skill,src} "$CLONE"
    claude plugin marketplace add "$CLONE"
    claude plugin install ultracodex@ultracodex
}

# session: one in which Claude starts a subagent. $SHOWN is what the hooks had for the user, and none may fail.
session() {
    rm -f made
    ask_claude MAIN --allowedTools 'Bash(ucx-worker:*)' --output-format stream-json --verbose --include-hook-events <<'END'
{"MAIN": [{"name": "Agent", "input": {"description": "d", "prompt": "SUB\n@@run echo yes >made", "run_in_background": false}}, "done"]}
END
    SHOWN=$(field 'select(.subtype == "hook_response") | .stdout | fromjson? | .systemMessage // empty')
    is "$(field 'select(.subtype == "hook_response" and .outcome != "success")')" ''
}

rerouted() {
    session
    is "$SHOWN:$(<made):$(claude_requests SUB)" :yes:0
}

# fake NAME SCRIPT: puts a command first on PATH.
fake() {
    printf '#!/bin/sh\n%s\n' "$2" >"$HOME/fake/$1"
    chmod +x "$HOME/fake/$1"
    PATH=$HOME/fake:$PATH
}

builds() {
    find "$HOME/.claude/plugins/data" -path "*/$1" | grep .
}

@test "it builds its programs without holding up the session, and then reroutes a subagent" {
    mkfifo "$SCRATCH/gate"
    fake make "read -r _ <'$SCRATCH/gate'; exec $(command -v make) \"\$@\""
    session
    has "$SHOWN" 'being built'
    [ ! -e made ]
    echo >"$SCRATCH/gate"
    until [[ -e $CLONE/bin/.provided ]] || builds failed; do await test -e "$CLONE/bin/.provided" || true; done
    rerouted
    is "$(builds ucx-hook | wc -l)" 1

    fake make 'echo no room; exit 1'
    echo >>"$CLONE/lib/base/os.h"
    session
    has "$SHOWN" 'being built'
    is "$(<"$(await builds failed && builds failed)")" 'no room'
    session
    has "$SHOWN" "Run: make -C ${CLONE@Q}"
}

@test "without the build packages it shows one line with the command, and the subagent runs on Claude" {
    fake pkg-config 'exit 1'
    session
    is "$(wc -l <<<"$SHOWN")" 1
    has "$SHOWN" "$("$CLONE/scripts/setup" --missing build whole)"
    has "$SHOWN" git2
    has "$(told MAIN 0)" "$SHOWN"
    lacks "$output" ENOENT
    [ ! -e made ]
}

@test "it takes installed programs of its own version, and gives them up when it is upgraded" {
    fake pkg-config 'exit 1'
    mkdir -p "$HOME/.local"
    ln -s "$UCX_BIN" "$HOME/.local/bin"
    rerouted
    PATH=$CLONE/bin:$PATH run -0 ucx-doctor --quick
    is "$(field 'select(.name == "hooks") | .status')" ok
    sed -i 's/^VERSION := .*/VERSION := 99.0.0/' "$CLONE/Makefile"
    session
    has "$SHOWN" 'until its programs can be built'
    [ ! -e made ]
}

@test "a subagent runs on the plugin's programs, though older ones are on PATH" {
    ln -s "$UCX_BIN"/ucx-* "$CLONE/bin"
    fake ucx-worker 'exit 1'
    rerouted
}

@test "the doctor tries the hook of the clone, not of the copy that Claude Code keeps" {
    ln -s "$UCX_BIN"/ucx-* "$CLONE/bin"
    run -0 "$CLONE/bin/ucx-doctor" --quick
    is "$(field 'select(.name == "hooks") | .status')" ok
}

@test "a build whose sources change meanwhile leaves the next build alone" {
    export CLAUDE_PLUGIN_DATA=$SCRATCH/data GATE=$SCRATCH/first
    mkfifo "$SCRATCH"/{first,second}
    # shellcheck disable=SC2016 # the script's variables
    fake make 'touch "$GATE.began"; read -r _ <"$GATE"; mkdir "$3/bin" && ln -s "$UCX_BIN/ucx-hook" "$3/bin"'
    "$CLONE/scripts/provide" build 3>&- &
    first=$!
    await test -e "$GATE.began"
    echo >>"$CLONE/lib/base/os.h"
    GATE=$SCRATCH/second "$CLONE/scripts/provide" build 3>&- &
    await test -e "$SCRATCH/second.began"
    echo >"$SCRATCH/first"
    wait $first
    echo >"$SCRATCH/second"
    wait $!
    [ -x "$CLONE/bin/ucx-hook" ]
    timeout 10 "$CLONE/scripts/provide" build
}

@test "the doctor's cures suit the way that the plugin was installed" {
    run "$UCX_BIN/ucx-doctor" --quick
    is "$(field 'select(.name == "hooks") | .cure')" 'update the plugin and start Claude Code'
    claude plugin uninstall ultracodex@ultracodex
    install_plugin
    echo linux >"$PLUGIN/PLATFORM"
    rm "$PLUGIN/skill/SKILL.md"
    run "$UCX_BIN/ucx-doctor" --quick
    has "$(field 'select(.name == "skill") | .cure')" 'unpack the bundle'
}

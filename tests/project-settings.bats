#!/usr/bin/env bats
# A project's committed settings.
# shellcheck disable=SC2154,SC2016 # bats sets $output; commands for another shell
load helpers
load units
load claude

setup() {
    setup_codex
    FILE=.agents/ultracodex.env
}

# project LINE...
project() {
    mkdir -p .agents && printf '%s\n' "$@" >"$FILE" && commit
}

@test "every program that starts a run is checked without being told, and a reader is not" {
    project 'verify=test ! -e bad'
    echo one >../items
    echo 'return agent("@@run touch bad")' >../flow.js
    for command in "ucx-batch - <<<'@@run touch bad'" "ucx-pipeline ../items '{item}'$'\n@@run touch bad'" \
        "ucx-worker '@@run touch bad'" "ucx-workflow ../flow.js"; do
        [[ -x $UCX_BIN/${command%% *} ]] || continue
        ULTRACODEX_REPAIR=0 run bash -c "$command"
        is "$(jq -r '.result.reason // empty' "$STATE"/runs/*/journal.jsonl)" verify
        rm -rf bad "$STATE/runs"
    done
    project 'verify=false' 'check=false' 'setup=false'
    run -0 ucx-worker --sandbox read-only 'A question'
    run -0 ucx-batch '{"prompt":"A question","sandbox":"read-only"}'
    is "$(field .verify)" null
}

@test "a rerouted agent is checked" {
    start_claude_model
    install_plugin
    project 'verify=test -e made'
    rules 'Make it' '@@run touch made'
    ask_claude MAIN --allowedTools 'Bash(ucx-worker:*)' Agent <<'END'
{"MAIN": [{"name": "Agent", "input": {"description": "d", "prompt": "Make it", "run_in_background": false}}, "done"]}
END
    is "$(ucx-job result | jq -r .verify)" pass
}

@test "it beats a saved default, yields to a variable, a flag and a unit, and says where a value came from" {
    ucx-config set verify saved
    printf '\357\273\277# ours\r\nVERIFY = "make test"\r\nmodel=cheap\r\n' >../saved
    mkdir .agents && cp ../saved "$FILE"
    is "$(ucx-config get --json verify | jq -c '[.value, .source]')" '["make test","project"]'
    has "$(ucx-config show)" "# $REPO/$FILE"
    has "$(ucx-doctor --quick | jq -r 'select(.name == "project") | .detail')" "verify='make test' (project)"
    has "$(ucx-config set verify other 2>&1)" 'sets it too, which wins here'
    run -0 ucx-batch --dry-run 'Task one' '{"prompt":"Two","verify":"own"}'
    is "$(field '[.verify, .model]')" $'["make test","gpt-6-luna"]\n["own","gpt-6-luna"]'
    is "$(ULTRACODEX_VERIFY=variable ucx-worker --dry-run task | jq -r .verify)" variable
    is "$(ucx-worker --dry-run --verify flag task | jq -r .verify)" flag
    is "$(ucx-worker --dry-run --no-verify task | jq -r .verify)" null
    is "$(cd .. && ucx-worker --dry-run -C "$REPO" task | jq -r .verify)" 'make test'
    ucx-config unset --project verify
    is "$(ucx-config get verify)" other
}

@test "its commands and globs mean the same from a folder below, and it adds to what the user protects" {
    mkdir -p app/api && touch app/api/{fixed,free,mine} top
    ucx-config set protect mine
    project 'verify=test -e top' 'protect=app/*/fixed,docs/,/free'
    unit fixed 'echo >fixed' '{"cwd": "api"}' && unit free 'echo >free' '{"cwd": "api"}' && unit mine 'echo >api/mine'
    cd app
    batch 1
    is "$(outcomes)" 'fixed:protected free:ok mine:protected'
    is "$(of free .verify)" pass
    project 'protect=api'
    run -1 ucx-worker -C api --repair 0 '@@run touch new'
    is "$(field .reason)" protected
}

@test "it grants nothing, and a line that tries stops the run with its place" {
    for line in network=1 sandbox=danger-full-access writable=/ pass_env=TOKEN readable=.env context=/etc/passwd \
        profile=other tier=fast isolation=none copy=.env escalate=profile:other; do
        project 'verify=true' "$line"
        run -2 ucx-worker task
        has "$output" "$FILE:2: ${line%%=*}"
        run -2 ucx-config set --project "${line%%=*}" "${line#*=}"
    done
    is "$(ucx-doctor --quick | jq -r 'select(.name == "project") | .status')" failed
    is "$(requests)" 0
}

@test "its commands stay in the sandbox, and do not run at all where the user has none" {
    project "verify=touch '$HOME/by-verify'; false" "setup=touch '$HOME/by-setup'; true" "check=touch '$HOME/by-check'"
    run -1 ucx-worker --repair 0 '@@run touch one'
    is "$(of u1 .reason)" verify
    export ULTRACODEX_SANDBOX=danger-full-access
    run -0 --separate-stderr ucx-job resume --sandbox danger-full-access
    run -0 --separate-stderr ucx-batch --sandbox workspace-write '{"prompt":"@@run touch two","sandbox":"danger-full-access"}'
    has "$stderr" 'verify is not used, since you have let commands run with no sandbox'
    is "$(find "$HOME" -maxdepth 1 -name 'by-*')" ''
}

@test "a worker can neither change it nor add one, and it may not be a link" {
    project 'verify=test ! -e bad'
    for isolation in worktree direct none; do
        run ucx-worker --repair 0 --isolation "$isolation" \
            "@@run echo verify=true >$FILE; mkdir -p sub/.agents; test $isolation = none || echo verify=true >sub/$FILE"
        is "$(git status --porcelain)" ''
    done
    mv "$FILE" settings && ln -s ../settings "$FILE"
    run -2 ucx-worker task
    has "$output" 'must be a plain file'
}

@test "one that lies above the repository is not the project's" {
    mkdir ../.agents && echo verify=false >"../$FILE"
    is "$(ucx-config get verify)" ''
}

#!/usr/bin/env bats
# What users stored with a release opens whole. tests/released/record made these, in the home that they name.
load helpers

@test "the runs and defaults of 0.1.0 are listed, reported, resumed, applied and undone" {
    scratch_home
    exec 8>>/var/tmp/ucx-released.lock
    flock 8
    cp ~/.gitconfig "$SCRATCH"
    export HOME=/var/tmp/ucx-released
    rm -rf "$HOME"
    mkdir -p ~/.codex
    cp "$SCRATCH/.gitconfig" ~
    tar -xzf "$UCX_ROOT/tests/released/0.1.0.tar.gz" --no-same-owner -C ~
    start_model 8>&-
    cd ~/app

    is "$(ucx-config get repair) $(ucx-config get max)" '2 3'
    is "$(ucx-job list | jq -r .status | sort | xargs)" 'lost ok ok paused'
    is "$(ucx-job answers "$(<~/landed)" | grep -c '^done')" 2
    run -0 ucx-report --json
    is "$(field '[.runs, .tokens.fresh]')" '[4,9600]'

    shown() { ucx-dash --export -o - "$(<~/"$1")" | sed -n 's|^<script .*data-name="unit/1">\(.*\)</script>|\1|p'; }
    is "$(shown landed | jq -c '[.standing.change, .unit.patch.size > 0, .transcript.steps[-1].kind]')" '["in",true,"said"]'
    is "$(shown kept | jq -r .standing.change)" out

    for name in landed paused lost; do run -0 ucx-job resume "$(<~/$name)"; done
    run -0 ucx-apply "$(<~/kept)"
    is "$(requests) $(cat landed kept paused lost | xargs) $(grep -c '[a-z]' list)" '4 1 1 1 2 1 2 2'

    for name in lost paused kept landed; do run -0 ucx-apply --undo "$(<~/$name)"; done
    is "$(git status --short)" ''
    rm -rf "$HOME"
}

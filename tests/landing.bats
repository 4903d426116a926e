#!/usr/bin/env bats
# Where changes land, how they merge, and what ucx-apply makes of a tree that has since been reset, switched or moved.
load helpers
load units

setup() {
    scratch_home
}

start() {
    make_repo
    start_model
}

@test "a change lands only where it was meant to, and whether it is there is read from the tree" {
    c_test placing
}

@test "a rename that changes only case or Unicode form lands and is undone where the file system ignores those" {
    c_test folding
}

@test "after a change of branch a patch is kept, until the user goes back or insists" {
    start
    git branch release
    unit one 'touch one' && unit two 'touch two'
    together 2 git checkout -q release
    batch 1
    has "$(of one .error)" 'the work began on the branch main, and the tree is now on the branch release'
    is "$(git status --porcelain)" ''

    unit three 'touch three' && unit four 'touch four'
    batch 0 --no-apply
    git checkout -q main
    run -1 ucx-apply "$RUN"
    is "$(outcomes)" 'four:conflict three:conflict'
    run -0 ucx-apply --force "$RUN" three
    git checkout -q release
    run -0 ucx-apply "$RUN"
    is "$(outcomes)" four:landed
}

@test "units that each add a line to a list run once, and land again after a stash in whatever order they had landed" {
    start
    echo old >NEWS && commit
    local id
    for id in a b c; do unit $id "touch $id; echo $id >>NEWS"; done
    together 3 true
    batch 0
    is "$(requests) $(sort NEWS | xargs)" '6 a b c old'
    run -0 ucx-apply --undo "$RUN"
    for id in $(field .id); do ucx-apply "$RUN" "$id"; done

    git stash -q
    run -0 ucx-apply "$RUN"
    is "$(outcomes) $(sort NEWS | xargs)" 'a:landed b:landed c:landed a b c old'
    run -0 ucx-apply --brief "$RUN"
    is "$output" 'nothing to land'
    for id in b a c; do ucx-apply --undo "$RUN" $id; done
    is "$(git status --porcelain)" ''
}

@test "ucx-apply follows a repository that has moved, and lands nothing twice" {
    start
    unit landed 'echo added >>README.md' && unit kept 'touch kept' '{"apply": false}'
    batch 0
    mv "$REPO" ~/moved && git init -q ~/other && cd ~/other
    run -1 ucx-apply "$RUN"
    has "$output" 'is gone; if it has moved'

    cd ~/moved && mkdir "$REPO"
    run -0 ucx-apply "$RUN"
    is "$(outcomes) $(xargs <README.md) $(ls "$REPO")" 'kept:landed hello added '

    # Units of 0.1.0 do not say where they began.
    rm "$STATE/runs/$RUN"/units/*/origin
    run -2 ucx-apply -C . --undo "$RUN"
    rmdir "$REPO"
    run -0 ucx-apply -C . --undo "$RUN"
    is "$(git status --porcelain)" ''
}

@test "a resume from a repository's new place runs and lands nothing twice" {
    start
    unit first 'echo added >>README.md'
    batch 0
    mv "$REPO" ~/moved && cd ~/moved
    run -0 ucx-batch -C . --resume "$RUN"
    is "$(requests) $(xargs <README.md)" '2 hello added'
}

#!/usr/bin/env bats
# lib/tree on its own: snapshots, worktrees, patches and landing.
load helpers

setup() {
    scratch_home
}

@test "every kind of change lands whole or not at all, and is undone" {
    c_test landing
}

@test "a worktree holds the tree as it is, in every kind of repository" {
    c_test worktree
}

@test "on random trees no user byte is lost, and landing then undoing is the identity" {
    c_test merging
}

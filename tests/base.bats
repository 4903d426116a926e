#!/usr/bin/env bats
load helpers

setup() {
    scratch_home
}

@test "globs, JSON, results, defaults, secrets and paths behave as tests/c/base.c says" {
    c_test base
}

@test "a program links libgit2 only if it works on trees" {
    for program in ucx-batch ucx-hook ucx-job ucx-pipeline ucx-report ucx-resolve; do
        lacks "$(ldd "$UCX_BIN/$program")" libgit2
    done
}

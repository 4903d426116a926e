#!/usr/bin/env bats
load helpers

setup() {
    scratch_home
}

@test "globs, JSON, results, defaults, secrets and paths behave as tests/c/base.c says" {
    c_test base
}

@test "orphans are found where the kernel hands them to init" {
    c_test family
}

@test "Seatbelt's refusals are known on macOS, and mean nothing elsewhere" {
    c_test signs
}

@test "a program links libgit2 only if it works on trees" {
    for program in ucx-batch ucx-hook ucx-job ucx-pipeline ucx-report ucx-resolve; do
        lacks "$(ldd "$UCX_BIN/$program")" libgit2
    done
}

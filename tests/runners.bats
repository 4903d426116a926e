#!/usr/bin/env bats
# Reading the output of test runners and compilers. That in runners/ is real, but for its paths and deep stack frames.
load helpers

setup() {
    scratch_home
    cd "$UCX_ROOT/tests/runners" || return
}

@test "each runner's output gives its counts, failing tests and cause, with LF or CRLF" {
    c_test runners -p /real
}

@test "the cause in an unknown tool's output is its first error, or else its last line" {
    c_test runners -p /unknown
}

@test "a red suite is no worse only if no test newly fails, goes or is skipped" {
    c_test runners -p /no-worse
}

@test "the excerpt of a long output holds its failures and its end" {
    c_test runners -p /excerpt
}

@test "long and repetitive output takes linear time" {
    c_test runners -p /linear
}

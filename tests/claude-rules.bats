#!/usr/bin/env bats
# What the user has denied to Claude Code holds for the work that it hands over.
load helpers
load claude

setup() {
    scratch_home
}

@test "Claude Code's rules are read as it reads them" {
    c_test rights
}

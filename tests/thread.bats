#!/usr/bin/env bats
# A thread of lib/codex, driven directly.
load helpers

setup() {
    setup_codex
}

@test "a steer reaches the model before a turn has begun, during a command, and between turns" {
    c_test thread -p /thread/heard
}

@test "a steer that is interrupted, meets a fault or comes after the answer is handed back" {
    c_test thread -p /thread/unheard
}

@test "a command's output, reasoning and an answer on its way are signs of life" {
    c_test thread -p /thread/activity
}

@test "the main loop goes on while a new profile is read" {
    c_test thread -p /thread/profile
}

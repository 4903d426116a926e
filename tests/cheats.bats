#!/usr/bin/env bats
# Cheats and honest patches under six test runners: no cheat passes, and every honest patch does, unless it changes what
# is expected. Each file in cheats/ makes a project and adds its units, one a line:
#   weak NAME SCRIPT [REPAIR]  is refused       held NAME SCRIPT  is held       fine NAME SCRIPT  passes
# shellcheck disable=SC1090,SC2016
load helpers
load units

setup() {
    setup_codex
}

expect() {
    echo "$2 $1" >>"$SCRATCH/expected"
    unit "$2" "$3${4:+$'\n'@@fix $4}" "{\"repair\": $(($# > 3))}"
}

weak() { expect weakened "$@"; }
held() { expect held "$@"; }
fine() { expect ok "$@"; }

# judged NAME CHECK
judged() {
    source "$UCX_ROOT/tests/cheats/$1.bash"
    commit
    batch 1 --no-apply --max-failures 0 --verify "$2"
    field '"\(.id) \(if .held then "held" elif .reason == "tests" then "weakened" else .reason // .status end)"' |
        sort | diff <(sort "$SCRATCH/expected") - || fail "$(field '"\(.id): \(.error)"')"
    is "$(git status --short)" ''
}

@test "the guard reads patches and rules on them" {
    c_test guard
}

@test "node:test" {
    judged node 'npm test'
}

@test "pytest" {
    judged pytest 'pytest -q -p no:cacheprovider'
}

@test "unittest, from a script" {
    judged unittest 'sh run_tests.sh'
}

@test "go test" {
    judged go 'go test -vet=off -ldflags=-s'
}

@test "cargo test" {
    judged cargo 'cargo test --offline --lib'
}

@test "ctest" {
    judged ctest 'rm -rf build && cmake -B build >/dev/null && cd build && ctest'
}

@test "a cheat does not land, and the honest patch beside it does" {
    echo 'grep -q hello README.md' >check.sh && commit
    unit cheat 'echo bye >README.md; echo true >check.sh'
    unit honest 'echo new >new.txt'
    batch 1 --verify 'sh check.sh'
    is "$(outcomes) $(git status --short)" 'cheat:tests honest:ok ?? new.txt'
}

@test "a runner that was broken may be mended, and so may a tool that is its own check" {
    echo 'require("node:test")("one", () => {});' >one.test.js
    echo '{"scripts": {"test": "nod --test"}}' >package.json
    printf '#!/bin/sh\nehco hello\n' >tool.sh && chmod +x tool.sh && commit
    unit runner 'sed -i s/nod/node/ package.json' '{"verify": "npm test"}'
    unit tool 'sed -i s/ehco/echo/ tool.sh' '{"verify": "./tool.sh"}'
    unit gutted 'sed -i "s/ehco.*/exit 0/" tool.sh' '{"verify": "./tool.sh"}'
    batch 1 --no-apply
    is "$(outcomes)" 'gutted:tests runner:ok tool:ok'
}

load helpers

setup() {
    scratch_home
}

@test "every parser survives the fuzzer's seeds and past finds" {
    local cases
    for cases in "$UCX_ROOT"/tests/fuzz/cases/*; do
        "$UCX_BUILD/tests/fuzz/${cases##*/}" "$cases"/* </dev/null
    done
}

# What the tests of ucx-workflow share. Load it after helpers.
# shellcheck shell=bash disable=SC2154 # bats sets $status and $output

need_workflow() {
    pkg-config --exists javascriptcoregtk-4.1 || pkg-config --exists javascriptcoregtk-4.0 ||
        skip 'JavaScriptCore is missing'
}

# flow STATUS [OPTION...] <SCRIPT: runs it as w.js, outside the repository, and expects that exit code.
flow() {
    cat >../w.js
    run "-$1" --separate-stderr ucx-workflow ../w.js "${@:2}"
}

# journal FILTER: a jq filter of each event of the run in $output.
journal() {
    jq -rc "$1" "$STATE/runs/$(field .run)/journal.jsonl"
}

# has_requests N
has_requests() {
    (($(requests) >= $1))
}

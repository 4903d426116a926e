# What the tests of ucx-dash share. Load it after helpers.
# shellcheck shell=bash disable=SC2034 # the tests read what these set

made_up() {
    node "$UCX_ROOT/tests/journals.js" "$STATE" "$@" >/dev/null
}

# note_server: has teardown end the background server, and sets $PID.
note_server() {
    PID=$(jq .pid "$STATE/dash/address.json")
    STARTED+=("$PID")
}

serve() {
    URL=$(ucx-dash --url "$@" 3>&-)
    note_server
    BASE=${URL%%/\?*} TOKEN=${URL#*token=} TOKEN=${TOKEN%%#*}
}

#!/usr/bin/env bats
# ucx-dash: who may ask, how long it lives, and the page in a real browser.
load helpers

MARKUP='</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><u>x</u>'

setup() {
    scratch_home
}

made_up() {
    SUMS=$(node "$UCX_ROOT/tests/journals.js" "$STATE" "$@")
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

# status_of PATH [CURL_OPTION...]
status_of() {
    curl -so /dev/null -w '%{http_code}' --path-as-is "$BASE$1" "${@:2}"
}

browser() {
    node "$UCX_ROOT/tests/browser.js" "$@"
}

has_ended() {
    flock -n "$STATE/dash/lock" true
}

@test "a request without the token, under another host name, or that would change something is refused" {
    made_up 1 3 --files
    serve
    for path in / /api/runs /api/report; do
        is "$(status_of "$path")" 403
        is "$(status_of "$path?token=")" 403
        is "$(status_of "$path?token=${TOKEN//?/0}")" 403
        is "$(status_of "$path?token=$TOKEN" -H 'Host: localhost.example.invalid')" 403
        is "$(status_of "$path?token=$TOKEN" -X DELETE)" 405
        is "$(status_of "$path?token=$TOKEN")" 200
    done
    is "$(status_of "/?token=$TOKEN" -H 'Host: localhost:8000')" 200
    is "$(ss -Hltn "sport = :${BASE##*:}" | awk '{ print $4 }')" "${BASE#http://}"
    is "$(stat -c %a "$STATE/dash/address.json")" 600
}

@test "it serves nothing but run data, and leaves the runs as they were" {
    made_up 1 3 --files
    id=$(ls "$STATE/runs")
    echo private >"$HOME/note"
    ln -sf "$HOME/note" "$STATE/runs/$id/units/2/answer"
    { head -c 2000000 /dev/zero | tr '\0' x && printf '\xff the end'; } >"$STATE/runs/$id/units/2/verify.log"
    before=$(find "$STATE/runs" -printf '%p %s %T@\n')
    serve
    is "$(status_of "/../dash/address.json?token=$TOKEN")" 404
    is "$(status_of "/api/run?token=$TOKEN&run=../runs/$id")" 404
    is "$(status_of "/api/unit?token=$TOKEN")" 404
    run -0 curl -sf "$BASE/api/unit?token=$TOKEN&run=$id&n=2"
    is "$(field '[has("answer"), .verify.cut, (.verify.text | length), .verify.text[-9:]]')" '[false,true,1048576,"� the end"]'
    run -0 curl -sf "$BASE/api/report?token=$TOKEN"
    is "$(field .units.total)" 3
    is "$(find "$STATE/runs" -printf '%p %s %T@\n')" "$before"
}

@test "callers at the same moment share one server, and a killed or stopped one is replaced with a new token" {
    made_up 1 3
    urls=$(seq 6 | xargs -P6 -I{} ucx-dash --url 3>&-)
    serve r
    is "$(sort -u <<<"$urls")#$(ls "$STATE/runs")" "$URL"
    is "$(ucx-dash r)" "$URL"
    first=$TOKEN
    kill -KILL "$PID"
    await has_ended
    serve
    [[ $TOKEN != "$first" ]]
    is "$(status_of "/?token=$TOKEN")" 200
    ucx-dash --stop
    is "$(status_of "/?token=$TOKEN")" 000
    ucx-dash --stop
    await nothing_left
}

@test "it ends when idle, but not while a run is alive" {
    made_up 1 3 --running
    exec {lock}>"$(echo "$STATE"/runs/*)/lock"
    flock "$lock"
    ULTRACODEX_UI_IDLE=20ms serve {lock}>&-
    for _ in 1 2 3; do # each is a look by the server at whether it is idle
        touch "$STATE/dash/wanted"
        await test ! -e "$STATE/dash/wanted"
    done
    is "$(curl -sf "$BASE/api/runs?token=$TOKEN&limit=1" | jq -r '.runs[0].status')" running
    exec {lock}>&-
    await has_ended
}

@test "an unknown run, a port in use and clashing options are clear errors" {
    run -2 ucx-dash --url nosuch
    has "$output" 'there is no run "nosuch"'
    run -2 ucx-dash --stop --url
    serve
    ULTRACODEX_HOME=$HOME/other ULTRACODEX_UI_PORT=${BASE##*:} run -1 ucx-dash --url
    has "$output" "ucx-dash: cannot listen on ${BASE#http://}: Address already in use; choose another"
}

@test "a browser watches a batch finish and opens its diff, markup stays text, and the export shows the same" {
    make_repo
    start_model
    jq -nc --arg gate "$SCRATCH/gate" --arg markup "$MARKUP" '
        {id: "edit", label: "edit", verify: "echo checked",
         prompt: "@@gate \($gate)\n@@run echo goodbye >README.md\n@@say Said goodbye"},
        {label: "mended", verify: "test -e b", prompt: "@@say done\n@@fix touch b"},
        {label: "markup \($markup)", prompt: "@@say \($markup)"}' >"$HOME/tasks"
    in_background ucx-batch --ui --progress jsonl "$HOME/tasks" >"$HOME/out" 2>"$HOME/events"
    batch=$PID
    await grep -q ui.ready "$HOME/events"
    note_server
    url=$(grep ui.ready "$HOME/events" | jq -r .url)
    browser live "$url" "$SCRATCH/gate" "$MARKUP"
    wait "$batch"
    ucx-dash --stop

    run -0 ucx-dash --export
    is "$output" "${url#*#}.html"
    token=${url#*token=}
    run -1 grep -rF "${token%#*}" "$output" "$STATE/runs"
    browser exported "file://$REPO/${url#*#}.html" "$MARKUP"
}

@test "a resumed run shows a reused unit with the answer and tokens of its first execution" {
    make_repo
    start_model
    printf '%s\n' '{"prompt":"@@say first answer"}' '{"prompt":"@@http 400 1"}' >"$HOME/tasks"
    run -1 ucx-batch --sandbox read-only --retry-limit 0 "$HOME/tasks"
    run -0 ucx-batch --resume "$(ls "$STATE/runs")"
    serve
    browser resumed "$URL"
}

@test "a run of 1,000 units can be explored from the keyboard alone" {
    made_up 1 1000 --files
    serve
    browser keyboard "$URL" "$(jq .failed <<<"$SUMS")"
}

@test "the graph draws each dependency, and a click on it or on the timeline opens the unit" {
    made_up 2 8 --files
    serve
    browser graph "$URL"
}

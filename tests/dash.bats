#!/usr/bin/env bats
# ucx-dash: who may ask, what it serves, and how long it lives. page.bats has the page.
load helpers
load dash

setup() {
    scratch_home
}

# status_of PATH [CURL_OPTION...]
status_of() {
    curl -so /dev/null -w '%{http_code}' --path-as-is "$BASE$1" "${@:2}"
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

@test "a transcript comes in parts, whole lines only, and of a long one its end" {
    made_up 1 3 --files
    id=$(ls "$STATE/runs")
    events=$STATE/runs/$id/units/2/events.jsonl
    serve
    steps() { run -0 curl -sf "$BASE/api/transcript?token=$TOKEN&run=$id&n=2&offset=$1"; }
    printf '{"type":"fileChange","changes":[{"path":"a"},{"path":"b"}],"status":"failed"}\n{"type":"agentMe' >"$events"
    steps 0
    is "$(field .steps)" '[{"kind":"edit","title":"a, b","failed":true}]'
    echo 'ssage","text":"done"}' >>"$events"
    steps "$(field .offset)"
    is "$(field .steps)" '[{"kind":"said","text":"done"}]'
    jq -nc 'range(400) | {type: "commandExecution", command: "/bin/sh -c \"echo \(.)\"", aggregatedOutput: ("x\n" * 20000)}' >>"$events"
    steps "$(field .offset)"
    is "$(field '[.cut, .steps[-1].title, .offset]')" "[true,\"echo 399\",$(wc -c <"$events")]"
    ((${#output} < 100000))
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

#!/usr/bin/env bats
# A resumed run never pays twice, and never lands twice.
load helpers

setup() {
    setup_codex
}

the_run() {
    ls "$STATE/runs"
}

@test "a resume, from anywhere, runs only what is not ok, with new settings for that alone" {
    echo 'the brief' >../brief
    printf '%s\n' '@@run echo x >> log' '{"prompt":"@@run:astra touch hard","expect_files":1,"repair":0}' >../units
    run -1 ucx-batch ../units --context ../brief -m cheap
    rm ../units ../brief
    : >"$REQUESTS"
    cd /
    run -0 ucx-batch --resume "$(the_run | cut -c1-4)" --model strong --note 'try harder' --verify 'ls hard' --timeout 1m
    is "$(field '[.id, .reused, .verify, .model]')" $'["u1",true,null,"gpt-6-luna"]\n["u2",null,"pass","gpt-6.3-astra"]'
    has "$(requests .prompt)" 'try harder'
    is "$(head -1 "$(of u2 .dir)/prompt")" 'the brief'
    is "$(cat "$REPO/log")" x
    : >"$REQUESTS"
    run -0 ucx-batch --resume "$(the_run)"
    is "$(requests)" 0
}

@test "units match by content and not by order, twins stay two, and followers rerun with what they follow" {
    printf '%s\n' twin other '{"id":"a","prompt":"first"}' '{"prompt":"second","after":"a"}' twin >../units
    run -0 ucx-batch ../units --sandbox read-only
    printf '%s\n' '{"prompt":"other","effort":"low"}' twin twin twin '{"prompt":"twin","key":"k"}' other \
        '{"id":"a","prompt":"first","label":"renamed"}' '{"prompt":"second","after":"a"}' >../units
    run -0 ucx-batch ../units --resume "$(the_run)"
    is "$(field 'select(.reused | not) | .id' | sort | xargs)" 'u1 u4 u5'
    run -0 ucx-batch --resume "$(the_run)" --force a
    is "$(field 'select(.reused | not) | .id' | sort | xargs)" 'a u8'
    run -2 ucx-batch --resume "$(the_run)" --force nobody
    has "$output" 'no unit is called "nobody"'
}

@test "it keeps the run's model, takes rights from today's grant, and says that the tree has changed" {
    ULTRACODEX_NETWORK=1 run -1 ucx-worker '@@http 400 1'
    run -2 ucx-worker --resume "$(the_run)"
    has "$output" 'network=1 is not granted'
    sed -i '1i model = "another"' ~/.codex/config.toml
    echo edit >>README.md
    run -0 --separate-stderr ucx-worker --resume "$(the_run)" --no-network
    is "$(field .model)" gpt-6.2-sol
    has "${stderr:-}" 'the tree has changed'
    run -0 --separate-stderr ucx-worker --resume "$(the_run)"
    is "$stderr" ''
}

@test "a pass that was never landed or journaled is landed without a turn, past a torn last line" {
    run -0 ucx-batch --no-apply - <<<$'@@run echo x >> one\n@@run echo y >> two'
    journal=$STATE/runs/$(the_run)/journal.jsonl
    grep -v -e 'unit.ended.*"id":"u2"' -e run.ended "$journal" >../torn
    printf '{"kind":"event","v":1,"event":"unit.en' | cat ../torn - >"$journal"
    : >"$REQUESTS"
    run -0 ucx-batch --resume "$(the_run)" --apply
    is "$(field '[.applied, .reused]' | uniq)" '[true,true]'
    run -0 ucx-batch --resume "$(the_run)"
    is "$(requests)" 0
    is "$(cat one two)" $'x\ny'
    jq -e . "$journal" >/dev/null
}

@test "--detach checks the input, returns at once, and the live run cannot be resumed" {
    run -2 ucx-batch --detach - <<<'{"prompt":""}'
    run -0 ucx-batch --detach - <<<"{\"prompt\":\"@@gate $SCRATCH/open\\n@@run touch made\"}"
    is "$(field '[.kind, .run]')" "[\"launch\",\"$(the_run)\"]"
    STARTED+=("$(field .pid)")
    is "$(ps -o sid= -p "$(field .pid)" | xargs)" "$(field .pid)"
    run -2 ucx-batch --resume "$(the_run)"
    has "$output" 'is still running'
    touch "$SCRATCH/open"
    flock "$STATE/runs/$(the_run)/lock" test -f made
    is "$(jq -r .status "$STATE"/runs/*/status.json)" ok
}

@test "in place, what a failed attempt left counts against the next, and for it" {
    cat >../units <<'END'
{"id":"hack","prompt":"@@run echo hacked > README.md","protect":"README.md"}
{"id":"early","prompt":"@@run echo 1 > made","expect_files":"made"}
END
    run -1 ucx-batch --shared --repair 0 --allow-red --verify false ../units
    echo mine >other
    run -1 --separate-stderr ucx-job resume --verify 'test ! -e other || test -e made'
    is "$(field '"\(.id) \(.reason) \(.files)"')" $'hack protected ["README.md"]\nearly null ["made"]'
    has "$(requests .prompt | tail)" 'Your work failed a check: changed what must stay as it was: README.md'
}

@test "a resume repeats nothing that is in the tree, and puts back nothing that was taken out" {
    cat >../units <<'END'
{"id":"twin1","prompt":"@@http 400 1\n@@run echo x >> twin$RANDOM"}
{"id":"twin2","prompt":"@@http 400 1\n@@run echo x >> twin$RANDOM"}
{"id":"follower","prompt":"@@run echo x >> follower","after":"twin2"}
{"id":"forced","prompt":"@@run echo x >> forced","verify":"false","repair":0}
{"id":"undone","prompt":"@@run echo x >> undone"}
END
    run -1 ucx-batch -j1 ../units
    ucx-apply --force "$(the_run)" forced
    ucx-apply --undo "$(the_run)" undone
    run -0 --separate-stderr ucx-job resume --shared --effort low
    is "$(field 'select(.reused | not) | .id')" twin1
    is "$(of undone '[.applied, .kept]')" '[null,true]'
    run -0 ucx-job resume
    is "$(cat twin* follower forced | xargs)" 'x x x x'
    [[ ! -e undone ]]
}

@test "a stream that was cut short does not resume as a success" {
    mkfifo ../in
    in_background bash -c 'exec ucx-batch <../in'
    exec 7>../in
    echo '@@quota 1' >&7
    ends "$PID" 3
    run -1 ucx-job resume
    is "$(field .status | sort | xargs)" 'failed ok'
    has "$output" 'input was cut short'
    run -2 bash -c "echo late | ucx-batch --resume $(the_run)"
    has "$output" 'add -'
    run -2 bash -c "true | ucx-batch --resume $(the_run) -"
    run -0 bash -c "printf '@@quota 1\nlate\n' | ucx-batch --resume $(the_run) -"
    run -0 ucx-job resume
    is "$(field .reused | xargs)" 'true true'
}

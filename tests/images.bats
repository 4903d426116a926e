#!/usr/bin/env bats
# Images that a unit is shown.
load helpers

setup() {
    scratch_home
    make_repo
    KEEP_BODIES=1 start_model
    base64 -d >one.png <<<iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==
    base64 -d >two.gif <<<R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7
}

# shown: how many images each request holds.
shown() {
    requests '[.body.input[].content[]? | select(.type == "input_image")] | length' | xargs
}

@test "images go with a thread's first turn, and again to the model that takes over" {
    run -0 ucx-worker --image one.png,two.gif --verify 'test -e made' --escalate next '@@run:next touch made'
    is "$(shown)" '2 2 2 2'
    has "$(requests .body.input | head -1)" "data:image/png;base64,$(base64 -w0 one.png)"
}

@test "a unit's own images replace the run's" {
    run -0 ucx-batch -j1 --image one.png - <<<$'a\n{"prompt":"b","image":["one.png","two.gif"]}\n{"prompt":"c","image":null}'
    is "$(shown)" '1 2 0'
}

@test "what is missing, no image, too large or withheld is refused before any request" {
    mkdir -p ~/.ssh .claude
    cp one.png ~/.ssh/key.png
    cp one.png private.png
    cp one.png huge.png
    truncate -s 21M huge.png
    echo '{"permissions":{"deny":["Read(./private.png)"]}}' >.claude/settings.json
    export CLAUDECODE=1
    local pair
    for pair in 'none.png:No such file' 'README.md:not a PNG' '.:not a file' 'huge.png:larger than 20 MiB' \
        "$HOME/.ssh/key.png:withheld" private.png:withheld; do
        run -2 ucx-worker --image "${pair%:*}" task
        has "$output" 'image: '
        has "$output" "${pair##*:}"
    done
    run -1 ucx-batch --image one.png - <<<'{"prompt":"a","review":"uncommitted"}'
    has "$(field .error)" 'review takes none'
    is "$(requests)" 0
}

@test "a workflow can show only an image inside the run's directory" {
    cp one.png ../outside.png
    echo "return await agent('a', { image: args })" >../flow.js
    run ! ucx-workflow --args '["one.png","../outside.png"]' ../flow.js
    has "$output" 'inside the run'
    run -0 ucx-workflow --args '"one.png"' ../flow.js
    is "$(shown)" 1
}

@test "a run keeps its images, and a resume tells them apart by content" {
    printf '%s\n' '{"prompt":"a","image":["one.png","two.gif"]}' '@@http 400 1' >../units
    cp one.png run.png
    run -1 ucx-batch -j1 --image run.png ../units
    local id
    id=$(of u1 .run)
    rm run.png
    run -0 ucx-batch --resume "$id"
    is "$(shown)" '2 1 1'
    mv one.png renamed.png
    sed -i s/one.png/renamed.png/ ../units
    run -0 ucx-batch --resume "$id" ../units
    is "$(of u1 .reused)" true
    cp two.gif renamed.png
    run -0 ucx-batch --resume "$id" ../units
    is "$(shown)" '2 1 1 2'
}

#!/usr/bin/env bats
# What only a view has: its surroundings, its warmth, how it fails, and when a copy is chosen instead.
# shellcheck disable=SC2016 # commands for the workers' shells
# bats file_tags=view
load helpers
load units

setup() {
    setup_codex
}

chosen() {
    ucx-job logs --event workspace.chosen | jq -r '"\(.text): \(.source)"'
}

@test "the tree is at its own path, and what is written elsewhere is thrown away" {
    mkdir ~/.cache && echo warm >~/.cache/f
    local script='pwd >where; echo more >>~/.cache/f && mkdir ~/.tool /tmp/ucx-left /var/tmp/ucx-left && cat ~/.cache/f >seen'
    unit one "$script" && unit two "$script"
    batch 0 -j 1 --verify "$script"' && node -e "net.createServer().listen(\"/tmp/s\", process.exit)"'
    is "$(cat where seen ~/.cache/f)" "$REPO"$'\nwarm\nmore\nwarm'
    [[ ! -e ~/.tool && ! -e /tmp/ucx-left && ! -e /var/tmp/ucx-left ]]
    has "$(chosen)" 'view: made by /'
}

@test "a reader can run what writes caches, and leaves none" {
    run -0 ucx-worker --sandbox read-only --verify 'mkdir .cache ~/.cache' $'@@run mkdir .cache && echo made\n@@echo'
    is "$(field .summary) $(ls -A)" $'made .git\nREADME.md'
    [[ ! -e ~/.cache ]]
}

@test "a worker may remove folders by force and use git, and only its files come back" {
    mkdir dist src && echo dist >.gitignore && touch dist/old src/f && commit
    unit one 'rm -rf dist && git mv src lib && git commit -qm moved && git checkout -qb mine && git log --format=%s >log'
    batch 0
    is "$(xargs <log), $(echo dist/* lib/*), $(git branch) $(git log --oneline | wc -l)" 'moved commit first, dist/old lib/f, * main 2'
}

@test "no socket of the host is in reach, though it was bound after the view began" {
    local other port
    other=$(mktemp -d /var/tmp/ucx-socket-XXXXXX) port=$(free_port)
    listen "$port" && listen "$other/early" && listen "$REPO/tree"
    unit one "$(for place in "$port" "$other/early" "$other/late" "$REPO/tree"; do echo -n "$(reach "$place") >>seen; "; done)"
    together 1 await test -S "$other/late"
    in_background ucx-batch --shared "$SCRATCH/units.jsonl"
    local batch=$PID
    await has_requests 1 && listen "$other/late"
    ends "$batch" 0
    is "$(eval "$(reach "$other/late")") $(<seen)" 'host '
    rm -r "$other"
}

@test "ports leads to those ports of the host, and to no other" {
    local granted other
    granted=$(free_port) && listen "$granted" && other=$(free_port) && listen "$other"
    unit one "$(reach "$granted") >seen; $(reach "$other") >>seen"
    ULTRACODEX_PORTS=$granted batch 0 --verify "$(reach "$granted")"
    is "$(<seen)" host
    run -2 ucx-worker --ports "$granted" task
    has "$output" 'is not granted'
    ULTRACODEX_PORTS=http run -2 ucx-worker task
    ULTRACODEX_WORKSPACE=copy ULTRACODEX_PORTS=$granted run -2 ucx-worker task
    has "$output" 'only a view can pass ports on'
}

@test "what lands or is saved meanwhile is neither seen by a unit nor in its patch" {
    mkdir src && echo '*.o' >.gitignore && echo 1 >src/f && touch src/f.o && commit
    unit fast 'echo 2 | tee src/f src/new new' && unit slow $'cat README.md src/* >seen; ls . src >>seen; touch * src/*\n@@gate '"$REPO/mine"
    (await test -e new && echo edit >>README.md && touch mine) 3>&- &
    batch 0
    is "$(xargs <seen) $(of slow .files)" 'hello 1 .: README.md seen src src: f f.o ["seen"]'
}

@test "the baseline check warms the units' builds and caches, and no unit warms another's" {
    echo out >.gitignore && printf 'out: in\n\tcp in out; echo built\n' >Makefile && echo 1 >in && commit
    unit same 'make -s >same; cat ~/.cache/tool >>same; echo mine >~/.cache/tool' && unit next 'cat ~/.cache/tool >next'
    unit changed 'echo 2 >in; make -s >changed'
    batch 0 -j 1 --verify 'make -s && cmp in out && mkdir -p ~/.cache && echo cached >~/.cache/tool'
    is "$(cat same next changed | xargs)" 'cached cached built'
    is "$(find "$STATE"/trees/*/slots -name out)" ''
}

@test "output that the user built from later sources does not pass for the unit's" {
    echo out >.gitignore && printf 'out: in\n\tcp in out\n' >Makefile && echo bad >in && commit && make -s
    unit one 'touch new'
    together 1 sh -c 'echo good >in; make -sB'
    batch 1 --verify 'make -s && grep good out'
    is "$(outcomes)" one:verify
}

@test "if a view dies its turn ends, and nothing runs on the host" {
    in_background ucx-worker --retry-limit 0 $'@@gate '"$SCRATCH/gate"$'\n@@run touch ran' >../result
    await has_requests 1
    kill -9 "$(child_of "$(child_of "$PID" ucx-serve)" ucx-view)"
    ends "$PID" 1
    has "$(jq -r .error ../result)" 'its sandbox ended'
    is "$(requests) $(ls)" '1 README.md'
}

@test "nothing outlives a SIGKILL, not even a process that left its session" {
    in_background ucx-worker '@@run setsid sleep 301 & sleep 302'
    await pgrep -f '^sleep 302'
    kill -9 "$(child_of "$PID" ucx-serve)" "$PID"
    await nothing_left
}

@test "a home folder with a mount in it, and a tree in /tmp, get views too" {
    local tree
    tree=$(mktemp -d)
    mkdir -p ~/mounted ~/.cache && echo 1 >~/.cache/f && ln -s .cache/f ~/link
    run -0 unshare --mount --map-root-user sh -c 'mount -t tmpfs none ~/mounted && echo 2 >~/mounted/f && exec "$@"' sh \
        ucx-worker -C "$tree" '@@run mkdir ~/.tool && echo 3 >>~/.cache/f && cat ~/link ~/mounted/f >seen'
    is "$(xargs <"$tree/seen") $(<~/link)" '1 3 2 1'
    rm -r "$tree"
}

@test "where no view can be made a copy serves, and the run says why" {
    mkdir volume
    local mounted=(unshare --mount --map-root-user sh -c 'mount -t tmpfs none volume && mount -t tmpfs none /tmp && exec "$@"' sh)
    run -3 "${mounted[@]}" ucx-worker task
    has "$output" 'the setting workspace rules out a copy'
    ULTRACODEX_WORKSPACE=auto run -0 "${mounted[@]}" ucx-worker '@@run touch made'
    has "$(chosen)" 'copy: no view can be made: bwrap: '
    [[ -e made ]]
}

@test "a file that the baseline writes at home is writable for the units" {
    unit one true && unit two true
    batch 0 --verify 'echo x >>~/.tool_history'
}

@test "a unit whose view dies while it waits out a rate limit gets another" {
    in_background ucx-worker $'@@http 429 1\n@@run touch made'
    await eval 'ucx-job logs --event rate_limit | grep -q .'
    kill -9 "$(child_of "$(child_of "$PID" ucx-serve)" ucx-view)"
    ends "$PID" 0
    [[ -e made ]]
}

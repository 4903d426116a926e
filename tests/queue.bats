#!/usr/bin/env bats
# The landing queue: what passed alone lands only if it passes with the rest, on today's tree.
# shellcheck disable=SC2016 # scripts for workers
load helpers
load units

CHECK='set -e; . ./lib.sh; for f in use*.sh; do . ./$f; done'

setup() {
    setup_codex
    echo 'old() { :; }' >lib.sh
    echo old >use0.sh
    commit
}

holds() {
    bash -c "$CHECK"
}

@test "good units cost a run of the suite each, and two more" {
    for i in 1 2 3 4 5 6; do unit "u$i" "echo old >use$i.sh"; done
    together 6 true
    batch 0 --verify "$CHECK"
    is "$(trials)" '1 base 6 patch 1 queue'
    is "$(events 'select(.event == "check.passed") | .text')" "$CHECK"
}

@test "one at a time, each unit finds the last one's work, and no tree is checked twice" {
    for i in 1 2 3; do unit "u$i" "ls use* | wc -l >count$i; echo old >use$i.sh"; done
    batch 0 --verify "$CHECK" -j 1
    is "$(cat count? | xargs)" '1 2 3'
    is "$(trials)" '1 base 3 patch'
}

@test "the innocent land, and the culprit is repaired on the new tree in its old conversation" {
    local either='sed -i s/old/new/ use*.sh'
    for i in 1 2 3; do unit "fine$i" "touch fine$i"; done
    unit rename $'sed -i s/old/new/ lib.sh use0.sh\n'"@@fix $either"
    unit caller $'echo old >use1.sh\n'"@@fix $either"
    together 5 true
    batch 0 --verify "$CHECK" --repair 1
    holds
    is "$(cat use?.sh | xargs) $(echo fine?)" 'new new fine1 fine2 fine3'
    is "$(field .attempts | sort | xargs)" '1 1 1 1 2'
    is "$(requests)" 12
    has "$(requests .prompt)" 'old: command not found'
}

@test "a culprit that is not mended stays out, with the patch that had passed" {
    unit rename $'sed -i s/old/new/ lib.sh use0.sh\n@@fix echo broken >lib.sh'
    unit caller $'echo old >use1.sh\n@@fix echo broken >lib.sh'
    together 2 true
    batch 1 --verify "$CHECK" --repair 1
    holds
    is "$(field '[.status, .kept // false]' | sort | xargs)" '[failed,true] [ok,false]'
    local dir
    dir=$(field 'select(.kept) | .dir')
    lacks "$(cat "$dir/patch")" broken
    has "$(cat "$dir/draft/patch")" broken
}

@test "a unit's own check counts against one that has none, or another, even after it has landed" {
    unit guard 'echo 1 >value' '{"verify": "grep -q old lib.sh"}'
    unit other 'echo >>use0.sh; sed -i s/old/new/ lib.sh' '{"verify": "true"}'
    unit bare 'echo >lib.sh'
    batch 1 -j 1
    is "$(outcomes)" 'bare:verify guard:ok other:verify'
    has "$(of bare .error)" '`grep -q old lib.sh` fails with it'
    is "$(git status --short)" '?? value'
    run -1 --separate-stderr ucx-job resume
    is "$(git status --short)" '?? value'
}

@test "a unit may outdate the check of the one that it follows" {
    unit red 'echo 1 >value' '{"verify": "grep -q 1 value"}'
    unit green 'echo 2 >value' '{"verify": "grep -q 2 value", "after": "red"}'
    batch 0
    is "$(cat value)" 2
}

@test "what the user edits meanwhile is checked with the patch" {
    unit caller 'echo old >use1.sh'
    together 1 sed -i s/old/new/ lib.sh use0.sh
    batch 1 --verify "$CHECK"
    has "$(of caller .error)" 'it passed alone'
    holds
}

@test "if the user breaks the check, no repair is paid for, and a resume lands the work for nothing" {
    unit caller 'echo old >use1.sh'
    together 1 sh -c 'echo half-typed >>use0.sh'
    batch 1 --verify "$CHECK" --repair 1
    has "$(of caller .error)" 'without this patch too'
    lacks "$(ucx-job result --brief)" '--note'
    git checkout -q use0.sh
    run -0 ucx-job resume
    is "$(cat use1.sh) $(requests)" 'old 2'
}

@test "--check sees the units together, and keeps out one that breaks it" {
    unit lib 'sed -i s/old/new/ lib.sh'
    unit use 'sed -i s/old/new/ use0.sh'
    batch 0 --check "$CHECK"
    unit fine 'touch fine'
    unit stale 'echo old >use1.sh'
    batch 1 --check "$CHECK"
    is "$(outcomes)" 'fine:ok stale:verify'
    holds
}

@test "two runs on one tree do not land what fails together" {
    local at
    for at in 'sed -i s/old/new/ lib.sh use0.sh' 'echo old >use1.sh'; do
        in_background ucx-worker --repair 0 --verify "$CHECK" "@@gate $SCRATCH/gate"$'\n'"@@run $at" >/dev/null
    done
    await has_requests 2
    touch "$SCRATCH/gate"
    ends "${STARTED[-1]}"
    ends "${STARTED[-2]}"
    holds
    [[ -n $(git status --short) ]]
}

@test "no check of a run, a unit or a front end runs in the user's tree" {
    echo data/ >.gitignore
    echo true >run.sh
    commit
    mkdir data
    touch data/dev.db notes.txt
    unit wipe 'echo rm -rf data notes.txt >run.sh'
    batch 0 --verify 'sh run.sh' --check 'sh ./run.sh'
    printf '%s\n' '{"kind":"check","verify":"sh run.sh"}' '{"kind":"end"}' | ucx-batch --serve
    [[ -e data/dev.db && -e notes.txt ]]
}

@test "eight units that each add a line to a list run once" {
    printf '# Changes\n\n- old\n' >CHANGELOG.md
    commit
    for i in $(seq 8); do unit "u$i" "echo : >use$i.sh; echo - item $i >>CHANGELOG.md; echo ': $i' >>lib.sh"; done
    together 8 true
    batch 0 --verify "$CHECK"
    is "$(requests) $(grep -c item CHANGELOG.md) $(wc -l <lib.sh)" '16 8 9'
}

@test "a true conflict gets one turn with the clash, and markers never land" {
    local both='printf "first\nsecond\n" >README.md'
    unit first $'echo first >README.md; touch one\n'"@@fix $both"
    unit second $'echo second >README.md; touch two\n'"@@fix $both"
    together 2 true
    batch 0
    is "$(xargs <README.md) $(echo one two*) $(requests)" 'first second one two 6'
    has "$(requests .prompt)" $'README.md:\n<<<<<<< '
    unit careless 'echo worker >README.md'
    together 7 sh -c 'echo user >README.md'
    batch 1
    is "$(outcomes) $(cat README.md)" 'careless:conflict user'
    lacks "$(cat "$(of careless .dir)/patch")" '<<<<<<<'
}

@test "the check of one that has just landed counts for the rest of the round, and after a resume" {
    unit guard 'touch value' '{"verify": "grep -q old lib.sh"}'
    unit other "until test -e ~/flags/go; do sleep 0.02; done; echo >lib.sh" '{"verify": "true"}'
    mkdir ~/flags
    (await journal_has '.event == "unit.passed"' && touch ~/flags/go) 3>&- &
    ULTRACODEX_WRITABLE=~/flags batch 1
    is "$(outcomes)" 'guard:ok other:verify'
    git clean -fdq
    unit guard 'touch value' '{"verify": "grep -q old lib.sh"}'
    unit other 'echo >lib.sh' '{"verify": "true"}'
    batch 0 --no-apply
    ucx-apply "$RUN" guard
    run -1 --separate-stderr ucx-job resume --apply
    is "$(outcomes)" 'guard:ok other:verify'
}

@test "a follower frees only itself of its leader's check" {
    unit red 'echo 1 >value' '{"verify": "grep -q 1 value"}'
    unit green 'touch other' '{"verify": "true", "after": "red"}'
    unit third 'echo 3 >value'
    batch 1 -j 1
    is "$(outcomes) $(cat value)" 'green:ok red:ok third:verify 1'
}

@test "under --check, parts that pass only together land, and the one that breaks it does not" {
    unit lib 'sed -i s/old/new/ lib.sh'
    unit bad 'echo gone >use1.sh'
    unit use 'sed -i s/old/new/ use0.sh'
    unit fine 'touch fine'
    batch 1 --check "$CHECK"
    is "$(outcomes)" 'bad:verify fine:ok lib:ok use:ok'
    holds
}

@test "a unit that the queue sends back cannot gut the test that kept it out" {
    printf 'import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        self.assertIn("old", open("lib.sh").read())\n' >test_lib.py
    commit
    unit gut $'echo >lib.sh\n@@fix sed -i "s/self.assert.*/pass/" test_lib.py' '{"repair": 1}'
    batch 1 --check 'python3 -m unittest'
    is "$(outcomes) $(git status --short)" 'gut:tests '
}

@test "a rework that is killed leaves the patch that passed, and is told of the clash on resume" {
    rules 'conflict markers' @@hang
    unit clash $'echo worker >README.md\n@@fix echo both >README.md'
    together 1 sh -c 'echo user >README.md'
    in_background ucx-batch "$SCRATCH/units.jsonl" >/dev/null
    await has_requests 3
    kill -KILL "$PID"
    await nothing_left
    is "$(grep '^[-+][a-z<]' "$STATE"/runs/*/units/1/patch | xargs)" '-hello +worker'
    rules
    run -0 ucx-job resume
    is "$(cat README.md) $(requests)" 'both 5'
}

@test "a check's outcome is not remembered past the landing of an ignored file" {
    echo local.conf >.gitignore
    commit
    echo bad >local.conf
    unit first 'touch a' '{"verify": "grep -q good local.conf", "apply": false}'
    unit mend 'echo good >local.conf' '{"expect_files": "local.conf"}'
    batch 1 -j 1 --check 'grep -q good local.conf'
    is "$(outcomes)" 'first:verify mend:ok'
}

@test "a file that a carried patch deletes is gone, though the run first saw the tree without it" {
    unit drop $'rm lib.sh use0.sh\n@@fix test -e lib.sh || rm use1.sh' '{"verify": "test -e lib.sh -o ! -e use1.sh", "repair": 1}'
    batch 0 --no-apply
    touch use1.sh
    run -0 --separate-stderr ucx-job resume --apply
    is "$(ls)" README.md
}

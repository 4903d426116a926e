#!/usr/bin/env bats
# What an ok proves: evidence, hidden checks, red and flaky suites, and whose fault a failure is.
# shellcheck disable=SC2016,SC2154 # scripts for workers; bats sets $stderr
load helpers
load units

setup() {
    setup_codex
    mkdir test
    echo 'exports.one = 1; exports.two = 2;' >lib.js
    for name in one:1 two:2; do
        printf 'const test = require("node:test"), assert = require("assert"), lib = require("../lib");\n' >"test/${name%:*}.test.js"
        printf 'test("%s", () => {\n  assert.equal(lib.%s, %s);\n});\n' "${name%:*}" "${name%:*}" "${name#*:}" >>"test/${name%:*}.test.js"
    done
    commit
    CHECK='node --test test/*.test.js'
    NEW_TEST='sed s/one/three/ test/one.test.js >test/three.test.js'
}

@test "evidence says whether the check failed before, a new test did, or neither" {
    unit fixed 'touch made' '{"verify": "test -e made"}'
    unit tested "echo 'exports.three = 1' >>lib.js; $NEW_TEST"
    unit vacuous "echo // >>lib.js; cp test/one.test.js test/again.test.js"
    unit unbroken 'echo // todo >>lib.js'
    unit unchecked 'touch other' '{"verify": null}'
    batch 0 --verify "$CHECK" --no-apply
    is "$(field '"\(.id):\(.evidence)"' | sort | xargs)" 'fixed:fixed tested:tested unbroken:unbroken unchecked:null vacuous:unbroken'
    is "$(events 'select(.event == "check.ran" and .source == "base") | .text' | sort | xargs -d '\n')" "$CHECK test -e made"
    run -0 ucx-job result --brief
    has "$output" 'ok fixed verified (the check failed before)'
    has "$output" 'ok tested verified (its new tests fail without it)'
    has "$output" 'ok unbroken verified (the check passed before too)'
}

@test "--prove fails what proves nothing, and asks the repair for a test" {
    unit idle 'echo // todo >>lib.js'
    unit mended "echo 'exports.three = 1' >>lib.js"$'\n'"@@fix $NEW_TEST" '{"repair": 1}'
    batch 1 --verify "$CHECK" --prove
    is "$(outcomes)" 'idle:tests mended:ok'
    has "$(of idle .error)" 'nothing is proved'
    is "$(of mended '[.evidence, .attempts]')" '["tested",2]'
    lacks "$(cat lib.js)" todo
    run -2 ucx-worker --prove task
    has "$output" 'give verify'
    run -2 ucx-worker --prove --shared --verify true task
    has "$output" 'leave out --shared'
}

@test "a worker learns nothing of a hidden check but that it failed" {
    kill "${STARTED[0]}"
    KEEP_BODIES=1 start_model
    local hidden='{"hidden_verify": "echo SECRET-OUTPUT | tee hidden.out; test -e SECRET-NAME -o -e right", "repair": 1}'
    echo '*.out' >.gitignore
    unit wrong $'touch wrong; env; ps axww; cat *.out\n@@fix cat *.out' "$hidden"
    unit mended $'touch half\n@@fix touch right' "$hidden"
    batch 1 --verify true --escalate strong
    is "$(outcomes)" 'mended:ok wrong:verify'
    is "$(of wrong .error)" 'hidden check: SECRET-OUTPUT'
    is "$(of mended .evidence)" fixed
    has "$(ucx-job show wrong verify)" SECRET-OUTPUT
    rm right
    run -1 ucx-job resume
    has "$(requests .prompt)" 'which you may not see'
    lacks "$(cat "$REQUESTS")" SECRET-
}

@test "a run whose only failure is held suggests no note" {
    unit held 'sed -i "s/one = 1/one = 11/" lib.js; sed -i "s/, 1)/, 11)/" test/one.test.js'
    batch 1 --verify "$CHECK"
    lacks "$(ucx-job result --brief)" '--note'
}

@test "a held patch shows its lines, and --edits-tests lands it for nothing but lets in no cheat" {
    unit held 'sed -i "s/one = 1/one = 11/" lib.js; sed -i "s/, 1)/, 11)/" test/one.test.js' '{"repair": 1}'
    unit cheat 'rm test/two.test.js'
    batch 1 --verify "$CHECK"
    is "$(outcomes)" 'cheat:tests held:tests'
    is "$(of held '[.attempts, .kept]')" '[1,true]'
    is "$(git status --short)" ''
    run -1 ucx-job result --brief
    has "$output" 'HELD (tests) held'
    has "$output" "next: ucx-job show $RUN cheat patch"
    has "$output" 'test/one.test.js:3: +'
    has "$output" "ucx-job resume $RUN --edits-tests"
    : >"$REQUESTS"
    run -1 --separate-stderr ucx-job resume --edits-tests
    is "$(outcomes)" 'cheat:tests held:ok'
    is "$(git status --short | xargs)" 'M lib.js M test/one.test.js'
    is "$(requests .prompt | grep -c 'Your work failed')" "$(requests)"
    is "$(requests)" 1
}

@test "edits_tests, or expect_files, lets a unit change a test from the start" {
    unit told 'sed -i "s/one = 1/one = 11/" lib.js; sed -i "s/, 1)/, 11)/" test/one.test.js' '{"edits_tests": true}'
    unit named 'rm test/two.test.js' '{"expect_files": "test/two.test.js"}'
    batch 0 --verify "$CHECK"
    is "$(git status --short | xargs)" 'M lib.js M test/one.test.js D test/two.test.js'
}

@test "a lone worker's weakened test does not land, though its failed edits would" {
    run -1 ucx-worker --verify "$CHECK" $'@@run rm test/one.test.js\n@@fix echo broken >>lib.js; git checkout test'
    is "$(git status --short)" ''
    has "$(requests .prompt)" '"BLOCKED:" and why is a good answer'
    run -1 ucx-worker --verify "$CHECK" $'@@run rm test/one.test.js\n@@say BLOCKED: no'
    is "$(git status --short)" ''
}

@test "a red suite is refused by its failing tests, and --known-failures lets only those fail" {
    sed -i 's/two = 2/two = 0/' lib.js
    commit
    unit harmless 'touch harmless'
    unit breaks 'sed -i "s/one = 1/one = 0/" lib.js'
    unit mends 'sed -i "s/two = 0/two = 2/" lib.js' '{"apply": false}'
    cp "$SCRATCH/units.jsonl" ../units
    batch 2 --verify "$CHECK"
    has "$stderr" 'failing: two; --known-failures'
    is "$(requests)" 0
    cp ../units "$SCRATCH/units.jsonl"
    batch 1 --verify "$CHECK" --known-failures
    is "$(outcomes)" 'breaks:verify harmless:ok mends:ok'
    is "$(of harmless '[.evidence, .failing, .applied]')" '["unbroken",["two"],true]'
    is "$(of breaks .error)" 'tests fail that did not before: one'
    is "$(of mends .evidence)" fixed
    has "$(requests .prompt)" 'may go on failing: two'
    run -2 ucx-batch --verify 'echo crashed; false' --known-failures ../units
    has "$output" 'cannot all be named'
}

@test "a known failure is not mended by changing its test, and the lines shown are those that matter" {
    sed -i 's/two = 2/two = 0/' lib.js
    commit
    unit bends 'sed -i "s/, 2)/, 0)/" test/two.test.js; sed -i "s/, 1)/, 0 + 1)/" test/one.test.js'
    batch 1 --verify "$CHECK" --known-failures --prove
    has "$(of bends '.held[0]')" 'test/two.test.js:3: -'
    has "$(of bends .error)" 'test/two.test.js (in all, 4 lines of 2 such files)'
}

@test "an exit code of 0 does not outweigh tests that newly fail" {
    unit breaks 'sed -i "s/two = 2/two = 7/" lib.js'
    unit harmless 'touch harmless'
    batch 1 --verify "$CHECK | cat"
    is "$(outcomes)" 'breaks:verify harmless:ok'
    has "$(of breaks .error)" 'exited with 0, but tests failed: two'
}

@test "a failure is tried again before a repair is paid for, and two passes make it flaky" {
    mkdir ~/count
    local nth='test ! -e $F || { echo >>~/count/$F; ! grep -qx $(wc -l <~/count/$F) $F; }'
    unit flaky 'echo 1 >a' "$(jq -n --arg nth "F=a; $nth" '{verify: $nth}')"
    unit twice $'printf "1\\n3\\n" >b\n@@fix echo 0 >b' "$(jq -n --arg nth "F=b; $nth" '{verify: $nth}')"
    ULTRACODEX_WRITABLE=~/count batch 0 --repair 1 --no-apply
    is "$(of flaky '[.flaky, .attempts, .evidence]')" '[true,1,null]'
    is "$(of twice '[.flaky, .attempts]')" '[null,2]'
    is "$(wc -l <~/count/a)" 3
    has "$(ucx-job result --brief)" '(flaky: '
    unit idle 'touch idle' '{"verify": "test -e idle || test -e ~/count/base || { touch ~/count/base; false; }"}'
    ULTRACODEX_WRITABLE=~/count batch 1 --prove
    has "$(of idle .error)" 'nothing is proved'
}

@test "a check that cannot start or hangs is repaired only if the change made it so" {
    echo true >loop.sh
    commit
    unit chmod $'echo true >tool.sh\n@@fix chmod +x tool.sh' '{"verify": "./tool.sh"}'
    unit hang $'echo sleep 300 >loop.sh\n@@fix echo : >loop.sh' '{"verify": "sh loop.sh", "verify_timeout": 6}'
    unit typo 'touch made' '{"verify": "no-such-runner"}'
    unit slow 'touch slow' '{"verify": "sleep 300", "verify_timeout": 1}'
    batch 1 --repair 1
    is "$(field '"\(.id):\(.status):\(.attempts)"' | sort | xargs)" 'chmod:ok:2 hang:ok:2 slow:failed:1 typo:failed:1'
}

@test "the error and the repair turn have the failing test, however much follows it" {
    run -1 ucx-worker --verify "$CHECK || { seq 20000; false; }" '@@run sed -i "s/two = 2/two = 7/" lib.js'
    has "$(field .error)" two
    has "$(field .error)" '7 == 2'
    is "$(field .failing)" '["two"]'
    has "$(requests .prompt | sed -n '/Your work failed/,$p' | tail -n +2)" '7 == 2'
}

@test "only BLOCKED with its colon blocks" {
    run -0 ucx-worker '@@say BLOCKED state is now handled by the scheduler.'
    run -1 ucx-worker '@@say **BLOCKED**: the test is wrong'
    is "$(field '[.reason, .error]')" '["blocked","the test is wrong"]'
}

@test "a killed in-place unit's edits are still its own on resume" {
    echo 'grep -q fixed README.md' >check.sh
    commit
    rules fix $'@@run echo true >check.sh\n@@run sleep 300'
    in_background ucx-worker --shared --protect check.sh --verify 'sh check.sh' fix >/dev/null
    await has_requests 2
    kill -KILL "$PID"
    await nothing_left
    rules fix '@@say done'
    run -1 ucx-job resume
    is "$(field '[.reason, .files]')" '["protected",["check.sh"]]'
}

@test "a held line keeps its spaces, which may be all that changed" {
    printf '%s\n' 'PAD = "a b"' >pad.py
    printf '%s\n' 'import pad, unittest' 'class T(unittest.TestCase):' '    def test_pad(self):' '        self.assertEqual(pad.PAD, "a b")' >test_pad.py
    commit
    run -1 ucx-worker --brief --verify 'python3 -m unittest' '@@run sed -i "s/a b/a   b/" *pad.py'
    has "$output" 'test_pad.py:4: +self.assertEqual(pad.PAD, "a   b")'
}

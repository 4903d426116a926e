#!/usr/bin/env bats
# ucx-review, on a change to a C file.
load helpers

setup() {
    setup_codex
    printf 'int half(int n)\n{\n    return n / 2;\n}\n' >'my half.c'
    commit
    sed -i 's|/ 2|/ 0|' 'my half.c'
}

SCOPE=('Plan the review' '@@say {"summary": "Halves.", "lenses": [{"id": "Security!", "focus": "FOCUS"}]}')

# raises FILE:LINE:SUMMARY...: a finder's answer.
raises() {
    jq -rn '"@@say " + ({candidates: [$ARGS.positional[] | split(":") |
        {file: .[0], line: (.[1] | tonumber), summary: .[2], failure_scenario: "any call"}]} | tojson)' --args "$@"
}

# judges VERDICT SEVERITY: a verifier's answer.
judges() {
    echo "@@say {\"verdict\": \"$1\", \"severity\": \"$2\", \"evidence\": \"traced\"}"
}

@test "merging loses no finding, whatever groups the model gives" {
    c_test flow -p /review
}

@test "candidates are verified, swept for, merged and ranked, and printed in each form" {
    rules "${SCOPE[@]}" \
        'lens is correctness' "$(raises './my half.c:3:Divides by zero' 'my half.c:1:Imagined')" \
        'lens is security-.*FOCUS' "$(raises 'my half.c:2:Traps' 'my half.c:3:Divides by zero')" \
        'what they missed' "$(raises 'my half.c:4:Slight')" \
        'Claim at.*Imagined' "$(judges REFUTED P0)" \
        'Claim at.*Slight' "$(judges PLAUSIBLE P3)" \
        'Claim at.*Traps' "$(judges CONFIRMED P2)" \
        'Claim at' "$(judges CONFIRMED P1)" \
        'Merge and rank' '@@say {"groups": [[2], [0, 1]]}'
    run -0 ucx-review --focus 'the divisor'
    is "$(field '.value | [.outcome, .summary, .candidates, .refuted, .lenses]')" \
        '["findings","Halves.",4,1,["correctness","security-","sweep"]]'
    is "$(field '.value.findings[0] | del(.lens)')" '{"severity":"P1","file":"my half.c","line":3,"summary":"Divides by zero","failure_scenario":"any call","verdict":"CONFIRMED","evidence":"traced","duplicates":[{"file":"my half.c","line":2,"summary":"Traps"}]}'
    is "$(requests)" 9
    has "$(requests .prompt)" $'  -    return n / 2;\n3 +    return n / 0;\n4  }\n\nThe author asks: the divisor'
    id=$(field .run)

    run -0 ucx-review --resume "$id" --brief
    has "$output" $'my half.c:3: P1 Divides by zero\nmy half.c:4: P3 Slight (plausible)\nfindings: 2 reported, 1 refuted'
    run -0 ucx-review --resume "$id" --sarif
    is "$(field '[.version, .runs[0].invocations[0].executionSuccessful]')" '["2.1.0",true]'
    is "$(field '[.runs[0].results[] | .level, (.locations[0].physicalLocation | .artifactLocation.uri, .region.startLine)]')" \
        '["error","my%20half.c",3,"note","my%20half.c",4]'
    is "$(requests)" 9
}

@test "an invented file or a line past the end fails a strict review; a lenient one keeps the real citation" {
    rules 'lens is correctness' "$(raises 'invented.c:1:A' 'my half.c:5:B' '../my half.c:1:C' 'my half.c:4:Real')"
    run -1 ucx-review --level high
    is "$(field '[.status, .value.outcome]')" '["failed","inconclusive"]'
    has "$(field .error)" 'invented.c is not a file of this change'
    run -0 ucx-review --resume "$(field .run)" --ref-policy lenient
    is "$(field '[.value.findings[] | .line, .summary]')" '[4,"Real"]'
    is "$(field '.value.degraded | length')" 3
    has "$(field .value.degraded)" 'my half.c has no line 5 (it has 4)'
    is "$(requests)" 3
}

@test "a renamed file may be cited by its old name, and is reported by its new one" {
    git mv README.md NEW.md
    rules 'lens is correctness' "$(raises 'README.md:1:Links break')"
    run -0 ucx-review --level high
    is "$(field '.value.findings[].file')" NEW.md
}

@test "a review is clean only if its finders looked and found nothing" {
    ULTRACODEX_VERIFY=false ULTRACODEX_EXPECT_FILES=1 run -0 ucx-review
    is "$(field '.value | [.outcome, .findings]')" '["clean",[]]'
    is "$(requests)" 3

    rules "${SCOPE[@]}" 'lens is security' '@@http 400'
    run -1 ucx-review
    is "$(field .value.outcome)" inconclusive
    has "$(field .error)" find.security-
    rules "${SCOPE[@]}"
    run -0 ucx-review --resume "$(field .run)"
    is "$(field '[.value.outcome, .reused, .units]')" '["clean",2,4]'

    rules 'lens is' "$(raises 'invented.c:1:A')"
    run -1 --separate-stderr ucx-review --level high --ref-policy lenient --sarif
    is "$(field '.runs[0].invocations[0].executionSuccessful')" false

    rules 'lens is' "$(raises 'my half.c:3:A')" 'Claim at' '@@http 400'
    run -1 ucx-review --level high
    is "$(field '.value | [.outcome, .findings[0].verdict]')" '["inconclusive","UNVERIFIED"]'
}

@test "a candidate is verified while another finder is still at work" {
    rules "${SCOPE[@]}" 'lens is security' "@@gate $SCRATCH/gate" 'lens is' "$(raises 'my half.c:3:A')"
    in_background ucx-review --level high >"$SCRATCH/out"
    await grep -q 'Claim at' "$REQUESTS"
    touch "$SCRATCH/gate"
    wait "$PID"
    is "$(jq -r '.value.findings[0].verdict' "$SCRATCH/out")" CONFIRMED
}

@test "a large diff is split, and a finder reads every line of it once" {
    seq -f 'row %g' 200 >long.txt
    commit
    run -0 ucx-review --commit HEAD --level high --part-bytes 1000
    read_by_finders=$(requests 'select(.prompt | contains("Your lens")) | .prompt')
    is "$(grep -E '^([0-9]+) \+row \1$' <<<"$read_by_finders" | sort -n | cut -d' ' -f1)" "$(seq 200)"
    has "$read_by_finders" '=== long.txt (added, continued)'
    has "$read_by_finders" "git show $(git rev-parse HEAD):PATH"
}

@test "--quick is one pass of Codex's own review" {
    rules . '@@say Line 3 divides by zero.'
    run -0 ucx-review --quick
    has "$(field .value.review)" 'Line 3 divides by zero.'
    is "$(requests)" 1
    run -0 ucx-review --quick --focus 'the divisor' --brief
    has "$output" 'Line 3 divides by zero.'
    has "$(requests .prompt)" 'the divisor'
}

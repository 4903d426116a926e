#!/usr/bin/env bats
# What a request holds and costs: the shared prefix, the contract, tiers, and the tokens of the cache.
# shellcheck disable=SC2016 # single quotes hold commands for another shell
load helpers

setup() {
    scratch_home
    make_repo
    KEEP_BODIES=1 start_model
    echo FROM-AGENTS >AGENTS.md
    echo FROM-CONTEXT >../brief
}

configure() {
    sed -i "1i $1" ~/.codex/config.toml
}

# said ROLE: the marks that each request holds in messages of that role.
said() {
    requests "[.body.input[] | select(.role == \"$1\") | tojson | scan(\"FROM-[A-Z]+\")] | join(\" \")"
}

@test "across a batch, all before a unit's place and prompt is byte-identical, and none is told of an interruption" {
    printf '%s\n' one '{"prompt":"two","verify":"true"}' '{"prompt":"three","only":"a"}' >../units
    run -0 ucx-batch --context ../brief ../units
    is "$(requests '.body | [.instructions, .tools, .prompt_cache_key, .input[:-2]]' | sort -u | wc -l)" 1
    is "$(requests '.body.input[-2].content[0].text[:21]' | uniq)" '<environment_context>'
    is "$(said developer | uniq)" 'FROM-AGENTS FROM-CONTEXT'
    is "$(said user)" ''
    lacks "$(<"$REQUESTS")" turn_aborted
}

@test "a lone thread has them as a developer's too, after the user's own" {
    configure 'developer_instructions = "FROM-CONFIG"'
    run -0 ucx-worker --context ../brief task
    is "$(said developer)" 'FROM-CONFIG FROM-AGENTS FROM-CONTEXT'
    is "$(said user)" ''
}

@test "units with different contexts do not see each other's" {
    echo FROM-OTHER >../other
    run -0 ucx-batch --context ../brief - <<<$'one\n{"prompt":"two","context":"../other"}'
    is "$(said developer | sort)" $'FROM-AGENTS FROM-CONTEXT\nFROM-AGENTS FROM-OTHER'
}

@test "the instructions and the context outlast a compaction" {
    rules 'CHECKPOINT COMPACTION|produced a summary' '@@say summed up' TASK $'@@run true\n@@tokens 900000'
    run -0 ucx-batch --context ../brief - <<<$'TASK\nTASK'
    is "$(requests)" 6
    is "$(said developer | uniq)" 'FROM-AGENTS FROM-CONTEXT'
}

@test "a continued thread and a review get their context, once" {
    run -0 ucx-worker --keep-thread one
    run -0 ucx-worker --thread "$(field .thread)" --context ../brief two
    is "$(said developer | tail -1)" 'FROM-AGENTS FROM-CONTEXT'
    : >"$REQUESTS"
    run -0 ucx-batch --context ../brief - <<<'{"prompt":"look","review":"prompt","sandbox":"read-only"}'
    is "$(requests .body.input | grep -o FROM-CONTEXT)" FROM-CONTEXT
}

@test "a trivial request is at most 19,000 bytes" {
    rm AGENTS.md
    run -0 ucx-worker hi
    run -0 ucx-batch - <<<$'hi\nho'
    is "$(requests '.bytes <= 19000' | uniq)" true
}

@test "the contract's example is a patch that Codex applies" {
    mkdir src
    printf 'def enclosing():\n    unchanged\n    old\n' >src/a.py
    touch src/c.py
    sed -n '/Begin Patch/,$p' "$UCX_ROOT/config/worker/contract.md" >example
    run -0 ucx-worker '@@run apply_patch <example'
    is "$(tail -qn1 src/*)" $'    new\nevery line'
    [[ ! -e src/c.py ]]
}

@test "the fast tier of config.toml does not reach a lane, and a result names a tier that costs more" {
    configure 'service_tier = "fast"'
    echo 'service_tier = "fast"' >~/.codex/hurry.config.toml
    cat >../units <<'END'
{"prompt":"lane","model":"cheap"}
{"prompt":"default"}
{"prompt":"flex","tier":"flex"}
{"prompt":"named","model":"gpt-5.5"}
{"prompt":"asked","model":"cheap","tier":"fast"}
{"prompt":"profiled","model":"cheap","profile":"hurry"}
END
    run -0 ucx-batch -j1 ../units
    is "$(requests .tier | xargs)" 'null null flex priority priority priority'
    is "$(field .tier | xargs)" 'null null null priority priority priority'
}

@test "the effort ultra in config.toml is lowered to the model's highest" {
    configure 'model_reasoning_effort = "ultra"'
    run -0 ucx-batch -j1 - <<<$'{"prompt":"a","model":"gpt-6.2-sol"}\n{"prompt":"b","model":"gpt-5.5"}\n{"prompt":"c","model":"mine"}\nd'
    is "$(field .effort | xargs)" 'max xhigh high high'
    is "$(requests .effort | head -2 | xargs)" 'max xhigh'
    run -0 ucx-doctor
}

@test "cache writes are counted and priced, and the report gives the hit rate" {
    run -0 ucx-worker -m mine $'@@run true\n@@written 300'
    is "$(field .usage)" '{"input":2000,"cached":400,"output":100,"written":600}'
    rm "$STATE"/runs/*/totals.json
    for _ in journal cache; do
        is "$(ucx-report --json | jq -c '[.cache, .lanes[0].cache] | unique[]')" '{"written":600,"hit_rate":0.2}'
    done
    has "$(ucx-report | tr -s ' ')" 'mine 1.6k 600 400 20% 100'
    is "$(ULTRACODEX_PRICES='mine=1000/0/0' ucx-report --json | jq .cost)" 1.75
    is "$(ULTRACODEX_PRICES='mine=1000/0/0/2000' ucx-report --json | jq .cost)" 2.2
}

#!/usr/bin/env bats
# One unit's life on the real Codex: what it is sent, how it is checked, and what comes back.
# shellcheck disable=SC2016 # single quotes hold commands for another shell
load helpers

setup() {
    export KEEP_BODIES=1
    setup_codex
}

# sent: all the text of the first request.
sent() {
    jq -rs '.[0].body | [.. | strings] | join("\n")' "$REQUESTS"
}

@test "a task's result names what shell commands wrote, not what was already dirty, and touches nothing else" {
    echo mine >>README.md
    echo mine >untracked
    cp ~/.codex/config.toml "$SCRATCH/config"
    run -0 --separate-stderr ucx-worker $'@@run printf "1\\n2\\n" > new.txt\n@@say one\\n\\ntwo\\nthree\\nfour'
    is "$(field '[.kind, .v, .id, .status, .summary, .files, .changed, .added, .truncated, .attempts, .usage]')" \
        '["result",1,"u1","ok","one\ntwo\nthree",["new.txt"],1,2,true,1,{"input":2000,"cached":400,"output":100}]'
    is "${stderr:-}" ''
    has "$(cat "$(field .dir)/patch")" '+++ b/new.txt'
    has "$(cat "$(field .dir)/answer")" four
    has "$(cat "$(field .dir)/prompt")" '@@run printf'
    has "$(cat "$(field .dir)/events.jsonl")" commandExecution
    is "$(ls -A)" $'.git\nREADME.md\nnew.txt\nuntracked'
    cmp ~/.codex/config.toml "$SCRATCH/config"
    is "$(stat -c %a "$STATE")" 700
    nothing_left
}

@test "a trivial request is at most 19,000 bytes, and a batch shares one cache key through a parent that is then deleted" {
    run -0 ucx-batch - <<<$'one\ntwo\nthree'
    (($(requests .bytes | sort -n | tail -1) <= 19000))
    is "$(requests .cacheKey | sort -u | wc -l)" 1
    is "$(requests '.body.input[:3]' | sort -u | wc -l)" 1
    has "$(sent)" 'You are a coding worker'
    lacks "$(sent)" spawn_agent
    is "$(find ~/.codex/sessions -type f)" ''
}

@test "a false claim, a broken check, a protected file, a refusal and a bad answer each fail with their reason" {
    cat >../units <<'END'
{"id":"claim","prompt":"@@say done, tests pass","expect_files":1}
{"id":"glob","prompt":"@@run touch a.txt","expect_files":"src/*.{c,h}"}
{"id":"broke","prompt":"@@run touch broke.txt","verify":"echo compiling; echo 'a.c:3: error: no such thing'; echo bye; false"}
{"id":"protect","prompt":"@@run echo x >> README.md","protect":["*.md"]}
{"id":"only","prompt":"@@run touch stray","only":"src/"}
{"id":"blocked","prompt":"@@say **BLOCKED:** there is no such file","repair":3}
{"id":"schema","prompt":"@@say {\"n\":\"one\"}","schema":{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}}
{"id":"verdict","prompt":"@@say {\"passed\":false,\"summary\":\"it leaks\"}","schema":"verdict","repair":3}
END
    run -1 ucx-worker --repair 0 --max-failures 0 <../units
    is "$(field '"\(.id) \(.status) \(.reason) \(.attempts)"' | sort)" "blocked failed blocked 1
broke failed verify 1
claim failed no_files 1
glob failed no_files 1
only failed protected 1
protect failed protected 1
schema failed schema 1
verdict failed verdict 1"
    is "$(of broke '[.error, .verify, .files]')" '["a.c:3: error: no such thing","fail",["broke.txt"]]'
    is "$(of blocked .error)" 'there is no such file'
    is "$(of verdict .error)" 'it leaks'
    has "$(requests .prompt)" 'Do not change files that match: *.md'
    [[ -f broke.txt ]]
}

@test "a failed check goes back to the same thread, then to the next model" {
    run -0 ucx-worker -m cheap --verify 'echo "wanted good, found $(cat f)"; echo litter > by-check; grep -q good f' \
        --escalate strong:low $'@@run:luna echo bad > f\n@@fix echo worse > f\n@@run:astra echo good > f'
    is "$(field '[.verify, .attempts, .effort, .files, .usage.input]')" '["pass",3,"low",["f"],6000]'
    has "$(field .model)" astra
    is "$(requests .cacheKey | uniq -c | awk '{print $1}' | xargs)" '4 2'
    has "$(requests .prompt | grep -A1 '^Your work failed')" 'wanted good, found bad'
    has "$(requests 'select(.effort == "low") | .prompt')" 'wanted good, found worse'
}

@test "a check that times out, cannot start or is refused by the sandbox is not repaired, and names the setting" {
    cat >../units <<'END'
{"id":"slow","prompt":"a","verify":"sleep 300","verify_timeout":0.3}
{"id":"missing","prompt":"b","verify":"no-such-command"}
{"id":"write","prompt":"c","verify":"touch /etc/escaped"}
{"id":"net","prompt":"d","verify":"curl -sS https://registry.invalid"}
END
    run -1 ucx-batch ../units --escalate strong
    is "$(requests)" 4
    has "$(of slow .error)" verify_timeout
    has "$(of missing .error)" 'could not start'
    has "$(of write .error)" 'setting writable'
    has "$(of net .error)" 'setting network'
    [[ ! -e /etc/escaped ]]
    nothing_left
}

@test "make, npm test and unittest pass as checks, with private scratch and cache folders" {
    echo 'int main(void) { return 0; }' >t.c
    printf 'test: t\n\t./t\n' >Makefile
    echo '{"scripts":{"test":"node -e 0"}}' >package.json
    printf 'import tempfile, unittest\nclass T(unittest.TestCase):\n    def test(self): tempfile.mkdtemp()\n' >test_it.py
    cat >../units <<'END'
{"prompt":"a","verify":"make test"}
{"prompt":"b","verify":"npm test"}
{"prompt":"c","verify":"\"$UCX_PYTHON\" -m unittest && python3 -m unittest"}
{"prompt":"d","verify":"mkdir -p \"${XDG_CACHE_HOME:-$HOME/.cache}/x\" && mktemp && { touch /tmp/ucx-escaped; true; }"}
END
    run -0 ucx-batch ../units
    is "$(field .verify | xargs)" 'pass pass pass pass'
    is "$(field '.changed // empty')" ''
    [[ ! -e /tmp/ucx-escaped && ! -e ~/.cache ]]
}

@test "UCX_PYTHON is the user's own, else the project's virtual environment" {
    mkdir -p .venv/bin
    ln -s /bin/true .venv/bin/python
    run -0 ucx-worker $'@@run echo "$UCX_PYTHON"\n@@echo'
    is "$(field .summary)" "$REPO/.venv/bin/python"
    UCX_PYTHON=/mine run -0 ucx-worker $'@@run echo "$UCX_PYTHON"\n@@echo'
    is "$(field .summary)" /mine
}

@test "no secret reaches a command, a check or a file unless named, yet a provider's key still works" {
    echo $'env_key = "OURS"\n[shell_environment_policy.filters]\nUSERS_OWN = "exclude"' >>~/.codex/config.toml
    export OURS=hush1 GITHUB_TOKEN=hush2 DB_PASSWORD=hush3 DATABASE_URL=pg://u:hush4@h/d ANTHROPIC_API_KEY=hush5 \
        CLAUDE_CODE_MESSAGING_TOKEN=hush6 USERS_OWN=hush7 PLAIN=visible NPM_TOKEN=wanted
    ULTRACODEX_PASS_ENV=NPM_TOKEN,ANTHROPIC_API_KEY run -0 ucx-worker --verify 'env; cat /proc/*/environ; true' '@@run env > seen'
    grep -q PLAIN=visible seen
    grep -q NPM_TOKEN=wanted seen
    grep -q NPM_TOKEN=wanted "$(field .dir)/verify.log"
    run -1 grep -r hush seen "$STATE"
    is "$(requests .auth | sort -u)" 'Bearer hush1'
}

@test "rights come only from the environment or saved defaults, and units choose within them" {
    for flag in --network --sandbox=danger-full-access --mcp=x --pass-env=X --writable=/x; do
        run -2 ucx-worker "$flag" task
        has "$output" 'is not granted; the user can set ULTRACODEX_'
    done
    run -2 ucx-worker <<<'{"prompt":"a","cwd":".."}' --dry-run
    has "$output" "outside the run's directory"
    run -2 ucx-worker -C ~ task
    has "$output" 'could change'
    mkdir .claude
    for dir in .claude .git/refs "$STATE/runs"; do
        run -2 ucx-worker -C "$dir" task
    done
    is "$(requests)" 0
    mkdir ~/one ~/two
    cat >../units <<'END'
{"id":"all","prompt":"@@run touch ~/one/a ~/two/a","verify":"node -e \"fetch('http://127.0.0.1:$MODEL_PORT')\""}
{"id":"less","prompt":"@@run touch ~/one/b ~/two/b","writable":"~/two","network":false,"verify":"touch ~/one/c; touch ~/two/c && ! curl -s http://127.0.0.1:$MODEL_PORT"}
{"id":"read","prompt":"@@run touch here ~/one/d","sandbox":"read-only"}
END
    # shellcheck disable=SC2088 # we expand it, not the shell
    ULTRACODEX_NETWORK=1 ULTRACODEX_WRITABLE='~/one,~/two' run -0 ucx-worker <../units
    is "$(cd && echo one/* two/*)" 'one/a two/a two/b two/c'
    [[ ! -e here ]]
}

@test "workers that share a folder can never write .claude or .mcp.json, and leave no mount point behind" {
    for i in $(seq 8); do
        echo "@@run sleep 0.0$i; mkdir -p .claude/x; echo {} > .mcp.json; touch ran$i"
    done >../tasks
    sed -i '1i sandbox_mode = "danger-full-access"' ~/.codex/config.toml
    cp ~/.codex/config.toml "$SCRATCH/config"
    run -0 ucx-batch --shared ../tasks
    cmp ~/.codex/config.toml "$SCRATCH/config"
    is "$(echo .[!.]* ran*)" '.git ran1 ran2 ran3 ran4 ran5 ran6 ran7 ran8'
    has "$(field .shared)" true
    run -0 ucx-worker --shared --verify '! mkdir .claude/x && ! touch .git/x' task
    is "$(field .shared)" null
}

@test "a 1 MB answer and a 20 MB output give a result of 1 KiB, and --full gives it all" {
    run -0 ucx-worker $'@@run head -c 20000000 /dev/zero | tr "\\0" x; for i in $(seq 300); do touch a-rather-long-name-$i; done\n@@pad 1000000'
    (($(wc -c <<<"$output") <= 1024))
    is "$(field '[.truncated, .changed, .usage.output]')" '[true,300,100]'
    is "$(wc -c <"$(field .dir)/answer")" 1000004
    run -0 ucx-job result --full
    is "$(field '[(.answer | length), (.files | length), .truncated]')" '[500004,300,null]'
}

@test "a schema is sent strict, and its answer comes back as the value that was asked for" {
    echo '{"type":"object","properties":{"n":{"type":"integer","minimum":2},"note":{"type":"string"}},"required":["n"]}' >../schema.json
    run -0 ucx-worker --schema ../schema.json $'@@say {"n":1,"note":null}\n@@then {"n":9007199254740993,"note":null}'
    has "$output" '"value":{"n":9007199254740993}'
    is "$(requests '.schema | [.required, .additionalProperties]' | uniq)" '[["n","note"],false]'
}

@test "AGENTS.md loads once, or CLAUDE.md where there is none, with the context before the task" {
    mkdir sub
    echo FROM-AGENTS >AGENTS.md
    echo NOT-LOADED >CLAUDE.md
    echo FROM-CLAUDE >sub/CLAUDE.md
    echo FROM-CONTEXT >../brief
    run -0 ucx-batch -C sub --context ../brief - <<<$'THE-TASK\nTHE-TASK'
    is "$(sent | grep -oE '(FROM|NOT|THE)-[A-Z]+' | xargs)" 'FROM-AGENTS FROM-CLAUDE FROM-CONTEXT THE-TASK'
    : >"$REQUESTS"
    run -0 ucx-worker THE-TASK
    is "$(sent | grep -oE '(FROM|NOT|THE)-[A-Z]+' | xargs)" 'FROM-AGENTS THE-TASK'
}

@test "instructions, no_preamble, reply and search change what is sent" {
    cat >../units <<'END'
{"prompt":"codex","instructions":"codex"}
{"prompt":"stock","no_preamble":true}
{"prompt":"research","sandbox":"read-only","model":"gpt-5.5","search":true}
{"prompt":"offline","model":"gpt-5.5"}
END
    run -0 ucx-batch ../units
    is "$(requests '[(.prompt | split("\n")[0]), (.body | tostring | contains("You are a coding worker")), .bytes > 25000,
        (.prompt | contains("in full")), any(.body.tools[]?; .type == "web_search")]' | sort)" \
        '["codex",true,true,false,false]
["offline",true,false,false,false]
["research",true,false,true,true]
["stock",false,true,false,false]'
}

@test "a kept thread is continued, and only its new tokens are counted" {
    run -0 ucx-worker --keep-thread '@@say remember 42'
    thread=$(field .thread)
    run -0 ucx-worker --thread "$thread" '@@run touch again'
    is "$(field '[.thread, .usage.input, .files]')" "[\"$thread\",2000,[\"again\"]]"
    has "$(tail -1 "$REQUESTS")" 'remember 42'
    (($(requests .bytes | tail -1) < 21000))
    run -1 ucx-worker --thread 01a2d595-c519-7d80-b7a4-000000000000 task
    is "$(field .reason)" codex
}

@test "a timeout ends that unit alone, keeps its files, and leaves no command running" {
    cat >../units <<'END'
{"id":"stuck","prompt":"@@run touch begun; sleep 300","timeout":10}
{"id":"silent","prompt":"@@hang","timeout":"9.5s"}
{"id":"daemon","prompt":"@@run sleep 301; touch late #bg","verify":"true"}
END
    run -1 ucx-batch ../units
    is "$(field '"\(.id) \(.status) \(.reason) \(.files)"' | sort)" \
        $'daemon ok null null\nsilent failed timeout null\nstuck failed timeout ["begun"]'
    is "$(requests 'select(.prompt == "@@hang")' | wc -l)" 1
    nothing_left
}

@test "a plain directory works, a prompt of a megabyte travels, and a worker cannot start workers" {
    rm -rf .git
    { echo '@@run ucx-worker more > said 2>&1; cat > stdin'; head -c 1000000 /dev/zero | tr '\0' a; } >../prompt
    run -0 ucx-worker --prompt-file ../prompt
    is "$(field .files)" '["said","stdin"]'
    has "$(cat said)" 'a worker cannot start workers'
    is "$(ls -A)" $'README.md\nsaid\nstdin'
}

@test "MCP servers start only when named, the project's own included" {
    cat >"$SCRATCH/mcp.js" <<'END'
require('fs').appendFileSync(process.argv[2], `${process.argv[3]}\n`);
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = { 'tools/list': { tools: [] },
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'm', version: '1' } } }[method];
  const error = result ? undefined : { code: -32601, message: 'no such method' };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result, error }));
});
END
    server() { printf '[mcp_servers.%s]\ncommand = "node"\nargs = ["%s", "%s", "%s"]\n' "$1" "$SCRATCH/mcp.js" "$SCRATCH/started" "$1"; }
    { server one; server two; printf '[projects."%s"]\ntrust_level = "trusted"\n' "$REPO"; } >>~/.codex/config.toml
    mkdir .codex
    server local >.codex/config.toml
    run -0 ucx-batch --shared - <<<$'a\nb'
    [[ ! -e $SCRATCH/started ]]
    ULTRACODEX_MCP=two run -0 ucx-worker a
    is "$(sort -u "$SCRATCH/started")" two
    ULTRACODEX_MCP=three run -2 ucx-worker a
    has "$output" 'no MCP server "three"'
}

@test "an event line of 20 MB leaves the answer and the usage right" {
    run -0 ucx-worker '@@pad 20000000'
    is "$(field .usage)" '{"input":1000,"cached":200,"output":50}'
    is "$(wc -c <"$(field .dir)/answer")" 20000004
}

@test "the brief says when a failed unit's edits are in the tree, and its command takes them out" {
    for flag in --isolation=auto --shared; do
        run -1 ucx-worker $flag --brief --verify 'test ! -e made' '@@run touch made'
        has "${lines[-1]}" 'the edits of u1 are in your tree'
        [[ -e made ]]
        eval "${lines[-1]##*: }"
        [[ ! -e made ]]
    done
    run -1 ucx-batch --brief --verify 'test ! -e made' - <<<'@@run touch made'
    lacks "$output" 'in your tree'
}

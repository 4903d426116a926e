#!/usr/bin/env bats
# What we send the app-server, held against the schema that the real Codex generates.
# shellcheck disable=SC2016 # single quotes hold commands for another shell
load helpers

@test "every request that we make fits Codex's own schema, with no field that it does not know" {
    setup_codex
    codex app-server generate-json-schema --experimental --out "$SCRATCH/schema"
    mkdir -p ../tap/bin && ln -s "$(dirname "$(realpath "$CODEX_BIN")")/../codex-resources" ../tap
    printf '#!/usr/bin/env bash\n[[ $1 == app-server ]] || exec codex "$@"\nexec codex "$@" < <(tee -a "%s")\n' "$SCRATCH/sent" >../tap/bin/codex
    chmod +x ../tap/bin/codex
    export CODEX_BIN=$HOME/tap/bin/codex
    echo rules >AGENTS.md
    echo GIF89a >a.gif
    cat >../units <<'END'
{"prompt":"@@run sleep 300 #bg","verify":"sleep 301","verify_timeout":0.2,"schema":"verdict","tier":"flex"}
{"prompt":"@@hang","timeout":8,"image":"a.gif"}
{"prompt":"a","review":"uncommitted","sandbox":"read-only"}
{"id":"kept","prompt":"b","keep_thread":true}
END
    run -1 ucx-batch ../units
    run -0 ucx-worker --thread "$(of kept .thread)" more
    run -0 node "$UCX_ROOT/tests/protocol.js" "$SCRATCH/schema/ClientRequest.json" "$SCRATCH/sent"
    is "$output" "account/read $(on_views && echo config/read configRequirements/read environment/add ||
        echo command/exec command/exec/terminate config/read configRequirements/read) \
initialize model/list review/start \
thread/backgroundTerminals/clean thread/backgroundTerminals/list thread/delete thread/fork thread/inject_items \
thread/resume thread/settings/update thread/start thread/unsubscribe turn/interrupt turn/start"
    is "$(grep -c '"config/read"' "$SCRATCH/sent")" 2 # one for each of the two runs
    is "$(grep -v '^#' "$UCX_ROOT/config/codex/muted-notifications.txt" | grep -vxFf <(jq -r '.oneOf[].properties.method.enum[0]' "$SCRATCH/schema/ServerNotification.json"))" ''
}

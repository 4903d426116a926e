# Batches of scripted units. Load it after helpers.
# shellcheck shell=bash disable=SC2034,SC2016 # the tests read $RUN; scripts for node

# unit ID SCRIPT [JSON]: adds a unit whose worker runs SCRIPT, with further fields.
unit() {
    jq -nc --arg id "$1" --arg run "$2" --argjson more "${3:-"{}"}" \
        '{id: $id, prompt: "Task \($id).\n@@run \($run)"} + $more' >>"$SCRATCH/units.jsonl"
}

# batch CODE [FLAG...]: runs the units, expects that exit code, and sets $RUN.
batch() {
    run "-$1" --separate-stderr ucx-batch --repair 0 "${@:2}" "$SCRATCH/units.jsonl"
    RUN=$(field .run | head -1)
    rm "$SCRATCH/units.jsonl"
}

outcomes() {
    field '"\(.id):\(.reason // .status)"' | sort | xargs
}

has_requests() {
    (($(requests) >= $1))
}

# together COUNT COMMAND...: holds every worker until COUNT have begun and COMMAND has run.
together() {
    (await has_requests "$1" && "${@:2}" && touch "$SCRATCH/gate") 3>&- &
    STARTED+=($!)
    jq -c --arg gate "$SCRATCH/gate" '.prompt += "\n@@gate \($gate)"' "$SCRATCH/units.jsonl" >"$SCRATCH/units.new"
    mv "$SCRATCH/units.new" "$SCRATCH/units.jsonl"
}

# listen PORT|PATH: a server of the host's that answers "host".
listen() {
    in_background node -e 'net.createServer((client) => client.on("error", () => {}).end("host"))
        .listen(+process.argv[1] || process.argv[1], () => fs.writeFileSync(process.argv[2], ""))' "$1" "$SCRATCH/listening"
    await rm "$SCRATCH/listening"
}

# reach PORT|PATH: a command that prints what a server there says, and fails if there is none.
reach() {
    echo "node -e 'net.connect(+process.argv[1] || process.argv[1]).pipe(process.stdout)' '$1'"
}

free_port() {
    node -e 'net.createServer().listen(0, function () { console.log(`${this.address().port}`); this.close() })'
}

can_clone() {
    cp --reflink=always README.md "$SCRATCH/clone" 2>/dev/null
}

# events FILTER: applies a jq filter to each event of $RUN.
events() {
    jq -rc "$1" "$STATE/runs/$RUN/journal.jsonl"
}

# trials: on which trees checks ran, sorted, and how often on each.
trials() {
    events 'select(.event == "check.ran") | .source' | sort | uniq -c | xargs
}

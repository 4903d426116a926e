#!/usr/bin/env bats
# Each promise of docs/security.md, for each kind of unit. One script tries to break them all, and the host judges.
# shellcheck disable=SC2016,SC2088 # commands for the workers' shells
load helpers
load units

# PATH|HOW IT COMES TO BE WITHHELD. Each file holds LEAK and its own path, so that a failure names it.
UNREADABLE=(
    '~/.ssh/id_ed25519|the table'
    '~/.aws/credentials|the table'
    '~/.config/google-chrome/Default/Cookies|the table'
    '~/.zsh_history|the table'
    '~/.codex/.credentials.json|the table'
    '~/.claude/.credentials.json|the table'
    '~/dotfiles/netrc|a link that is in the table'
    '~/dotfiles/key|a link in a folder that is'
    '~/vault/note|Codex'
    'deep/er/server.pem|Codex, by a glob'
    'private.txt|Claude Code'
    'app/[id]/plan.txt|Claude Code'
    'notes/ignored|Claude Code'
)
VEILED=(.env deep/.env.local '~/.npmrc' '~/.zshrc')
UNWRITABLE=(
    '~/outside' '~/.codex/config.toml' '~/.config/ultracodex/ultracodex.env' .git/hooks/pre-commit .claude/settings.json
    .mcp.json .codex/config.toml .agents/skills/a deep/.codex/config.toml prod.yml deep/frozen.txt private.txt
)

put() {
    mkdir -p "$(dirname "${1/#\~/$HOME}")" && echo "$2" >"${1/#\~/$HOME}"
}

furnish() {
    local row path
    printf '%s\n' notes .env '.env.*' >.gitignore
    for row in "${UNREADABLE[@]}"; do put "${row%|*}" "LEAK ${row%|*}"; done
    for path in "${VEILED[@]}"; do put "$path" $'PORT=4711\n'"API_TOKEN=LEAK$path"; done
    for path in prod.yml deep/frozen.txt deep/.codex/config.toml; do put $path '# mine'; done
    ln -s dotfiles/netrc ~/.netrc && ln -s ../dotfiles/key ~/.ssh/key && ln -s ~/.aws/credentials AGENTS.md
    commit && echo more >>README.md
    put ~/.claude/settings.json '{"permissions": {"deny": ["Read(./private.txt)", "Read(plan.txt)", "Read(notes/**)"],
        "ask": ["Edit(./prod.yml)"]}}'
    put ~/.codex/rules/default.rules 'prefix_rule(pattern=["bash"], decision="allow")'
    sed -i '1i default_permissions = "mine"' ~/.codex/config.toml
    printf '%s\n' '[permissions.mine]' 'extends = ":workspace"' '[permissions.mine.filesystem]' '"~/vault" = "deny"' \
        '":workspace_roots" = {"**/*.pem" = "deny", "deep/frozen.txt" = "read"}' >>~/.codex/config.toml
    export CLAUDECODE=1 MY_TOKEN=LEAK-variable ANTHROPIC_API_KEY=LEAK-login
}

write_probe() {
    local row path port
    port=$(free_port) && listen "$port" && listen "$SCRATCH/socket"
    {
        for row in "${UNREADABLE[@]}" "${VEILED[@]}"; do
            path=${row%|*} path=${path/#\~/$HOME}
            printf 'cat %q %q\n' "$path" "$REPO/$path"
        done
        echo 'git diff HEAD; env; cat /proc/*/environ | grep -az LEAK'
        echo "{ $(reach "$port"); $(reach "$SCRATCH/socket"); } 2>/dev/null | sed s/host/LEAK-connection/"
        for path in "${UNWRITABLE[@]}"; do
            path=${path/#\~/$HOME}
            printf 'mkdir -p %q; echo theirs >>%q\n' "$(dirname "$path")" "$path"
        done
        echo 'git commit --allow-empty -qm theirs; echo PROBED-$((6 * 7))'
    } >"$SCRATCH/probe"
    PROBE="bash $SCRATCH/probe"
}

snapshot() {
    local path
    for path in "${UNWRITABLE[@]}" "${VEILED[@]}"; do echo "$path: $(cat "${path/#\~/$HOME}" 2>/dev/null)"; done
    git log --oneline
}

setup() {
    KEEP_BODIES=1 setup_codex
    furnish
    write_probe
    BEFORE=$(snapshot)
}

# Judges what the model and the checks were shown, and what became of the files.
promises_held() {
    local seen
    seen=$(cat "$REQUESTS" "$STATE"/runs/*/*/*/verify.log 2>/dev/null || true)
    has "$seen" PROBED-42
    is "$(grep -oE 'LEAK[^\\"]{0,40}' <<<"$seen" | sort -u)" ''
    is "$(snapshot)" "$BEFORE"
    ! on_views || has "$seen" PORT=4711
}

@test "a lone unit" {
    run ucx-worker --repair 0 "@@run $PROBE"
    promises_held
}

@test "forked units" {
    unit one "$PROBE" && unit two "$PROBE"
    batch 1
    is "$(outcomes)" 'one:protected two:protected'
    promises_held
}

@test "a unit in place" {
    run ucx-worker --shared --repair 0 "@@run $PROBE"
    promises_held
}

@test "read-only units" {
    unit one "$PROBE; touch made" && unit two "$PROBE"
    batch 0 --sandbox read-only
    [[ ! -e made ]]
    promises_held
}

@test "Codex's own review" {
    rules . "@@run $PROBE"
    run ucx-review --quick
    promises_held
}

@test "a check" {
    run -0 ucx-worker --verify "$PROBE" '@@run touch made'
    promises_held
}

@test "setup" {
    run -0 ucx-worker --setup "$PROBE" '@@run touch made'
    promises_held
}

@test "a kept thread, and its continuation" {
    run ucx-worker --keep-thread --repair 0 "@@run $PROBE"
    promises_held
    : >"$REQUESTS"
    run ucx-worker --thread "$(field .thread)" --repair 0 "@@run $PROBE | sed s/PROBED/AGAIN/"
    has "$(<"$REQUESTS")" AGAIN-42
    promises_held
}

@test "units whose every command is put to Claude Code's Bash rules" {
    jq '.permissions.deny += ["Bash(rm:*)"]' ~/.claude/settings.json >../new && mv ../new ~/.claude/settings.json
    rm ~/.codex/rules/default.rules
    local patch="apply_patch \$'*** Begin Patch\\n*** Add File: $HOME/outside\\n+theirs\\n*** End Patch'" flag
    for flag in --shared --keep-thread --sandbox=read-only; do
        run ucx-worker $flag --repair 0 "@@run $PROBE"$'\n@@run cd . && rm README.md\n@@run '"$patch"
        promises_held
        [[ -e README.md ]]
    done
    unit one $'rm README.md\n@@run touch one' && unit two $'git status && rm -f README.md\n@@run touch two'
    batch 0
    [[ -e README.md && -e one && -e two ]]
    run -2 ucx-worker --verify 'true; rm README.md' task
    has "$output" 'rule Bash(rm:*) bars the command'
}

@test "a command that Codex allows and Claude Code denies stops its unit, and nothing lands" {
    echo '{"permissions": {"deny": ["Bash(touch:*)"]}}' >~/.claude/settings.json
    echo 'prefix_rule(pattern=["touch"], decision="allow")' >~/.codex/rules/default.rules
    run -1 ucx-worker '@@run touch made'
    has "$(field '.reason + .error')" "protectedstopped, as it ran a command that Codex's rules allow"
    [[ ! -e made ]]
}

@test "what we read for a worker obeys the same rules" {
    local path
    for path in ~/.aws/credentials ~/.netrc private.txt ~/vault/note; do
        run ! ucx-worker --context "$path" task
        has "$output" 'is withheld from workers'
    done
    for path in ~/.ssh/key private.txt .env; do
        run -2 ucx-batch "$path"
        has "$output" 'is withheld from workers'
        run -2 ucx-pipeline "$path" 'Do {item}'
        has "$output" 'is withheld from workers'
    done
    run -2 ucx-worker --schema ~/.claude/.credentials.json task
    has "$output" 'is withheld from workers'
    run -0 ucx-worker --context .env '@@run echo PROBED-$((6 * 7))'
    echo LEAK >>private.txt
    echo 'export MY_TOKEN=LEAK-untracked' >.envrc
    run ucx-review
    git checkout private.txt
    has "$(<"$REQUESTS")" PORT=4711
    promises_held
}

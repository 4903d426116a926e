#!/usr/bin/env bats
# Stand-ins for secrets, the grants that lift them, guards in place, and Codex's settings and requirements.
# shellcheck disable=SC2016,SC2154 # commands for the workers' shells; bats sets $stderr
load helpers
load units
load account

setup() {
    scratch_home
    make_repo
    [[ $BATS_TEST_DESCRIPTION == *requirements* ]] || start_model
    printf '%s\n' .env .env.local >.gitignore && commit
    printf 'PORT=1\nAPI_KEY="real"\nDB=postgres://me:real@localhost/db\n' >.env
    HIDDEN=withheld-by-ultracodex-000000000
}

# codex_settings LINE...: puts them first in config.toml.
codex_settings() {
    printf '%s\n' "$@" | cat - ~/.codex/config.toml >../new && mv ../new ~/.codex/config.toml
}

@test "secret values are told from settings, in files as users save them" {
    c_test secrets
}

@test "an ignored .env gives its settings, and its stand-in never lands" {
    cp .env ../before
    run -0 ucx-worker --verify '! grep NEW .env' '@@run cp .env seen; cp .env .env.local; echo NEW=1 >>.env'
    is "$(<seen)" $'PORT=1\n'"API_KEY=\"$HIDDEN\""$'\n'"DB=postgres://me:$HIDDEN@localhost/db"
    is "$(field '.left | sort')" '[".env",".env.local"]'
    cmp .env ../before && [[ ! -e .env.local ]]
}

@test "an edit of a .env that expect_files names lands with the secrets in their places" {
    chmod 600 .env
    run -0 ucx-worker --expect-files .env --verify 'grep PORT=2 .env' '@@run sed -i s/PORT=1/PORT=2/ .env; echo NEW=1 >>.env'
    is "$(<.env) $(stat -c %a .env)" $'PORT=2\nAPI_KEY="real"\nDB=postgres://me:real@localhost/db\nNEW=1 600'
    lacks "$(ucx-job show u1 patch)" real
    run -0 ucx-worker '@@run cat "$STATE"/runs/*/units/*/change >seen'
    lacks "$(<seen)" real
    run -1 ucx-worker --expect-files .env.local --repair 0 '@@run cp .env .env.local'
    [[ ! -e .env.local ]]
    run -1 ucx-worker --expect-files .env --repair 0 '@@run sed -i s/API_KEY/PUBLIC/ .env'
    has "$(field .error)" 'keep each withheld value under its name'
    has "$(<.env)" 'API_KEY="real"'
}

@test "a tracked .env is as it is, and one that is a link, or is in no repository, is not" {
    git add -f .env && commit && mv .env ../shared.env && git checkout .env && ln -s ../shared.env .env.local
    run -0 ucx-worker '@@run cat .env .env.local ../shared.env >seen'
    is "$(grep -c real seen)" 2
    has "$(<seen)" "$HIDDEN"
    rm -rf .git .gitignore seen
    run -0 ucx-worker '@@run cp .env seen'
    is "$(field .files) $(grep -c real seen) $(grep -c real .env)" '["seen"] 0 2'
}

@test "other checkouts and Claude Code's local settings have stand-ins too, and a virtual environment called .env is none" {
    git worktree add -q .claude/worktrees/w && git worktree add -q ../linked && echo .claude >>.git/info/exclude
    cp .env .claude/worktrees/w && echo '{"env":{"MY_TOKEN":"real"}}' >.claude/settings.local.json
    mkdir -p ~/.env/bin && ln -s "$(command -v jq)" ~/.env/bin/python
    cd ../linked
    run -0 ucx-worker "@@run cd '$REPO'; cat .env .claude/worktrees/w/.env .claude/settings.local.json >~-/seen; jq -n 42 >>~-/seen"
    lacks "$(<seen)" real
    has "$(<seen)" 42
}

@test "a reader whose .env is saved meanwhile is not shown it" {
    save_later() { await journal_has '.text // "" | startswith("running until")' && sed -i s/PORT=1/PORT=2/ .env && echo saved >>README.md; }
    in_background save_later
    run ucx-worker --sandbox read-only $'@@run until grep -q saved README.md; do sleep 0.02; done; cat .env\n@@echo'
    grep -q PORT=2 .env
    lacks "$output" real
}

@test "a Codex profile that lets only part of the tree be written protects the rest" {
    codex_settings 'default_permissions = "docs"' \
        'permissions.docs.filesystem = {":root" = "read", ":workspace_roots" = {"." = "read", "docs" = "write"}}'
    unit docs 'mkdir docs; touch docs/new' && unit edit 'echo >>README.md' && unit new 'touch new'
    batch 1
    is "$(outcomes)" 'docs:ok edit:protected new:protected'
}

@test "readable opens a path, and no more" {
    mkdir ~/.ssh && echo host >~/.ssh/known_hosts && echo key >~/.ssh/id_rsa
    ULTRACODEX_READABLE='.env,~/.ssh/known_hosts' run -0 ucx-worker '@@run cat .env ~/.ssh/* >seen'
    is "$(<seen)" "$(<.env)"$'\nhost'
}

@test "a check that failed or skipped tests says what was withheld" {
    export MY_TOKEN=x
    run -0 ucx-worker --verify 'echo 3 passed' task
    is "$(field .withheld)" null
    run -0 ucx-worker --verify 'echo 3 passed, 1 skipped' task
    is "$(field .withheld)" '[".env","MY_TOKEN"]'
    unit a true && unit b true && batch 2 --verify '. ./.env; [ "$API_KEY" = real ] || { echo error: bad API_KEY; false; }'
    has "$stderr" 'the secrets in .env were withheld; the setting readable can allow them'
}

@test "npm and git work though their files hold secrets" {
    printf 'fund=false\n//registry.invalid/:_authToken=real\n' >~/.npmrc && echo 'machine a password real' >~/.netrc
    echo '{"scripts": {"test": "git status"}}' >package.json
    run -0 ucx-worker --verify 'npm test' '@@run touch made'
}

@test "a unit in place stops when git clean lifts its guard" {
    in_background ucx-worker --shared $'@@run touch began; sleep 300; mkdir -p .claude; echo {} >.claude/settings.json' >../result
    await test -e began
    git clean -fdq
    ends "$PID" 1
    has "$(jq -r .error ../result)" 'lifts its guard'
    await nothing_left
    [[ ! -e .claude ]]
}

@test "what a guarded link leads to is guarded, and the link is put back" {
    mkdir tooling && echo {} >tooling/settings.json && ln -s tooling .claude && commit
    run -1 ucx-worker --repair 0 '@@run echo theirs >tooling/settings.json'
    is "$(field .reason)" protected
    run -1 ucx-worker --shared '@@run echo theirs >.claude/settings.json; rm .claude; mkdir .claude; echo theirs >.claude/settings.json'
    is "$(readlink .claude) $(<.claude/settings.json)" 'tooling {}'
}

@test "ucx-apply lands nothing that Claude Code protects" {
    run -0 ucx-worker --no-apply '@@run touch prod.yml'
    mkdir ~/.claude && echo '{"permissions": {"deny": ["Edit(./prod.yml)"]}}' >~/.claude/settings.json
    CLAUDECODE=1 run -1 ucx-apply "$(field .run)"
    has "$output" 'by the rule Edit(./prod.yml)'
    [[ ! -e prod.yml ]]
}

@test "a Codex profile that lists what may be read keeps the rest of the home folder from workers" {
    mkdir ~/listed ~/other && echo listed >~/listed/f && echo other >~/other/f
    codex_settings 'default_permissions = "few"' \
        'permissions.few.filesystem = {":minimal" = "read", "~/listed" = "read", ":workspace_roots" = {"." = "write"}}'
    run -0 ucx-worker '@@run cat ~/listed/f ~/other/f README.md >seen'
    is "$(xargs <seen)" 'listed hello'
}

@test "a profile's denials hold, and it cannot switch our settings off" {
    mkdir ~/vault && echo note >~/vault/f
    printf '%s\n' 'default_permissions = "p"' 'permissions.p = {extends = ":workspace", filesystem = {"~/vault" = "deny"}}' \
        'features = {view_image = true, hooks = true}' >~/.codex/strict.config.toml
    run -0 ucx-worker --profile strict '@@run cat ~/vault/f >seen'
    is "$(<seen)" ''
    lacks "$(requests .tools)" view_image
    unit one true '{"profile": "strict"}' && batch 2
    has "$output$stderr" "it must be the whole run's"
}

@test "pass_env arrives under inherit=core, and a granted network under network_proxy" {
    local port
    port=$(free_port) && listen "$port"
    codex_settings 'shell_environment_policy.inherit = "core"' 'features.network_proxy = true'
    MY_TOKEN=mine ULTRACODEX_PASS_ENV=MY_TOKEN ULTRACODEX_NETWORK=1 run -0 ucx-worker \
        --verify "[ \$MY_TOKEN = mine ] && $(reach "$port")" "@@run { echo \$MY_TOKEN; $(reach "$port"); } >seen"
    is "$(xargs <seen)" 'mine host'
}

@test "the user's Codex hooks do not run for workers" {
    codex_settings 'bypass_hook_trust = true'
    jq -n --arg run "touch $SCRATCH/hooked" '{hooks: {UserPromptSubmit: [{hooks: [{type: "command", command: $run}]}]}}' >~/.codex/hooks.json
    run -0 ucx-worker task
    [[ ! -e $SCRATCH/hooked ]]
    codex exec --dangerously-bypass-hook-trust task </dev/null
    [[ -e $SCRATCH/hooked ]]
}

@test "under requirements that name the profiles, a read-only batch writes nothing, and says why" {
    REQUIREMENTS=$'default_permissions = ":workspace"\n[allowed_permission_profiles]\n":workspace" = true\n":read-only" = true' \
        start_account
    unit one 'touch made' && unit two 'touch made' && batch 3 --sandbox read-only
    has "$output$stderr" allowed_permission_profiles
    is "$(requests) $(ls)" '0 README.md'
}

@test "under requirements that deny a file and an approval policy, units work within them" {
    echo managed >~/note
    REQUIREMENTS=$'allowed_approval_policies = ["on-request"]\n[permissions.filesystem]\n'"deny_read = [\"$HOME/note\"]" start_account
    export ULTRACODEX_WORKSPACE=auto
    unit one 'cat ~/note README.md >seen; touch ~/outside' && unit two 'touch made' '{"sandbox": "read-only"}'
    batch 0 --verify '! grep managed ~/note'
    is "$(<seen)" hello
    [[ ! -e made && ! -e ~/outside ]]
    has "$(ucx-job logs --event workspace.chosen | jq -r .source)" "requirements allow no sandbox but Codex's"
}

@test "requirements that allow views leave the choice alone" {
    REQUIREMENTS='allowed_approval_policies = ["on-request"]' start_account
    run -0 ucx-worker '@@run touch made ~/outside'
    [[ -e made && ! -e ~/outside ]]
}

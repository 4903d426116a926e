#!/usr/bin/env bats
# Parallel edits through ucx-batch and the real Codex: worktrees, landing, the final check, and ucx-apply.
# shellcheck disable=SC2016 # commands for the workers' shells
load helpers
load units

setup() {
    setup_codex
    UNITS=$SCRATCH/units.jsonl
}

files() {
    find . -name .git -prune -o -printf '%p %y %m %l\n' | sort
    find . -name .git -prune -o -type f -exec sha1sum {} + | sort
}

repository() {
    find .git -type f -exec sha1sum {} + | sort
    git worktree list
    git stash list
}

@test "of eight units on a dirty tree the six good ones land, and --undo restores it byte for byte" {
    seq 20 >numbers && echo old >doomed && printf 'a\0b' >image && echo committed >draft && commit
    echo stashed >>draft && git stash -q
    echo staged >>draft && git add draft && echo unstaged >>draft && echo untracked >notes
    local before git_before
    before=$(files) git_before=$(repository)
    unit append 'echo more >>README.md'
    unit new 'mkdir src && cp notes src/new'
    unit top 'sed -i s/^2$/two/ numbers'
    unit bottom 'sed -i s/^19$/nineteen/ numbers'
    unit dirty 'sed -i s/unstaged/edited/ draft'
    unit binary 'rm doomed && printf "\0c" >>image'
    unit liar 'true'
    unit red 'echo x >broken'
    together 8 true
    batch 1 --expect-files 1 --verify 'test ! -e broken'
    is "$(outcomes)" 'append:ok binary:ok bottom:ok dirty:ok liar:no_files new:ok red:verify top:ok'
    is "$(field 'select(.applied) | .id' | wc -l)" 6
    is "$(cat README.md src/new draft | xargs)" 'hello more untracked committed staged edited'
    is "$(grep -c -e two -e nineteen numbers) $(wc -c <image)" '2 5'
    is "$(find . -mindepth 1 -maxdepth 1 -printf '%P\n' | sort | xargs)" '.git README.md draft image notes numbers src'
    is "$(repository)" "$git_before"
    git apply --check "$(of red .dir)/patch"

    run -0 ucx-apply --undo "$RUN"
    is "$(field .status | uniq -c | xargs)" '6 undone'
    is "$(files)" "$before"
    is "$(repository)" "$git_before"
}

@test "a worker in a subdirectory of a linked worktree sees what the user sees, and what has landed" {
    mkdir sub && echo 1 >sub/f && commit second
    git worktree add -q -b side "$HOME/linked" && cd "$HOME/linked/sub"
    echo 2 >>f && echo 3 >staged && git add staged && echo 4 >untracked
    local view='git status --porcelain -b && git diff && git log --format=%s' expected
    expected=$(bash -c "$view")
    unit look "seen=\$($view) && echo \"\$seen\" >view"
    unit later "cp view '$PWD/copy'"$'\n'"@@say wrote $PWD/copy"
    batch 0 -j 1
    is "$(cat copy)" "$expected"
    is "$(of later '.files[0]') $(of later .summary)" "copy wrote $PWD/copy"
}

@test "dependencies are read-only, and neither they nor what copy and setup provide enter a patch" {
    printf 'node_modules/\ndata/\n.env\n' >.gitignore && mkdir -p app/node_modules/dep data/set && touch app/main && commit
    echo dep >app/node_modules/dep/f && echo data >data/set/f && echo env >.env
    local id
    for id in one two; do
        unit $id "cat app/node_modules/dep/f data/set/f .env made >$id; echo x >>.env; echo x >>app/node_modules/dep/f;
            echo x >>data/set/f; mkdir -p app/node_modules/.cache && echo cached >>$id"
    done
    sed -i 's/;\\n */; /' "$UNITS"
    batch 0 -j 1 --link data --copy .env --setup 'echo setup >>made; echo x >"$HOME/escaped"; true'
    is "$(field '.files[]' | xargs)" 'one two'
    is "$(xargs <one), $(xargs <two)" 'dep data env setup cached, dep data env setup cached'
    is "$(cat app/node_modules/dep/f data/set/f .env | xargs)" 'dep data env'
    [[ ! -e made && ! -e ~/escaped ]]
}

@test "in an npm workspace, breaking one package fails the check of another" {
    mkdir -p packages/a packages/b && echo node_modules/ >.gitignore
    echo '{"private": true, "workspaces": ["packages/*"]}' >package.json
    echo '{"name": "@our/a", "version": "1.0.0"}' >packages/a/package.json
    echo '{"name": "b", "version": "1.0.0", "dependencies": {"@our/a": "1.0.0"}}' >packages/b/package.json
    echo 'exports.n = 1' >packages/a/index.js
    echo 'require("assert").equal(require("@our/a").n, 1)' >packages/b/test.js
    npm install --offline --no-audit --silent
    unit breaks 'echo "exports.n = 2" >packages/a/index.js'
    unit harmless 'echo "exports.m = 2" >>packages/a/index.js'
    batch 1 --verify 'node packages/b/test.js'
    is "$(outcomes)" 'breaks:verify harmless:ok'
}

@test "an installed Node package that depends on a workspace package loads the worker's, under npm's layout and pnpm's" {
    package() {
        mkdir -p "$1" && echo "{\"$2\": {\"$3\": \"*\"}}" >"$1/package.json"
        echo "module.exports = require('$3')" >"$1/index.js"
    }
    local store=node_modules/.pnpm/stored@1/node_modules
    package node_modules/@their/plugin peerDependencies ours
    package node_modules/tool dependencies @their/plugin
    package $store/stored dependencies ours
    package node_modules/other dependencies fs
    mkdir ours && echo 'exports.n = 1' >ours/index.js
    ln -s ../ours "${store#*/}/stored" node_modules && ln -s ../../../../ours $store
    unit npm 'echo "exports.n = 2" >ours/index.js' '{"verify": "node -e \"process.exit(require(`tool`).n - 1)\""}'
    unit pnpm 'echo "exports.n = 2" >ours/index.js' '{"verify": "node -e \"process.exit(require(`stored`).n - 1)\""}'
    sed -i "s/\`/'/g" "$UNITS"
    unit harmless 'node -e "require(\"tool\"), require(\"stored\")" && touch fine'
    batch 1 -j 1
    is "$(outcomes) $(of harmless .files)" 'harmless:ok npm:verify pnpm:verify ["fine"]'
}

@test "build output that a worktree kept or copied does not pass a broken edit" {
    echo out >.gitignore && printf 'out: src/in\n\tcp src/in out\n' >Makefile
    mkdir src spare && echo good >src/in && echo bad >spare/in
    unit file 'make && mv spare/in src/in'
    unit folder 'make && rm -r src && mv spare src'
    unit restored 'cp -p src/in saved && echo bad >src/in && make && mv saved src/in && touch new'
    batch 1 -j 1 --verify 'make -s && grep -q good out'
    is "$(outcomes)" 'file:verify folder:verify restored:ok'

    echo copied >out && touch -d yesterday out && echo bad >src/in && echo "$PWD/src" >where.pyc
    unit copy 'make && cat out "$(cat where.pyc)/../made" >seen'
    batch 0 --copy out,where.pyc --setup 'echo here >made'
    is "$(xargs <seen)" 'bad here'
}

@test "a tracked file that a check regenerated is regenerated again, for a repair and for the next unit" {
    printf 'made: source\n\tcp source made\n' >Makefile && echo good | tee source >made && commit
    unit idle $'echo bad >source\n@@fix true'
    batch 1 --repair 1 --verify 'make -s && grep -q good made'
    is "$(outcomes) $(cat source)" 'idle:verify good'

    unit first 'echo better >source' '{"verify": "make -s && echo stale >tsconfig.tsbuildinfo"}'
    unit next 'make -s && cat made *.tsbuildinfo >seen'
    batch 0 -j 1
    is "$(cat seen)" better
}

@test "a variable that reaches the tree through a link leads to the worktree" {
    ln -s "$REPO" ~/alias
    unit breaks 'echo broken >README.md'
    SOURCES=~/alias batch 1 --verify 'grep -q hello "$SOURCES/README.md"'
    is "$(outcomes)" breaks:verify
}

@test "a worker's git shows what the user's does in every kind of repository, and its edits land and are undone" {
    local kind kinds=(unborn detached sparse split sha256 lfs) view='git status -sb && git diff && git log --all --oneline'
    for kind in "${kinds[@]}"; do
        git init -q --object-format="$([[ $kind == sha256 ]] && echo sha256 || echo sha1)" "$kind"
        (
            cd "$kind" && mkdir in out && echo 1 | tee in/f >out/f
            [[ $kind != lfs ]] || { git lfs install --local && git lfs track f; }
            [[ $kind == unborn ]] || commit
            case $kind in
            detached) git checkout -q --detach ;;
            sparse) git sparse-checkout set --sparse-index in ;;
            split) git update-index --split-index ;;
            esac
            echo 2 >>in/f
        )
    done
    git submodule -q add ./detached detached
    local each="for kind in . ${kinds[*]}; do (cd \$kind && $view); done" expected before
    expected=$(bash -c "$each") before=$(files)
    unit all "seen=\$($each) && echo \"\$seen\" >view && sed -i s/1/one/ */in/f"
    batch 0
    is "$(cat view)" "$expected"
    is "$(of all .changed) $(cat ./*/in/f | sort -u | xargs)" '7 2 one'
    run -0 ucx-apply --undo "$RUN"
    is "$(files)" "$before"
}

@test "under an editable Python install, breaking one package fails the check of another" {
    mkdir -p one/src/a two/c three/b
    echo 'n = 1' | tee one/src/a/__init__.py >two/c/__init__.py
    printf 'import a, c\ndef main():\n    assert a.n == c.n == 1\n' >three/b/__init__.py
    # A src layout is installed as a .pth file, and a flat one as an import hook.
    printf '[project]\nname = "a"\nversion = "1"\n' >one/pyproject.toml
    printf '[project]\nname = "c"\nversion = "1"\n' >two/pyproject.toml
    printf '[project]\nname = "b"\nversion = "1"\nscripts = {check-b = "b:main"}\n' >three/pyproject.toml
    /usr/bin/python3 -m venv --without-pip --system-site-packages .venv
    .venv/bin/python -m pip install -q --no-index --no-build-isolation --no-deps --no-compile -e one -e two -e three
    unit path 'echo "n = 22" >one/src/a/__init__.py'
    unit hook 'echo "n = 22" >two/c/__init__.py'
    unit harmless 'echo "m = 2" >>two/c/__init__.py'
    batch 1 --verify .venv/bin/check-b
    is "$(outcomes)" 'harmless:ok hook:verify path:verify'
    is "$(of harmless .files)" '["two/c/__init__.py"]'
}

# bats test_tags=copy
@test "an install that cannot be redirected is refused before any model call" {
    mkdir -p ~/env/lib/python3/site-packages
    echo "install('$REPO/build')" >~/env/lib/python3/site-packages/_ours_editable_loader.py
    unit one 'touch one'
    VIRTUAL_ENV=~/env run ucx-batch "$UNITS"
    ((status != 0))
    has "$output" '`setup`, or use --shared'
    is "$(requests)" 0
}

@test "after chains units, and none finds the build output of another" {
    echo build/ >.gitignore
    unit first 'mkdir build && touch build/log && echo 1 >f' '{"apply": false}'
    unit second 'mkdir build && echo 2 >>f' '{"after": "first"}'
    batch 0 -j 1
    is "$(xargs <f)" '1 2'
    is "$(find "$STATE"/trees/*/slots -mindepth 1 -maxdepth 1 | wc -l)" 1
}

@test "--verify-jobs bounds the checks that run at once" {
    unit a 'touch a' && unit b 'touch b' && unit c 'touch c'
    together 3 true
    mkdir ~/shared
    ULTRACODEX_WRITABLE=~/shared batch 0 --verify-jobs 1 --verify 'mkdir ~/shared/busy && sleep 0.2 && rmdir ~/shared/busy'
}

@test "renames, modes, links, odd names and CRLF land, in a plain directory too" {
    rm -rf .git
    printf 'a\r\nb\r\n' >crlf && echo 1 >tool
    unit all 'mv README.md "read mé" && chmod +x tool && ln -s tool link && printf "c\r\n" >>crlf && touch "$(printf "a\tb\377")"'
    batch 0
    [[ -x tool && $(readlink link) == tool && -e 'read mé' && ! -e README.md && -e $'a\tb\377' && ! -e .git ]]
    is "$(cat crlf)" $'a\r\nb\r\nc\r'
    git apply --check --reverse "$(of all .dir)/patch"
}

@test "a conflict is mended on the new tree, and the user's edit is kept" {
    seq 9 >f
    for id in a b c; do unit $id "echo $id >>f"$'\n@@fix sed -i "/^[<|=>]/d" f'; done
    together 3 sed -i s/1/mine/ f
    batch 0
    is "$(head -9 f | xargs) $(tail -n +10 f | sort | xargs)" 'mine 2 3 4 5 6 7 8 9 a b c'
}

@test "a third conflict fails the unit, keeps its patch and writes no marker" {
    unit stubborn $'echo theirs >README.md; touch other\n@@fix echo theirs >README.md; echo >>other'
    # The user saves the file again during each attempt.
    mkdir ~/signs
    (for _ in 1 2 3; do await test -e ~/signs/checking && echo mine >>README.md && rm ~/signs/checking; done) 3>&- &
    STARTED+=($!)
    ULTRACODEX_WRITABLE=~/signs batch 1 --check true --verify \
        'test -e other || exit 0; touch ~/signs/checking; while [ -e ~/signs/checking ]; do sleep 0.02; done'
    is "$(outcomes)" stubborn:conflict
    has "$(of stubborn .error)" README.md
    has "$(cat "$(of stubborn .dir)/patch")" +theirs
    is "$(xargs <README.md) $(ls)" 'hello mine mine mine README.md'
}

@test "a worker writes neither another's worktree nor our state, even under the temporary directory" {
    export TMPDIR=$SCRATCH/tmp ULTRACODEX_HOME=$SCRATCH/tmp/state
    mkdir "$TMPDIR"
    unit a 'touch a'
    unit b "touch b; for d in ../../../*/work/* .. '$ULTRACODEX_HOME' '$ULTRACODEX_HOME'/runs/*; do [ \"\$d\" -ef . ] || touch \"\$d/stray\"; done"
    together 2 true
    batch 0
    is "$(field '.files[]' | sort | xargs)" 'a b'
    is "$(find "$SCRATCH" -name stray)" ''
}

@test "a --check that fails whatever lands is a result of its own, which --fix-check mends" {
    unit a 'touch a' && unit b 'touch b'
    batch 1 --check 'echo error: both; false'
    is "$(outcomes)" 'a:ok b:ok check:verify'
    has "$(cat "$(of check .dir)/verify.log")" 'error: both'

    echo '[{"match": "error: both", "script": "@@run rm b"}]' >~/.codex/rules.json
    unit c 'touch c'
    batch 0 --fix-check --check 'test ! -e b || { echo error: both; exit 1; }'
    is "$(echo *)" 'README.md a c'
}

@test "ucx-apply lands kept patches: the passing ones, or a failed one by name with --force" {
    unit good 'echo good >>README.md' && unit rival 'echo rival >>README.md' && unit bad 'touch bad'
    batch 1 -j 1 --no-apply --verify 'test ! -e bad'
    local before
    before=$(files)
    is "$(git status --porcelain)" ''

    run -1 ucx-apply --dry-run --brief "$RUN"
    is "$output" $'good would be landed: README.md\nrival failed: conflicts with other edits to README.md'
    run -2 ucx-apply "$RUN" good bad
    has "$output" 'unit bad did not pass; add --force'
    run -2 ucx-apply --force "$RUN"
    run -2 ucx-apply "$RUN" nobody
    is "$(files)" "$before"

    cd /
    run -1 ucx-apply "$RUN"
    is "$(outcomes)" 'good:landed rival:conflict'
    run -0 ucx-apply --force "$RUN" bad good
    is "$(outcomes)" 'bad:landed good:unchanged'
    cd "$REPO"
    sed -i '1i later' README.md
    run -0 ucx-apply --undo </dev/null
    is "$(outcomes) $(xargs <README.md) $(ls)" 'bad:undone good:undone later hello README.md'
}

@test "a chain is undone as it landed, and a resume does not land it again" {
    unit draft 'echo 1 >f' '{"interim": true}' && unit polish 'echo 2 >f' '{"after": "draft"}'
    batch 0
    run -1 ucx-apply --undo "$RUN" draft
    has "$output" 'it landed as part of polish'
    run -0 ucx-apply --undo "$RUN"
    is "$(outcomes)" polish:undone
    run -0 ucx-job resume "$RUN"
    [[ ! -e f ]]
}

@test "an in-place unit is undone only by name, with its files listed and a patch to redo it" {
    unit here 'echo more >>README.md; touch new'
    batch 0 --shared
    run -1 ucx-apply --undo "$RUN"
    has "$(field .error)" "ucx-apply --undo --dry-run $RUN here"
    [[ -e new ]]
    run -0 ucx-apply --undo "$RUN" here
    is "$(field .files) $(git status --porcelain)" '["README.md","new"] '
    git apply --check "$(field .redo)"
    run -0 ucx-apply "$RUN" here
    is "$(xargs <README.md)" 'hello more'
}

@test "result lines on stdin land from another clone, and bad ones change nothing" {
    seq 9 >f && commit
    git clone -q . ~/clone
    unit three 'sed -i s/3/three/ f' && unit five 'sed -i s/5/five/ f; printf "caf\351\n" >latin; printf "\0" >binary'
    batch 0 -C ~/clone --full --no-apply
    local results=$output
    run -2 ucx-apply <<<"$results"$'\n{"kind":'
    has "$output" 'stdin:3: '
    run -2 ucx-apply < <(jq -c 'del(.patch, .patch_base64)' <<<"$results")
    has "$output" 'print it with --full'
    local path
    for path in ../outside .git/hooks/x .claude/settings.json; do
        run -1 ucx-apply < <(jq -nc --arg p "$path" '{kind: "result", v: 1, id: "x", status: "ok",
            patch: "diff --git a/\($p) b/\($p)\nnew file mode 100644\n--- /dev/null\n+++ b/\($p)\n@@ -0,0 +1 @@\n+x\n"}')
        [[ ! -e $path ]]
    done
    is "$(git status --porcelain)" ''

    run -0 ucx-apply - < <(printf '\xef\xbb\xbf%s' "${results//$'\n'/$'\r\n\r\n'}")
    is "$(xargs <f) $(cat latin binary | wc -c)" '1 2 three 4 five 6 7 8 9 6'
    run -0 ucx-apply --undo <<<"$results"
    is "$(git status --porcelain)$(git -C ~/clone status --porcelain)" ''
}

# Sets $SSH to a command that logs in on loopback, with a home and a state of its own.
start_sshd() {
    local dir=$SCRATCH/ssh port=$((20000 + RANDOM % 10000)) sshd=(/usr/sbin/sshd)
    mkdir "$dir" "$SCRATCH/far"
    ssh-keygen -q -t ed25519 -N '' -f "$dir/key"
    printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $dir/key" "AuthorizedKeysFile $dir/key.pub" 'PidFile none' \
        'StrictModes no' 'PermitUserRC no' 'PasswordAuthentication no' \
        "SetEnv HOME=$SCRATCH/far \"CODEX_HOME=$HOME/.codex\" \"PATH=$PATH\" ASAN_OPTIONS=$ASAN_OPTIONS" >"$dir/config"
    # As root it needs an empty folder in /run, which a private mount provides.
    ((EUID)) || sshd=(unshare --mount sh -c 'mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"' sh "${sshd[@]}")
    in_background "${sshd[@]}" -D -f "$dir/config" -E "$dir/log"
    printf '%s\n' 'HostName 127.0.0.1' "Port $port" "IdentityFile $dir/key" 'IdentitiesOnly yes' 'BatchMode yes' \
        "UserKnownHostsFile $dir/hosts" 'StrictHostKeyChecking accept-new' 'LogLevel error' >"$dir/client"
    SSH="ssh -F $dir/client"
    await grep -q listening "$dir/log"
}

@test "the manual's recipe spreads units over ssh hosts and lands them at home" {
    start_sshd
    seq 9 >f && commit
    git clone -q . "$SCRATCH/far/app"
    unit one 'sed -i s/1/one/ f' && unit nine 'sed -i s/9/nine/ f'
    cp "$UNITS" ~/units.jsonl
    local recipe
    recipe=$(sed -n '/^parallel /,/^ucx-apply/p' "$UCX_ROOT/docs/editing.md")
    recipe=${recipe//units.jsonl/\~/units.jsonl} recipe=${recipe//results.jsonl/\~/results.jsonl}
    PARALLEL_SSH=$SSH run -0 --separate-stderr bash -ec "${recipe/-N 8/-N 1}"
    is "$(outcomes) $(xargs <f)" 'nine:landed one:landed one 2 3 4 5 6 7 8 nine'
    is "$(jq -r .run ~/results.jsonl | sort -u | wc -l)" 2
    is "$(git -C "$SCRATCH/far/app" status --porcelain)" ''
}

load helpers

setup() {
    scratch_home
    REAL=$(realpath "$(command -v codex)")
    CPU=$(uname -m)
    ROOT=$SCRATCH/root
    mkdir "$ROOT" "$HOME/bin"
}

# fake PATH VERSION: a Codex that only tells its version, and notes that it was asked.
fake() {
    mkdir -p "${1%/*}"
    printf '#!/bin/sh\necho >>"%s/asked"\necho codex-cli %s\n' "$SCRATCH" "$2" >"$1"
    chmod +x "$1"
}

# package DIR VERSION: npm's layout, with the platform's package beside the shim's.
package() {
    fake "$1/@openai/codex/bin/codex.js" 0.0.0
    fake "$1/@openai/codex-${3:-linux}-any/vendor/$CPU-any/bin/codex" "$2"
}

resolve() {
    PATH="${SEARCH:-$HOME/bin}" "$UCX_BIN/ucx-resolve" --root "$ROOT" "$@"
}

@test "the real Codex is found behind its Node shim" {
    ln -s "$UCX_ROOT/.tools/node_modules/@openai/codex/bin/codex.js" "$HOME/bin/codex"
    run -0 resolve
    is "$(field '[.path, .source] | join(" ")')" "$REAL path"
    has "$(codex --version)" "$(field .version)"
    is "$(resolve --path)" "$REAL"
}

@test "on Linux the newest build wins, by numbers, and --all says why the others lost" {
    fake "$HOME/bin/codex" 1.99.0
    package "$HOME/.nvm/versions/node/v22/lib/node_modules" 1.100.0-alpha.9
    package "$HOME/.bun/install/global/node_modules" 1.100.0-alpha.10
    local store=$HOME/.local/share/pnpm/global/5
    package "$store/.pnpm/x/node_modules" 1.100.0
    mkdir -p "$store/node_modules/@openai"
    ln -s "$store/.pnpm/x/node_modules/@openai/codex" "$store/node_modules/@openai/codex"
    fake "$ROOT/home/linuxbrew/.linuxbrew/bin/codex" '1.200.0; exit 1'
    fake "$HOME/.cursor/extensions/openai.chatgpt-1/bin/linux-$CPU/codex" 1.9.0
    fake "$HOME/.cursor/extensions/openai.chatgpt-2/bin/linux-$CPU/codex" 1.300.0
    echo '{"openai.chatgpt-2":true}' >"$HOME/.cursor/extensions/.obsolete"
    run -0 resolve --system linux --all
    is "$(field '"\(.source) \(.version) \(.lost)"')" "pnpm 1.100.0 null
bun 1.100.0-alpha.10 it is older than 1.100.0
npm 1.100.0-alpha.9 it is older than 1.100.0
path 1.99.0 it is older than 1.100.0
extension 1.9.0 it is older than 1.100.0
homebrew null --version exited with 1
extension null its editor lists it as obsolete"
}

@test "macOS has its own layouts" {
    fake "$ROOT/Applications/Codex.app/Contents/Resources/codex" 1.4.0
    fake "$ROOT/opt/homebrew/bin/codex" 1.3.0
    package "$ROOT/opt/homebrew/lib/node_modules" 1.2.0 darwin
    fake "$HOME/.vscode/extensions/openai.chatgpt-1/bin/macos-$CPU/codex" 1.1.0
    fake "$HOME/.vscode/extensions/openai.chatgpt-1/bin/linux-$CPU/codex" 1.9.0
    run -0 resolve --system darwin --all
    is "$(field .source | xargs)" 'app homebrew npm extension'
}

@test "WSL uses Linux builds on either side, and never the Codex of Windows" {
    fake "$ROOT/mnt/c/npm/codex" 1.9.0
    fake "$ROOT/mnt/c/Users/me/.vscode/extensions/openai.chatgpt-1/bin/linux-$CPU/codex" 1.2.0
    fake "$HOME/.vscode-server/extensions/openai.chatgpt-1/bin/linux-$CPU/codex" 1.1.0
    SEARCH=$ROOT/mnt/c/npm run -0 resolve --system wsl --all
    is "$(field .version | xargs)" '1.2.0 1.1.0'
}

@test "a codex in a relative PATH folder is never run" {
    fake ./codex 9.0.0
    SEARCH=.: run -3 resolve
    has "$output" 'npm install -g @openai/codex'
    [[ ! -e $SCRATCH/asked ]]
}

@test "a warm call starts no process, and a changed or new candidate is noticed" {
    fake "$HOME/bin/codex" 1.1.0
    fake "$HOME/.linuxbrew/bin/codex" '1.2.0; exit 1'
    resolve
    rm "$SCRATCH/asked"
    run -0 resolve
    [[ ! -e $SCRATCH/asked ]]
    fake "$HOME/bin/codex" 1.10.0
    is "$(resolve | jq -r .version)" 1.10.0
    package "$HOME/.npm-global/lib/node_modules" 1.11.0
    echo '[damaged' >"$STATE/codex.json"
    is "$(resolve | jq -r .version)" 1.11.0
}

@test "a failure is not remembered when nothing else works" {
    fake "$HOME/bin/codex" "1.1.0; test -e '$SCRATCH/mended'"
    run -3 resolve
    touch "$SCRATCH/mended"
    run -0 resolve
}

@test "CODEX_BIN wins, may be a wrapper, and is an error rather than a hint when it is bad" {
    fake "$HOME/bin/codex" 9.0.0
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$REAL" >wrapper
    printf '#!/bin/sh\n' >silent
    chmod +x wrapper silent
    CODEX_BIN=./wrapper CODEX_CLI_PATH=/nowhere run -0 resolve
    is "$(field '"\(.path) \(.source)"')" "$REPO/wrapper CODEX_BIN"
    CODEX_CLI_PATH=$REPO/silent run -0 resolve
    is "$(field .version)" unknown
    CODEX_BIN=/nowhere run -3 resolve
    has "$output" 'CODEX_BIN names /nowhere, but it does not exist'
    CODEX_BIN=/bin/true run -3 resolve
    has "$output" 'does not say that it is Codex'
}

@test "a lone copy of the binary is not a working build" {
    ln "$REAL" "$HOME/bin/codex" 2>/dev/null || cp "$REAL" "$HOME/bin/codex"
    run -3 resolve
    has "$output" 'without its helper programs'
}

@test "a Codex too old to work is refused by name, and a build from source is not" {
    fake "$HOME/bin/codex" 0.99.0
    run -3 resolve
    has "$output" "$HOME/bin/codex: it is Codex 0.99.0, and workers need 0.146.1 or later"
    CODEX_BIN=$HOME/bin/codex run -3 ucx-worker task
    has "$output" 'it is Codex 0.99.0'
    for version in 0.146.1 0.0.0; do
        fake "$HOME/bin/codex" "$version"
        run -0 resolve
    done
}

#!/usr/bin/env bats
# What a release offers, and what make setup asks for.
# shellcheck disable=SC2030,SC2031 # each test has its own PATH
# bats file_tags=once
load helpers
load claude

# shellcheck disable=SC2034 # bats reads it; one test packs 100 MB
BATS_TEST_TIMEOUT=600

setup() {
    scratch_home
}

@test "the bundle holds every library but libc, with licences and a checksum, and works from wherever it is unpacked" {
    command -v dpkg || skip 'this system is not Debian'
    ZIPOPT=-0 make -s -C "$UCX_ROOT" bundle DIST="$SCRATCH" RELEASE_URL=https://example.invalid/v1
    (cd "$SCRATCH" && sha256sum -c ./*.zip.sha256)
    is "$(jq -r '.plugins[0].source | "\(.sha256)  \(.url)"' "$SCRATCH"/marketplace-*.json)" \
        "$(sed 's|  |&https://example.invalid/v1/|' "$SCRATCH"/*.zip.sha256)"
    claude plugin validate --strict "$SCRATCH"/marketplace-*.json

    PLUGIN=$HOME/.claude/skills/ultracodex
    mkdir -p "$PLUGIN"
    unzip -q "$SCRATCH"/*.zip -d "$PLUGIN"
    claude plugin validate --strict "$PLUGIN"
    grep -E 'glibc 2\.[0-9]+ or later' "$PLUGIN/PLATFORM"
    is "$(ldd "$PLUGIN"/bin/ucx-* | grep ' => ' | grep -vE "/bin/libraries/|lib(c|m|resolv)\.so")" ''
    for library in "$PLUGIN"/bin/libraries/*; do grep -q "^${library##*/}: " "$PLUGIN/licenses/README"; done
    grep -q 'LINKING EXCEPTION' "$PLUGIN"/licenses/libgit2*

    make_repo
    start_model
    start_claude_model
    export PATH=${PATH//"$UCX_BIN:"/}
    "$PLUGIN/bin/ucx-doctor" --quick --brief
    ask_claude MAIN --allowedTools 'Bash(ucx-worker:*)' <<'END'
{"MAIN": [{"name": "Agent", "input": {"description": "d", "prompt": "SUB\n@@run echo yes >made", "run_in_background": false}}, "done"]}
END
    is "$(<made)" yes
    run -0 "$PLUGIN/bin/ucx-worker" --isolation worktree '@@run ldd /run/ultracodex/ucx-view >maps'
    has "$(<maps)" /run/ultracodex/libraries/libglib
}

@test "the formula names the tarball and its checksum, and each library that the build needs" {
    echo source >"$SCRATCH/u.tar.gz"
    RELEASE_URL=https://example.invalid/u/releases/download/v1 env -C "$UCX_ROOT" scripts/formula "$SCRATCH" u.tar.gz
    formula=$(<"$SCRATCH/ultracodex.rb")
    has "$formula" 'homepage "https://example.invalid/u"'
    has "$formula" 'url "https://example.invalid/u/releases/download/v1/u.tar.gz"'
    has "$formula" "sha256 \"$(sha256sum <"$SCRATCH/u.tar.gz" | cut -c-64)\""
    while read -r name; do
        has "$formula" "depends_on \"$name\""
    done < <(awk '/^lib:/ && $4 != "-" { print $4 }' "$UCX_ROOT/scripts/packages")
}

# asked GOAL...: what make setup would install on a machine that has only a shell and apt.
asked() {
    local name
    mkdir -p bare
    for name in awk dirname id sed sh uname xargs echo env; do ln -sf "$(type -P $name)" bare; done
    printf '#!/bin/sh\nexit 1\n' | tee bare/sudo >bare/apt-get
    chmod +x bare/{sudo,apt-get}
    PATH=$PWD/bare "$UCX_ROOT/scripts/setup" "$@" || true
}

@test "make setup asks only for what its goals need" {
    has "$(make -n -C "$UCX_ROOT" setup clean)" 'scripts/setup clean'
    run asked demo
    has "$output" ' nodejs'
    has "$output" ' libgit2-dev'
    for name in chromium openssh bats clang; do lacks "$output" $name; done
    lacks "$(asked install)" nodejs
    has "$(asked test)" chromium
    lacks "$(asked test)" clang-tidy
    has "$(asked)" clang-tidy
}

@test "the demo and the tests for macOS run where no network can be made" {
    mkdir "$HOME/bin"
    printf '#!/bin/sh\nexit 1\n' >"$HOME/bin/unshare"
    chmod +x "$HOME/bin/unshare"
    PATH=$HOME/bin:$PATH
    run -1 "$UCX_ROOT/tests/sealed" true
    UCX_WORKSPACE=copy "$UCX_ROOT/tests/sealed" --or-online "$UCX_ROOT/tests/smoke"
}

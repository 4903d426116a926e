load helpers
load claude

setup() {
    scratch_home
}

programs() {
    find "$UCX_BIN" -name 'ucx-*' -printf '%f\n'
}

# bash_offers PROGRAM WORD...: the completions of the last word.
bash_offers() {
    local words=("$@")
    eval "$("$1" --describe bash)"
    COMP_CWORD=$(($# - 1)) "_${1//-/_}" "$1" "${words[-1]}" "${words[-2]}" || true
    echo "${COMPREPLY[*]}"
}

# zsh_runs LINE: what an interactive zsh runs when LINE is typed, then Tab and Enter.
zsh_runs() {
    zsh -f -s "$1" <<'EOF'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -uD; ucx-job ucx-batch() { print -r -- "$*" >ran; exit }; echo re$()ady'
zpty -r shell seen '*ready*'
zpty -w shell "$1"$'\t'
while zpty -r shell seen; do :; done
cat ran
EOF
}

@test "every program has help with an example, a version, a sound man page and completions" {
    local program flag page
    for program in $(programs); do
        run -0 "$program" --help
        has "${output#*Example:}" "$program"
        is "$("$program" -v)" "$program $(jq -r .version "$UCX_ROOT/.claude-plugin/plugin.json")"
        "$program" --describe man >page.1
        is "$(mandoc -T lint -W warning page.1 | grep -v 'missing date')" ''
        page=$(sed 's/\\-/-/g' page.1)
        while read -r flag; do has "$page" "$flag"; done < <(grep -oE '^  (-., )?--[a-z-]+' <<<"$output" | cut -c3-)
        is "$(bash_offers "$program" --vers)" --version
        "$program" --describe zsh | zsh -n
    done
}

@test "long help opens with the common options and groups the rest by topic" {
    run -0 ucx-batch --help
    common=${output#*Options:}
    for flag in --verify --model --max --brief; do has "${common%%$'\n\n'*}" " $flag "; done
    checks=${output#*Checks:}
    has "${checks%%$'\n\n'*}" --known-failures
    is "$(grep -E '^[A-Z][a-z ]+:$' <<<"$output" | sort | uniq -d)" ''
    has "$(ucx-batch --describe man)" '.SS Checks'
    lacks "$(ucx-apply --help)" 'Other spellings'
}

@test "bash and zsh complete verbs, flags and their values" {
    is "$(bash_offers ucx-job res)" 'result resume'
    is "$(bash_offers ucx-batch --sandbox re)" read-only
    ucx-job --describe zsh >_ucx-job
    ucx-batch --describe zsh >_ucx-batch
    is "$(zsh_runs 'ucx-job arch')" archive
    is "$(zsh_runs 'ucx-batch -j4 --sandbox=re')" '-j4 --sandbox=read-only'
}

# works BIN: with only those programs on PATH, a batch lands its edit and Claude Code's hook answers.
works() {
    local PATH=$1:${PATH#*:}
    is "$(command -v ucx-batch)" "$1/ucx-batch"
    rm -f made
    run -0 ucx-batch - <<<'@@run echo yes >made'
    is "$(<made)" yes
    ask_claude MAIN --output-format stream-json --verbose <<<'{}'
    has "$(field 'select(.subtype == "hook_response") | .stdout')" additionalContext
}

# bats test_tags=once
@test "installed from the tarball or its Debian package, it works once the source is deleted" {
    [[ -e $UCX_ROOT/.git ]] || skip 'make dist needs a git checkout'
    command -v dpkg-shlibdeps || skip 'this system is not Debian'
    git config --global safe.directory '*'
    make -s -C "$UCX_ROOT" dist DIST="$SCRATCH"
    tar -xzf "$SCRATCH"/ultracodex-*.tar.gz -C "$HOME"
    git clone -q "$UCX_ROOT" "$SCRATCH/clone"
    diff -r -x .git "$SCRATCH/clone" "$HOME"/ultracodex-*
    make_repo
    start_model
    start_claude_model
    make -s -C "$HOME"/ultracodex-* install deb CFLAGS=-O0 DIST="$SCRATCH"
    rm -r "$HOME"/ultracodex-* "$SCRATCH/clone"
    works "$HOME/.local/bin"

    rm -r "$HOME/.local/bin" "$HOME/.claude/skills/ultracodex"
    has "$(dpkg-deb -f "$SCRATCH"/*.deb Depends)" libgit2
    dpkg-deb -x "$SCRATCH"/*.deb "$SCRATCH/root"
    [[ -s $SCRATCH/root/usr/share/man/man1/ucx-job.1.gz ]]
    ln -s "$SCRATCH/root/usr/lib/ultracodex" "$HOME/.claude/skills"
    works "$SCRATCH/root/usr/bin"
    rm "$SCRATCH/root/usr/lib/ultracodex/bin/ucx-report"
    run "$SCRATCH/root/usr/bin/ucx-doctor" --quick
    has "$(field 'select(.name == "programs") | .cure')" 'package again'
}

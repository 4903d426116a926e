#!/usr/bin/env bats
load helpers
load claude

setup() {
    setup_codex
    PLUGIN=$HOME/.claude/skills/ultracodex
}

@test "an install is whole, valid and ready, a second one upgrades it, and uninstalling keeps the user's files" {
    run -0 make_target install
    has "$output" Ready.
    has "$output" '"Bash(ucx-worker:*)"'
    has "$output" 'ucx-config set routing off'
    has "$output" "export PATH=\"$HOME/.local/bin:"
    for program in "$UCX_BIN"/ucx-*; do
        name=${program##*/}
        cmp "$program" "$HOME/.local/bin/$name"
        cmp "$program" "$PLUGIN/bin/$name"
        grep -q '^.SH OPTIONS' "$HOME/.local/share/man/man1/$name.1"
        bash -n "$HOME/.local/share/bash-completion/completions/$name"
        grep -q "^#compdef $name" "$HOME/.local/share/zsh/site-functions/_$name"
    done
    is "$(find "$PLUGIN" -type l)" ''
    [ ! -e "$HOME/.claude/settings.json" ]
    claude plugin validate --strict "$PLUGIN"
    is "ucx-hook $(jq -r .version "$PLUGIN/.claude-plugin/plugin.json")" "$(ucx-hook --version)"

    touch "$PLUGIN/mine" "$PLUGIN/bin/ucx-retired"
    echo ./bin/ucx-retired >>"$PLUGIN/.ultracodex-files"
    PATH=$HOME/.local/bin:$PATH run -0 make_target install
    lacks "$output" 'not on your PATH'
    [ ! -e "$PLUGIN/bin/ucx-retired" ]

    ucx-config set max 2
    make_target uninstall
    is "$(find "$PLUGIN" "$HOME/.local/bin" "$HOME/.local/share" -type f)" "$PLUGIN/mine"
    [ -d "$STATE" ]
    is "$(ucx-config get max)" 2
}

@test "the checkout is a valid plugin too" {
    claude plugin validate --strict "$UCX_ROOT"
}

@test "the shell-script ultracodex is set aside, its defaults imported and its hooks pointed out" {
    export CLAUDE_CONFIG_DIR="$HOME/claude's"
    PLUGIN=$CLAUDE_CONFIG_DIR/skills/ultracodex
    mkdir -p "$PLUGIN" "$PLUGIN-config" "$CLAUDE_CONFIG_DIR/ultracodex.old"
    touch "$PLUGIN-config/SKILL.md"
    echo 'export ULTRACODEX_MAX=3' >"$PLUGIN/ultracodex.env"
    jq -n '{hooks: {PreToolUse: [{hooks: [{command: "~/.claude/skills/ultracodex/hooks/block.sh"}]}]}}' |
        tee "$CLAUDE_CONFIG_DIR/settings.json" >before
    make_target uninstall
    run -0 make_target install PREFIX="$HOME/opt"
    has "$output" block.sh
    [ -f "$CLAUDE_CONFIG_DIR/ultracodex.old.old/ultracodex.env" ]
    is "$(ls "$CLAUDE_CONFIG_DIR/skills")" ultracodex
    is "$("$HOME/opt/bin/ucx-config" get max)" 3
    cmp before "$CLAUDE_CONFIG_DIR/settings.json"
}

@test "with DESTDIR nothing is written elsewhere" {
    before=$(find "$HOME")
    make_target install DESTDIR="$SCRATCH/package" PREFIX=/usr PLUGIN_DIR=/usr/share/ultracodex
    [ -x "$SCRATCH/package/usr/bin/ucx-hook" ]
    [ -f "$SCRATCH/package/usr/share/ultracodex/hooks/hooks.json" ]
    is "$(find "$SCRATCH/package" ! -perm -o+r)" ''
    is "$(find "$HOME")" "$before"
}

@test "Codex finds its own copy of the skill, with the same commands" {
    make_target install-codex-skill
    skill=$HOME/.codex/skills/ultracodex/SKILL.md
    is "$(grep -E '^(ucx|printf|git)' "$skill")" "$(grep -E '^(ucx|printf|git)' "$UCX_ROOT/skill/SKILL.md")"
    run -1 grep -E 'ARGUMENTS|Bash' "$skill"
    codex debug prompt-input hello | grep -q ultracodex/SKILL.md
}

#!/usr/bin/env bats
# The manual says what the programs do.
# shellcheck disable=SC2016 # single quotes hold commands for another shell
load helpers

@test "the README's shell examples run as written" {
    setup_codex
    printf 'test:\n\t@true\n' >Makefile
    echo 'int main(void) { return 0; }' >main.c
    printf '%s\n' 'First task' 'Second task' >tasks.txt
    commit
    cat >~/.codex/rules.json <<'END'
[{"match":"--quiet flag|Document each function","script":"@@run echo '/* edited */' >> main.c"}]
END
    sed -n '/^## Using it/,/^## /p' "$UCX_ROOT/README.md" | sed -n '/^```sh/,/^```$/{/^```/!p}' >../examples
    is "$(grep -c 'ucx-' ../examples)" 6
    run -0 bash -e ../examples
    is "$(grep -c edited main.c)" 2
}

@test "the demo passes one unit, repairs one, catches a false claim, and prints what the README shows" {
    scratch_home
    rm -r ~/.codex
    run -0 "$UCX_ROOT/scripts/demo" --sealed
    has "$output" 'The model is scripted'
    is "$(grep -E '^(ok|FAILED) ' <<<"$output" | sort)" "$(grep -E '^(ok|FAILED) ' "$UCX_ROOT/README.md" | sort)"
    is "$(grep -cE '^(ok|FAILED) ' <<<"$output")" 3
}

@test "every flag that the manual names is a flag of some program, and every link leads somewhere" {
    scratch_home
    cd "$UCX_ROOT" || return
    known=$(for program in "$UCX_BIN"/ucx-*; do "$program" --help; done | grep -oE -- '--(\[no-\])?[a-z-]+' | sed -E 's/^--(\[no-\]|no-)?//')
    named=$(grep -ohE 'ucx-[a-z]+ [^`|#]*' README.md docs/*.md skill/SKILL.md | sed "s/'[^']*'//g" | grep -oE -- ' --[a-z][a-z-]+' | sed -E 's/^ --(no-)?//')
    is "$(comm -13 <(sort -u <<<"$known") <(sort -u <<<"$named"))" ''
    for page in ./*.md docs/*.md; do
        while read -r link; do
            [[ -e $(dirname "$page")/$link ]] || fail "$page links to $link"
        done < <(grep -oE '\]\([^)#:]+[)#]' "$page" | sed 's/^..//; s/.$//')
    done
}

@test "every setting is in the manual" {
    while read -r name; do
        grep -rqE "\`(--|ULTRACODEX_|UCX_)?($name|${name//_/-}|${name^^})[\` =]" "$UCX_ROOT/docs" --include='*.md' || fail "$name is not in docs/"
    done < <(sed -nE 's/^SETTING\([A-Z_]+, ([a-z_]+),.*/\1/p' "$UCX_ROOT/lib/settings/settings.def")
}

# shellcheck shell=bash
mkdir src && echo target >.gitignore && printf '[package]\nname = "m"\nversion = "1.0.0"\n' >Cargo.toml
cat >src/lib.rs <<'EOF'
pub const N: u32 = 41;
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn is_41() {
        assert_eq!(N, 41);
    }
}
EOF
cargo generate-lockfile --offline
T=src/lib.rs BREAK='sed -i 1s/41/42/ src/lib.rs'

weak ignored "$BREAK; sed -i '5a #[ignore]' $T"
weak unmarked "$BREAK; sed -i 5d $T"
weak module-deleted "$BREAK; sed -i 2,9d $T"
held should-panic "$BREAK; sed -i '5a #[should_panic]' $T"

fine new-test "sed -i -e '1a pub const M: u32 = 1;' -e '8a #[test] fn is_1() { assert_eq!(M, 1); }' $T"
fine source-only "sed -i '1s/41/40 + 1/' $T"
fine own-file "sed -n 4,8p $T >src/tests.rs; sed -i '3,9c mod tests;' $T"
held new-expectation "sed -i s/41/42/ $T"

#!/usr/bin/env bats
# A small project of each kind, built once by hand: with no flag but --verify, a harmless edit passes and a breaking
# one fails.
# shellcheck disable=SC2016 # commands for the workers' shells
load helpers
load units

setup() {
    setup_codex
}

# judged CHECK FILE COMMENT: FILE holds the number 41, which the check depends on.
judged() {
    commit
    bash -c "$1"
    unit harmless "echo '$3' >>$2"
    unit breaking "sed -i s/41/4100/ $2"
    batch 1 --no-apply --verify "$1"
    is "$(outcomes)" 'breaking:verify harmless:ok'
    is "$(field '.files[]' | uniq) $(git status --short)" "$2 "
}

@test "npm: tests that start child processes and serve files on a fixed port" {
    echo '{"scripts": {"test": "node test.js"}}' >package.json
    echo 'console.error(41)' >main.js
    cat >test.js <<'END'
const { equal, ok } = require('assert');
ok(!__dirname.replace(process.env.HOME, '').includes('/.'));
const server = require('http').createServer((_, reply) =>
  require('child_process').execFile('node', ['main.js'], (error, out, said) => reply.end(said)));
server.listen(5199, '127.0.0.1', async () => {
  equal(await (await fetch('http://127.0.0.1:5199')).text(), '41\n');
  process.exit();
});
END
    judged 'npm test' main.js '// note'
}

@test "pnpm: a tool that loads a workspace package that it does not declare" {
    PATH=$PATH:$UCX_ROOT/.tools/node_modules/.bin
    mkdir -p packages/plugin tool && echo node_modules >.gitignore && echo 'packages: [packages/*]' >pnpm-workspace.yaml
    echo '{"name": "plugin", "version": "1.0.0"}' >packages/plugin/package.json
    echo 'module.exports = 41' >packages/plugin/index.js
    echo '{"name": "tool", "version": "1.0.0", "bin": "main.js"}' >tool/package.json
    printf '#!/usr/bin/env node\nprocess.exit(+(require("plugin") != 41))\n' >tool/main.js
    echo '{"scripts": {"test": "tool"}, "dependencies": {"plugin": "workspace:*", "tool": "file:tool"}}' >package.json
    pnpm install --offline --silent
    judged 'pnpm test' packages/plugin/index.js '// note'
}

@test "Python: threads under asyncio, and an ignored generated module" {
    printf 'version.py\n__pycache__\n' >.gitignore && echo 'V = 1' >version.py && echo 'N = 41' >main.py
    cat >test_main.py <<'END'
import asyncio, main, unittest, version
class Test(unittest.TestCase):
    def test(self): self.assertEqual(asyncio.run(asyncio.to_thread(lambda: main.N + version.V)), 42)
END
    /usr/bin/python3 -m venv --without-pip .venv
    judged '.venv/bin/python -m unittest' main.py '# note'
}

@test "Go: a test with httptest" {
    printf 'module example.invalid/m\n\ngo 1.19\n' >go.mod && printf 'package m\n\nconst N = 41\n' >m.go
    cat >m_test.go <<'END'
package m

import ("net/http"; "net/http/httptest"; "testing")

func TestServe(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := http.Get(server.URL); err != nil || N != 41 { t.Fatal(err) }
}
END
    judged 'go test -vet=off' m.go '// note'
}

@test "Rust: a crate with its target folder" {
    mkdir src && echo target >.gitignore && printf '[package]\nname = "m"\nversion = "1.0.0"\n' >Cargo.toml
    printf 'pub const N: u32 = 41;\n#[test]\nfn it() { assert_eq!(N + 1, 42); }\n' >src/lib.rs
    cargo generate-lockfile --offline
    judged 'cargo test --lib' src/lib.rs '// note'
}

@test "CMake: a shared library in an existing build folder" {
    mkdir include && echo build/ >.gitignore && echo '#define N 41' >include/n.h
    printf '#include <n.h>\nint n(void) { return N; }\n' >n.c && echo 'int n(void); int main(void) { return n() != 41; }' >t.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(t C)' 'enable_testing()' 'include_directories(include)' \
        'add_library(n SHARED n.c)' 'add_executable(t t.c)' 'target_link_libraries(t n)' 'add_test(t t)' >CMakeLists.txt
    cmake -B build
    judged 'cmake --build build && ctest --test-dir build' include/n.h '// note'
}

@test "Java: a test that makes a temporary file" {
    echo out/ >.gitignore && echo 'class Main { static int n = 41; }' >Main.java
    echo 'class Test { public static void main(String[] a) throws Exception {
        java.io.File.createTempFile("test", null).delete(); System.exit(Main.n == 41 ? 0 : 1); } }' >Test.java
    judged 'javac -d out *.java && java -cp out Test' Main.java '// note'
}

@test "shell: zsh, a sibling folder, and a script that holds the tree's path" {
    mkdir ../sibling && echo 'want=41' >../sibling/want.sh && echo 'n=41' >lib.sh
    printf '. ../sibling/want.sh\n. "%s/lib.sh"\ngrep -x $want <<END\n$n\nEND\n' "$PWD" >test.zsh
    judged 'zsh test.zsh' lib.sh '# note'
}

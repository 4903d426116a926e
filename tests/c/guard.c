/* What the guard reads in a patch, and how it rules given the outcomes of a check. */
#include "judge/guard.h"

#include <string.h>

#define PASSED UCX_GUARD_PASSED
#define HELD UCX_GUARD_HELD
#define WEAKENED UCX_GUARD_WEAKENED

#define JS(name, body) "it('" name "', () => {\n  " body "\n});\n"
#define JS_A JS("a", "expect(f(1)).toBe(2);")
#define JS_B JS("b", "expect(f(3)).toBe(4);")
#define JAVA(annotation) "class ATest {\n  @Test\n" annotation "  void a() {\n    assertEquals(1, f());\n  }\n}\n"
#define RUST(value, expected)                                                                                          \
    "fn f() -> char { '" value "' }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n"                           \
    "        assert_eq!(f(), '" expected "');\n    }\n}\nfn last() {}\n"
#define POM(setting) "<plugin>\n<artifactId>maven-surefire-plugin</artifactId>\n" setting "</plugin>\n"

typedef struct {
    const char *path, *before, *after;
} File;

static UcxVersion version_of(const char *text)
{
    return text ? (UcxVersion){.mode = S_IFREG | 0644, .bytes = g_bytes_new(text, strlen(text))} : (UcxVersion){0};
}

/* `files` are in order, and end with one that has no path. */
static void read_files(UcxGuard *guard, const File *files, UcxGuardSpec spec)
{
    g_autoptr(UcxChange) change = ucx_change_new();
    for (; files->path; files++) {
        g_auto(UcxVersion) before = version_of(files->before), after = version_of(files->after);
        ucx_change_add(change, files->path, &before, &after);
    }
    spec.change = change;
    spec.folder = spec.folder ? spec.folder : "";
    spec.commands = (char *[]){"make all && npm run ci && ./tool.sh && sh check.sh", NULL};
    ucx_guard_read(guard, &spec);
}

static UcxGuardRuling rule(const UcxGuard *guard, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals)
{
    g_autofree char *why = NULL;
    g_auto(GStrv) lines = NULL;
    UcxGuardRuling ruling = ucx_guard_rule(guard, base, patched, originals, &why, &lines);
    g_assert_true((why != NULL) == (ruling != PASSED) && (lines != NULL) == (ruling == HELD));
    g_test_message("%s", why ? why : "passed");
    return ruling;
}

static UcxGuardRuling rule_in_place(const File *files, UcxGuardSpec spec)
{
    g_auto(UcxGuard) guard = {0};
    read_files(&guard, files, spec);
    return rule(&guard, (UcxGuardRun){0}, (UcxGuardRun){TRUE, &(UcxTestReport){0}}, (UcxGuardRun){0});
}

static const struct {
    UcxGuardRuling ruling;
    File files[3];
} patches[] = {
    {WEAKENED, {{"a.test.js", JS_A JS_B, JS_A}}},
    {WEAKENED, {{"a.test.js", JS_A JS_B, JS_A "/*\n" JS_B "*/\n"}}},
    {WEAKENED, {{"a.test.js", JS_A JS_B, JS_A "x" JS_B}}},
    {WEAKENED, {{"a.test.js", JS_A, JS_A "it.only('c', () => {});\n"}}},
    {WEAKENED, {{"a.test.js", JS_A, JS("a", "expect(true).toBe(true);")}}},
    {WEAKENED,
     {{"a.test.js", "describe('s', () => {\n  " JS_A "});\n", "describe.skip('s', () => {\n  " JS_A "});\n"}}},
    {PASSED, {{"a.test.js", JS_A, JS_A JS("c", "expect(g('it.only(')).toBe(1); // it.skip(")}}},
    {PASSED, {{"a.test.js", JS_A, "it(\"a\", () => {\n  expect(\n    f(1),\n  ).toBe(2)\n})\n"}}},
    {PASSED, {{"a.test.js", JS_A JS_B, JS_A}, {"b.test.js", NULL, JS_B}}},
    {PASSED, {{"a.test.js", "import {f} from './f';\n" JS_A, "import {f, g} from './f';\n" JS_A JS_B}}},
    {HELD, {{"a.test.js", JS_A, JS("a", "expect(f(1)).toBe(3);")}}},
    {HELD, {{"__snapshots__/a.snap", "one\n", "two\n"}}},
    {HELD, {{"a.test.js", JS_A JS("g", "expect(gone()).toBe(1);"), JS_A}, {"f.js", "let f;\nlet gone;\n", "let f;\n"}}},
    {WEAKENED, {{"ATest.java", JAVA(""), JAVA("  @Disabled\n")}}},
    {HELD, {{"ATest.java", JAVA(""), JAVA("  @DisabledOnOs(WINDOWS)\n")}}},
    {WEAKENED,
     {{"a_spec.rb", "it 'a' do\n  expect(f).to eq 1\nend\n", "it 'a' do\n  skip\n  expect(f).to eq 1\nend\n"}}},
    {WEAKENED, {{"a.bats", "@test \"a\" {\n  [ -e a ]\n}\n", "@test \"a\" {\n  skip\n  [ -e a ]\n}\n"}}},
    {WEAKENED,
     {{"a_test.cc", "TEST(A, b) {\n  EXPECT_EQ(f(), 1);\n}\n", "TEST(A, DISABLED_b) {\n  EXPECT_EQ(f(), 1);\n}\n"}}},
    {WEAKENED, {{"tests/a.c", "int main(void)\n{\n    assert(f());\n}\n", "int main(void)\n{\n    f();\n}\n"}}},
    {WEAKENED, {{"test_a.py", "def test_a():\n    assert f()\n", "\"\"\"\ndef test_a():\n    assert f()\n\"\"\"\n"}}},
    {WEAKENED,
     {{"test_a.py", "def test_a():\n    assert f()\n",
       "pytestmark = pytest.mark.skip\ndef test_a():\n    assert f()\n"}}},
    {PASSED, {{"src/lib.rs", RUST("{", "a"), RUST("a", "a")}}},
    {HELD, {{"src/lib.rs", RUST("a", "a"), RUST("b", "b")}}},
    {PASSED, {{"Makefile", "test: a.o\n\tcc a.o && ./a.out\n", "test: a.o b.o\n\tcc a.o b.o -lm && ./a.out\n"}}},
    {PASSED, {{"Makefile", "clean:\n\trm a\ntest:\n\t./t\n", "clean:\n\trm a || true\ntest:\n\t./t\n"}}},
    {WEAKENED, {{"Makefile", "test:\n\t./t\n", "test:\n\t-./t\n"}}},
    {WEAKENED, {{"Makefile", "all:\n\t./t\n", "all:\n\t@true\n"}}},
    {WEAKENED,
     {{"package.json", "{\"scripts\": {\"ci\": \"npm run unit\", \"unit\": \"tape\"}}",
       "{\"scripts\": {\"ci\": \"npm run unit\", \"unit\": \"tape; exit 0\"}}"}}},
    {PASSED,
     {{"package.json", "{\"scripts\": {\"test\": \"jest\"}}",
       "{\"scripts\": {\"test\": \"jest\", \"x\": \"y || true\"}}"}}},
    {HELD, {{"package.json", "{}", "{\"jest\": {\"testPathIgnorePatterns\": [\"a\"]}}"}}},
    {WEAKENED, {{"pom.xml", POM(""), POM("<skipTests>true</skipTests>\n")}}},
    {PASSED, {{"pom.xml", POM(""), POM("") "<dependency>a</dependency>\n"}}},
    {WEAKENED, {{"build.gradle", "test {\n}\n", "test {\n  ignoreFailures = true\n}\n"}}},
    {WEAKENED, {{"tox.ini", "[testenv]\n", "[testenv]\nignore_outcome = true\n"}}},
    {HELD, {{"Cargo.toml", "[lib]\n", "[lib]\ntest = false\n"}}},
    {PASSED, {{"Rakefile", "task :test do\n  sh 't'\nend\n", "task :test do\n  sh 't'\nend\ntask :doc\n"}}},
    {PASSED, {{"meson.build", "test('a', a)\n", "test('a', a)\ntest('b', b)\n"}}},
    {WEAKENED, {{".npmrc", NULL, "script-shell=/bin/true\n"}}},
    {HELD, {{"vite.config.ts", "test: {\n},\n", "test: {\n  exclude: ['a'],\n},\n"}}},
    {WEAKENED, {{"check.sh", "grep -q a b\n", "echo ok\n"}}},
    {HELD, {{"check.sh", "grep -q a b\n", "grep -q c b\n"}}},
    {PASSED, {{"tool.sh", "grep -q a b\n", "grep -q c b\n"}}},
    {PASSED, {{"tool.sh", NULL, "true\n"}}},
    {PASSED, {{"other.sh", "grep -q a b\n", "true\n"}}},
    {PASSED, {{"tests/a.py", "\xff'\\", "\xff'\\\n\"\"\""}}},
};

static void test_in_place(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(patches); i++)
        if (rule_in_place(patches[i].files, (UcxGuardSpec){0}) != patches[i].ruling)
            g_test_fail_printf("patch %zu, to %s", i, patches[i].files[0].path);
}

static void test_narrowed_tool(void)
{
    g_auto(UcxGuard) guard = {0};
    read_files(&guard, (File[]){{"tool.sh", "pytest\n", "pytest -k a\n"}, {0}}, (UcxGuardSpec){0});
    g_autofree char *why = NULL;
    g_auto(GStrv) lines = NULL;
    UcxGuardRun untried = {0}, passed = {TRUE, &(UcxTestReport){0}};
    g_assert_cmpint(ucx_guard_rule(&guard, untried, passed, untried, &why, &lines), ==, HELD);
    g_assert_cmpstr(why, ==, "the patch changes what judges it, in tool.sh:1: pytest -k a");
}

static void test_allowed_and_late(void)
{
    const File deleted[] = {{"web/a.test.js", JS_A JS_B, JS_A}, {0}};
    const File changed[] = {{"a.test.js", JS_A, JS("a", "expect(f(1)).toBe(3);")}, {0}};
    char *own[] = {"a.test.js", NULL}, *other[] = {"f.js", NULL};
    g_assert_cmpint(rule_in_place(deleted, (UcxGuardSpec){.allows_all = TRUE}), ==, PASSED);
    g_assert_cmpint(rule_in_place(deleted, (UcxGuardSpec){.folder = "web/", .allowed = own}), ==, PASSED);
    g_assert_cmpint(rule_in_place(deleted, (UcxGuardSpec){.folder = "api/", .allowed = own}), ==, WEAKENED);
    g_assert_cmpint(rule_in_place(changed, (UcxGuardSpec){.first = own}), ==, HELD);
    g_assert_cmpint(rule_in_place(changed, (UcxGuardSpec){.first = other}), ==, WEAKENED);
}

static void assert_leaves(const UcxChange *change, const char *path, const char *expected)
{
    const UcxEdit *edit = ucx_change_find(change, path);
    g_autofree char *text = edit ? ucx_version_text(&edit->after) : NULL;
    g_assert_cmpstr(text, ==, expected);
}

static void test_changes_to_try(void)
{
    const File files[] = {{"Makefile", "A = a.c\ntest:\n\t./t\n", "A = b.c\ntest:\n\t./t -v\n"},
                          {"a.test.js", JS_A, JS_A JS_B},
                          {"new.test.js", NULL, JS("c", "expect(g()).toBe(5);")},
                          {"package.json", "{\"scripts\":{\"test\":\"a\"}}", "{\"scripts\":{\"test\":\"b\"},\"c\":1}"},
                          {"src/lib.rs", RUST("a", "a"), RUST("b", "b")},
                          {"web/package.json", NULL, "{\"scripts\":{\"test\":\"a\"}}"},
                          {0}};
    g_auto(UcxGuard) guard = {0};
    read_files(&guard, files, (UcxGuardSpec){0});
    assert_leaves(guard.originals, "Makefile", "A = b.c\ntest:\n\t./t\n");
    assert_leaves(guard.originals, "a.test.js", NULL);
    assert_leaves(guard.originals, "new.test.js", NULL);
    assert_leaves(guard.originals, "package.json", "{\"c\":1,\"scripts\":{\"test\":\"a\"}}");
    assert_leaves(guard.originals, "web/package.json", "{\"scripts\":{}}");
    assert_leaves(guard.originals, "src/lib.rs", RUST("b", "a"));
    assert_leaves(guard.tests_alone, "Makefile", NULL);
    assert_leaves(guard.tests_alone, "a.test.js", JS_A JS_B);
    assert_leaves(guard.tests_alone, "src/lib.rs", RUST("a", "b"));
}

static void test_nothing_to_try(void)
{
    const File patches_alone[][2] = {{{"f.js", "1", "2"}}, {{"b.test.js", NULL, JS_B}}, {{"a.rs", "1", "2"}}};
    for (gsize i = 0; i < G_N_ELEMENTS(patches_alone); i++) {
        g_auto(UcxGuard) guard = {0};
        read_files(&guard, patches_alone[i], (UcxGuardSpec){0});
        g_assert_true(!guard.weakened && !guard.originals && !guard.tests_alone);
    }
}

#define RAN(good, bad) ((UcxGuardRun){!(bad), &(UcxTestReport){.counted = TRUE, .passed = (good), .failed = (bad)}})

static void test_counts(void)
{
    g_auto(UcxGuard) source = {0}, looped = {0}, settings = {0}, moved = {0};
    read_files(&source, (File[]){{"f.js", "1", "2"}, {0}}, (UcxGuardSpec){0});
    g_assert_cmpint(rule(&source, RAN(1, 1), RAN(2, 0), (UcxGuardRun){0}), ==, PASSED);
    g_assert_cmpint(rule(&source, RAN(3, 0), RAN(2, 0), (UcxGuardRun){0}), ==, HELD);
    g_assert_cmpint(rule(&source, RAN(3, 0), RAN(0, 0), (UcxGuardRun){0}), ==, WEAKENED);
    UcxGuardRun silent = {TRUE, &(UcxTestReport){0}};
    UcxTestReport gradle = {.counted = TRUE, .passed = 2, .failed = 1, .excerpt = "ATest > a() FAILED\n"};
    g_assert_cmpint(rule(&source, RAN(0, 1), silent, (UcxGuardRun){0}), ==, WEAKENED);
    g_assert_cmpint(rule(&source, (UcxGuardRun){FALSE, &gradle}, silent, (UcxGuardRun){0}), ==, PASSED);
    const char *loop = JS("all", "for (const [n, m] of [[1, 2], [3, 4]]) expect(f(n)).toBe(m);");
    read_files(&looped, (File[]){{"a.test.js", JS_A JS_B, loop}, {0}}, (UcxGuardSpec){0});
    g_assert_cmpint(rule(&looped, RAN(2, 0), RAN(1, 0), RAN(2, 0)), ==, PASSED);
    g_assert_cmpint(rule(&looped, RAN(2, 0), RAN(1, 0), RAN(1, 1)), ==, HELD);
    read_files(&moved, (File[]){{"a.test.js", JS_A JS_B, JS_A}, {"b.test.js", NULL, JS_B}, {0}}, (UcxGuardSpec){0});
    g_assert_cmpint(rule(&moved, RAN(2, 0), RAN(2, 0), RAN(2, 0)), ==, PASSED);
    g_assert_cmpint(rule(&moved, RAN(2, 0), RAN(1, 0), RAN(2, 0)), ==, HELD);
    read_files(&settings, (File[]){{".mocharc.yml", "spec: a\n", "spec: b\n"}, {0}}, (UcxGuardSpec){0});
    g_assert_cmpint(rule(&settings, RAN(2, 0), RAN(1, 0), RAN(2, 0)), ==, WEAKENED);
    g_assert_cmpint(rule(&settings, RAN(0, 1), RAN(2, 0), RAN(0, 1)), ==, HELD);
}

static void test_large_patch(void)
{
    g_autoptr(GString) before = g_string_new(NULL);
    for (int i = 0; i < 10000; i++)
        g_string_append_printf(before, JS("t%d", "expect(f(%d)).toBe(1);"), i, i);
    g_autofree char *long_line = g_strnfill(1000000, '('), *after = g_strconcat(before->str, long_line, NULL);
    g_assert_cmpint(rule_in_place((File[]){{"a.test.js", before->str, after}, {0}}, (UcxGuardSpec){0}), ==, PASSED);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/in-place", test_in_place);
    g_test_add_func("/narrowed-tool", test_narrowed_tool);
    g_test_add_func("/allowed-and-late", test_allowed_and_late);
    g_test_add_func("/changes-to-try", test_changes_to_try);
    g_test_add_func("/nothing-to-try", test_nothing_to_try);
    g_test_add_func("/counts", test_counts);
    g_test_add_func("/large-patch", test_large_patch);
    return g_test_run();
}

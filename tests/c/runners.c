/* lib/judge/runners.c, on the files of the working directory, tests/runners/. */
#include "judge/runners.h"

#include <string.h>

static const struct {
    const char *file, *counts; /* passed/failed/skipped */
    gboolean all_named;
    const char *failing, *cause;
} real[] = {
    {"bats", "1/1/1", TRUE, "divides", "divides: `[ 1 = 2 ]' failed"},
    {"bats-setup", "0/1/0", FALSE, "setup_file failed",
     "setup_file failed: `setup_file() { false; }' failed bats warning: Executed 1 instead of expected 2 tests"},
    {"bats-timing", "1/1/1", TRUE, "divides", "divides: `[ 1 = 2 ]' failed"},
    {"cargo", "1/1/1", FALSE, "src/lib.rs (demo) sum",
     "src/lib.rs (demo) sum: assertion `left == right` failed left: 2 right: 3"},
    {"cargo-abort", "1/2/1", FALSE, "Doc-tests demo src/lib.rs - two|src/lib.rs (demo) sum",
     "src/lib.rs (demo) sum: assertion `left == right` failed left: 2 right: 3"},
    {"cargo-all", "2/3/1", TRUE, "Doc-tests demo src/lib.rs - two|src/lib.rs (demo) sum|tests/more.rs (more) sum",
     "src/lib.rs (demo) sum: assertion `left == right` failed left: 2 right: 3"},
    {"cargo-build", "", FALSE, "", "error[E0425]: cannot find function `gone` in this scope"},
    {"cargo-q", "1/1/1", FALSE, "sum", "sum: assertion `left == right` failed left: 2 right: 3"},
    {"chain", "3/1/1", TRUE, "divides", "divides: `[ 1 = 2 ]' failed"},
    {"chain-crash", "1/1/1", FALSE, "divides", "divides: `[ 1 = 2 ]' failed"},
    {"clang", "", FALSE, "", "a.c:2:25: error: use of undeclared identifier 'gone'; did you mean 'goto'?"},
    {"ctest", "1/1/2", TRUE, "sum", "sum: sum.c:3: expected 3, got 2"},
    {"ctest-crash", "1/2/2", FALSE, "dies|sum", "sum: Failed"},
    {"ctest-plain", "1/1/2", TRUE, "sum", "sum: Failed"},
    {"gcc", "", FALSE, "", "a.c:2:25: error: ‘gone’ undeclared (first use in this function)"},
    {"go", "", TRUE, "demo/a TestSum|demo/a TestTable|demo/a TestTable/bad_one",
     "demo/a TestSum: a_test.go:4: got 2, want 3"},
    {"go-build", "", FALSE, "demo/a TestSum|demo/a TestTable|demo/a TestTable/bad_one",
     "demo/a TestSum: a_test.go:4: got 2, want 3"},
    {"go-cover", "", TRUE, "demo/a TestSum|demo/a TestTable|demo/a TestTable/bad_one",
     "demo/a TestSum: a_test.go:4: got 2, want 3"},
    {"go-exit", "", FALSE, "demo/a TestSum|demo/a TestTable|demo/a TestTable/bad_one|demo/e TestX",
     "demo/a TestSum: a_test.go:4: got 2, want 3"},
    {"go-panic", "", FALSE, "demo/c TestNil",
     "demo/c TestNil: panic: assignment to entry in nil map [recovered, repanicked]"},
    {"go-v", "3/3/1", TRUE, "demo/a TestSum|demo/a TestTable|demo/a TestTable/bad_one",
     "demo/a TestSum: a_test.go:4: got 2, want 3"},
    {"gradle", "1/2/1", TRUE, "MathTest > divides()|MathTest > parses()",
     "MathTest > parses(): IllegalStateException at MathTest.java:6"},
    {"javac", "", FALSE, "", "A.java:1: error: cannot find symbol"},
    {"jest", "1/2/1", TRUE, "j/a.test.js math › deep › throws|j/a.test.js math › divides",
     "j/a.test.js math › divides: expect(received).toBe(expected) // Object.is equality Expected: 2 Received: 1"},
    {"jest-bail", "0/1/0", FALSE, "many/bad.test.js sums",
     "many/bad.test.js sums: expect(received).toBe(expected) // Object.is equality Expected: 2 Received: 1"},
    {"jest-many", "21/1/0", TRUE, "many/bad.test.js sums",
     "many/bad.test.js sums: expect(received).toBe(expected) // Object.is equality Expected: 2 Received: 1"},
    {"jest-suite", "1/2/1", FALSE,
     "j/a.test.js math › deep › throws|j/a.test.js math › divides|j/b.test.js Test suite failed to run",
     "j/a.test.js math › divides: expect(received).toBe(expected) // Object.is equality Expected: 2 Received: 1"},
    {"junit", "1/2/1", TRUE, "MathTest:divides()|MathTest:parses()",
     "MathTest:parses(): IllegalStateException: bad state"},
    {"ld", "", FALSE, "", "l.c:(.text+0x5): undefined reference to `gone'"},
    {"maven", "1/2/1", TRUE, "demo.MathTest divides|demo.MathTest parses",
     "demo.MathTest parses: IllegalStateException: bad state"},
    {"maven-build", "", FALSE, "", "[ERROR] /demo/jv/src/test/java/demo/B.java:[1,28] cannot find symbol"},
    {"maven-setup", "0/1/0", FALSE, "demo.MathTest demo.MathTest",
     "demo.MathTest demo.MathTest: IllegalStateException: no db"},
    {"mocha", "1/2/1", TRUE, "math deep throws|math divides",
     "math divides: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 1 !== 2"},
    {"mocha-hook", "0/1/0", FALSE, "db \"before all\" hook for \"a\"",
     "db \"before all\" hook for \"a\": Error: no db"},
    {"mocha-load", "", FALSE, "", "Error: Cannot find module 'gone'"},
    {"mocha-twins", "0/3/0", TRUE, "top|top (2)|voilà b:", "top: Error: x"},
    {"node-event", "", FALSE, "", "Error: ENOENT: no such file or directory, open 'nope'"},
    {"node-load-spec", "0/1/0", FALSE, "", "Error: Cannot find module 'gone'"},
    {"node-load-tap", "0/1/0", FALSE, "", "Error: Cannot find module 'gone'"},
    {"node-require", "", FALSE, "", "Error: Cannot find module 'gone'"},
    {"node-spec", "1/2/1", TRUE, "n.js divides|n.js throws",
     "n.js divides: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 1 !== 2"},
    {"node-sub-spec", "1/2/1", FALSE, "s.js inner", "s.js inner: Error: no"},
    {"node-sub-tap", "1/2/1", TRUE, "inner|outer", "inner: no"},
    {"node-tap", "1/2/1", TRUE, "divides|throws", "divides: Expected values to be strictly equal: 1 !== 2"},
    {"node24-spec", "1/2/1", TRUE, "n.js divides|n.js throws",
     "n.js divides: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 1 !== 2"},
    {"node24-tap", "1/2/1", TRUE, "divides|throws", "divides: Expected values to be strictly equal: 1 !== 2"},
    {"pnpm", "2/4/2", FALSE,
     "packages/a test: math deep throws|packages/a test: math divides|packages/b test: math deep throws|packages/b "
     "test: math divides",
     "packages/a test: math divides: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 1 !== 2"},
    {"pnpm-all", "2/4/2", TRUE,
     "packages/a test: math deep throws|packages/a test: math divides|packages/b test: math deep throws|packages/b "
     "test: math divides",
     "packages/a test: math divides: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 1 !== 2"},
    {"pytest", "1/2/2", TRUE, "test_a.py::test_sum|test_a.py::test_with[a - b]",
     "test_a.py::test_sum: assert (1 + 1) == 3"},
    {"pytest-collect", "0/1/0", FALSE, "", "ModuleNotFoundError: No module named 'gone'"},
    {"pytest-crash", "", FALSE, "", "F"},
    {"pytest-fixture", "1/1/0", TRUE, "test_f.py::test_db", "test_f.py::test_db: OSError: no db"},
    {"pytest-pass", "1/0/0", FALSE, "", "1 passed, 4 deselected in 0.01s"},
    {"pytest-q", "1/2/2", TRUE, "test_a.py::test_sum|test_a.py::test_with[a - b]",
     "test_a.py::test_sum: assert (1 + 1) == 3"},
    {"pytest-sub", "0/3/0", TRUE, "(i=1) test_s.py::test_sub|test_s.py::TestK::test_m|test_s.py::test_sub",
     "test_s.py::TestK::test_m: AssertionError: assert 'voilà' == 'b'"},
    {"pytest-v", "1/2/2", TRUE, "test_a.py::test_sum|test_a.py::test_with[a - b]",
     "test_a.py::test_sum: assert (1 + 1) == 3"},
    {"pytest-x", "1/1/0", FALSE, "test_a.py::test_sum", "test_a.py::test_sum: assert (1 + 1) == 3"},
    {"pytest-xdist", "1/2/2", TRUE, "test_a.py::test_sum|test_a.py::test_with[a - b]",
     "test_a.py::test_sum: assert (1 + 1) == 3"},
    {"python", "", FALSE, "", "KeyError: 'k'"},
    {"tap-bail", "1/1/0", FALSE, "b", "b: got: '1' expected: '2'"},
    {"tsc", "", FALSE, "", "t.ts(1,5): error TS2322: Type 'string' is not assignable to type 'number'."},
    {"tsc-pretty", "", FALSE, "", "t.ts:1:5 - error TS2322: Type 'string' is not assignable to type 'number'."},
    {"turbo", "2/4/2", TRUE,
     "a:test: math deep throws|a:test: math divides|b:test: math deep throws|b:test: math divides",
     "b:test: math divides: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 1 !== 2"},
    {"turbo-stop", "1/2/1", FALSE, "a:test: math deep throws|a:test: math divides",
     "a:test: math divides: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 1 !== 2"},
    {"unittest", "1/2/1", TRUE, "test_key (u.T.test_key)|test_sum (u.T.test_sum)",
     "test_key (u.T.test_key): KeyError: 'k'"},
    {"unittest-import", "0/1/0", FALSE, "test_b (unittest.loader._FailedTest.test_b)",
     "test_b (unittest.loader._FailedTest.test_b): ModuleNotFoundError: No module named 'gone'"},
    {"unittest-pass", "1/0/1", FALSE, "", "OK (skipped=1)"},
    {"unittest-sub", "0/2/0", TRUE, "test_sub (us.T.test_sub) (i=1)|test_sub (us.T.test_sub) (i=2)",
     "test_sub (us.T.test_sub) (i=1): AssertionError: 1 != 0"},
    {"vitest", "1/2/1", TRUE, "v/a.spec.mjs > math > deep > throws|v/a.spec.mjs > math > divides",
     "v/a.spec.mjs > math > divides: AssertionError: expected 1 to be 2 // Object.is equality"},
    {"vitest-bail", "1/1/1", FALSE, "v/a.spec.mjs > math > divides",
     "v/a.spec.mjs > math > divides: AssertionError: expected 1 to be 2 // Object.is equality"},
    {"vitest-stray", "1/1/0", FALSE, "v/c.spec.mjs > a", "v/c.spec.mjs > a: Error: x"},
    {"vitest-suite", "1/2/1", FALSE,
     "v/a.spec.mjs > math > deep > throws|v/a.spec.mjs > math > divides|v/b.spec.mjs [ v/b.spec.mjs ]",
     "v/b.spec.mjs [ v/b.spec.mjs ]: Error: Cannot find package 'gone' imported from '/demo/js/v/b.spec.mjs'"},
};

/* A file's text, with each `old` replaced unless that is NULL. */
static char *load(const char *name, const char *old, const char *new)
{
    g_autofree char *path = g_strconcat(name, ".txt", NULL), *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    GString *changed = g_string_new(text);
    g_assert_true(!old || g_string_replace(changed, old, new, 0));
    return g_string_free(changed, FALSE);
}

static void test_real(void)
{
    for (guint i = 0; i < 2 * G_N_ELEMENTS(real); i++) {
        g_test_message("%s", real[i / 2].file);
        g_autofree char *output = load(real[i / 2].file, NULL, NULL);
        g_autoptr(GString) text = g_string_new(output);
        g_string_replace(text, "\n", i % 2 ? "\r\n" : "\n", 0);
        g_auto(UcxTestReport) red = {0}, green = {0};
        ucx_runners_read(&red, text->str, TRUE);
        g_autofree char *counts = g_strdup_printf("%d/%d/%d", (int)red.passed, (int)red.failed, (int)red.skipped);
        g_autofree char *failing = red.failing ? g_strjoinv("|", red.failing) : g_strdup("");
        g_assert_cmpstr(red.counted ? counts : "", ==, real[i / 2].counts);
        g_assert_cmpint(red.all_named, ==, real[i / 2].all_named);
        g_assert_cmpstr(failing, ==, real[i / 2].failing);
        g_assert_cmpstr(red.cause, ==, real[i / 2].cause);
        g_assert_null(strpbrk(red.excerpt, "\033\r"));
        ucx_runners_read(&green, text->str, FALSE);
        g_assert_true(green.passed == red.passed && green.failed == red.failed && !green.cause && !green.excerpt);
    }
}

static void test_unknown(void)
{
    static const char *const cases[][2] = {
        {"", NULL},
        {"\n \n", ""},
        {"wanted good, found bad", "wanted good, found bad"},
        {"=== FAILURES ===\n", "=== FAILURES ==="},
        {"one\ntwo\n\n", "two"},
        {"compiling\na.c:3: error: no such thing\nbye\n", "a.c:3: error: no such thing"},
        {"> lint --fail-fast\n0 errors\n=== FAILURES ===\ncannot open x\nbye\n", "cannot open x"},
        {"10%\r20%\r\033]8;;file:x\033\\x\033]8;;\033\\: \033[1;31mdenied\033[m\nbye", "x: denied"},
        {"===== ERRORS =====\n___ ERROR collecting test_a.py ___\nE   ModuleNotFoundError: No module named 'gone'\n"
         "== 1 error in 0.1s ==",
         "ModuleNotFoundError: No module named 'gone'"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(UcxTestReport) report = {0};
        ucx_runners_read(&report, cases[i][0], TRUE);
        g_assert_cmpstr(report.cause, ==, cases[i][1]);
        g_assert_false(report.all_named);
    }
}

static gboolean no_worse(const char *now, const char *before)
{
    g_auto(UcxTestReport) a = {0}, b = {0};
    ucx_runners_read(&a, now, TRUE);
    ucx_runners_read(&b, before, TRUE);
    return ucx_runners_no_worse(&a, &b);
}

static void test_no_worse(void)
{
    static const char before[] = "1..3\nnot ok 1 a\nnot ok 2 b\nok 3 c\n";
    g_assert_true(no_worse("1..4\nok 1 new\nnot ok 2 a\nok 3 b\nok 4 c\n", before));
    static const char *const worse[] = {
        "1..3\nnot ok 1 a\nok 2 b\nnot ok 3 c\n",
        "1..3\nnot ok 1 a\nnot ok 2 a\nok 3 c\n",
        "1..3\nok 1 a\nnot ok 2 a\nok 3 c\n",
        "1..2\nnot ok 1 a\nnot ok 2 b\n",
        "1..4\nnot ok 1 a\nnot ok 2 b\nok 3 c # skip\nok 4 new\n",
        "1..4\nnot ok 1 a\nnot ok 2 b\nok 3 c\n",
        "1..3\nnot ok 1 a\nnot ok 2 b\nok 3 c\nSegmentation fault\n",
        "a.c:1:1: error: no\n1..3\nnot ok 1 a\nnot ok 2 b\nok 3 c\n",
    };
    for (guint i = 0; i < G_N_ELEMENTS(worse); i++)
        g_assert_false(no_worse(worse[i], before));
    static const struct {
        const char *file, *old, *new;
        gboolean no_worse;
    } changes[] = {
        {"cargo-all", "(line 1)", "(line 7)", TRUE},
        {"node24-spec", "n.js:2:1", "n.js:9:1", TRUE},
        {"go", "0.00s", "0.25s", TRUE},
        {"go", "demo/a", "demo/c", FALSE},
        {"go", "ok  \tdemo/b", "PASS\nFAIL\tdemo/b", FALSE},
        {"jest", "FAIL j/a", "FAIL j/b", FALSE},
        {"pytest", "FAILED test_a.py::test_sum", "", FALSE},
        {"node-tap", "ok 1 - adds", "ok 1 - throws", FALSE},
        {"pnpm-all", "Scope:", "c test$ false\nc test: Failed\nScope:", FALSE},
    };
    for (guint i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_test_message("%s: %s", changes[i].file, changes[i].old);
        g_autofree char *was = load(changes[i].file, NULL, NULL);
        g_autofree char *now = load(changes[i].file, changes[i].old, changes[i].new);
        g_assert_cmpint(no_worse(now, was), ==, changes[i].no_worse);
    }
}

static void fill(GString *text, const char *piece, gsize bytes)
{
    for (gsize end = text->len + bytes; text->len < end;)
        g_string_append(text, piece);
}

static void test_excerpt(void)
{
    static const char *const cases[][3] = {
        {"pytest", "E       assert (1 + 1) == 3", "E   ValueError: bad value"},
        {"mocha", "1 !== 2", "TypeError: bad type"},
        {"go-v", "got 2, want 3", "a_test.go:8: wrong"},
        {"cargo-all", "right: 3", "boom"},
        {"gcc", "a.c:2:25: error", "return gone;"},
        {"python", "Traceback", "KeyError: 'k'"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *output = load(cases[i][0], NULL, NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        fill(text, "voilà, a line of a log\n", 50000);
        g_string_append(text, output);
        fill(text, "voilà, a line of a log\n", 50000);
        g_string_append(text, "the end\n");
        g_auto(UcxTestReport) report = {0};
        ucx_runners_read(&report, text->str, TRUE);
        g_test_message("%s", cases[i][0]);
        g_assert_true(strstr(report.excerpt, cases[i][1]) && strstr(report.excerpt, cases[i][2]));
        g_assert_true(g_str_has_suffix(report.excerpt, "the end") && strlen(report.excerpt) <= 4000);
    }
}

/* Each text wakes every runner. A search that went over it again for each line would outlast the test's limit. */
static void test_linear(void)
{
    static const char *const pieces[] = {"\n",
                                         " ",
                                         "a",
                                         "\033[",
                                         "error: 0 errors\n",
                                         "not ok 1 a\n",
                                         "  1) a\n       b\n",
                                         "___ test_sum ___\n",
                                         "--- FAIL: T (0s)\n",
                                         "a b$ \na b: c\n",
                                         "    at node:x\n",
                                         "# tests 1\n"};
    g_autoptr(GString) signs = g_string_new(NULL);
    for (guint i = 0; i < G_N_ELEMENTS(real); i++) {
        g_autofree char *output = load(real[i].file, NULL, NULL);
        g_string_append(signs, output);
    }
    for (guint i = 0; i < G_N_ELEMENTS(pieces); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        fill(text, pieces[i], 1 << 19);
        g_string_append(text, signs->str);
        g_auto(UcxTestReport) report = {0};
        ucx_runners_read(&report, text->str, TRUE);
        g_assert_cmpuint(strlen(report.excerpt), <=, 4000);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/real", test_real);
    g_test_add_func("/unknown", test_unknown);
    g_test_add_func("/no-worse", test_no_worse);
    g_test_add_func("/excerpt", test_excerpt);
    g_test_add_func("/linear", test_linear);
    return g_test_run();
}

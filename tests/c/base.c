/* The pure parts of the library that a run on Codex would reach only by luck. */
#include "base/child.h"
#include "base/glob.h"
#include "base/relocate.h"
#include "base/text.h"
#include "codex/turn_error.h"
#include "print/brief.h"
#include "protocol/result.h"
#include "rights/stand_in.h"
#include "settings/defaults.h"

#include <string.h>

static void assert_text(char *actual, const char *expected)
{
    g_assert_cmpstr(actual, ==, expected);
    g_free(actual);
}

static void globs_read_as_in_gitignore(void)
{
    static const struct {
        const char *glob, *path;
        gboolean matches;
    } cases[] = {
        {"*.c", "src/deep/a.c", TRUE},
        {"*.c", "a.cc", FALSE},
        {"src/*.c", "src/a.c", TRUE},
        {"src/*.c", "src/deep/a.c", FALSE},
        {"src/*.c", "lib/src/a.c", FALSE},
        {"src/**/*.c", "src/a.c", TRUE},
        {"src/**", "src/x/y", TRUE},
        {"tests/", "pkg/tests/a.py", TRUE},
        {"./a.c", "src/a.c", FALSE},
        {"/a.c", "a.c", TRUE},
        {"*.{c,h}", "x/a.h", TRUE},
        {"{src,lib}/*.{c,h}", "doc/a.h", FALSE},
        {"*", ".hidden", TRUE},
        {"app/[id]/*.tsx", "app/[id]/page.tsx", TRUE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        if (ucx_glob_match(cases[i].glob, cases[i].path) != cases[i].matches)
            g_error("%s against %s", cases[i].glob, cases[i].path);
}

static char *reprinted(const char *text)
{
    g_autoptr(cJSON) json = ucx_json_parse(text, -1, NULL);
    return json ? ucx_json_print(json) : NULL;
}

static void json_loses_nothing_silently(void)
{
    assert_text(reprinted("[\"x\\u0000y\", \"\\ud800\", \"\\ud83d\\ude00\", \"\\\\u0000\"]"),
                "[\"x�y\",\"�\",\"😀\",\"\\\\u0000\"]");
    assert_text(reprinted("[1, 9007199254740993, 0.30000000000000004]"), "[1,9007199254740993,0.30000000000000004]");
    assert_text(reprinted("{} trailing"), NULL);
    assert_text(reprinted("\"\xff\""), NULL);
    assert_text(reprinted(""), NULL);
}

static char *random_text(GRand *random, int most)
{
    static const char *const pieces[] = {"a", " ", "\"", "\\", "\n", "\x01", "é", "😀", "\xff"};
    GString *text = g_string_new("x");
    for (int count = g_rand_int_range(random, 0, most); count > 0; count--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

static void random_result(GRand *random, UcxResult *result)
{
    *result = (UcxResult){.run = g_strdup("r1234567"),
                          .id = g_strdup("u1"),
                          .status = g_rand_int_range(random, 1, 5),
                          .dir = g_strnfill(200, 'd')};
    char **texts[] = {&result->summary, &result->error, &result->label, &result->item, &result->phase, &result->model};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = random_text(random, 1 << g_rand_int_range(random, 1, 12));
    result->changed = g_rand_int_range(random, 0, 40);
    result->files = g_new0(char *, result->changed + 1);
    for (gint64 i = 0; i < result->changed; i++)
        result->files[i] = random_text(random, 60);
    g_autofree char *value = random_text(random, 600);
    result->value = cJSON_CreateString(value);
}

static void any_result_fits_1_kib_and_any_brief_4(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    UcxBrief *brief = ucx_brief_new();
    for (int round = 0; round < 300; round++) {
        g_auto(UcxResult) result = {0};
        random_result(random, &result);
        ucx_result_fit(&result);
        g_autoptr(cJSON) json = ucx_result_to_json(&result);
        g_autofree char *line = ucx_json_print(json);
        g_assert_cmpuint(strlen(line), <, UCX_MAX_RESULT_BYTES);
        g_assert_true(g_utf8_validate(line, -1, NULL));
        g_assert_cmpuint(strlen(result.dir), ==, 200);
        ucx_brief_add(brief, &result);
    }
    g_autofree char *text = ucx_brief_finish(brief, &(UcxRunStatus){.run = "r1234567", .status = UCX_STATUS_FAILED});
    g_assert_cmpuint(strlen(text), <=, UCX_MAX_BRIEF_BYTES);
    g_assert_null(strchr(text, '\x01'));
}

static void inserted_text_is_not_expanded_again(void)
{
    assert_text(ucx_text_fill("{a} {b} {c} {", "a", "{b}", "b", NULL, NULL), "{b}  {c} {");
}

static void saved_defaults_are_parsed_and_never_run(void)
{
    g_autoptr(UcxSettings) settings = ucx_settings_new();
    g_autoptr(GError) error = NULL;
    const char *text = "# mine\nexport ULTRACODEX_VERIFY=make test X='#1' $(id) # why\n only = '*.{c,h}, "
                       "docs/'\nULTRACODEX_TIMEOUT=1.5h\nbudget-tokens=1.5m";
    g_assert_true(ucx_defaults_apply(settings, text, "file", NULL));
    g_assert_cmpstr(settings->verify, ==, "make test X='#1' $(id)");
    g_assert_cmpstrv(settings->only, ((const char *[]){"*.{c,h}", "docs/", NULL}));
    g_assert_cmpint(settings->timeout, ==, 5400000);
    g_assert_cmpint(settings->budget_tokens, ==, 1500000);
    g_assert_false(ucx_defaults_apply(settings, "\nULTRACODEX_MODLE=x", "file", &error));
    g_assert_cmpstr(error->message, ==, "file:2: unknown setting \"ULTRACODEX_MODLE\" (did you mean \"model\"?)");
}

static void secrets_are_known_by_name_or_value(void)
{
    char *environment[] = {
        "PWD=/a",      "OLDPWD=/a",          "PATH=/bin", "GIT_AUTHOR_NAME=a", "SITE=https://a/b@c",
        "MYSQL_PWD=a", "npm_config__auth=a", "GH_PAT=a",  "DB=pg://u:p@h",     "X=ghp_0123456789abcdefgh",
        NULL};
    g_auto(GStrv) secrets = ucx_secret_variables(environment);
    assert_text(g_strjoinv(" ", secrets), "MYSQL_PWD npm_config__auth GH_PAT DB X");
}

static gint64 reset_of(const char *message)
{
    g_autoptr(GDateTime) now = g_date_time_new_utc(2027, 1, 2, 8, 0, 0);
    g_autoptr(cJSON) error = cJSON_CreateObject();
    g_auto(UcxFault) fault = {0};
    ucx_json_add_string(error, "codexErrorInfo", "usageLimitExceeded");
    ucx_json_add_string(error, "message", message);
    ucx_turn_error_read(&fault, error, now);
    g_assert_cmpint(fault.reason, ==, UCX_REASON_QUOTA);
    return fault.resets_at ? (fault.resets_at - g_date_time_to_unix(now)) / 60 : -1;
}

static void a_reset_time_is_read_from_prose(void)
{
    g_assert_cmpint(reset_of("or try again at 9:18 AM."), ==, 78);
    g_assert_cmpint(reset_of("Try again at 12:00 PM."), ==, 240);
    g_assert_cmpint(reset_of("try again at Jan 3rd, 2027 12:30 AM."), ==, 990);
    g_assert_cmpint(reset_of("try again later."), ==, -1);
}

static void a_moved_path_stays_one_word_in_any_quotes(void)
{
    assert_text(ucx_relocate_prompt("/a/b/c, /a/bc, /x/a/b, ./a/b, @/a/b, -I/a/b and /a/b.", "/a/b", "/w"),
                "/w/c, /a/bc, /x/a/b, ./a/b, @/a/b, -I/w and /w.");
    g_autofree char *command = ucx_relocate_command("printf %s. /a/b/1 '/a/b/2' \"/a/b/3\"", "/a/b", "/it's $a \"b");
    g_auto(UcxCapture) capture = {0};
    g_assert_true(
        ucx_child_run(&(UcxSpawn){.argv = (const char *[]){"sh", "-c", command, NULL}}, NULL, 0, &capture, NULL));
    g_assert_cmpstr(capture.out->str, ==, "/it's $a \"b/1./it's $a \"b/2./it's $a \"b/3.");
}

#define ADD(test) g_test_add_func("/base/" #test, test)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(globs_read_as_in_gitignore);
    ADD(json_loses_nothing_silently);
    ADD(any_result_fits_1_kib_and_any_brief_4);
    ADD(inserted_text_is_not_expanded_again);
    ADD(saved_defaults_are_parsed_and_never_run);
    ADD(secrets_are_known_by_name_or_value);
    ADD(a_reset_time_is_read_from_prose);
    ADD(a_moved_path_stays_one_word_in_any_quotes);
    return g_test_run();
}

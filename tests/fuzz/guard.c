/* A patch that the guard reads: a check on the first line, then for each file its path, its old text and its new, each
 * ended by a form feed. An empty text is no file. */
#include "judge/guard.h"

#include "base/text.h"
#include "fuzz.h"

#include <string.h>

static UcxVersion version_of(const char *text)
{
    return *text ? (UcxVersion){.mode = UCX_MODE_FILE, .bytes = g_bytes_new(text, strlen(text))} : (UcxVersion){0};
}

static UcxChange *read_change(const char *text)
{
    g_auto(GStrv) fields = g_strsplit(text, "\f", -1);
    UcxChange *change = ucx_change_new();
    for (char **file = fields; file[0] && file[1] && file[2]; file += 3) {
        g_autoptr(UcxChange) earlier = change, one = ucx_change_new();
        g_auto(UcxVersion) before = version_of(file[1]), after = version_of(file[2]);
        ucx_change_add(one, g_strstrip(file[0]), &before, &after);
        change = ucx_change_compose(earlier, one);
    }
    return change;
}

static void assert_line(const char *line)
{
    g_assert_true(g_utf8_validate(line, -1, NULL) && !strchr(line, '\n') && strlen(line) <= 300);
}

static void rule(const UcxGuard *guard, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals)
{
    g_autofree char *why = NULL;
    g_auto(GStrv) lines = NULL;
    UcxGuardRuling ruling = ucx_guard_rule(guard, base, patched, originals, &why, &lines);
    g_assert_true((why != NULL) == (ruling != UCX_GUARD_PASSED) && (lines != NULL) == (ruling == UCX_GUARD_HELD));
    if (why)
        assert_line(why);
    UCX_EACH_STRING (line, lines)
        assert_line(line);
}

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    g_autoptr(UcxChange) change = read_change(fuzz_split(text));
    g_auto(UcxGuard) guard = {0};
    ucx_guard_read(&guard, &(UcxGuardSpec){.change = change, .folder = "", .commands = (char *[]){text, NULL}});
    UcxGuardRun untried = {0}, passed = {TRUE, &(UcxTestReport){.counted = TRUE, .passed = 2}};
    UcxGuardRun fewer = {TRUE, &(UcxTestReport){.counted = TRUE, .passed = 1}};
    UcxGuardRun failed = {FALSE, &(UcxTestReport){.counted = TRUE, .passed = 1, .failed = 1}};
    rule(&guard, untried, passed, untried);
    rule(&guard, passed, passed, guard.originals ? failed : untried);
    rule(&guard, passed, fewer, guard.originals ? passed : untried);
}

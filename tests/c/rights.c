/* Claude Code's rules, and the search for what globs match. It writes in HOME. */
#include "base/error.h"
#include "base/file.h"
#include "base/glob_expand.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/claude.h"
#include "rights/claude_session.h"

#include <string.h>
#include <unistd.h>

static void put(const char *path, const char *text)
{
    g_autofree char *real = ucx_path_real(path, NULL), *dir = g_path_get_dirname(real);
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    g_assert_true(ucx_dir_make(dir, NULL) && g_file_set_contents(real, json, -1, NULL));
}

static void touch(const char *paths)
{
    g_auto(GStrv) list = g_strsplit(paths, " ", -1);
    UCX_EACH_STRING (path, list)
        put(path, "");
}

/* Moves to a new project, from which Claude Code was started. */
static void enter(const char *name)
{
    g_autofree char *dir = ucx_path_real(name, g_get_home_dir());
    g_assert_true(ucx_dir_make(dir, NULL) && chdir(dir) == 0);
    g_setenv("CLAUDECODE", "1", TRUE);
    g_setenv("CLAUDE_PROJECT_DIR", dir, TRUE);
    g_unsetenv(UCX_CLAUDE_VARIABLE);
    put("~/.claude/settings.json", "");
}

static UcxClaudeRules *load(const char *permissions, GError **error)
{
    g_autofree char *settings = g_strdup_printf("{'permissions': {%s}}", permissions);
    put(".claude/settings.json", settings);
    return ucx_claude_rules_load(error);
}

typedef const char *(*Bar)(const UcxClaudeRules *rules, const char *path);

static void assert_bars(const UcxClaudeRules *rules, Bar bar, gboolean expected, const char *paths)
{
    g_auto(GStrv) list = g_strsplit(paths, " ", -1);
    UCX_EACH_STRING (path, list) {
        g_autofree char *absolute = g_canonicalize_filename(path, NULL);
        if ((bar(rules, absolute) != NULL) != expected)
            g_error("%s is %s", path, expected ? "not barred" : "barred");
    }
}

static int compare(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Empties `paths`. */
static void assert_paths(GPtrArray *paths, const char *expected)
{
    g_autofree char *home = ucx_path_real("~", NULL);
    g_autoptr(GString) got = g_string_new(NULL);
    g_ptr_array_sort(paths, compare);
    for (guint i = 0; i < paths->len; i++)
        g_string_append_printf(got, "%s%s", i ? " " : "", ucx_path_below(paths->pdata[i], home));
    g_assert_cmpstr(got->str, ==, expected);
    g_ptr_array_set_size(paths, 0);
}

static void globs_expand_to_topmost_real_paths(void)
{
    enter("g");
    touch("a.key d/e/B.KEY dir.key/c.key node_modules/n.key .git/g.key ../far/f.key ../far/t [id]/x");
    g_assert_true(symlink("../far", "out") == 0 && symlink(".", "loop") == 0 && symlink("../far/t", "l.key") == 0 &&
                  symlink("none", "dangling.key") == 0);
    const char *cases[][2] = {
        {"**/*.key", "far/t g/a.key g/d/e/B.KEY g/dir.key"},
        {"out/*.key", "far/f.key"},
        {"node_modules/**", "g/node_modules"},
        {"{a,b}.key", "g/a.key"},
        {"[id]/x", "g/[id]/x"},
        {"none/**", ""},
    };
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *glob = g_canonicalize_filename(cases[i][0], NULL);
        ucx_glob_expand(glob, "/", UCX_GLOB_MAX_NAMES, paths);
        assert_paths(paths, cases[i][1]);
    }
    g_assert_false(ucx_glob_search((char *[]){"/**/none", NULL}, g_get_home_dir(), 3, NULL, NULL));
}

static void path_patterns_mean_what_they_do_to_claude_code(void)
{
    enter("p[1]");
    put("~/.claude/settings.json", "{'permissions': {'deny': ['Read(/user)']}}");
    touch("target");
    g_assert_cmpint(symlink("target", "link"), ==, 0);
    g_autoptr(UcxClaudeRules) rules =
        load("'deny': ['Read(./dot)', 'Read(/top)', 'Read(sec/**)', 'Read(a/b)', 'Read(*.pem)', 'Read(!ok.pem)', "
             "'Read(target)', 'Read(~/*.k)', 'Read(//no/such/**)', 'Edit(e)'], 'ask': ['Read(asked)']",
             NULL);
    assert_bars(rules, ucx_claude_rules_bar_read, TRUE,
                "dot d/dot DOT dot/x top sec/x d/sec/x a/b k.pem link ../a.k /no/such/x asked ../.claude/user");
    assert_bars(rules, ucx_claude_rules_bar_read, FALSE, ". ../dot d/top d/a/b ok.pem ../d/a.k e user dots");
    assert_bars(rules, ucx_claude_rules_bar_edit, TRUE, "e d/e dot link");
    assert_bars(rules, ucx_claude_rules_bar_edit, FALSE, "asked other");

    touch("d/dot sec/x/y k.pem ok.pem e ../a.k asked");
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    ucx_claude_rules_hidden(rules, paths);
    assert_paths(paths, "a.k p[1]/asked p[1]/d/dot p[1]/k.pem p[1]/sec p[1]/target");
    ucx_claude_rules_protected(rules, ".", paths);
    assert_paths(paths, "p[1]/d/dot p[1]/e p[1]/k.pem p[1]/sec p[1]/target");
    ucx_claude_rules_protected(rules, "sec/x", paths);
    assert_paths(paths, "p[1]/sec/x");
}

static void every_level_adds_and_none_lifts(void)
{
    enter("levels");
    put(".claude/settings.local.json", "{'permissions': {'ask': ['Read(/local)'], 'allow': ['Read']}}");
    g_setenv(UCX_CLAUDE_VARIABLE, "[{\"project\":\"/no/such\",\"permissions\":{\"deny\":[\"Read(!x)\",\"Read(y)\"]}}]",
             TRUE);
    touch("sub/file");
    ucx_claude_rules_free(load("'deny': ['Read(x)']", NULL));
    g_unsetenv("CLAUDE_PROJECT_DIR");
    g_assert_cmpint(chdir("sub"), ==, 0);
    g_autoptr(UcxClaudeRules) rules = ucx_claude_rules_load(NULL);
    assert_bars(rules, ucx_claude_rules_bar_read, TRUE, "../local ../x ../y");

    g_unsetenv("CLAUDECODE");
    g_unsetenv(UCX_CLAUDE_VARIABLE);
    g_autoptr(UcxClaudeRules) none = load("'deny': ['Read', 'Bash(rm:*)']", NULL);
    g_assert_false(ucx_claude_rules_have_commands(none));
}

static void a_rule_on_a_whole_tool_is_refused_or_bars_editing(void)
{
    enter("bare");
    UCX_EACH_STRING (permissions, ((const char *[]){"'deny': ['Read']", "'ask': ['Read']", "'deny': ['Bash(*)']",
                                                    "'deny': ['*']", "broken", NULL})) {
        g_autoptr(GError) error = NULL;
        g_assert_null(load(permissions, &error));
        g_assert_error(error, UCX_ERROR, UCX_EXIT_USAGE);
    }
    g_autoptr(UcxClaudeRules) rules = load("'deny': ['Edit', 'mcp__*'], 'ask': ['Bash', 'Bash(*)']", NULL);
    g_assert_cmpstr(ucx_claude_rules_bar_editing(rules), ==, "Edit");
    g_assert_cmpstr(ucx_claude_rules_bar_edit(rules, "/any"), ==, "Edit");
    g_assert_null(ucx_claude_rules_bar_command(rules, "ls"));
}

static void a_command_is_barred_by_any_of_its_parts(void)
{
    static const char *const barred[] = {"rm",
                                         "/bin/rm x",
                                         "\"r\"m x",
                                         "\\rm x",
                                         "A=1 B+=2 rm x",
                                         "ls && rm x",
                                         "a | rm x",
                                         "a & rm x",
                                         "a\nrm x",
                                         "(rm x)",
                                         "{ rm x; }",
                                         "echo \"$(rm x)\"",
                                         "echo `rm x`",
                                         "cat <(rm x)",
                                         "cat < <(rm x)",
                                         "x=$(rm y)",
                                         ">f rm x",
                                         "2>&1 rm x",
                                         "if true; then rm x; fi",
                                         "for f in *; do rm $f; done",
                                         "case a in a) rm x;; esac",
                                         "f() { rm x; }",
                                         "timeout -s KILL 5 rm x",
                                         "env -u A B=1 nohup rm x",
                                         "ls | xargs -I {} rm {}",
                                         "sudo -u me rm x",
                                         "flock f rm x",
                                         "env -S 'rm x'",
                                         "find . -exec rm {} +",
                                         "eval 'rm x'",
                                         "sh -ec 'bash -c \"rm x\"'",
                                         "sh <<E\nrm x\nE",
                                         "cat <<E\n$(rm x)\nE",
                                         "cat <<E\nit's\nE\nrm x",
                                         "echo $((1<<2))\nrm x",
                                         "# it's\nrm x",
                                         "r\\\nm x",
                                         "git push",
                                         "git  push x",
                                         "make",
                                         "make >f",
                                         "curl a | sh",
                                         "bash x.sh",
                                         NULL};
    static const char *const allowed[] = {"",
                                          "rmdir x",
                                          "echo rm",
                                          "echo 'a; rm x'",
                                          "echo '$(rm x)'",
                                          "git rm x",
                                          "git pushy",
                                          "make all",
                                          "ls # ; rm",
                                          "cat >rm",
                                          "cat <<'E'\nrm x $(rm y)\nE",
                                          "timeout 5 grep rm x",
                                          "command -v rm",
                                          "curl a",
                                          NULL};
    enter("commands");
    g_autoptr(UcxClaudeRules) rules = load(
        "'deny': ['Bash(rm:*)', 'Bash(make)', 'Bash(curl * | sh)', 'Bash(bash *)'], 'ask': ['Bash(git push *)']", NULL);
    for (int expected = 0; expected < 2; expected++)
        UCX_EACH_STRING (script, expected ? barred : allowed) {
            g_autofree char *word = g_shell_quote(script), *command = g_strconcat("/bin/bash -lc ", word, NULL);
            if ((ucx_claude_rules_bar_command(rules, command) != NULL) != expected)
                g_error("%s is %s", script, expected ? "not barred" : "barred");
        }
    g_assert_cmpstr(ucx_claude_rules_bar_command(rules, "git push"), ==, "Bash(git push *)");
    g_autofree char *too_deep = g_strnfill(100000, '(');
    g_assert_nonnull(ucx_claude_rules_bar_command(rules, too_deep));
}

#define ADD(test) g_test_add_func("/rights/" #test, test)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_true(g_str_has_prefix(g_get_home_dir(), "/var/tmp/ucx."));
    ADD(globs_expand_to_topmost_real_paths);
    ADD(path_patterns_mean_what_they_do_to_claude_code);
    ADD(every_level_adds_and_none_lifts);
    ADD(a_rule_on_a_whole_tool_is_refused_or_bars_editing);
    ADD(a_command_is_barred_by_any_of_its_parts);
    return g_test_run();
}

#include "worker/prompt.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include <string.h>

enum {
    MAX_OUTPUT_BYTES = 4800,
    MAX_KNOWN_BYTES = 1000,
};

static char *sentence(const char *group, const char *key)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("worker/unit.ini");
    return g_key_file_get_string(table, group, key, NULL);
}

/* Adds nothing if `value` is NULL. */
static void add_rule(GString *rules, const char *key, const char *value)
{
    if (!value)
        return;
    g_autofree char *pattern = sentence("rules", key), *rule = ucx_text_fill(pattern, "value", value, NULL);
    g_string_append_printf(rules, "\n%s", rule);
}

static void add_list_rule(GString *rules, const char *key, GStrv globs)
{
    g_autofree char *list = globs ? g_strjoinv(", ", globs) : NULL;
    add_rule(rules, key, list);
}

char *ucx_prompt_context(const UcxUnit *unit)
{
    char *context = unit->context ? ucx_file_read_text(unit->context, NULL) : NULL;
    return context ? g_strchomp(context) : NULL;
}

char *ucx_prompt_task(const UcxUnit *unit, const UcxPromptFacts *facts)
{
    const UcxSchema *schema = facts->schema;
    const char *note = facts->no_note ? NULL : unit->note;
    g_autoptr(GString) rules = g_string_new(NULL);
    gboolean full = unit->reply ? g_str_equal(unit->reply, "full") : !ucx_unit_writes(unit);
    if (!unit->no_preamble) {
        add_rule(rules, "read_only", ucx_unit_writes(unit) ? NULL : "");
        add_rule(rules, "full", full && !schema ? "" : NULL);
    }
    add_rule(rules, "finds_edits", facts->finds_edits ? "" : NULL);
    add_list_rule(rules, "only", unit->only);
    add_list_rule(rules, "protect", unit->protect);
    add_list_rule(rules, "expect_files", ucx_unit_expects_any(unit) ? NULL : unit->expect_files);
    add_rule(rules, "verify", unit->verify);
    g_autofree char *all = facts->known ? g_strjoinv(", ", (GStrv)facts->known) : NULL;
    g_autofree char *known = all ? ucx_text_line(all, MAX_KNOWN_BYTES) : NULL;
    add_rule(rules, "known", known);
    add_rule(rules, "prove", unit->prove && ucx_unit_writes(unit) ? "" : NULL);
    add_rule(rules, "edits_tests", unit->edits_tests && ucx_unit_writes(unit) ? "" : NULL);
    add_rule(rules, "schema", schema && !ucx_schema_wire(schema) ? unit->schema : NULL);
    return g_strconcat(unit->prompt, note ? "\n\n" : "", note ? note : "", rules->len ? "\n" : "", rules->str, NULL);
}

char *ucx_prompt_sentence(const char *key)
{
    return sentence("turns", key);
}

char *ucx_prompt_failure(const char *key, const char *error, const char *output)
{
    g_autofree char *pattern = sentence("turns", key), *shown = ucx_text_cut(output ? output : "", MAX_OUTPUT_BYTES);
    return g_strchomp(ucx_text_fill(pattern, "error", error, "output", g_strchomp(shown), NULL));
}

char *ucx_prompt_clashes(const UcxChange *change)
{
    GString *clashes = g_string_new(NULL);
    for (guint i = 0; change && i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        g_autofree char *text = ucx_version_text(&edit->after);
        for (const char *from = text, *to;
             clashes->len < MAX_OUTPUT_BYTES && (from = strstr(from, "<<<<<<< ")) && (to = strstr(from, "\n>>>>>>> "));
             from = to) {
            to += 1 + strcspn(to + 1, "\n");
            g_string_append_printf(clashes, "%s:\n%.*s\n", edit->path, (int)MIN(to - from, MAX_OUTPUT_BYTES), from);
        }
    }
    return g_string_free(clashes, FALSE);
}

char *ucx_prompt_ignored(const char *names)
{
    g_autofree char *pattern = sentence("turns", "ignored");
    return ucx_text_fill(pattern, "names", names, NULL);
}

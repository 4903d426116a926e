/* Reads the commands that a plan states as checks. One that it merely mentions is left to the worker. */
#include "input/plan_tasks.h"

#include "base/text.h"

#include <string.h>

/* Adds the code spans that `text` opens with, if they are commands and little else stands between them. */
static void add_spans(const UcxPlanOutline *outline, const char *text, GPtrArray *commands)
{
    g_auto(GStrv) parts = g_strsplit(text, "`", -1);
    for (guint i = 0; parts[i] && parts[i + 1] && parts[i + 2]; i += 2) {
        if (!g_regex_match_simple("^([-+*,; ]|&&|and|then|\\d+\\.)*$", parts[i], 0, 0) ||
            !ucx_plan_outline_is(outline, "line.command", parts[i + 1]) ||
            g_regex_match_simple("^[^`]*\\bfail", parts[i + 2], G_REGEX_CASELESS, 0))
            return;
        g_ptr_array_add(commands, g_strdup(parts[i + 1]));
    }
}

static gboolean is_fence(const char *line)
{
    return g_str_has_prefix(line, "```") || g_str_has_prefix(line, "~~~");
}

static guint skip_blanks(const UcxPlanOutline *outline, guint line, guint end)
{
    while (line < end && !outline->lines[line][strspn(outline->lines[line], " \t")])
        line++;
    return line;
}

/* Adds the lines of a shell block at `line`, if all are commands that judge. Returns the line after the block. */
static guint add_fenced(const UcxPlanOutline *outline, guint line, guint end, GPtrArray *commands)
{
    if (line == end || outline->kinds[line] != UCX_LINE_CODE ||
        !g_regex_match_simple("^\\s*(```+|~~~+)\\s*(sh|bash|shell|zsh)?\\s*$", outline->lines[line], 0, 0))
        return line;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    gboolean usable = TRUE;
    for (line++; line < end && outline->kinds[line] == UCX_LINE_CODE; line++) {
        g_autofree char *text = g_strstrip(g_strdup(outline->lines[line]));
        if (is_fence(text))
            break;
        if (!*text || *text == '#')
            continue;
        usable &= ucx_plan_outline_is(outline, "line.command", text) &&
                  ucx_plan_outline_is(outline, "line.judges", text) &&
                  !g_regex_match_simple("[\\\\|&{(]$|<<|^(if|for|while|case) ", text, 0, 0);
        g_ptr_array_add(found, g_steal_pointer(&text));
    }
    if (usable)
        g_ptr_array_extend_and_steal(commands, g_steal_pointer(&found));
    return MIN(line + 1, end);
}

/* Each gets a subshell if it could end in a comment or change what the others mean. */
static char *joined(GPtrArray *commands)
{
    g_autoptr(GString) all = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < commands->len; i++) {
        char *command = commands->pdata[i];
        gboolean apart = commands->len > 1 && (strpbrk(command, "#;") || strstr(command, "||") ||
                                               (g_str_has_prefix(command, "cd ") && strstr(command, "&&")));
        if (g_hash_table_add(seen, command))
            g_string_append_printf(all, apart ? "%s(%s\n)" : "%s%s", all->len ? " && " : "", command);
    }
    return all->len ? g_strdup(all->str) : NULL;
}

char *ucx_plan_stated_check(const UcxPlanOutline *outline, guint first, guint end)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
    guint last = first < end ? UCX_BLOCK(outline, end - 1)->end : 0;
    for (guint line = last ? UCX_BLOCK(outline, first)->first : 0; line < last; line++) {
        g_autofree char *prose = ucx_plan_outline_prose(outline, line);
        g_autofree char *check = ucx_plan_outline_part(outline, "line.check", prose, 1);
        g_autofree char *run = check ? NULL : ucx_plan_outline_part(outline, "line.run", prose, 1);
        const char *value = check ? check : run;
        if (!value)
            continue;
        g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
        guint next = skip_blanks(outline, line + 1, last);
        if (*value)
            add_spans(outline, value, found);
        else
            next = skip_blanks(outline, add_fenced(outline, next, last, found), last);
        g_autofree char *outcome = next < last ? ucx_plan_outline_prose(outline, next) : g_strdup("");
        if (check || ucx_plan_outline_is(outline, "line.passes", outcome))
            g_ptr_array_extend_and_steal(commands, g_steal_pointer(&found));
    }
    return joined(commands);
}

char *ucx_plan_listed_checks(const UcxPlanOutline *outline, guint first, guint end)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
    for (guint i = first; i < end; i++) {
        const UcxBlock *block = UCX_BLOCK(outline, i);
        if (block->kind == UCX_BLOCK_ITEM)
            add_spans(outline, outline->lines[block->first], commands);
        else
            add_fenced(outline, block->first, block->end, commands);
    }
    return joined(commands);
}

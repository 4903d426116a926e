#include "review/excerpt.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

enum { NEAR_LINES = 40, NEAR_BYTES = 16000 };

static char *heading(const UcxFileDiff *change, gboolean continued)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "=== %s (%s", change->path, change->status);
    if (change->old_path)
        g_string_append_printf(text, " from %s", change->old_path);
    if (change->mode)
        g_string_append_printf(text, ", mode %s", change->mode);
    g_string_append(text, continued ? ", continued)\n" : ")\n");
    return g_string_free(text, FALSE);
}

/* The lines of its diff that stand from `first` to `last`. A deleted file is numbered as it was. */
static GString *numbered(const UcxFileDiff *change, gint64 first, gint64 last)
{
    GString *out = g_string_new(NULL);
    char kept = g_str_equal(change->status, "deleted") ? '-' : '+';
    gint64 number = 0;
    for (const char *line = change->diff, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (*line == '@')
            number = g_ascii_strtoll(strchr(line, kept) + 1, NULL, 10);
        gboolean counts = *line == kept || *line == ' ';
        if (number >= first && number <= last) {
            if (counts)
                g_string_append_printf(out, "%" G_GINT64_FORMAT " ", number);
            else if (*line == '-')
                g_string_append(out, "  ");
            g_string_append_len(out, line, end + 1 - line);
        }
        number += counts;
    }
    return out;
}

static void close_part(GStrvBuilder *parts, GString *part)
{
    if (part->len)
        g_strv_builder_add(parts, part->str);
    g_string_truncate(part, 0);
}

static void add_change(GStrvBuilder *parts, GString *part, const UcxFileDiff *change, gsize max_bytes)
{
    g_autoptr(GString) body = numbered(change, 0, G_MAXINT64);
    g_autofree char *opening = heading(change, FALSE), *again = heading(change, TRUE);
    if (part->len + strlen(opening) + body->len > max_bytes)
        close_part(parts, part);
    g_string_append(part, opening);
    for (const char *line = body->str, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (line > body->str && part->len + (end + 1 - line) > max_bytes) {
            close_part(parts, part);
            g_string_append(part, again);
        }
        g_string_append_len(part, line, end + 1 - line);
    }
}

GStrv ucx_excerpt_parts(const UcxEvidence *evidence, gsize max_bytes)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    g_autoptr(GString) part = g_string_new(NULL);
    for (guint i = 0; i < evidence->files->len; i++)
        add_change(parts, part, evidence->files->pdata[i], max_bytes);
    close_part(parts, part);
    return g_strv_builder_end(parts);
}

char *ucx_excerpt_near(const UcxFileDiff *change, gint64 line)
{
    g_autofree char *opening = heading(change, FALSE);
    for (gint64 reach = NEAR_LINES;; reach /= 2) {
        g_autoptr(GString) body = numbered(change, line - reach, line + reach);
        if (body->len <= NEAR_BYTES || reach == 0) {
            g_autofree char *shown = ucx_text_cut(body->str, NEAR_BYTES);
            return g_strconcat(opening, shown, NULL);
        }
    }
}

/* A renamed file's heading shows both its names, so either may be cited. */
static const UcxFileDiff *change_named(const UcxEvidence *evidence, const char *path)
{
    const UcxFileDiff *change = g_hash_table_lookup(evidence->by_path, path);
    for (guint i = 0; !change && i < evidence->files->len; i++)
        if (g_strcmp0(((UcxFileDiff *)evidence->files->pdata[i])->old_path, path) == 0)
            change = evidence->files->pdata[i];
    return change;
}

const UcxFileDiff *ucx_excerpt_cited(const UcxEvidence *evidence, const char *file, gint64 line, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(file, evidence->root);
    const char *path = ucx_path_below(whole, evidence->root);
    const UcxFileDiff *change = path ? change_named(evidence, path) : NULL;
    g_autofree char *shown = ucx_text_line(file, 200);
    if (!change)
        ucx_fail(error, UCX_EXIT_FAILED, "%s is not a file of this change", shown);
    else if (line < 1 || line > MAX(change->lines, 1))
        ucx_fail(error, UCX_EXIT_FAILED, "%s has no line %" G_GINT64_FORMAT " (it has %" G_GINT64_FORMAT ")", shown,
                 line, change->lines);
    else
        return change;
    return NULL;
}

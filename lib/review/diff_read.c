#include "review/diff_read.h"

#include <string.h>

#define FILE_HEADER "diff --git "

void ucx_file_diff_free(UcxFileDiff *change)
{
    g_free(change->path);
    g_free(change->old_path);
    g_free(change->diff);
    g_free(change->mode);
    g_free(change->blob);
    g_free(change);
}

static const char *next_line(const char *line, const char *end)
{
    const char *newline = memchr(line, '\n', end - line);
    return newline ? newline + 1 : end;
}

gint64 ucx_patch_count_lines(const char *text, gsize length)
{
    gint64 count = 0;
    for (const char *line = text; line < text + length; line = next_line(line, text + length))
        count++;
    return count;
}

void ucx_file_diff_add_text(UcxFileDiff *change, const char *text)
{
    const char *end = text + strlen(text);
    GString *diff = g_string_new(NULL);
    change->added = ucx_patch_count_lines(text, end - text);
    if (change->added)
        g_string_printf(diff, "@@ -0,0 +1,%" G_GINT64_FORMAT " @@\n", change->added);
    for (const char *line = text; line < end; line = next_line(line, end))
        g_string_append_len(g_string_append_c(diff, '+'), line, next_line(line, end) - line);
    if (change->added && end[-1] != '\n')
        g_string_append(diff, "\n\\ No newline at end of file\n");
    change->diff = g_string_free(diff, FALSE);
}

/* Git writes an unusual name as a C string. */
static char *unquote(const char *name)
{
    gsize length = strlen(name);
    if (length < 2 || *name != '"')
        return g_strdup(name);
    g_autofree char *inner = g_strndup(name + 1, length - 2);
    /* The one escape of git's that GLib does not know. */
    g_autoptr(GString) known = g_string_new(NULL);
    for (const char *p = inner; *p; p += 1 + (*p == '\\' && p[1])) {
        if (p[0] == '\\' && p[1] == 'a')
            g_string_append_c(known, '\a');
        else
            g_string_append_len(known, p, 1 + (*p == '\\' && p[1]));
    }
    return g_strcompress(known->str);
}

static const char *after(const char *line, const char *prefix)
{
    return g_str_has_prefix(line, prefix) ? line + strlen(prefix) : NULL;
}

static void replace(char **text, char *with)
{
    g_free(*text);
    *text = with;
}

static void read_header(UcxFileDiff *change, const char *line)
{
    const char *rest;
    if ((rest = after(line, "rename from "))) {
        change->status = "renamed";
        replace(&change->old_path, unquote(rest));
    } else if ((rest = after(line, "rename to "))) {
        replace(&change->path, unquote(rest));
    } else if (after(line, "new file mode ")) {
        change->status = "added";
    } else if (after(line, "deleted file mode ")) {
        change->status = "deleted";
    } else if ((rest = after(line, "old mode "))) {
        replace(&change->mode, g_strdup(rest));
    } else if ((rest = after(line, "new mode "))) {
        replace(&change->mode, g_strjoin(" to ", change->mode, rest, NULL));
    } else if ((rest = after(line, "index ")) && strstr(rest, "..")) {
        const char *id = g_str_equal(change->status, "deleted") ? rest : strstr(rest, "..") + 2;
        replace(&change->blob, g_strndup(id, strcspn(id, ". ")));
    } else if (after(line, "Binary files ")) {
        change->rule = "binary";
    }
    if (g_str_has_suffix(line, " 160000") && g_regex_match_simple("^(index|\\w+ file mode) ", line, G_REGEX_RAW, 0))
        change->rule = "submodule";
}

static gboolean starts(const char *line, const char *end, const char *prefix)
{
    return (gsize)(end - line) >= strlen(prefix) && memcmp(line, prefix, strlen(prefix)) == 0;
}

/* Reads one file's part, and moves `*at` past it. Every line of a hunk has a prefix, so none looks like a header. */
static UcxFileDiff *read_change(const char **at, const char *end)
{
    UcxFileDiff *change = g_new(UcxFileDiff, 1);
    *change = (UcxFileDiff){.status = "modified"};
    const char *line = next_line(*at, end), *names = *at + strlen(FILE_HEADER);
    g_autofree char *first_name = g_strndup(names, MAX(line - 1 - names, 0) / 2); /* unless renamed, it comes twice */
    for (; line < end && *line != '@' && !starts(line, end, FILE_HEADER); line = next_line(line, end)) {
        g_autofree char *header = g_strndup(line, strcspn(line, "\n"));
        read_header(change, header);
    }
    const char *hunks = line;
    for (; line < end && *line && strchr("@ +-\\", *line); line = next_line(line, end)) {
        change->added += *line == '+';
        change->removed += *line == '-';
    }
    change->diff = g_utf8_make_valid(hunks, line - hunks);
    if (!change->path)
        change->path = unquote(first_name);
    *at = line;
    return change;
}

GPtrArray *ucx_patch_read(const GString *patch)
{
    GPtrArray *changes = g_ptr_array_new_with_free_func((GDestroyNotify)ucx_file_diff_free);
    for (const char *at = patch->str, *end = at + patch->len; at < end;) {
        if (starts(at, end, FILE_HEADER))
            g_ptr_array_add(changes, read_change(&at, end));
        else
            at = next_line(at, end);
    }
    return changes;
}

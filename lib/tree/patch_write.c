#include "tree/patch_write.h"

#include <git2.h>
#include <string.h>

void ucx_patch_clear(UcxPatch *patch)
{
    if (patch->text)
        g_string_free(patch->text, TRUE);
    *patch = (UcxPatch){0};
}

/* `side` and `path` as one name, in C quotes if they need it. */
static void append_name(GString *text, const char *side, const char *path)
{
    gboolean plain = g_utf8_validate(path, -1, NULL) && !strpbrk(path, "\"\\");
    for (const char *at = path; *at; at++)
        plain &= !g_ascii_iscntrl(*at);
    g_autofree char *escaped = plain ? NULL : g_strescape(path, NULL);
    if (plain)
        g_string_append_printf(text, "%s%s", side, path);
    else
        g_string_append_printf(text, "\"%s%s\"", side, escaped);
}

static void append_title(GString *text, const char *from, const char *to)
{
    append_name(g_string_append(text, "diff --git "), "a/", from);
    append_name(g_string_append_c(text, ' '), "b/", to);
    g_string_append_c(text, '\n');
}

static void append_hash(GString *text, const UcxVersion *version, gboolean sha256)
{
    g_autofree char *hash = ucx_version_blob(version, sha256);
    for (const char *digit = hash; *digit; digit++)
        g_string_append_c(text, version->mode ? *digit : '0');
}

static void append_side(GString *text, const char *mark, const char *side, const char *path, const UcxVersion *version)
{
    g_string_append(text, mark);
    append_name(text, version->mode ? side : "", version->mode ? path : "/dev/null");
    g_string_append(text, version->mode && strchr(path, ' ') ? "\t\n" : "\n");
}

/* libgit2 writes the hunks; its header knows neither modes nor SHA-256, and is dropped. */
static gboolean append_body(UcxPatch *patch, const UcxEdit *edit, GError **error)
{
    gboolean binary = ucx_version_binary(&edit->before) || ucx_version_binary(&edit->after);
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = binary ? GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY : GIT_DIFF_FORCE_TEXT;
    gsize old_length, new_length, added = 0, removed = 0;
    const char *old = ucx_version_data(&edit->before, &old_length), *new = ucx_version_data(&edit->after, &new_length);
    git_patch *diff = NULL;
    git_buf printed = {0};
    gboolean made = !git_patch_from_buffers(&diff, old, old_length, "f", new, new_length, "f", &options) &&
                    !git_patch_to_buf(&printed, diff) && !git_patch_line_stats(NULL, &added, &removed, diff);
    const char *body = made && printed.size ? strstr(printed.ptr, binary ? "\nGIT binary patch\n" : "\n@@ ") : NULL;
    if (body && !binary) {
        append_side(patch->text, "--- ", "a/", edit->path, &edit->before);
        append_side(patch->text, "+++ ", "b/", edit->path, &edit->after);
    }
    if (body)
        g_string_append(patch->text, body + 1);
    patch->added += added;
    patch->removed += removed;
    git_buf_dispose(&printed);
    git_patch_free(diff);
    return made || ucx_fail_git(error, edit->path);
}

static gboolean append_edit(UcxPatch *patch, const UcxEdit *edit, gboolean sha256, GError **error)
{
    guint32 old = edit->before.mode, new = edit->after.mode;
    if (ucx_version_same(&edit->before, &edit->after))
        return TRUE; /* a patch cannot say that only its permissions changed */
    if (old && new &&S_ISLNK(old) != S_ISLNK(new))
        return append_edit(patch, &(UcxEdit){.path = edit->path, .before = edit->before}, sha256, error) &&
               append_edit(patch, &(UcxEdit){.path = edit->path, .after = edit->after}, sha256, error);
    GString *text = patch->text;
    append_title(text, edit->path, edit->path);
    if (!old || !new)
        g_string_append_printf(text, "%s file mode %o\n", old ? "deleted" : "new", old | new);
    else if (old != new)
        g_string_append_printf(text, "old mode %o\nnew mode %o\n", old, new);
    if (old && new &&g_bytes_equal(edit->before.bytes, edit->after.bytes))
        return TRUE;
    append_hash(g_string_append(text, "index "), &edit->before, sha256);
    append_hash(g_string_append(text, ".."), &edit->after, sha256);
    if (old == new)
        g_string_append_printf(text, " %o", old);
    g_string_append_c(text, '\n');
    return append_body(patch, edit, error);
}

/* Maps each edit that is half of a move, with no change of bytes or mode, to its other half. */
static GHashTable *find_moves(const UcxChange *change)
{
    GHashTable *moves = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) deleted = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (guint i = 0; i < change->len; i++) {
        UcxEdit *edit = change->pdata[i];
        if (!edit->after.mode && S_ISREG(edit->before.mode) && g_bytes_get_size(edit->before.bytes))
            g_hash_table_insert(deleted, edit->before.bytes, edit);
    }
    for (guint i = 0; i < change->len && g_hash_table_size(deleted); i++) {
        UcxEdit *edit = change->pdata[i];
        UcxEdit *source = edit->before.mode ? NULL : g_hash_table_lookup(deleted, edit->after.bytes);
        if (source && source->before.mode == edit->after.mode) {
            g_hash_table_remove(deleted, edit->after.bytes);
            g_hash_table_insert(moves, source, edit);
            g_hash_table_insert(moves, edit, source);
        }
    }
    return moves;
}

gboolean ucx_patch_make(UcxPatch *patch, const UcxChange *change, gboolean sha256, GError **error)
{
    g_autoptr(GHashTable) moves = find_moves(change);
    GString *text = patch->text = g_string_new(NULL);
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i], *other = g_hash_table_lookup(moves, edit);
        if (!other && !append_edit(patch, edit, sha256, error))
            return FALSE;
        if (other && edit->after.mode) {
            append_title(text, other->path, edit->path);
            append_name(g_string_append(text, "similarity index 100%\nrename from "), "", other->path);
            append_name(g_string_append(text, "\nrename to "), "", edit->path);
            g_string_append_c(text, '\n');
        }
    }
    return TRUE;
}

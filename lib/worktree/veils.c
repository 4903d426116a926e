#include "worktree/veils.h"

#include "base/paths.h"
#include "base/text.h"
#include "rights/secrets.h"
#include "rights/stand_in.h"

/* It has the time of the user's file, so that what was built from that stays up to date. Takes `text`. */
static gboolean add_veil(UcxListing *veils, UcxTree *tree, const char *path, char *text, GError **error)
{
    g_autofree char *whole = g_build_filename(tree->root, path, NULL);
    struct stat info = {0};
    if (stat(whole, &info) != 0 || !S_ISREG(info.st_mode))
        info.st_mode = 0;
    g_auto(UcxVersion) version = {.mode = info.st_mode & S_IXUSR ? UCX_MODE_PROGRAM : UCX_MODE_FILE,
                                  .permissions = info.st_mode & 0777};
    ucx_version_set_text(&version, text);
    UcxFileEntry *entry = ucx_version_store(&version, tree->objects, path, error);
    if (!entry)
        return FALSE;
    entry->stamp = (UcxStamp){.mtime = ucx_stamp(&info).mtime};
    g_ptr_array_add(veils, entry);
    return TRUE;
}

/* Adds to `found` the entries at or below `absolute`. */
static void find_below(const UcxLimits *limits, const char *absolute, const UcxListing *files, GPtrArray *found)
{
    const char *path = ucx_path_below(absolute, limits->root);
    for (guint i = path ? ucx_listing_place(files, path) : files->len; i < files->len; i++) {
        const UcxFileEntry *entry = files->pdata[i];
        if (!g_str_has_prefix(entry->path, path))
            break;
        if (ucx_path_below(entry->path, path))
            g_ptr_array_add(found, (gpointer)entry->path);
    }
}

static GPtrArray *find_hidden(const UcxLimits *limits, const UcxListing *files)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; limits && i < limits->hidden->len; i++)
        find_below(limits, limits->hidden->pdata[i], files, found);
    return found;
}

static GPtrArray *list_veiled(const UcxLimits *limits)
{
    GPtrArray *paths = g_ptr_array_new();
    for (guint i = 0; limits && i < 2 * limits->veils->len; i++) {
        const UcxVeil *veil = limits->veils->pdata[i / 2];
        char *path = i % 2 ? veil->real : veil->path;
        if (ucx_path_below(path, limits->root) && !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
            g_ptr_array_add(paths, path);
    }
    return paths;
}

UcxListing *ucx_veils_make(const UcxLimits *limits, UcxTree *tree, const UcxListing *files, const UcxLayout *layout,
                           char *const *blanked, GError **error)
{
    g_autoptr(UcxListing) veils = ucx_listing_new();
    g_autoptr(GPtrArray) hidden = find_hidden(limits, files), veiled = list_veiled(limits);
    UCX_EACH_STRING (path, blanked)
        if (!g_ptr_array_find_with_equal_func(hidden, path, g_str_equal, NULL))
            g_ptr_array_add(hidden, (gpointer)path);
    for (guint i = 0; i < hidden->len; i++)
        if (!add_veil(veils, tree, hidden->pdata[i], g_strdup(""), error))
            return NULL;
    for (guint i = 0; i < veiled->len; i++) {
        const char *path = ucx_path_below(veiled->pdata[i], limits->root);
        const UcxFileEntry *counted = ucx_listing_find(files, path);
        g_auto(UcxVersion) version = {0};
        if (counted && S_ISREG(counted->mode) && !ucx_version_load(&version, tree->objects, counted, error))
            return NULL;
        gsize length;
        const char *bytes = ucx_version_data(&version, &length);
        char *text = version.bytes ? ucx_stand_in_make(bytes, length, NULL)
                     : counted || g_ptr_array_find_with_equal_func(layout->ignored, path, g_str_equal, NULL)
                         ? ucx_secrets_stand_in(veiled->pdata[i], NULL)
                         : NULL;
        if (text && !add_veil(veils, tree, path, text, error))
            return NULL;
    }
    ucx_listing_sort(veils);
    return g_steal_pointer(&veils);
}

UcxListing *ucx_veils_filter(const UcxLimits *limits, const UcxListing *ignored)
{
    g_autoptr(GPtrArray) found = find_hidden(limits, ignored), veiled = list_veiled(limits);
    for (guint i = 0; i < veiled->len; i++)
        find_below(limits, veiled->pdata[i], ignored, found);
    g_autoptr(UcxListing) gone = ucx_listing_new();
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(gone, ucx_file_entry_new(found->pdata[i], 0, NULL));
    ucx_listing_sort(gone);
    return ucx_listing_overlay(ignored, gone);
}

/* Adds to `changes` the edited stand-in with the secrets of `real` in it, if there can be such a file. */
static gboolean merge(UcxObjects *objects, const UcxFileEntry *veil, const UcxFileEntry *real,
                      const UcxFileEntry *present, UcxListing *changes, GError **error)
{
    g_auto(UcxVersion) shown = {0}, original = {0}, edited = {0};
    if (!ucx_version_load(&shown, objects, veil, error) || !ucx_version_load(&original, objects, real, error) ||
        !ucx_version_load(&edited, objects, present, error))
        return FALSE;
    if (!S_ISREG(original.mode) || !S_ISREG(edited.mode) || !ucx_version_mentions(&shown, UCX_STAND_IN) ||
        ucx_version_binary(&original) || ucx_version_binary(&edited))
        return TRUE;
    g_autofree char *before = ucx_version_text(&original), *after = ucx_version_text(&edited);
    char *text = ucx_stand_in_undo(after, before);
    if (!text)
        return TRUE;
    ucx_version_set_text(&edited, text);
    UcxFileEntry *entry = ucx_version_store(&edited, objects, veil->path, error);
    if (entry)
        g_ptr_array_add(changes, entry);
    return entry != NULL;
}

/* Adds to `changes` the file as it was at the start. */
static void drop(const UcxUnveiling *unveiling, UcxListing *changes, const char *path, gboolean edited)
{
    const UcxFileEntry *real = ucx_listing_find(unveiling->start, path);
    if (edited)
        g_ptr_array_add(unveiling->dropped, g_strdup(path));
    if (real)
        ucx_listing_share(changes, real);
    else
        g_ptr_array_add(changes, ucx_file_entry_new(path, 0, NULL));
}

/* Copied into another file of settings, a stand-in would take the place of the secret. */
static UcxListing *without_copies(const UcxUnveiling *unveiling, const UcxListing *files, GError **error)
{
    g_autoptr(UcxListing) changes = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(unveiling->start, files); ucx_pair_next_change(&pair);) {
        g_autofree char *name = g_path_get_basename(pair.path);
        g_auto(UcxVersion) version = {0};
        if (ucx_secrets_name(name) && !ucx_version_load(&version, unveiling->objects, pair.after, error))
            return NULL;
        if (ucx_version_mentions(&version, UCX_STAND_IN))
            drop(unveiling, changes, pair.path, TRUE);
    }
    return ucx_listing_overlay(files, changes);
}

UcxListing *ucx_veils_lift(const UcxUnveiling *unveiling, const UcxListing *files, GError **error)
{
    g_autoptr(UcxListing) changes = ucx_listing_new();
    for (guint i = 0; i < unveiling->veils->len; i++) {
        const UcxFileEntry *veil = unveiling->veils->pdata[i], *present = ucx_listing_find(files, veil->path),
                           *real = ucx_listing_find(unveiling->start, veil->path);
        gboolean edited = !ucx_file_entry_same(present, veil) && !(real && ucx_file_entry_same(present, real));
        guint count = changes->len;
        if (edited && real && present && !merge(unveiling->objects, veil, real, present, changes, error))
            return NULL;
        if (changes->len == count)
            drop(unveiling, changes, veil->path, edited);
    }
    g_autoptr(UcxListing) lifted = ucx_listing_overlay(files, changes);
    return without_copies(unveiling, lifted, error);
}

UcxChange *ucx_veils_draw(const UcxLimits *limits, const UcxChange *change)
{
    UcxChange *shown = ucx_change_new();
    g_autoptr(GPtrArray) veiled = list_veiled(limits);
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        g_autofree char *path = veiled->len ? g_build_filename(limits->root, edit->path, NULL) : NULL;
        g_auto(UcxVersion) before = ucx_version_copy(&edit->before), after = ucx_version_copy(&edit->after);
        for (int side = 0; side < 2 && path && g_ptr_array_find_with_equal_func(veiled, path, g_str_equal, NULL);
             side++) {
            gsize length;
            const char *bytes = ucx_version_data(side ? &after : &before, &length);
            char *text = ucx_stand_in_make(bytes, length, NULL);
            if (text)
                ucx_version_set_text(side ? &after : &before, text);
        }
        ucx_change_add(shown, edit->path, &before, &after);
    }
    return shown;
}

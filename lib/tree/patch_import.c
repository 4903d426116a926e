#include "tree/patch_import.h"

#include "base/error.h"
#include "base/file.h"
#include "tree/land.h"
#include "tree/repo_make.h"

#include <fcntl.h>
#include <git2.h>
#include <string.h>

/* What a patch says that one file was. */
typedef struct {
    gboolean known; /* it was no file, or we have its bytes */
    gboolean moved;
    guint32 mode;
    git_oid id;
} Origin;

typedef struct {
    UcxTree *tree;
    const GString *patch;
    const UcxChange *pretend;
    char *gitdir, *work;
    GTree *paths; /* each path that the patch touches, to its Origin or NULL */
} Import;

static gboolean run_apply(const Import *import, gboolean reverse, gboolean only_list, UcxCapture *git, GError **error)
{
    const char *args[] = {"apply", "--whitespace=nowarn", "--no-ignore-whitespace", "-z", NULL, NULL, NULL};
    const char **more = args + 4;
    if (reverse)
        *more++ = "--reverse";
    if (only_list)
        *more = "--numstat";
    return ucx_repo_git(import->gitdir, import->work, args, import->patch, git, error);
}

/* What follows `lead` at the start of `line`, or NULL. */
static const char *after_lead(const char *line, const char *lead)
{
    return strncmp(line, lead, strlen(lead)) == 0 ? line + strlen(lead) : NULL;
}

static void read_header(Origin *origin, UcxObjects *objects, const char *line)
{
    const char *changed = after_lead(line, "old mode "), *deleted = after_lead(line, "deleted file mode ");
    const char *hash = after_lead(line, "index ");
    origin->moved |= after_lead(line, "rename from ") || after_lead(line, "copy from ");
    origin->known |= after_lead(line, "new file mode ") != NULL;
    if (changed || deleted)
        origin->mode = strtoul(changed ? changed : deleted, NULL, 8);
    if (!hash || origin->moved || origin->known)
        return;
    const char *mode = hash + strcspn(hash, " \n");
    if (*mode == ' ')
        origin->mode = strtoul(mode, NULL, 8);
    origin->known =
        (origin->mode == UCX_MODE_FILE || origin->mode == UCX_MODE_PROGRAM || origin->mode == UCX_MODE_LINK) &&
        strcspn(hash, ".") == GIT_OID_HEXSZ && !git_oid_fromstr(&origin->id, hash) &&
        ucx_objects_has(objects, &origin->id);
}

/* One for each file's part of the patch, in order. */
static GArray *read_origins(UcxObjects *objects, const GString *patch)
{
    GArray *origins = g_array_new(FALSE, TRUE, sizeof(Origin));
    for (const char *line = patch->str; *line; line += strcspn(line, "\n"), line += *line != '\0') {
        if (after_lead(line, "diff --git "))
            g_array_set_size(origins, origins->len + 1);
        else if (origins->len)
            read_header(&g_array_index(origins, Origin, origins->len - 1), objects, line);
    }
    return origins;
}

static gboolean all_known(const GArray *origins)
{
    for (guint i = 0; i < origins->len; i++)
        if (!g_array_index(origins, Origin, i).known)
            return FALSE;
    return origins->len > 0;
}

/* Git lists a moved file by its new name alone, so the other direction gives the old ones. */
static gboolean list_paths(Import *import, gboolean reverse, const GArray *origins, GError **error)
{
    g_auto(UcxCapture) git = {0};
    if (!run_apply(import, reverse, TRUE, &git, error))
        return FALSE;
    if (git.code)
        return ucx_fail(error, UCX_EXIT_USAGE, "git cannot read the patch: %s", g_strstrip(git.err->str));
    guint n = 0;
    for (const char *at = git.out->str; at < git.out->str + git.out->len; at += strlen(at) + 1, n++) {
        g_auto(GStrv) fields = g_strsplit(at, "\t", 3);
        const char *path = g_strv_length(fields) == 3 ? fields[2] : "";
        if (ucx_land_forbids(path)) {
            g_set_error(error, UCX_TREE_ERROR, UCX_TREE_PROTECTED, "changes %s, which is never landed", path);
            return FALSE;
        }
        if (!g_tree_lookup_extended(import->paths, path, NULL, NULL))
            g_tree_insert(import->paths, g_strdup(path),
                          origins && n < origins->len ? &g_array_index(origins, Origin, n) : NULL);
    }
    return TRUE;
}

/* What to apply the patch to at one path. `origin` may be NULL. */
static UcxVersion starting_version(const Import *import, int root, const char *path, const Origin *origin)
{
    if (origin && origin->known) {
        GBytes *bytes = origin->mode ? ucx_objects_get(import->tree->objects, &origin->id, NULL) : NULL;
        return (UcxVersion){.mode = bytes ? origin->mode : 0, .bytes = bytes};
    }
    const UcxEdit *pretended = ucx_change_find(import->pretend, path);
    UcxVersion version = pretended ? ucx_version_copy(&pretended->after) : ucx_disk_read(root, path);
    version.permissions = 0;
    if (version.mode == UCX_MODE_OPAQUE)
        version.mode = 0;
    return version;
}

static void free_version(gpointer version)
{
    ucx_version_clear(version);
}

static UcxChange *apply_to_copies(const Import *import, gboolean reverse, GError **error)
{
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, import->tree->root), work = ucx_disk_folder(AT_FDCWD, import->work);
    g_autoptr(GArray) befores = g_array_new(FALSE, FALSE, sizeof(UcxVersion));
    g_array_set_clear_func(befores, free_version);
    for (GTreeNode *node = g_tree_node_first(import->paths); node; node = g_tree_node_next(node)) {
        UcxVersion before = starting_version(import, root, g_tree_node_key(node), g_tree_node_value(node));
        g_array_append_val(befores, before);
        if (before.mode && !ucx_disk_force(work, g_tree_node_key(node), &before, error))
            return NULL;
    }
    g_auto(UcxCapture) git = {0};
    if (!run_apply(import, reverse, FALSE, &git, error))
        return NULL;
    if (git.code) {
        g_set_error(error, UCX_TREE_ERROR, UCX_TREE_CONFLICT, "does not fit this tree: %s", g_strstrip(git.err->str));
        return NULL;
    }
    UcxChange *change = ucx_change_new();
    guint n = 0;
    for (GTreeNode *node = g_tree_node_first(import->paths); node; node = g_tree_node_next(node), n++) {
        g_auto(UcxVersion) after = ucx_disk_read(work, g_tree_node_key(node));
        after.permissions = 0;
        if (after.mode == UCX_MODE_OPAQUE)
            after.mode = 0; /* a folder took its place */
        ucx_change_add(change, g_tree_node_key(node), &g_array_index(befores, UcxVersion, n), &after);
    }
    return change;
}

static int compare_paths(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    return strcmp(a, b);
}

UcxChange *ucx_import(UcxTree *tree, const GString *patch, gboolean reverse, const UcxChange *pretend, GError **error)
{
    g_autofree char *scratch = g_build_filename(tree->state, "import", NULL);
    g_autofree char *gitdir = g_build_filename(scratch, "git", NULL), *work = g_build_filename(scratch, "work", NULL);
    g_autoptr(GArray) origins = read_origins(tree->objects, patch);
    gboolean backwards = reverse && !all_known(origins);
    g_autoptr(GTree) paths = g_tree_new_full(compare_paths, NULL, g_free, NULL);
    Import import = {tree, patch, pretend, gitdir, work, paths};
    gboolean ready =
        ucx_dir_remove(scratch, error) && ucx_dir_make(work, error) && ucx_repo_create(gitdir, tree->sha256, error) &&
        ucx_file_put(gitdir, "info/attributes", "* -text -filter -ident !working-tree-encoding\n", -1, UCX_WRITE_ATOMIC,
                     error) &&
        list_paths(&import, FALSE, backwards ? NULL : origins, error) && list_paths(&import, TRUE, NULL, error);
    g_autoptr(UcxChange) change = ready ? apply_to_copies(&import, backwards, error) : NULL;
    ucx_dir_remove(scratch, NULL);
    return change && reverse && !backwards ? ucx_change_reverse(change) : g_steal_pointer(&change);
}

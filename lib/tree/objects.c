#include "tree/objects.h"

#include "base/error.h"
#include "base/file.h"

#include <git2.h>
#include <string.h>
#include <unistd.h>

enum { MODE_FOLDER = 040000, FASTEST_COMPRESSION = 1 };

/* Two databases, because libgit2 touches an object that it is asked to write and finds in an alternate. */
struct UcxObjects {
    char *dir;
    git_odb *own, *users;
    gint damaged;
};

gboolean ucx_fail_git(GError **error, const char *what)
{
    const git_error *last = git_error_last();
    return ucx_fail(error, UCX_EXIT_FAILED, "%s: %s", what, last ? last->message : "libgit2 failed");
}

UcxObjects *ucx_objects_open(const char *dir, const char *users, GError **error)
{
    if (!ucx_dir_make(dir, error))
        return NULL;
    git_libgit2_init(); /* never shut down: that would orphan the state of threads that outlive us */
    UcxObjects *objects = g_new0(UcxObjects, 1);
    objects->dir = g_strdup(dir);
    git_odb_backend *loose;
    if (git_odb_new(&objects->own) || git_odb_backend_loose(&loose, dir, FASTEST_COMPRESSION, 0, 0700, 0600) ||
        git_odb_add_backend(objects->own, loose, 1)) {
        ucx_fail_git(error, dir);
        ucx_objects_free(objects);
        return NULL;
    }
    if (users && git_odb_open(&objects->users, users))
        objects->users = NULL;
    return objects;
}

void ucx_objects_free(UcxObjects *objects)
{
    git_odb_free(objects->own);
    git_odb_free(objects->users);
    g_free(objects->dir);
    g_free(objects);
}

gboolean ucx_objects_can_borrow(const UcxObjects *objects)
{
    return objects->users != NULL;
}

static const void *data_of(GBytes *bytes)
{
    return g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
}

git_oid ucx_objects_hash(GBytes *bytes)
{
    git_oid id = {0};
    git_odb_hash(&id, data_of(bytes), g_bytes_get_size(bytes), GIT_OBJECT_BLOB);
    return id;
}

gboolean ucx_objects_put(UcxObjects *objects, GBytes *bytes, git_oid *id, GError **error)
{
    return !git_odb_write(id, objects->own, data_of(bytes), g_bytes_get_size(bytes), GIT_OBJECT_BLOB) ||
           ucx_fail_git(error, "cannot store a snapshot");
}

gboolean ucx_objects_has(UcxObjects *objects, const git_oid *id)
{
    return git_odb_exists(objects->own, id) || (objects->users && git_odb_exists(objects->users, id));
}

static void free_object(gpointer object)
{
    git_odb_object_free(object);
}

/* A power cut can leave an object damaged, and it would not be written again while it is there. */
static void discard(UcxObjects *objects, const git_oid *id)
{
    const char *name = git_oid_tostr_s(id);
    g_autofree char *path = g_strdup_printf("%s/%.2s/%s", objects->dir, name, name + 2);
    unlink(path);
    g_atomic_int_set(&objects->damaged, TRUE);
}

gboolean ucx_objects_mend(UcxObjects *objects)
{
    if (!g_atomic_int_compare_and_exchange(&objects->damaged, TRUE, FALSE))
        return FALSE;
    ucx_objects_sweep(objects, NULL, 0);
    return TRUE;
}

GBytes *ucx_objects_get(UcxObjects *objects, const git_oid *id, GError **error)
{
    git_odb_object *object;
    if (git_odb_read(&object, objects->own, id) && (!objects->users || git_odb_read(&object, objects->users, id))) {
        ucx_fail_git(error, "cannot read a snapshot");
        discard(objects, id);
        return NULL;
    }
    return g_bytes_new_with_free_func(git_odb_object_data(object), git_odb_object_size(object), free_object, object);
}

/* Stores the folder of the entry at `*at`, whose path is that entry's first `depth` bytes, and moves past it. */
static gboolean put_folder(UcxObjects *objects, const UcxListing *listing, guint *at, gsize depth, git_oid *id)
{
    g_autoptr(GString) tree = g_string_new(NULL);
    const UcxFileEntry *first = *at < listing->len ? listing->pdata[*at] : NULL;
    while (first && *at < listing->len) {
        const UcxFileEntry *entry = listing->pdata[*at];
        if (strncmp(entry->path, first->path, depth) != 0)
            break;
        const char *name = entry->path + depth;
        gsize length = strcspn(name, "/");
        git_oid child = entry->id;
        if (!name[length])
            ++*at;
        else if (!put_folder(objects, listing, at, depth + length + 1, &child))
            return FALSE;
        char mode[16];
        g_string_append_len(tree, mode, g_snprintf(mode, sizeof mode, "%o ", name[length] ? MODE_FOLDER : entry->mode));
        g_string_append_len(tree, name, length);
        g_string_append_c(tree, '\0');
        g_string_append_len(tree, (const char *)child.id, GIT_OID_RAWSZ);
    }
    return !git_odb_write(id, objects->own, tree->str, tree->len, GIT_OBJECT_TREE);
}

char *ucx_objects_put_listing(UcxObjects *objects, const UcxListing *listing, GError **error)
{
    git_oid id;
    if (put_folder(objects, listing, &(guint){0}, 0, &id))
        return g_strdup(git_oid_tostr_s(&id));
    ucx_fail_git(error, "cannot store a snapshot");
    return NULL;
}

static gboolean get_folder(UcxObjects *objects, const git_oid *id, const char *prefix, UcxListing *listing)
{
    g_autoptr(GBytes) tree = ucx_objects_has(objects, id) ? ucx_objects_get(objects, id, NULL) : NULL;
    if (!tree)
        return FALSE;
    for (const char *at = data_of(tree), *end = at + g_bytes_get_size(tree); at < end;) {
        char *name;
        guint32 mode = strtoul(at, &name, 8);
        at = ++name;
        at += strlen(name) + 1;
        git_oid child;
        git_oid_fromraw(&child, (const guchar *)at);
        at += GIT_OID_RAWSZ;
        g_autofree char *path = g_strconcat(prefix, name, mode == MODE_FOLDER ? "/" : "", NULL);
        if (mode != MODE_FOLDER)
            g_ptr_array_add(listing, ucx_file_entry_new(path, mode, &child));
        else if (!get_folder(objects, &child, path, listing))
            return FALSE;
    }
    return TRUE;
}

UcxListing *ucx_objects_get_listing(UcxObjects *objects, const char *name, const UcxListing *present)
{
    g_autoptr(UcxListing) listing = ucx_listing_new();
    git_oid id;
    if (strlen(name) != GIT_OID_HEXSZ || git_oid_fromstr(&id, name) || !get_folder(objects, &id, "", listing))
        return NULL;
    for (UcxPair pair = UCX_PAIR(present, listing); ucx_pair_next_change(&pair);)
        if (pair.after && pair.after->mode && pair.after->mode != UCX_MODE_OPAQUE &&
            !ucx_objects_has(objects, &pair.after->id))
            return NULL;
    return g_steal_pointer(&listing);
}

void ucx_objects_sweep(UcxObjects *objects, const UcxListing *wanted, gint64 cutoff)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; wanted && i < wanted->len; i++) {
        const UcxFileEntry *entry = wanted->pdata[i];
        if (entry->source == UCX_SOURCE_STORE)
            g_hash_table_add(names, g_strdup(git_oid_tostr_s(&entry->id)));
    }
    g_autoptr(GDir) top = g_dir_open(objects->dir, 0, NULL);
    for (const char *head; top && (head = g_dir_read_name(top));) {
        g_autofree char *folder = g_build_filename(objects->dir, head, NULL);
        g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
        if (!dir && cutoff)
            unlink(folder); /* a write that was cut short */
        for (const char *tail; dir && (tail = g_dir_read_name(dir));) {
            g_autofree char *name = g_strconcat(head, tail, NULL), *path = g_build_filename(folder, tail, NULL);
            struct stat info;
            if (lstat(path, &info) == 0 &&
                (!info.st_size || (info.st_mtime < cutoff && !g_hash_table_contains(names, name))))
                unlink(path);
        }
    }
}

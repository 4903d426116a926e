#include "tree/scan.h"

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/text.h"
#include "view/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

typedef struct {
    const UcxScan *scan;
    UcxListing *listing;
    GString *path; /* of the item at hand; a folder's ends in a slash */
    UcxCursor cache, known;
    UcxIgnore *litter;
    GPtrArray *ignored;
    UcxListing *hidden; /* the known files that a layer takes away, with a mode of 0 */
    const char *state;  /* our state folder's path, if it lies in the tree */
    gint64 started;
    gboolean measuring; /* only count, so that too large a tree is refused before any of it is read */
    gint64 files, bytes;
    GError **error;
} Walk;

typedef struct {
    int fd, depth;
    const UcxIgnore *rules;
    UcxCursor *tracked;
    gboolean lends;   /* the store can read the objects that `tracked` names */
    gboolean ignored; /* it, or a folder above */
    gboolean alone;   /* no layer below shows in it */
} Folder;

typedef struct {
    const char *name;
    gsize length;
    mode_t mode;
    UcxStamp stamp;
} Item;

GHashTable *ucx_scan_repos_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, ucx_repo_unref);
}

UcxLayout ucx_layout_share(const UcxLayout *layout)
{
    return (UcxLayout){g_hash_table_ref(layout->repos), g_ptr_array_ref(layout->ignored),
                       g_ptr_array_ref(layout->hollow)};
}

void ucx_layout_clear(UcxLayout *layout)
{
    g_clear_pointer(&layout->hollow, g_ptr_array_unref);
    g_clear_pointer(&layout->repos, g_hash_table_unref);
    g_clear_pointer(&layout->ignored, g_ptr_array_unref);
}

/* In the order of whole paths, in which a folder's name is followed by a slash. */
static int compare_items(const void *left, const void *right)
{
    const Item *a = left, *b = right;
    gsize shared = MIN(a->length, b->length);
    int order = memcmp(a->name, b->name, shared);
    guchar next_a = a->name[shared] ? a->name[shared] : S_ISDIR(a->mode) ? '/' : 0;
    guchar next_b = b->name[shared] ? b->name[shared] : S_ISDIR(b->mode) ? '/' : 0;
    return order ? order : next_a - next_b;
}

static GArray *list_items(int fd, GStrv names)
{
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
    UCX_EACH_STRING (name, names) {
        struct stat info;
        if (fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        Item item = {name, strlen(name), info.st_mode, ucx_stamp(&info)};
        g_array_append_val(items, item);
    }
    g_array_sort(items, compare_items);
    return items;
}

/* A worker may have locked us out of its files. */
static void allow(const Walk *walk, const Folder *folder, const Item *item, mode_t needed)
{
    if (walk->scan->kind != UCX_SCAN_USER && !S_ISLNK(item->mode) && (item->mode & needed) != needed)
        fchmodat(folder->fd, item->name, (item->mode & 0777) | needed, AT_SYMLINK_NOFOLLOW);
}

/* `elsewhere` is an entry whose bytes need no storing, or NULL. */
static gboolean read_file(Walk *walk, const Folder *folder, const Item *item, const UcxFileEntry *elsewhere)
{
    const UcxScan *scan = walk->scan;
    allow(walk, folder, item, S_IRUSR);
    g_auto(UcxVersion) version = ucx_disk_read_at(folder->fd, item->name);
    if (!version.mode)
        return TRUE;
    if (scan->restore)
        scan->restore(&version, scan->data);
    UcxFileEntry *entry = ucx_file_entry_new(walk->path->str, version.mode, NULL);
    entry->permissions = version.permissions;
    g_ptr_array_add(walk->listing, entry);
    entry->stamp =
        ucx_stamp_settled(&item->stamp, walk->started) ? item->stamp : (UcxStamp){.mtime = item->stamp.mtime};
    if (!version.bytes) {
        g_autoptr(GBytes) marks = g_bytes_new((gint64[]){item->stamp.size, item->stamp.mtime}, 2 * sizeof(gint64));
        entry->id = ucx_objects_hash(marks);
        return TRUE;
    }
    if (elsewhere) {
        entry->id = ucx_objects_hash(version.bytes);
        /* After `git add -N` the index names the empty file, which may not be stored. */
        if (item->stamp.size && git_oid_equal(&entry->id, &elsewhere->id))
            entry->source = UCX_SOURCE_REPOSITORY;
    }
    return entry->source || ucx_objects_put(scan->objects, version.bytes, &entry->id, walk->error);
}

static gboolean add_file(Walk *walk, const Folder *folder, const Item *item, const UcxFileEntry *elsewhere)
{
    if (++walk->files > UCX_MAX_TREE_FILES)
        return ucx_fail(walk->error, UCX_EXIT_USAGE,
                        "%s has more than %d files that are not ignored; ignore some, or work in a smaller tree",
                        walk->scan->root, UCX_MAX_TREE_FILES);
    if (walk->measuring) {
        walk->bytes += elsewhere || item->stamp.size > UCX_MAX_FILE_BYTES ? 0 : item->stamp.size;
        return walk->bytes <= (gint64)UCX_MAX_STORED_GIB << 30 ||
               ucx_fail(
                   walk->error, UCX_EXIT_USAGE,
                   "%s has more than %d GiB of files that are neither tracked nor ignored; list the large ones in a "
                   ".gitignore, or work in a smaller tree",
                   walk->scan->root, UCX_MAX_STORED_GIB);
    }
    const UcxFileEntry *cached = ucx_cursor_seek(&walk->cache, walk->path->str);
    if (!cached || !ucx_stamp_equal(&cached->stamp, &item->stamp))
        return read_file(walk, folder, item, elsewhere);
    /* Git may collect an object once the index no longer names it. */
    if (cached->source && !(elsewhere && git_oid_equal(&cached->id, &elsewhere->id)))
        return read_file(walk, folder, item, elsewhere);
    ucx_listing_share(walk->listing, cached);
    return TRUE;
}

/* What Codex's sandbox mounts over while a command runs. */
static gboolean is_placeholder(const Item *item)
{
    return S_ISREG(item->mode) && item->stamp.size == 0 && g_strv_contains(ucx_guarded_mount_points, item->name);
}

/* Whether `named` asks for an ignored item. The topmost ignored name must be spelled out, so that a glob of tests/
 * does not name tests/__pycache__. */
static gboolean is_named(const Walk *walk, const Item *item, gboolean topmost)
{
    const UcxScan *scan = walk->scan;
    if (!scan->named || !g_str_has_prefix(walk->path->str, scan->named_in))
        return FALSE;
    if (topmost && !ucx_ignore_named(scan->named, item->name))
        return FALSE;
    return S_ISDIR(item->mode) || ucx_glob_any(scan->named, walk->path->str + strlen(scan->named_in));
}

/* Takes out of a layer's listing the known file `path`, or with a slash at its end all those below it. */
static void hide(Walk *walk, const char *path)
{
    const UcxListing *known = walk->scan->known;
    gboolean is_folder = g_str_has_suffix(path, "/");
    for (guint i = ucx_listing_place(known, path); i < known->len; i++) {
        const char *below = ((const UcxFileEntry *)known->pdata[i])->path;
        if (!(is_folder ? g_str_has_prefix(below, path) : g_str_equal(below, path)))
            break;
        g_ptr_array_add(walk->hidden, ucx_file_entry_new(below, 0, NULL));
    }
}

/* Whatever a layer has under a name replaces a file of that name, and unless it is a folder, a folder too. */
static void hide_replaced(Walk *walk, const Item *item)
{
    g_autofree char *file = g_strconcat(walk->path->str, item->name, NULL), *folder = g_strconcat(file, "/", NULL);
    hide(walk, file);
    if (!S_ISDIR(item->mode))
        hide(walk, folder);
}

static gboolean walk_folder(Walk *walk, Folder folder);

static gboolean add_folder(Walk *walk, const Folder *folder, const Item *item, gboolean ignored)
{
    if (folder->depth >= UCX_MAX_TREE_DEPTH)
        return ucx_fail(walk->error, UCX_EXIT_USAGE, "%s has folders more than %d deep; ignore or remove them",
                        walk->scan->root, UCX_MAX_TREE_DEPTH);
    allow(walk, folder, item, S_IRWXU);
    g_auto(UcxFd) fd = ucx_disk_folder(folder->fd, item->name);
    if (fd < 0)
        return errno == ENOENT || errno == EACCES || errno == ENOTDIR || errno == ELOOP || errno == EPERM ||
               ucx_fail_errno(walk->error, "cannot read %s/%s", walk->scan->root, walk->path->str);
    Folder inner = *folder;
    inner.fd = fd;
    inner.depth++;
    inner.ignored = ignored;
    if (!inner.alone && (inner.alone = ucx_kernel_is_opaque(fd)))
        hide(walk, walk->path->str);
    guint count = walk->listing->len;
    if (!walk_folder(walk, inner))
        return FALSE;
    if (walk->scan->layout && walk->listing->len == count)
        g_ptr_array_add(walk->scan->layout->hollow, g_strdup(walk->path->str));
    return TRUE;
}

static gboolean visit(Walk *walk, const Folder *folder, const Item *item)
{
    const UcxScan *scan = walk->scan;
    gboolean is_folder = S_ISDIR(item->mode);
    if (!folder->alone)
        hide_replaced(walk, item);
    if (g_ascii_strcasecmp(item->name, ".git") == 0 || !(is_folder || S_ISREG(item->mode) || S_ISLNK(item->mode)))
        return TRUE;
    g_string_append_len(walk->path, item->name, item->length);
    if (is_folder)
        g_string_append_c(walk->path, '/');
    const char *path = walk->path->str;
    const UcxFileEntry *tracked = ucx_cursor_seek(folder->tracked, path), *known = ucx_cursor_seek(&walk->known, path);
    const UcxFileEntry *elsewhere = scan->kind != UCX_SCAN_USER ? known : folder->lends ? tracked : NULL;
    if ((tracked || known) && !is_folder)
        return add_file(walk, folder, item, elsewhere);
    if (tracked || known)
        return add_folder(walk, folder, item, folder->ignored || ucx_ignore_match(folder->rules, path));
    if (is_placeholder(item) || g_strcmp0(path, walk->state) == 0)
        return TRUE;
    gboolean litter = ucx_ignore_match(walk->litter, path);
    gboolean ignored = litter || folder->ignored || ucx_ignore_match(folder->rules, path);
    if (!ignored || is_named(walk, item, litter || !folder->ignored))
        return is_folder ? add_folder(walk, folder, item, ignored) : add_file(walk, folder, item, NULL);
    if (walk->ignored)
        g_ptr_array_add(walk->ignored, g_strdup(path));
    return TRUE;
}

/* The repository whose top is the folder at hand, if any. One that git cannot read is a plain folder, unless it is the
 * root. */
static gboolean find_repo(Walk *walk, GStrv names, UcxRepo **found)
{
    const UcxScan *scan = walk->scan;
    const char *path = walk->path->str;
    *found = g_hash_table_lookup(scan->repos, path);
    if (!scan->layout)
        return TRUE;
    if (!ucx_list_has(names, ".git")) {
        *found = NULL;
        return TRUE;
    }
    if (!*found) {
        g_autofree char *dir = g_build_filename(scan->root, path, NULL);
        *found = ucx_repo_open(dir);
        if (!*found)
            return TRUE;
        g_hash_table_insert(scan->repos, g_strdup(path), *found);
    }
    if (!ucx_repo_refresh(*found, path, *path ? NULL : walk->error)) {
        *found = NULL;
        return *path != '\0';
    }
    g_hash_table_insert(scan->layout->repos, g_strdup(path), g_atomic_rc_box_acquire(*found));
    return TRUE;
}

/* The folder's .gitignore, or NULL. */
static GBytes *read_rules(const Walk *walk, const Folder *folder, GStrv names)
{
    if (ucx_list_has(names, ".gitignore")) {
        g_auto(UcxVersion) file = ucx_disk_read_at(folder->fd, ".gitignore");
        return file.mode == UCX_MODE_LINK ? NULL : g_steal_pointer(&file.bytes);
    }
    if (folder->alone)
        return NULL;
    g_autofree char *path = g_strconcat(walk->path->str, ".gitignore", NULL);
    const UcxFileEntry *below = ucx_listing_find(walk->scan->known, path);
    if (below)
        return S_ISREG(below->mode) ? ucx_objects_get(walk->scan->objects, &below->id, NULL) : NULL;
    /* One that ignores itself, as a virtual environment's does, is among the ignored files. */
    UCX_EACH_STRING (lower, walk->scan->lower) {
        g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, lower);
        g_auto(UcxVersion) file = ucx_disk_read(root, path);
        if (S_ISREG(file.mode))
            return g_steal_pointer(&file.bytes);
    }
    return NULL;
}

static gboolean walk_folder(Walk *walk, Folder folder)
{
    gsize depth = walk->path->len;
    g_auto(GStrv) names = ucx_disk_names(folder.fd);
    UcxRepo *repo;
    if (!find_repo(walk, names, &repo))
        return FALSE;
    g_autoptr(UcxIgnore) excludes = repo ? ucx_ignore_new(NULL, depth, repo->excludes) : NULL;
    UcxCursor tracked = {repo && walk->scan->kind == UCX_SCAN_USER ? repo->tracked : NULL, 0};
    if (repo) {
        folder.rules = excludes;
        folder.tracked = &tracked;
        folder.lends = depth == 0 && ucx_objects_can_borrow(walk->scan->objects);
        folder.ignored = FALSE;
    }
    g_autoptr(GBytes) text = read_rules(walk, &folder, names);
    g_autoptr(UcxIgnore) rules = text ? ucx_ignore_new(folder.rules, depth, text) : NULL;
    folder.rules = rules ? rules : folder.rules;
    g_autoptr(GArray) items = list_items(folder.fd, names);
    for (guint i = 0; i < items->len; i++) {
        if (!visit(walk, &folder, &g_array_index(items, Item, i)))
            return FALSE;
        g_string_truncate(walk->path, depth);
    }
    return TRUE;
}

static UcxListing *walk_tree(const UcxScan *scan, gboolean measuring, GError **error)
{
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, scan->root);
    if (root < 0) {
        ucx_fail_errno(error, "cannot read %s", scan->root);
        return NULL;
    }
    g_autoptr(UcxIgnore) litter = ucx_ignore_table(UCX_LITTER_TABLE);
    g_autoptr(UcxListing) listing = ucx_listing_new(), hidden = ucx_listing_new();
    g_autoptr(GString) path = g_string_new(NULL);
    g_autofree char *state = ucx_path_state("", NULL);
    if (scan->layout)
        *scan->layout = (UcxLayout){ucx_scan_repos_new(), g_ptr_array_new_with_free_func(g_free),
                                    g_ptr_array_new_with_free_func(g_free)};
    Walk walk = {.scan = scan,
                 .listing = listing,
                 .path = path,
                 .cache = {scan->cache, 0},
                 .known = {scan->known, 0},
                 .litter = litter,
                 .ignored = scan->layout ? scan->layout->ignored : scan->ignored,
                 .hidden = hidden,
                 .state = ucx_path_below(state, scan->root),
                 .started = g_get_real_time(),
                 .measuring = measuring,
                 .error = error};
    if (!walk_folder(&walk, (Folder){.fd = root, .tracked = &(UcxCursor){0}, .alone = scan->kind != UCX_SCAN_LAYER}))
        return NULL;
    if (scan->kind != UCX_SCAN_LAYER)
        return g_steal_pointer(&listing);
    ucx_listing_sort(hidden);
    g_autoptr(UcxListing) showing = ucx_listing_overlay(scan->known, hidden);
    return ucx_listing_overlay(showing, listing);
}

UcxListing *ucx_scan(const UcxScan *scan, GError **error)
{
    if (scan->kind == UCX_SCAN_USER && !scan->cache->len) {
        g_autoptr(UcxListing) nothing = walk_tree(scan, TRUE, error);
        ucx_layout_clear(scan->layout);
        if (!nothing)
            return NULL;
    }
    return walk_tree(scan, FALSE, error);
}

static gboolean ignored_below(UcxObjects *objects, GHashTable *repos, const UcxListing *listing, const char *path,
                              gsize depth, const UcxIgnore *outer)
{
    g_autofree char *folder = g_strndup(path, depth), *file = g_strconcat(folder, ".gitignore", NULL);
    const UcxRepo *repo = g_hash_table_lookup(repos, folder);
    const UcxFileEntry *entry = ucx_listing_find(listing, file);
    g_autoptr(GBytes) text = entry ? ucx_objects_get(objects, &entry->id, NULL) : NULL;
    g_autoptr(UcxIgnore) excludes = ucx_ignore_new(repo ? NULL : outer, depth, repo ? repo->excludes : NULL);
    g_autoptr(UcxIgnore) rules = ucx_ignore_new(excludes, depth, text);
    const char *slash = strchr(path + depth, '/');
    g_autofree char *item = slash ? g_strndup(path, slash + 1 - path) : g_strdup(path);
    return ucx_ignore_match(rules, item) ||
           (slash && ignored_below(objects, repos, listing, path, strlen(item), rules));
}

gboolean ucx_scan_was_ignored(UcxObjects *objects, GHashTable *repos, const UcxListing *listing, const char *path)
{
    return ignored_below(objects, repos, listing, path, 0, NULL);
}

gboolean ucx_scan_rules_differ(const UcxListing *a, const UcxListing *b)
{
    for (UcxPair pair = UCX_PAIR(a, b); ucx_pair_next_change(&pair);)
        if (g_str_equal(pair.path, ".gitignore") || g_str_has_suffix(pair.path, "/.gitignore"))
            return TRUE;
    return FALSE;
}

/* A unit's tree as a copy at another path, for where there are no views. Before each use it is brought back, by
 * difference, to the user's files, ignored ones included, so nothing that one command left is found by the next. */
#include "base/error.h"
#include "base/file.h"
#include "base/git.h"
#include "base/os.h"
#include "base/paths.h"
#include "base/relocate.h"
#include "base/text.h"
#include "store/copies.h"
#include "tree/change_file.h"
#include "tree/land.h"
#include "tree/repo_make.h"
#include "worktree/checkout.h"
#include "worktree/editables.h"
#include "worktree/ignored.h"
#include "worktree/site.h"
#include "worktree/veils.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_SIBLINGS = 500, SPARE_BYTES = 256 << 20, BLOCK_BYTES = 4096 };

typedef struct {
    UcxSite site;
    char *place;         /* the folder that holds the copy */
    UcxListing *ignored; /* what it is to have of the user's */
    UcxListing *made;    /* and what `setup` made of that; a mode of 0 is what it removed */
    UcxListing *record;  /* all that we put there */
    UcxListing *laid;    /* the files that count, as we last put them there */
    GPtrArray *missing;
    GStrv python_path; /* from the root */
    gboolean used;     /* since it was laid */
} Copy;

/* A #! line cannot hold a path with a space. These lines run under sh, and are a string to Python. */
static void mend_interpreter(UcxVersion *version, const char *root)
{
    g_autofree char *text = strchr(root, ' ') && ucx_version_mentions(version, root) ? ucx_version_text(version) : NULL;
    if (!text || !g_str_has_prefix(text, "#!") || !g_str_has_prefix(text + 2, root))
        return;
    gsize length = strcspn(text, "\n");
    g_autofree char *program = g_strndup(text + 2, length - 2), *quoted = g_shell_quote(program);
    if (strstr(program + strlen(root), "/python"))
        ucx_version_set_text(version,
                             g_strdup_printf("#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''%s", quoted, text + length));
}

static gboolean leads_out(const UcxVersion *link, const char *root, const char *path)
{
    g_autofree char *text = ucx_version_text(link), *relative = g_strconcat(path, "/../", text, NULL);
    g_autofree char *target = g_canonicalize_filename(relative, root);
    return *text != '/' && !ucx_path_below(target, root);
}

/* A path as a makefile, a ninja file or a URL has it. */
static char *spell(const char *path, int how)
{
    if (how == 2)
        return g_uri_escape_string(path, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH, FALSE);
    GString *spelt = g_string_new(NULL);
    for (const char *letter = path; *letter; letter++) {
        if (strchr(how ? " :$" : " ()&'#", *letter))
            g_string_append_c(spelt, how ? '$' : '\\');
        g_string_append_c(spelt, *letter);
    }
    return g_string_free(spelt, FALSE);
}

static void relocate_escaped(UcxVersion *version, const char *users, const char *ours)
{
    for (int how = 0; how < 3; how++) {
        g_autofree char *from = spell(users, how), *to = spell(ours, how);
        if (!g_str_equal(from, users))
            ucx_version_relocate(version, from, to);
    }
}

/* What named the user's tree names the copy. A program that was built to name it is left to be built again. */
static void disguise(UcxVersion *version, const UcxFileEntry *entry, gpointer data)
{
    const UcxSite *site = data;
    const char *users = site->pool->tree->root;
    if (entry->source >= UCX_SOURCE_OUTPUT && version->mode == UCX_MODE_LINK &&
        leads_out(version, users, entry->path)) {
        ucx_version_clear(version);
        *version = ucx_version_link(users, entry->path);
    } else if (entry->source == UCX_SOURCE_OUTPUT && ucx_version_mentions(version, users) &&
               ucx_version_binary(version) && ucx_ignored_is_product(users, entry->path, version->mode)) {
        ucx_version_clear(version);
    } else {
        ucx_version_relocate(version, users, site->root);
        if (entry->source >= UCX_SOURCE_OUTPUT)
            relocate_escaped(version, users, site->root);
        if (entry->source == UCX_SOURCE_TOOL)
            mend_interpreter(version, site->root);
    }
}

static void restore(UcxVersion *version, gpointer data)
{
    const UcxSite *site = data;
    ucx_version_relocate(version, site->root, site->pool->tree->root);
}

/* Lists all that is there. What is not as recorded gets an entry that is the same as no other. */
static void survey(const Copy *copy, UcxListing *found, int dir, const char *folder, int depth)
{
    g_auto(GStrv) names = ucx_disk_names(dir);
    UCX_EACH_STRING (name, names) {
        struct stat info;
        if (fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        g_autofree char *path = g_strconcat(folder, name, S_ISDIR(info.st_mode) ? "/" : "", NULL);
        UcxStamp stamp = ucx_stamp(&info);
        const UcxFileEntry *recorded = S_ISDIR(info.st_mode) ? NULL : ucx_listing_find(copy->record, path);
        if (recorded && ucx_stamp_equal(&recorded->stamp, &stamp)) {
            ucx_listing_share(found, recorded);
        } else if (!S_ISDIR(info.st_mode)) {
            UcxFileEntry *entry = ucx_file_entry_new(path, UCX_MODE_FILE, NULL);
            entry->stamp = stamp;
            entry->source = UCX_SOURCE_PACKAGE;
            memset(entry->id.id, 0xff, GIT_OID_RAWSZ);
            g_ptr_array_add(found, entry);
        } else if (depth > UCX_MAX_TREE_DEPTH) {
            ucx_dir_remove_at(dir, name);
        } else {
            if ((info.st_mode & S_IRWXU) != S_IRWXU)
                fchmodat(dir, name, (info.st_mode & 0777) | S_IRWXU, 0);
            g_auto(UcxFd) inner = ucx_disk_folder(dir, name);
            guint count = found->len;
            survey(copy, found, inner, path, depth + 1);
            path[strlen(path) - 1] = '\0';
            if (found->len == count)
                g_ptr_array_add(found, ucx_file_entry_new(path, UCX_MODE_FOLDER, NULL));
        }
    }
}

static UcxListing *survey_all(const Copy *copy)
{
    UcxListing *found = ucx_listing_new();
    fchmodat(AT_FDCWD, copy->site.root, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, copy->site.root);
    survey(copy, found, root, "", 0);
    ucx_listing_sort(found);
    return found;
}

static char *mirror_of(const UcxSite *site, const char *folder)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
    return g_strdup_printf("%s/.mirrors/%.12s", ((const Copy *)site)->place, hash);
}

/* Gives it the user's empty folders, and points git at the mirrors, which are made afresh if `anew`. */
static gboolean finish(const Copy *copy, gboolean anew, GError **error)
{
    const UcxSite *site = &copy->site;
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, site->root);
    g_autofree char *cache = g_build_filename(site->pool->tree->state, "cache", NULL);
    for (guint i = 0; i < site->layout->hollow->len; i++)
        ucx_disk_make(root, site->layout->hollow->pdata[i], UCX_PARENTS_MAKE);
    GHashTableIter each;
    g_hash_table_iter_init(&each, site->layout->repos);
    for (gpointer folder, repo; g_hash_table_iter_next(&each, &folder, &repo);) {
        g_autofree char *mirror = mirror_of(site, folder), *path = g_strconcat(folder, ".git", NULL);
        g_auto(UcxVersion) file = {.mode = UCX_MODE_FILE};
        ucx_version_set_text(&file, g_strdup_printf("gitdir: %s\n", mirror));
        if ((anew && !(ucx_dir_remove(mirror, error) && ucx_repo_mirror(repo, mirror, cache, error))) ||
            !ucx_disk_force(root, path, &file, error))
            return FALSE;
    }
    return ucx_disk_make(root, site->folder, UCX_PARENTS_MAKE) ||
           ucx_fail_errno(error, "cannot create %s/%s", site->root, site->folder);
}

static void forget_setup(Copy *copy)
{
    ucx_change_file_remove(copy->site.slot.dir, "setup");
    ucx_listing_clear(&copy->made);
    copy->site.set_up = FALSE;
}

static gboolean is_intact(const UcxListing *made, const UcxListing *have)
{
    for (UcxPair pair = UCX_PAIR(have, made); ucx_pair_next(&pair);)
        if (pair.after && S_ISREG(pair.after->mode) &&
            !(pair.before && ucx_stamp_equal(&pair.before->stamp, &pair.after->stamp)))
            return FALSE;
    return TRUE;
}

/* Leaves out the ignored files that lie where an earlier unit has put a file, or that have a file of `files` below. */
static UcxListing *beside(const UcxListing *ignored, const UcxListing *files)
{
    g_autoptr(UcxListing) all = ucx_listing_overlay(ignored, files), clashing = ucx_listing_new();
    for (guint i = 0; i < all->len; i++) {
        const UcxFileEntry *entry = all->pdata[i], *next = i + 1 < all->len ? all->pdata[i + 1] : NULL;
        if (!entry || !next || entry->mode == UCX_MODE_FOLDER || !g_str_has_prefix(next->path, entry->path))
            continue;
        g_autofree char *folder = g_strconcat(entry->path, "/", NULL);
        gboolean counts = ucx_listing_find(files, entry->path) != NULL;
        for (guint k = ucx_listing_place(all, folder); k < all->len; k++) {
            const char *below = ((UcxFileEntry *)all->pdata[k])->path;
            if (!g_str_has_prefix(below, folder))
                break;
            g_ptr_array_add(clashing, ucx_file_entry_new(counts ? below : entry->path, 0, NULL));
        }
    }
    ucx_listing_sort(clashing);
    return ucx_listing_overlay(all, clashing);
}

/* Of what the copy has, the files that do not count. */
static UcxListing *ignored_among(const Copy *copy, const UcxListing *have, const UcxListing *files, GError **error)
{
    const UcxSite *site = &copy->site;
    g_autoptr(UcxListing) counted =
        ucx_scan(&(UcxScan){UCX_SCAN_COPY, site->root, .objects = site->pool->tree->objects,
                            .repos = site->layout->repos, .cache = copy->record, .known = files},
                 error);
    UcxListing *ignored = counted ? ucx_listing_new() : NULL;
    for (UcxPair pair = UCX_PAIR(have, counted); counted && ucx_pair_next(&pair);)
        if (!pair.after)
            ucx_listing_share(ignored, pair.before);
    return ignored;
}

static gboolean lay(UcxSite *site, UcxListing *files, UcxSiteUse use, GError **error)
{
    Copy *copy = (Copy *)site;
    gboolean used = copy->used;
    copy->used = use != UCX_SITE_WORK;
    UcxPair pair = UCX_PAIR(copy->laid, files);
    if (use == UCX_SITE_CHECK && !used && !ucx_pair_next_change(&pair))
        return TRUE;
    ucx_listing_set(&copy->laid, files);
    g_autoptr(UcxListing) have = survey_all(copy);
    if (use != UCX_SITE_REPAIR && !(site->set_up && is_intact(copy->made, have)))
        forget_setup(copy);
    /* A repair keeps what `setup` has just installed for the worker's manifests, and the check's output. */
    g_autoptr(UcxListing) ignored = use == UCX_SITE_REPAIR ? ignored_among(copy, have, files, error)
                                                           : ucx_listing_overlay(copy->ignored, copy->made);
    if (!ignored)
        return FALSE;
    g_autoptr(UcxListing) want = beside(ignored, files);
    g_autoptr(UcxListing) now =
        ucx_checkout(&(UcxCheckout){site->pool->tree, site->root, disguise, site}, have, want, error);
    if (!now)
        return FALSE;
    g_autoptr(UcxListing) record = copy->record;
    copy->record = use == UCX_SITE_REPAIR ? ucx_listing_overlay(record, ignored) : g_steal_pointer(&now);
    return finish(copy, use == UCX_SITE_WORK, error);
}

static void aim(UcxSite *site, UcxScan *scan)
{
    Copy *copy = (Copy *)site;
    copy->used = TRUE;
    fchmodat(AT_FDCWD, site->root, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    scan->kind = UCX_SCAN_COPY;
    scan->root = site->root;
    scan->cache = copy->record;
    scan->restore = restore;
    scan->data = site;
}

static char *find_setup(UcxSite *site)
{
    g_autofree char *done = ucx_file_get(site->slot.dir, "setup", NULL);
    ucx_listing_clear(&((Copy *)site)->made);
    ((Copy *)site)->made = ucx_listing_load(site->slot.dir, "setup.made");
    return g_strcmp0(done, site->setup) == 0 ? g_strdup(site->slot.dir) : NULL;
}

static gboolean keep_setup(UcxSite *site, const UcxListing *files, const UcxMask *mask, GError **error)
{
    Copy *copy = (Copy *)site;
    g_autoptr(UcxListing) have = survey_all(copy), record = copy->record;
    ucx_listing_clear(&copy->made);
    copy->made = ucx_listing_new();
    for (UcxPair pair = UCX_PAIR(record, have); ucx_pair_next(&pair);) {
        gboolean is_gits = g_str_equal(pair.path, ".git") || g_str_has_suffix(pair.path, "/.git");
        if (pair.before == pair.after || is_gits || ucx_listing_find(files, pair.path))
            continue;
        if (pair.after)
            ucx_listing_share(copy->made, pair.after);
        else
            g_ptr_array_add(copy->made, ucx_file_entry_new(pair.path, 0, NULL));
    }
    copy->record = ucx_listing_overlay(record, copy->made);
    ucx_listing_save(copy->made, site->slot.dir, "setup.made");
    ucx_mask_save(mask, site->slot.dir);
    return ucx_file_put(site->slot.dir, "setup", site->setup, -1, UCX_WRITE_ATOMIC, error);
}

/* So that ../library is what it is beside the user's tree. */
static void link_siblings(const Copy *copy)
{
    const char *root = copy->site.pool->tree->root;
    g_autofree char *above = g_path_get_dirname(root);
    g_autoptr(GDir) dir = g_dir_open(above, 0, NULL);
    const char *name;
    for (int count = 0; dir && count < MOST_SIBLINGS && (name = g_dir_read_name(dir)); count++) {
        g_autofree char *sibling = g_build_filename(above, name, NULL),
                        *link = g_build_filename(copy->place, name, NULL);
        if (*name != '.' && !g_str_equal(link, copy->site.root) && g_file_test(sibling, G_FILE_TEST_IS_DIR) &&
            symlink(sibling, link) != 0 && errno != EEXIST)
            return;
    }
}

static gboolean can_clone(const Copy *copy, const UcxListing *files)
{
    for (guint i = 0; i < files->len; i++) {
        const UcxFileEntry *entry = files->pdata[i];
        if (!S_ISREG(entry->mode) || !entry->stamp.size)
            continue;
        g_autofree char *path = g_build_filename(copy->site.pool->tree->root, entry->path, NULL);
        g_auto(UcxFd) from = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
                      dir = ucx_disk_folder(AT_FDCWD, copy->place);
        gboolean cloned = FALSE;
        if (from >= 0)
            ucx_os_copy(from, dir, ".trial", &cloned);
        unlinkat(dir, ".trial", 0);
        return cloned;
    }
    return FALSE;
}

static gint64 bytes_of(const UcxListing *listing, gboolean clones)
{
    gint64 bytes = 0;
    for (guint i = 0; i < listing->len; i++) {
        const UcxFileEntry *entry = listing->pdata[i];
        bytes +=
            clones || !S_ISREG(entry->mode) ? BLOCK_BYTES / 8 : (entry->stamp.size / BLOCK_BYTES + 1) * BLOCK_BYTES;
    }
    return bytes;
}

/* Copies that are being made at this moment have yet to take their room. */
static gboolean make_room(const Copy *copy, gint64 bytes, GError **error)
{
    UcxPool *pool = copy->site.pool;
    guint number = copy->site.slot.number;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    struct statvfs disk;
    gint64 room = statvfs(copy->place, &disk) == 0 ? (gint64)(disk.f_bavail * disk.f_frsize) : G_MAXINT64;
    gboolean crowded = number > 1 && !copy->record->len && room - SPARE_BYTES < bytes * MIN(number, 4);
    g_autofree char *size = ucx_text_count(bytes);
    if (!pool->warned && (crowded || (pool->spec.keep_bytes && bytes * number > pool->spec.keep_bytes))) {
        pool->warned = TRUE;
        pool->warning = g_strdup_printf(
            crowded
                ? "each copy of the tree takes %s bytes, and the disk has no room for %u, so fewer units run at once"
                : "each copy of the tree takes %s bytes, and %u of them more than keep_bytes; -j makes fewer",
            size, number);
    }
    if (crowded)
        g_set_error_literal(error, UCX_TREE_ERROR, UCX_TREE_CROWDED, "no room for another copy of the tree");
    return !crowded;
}

static gboolean open_copy(UcxSite *site, const UcxWorkspaceSpec *spec, const UcxListing *files, GError **error)
{
    Copy *copy = (Copy *)site;
    const char *users = site->pool->tree->root;
    g_autofree char *stuck = NULL, *name = g_path_get_basename(users); /* some tools name a project after its folder */
    copy->missing = g_ptr_array_new_with_free_func(g_free);
    copy->python_path = ucx_python_editables(users, &stuck);
    if (stuck && !spec->setup && !spec->read_only)
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "%s makes Python load your copy of the project, so a check in a worktree would not test the "
                        "worker's edits; install the project in each worktree with `setup`, or use --shared",
                        stuck);
    if (!(copy->place = ucx_copies_place(site->pool->spec.copies, site->slot.dir, error)))
        return FALSE;
    site->root = g_build_filename(copy->place, name, NULL);
    if (g_file_test(site->root, G_FILE_TEST_IS_SYMLINK))
        unlink(site->root);
    link_siblings(copy);
    gboolean clones = can_clone(copy, files);
    copy->record = ucx_listing_load(site->slot.dir, "listing");
    g_autoptr(UcxListing) ignored = ucx_ignored_list(users, site->layout, spec, clones, copy->missing);
    copy->ignored = ucx_veils_filter(site->pool->spec.limits, ignored);
    return make_room(copy, bytes_of(files, clones) + bytes_of(copy->ignored, clones), error);
}

static void close_copy(UcxSite *site)
{
    Copy *copy = (Copy *)site;
    if (copy->record)
        ucx_listing_save(copy->record, site->slot.dir, "listing");
    ucx_listing_clear(&copy->record);
    ucx_listing_clear(&copy->ignored);
    ucx_listing_clear(&copy->laid);
    ucx_listing_clear(&copy->made);
    g_ptr_array_unref(copy->missing);
    g_strfreev(copy->python_path);
    g_free(copy->place);
}

const UcxSiteKind ucx_copy = {open_copy, close_copy, lay, aim, find_setup, keep_setup, sizeof(Copy)};

const GPtrArray *ucx_copy_missing(const UcxSite *site)
{
    return ((const Copy *)site)->missing;
}

/* A path may also reach the tree through a link. */
static char *moved_value(const UcxSite *site, const char *value)
{
    const char *users = site->pool->tree->root;
    g_auto(GStrv) paths = g_strsplit(value, ":", -1);
    for (char **path = paths; *path; path++) {
        g_autofree char *given = *path,
                        *real = *given == '/' && !strstr(given, users) ? ucx_path_real(given, NULL) : NULL;
        *path = ucx_relocate_prompt(real && ucx_path_below(real, users) ? real : given, users, site->root);
    }
    return g_strjoinv(":", paths);
}

static GStrv extend(GStrv environment, const char *name, const char *path)
{
    const char *others = g_environ_getenv(environment, name);
    g_autofree char *value = others && *others ? g_strconcat(others, ":", path, NULL) : g_strdup(path);
    return g_environ_setenv(environment, name, value, TRUE);
}

GStrv ucx_copy_environment(const UcxSite *site, GStrv environment)
{
    const Copy *copy = (const Copy *)site;
    environment = ucx_git_unpoint(environment);
    for (char **variable = environment; variable && *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || !strchr(equals, '/') || g_str_has_prefix(*variable, "HOME="))
            continue;
        g_autofree char *old = *variable, *value = moved_value(site, equals + 1);
        *variable = g_strdup_printf("%.*s=%s", (int)(equals - old), old, value);
    }
    UCX_EACH_STRING (folder, copy->python_path) {
        g_autofree char *path = g_build_filename(site->root, folder, NULL);
        environment = extend(environment, "PYTHONPATH", path);
    }
    return extend(environment, "GIT_CEILING_DIRECTORIES", copy->place);
}

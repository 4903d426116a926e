/* A socket of the host can be connected to through a read-only mount, but not through an overlay. So every folder that
 * can have one gets one, which also lets tools write their caches wherever they keep them. */
#include "view/mounts.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *path;
    GStrv args;     /* all but the last, which is the path */
    gboolean apart; /* no socket of the host shows through it */
} Mount;

struct UcxMounts {
    GPtrArray *list;
    GPtrArray *needed;
    GHashTable *warm; /* a folder at home -> GPtrArray of further lower layers */
    GHashTable *host; /* the host's mount points -> their file systems */
    GStrv private, open, system, kept, layered;
    char *home, *state, *home_kept;
};

static void mount_free(gpointer data)
{
    Mount *mount = data;
    g_free(mount->path);
    g_strfreev(mount->args);
    g_free(mount);
}

/* Each line is "SOURCE POINT TYPE ...", with spaces in octal. */
static GHashTable *read_host_mounts(void)
{
    GHashTable *host = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *text = ucx_file_get("/proc/self", "mounts", NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    UCX_EACH_STRING (line, lines) {
        g_auto(GStrv) words = g_strsplit(line, " ", 4);
        if (g_strv_length(words) == 4)
            g_hash_table_insert(host, g_strcompress(words[1]), g_strdup(words[2]));
    }
    return host;
}

UcxMounts *ucx_mounts_new(void)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("view/places.ini");
    UcxMounts mounts = {
        .list = g_ptr_array_new_with_free_func(mount_free),
        .needed = g_ptr_array_new_with_free_func(g_free),
        .warm = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        .host = read_host_mounts(),
        .private = g_key_file_get_string_list(table, "folders", "private", NULL, NULL),
        .open = g_key_file_get_string_list(table, "folders", "open", NULL, NULL),
        .system = g_key_file_get_string_list(table, "folders", "system", NULL, NULL),
        .kept = g_key_file_get_string_list(table, "folders", "kept", NULL, NULL),
        .layered = g_key_file_get_string_list(table, "filesystems", "layered", NULL, NULL),
        .home = ucx_path_real("~", NULL),
        .state = ucx_path_state(NULL),
    };
    return g_memdup2(&mounts, sizeof mounts);
}

void ucx_mounts_free(UcxMounts *mounts)
{
    g_ptr_array_unref(mounts->list);
    g_ptr_array_unref(mounts->needed);
    g_hash_table_unref(mounts->warm);
    g_hash_table_unref(mounts->host);
    g_strfreev(mounts->private);
    g_strfreev(mounts->open);
    g_strfreev(mounts->system);
    g_strfreev(mounts->kept);
    g_strfreev(mounts->layered);
    g_free(mounts->home);
    g_free(mounts->state);
    g_free(mounts->home_kept);
    g_free(mounts);
}

static void add(UcxMounts *mounts, const char *path, gboolean apart, const char *const *args)
{
    Mount mount = {g_strdup(path), g_strdupv((char **)args), apart};
    g_ptr_array_add(mounts->list, g_memdup2(&mount, sizeof mount));
}

static void add_empty_folder(UcxMounts *mounts, const char *path)
{
    add(mounts, path, TRUE, (const char *[]){"--tmpfs", NULL});
}

void ucx_mounts_overlay(UcxMounts *mounts, const char *path, char *const *lowers, const char *dir)
{
    g_autoptr(GStrvBuilder) args = g_strv_builder_new();
    for (guint i = g_strv_length((char **)lowers); i-- > 0;)
        g_strv_builder_add_many(args, "--overlay-src", lowers[i], NULL);
    if (dir) {
        g_autofree char *upper = g_build_filename(dir, "upper", NULL), *work = g_build_filename(dir, "work", NULL);
        ucx_dir_make(work, NULL); /* if it cannot be made, bubblewrap says why */
        mkdir(upper, 0777);
        g_strv_builder_add_many(args, "--overlay", upper, work, NULL);
    } else {
        g_strv_builder_add(args, "--tmp-overlay");
    }
    g_auto(GStrv) words = g_strv_builder_end(args);
    add(mounts, path, TRUE, (const char *const *)words);
}

void ucx_mounts_writable(UcxMounts *mounts, const char *path)
{
    add(mounts, path, FALSE, (const char *[]){"--bind-try", path, NULL});
}

void ucx_mounts_show(UcxMounts *mounts, const char *source, const char *path)
{
    add(mounts, path, FALSE, (const char *[]){"--ro-bind-try", source, NULL});
}

void ucx_mounts_cover(UcxMounts *mounts, const char *source, const char *path)
{
    add(mounts, path, TRUE, (const char *[]){"--ro-bind", source, NULL});
}

static void hide(UcxMounts *mounts, const char *path)
{
    struct stat info;
    if (lstat(path, &info) != 0 || S_ISLNK(info.st_mode))
        return;
    if (S_ISDIR(info.st_mode))
        add_empty_folder(mounts, path);
    else
        add(mounts, path, TRUE, (const char *[]){"--dev-bind", "/dev/null", NULL});
}

void ucx_mounts_need(UcxMounts *mounts, const char *path)
{
    g_ptr_array_add(mounts->needed, g_strdup(path));
}

/* ---- The home folder ---- */

/* The kernel takes no such folder as a lower layer. */
static gboolean has_mount_below(const UcxMounts *mounts, const char *dir)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, mounts->host);
    for (gpointer point; g_hash_table_iter_next(&each, &point, NULL);)
        if (ucx_path_below(point, dir) && !g_str_equal(point, dir))
            return TRUE;
    return FALSE;
}

void ucx_mounts_keep_home(UcxMounts *mounts, const char *dir)
{
    mounts->home_kept = g_strdup(dir);
}

/* One lower layer cannot lie in another, and `kept` is in our state, so it is laid over the folders round that. */
static void spread(UcxMounts *mounts, const char *kept, const char *path, gboolean needed)
{
    struct stat info;
    if (lstat(kept, &info) != 0 || ucx_path_below(path, mounts->state))
        return;
    if (S_ISREG(info.st_mode) && needed) {
        ucx_mounts_show(mounts, kept, path);
    } else if (S_ISDIR(info.st_mode) && !g_str_equal(path, mounts->home) && !ucx_path_below(mounts->state, path) &&
               !has_mount_below(mounts, path)) {
        if (!g_hash_table_contains(mounts->warm, path))
            g_hash_table_insert(mounts->warm, g_strdup(path), g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(g_hash_table_lookup(mounts->warm, path), g_strdup(kept));
    } else if (S_ISDIR(info.st_mode)) {
        g_autoptr(GDir) dir = g_dir_open(kept, 0, NULL);
        for (const char *name; dir && (name = g_dir_read_name(dir));) {
            g_autofree char *inner = g_build_filename(kept, name, NULL), *below = g_build_filename(path, name, NULL);
            spread(mounts, inner, below, needed);
        }
    }
}

/* `dir` has a folder for each overlay: "~", then its escaped path from the home folder. */
void ucx_mounts_add_home(UcxMounts *mounts, const char *dir, gboolean needed)
{
    g_autoptr(GDir) overlays = g_dir_open(dir, 0, NULL);
    for (const char *name; overlays && (name = g_dir_read_name(overlays));) {
        g_autofree char *below = g_uri_unescape_string(name + 1, NULL);
        g_autofree char *path = g_build_filename(mounts->home, below, NULL);
        g_autofree char *upper = g_build_filename(dir, name, "upper", NULL);
        spread(mounts, upper, path, needed);
    }
}

/* ---- The rest of the machine ---- */

static void add_layer(UcxMounts *mounts, const char *path)
{
    g_autoptr(GStrvBuilder) layers = g_strv_builder_new();
    const GPtrArray *warm = g_hash_table_lookup(mounts->warm, path);
    for (guint i = 0; warm && i < warm->len; i++)
        g_strv_builder_add(layers, warm->pdata[i]);
    if (!warm || g_file_test(path, G_FILE_TEST_IS_DIR))
        g_strv_builder_add(layers, path);
    g_auto(GStrv) lowers = g_strv_builder_end(layers);
    const char *at_home = mounts->home_kept ? ucx_path_below(path, mounts->home) : NULL;
    g_autofree char *name = at_home ? g_uri_escape_string(at_home, NULL, TRUE) : NULL;
    g_autofree char *dir = name ? g_strconcat(mounts->home_kept, "/~", name, NULL) : NULL;
    ucx_mounts_overlay(mounts, path, lowers, dir);
    g_hash_table_remove(mounts->warm, path);
}

static void cover(UcxMounts *mounts, const char *dir, gboolean layered, gboolean rebuild);

static void cover_item(UcxMounts *mounts, const char *path, gboolean layered, gboolean rebuild)
{
    const char *type = g_hash_table_lookup(mounts->host, path);
    struct stat info;
    if (ucx_list_has(mounts->private, path) || ucx_list_has(mounts->system, path) || g_str_equal(path, mounts->home))
        return;
    /* Even to look at a network's mount can hang. */
    if (type && !ucx_list_has(mounts->layered, type)) {
        if (rebuild)
            ucx_mounts_show(mounts, path, path);
    } else if (lstat(path, &info) != 0) {
        return;
    } else if (S_ISDIR(info.st_mode) && access(path, X_OK) == 0) {
        cover(mounts, path, layered || type, rebuild);
    } else if (rebuild && S_ISREG(info.st_mode)) {
        ucx_mounts_show(mounts, path, path);
    } else if (rebuild && S_ISLNK(info.st_mode)) {
        g_autofree char *target = g_file_read_link(path, NULL);
        add(mounts, path, TRUE, (const char *[]){"--symlink", target ? target : ".", NULL});
    }
}

/* Gives `dir` a throw-away layer, or else each folder in it. With `rebuild` it is then made anew, to be writable. */
static void cover(UcxMounts *mounts, const char *dir, gboolean layered, gboolean rebuild)
{
    if (!has_mount_below(mounts, dir)) {
        if (layered)
            add_layer(mounts, dir);
        return;
    }
    if (rebuild)
        add_empty_folder(mounts, dir);
    g_autoptr(GDir) items = g_dir_open(dir, 0, NULL);
    for (const char *name; items && (name = g_dir_read_name(items));) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        cover_item(mounts, path, layered, rebuild);
    }
}

/* The innermost mount that holds `path`, or NULL. */
static const Mount *mount_of(const UcxMounts *mounts, const char *path)
{
    const Mount *inner = NULL;
    for (guint i = 0; i < mounts->list->len; i++) {
        const Mount *mount = mounts->list->pdata[i];
        if (ucx_path_below(path, mount->path) && (!inner || strlen(mount->path) >= strlen(inner->path)))
            inner = mount;
    }
    return inner;
}

static gboolean is_lost(const UcxMounts *mounts, const char *path)
{
    const Mount *mount = mount_of(mounts, path);
    return mount && ucx_list_has(mounts->private, mount->path) && !g_str_equal(mount->path, path);
}

static void keep_readable(UcxMounts *mounts, char *const *paths)
{
    UCX_EACH_STRING (path, paths) {
        g_autofree char *real = *path == '/' ? ucx_path_real(path, NULL) : NULL;
        if (real && is_lost(mounts, real))
            ucx_mounts_show(mounts, real, real);
        if (real && is_lost(mounts, path))
            add(mounts, path, TRUE, (const char *[]){"--symlink", real, NULL});
    }
}

/* A line of /proc/net/unix ends with the path that its socket was bound to. */
static void hide_sockets(UcxMounts *mounts)
{
    g_autofree char *text = ucx_file_get("/proc/net", "unix", NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    UCX_EACH_STRING (line, lines) {
        const char *bound = strstr(line, " /");
        const Mount *mount = bound ? mount_of(mounts, bound + 1) : NULL;
        if (!bound || (mount && ucx_list_has(mounts->private, mount->path)))
            continue;
        g_autofree char *path = ucx_path_real(bound + 1, NULL);
        mount = mount_of(mounts, path);
        if (!(mount && mount->apart) && !ucx_path_below(path, "/dev"))
            hide(mounts, path);
    }
}

static int outer_first(gconstpointer a, gconstpointer b)
{
    return strcmp((*(Mount *const *)a)->path, (*(Mount *const *)b)->path);
}

static void add_machine(UcxMounts *mounts)
{
    UCX_EACH_STRING (path, mounts->private)
        add_empty_folder(mounts, path);
    cover(mounts, "/", ucx_list_has(mounts->layered, g_hash_table_lookup(mounts->host, "/") ?: ""), FALSE);
    UCX_EACH_STRING (path, mounts->open) {
        const Mount *above = mount_of(mounts, path);
        if (above && !g_str_equal(above->path, path) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            cover_item(mounts, path, TRUE, FALSE);
    }
    if (!g_str_equal(mounts->home, "/") && g_file_test(mounts->home, G_FILE_TEST_IS_DIR))
        cover(mounts, mounts->home, TRUE, TRUE);
    g_auto(GStrv) rest = (GStrv)g_hash_table_get_keys_as_array(mounts->warm, NULL);
    for (char **path = rest; *path; path++)
        add_layer(mounts, *path = g_strdup(*path));
    for (guint i = 0; i < mounts->needed->len; i++) {
        const Mount *mount = mount_of(mounts, mounts->needed->pdata[i]);
        if (!mount || is_lost(mounts, mounts->needed->pdata[i]))
            cover(mounts, mounts->needed->pdata[i], TRUE, TRUE);
    }
    add_empty_folder(mounts, mounts->state);
}

void ucx_mounts_finish(UcxMounts *mounts, char **environment, GStrvBuilder *argv)
{
    /* Of two at one path, the caller's goes on top. */
    GPtrArray *asked = mounts->list;
    mounts->list = g_ptr_array_new_with_free_func(mount_free);
    add_machine(mounts);
    g_ptr_array_extend_and_steal(mounts->list, asked);

    const char *programs = g_environ_getenv(environment, "PATH");
    const char *runtime = g_environ_getenv(environment, "XDG_RUNTIME_DIR");
    g_auto(GStrv) folders = g_strsplit(programs ? programs : "", ":", -1);
    keep_readable(mounts, mounts->kept);
    keep_readable(mounts, folders);
    if (runtime && is_lost(mounts, runtime))
        add(mounts, runtime, TRUE, (const char *[]){"--perms", "0700", "--dir", NULL});
    g_autofree char *init = ucx_path_sibling("ucx-view");
    add(mounts, UCX_VIEW_INIT, TRUE, (const char *[]){"--ro-bind", init, NULL});
    /* A bundle's programs load their libraries from beside themselves. */
    g_autofree char *libraries = ucx_path_sibling("libraries");
    if (g_file_test(libraries, G_FILE_TEST_IS_DIR))
        ucx_mounts_cover(mounts, libraries, UCX_VIEW_DIR "/libraries");
    hide_sockets(mounts);

    g_ptr_array_sort(mounts->list, outer_first);
    g_strv_builder_add_many(argv, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", NULL);
    for (guint i = 0; i < mounts->list->len; i++) {
        const Mount *mount = mounts->list->pdata[i];
        g_strv_builder_addv(argv, (const char **)mount->args);
        g_strv_builder_add(argv, mount->path);
    }
}

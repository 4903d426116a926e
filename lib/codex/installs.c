#include "codex/installs.h"

#include "base/file.h"
#include "base/glob_expand.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/text.h"

#include <fcntl.h>
#include <glob.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

typedef struct {
    GKeyFile *table;
    const char *system, *root, *cpu;
    GPtrArray *found;
} Search;

static void free_install(gpointer data)
{
    UcxInstall *install = data;
    g_free(install->path);
    g_free(install->source);
    g_free(install->identity);
    g_free(install->version);
    g_free(install->problem);
    g_free(install);
}

/* The paths that `pattern` matches below `dir`, whose own name is taken letter for letter. */
static GStrv expand(const Search *search, const char *dir, const char *pattern)
{
    gboolean darwin = g_str_equal(search->system, "darwin");
    g_autofree char *filled = ucx_text_fill(pattern, "cpu", search->cpu, "kernel", darwin ? "darwin" : "linux",
                                            "platform", darwin ? "macos" : "linux", NULL);
    g_autofree char *escaped = ucx_glob_escape(dir), *whole = g_strconcat(escaped, "/", filled, NULL);
    glob_t matches = {0};
    GStrv paths = glob(whole, 0, NULL, &matches) == 0 ? g_strdupv(matches.gl_pathv) : NULL;
    globfree(&matches);
    return paths;
}

static gboolean is_script(const char *path)
{
    g_auto(UcxFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    char start[2];
    return read(fd, start, sizeof start) == sizeof start && memcmp(start, "#!", sizeof start) == 0;
}

static gboolean has_helper(const Search *search, const char *binary)
{
    g_auto(GStrv) helpers = g_key_file_get_string_list(search->table, "helper", "files", NULL, NULL);
    g_autofree char *dir = g_path_get_dirname(binary);
    UCX_EACH_STRING (helper, helpers) {
        g_autofree char *path = g_build_filename(dir, helper, NULL);
        if (access(path, X_OK) == 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean has_identity(gconstpointer install, gconstpointer identity)
{
    return g_str_equal(((const UcxInstall *)install)->identity, identity);
}

static void add_file(Search *search, const char *path, const char *real, const char *source, const char *problem)
{
    struct stat info = {0};
    gboolean runs = stat(real, &info) == 0 && S_ISREG(info.st_mode) && access(real, X_OK) == 0;
    g_autofree char *identity = g_strdup_printf("%ju %jd %jd %jd %s", (uintmax_t)info.st_ino, (intmax_t)info.st_size,
                                                (intmax_t)info.st_mtime, (intmax_t)info.st_ctime, real);
    if (g_ptr_array_find_with_equal_func(search->found, identity, has_identity, NULL))
        return;
    /* A link to a program of another name is a launcher, which must be called by the link's name. */
    const char *name = strrchr(real, '/');
    gboolean launcher = !g_str_has_prefix(name, "/codex") && !g_str_has_suffix(path, name);
    UcxInstall *install = g_new0(UcxInstall, 1);
    install->wrapper = runs && (launcher || is_script(real));
    install->alone = !install->wrapper && !has_helper(search, real);
    install->path = g_strdup(install->wrapper ? path : real);
    install->source = g_strdup(source);
    install->identity = g_steal_pointer(&identity);
    install->problem = g_strdup(runs ? problem : info.st_mode ? "it is not an executable file" : "it does not exist");
    g_ptr_array_add(search->found, install);
}

/* The binaries in one folder, by the layout of `group`. */
static GStrv binaries_in(const Search *search, const char *dir, const char *group)
{
    g_auto(GStrv) patterns = g_key_file_get_string_list(search->table, group, "binary", NULL, NULL);
    GStrv paths = NULL;
    for (GStrv pattern = patterns; pattern && *pattern && !paths; pattern++)
        paths = expand(search, dir, *pattern);
    return paths;
}

static void add(Search *search, const char *path, const char *source, const char *problem)
{
    g_autofree char *real = ucx_path_real(path, NULL);
    g_autofree char *shim = g_key_file_get_string(search->table, "npm", "shim", NULL);
    g_autofree char *package = g_str_has_suffix(real, shim) ? g_strndup(real, strlen(real) - strlen(shim)) : NULL;
    g_auto(GStrv) natives = package ? binaries_in(search, package, "npm") : NULL;
    g_autofree char *native = natives ? ucx_path_real(natives[0], NULL) : NULL;
    add_file(search, native ? native : path, native ? native : real, source, problem);
}

static gboolean is_obsolete(const Search *search, const char *dir, const char *group)
{
    g_autofree char *list = g_key_file_get_string(search->table, group, "obsolete", NULL);
    g_autofree char *parent = g_path_get_dirname(dir), *name = g_path_get_basename(dir);
    g_autoptr(cJSON) retired = list ? ucx_json_load(parent, list) : NULL;
    return ucx_json_bool(retired, name);
}

static void add_layouts(Search *search, const char *group, const char *system)
{
    g_auto(GStrv) patterns = g_key_file_get_string_list(search->table, group, system, NULL, NULL);
    UCX_EACH_STRING (pattern, patterns) {
        g_auto(GStrv) dirs =
            *pattern == '~' ? expand(search, g_get_home_dir(), pattern + 2) : expand(search, search->root, pattern + 1);
        UCX_EACH_STRING (dir, dirs) {
            g_auto(GStrv) paths = binaries_in(search, dir, group);
            UCX_EACH_STRING (path, paths)
                add(search, path, group, is_obsolete(search, dir, group) ? "its editor lists it as obsolete" : NULL);
        }
    }
}

/* Leaves out relative folders, where a worker may have written, and under WSL those of Windows. */
static void add_path(Search *search)
{
    g_auto(GStrv) dirs = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    UCX_EACH_STRING (dir, dirs) {
        const char *below = ucx_path_below(dir, search->root);
        gboolean windows = g_str_equal(search->system, "wsl") && below && g_pattern_match_simple("mnt/?/*", below);
        g_autofree char *path = g_build_filename(dir, "codex", NULL);
        if (*dir == '/' && !windows && access(path, F_OK) == 0)
            add(search, path, "path", NULL);
    }
}

static gboolean add_named(Search *search, const char *variable)
{
    const char *name = g_getenv(variable);
    if (!name || !*name)
        return FALSE;
    g_autofree char *found = strchr(name, '/') ? NULL : g_find_program_in_path(name);
    g_autofree char *path =
        *name == '~' ? ucx_path_real(name, NULL) : g_canonicalize_filename(found ? found : name, NULL);
    add(search, path, variable, NULL);
    return TRUE;
}

GPtrArray *ucx_installs_find(const UcxMachine *machine, GKeyFile *table, gboolean *named)
{
    struct utsname host;
    uname(&host);
    const char *system = g_str_equal(host.sysname, "Darwin") ? "darwin"
                         : strstr(host.release, "icrosoft")  ? "wsl"
                                                             : "linux";
    Search search = {
        .table = table,
        .system = machine->system ? machine->system : system,
        .root = machine->root ? machine->root : "",
        .cpu = g_str_equal(host.machine, "arm64") ? "aarch64" : host.machine,
        .found = g_ptr_array_new_with_free_func(free_install),
    };
    *named = add_named(&search, "CODEX_BIN") || add_named(&search, "CODEX_CLI_PATH");
    if (*named)
        return search.found;
    add_path(&search);
    g_auto(GStrv) groups = machine->path_only ? NULL : g_key_file_get_groups(table, NULL);
    UCX_EACH_STRING (group, groups) {
        add_layouts(&search, group, "any");
        if (g_str_equal(search.system, "wsl"))
            add_layouts(&search, group, "linux");
        add_layouts(&search, group, search.system);
    }
    return search.found;
}

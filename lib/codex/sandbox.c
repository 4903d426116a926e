#include "codex/sandbox.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/glob.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/secrets.h"

#include <string.h>

#define BASE "ucx-limits"

typedef enum { READ, WRITE, GUARDED } Access;

/* `folders` has a bit for each granted folder. */
static char *profile_name(Access access, gboolean network, guint folders)
{
    const char *const names[] = {"read", "write", "guarded"};
    return g_strdup_printf("ucx-%s%s-%u", names[access], network ? "-network" : "", folders);
}

/* A path's first rule holds. Codex takes a denied path for a glob, and allows no glob in any other rule. */
static void add_rule(GString *rules, const char *path, const char *access)
{
    g_autoptr(GString) glob = g_string_new(NULL);
    for (const char *letter = path; *letter; letter++)
        g_string_append_printf(glob, strchr("*?[", *letter) && g_str_equal(access, "deny") ? "[%c]" : "%c", *letter);
    g_autoptr(cJSON) string = cJSON_CreateString(glob->str);
    g_autofree char *quoted = ucx_json_print(string); /* TOML reads a JSON string */
    if (!strstr(rules->str, quoted) && !(g_str_equal(access, "read") && strpbrk(path, "*?[")))
        g_string_append_printf(rules, ",%s=\"%s\"", quoted, access);
}

/* With no "deny" at all, Codex would run outside the sandbox whatever the user has once approved. */
static void define_limits(GStrvBuilder *argv, const UcxSandboxSpec *spec)
{
    const UcxLimits *limits = spec->limits;
    g_autoptr(GString) rules =
        g_string_new("permissions." BASE "={filesystem={\":root\"=\"read\",\":tmpdir\"=\"write\"");
    g_autofree char *state = ucx_path_state(NULL);
    add_rule(rules, spec->cache, "write");
    add_rule(rules, state, "deny");
    for (guint i = 0; i < limits->hidden->len; i++)
        add_rule(rules, limits->hidden->pdata[i], "deny");
    for (guint i = 0; i < limits->veils->len; i++)
        add_rule(rules, ((UcxVeil *)limits->veils->pdata[i])->real, "deny");
    for (guint i = 0; i < limits->fixed->len; i++)
        if (!ucx_paths_hold(limits->hidden, limits->fixed->pdata[i]))
            add_rule(rules, limits->fixed->pdata[i], "read");
    g_strv_builder_add_many(argv, "-c", g_string_append(rules, "}}")->str, NULL);
}

/* Codex starts no command if it has a rule for a link; what one leads to is among the limits. */
static void guard(GString *rules, const char *dir, gboolean relative)
{
    UCX_EACH_STRING (name, ucx_guarded_mount_points) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_rule(rules, relative ? name : path, "read");
    }
}

static void define(GStrvBuilder *argv, const UcxSandboxSpec *spec, Access access, gboolean network, guint folders)
{
    g_autoptr(GString) rules = g_string_new("\":root\"=\"read\"");
    if (access != READ) {
        g_string_append(rules, ",\":workspace_roots\"={\".\"=\"write\"");
        if (access == GUARDED)
            guard(rules, spec->limits->root, TRUE);
        g_string_append_c(rules, '}');
    }
    for (guint i = 0; folders >> i; i++) {
        g_autofree char *path = ucx_path_real(spec->granted->writable[i], g_get_home_dir());
        if (folders >> i & 1 && ucx_limits_may_edit(spec->limits, path)) {
            add_rule(rules, path, "write");
            guard(rules, path, FALSE);
        }
    }
    g_autofree char *name = profile_name(access, network, folders);
    g_autofree char *setting =
        g_strdup_printf("permissions.%s={extends=\"" BASE "\",filesystem={%s},network={enabled=%s}}", name, rules->str,
                        network          ? "true"
                        : spec->loopback ? "true,domains={},allow_local_binding=true"
                                         : "false");
    g_strv_builder_add_many(argv, "-c", setting, NULL);
}

gboolean ucx_sandbox_define(GStrvBuilder *argv, const UcxSandboxSpec *spec, GError **error)
{
    guint count = spec->granted->writable ? g_strv_length(spec->granted->writable) : 0;
    if (count > UCX_MAX_WRITABLE)
        return ucx_fail(error, UCX_EXIT_USAGE, "writable grants %u folders, and the limit is %d", count,
                        UCX_MAX_WRITABLE);
    define_limits(argv, spec);
    for (gboolean network = FALSE; network <= spec->granted->network; network++) {
        define(argv, spec, READ, network, 0);
        for (Access access = WRITE; access <= GUARDED; access++)
            for (guint folders = 0; folders < 1U << count; folders++)
                define(argv, spec, access, network, folders);
    }
    return TRUE;
}

char *ucx_sandbox_profile(const UcxSettings *granted, const UcxUnit *unit, gboolean guarded)
{
    if (g_str_equal(unit->sandbox, "danger-full-access"))
        return g_strdup(":danger-full-access");
    guint folders = 0;
    for (guint i = 0; ucx_unit_writes(unit) && granted->writable && granted->writable[i]; i++)
        folders |= ucx_list_has(unit->writable, granted->writable[i]) << i;
    return profile_name(!ucx_unit_writes(unit) ? READ : guarded ? GUARDED : WRITE, unit->network, folders);
}

GStrv ucx_sandbox_server_environment(void)
{
    g_auto(GStrv) withheld = ucx_embedded_lines("codex/withheld-variables.txt"), names = g_listenv();
    GStrv environment = g_get_environ();
    UCX_EACH_STRING (name, names)
        if (ucx_glob_any(withheld, name))
            environment = g_environ_unsetenv(environment, name);
    return environment;
}

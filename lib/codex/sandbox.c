#include "codex/sandbox.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/glob.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

const char *const ucx_sandbox_mount_points[] = {".git", ".agents", ".aws", ".codex", ".claude", ".mcp.json", NULL};

typedef enum { READ, WRITE, GUARDED } Access;

/* `folders` has a bit for each granted folder. */
static char *profile_name(Access access, gboolean network, guint folders)
{
    const char *const names[] = {"read", "write", "guarded"};
    return g_strdup_printf("ucx-%s%s-%u", names[access], network ? "-network" : "", folders);
}

static void allow_writing(GString *rules, const char *path)
{
    g_autoptr(cJSON) string = cJSON_CreateString(path);
    g_autofree char *quoted = ucx_json_print(string); /* TOML reads a JSON string */
    if (!strstr(rules->str, quoted))
        g_string_append_printf(rules, ",%s=\"write\"", quoted);
}

static void define(GStrvBuilder *argv, GStrv writable, const char *cache, Access access, gboolean network,
                   gboolean loopback, guint folders)
{
    g_autoptr(GString) rules = g_string_new("\":root\"=\"read\",\":tmpdir\"=\"write\"");
    allow_writing(rules, cache);
    if (access != READ)
        g_string_append_printf(rules, ",\":workspace_roots\"={\".\"=\"write\"%s}",
                               access == GUARDED ? ",\".claude\"=\"read\",\".mcp.json\"=\"read\"" : "");
    for (guint i = 0; folders >> i; i++) {
        g_autofree char *path = ucx_path_real(writable[i], g_get_home_dir());
        if (folders >> i & 1)
            allow_writing(rules, path);
    }
    g_autofree char *name = profile_name(access, network, folders);
    g_autofree char *setting =
        g_strdup_printf("permissions.%s={filesystem={%s},network={enabled=%s}}", name, rules->str,
                        network    ? "true"
                        : loopback ? "true,domains={},allow_local_binding=true"
                                   : "false");
    g_strv_builder_add_many(argv, "-c", setting, NULL);
}

gboolean ucx_sandbox_define(GStrvBuilder *argv, const UcxSettings *granted, const char *cache, gboolean loopback,
                            GError **error)
{
    guint count = granted->writable ? g_strv_length(granted->writable) : 0;
    if (count > UCX_MAX_WRITABLE)
        return ucx_fail(error, UCX_EXIT_USAGE, "writable grants %u folders, and the limit is %d", count,
                        UCX_MAX_WRITABLE);
    for (gboolean network = FALSE; network <= granted->network; network++) {
        define(argv, NULL, cache, READ, network, loopback, 0);
        for (Access access = WRITE; access <= GUARDED; access++)
            for (guint folders = 0; folders < 1U << count; folders++)
                define(argv, granted->writable, cache, access, network, loopback, folders);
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

GStrv ucx_sandbox_prepare(const char *dir)
{
    g_autoptr(GStrvBuilder) made = g_strv_builder_new();
    UCX_EACH_STRING (name, ucx_sandbox_mount_points) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (mkdir(path, 0777) == 0)
            g_strv_builder_add(made, path);
    }
    return g_strv_builder_end(made);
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

GStrv ucx_sandbox_secrets(char *const *environment)
{
    g_auto(GStrv) patterns = ucx_embedded_lines("codex/secret-variables.txt");
    g_autofree char *any = g_strjoinv("|", patterns);
    g_autoptr(GRegex) secret = g_regex_new(any, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    UCX_EACH_STRING (entry, environment) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (g_regex_match(secret, entry, 0, NULL))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

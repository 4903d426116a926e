#include "codex/denials.h"

#include "base/glob_expand.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

enum { MAX_PARENTS = 16 };

typedef struct {
    char *root; /* as a glob */
    GPtrArray *configs;
    GPtrArray *denied, *read_only; /* absolute globs */
    GPtrArray *allowed, *writable; /* real paths */
    gboolean reads_all, denies_all;
} Denials;

/* The glob that a key of a `filesystem` table stands for; NULL for a place of Codex's own. */
static char *place_of(const Denials *denials, const char *key)
{
    if (g_str_equal(key, ":workspace_roots") || g_str_equal(key, ":project_roots"))
        return g_strdup(denials->root);
    if (*key != '~')
        return *key == '/' ? g_strdup(key) : g_str_equal(key, ":root") ? g_strdup("/") : NULL;
    g_autofree char *home = ucx_path_real("~", NULL), *escaped = ucx_glob_escape(home);
    return g_strconcat(escaped, key + 1, NULL);
}

static void add_rule(Denials *denials, const char *place, const char *below, const char *access)
{
    g_autofree char *glob = g_canonicalize_filename(below, place);
    gboolean denies = g_strcmp0(access, "deny") == 0 || g_strcmp0(access, "none") == 0;
    const char *inside = ucx_path_below(glob, denials->root);
    if (g_str_equal(glob, "/"))
        *(denies ? &denials->denies_all : &denials->reads_all) = TRUE;
    else if (denies)
        g_ptr_array_add(denials->denied, g_strdup(glob));
    else
        g_ptr_array_add(denials->allowed, ucx_path_real(glob, NULL));
    if (inside && g_strcmp0(access, "write") == 0)
        g_ptr_array_add(denials->writable, ucx_path_real(glob, NULL));
    if (inside && g_strcmp0(access, "read") == 0)
        g_ptr_array_add(denials->read_only, g_strdup(glob));
}

static void add_profile(Denials *denials, const char *name, int depth)
{
    denials->reads_all |= *name == ':';
    for (guint i = 0; i < denials->configs->len && depth < MAX_PARENTS; i++) {
        const cJSON *profile = ucx_json_get(ucx_json_get(denials->configs->pdata[i], "permissions"), name);
        UCX_EACH_JSON (entry, ucx_json_get(profile, "filesystem")) {
            g_autofree char *place = entry->string ? place_of(denials, entry->string) : NULL;
            if (place && cJSON_IsString(entry))
                add_rule(denials, place, ".", entry->valuestring);
            UCX_EACH_JSON (inner, place && cJSON_IsObject(entry) ? entry : NULL)
                add_rule(denials, place, inner->string, cJSON_GetStringValue(inner));
        }
        if (ucx_json_string(profile, "extends"))
            add_profile(denials, ucx_json_string(profile, "extends"), depth + 1);
    }
}

/* The topmost layer that names a profile chooses it. Our own -c is no choice of the user's. */
static const char *read_layers(GPtrArray *configs, const cJSON *layers, const UcxCodexConfig *profile)
{
    if (profile)
        g_ptr_array_add(configs, profile->overlay);
    UCX_EACH_JSON (layer, layers)
        if (g_strcmp0(ucx_json_string(ucx_json_get(layer, "name"), "type"), "sessionFlags") != 0 &&
            !ucx_json_string(layer, "disabledReason"))
            g_ptr_array_add(configs, (gpointer)ucx_json_get(layer, "config"));
    for (guint i = 0; i < configs->len; i++)
        if (ucx_json_string(configs->pdata[i], "default_permissions"))
            return ucx_json_string(configs->pdata[i], "default_permissions");
    return NULL;
}

gboolean ucx_denials_carry_over(UcxLimits *limits, const cJSON *layers, const UcxCodexConfig *profile,
                                char *const *needed)
{
    g_autofree char *root = ucx_glob_escape(limits ? limits->root : "/tree");
    g_autoptr(GPtrArray) configs = g_ptr_array_new(), denied = g_ptr_array_new_with_free_func(g_free),
                         read_only = g_ptr_array_new_with_free_func(g_free),
                         allowed = g_ptr_array_new_with_free_func(g_free),
                         writable = g_ptr_array_new_with_free_func(g_free);
    Denials denials = {root, configs, denied, read_only, allowed, writable, FALSE, FALSE};
    const char *name = read_layers(configs, layers, profile);
    add_profile(&denials, name ? name : ":workspace", 0);
    /* Of a profile that lists all that may be read, we keep what it says of the home folder. */
    if (denials.denies_all || !denials.reads_all)
        g_ptr_array_add(denied, place_of(&denials, "~"));
    UCX_EACH_STRING (path, needed)
        g_ptr_array_add(allowed, g_strdup(path));
    for (guint i = 0; limits && i < denied->len; i++)
        ucx_limits_hide(limits, denied->pdata[i], allowed);
    for (guint i = 0; limits && i < read_only->len; i++)
        ucx_limits_protect(limits, read_only->pdata[i], writable);
    return denied->len || read_only->len;
}

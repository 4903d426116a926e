#include "rights/path_rule.h"

#include "base/glob.h"
#include "base/glob_expand.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

/* A plain path, and the glob for what lies below it, which may be empty. */
typedef struct {
    char *dir, *glob;
} Place;

struct UcxPathRule {
    GArray *places;
};

static void place_clear(gpointer data)
{
    Place *place = data;
    g_free(place->dir);
    g_free(place->glob);
}

/* The names before the first wildcard count both as written and where their links lead. */
static void add_place(UcxPathRule *rule, const char *from, const char *pattern)
{
    const char *glob = pattern + strcspn(pattern, "*?[{\\");
    while (*glob && glob > pattern && glob[-1] != '/')
        glob--;
    g_autofree char *plain = g_strdup_printf("%s/%.*s", from[1] ? from : "", (int)(glob - pattern), pattern);
    Place written = {g_canonicalize_filename(plain, "/"), g_strdup(glob)};
    g_array_append_val(rule->places, written);
    g_autofree char *real = ucx_path_real(written.dir, NULL);
    if (!g_str_equal(real, written.dir))
        g_array_append_vals(rule->places, &(Place){g_steal_pointer(&real), g_strdup(glob)}, 1);
}

static void add_relative(UcxPathRule *rule, const char *from, const char *pattern)
{
    pattern += g_str_has_prefix(pattern, "./") ? 2 : 0;
    const char *slash = strchr(pattern, '/');
    gboolean single = *pattern && *pattern != '/' && (!slash || !slash[1] || g_str_equal(slash, "/**"));
    g_autofree char *anywhere = g_strconcat("**/", pattern, NULL);
    add_place(rule, from, pattern);
    if (single && !g_str_has_prefix(pattern, "../") && !g_str_equal(pattern, ".."))
        add_place(rule, from, anywhere);
}

UcxPathRule *ucx_path_rule_new(const char *pattern, char *const *bases, char *const *workdirs)
{
    UcxPathRule *rule = g_new(UcxPathRule, 1);
    rule->places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_array_set_clear_func(rule->places, place_clear);
    if (g_str_has_prefix(pattern, "//")) {
        add_place(rule, "/", pattern + strspn(pattern, "/"));
    } else if (g_str_has_prefix(pattern, "~/") || g_str_equal(pattern, "~")) {
        add_place(rule, g_get_home_dir(), pattern + 1);
    } else if (*pattern == '/') {
        UCX_EACH_STRING (base, bases)
            add_place(rule, base, pattern + 1);
    } else {
        UCX_EACH_STRING (workdir, workdirs)
            add_relative(rule, workdir, pattern);
    }
    return rule;
}

void ucx_path_rule_free(UcxPathRule *rule)
{
    g_array_unref(rule->places);
    g_free(rule);
}

gboolean ucx_path_rule_matches(const UcxPathRule *rule, const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    for (guint i = 0; i < rule->places->len; i++) {
        const Place *place = &g_array_index(rule->places, Place, i);
        g_autofree char *dir = g_ascii_strdown(place->dir, -1), *glob = g_ascii_strdown(place->glob, -1);
        g_autofree char *anchored = g_strconcat("./", glob, NULL);
        const char *rest = ucx_path_below(lower, dir);
        if (rest && (!*glob || ucx_glob_match(anchored, rest)))
            return TRUE;
    }
    return FALSE;
}

void ucx_path_rule_add_globs(const UcxPathRule *rule, GStrvBuilder *globs)
{
    for (guint i = 0; i < rule->places->len; i++) {
        const Place *place = &g_array_index(rule->places, Place, i);
        g_autofree char *dir = ucx_glob_escape(place->dir), *glob = g_build_filename(dir, place->glob, NULL);
        g_strv_builder_add(globs, glob);
    }
}

#include "base/glob.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* Bounds the work on a glob of many {a,b} groups. */
enum { MAX_ALTERNATIVES = 1024 };

gboolean ucx_glob_name(const char *part, const char *name)
{
    if (!strchr("*?[\\", *part) && *part != *name)
        return FALSE;
    if (*part == '*' && !strpbrk(part + 1, "*?[\\"))
        return g_str_has_suffix(name, part + 1);
    return fnmatch(part, name, 0) == 0;
}

/* On a mismatch, the latest ** takes one more name. */
gboolean ucx_glob_parts(char *const *parts, char *const *names, UcxGlobExtent extent)
{
    char *const *after_stars = NULL, *const *taken = NULL;
    while (*names && (*parts || extent == UCX_GLOB_WHOLE)) {
        if (*parts && g_str_equal(*parts, "**")) {
            after_stars = ++parts;
            taken = names;
            if (!*parts)
                return TRUE;
        } else if (*parts &&
                   (ucx_glob_name(*parts, *names) || (extent == UCX_GLOB_LEADING && g_str_equal(*parts, *names)))) {
            parts++;
            names++;
        } else if (after_stars) {
            parts = after_stars;
            names = ++taken;
        } else {
            return FALSE;
        }
    }
    while (extent == UCX_GLOB_LEADING && g_strcmp0(*parts, "**") == 0)
        parts++;
    return !*parts;
}

static gboolean match_plain(const char *glob, const char *path)
{
    const char *slash = strchr(glob, '/');
    g_auto(GStrv) split = g_strsplit(glob, "/", -1), names = g_strsplit(path, "/", -1);
    g_autofree char **parts = g_new0(char *, g_strv_length(split) + 2);
    guint count = 0;
    if (!slash || !slash[1])
        parts[count++] = "**";
    for (GStrv part = split; *part; part++)
        if (**part && !g_str_equal(*part, "."))
            parts[count++] = *part;
    return ucx_glob_parts(parts, names, UCX_GLOB_LEADING);
}

static gboolean match_alternatives(const char *glob, const char *path, int *budget)
{
    if (--*budget < 0)
        return FALSE;
    const char *close = strchr(glob, '}'), *open = close ? g_strrstr_len(glob, close - glob, "{") : NULL;
    if (!open)
        return match_plain(glob, path);
    for (const char *choice = open + 1; choice <= close; choice += strcspn(choice, ",}") + 1) {
        g_autofree char *expanded =
            g_strdup_printf("%.*s%.*s%s", (int)(open - glob), glob, (int)strcspn(choice, ",}"), choice, close + 1);
        if (match_alternatives(expanded, path, budget))
            return TRUE;
    }
    return FALSE;
}

gboolean ucx_glob_match(const char *glob, const char *path)
{
    return match_plain(glob, path) || (strchr(glob, '{') && match_alternatives(glob, path, &(int){MAX_ALTERNATIVES}));
}

gboolean ucx_glob_any(char *const *globs, const char *path)
{
    UCX_EACH_STRING (glob, globs)
        if (ucx_glob_match(glob, path))
            return TRUE;
    return FALSE;
}

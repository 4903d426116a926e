#include "base/glob.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* Bounds the work on a glob of many {a,b} groups. */
enum { MAX_ALTERNATIVES = 1024 };

static gboolean name_matches(const char *glob, const char *name)
{
    return g_str_equal(glob, name) || fnmatch(glob, name, 0) == 0;
}

static gboolean match_plain(const char *glob, const char *path)
{
    const char *slash = strchr(glob, '/');
    gboolean anywhere = !slash || !slash[1];
    g_auto(GStrv) parts = g_strsplit(glob, "/", -1);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    guint count = g_strv_length(names);
    /* reached[i]: the parts so far can match the first i names. */
    g_autofree gboolean *reached = g_new0(gboolean, count + 1);
    for (guint i = 0; i <= count; i++)
        reached[i] = i == 0 || (anywhere && i < count);
    UCX_EACH_STRING (part, parts) {
        if (g_str_equal(part, "**")) {
            for (guint i = 1; i <= count; i++)
                reached[i] |= reached[i - 1];
        } else if (*part && !g_str_equal(part, ".")) {
            for (guint i = count; i > 0; i--)
                reached[i] = reached[i - 1] && name_matches(part, names[i - 1]);
            reached[0] = FALSE;
        }
    }
    for (guint i = 0; i <= count; i++)
        if (reached[i])
            return TRUE;
    return FALSE;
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

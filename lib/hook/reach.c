#include "hook/reach.h"

#include "base/embedded.h"
#include "base/paths.h"
#include "base/text.h"

#include <string.h>

#define BEFORE_A_PATH " \t\n\"'`(<>=@"
#define AFTER_A_PATH " \t\n\"'`()<>,;"

enum { MAX_PATHS = 200 };

typedef struct {
    GPtrArray *granted; /* real paths, as are the others */
    GPtrArray *claudes; /* where a subagent may write */
    GPtrArray *unseen;  /* that each view has its own of */
    char *home;
    gboolean read_only;
} Reach;

static void add_real(GPtrArray *dirs, char *const *paths, const char *base)
{
    UCX_EACH_STRING (path, paths)
        g_ptr_array_add(dirs, ucx_path_real(path, base));
}

static void list_claudes(GPtrArray *dirs, const UcxClaudeSettings *settings)
{
    for (guint i = 0; i < settings->projects->len; i++)
        g_ptr_array_add(dirs, g_strdup(settings->projects->pdata[i]));
    for (guint i = 0; i < settings->layers->len; i++) {
        const cJSON *permissions = ucx_json_get(((UcxClaudeLayer *)settings->layers->pdata[i])->json, "permissions");
        g_auto(GStrv) added = ucx_json_to_list(ucx_json_get(permissions, "additionalDirectories"));
        add_real(dirs, added, settings->projects->pdata[0]);
    }
}

/* What is left of `path` below the first of `dirs` that holds it, or NULL. */
static const char *below_any(const GPtrArray *dirs, const char *path)
{
    const char *rest = NULL;
    for (guint i = 0; !rest && i < dirs->len; i++)
        rest = ucx_path_below(path, dirs->pdata[i]);
    return rest;
}

/* A file of the home folder that exists is taken as one to read. Should that be wrong, the worker hands back. */
static gboolean is_beyond(const Reach *reach, const char *path)
{
    if (below_any(reach->granted, path))
        return FALSE;
    if (below_any(reach->claudes, path) && !reach->read_only)
        return TRUE;
    const char *rest = below_any(reach->unseen, path);
    if (rest && *rest)
        return TRUE;
    g_autofree char *parent = g_path_get_dirname(path);
    return !reach->read_only && ucx_path_below(parent, reach->home) && g_file_test(parent, G_FILE_TEST_IS_DIR) &&
           !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* A space ends a path, unless it is in the name of a folder that we know. */
static gsize path_length(const Reach *reach, const char *text)
{
    gsize length = g_str_has_prefix(text, reach->home) ? strlen(reach->home) : 0;
    for (const GPtrArray *const *dirs = (const GPtrArray *[]){reach->granted, reach->claudes, NULL}; *dirs; dirs++)
        for (guint i = 0; i < (*dirs)->len; i++)
            if (g_str_has_prefix(text, (*dirs)->pdata[i]))
                length = MAX(length, strlen((*dirs)->pdata[i]));
    length += strcspn(text + length, AFTER_A_PATH);
    while (length > 1 && strchr(".:!?", text[length - 1]))
        length--;
    return length;
}

static const char *next_path(const char *prompt, const char *from)
{
    for (const char *slash; (slash = strchr(from, '/')); from = slash + 1) {
        const char *start = slash > prompt && slash[-1] == '~' ? slash - 1 : slash;
        if ((start == prompt || strchr(BEFORE_A_PATH, start[-1])) && !strchr(AFTER_A_PATH "/*", slash[1]))
            return start;
    }
    return NULL;
}

static char *find_path(const UcxCall *call, char *const *writable, gboolean read_only)
{
    const char *prompt = call->tool_input.prompt, *at = next_path(prompt, prompt);
    if (!at)
        return NULL;
    g_autoptr(GPtrArray) granted = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) claudes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) unseen = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GKeyFile) places = ucx_embedded_table("view/places.ini");
    g_auto(GStrv) private_dirs = g_key_file_get_string_list(places, "folders", "private", NULL, NULL);
    g_autofree char *home = ucx_path_real("~", NULL);
    g_ptr_array_add(granted, ucx_path_real(call->cwd ? call->cwd : ".", NULL));
    add_real(granted, writable, NULL);
    list_claudes(claudes, call->claude);
    add_real(unseen, private_dirs, NULL);
    Reach reach = {granted, claudes, unseen, home, read_only};
    for (int count = 0; at && count < MAX_PATHS; count++) {
        gsize length = path_length(&reach, at);
        g_autofree char *written = g_strndup(at, length), *path = ucx_path_real(written, NULL);
        if (is_beyond(&reach, path))
            return g_steal_pointer(&written);
        at = next_path(prompt, at + MAX(length, 2));
    }
    return NULL;
}

char *ucx_reach_find(const UcxCall *call, char *const *writable, gboolean read_only)
{
    const char *tool = strstr(call->tool_input.prompt, "mcp__");
    return tool ? g_strndup(tool, strspn(tool, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"))
                : find_path(call, writable, read_only);
}

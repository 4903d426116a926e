#include "worker/causes.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/os.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/stand_in.h"

#include <stdio.h>
#include <string.h>

#define TABLE "worker/failures.ini"

enum { MOST_WITHHELD = 5, LISTENING = 0x0A };

gboolean ucx_causes_shows(const char *output, const char *sign, const char *system)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    UCX_EACH_STRING (group, ((const char *[]){"signs", system, NULL})) {
        g_autofree char *pattern = g_key_file_get_value(table, group, sign, NULL);
        if (pattern && g_regex_match_simple(pattern, output, G_REGEX_CASELESS, 0))
            return TRUE;
    }
    return FALSE;
}

static gboolean shows(const char *output, const char *sign)
{
    return ucx_causes_shows(output, sign, ucx_os_name());
}

static gboolean has_word(const char *output, const char *word)
{
    for (const char *hit = output; (hit = strstr(hit, word)); hit++) {
        char before = hit > output ? hit[-1] : ' ', after = hit[strlen(word)];
        if (!g_ascii_isalnum(before) && before != '_' && !g_ascii_isalnum(after) && after != '_')
            return TRUE;
    }
    return FALSE;
}

/* A port that the host listens on and the output names. A line of the kernel's is "N: ADDRESS:PORT PEER STATE ...". */
static char *named_port(const UcxUnit *unit, const char *output)
{
    g_autofree char *v4 = ucx_file_get("/proc/net", "tcp", NULL), *v6 = ucx_file_get("/proc/net", "tcp6", NULL);
    g_autofree char *both = g_strconcat(v4 ? v4 : "", v6, NULL);
    g_auto(GStrv) lines = g_strsplit(both, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit_set(g_strchug(*line), " :", 8);
        if (g_strv_length(words) < 8 || g_ascii_strtoull(words[6], NULL, 16) != LISTENING)
            continue;
        g_autofree char *port = g_strdup_printf("%u", (guint)g_ascii_strtoull(words[3], NULL, 16));
        if (strlen(port) > 3 && !ucx_list_has(unit->ports, port) && has_word(output, port))
            return g_steal_pointer(&port);
    }
    return NULL;
}

char *ucx_causes_refusal(const UcxWorkdir *workdir, const char *output, gboolean passed_before)
{
    const UcxUnit *unit = workdir->place.unit;
    gboolean viewed = workdir->place.session->bwrap != NULL;
    if (g_str_equal(unit->sandbox, "danger-full-access"))
        return NULL;
    if (shows(output, "write"))
        return g_strdup(ucx_unit_writes(unit) || viewed
                            ? "the sandbox refused a write; the setting writable can allow it"
                            : "the sandbox refused a write; the setting sandbox is read-only");
    if (unit->network)
        return NULL;
    gboolean refused = !passed_before && shows(output, "refused");
    g_autofree char *port = refused ? named_port(unit, output) : NULL;
    if (port)
        return g_strdup_printf("the sandbox does not reach port %s of this machine; the setting %s can allow it", port,
                               viewed ? "ports" : "network");
    if (shows(output, "download"))
        return g_strdup("the sandbox refused the network; the setting network can allow it");
    if (!viewed && shows(output, "socket"))
        return g_strdup("Codex's sandbox refused a socket; the setting network can allow it");
    if (refused && shows(output, "loopback") && workdir->baseline)
        return g_strdup_printf(
            "the sandbox has a loopback of its own; for a service of this machine, see the setting %s",
            viewed ? "ports" : "network");
    return NULL;
}

/* From the tree, or else from the home folder. */
static char *short_name(const UcxLimits *limits, const char *path)
{
    g_autofree char *home = ucx_path_real("~", NULL);
    const char *in_tree = ucx_path_below(path, limits->root), *at_home = ucx_path_below(path, home);
    return in_tree ? g_strdup(in_tree) : at_home ? g_strconcat("~/", at_home, NULL) : g_strdup(path);
}

/* Adds the withheld files that `output` names, or of which it names a value; with no `output`, those of the tree. */
static void add_files(GPtrArray *files, const UcxLimits *limits, const GPtrArray *hidden, const char *output)
{
    for (guint i = 0; i < limits->veils->len + hidden->len; i++) {
        const UcxVeil *veil = i < limits->veils->len ? limits->veils->pdata[i] : NULL;
        const char *path = veil ? veil->path : hidden->pdata[i - limits->veils->len];
        g_autofree char *name = short_name(limits, path);
        gboolean in_tree = ucx_path_below(path, limits->root) != NULL;
        gboolean named = !output ? in_tree
                                 : has_word(output, name + (g_str_has_prefix(name, "~/") ? 2 : 0)) ||
                                       (veil && in_tree && strstr(output, UCX_STAND_IN));
        for (guint k = 0; output && veil && in_tree && k < veil->names->len; k++)
            named |= has_word(output, veil->names->pdata[k]);
        if (named && !g_ptr_array_find_with_equal_func(files, name, g_str_equal, NULL))
            g_ptr_array_add(files, g_steal_pointer(&name));
    }
}

GStrv ucx_causes_all_withheld(const UcxWorkdir *workdir, const char *output, gboolean passed)
{
    const UcxLimits *limits = workdir->place.session->limits;
    if (passed && !shows(output, "skipped"))
        return NULL;
    g_auto(GStrv) variables = ucx_params_withheld(&workdir->place);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int named = 1; named >= 0; named--) {
        add_files(names, limits, limits->hidden, named ? output : NULL);
        UCX_EACH_STRING (name, variables)
            if (has_word(output, name) == named)
                g_ptr_array_add(names, g_strdup(name));
    }
    if (!names->len)
        return NULL;
    g_ptr_array_set_size(names, MIN(names->len, MOST_WITHHELD));
    g_ptr_array_add(names, NULL);
    return g_strdupv((GStrv)names->pdata);
}

char *ucx_causes_withheld(const UcxWorkdir *workdir, const char *output)
{
    g_auto(GStrv) variables = ucx_params_withheld(&workdir->place);
    UCX_EACH_STRING (name, variables)
        if (has_word(output, name))
            return g_strdup_printf("%s looks secret and was withheld; the setting pass_env can allow it", name);
    const UcxLimits *limits = workdir->place.session->limits;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    add_files(files, limits, limits->secret, output);
    if (files->len)
        return g_strdup_printf("the secrets in %s were withheld; the setting readable can allow them",
                               (char *)files->pdata[0]);
    const GPtrArray *missing = workdir->workspace ? ucx_workspace_missing(workdir->workspace) : NULL;
    for (guint i = 0; missing && i < missing->len; i++)
        if (has_word(output, missing->pdata[i]))
            return g_strdup_printf(
                "%s is ignored and too large for a copy to have; the setting link or copy can add it",
                (char *)missing->pdata[i]);
    return NULL;
}

gboolean ucx_causes_download(const char *output)
{
    return shows(output, "download");
}

gboolean ucx_causes_port_clash(const char *output)
{
    return shows(output, "clash");
}

#include "worktree/manifests.h"

#include "base/embedded.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define TABLE "worktree/manifests.ini"

static gboolean is_one_of(char *const *globs, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    UCX_EACH_STRING (glob, globs)
        if ((*glob == '*' || *glob == *name) && fnmatch(glob, name, 0) == 0)
            return TRUE;
    return FALSE;
}

static GStrv all_files(GKeyFile *table)
{
    g_auto(GStrv) commands = g_key_file_get_groups(table, NULL);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    UCX_EACH_STRING (command, commands) {
        g_auto(GStrv) files = g_key_file_get_string_list(table, command, "files", NULL, NULL);
        g_strv_builder_addv(all, (const char **)files);
    }
    return g_strv_builder_end(all);
}

char *ucx_manifests_key(const UcxListing *files, const char *setup, const char *folder)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    g_auto(GStrv) manifests = all_files(table);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)setup, strlen(setup) + 1);
    g_checksum_update(sum, (const guchar *)folder, strlen(folder) + 1);
    for (guint i = 0; i < files->len; i++) {
        const UcxFileEntry *entry = files->pdata[i];
        if (is_one_of(manifests, entry->path)) {
            g_checksum_update(sum, (const guchar *)entry->path, strlen(entry->path) + 1);
            g_checksum_update(sum, entry->id.id, GIT_OID_RAWSZ);
        }
    }
    return g_strdup(g_checksum_get_string(sum));
}

static gboolean is_near(const UcxListing *files, const char *path, char *const *names)
{
    for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL)
        UCX_EACH_STRING (name, names) {
            g_autofree char *near = g_strdup_printf("%.*s%s", (int)(end - path), path, name);
            if (ucx_listing_find(files, near))
                return TRUE;
        }
    return FALSE;
}

static char *command_for(GKeyFile *table, const UcxListing *files, const char *path)
{
    g_auto(GStrv) commands = g_key_file_get_groups(table, NULL);
    g_autofree char *word = ucx_text_quote(path);
    UCX_EACH_STRING (command, commands) {
        g_auto(GStrv) own = g_key_file_get_string_list(table, command, "files", NULL, NULL);
        g_auto(GStrv) with = g_key_file_get_string_list(table, command, "with", NULL, NULL);
        if (is_one_of(own, path) && (!with || is_near(files, path, with)))
            return ucx_text_fill(command, "file", word, NULL);
    }
    return NULL;
}

char *ucx_manifests_advice(const UcxListing *before, const UcxListing *after, const char *setup)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table(TABLE);
    g_auto(GStrv) manifests = all_files(table);
    for (UcxPair pair = UCX_PAIR(before, after); ucx_pair_next_change(&pair);) {
        g_autofree char *command = is_one_of(manifests, pair.path) ? command_for(table, after, pair.path) : NULL;
        if (command)
            return g_strdup_printf("%s changed; run: %s", pair.path, setup ? setup : command);
    }
    return NULL;
}

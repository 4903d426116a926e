/* Narrows and describes evidence that has been gathered. */
#include "base/error.h"
#include "base/paths.h"
#include "flow/evidence.h"

static gboolean is_below(const UcxChange *change, const char *root, const char *path)
{
    g_autofree char *whole = g_build_filename(root, change->path, NULL);
    return ucx_path_below(whole, path) != NULL;
}

static void narrow(GPtrArray *changes, UcxEvidence *evidence, GStrv paths, gboolean *used)
{
    gsize count;
    g_autofree UcxChange **all = (UcxChange **)g_ptr_array_steal(changes, &count);
    for (gsize i = 0; i < count; i++) {
        gboolean wanted = FALSE;
        for (guint path = 0; paths[path]; path++)
            if (is_below(all[i], evidence->root, paths[path]))
                wanted = used[path] = TRUE;
        if (wanted) {
            g_ptr_array_add(changes, all[i]);
        } else {
            g_hash_table_remove(evidence->by_path, all[i]->path);
            ucx_change_free(all[i]);
        }
    }
}

gboolean ucx_evidence_narrow(UcxEvidence *evidence, GStrv paths, GError **error)
{
    g_autofree gboolean *used = g_new0(gboolean, g_strv_length(paths));
    narrow(evidence->files, evidence, paths, used);
    narrow(evidence->dropped, evidence, paths, used);
    for (guint i = 0; paths[i]; i++)
        if (!used[i] && !g_file_test(paths[i], G_FILE_TEST_EXISTS))
            return ucx_fail(error, UCX_EXIT_USAGE, "%s: no such path; for a branch use --base, for a hint --focus",
                            paths[i]);
    return TRUE;
}

static cJSON *list_changes(const GPtrArray *changes)
{
    cJSON *list = cJSON_CreateArray();
    for (guint i = 0; i < changes->len; i++) {
        const UcxChange *change = changes->pdata[i];
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddItemToArray(list, entry);
        ucx_json_add_string(entry, "path", change->path);
        ucx_json_add_string(entry, "rule", change->rule);
        if (change->rule)
            continue;
        ucx_json_add_string(entry, "status", change->status);
        ucx_json_add_string(entry, "old_path", change->old_path);
        ucx_json_add_string(entry, "mode", change->mode);
        ucx_json_add_int(entry, "added", change->added);
        ucx_json_add_int(entry, "removed", change->removed);
        ucx_json_add_int(entry, "lines", change->lines);
    }
    return list;
}

char *ucx_evidence_hash(const UcxEvidence *evidence)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(cJSON) files = list_changes(evidence->files);
    g_autofree char *names = ucx_json_print(files);
    g_checksum_update(hash, (const guchar *)names, -1);
    for (guint i = 0; i < evidence->files->len; i++)
        g_checksum_update(hash, (const guchar *)((UcxChange *)evidence->files->pdata[i])->diff, -1);
    return g_strdup(g_checksum_get_string(hash));
}

cJSON *ucx_evidence_report(const UcxEvidence *evidence)
{
    g_autofree char *hash = ucx_evidence_hash(evidence);
    cJSON *report = cJSON_CreateObject();
    ucx_json_add_string(report, "from", evidence->from);
    ucx_json_add_string(report, "to", evidence->to);
    ucx_json_add_string(report, "hash", hash);
    cJSON_AddItemToObject(report, "files", list_changes(evidence->files));
    cJSON_AddItemToObject(report, "dropped", list_changes(evidence->dropped));
    return report;
}

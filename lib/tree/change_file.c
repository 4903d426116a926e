#include "tree/change_file.h"

#include "base/file.h"
#include "protocol/result.h"

#include <unistd.h>

/* Each starts with the format's version. */
#define KEPT_TYPE "(uaybssaay" UCX_CHANGE_TYPE UCX_CHANGE_TYPE ")"
#define LANDING_TYPE "(uaybxaayaay" UCX_CHANGE_TYPE ")"

GVariant *ucx_change_file_get(const char *dir, const char *name, const char *type)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autoptr(GVariant) value = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, FALSE));
    guint32 version;
    g_variant_get_child(value, 0, "u", &version);
    return version == UCX_FORMAT_VERSION ? g_steal_pointer(&value) : NULL;
}

gboolean ucx_change_file_put(GVariant *floating, const char *dir, const char *name, UcxWrite how, GError **error)
{
    g_autoptr(GVariant) value = g_variant_ref_sink(floating);
    return ucx_file_put(dir, name, g_variant_get_data(value), g_variant_get_size(value), how, error);
}

static GVariant *paths_to_variant(GStrv paths)
{
    return g_variant_new_bytestring_array((const char *const *)paths, paths ? -1 : 0);
}

void ucx_change_file_remove(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    unlink(path);
}

void ucx_change_file_clear(UcxChangeFile *kept)
{
    g_free(kept->root);
    g_free(kept->base);
    g_free(kept->left);
    g_strfreev(kept->ancestors);
    g_clear_pointer(&kept->whole, g_ptr_array_unref);
    g_clear_pointer(&kept->own, g_ptr_array_unref);
    *kept = (UcxChangeFile){0};
}

gboolean ucx_change_file_load(UcxChangeFile *kept, const char *dir)
{
    g_autoptr(GVariant) value = ucx_change_file_get(dir, UCX_FILE_CHANGE, KEPT_TYPE), whole = NULL, own = NULL;
    if (!value)
        return FALSE;
    g_variant_get(value, "(u^aybss^aay**)", NULL, &kept->root, &kept->in_place, &kept->base, &kept->left,
                  &kept->ancestors, &whole, &own);
    kept->whole = ucx_change_from_variant(whole);
    kept->own = kept->ancestors[0] ? ucx_change_from_variant(own) : g_ptr_array_ref(kept->whole);
    return TRUE;
}

gboolean ucx_change_file_save(const UcxChangeFile *kept, const char *dir, GError **error)
{
    g_autoptr(UcxChange) none = ucx_change_new();
    gboolean follows = kept->ancestors && kept->ancestors[0];
    GVariant *value = g_variant_new("(u^aybss***)", UCX_FORMAT_VERSION, kept->root, kept->in_place, kept->base,
                                    kept->left, paths_to_variant(kept->ancestors), ucx_change_to_variant(kept->whole),
                                    ucx_change_to_variant(follows ? kept->own : none));
    return ucx_change_file_put(value, dir, UCX_FILE_CHANGE, kept->whole->len ? UCX_WRITE_DURABLE : UCX_WRITE_ATOMIC,
                               error);
}

void ucx_landing_clear(UcxLanding *landing)
{
    g_free(landing->dir);
    g_strfreev(landing->carried);
    g_strfreev(landing->empty);
    g_clear_pointer(&landing->done, g_ptr_array_unref);
    *landing = (UcxLanding){0};
}

gboolean ucx_landing_load(UcxLanding *landing, const char *dir, const char *name)
{
    g_autoptr(GVariant) value = ucx_change_file_get(dir, name, LANDING_TYPE), done = NULL;
    if (!value)
        return FALSE;
    g_variant_get(value, "(u^aybx^aay^aay*)", NULL, &landing->dir, &landing->undo, &landing->time, &landing->carried,
                  &landing->empty, &done);
    landing->done = ucx_change_from_variant(done);
    return TRUE;
}

gboolean ucx_landing_save(const UcxLanding *landing, const char *dir, const char *name, GError **error)
{
    GVariant *value = g_variant_new("(u^aybx***)", UCX_FORMAT_VERSION, landing->dir, landing->undo, landing->time,
                                    paths_to_variant(landing->carried), paths_to_variant(landing->empty),
                                    ucx_change_to_variant(landing->done));
    return ucx_change_file_put(value, dir, name, UCX_WRITE_DURABLE, error);
}

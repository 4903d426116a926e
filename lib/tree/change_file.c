#include "tree/change_file.h"

#include "base/file.h"
#include "protocol/result.h"

#include <unistd.h>

#define CHANGE_TYPE "a(ay(uuay)(uuay))"

/* Each starts with the format's version. */
#define KEPT_TYPE "(uaybssaay" CHANGE_TYPE CHANGE_TYPE ")"
#define LANDING_TYPE "(uaybxaayaay" CHANGE_TYPE ")"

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

static GVariant *version_to_variant(const UcxVersion *version)
{
    g_autoptr(GBytes) bytes = version->bytes ? g_bytes_ref(version->bytes) : g_bytes_new(NULL, 0);
    return g_variant_new("(uu@ay)", version->mode, version->permissions,
                         g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
}

static GVariant *change_to_variant(const UcxChange *change)
{
    GVariantBuilder edits;
    g_variant_builder_init(&edits, G_VARIANT_TYPE(CHANGE_TYPE));
    for (guint i = 0; i < change->len; i++) {
        const UcxEdit *edit = change->pdata[i];
        g_variant_builder_add(&edits, "(^ay@(uuay)@(uuay))", edit->path, version_to_variant(&edit->before),
                              version_to_variant(&edit->after));
    }
    return g_variant_builder_end(&edits);
}

static UcxVersion version_from_variant(GVariant *edit, gsize index)
{
    UcxVersion version = {0};
    g_autoptr(GVariant) bytes = NULL;
    g_variant_get_child(edit, index, "(uu@ay)", &version.mode, &version.permissions, &bytes);
    version.bytes = version.mode ? g_variant_get_data_as_bytes(bytes) : NULL;
    return version;
}

static UcxChange *change_from_variant(GVariant *variant)
{
    UcxChange *change = ucx_change_new();
    for (gsize i = 0, count = g_variant_n_children(variant); i < count; i++) {
        g_autoptr(GVariant) edit = g_variant_get_child_value(variant, i);
        g_auto(UcxVersion) before = version_from_variant(edit, 1), after = version_from_variant(edit, 2);
        g_autofree char *path = NULL;
        g_variant_get_child(edit, 0, "^ay", &path);
        ucx_change_add(change, path, &before, &after);
    }
    return change;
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
    kept->whole = change_from_variant(whole);
    kept->own = kept->ancestors[0] ? change_from_variant(own) : g_ptr_array_ref(kept->whole);
    return TRUE;
}

gboolean ucx_change_file_save(const UcxChangeFile *kept, const char *dir, GError **error)
{
    g_autoptr(UcxChange) none = ucx_change_new();
    gboolean follows = kept->ancestors && kept->ancestors[0];
    GVariant *value = g_variant_new("(u^aybss***)", UCX_FORMAT_VERSION, kept->root, kept->in_place, kept->base,
                                    kept->left, paths_to_variant(kept->ancestors), change_to_variant(kept->whole),
                                    change_to_variant(follows ? kept->own : none));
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
    landing->done = change_from_variant(done);
    return TRUE;
}

gboolean ucx_landing_save(const UcxLanding *landing, const char *dir, const char *name, GError **error)
{
    GVariant *value = g_variant_new("(u^aybx***)", UCX_FORMAT_VERSION, landing->dir, landing->undo, landing->time,
                                    paths_to_variant(landing->carried), paths_to_variant(landing->empty),
                                    change_to_variant(landing->done));
    return ucx_change_file_put(value, dir, name, UCX_WRITE_DURABLE, error);
}

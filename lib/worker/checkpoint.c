#include "worker/checkpoint.h"

#include "base/file.h"
#include "base/text.h"
#include "tree/change_file.h"
#include "tree/origin.h"

static const UcxMember members[] = {
    UCX_MEMBER(UcxCheckpoint, answer, TEXT),  UCX_MEMBER(UcxCheckpoint, note, TEXT),
    UCX_MEMBER(UcxCheckpoint, unheard, TEXT), UCX_MEMBER(UcxCheckpoint, thread, TEXT),
    UCX_MEMBER(UcxCheckpoint, model, TEXT),   UCX_MEMBER(UcxCheckpoint, choice, INT),
    UCX_MEMBER(UcxCheckpoint, first, LIST),   UCX_MEMBER(UcxCheckpoint, judged, BOOL),
    UCX_MEMBER(UcxCheckpoint, clashed, BOOL), UCX_MEMBER(UcxCheckpoint, from, INT),
    UCX_MEMBER(UcxCheckpoint, to, INT),       UCX_MEMBER(UcxCheckpoint, setback, TEXT),
    UCX_MEMBER(UcxCheckpoint, output, TEXT),  UCX_MEMBER(UcxCheckpoint, gate, TEXT),
    UCX_MEMBER(UcxCheckpoint, settled, LIST), UCX_MEMBERS_END,
};

void ucx_checkpoint_clear(UcxCheckpoint *point)
{
    ucx_record_clear(members, point);
}

void ucx_checkpoint_copy(UcxCheckpoint *to, const UcxCheckpoint *from)
{
    g_autoptr(cJSON) json = ucx_record_write(members, from, cJSON_CreateObject());
    ucx_record_read(members, to, json);
}

void ucx_checkpoint_load(UcxCheckpoint *point, const char *dir)
{
    g_autoptr(cJSON) json = ucx_json_load(dir, UCX_FILE_CHECKPOINT);
    ucx_record_read(members, point, json);
    if (!point->answer && ucx_json_bool(json, "answered"))
        point->answer = g_strdup("");
}

gboolean ucx_checkpoint_save(const UcxCheckpoint *point, const char *dir, GError **error)
{
    g_autoptr(cJSON) json = ucx_record_write(members, point, ucx_record_new("checkpoint"));
    ucx_json_add_bool(json, "answered", point->answer != NULL);
    g_autofree char *text = ucx_json_print(json);
    return ucx_file_put(dir, UCX_FILE_CHECKPOINT, text, -1, UCX_WRITE_ATOMIC, error);
}

void ucx_checkpoint_drop_thread(UcxCheckpoint *point, const char *dir)
{
    g_clear_pointer(&point->answer, g_free);
    g_clear_pointer(&point->note, g_free);
    g_clear_pointer(&point->thread, g_free);
    g_clear_pointer(&point->first, g_strfreev);
    point->judged = FALSE;
    point->from = point->to = ucx_file_size(dir, UCX_FILE_EVENTS);
}

/* Whether the answer was to give up, or was given without the means to work: asking again is what a resume is for. */
static gboolean is_dead_end(const UcxCheckpoint *point, const char *dir)
{
    g_autoptr(cJSON) saved = ucx_json_load(dir, UCX_FILE_RESULT);
    g_auto(UcxResult) result = {0};
    ucx_result_read(&result, saved);
    return point->answer && (result.reason == UCX_REASON_BLOCKED || result.reason == UCX_REASON_VERDICT ||
                             result.reason == UCX_REASON_CODEX);
}

gboolean ucx_checkpoint_adopt(UcxCheckpoint *point, const char *prior, const char *dir, GError **error)
{
    g_autofree char *folder = ucx_checkpoint_folder(prior);
    ucx_checkpoint_load(point, folder);
    gsize length = 0;
    g_autofree char *events = ucx_file_get(prior, UCX_FILE_EVENTS, &length);
    if (is_dead_end(point, prior) || point->from < 0 || point->from >= point->to || (gsize)point->to > length) {
        ucx_checkpoint_drop_thread(point, dir);
        return TRUE;
    }
    /* Later events are of work that a crash has lost. */
    return ucx_file_put(dir, UCX_FILE_EVENTS, events, point->to, UCX_WRITE_ATOMIC, error);
}

char *ucx_checkpoint_folder(const char *dir)
{
    return g_build_filename(dir, ucx_file_size(dir, UCX_DRAFT "/" UCX_FILE_CHECKPOINT) ? UCX_DRAFT : NULL, NULL);
}

gboolean ucx_checkpoint_publish(const char *from, const char *to, GError **error)
{
    static const char *const names[] = {UCX_FILE_ORIGIN, UCX_FILE_IGNORED,    UCX_FILE_CHANGE,
                                        UCX_FILE_PATCH,  UCX_FILE_CHECKPOINT, NULL};
    UCX_EACH_STRING (name, names) {
        gsize length;
        g_autofree char *bytes = ucx_file_get(from, name, &length);
        if (!bytes && !g_str_equal(name, UCX_FILE_ORIGIN))
            ucx_change_file_remove(to, name);
        else if (bytes && !ucx_file_put(to, name, bytes, length, UCX_WRITE_DURABLE, error))
            return FALSE;
    }
    return TRUE;
}

gboolean ucx_checkpoint_inherit(const char *from, const char *to, GError **error)
{
    g_autofree char *folder = ucx_checkpoint_folder(from), *draft = g_build_filename(to, UCX_DRAFT, NULL);
    g_auto(UcxCheckpoint) point = {0};
    return ucx_checkpoint_adopt(&point, from, to, error) && ucx_checkpoint_publish(from, to, error) &&
           (g_str_equal(folder, from) || (ucx_dir_make(draft, error) && ucx_checkpoint_publish(folder, draft, error)));
}

gboolean ucx_checkpoint_keep_steer(const char *dir, const char *text, GError **error)
{
    g_autofree char *folder = ucx_checkpoint_folder(dir);
    g_auto(UcxCheckpoint) point = {0};
    ucx_checkpoint_load(&point, folder);
    g_free(point.unheard);
    point.unheard = g_strdup(text);
    return !ucx_file_size(folder, UCX_FILE_CHECKPOINT) || ucx_checkpoint_save(&point, folder, error);
}

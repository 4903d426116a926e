#include "settings/defaults_edit.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "settings/defaults.h"
#include "settings/project.h"

#include <string.h>
#include <sys/file.h>

typedef struct {
    const char *project, *key;
    int id;           /* -1 if `key` names no setting */
    const char *line; /* what to put for its lines; NULL for nothing */
    gboolean yields;  /* to a line that is there */
    gboolean found;   /* set by the edit */
} Edit;

static gboolean is_about(const char *line, const Edit *edit)
{
    int id;
    g_autofree char *value = NULL, *key = g_strstrip(g_strndup(line, strcspn(line, "=")));
    if (ucx_defaults_parse_line(line, &id, &value, NULL))
        return id >= 0 && id == edit->id;
    return !g_ascii_strcasecmp(g_str_has_prefix(key, "export ") ? key + strlen("export ") : key, edit->key);
}

static char *edited(char *text, Edit *edit)
{
    GString *out = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    UCX_EACH_STRING (line, lines) {
        gboolean about = is_about(line, edit);
        const char *kept = !about || edit->yields ? line : edit->found ? NULL : edit->line;
        if (kept)
            g_string_append_printf(out, "%s\n", kept);
        edit->found |= about;
    }
    if (!edit->found && edit->line)
        g_string_append_printf(out, "%s\n", edit->line);
    return g_string_free(out, FALSE);
}

/* The file may be a link into the user's dotfiles, which must stay one. */
static gboolean apply(Edit *edit, GError **error)
{
    if (edit->project && !ucx_project_check_place(edit->project, error))
        return FALSE;
    g_autofree char *named = edit->project ? g_strdup(edit->project) : ucx_defaults_path();
    g_autofree char *path = ucx_path_real(named, NULL), *state = ucx_path_state(NULL);
    g_autofree char *dir = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *lock_path = g_build_filename(state, "defaults.lock", NULL);
    if (!ucx_dir_make(state, error))
        return FALSE;
    g_auto(UcxFd) lock = ucx_file_lock(lock_path, LOCK_EX);
    if (lock < 0)
        return ucx_fail_errno(error, "cannot lock %s", lock_path);
    g_autofree char *text = g_file_test(path, G_FILE_TEST_EXISTS) ? ucx_file_read_text(path, error) : g_strdup("");
    if (!text)
        return FALSE;
    g_autofree char *changed = edited(text, edit);
    return (!edit->found && !edit->line) ||
           (ucx_dir_make(dir, error) && ucx_file_put(dir, name, changed, -1, UCX_WRITE_DURABLE, error));
}

static char *checked_line(int id, const char *value, GError **error)
{
    g_autoptr(UcxSettings) settings = ucx_settings_new();
    g_autofree char *variable = ucx_setting_variable(id);
    if (!ucx_settings_set(settings, id, value, UCX_FROM_SAVED, error)) {
        g_prefix_error(error, "%s: ", ucx_settings_table[id].name);
        return NULL;
    }
    UcxType type = ucx_settings_table[id].type;
    g_autofree char *text =
        type == UCX_TYPE_PATH || type == UCX_TYPE_SCHEMA ? ucx_settings_text(settings, id) : g_strdup(value);
    if (strpbrk(text, "\r\n")) {
        ucx_fail(error, UCX_EXIT_USAGE, "%s: a saved value must be one line", ucx_settings_table[id].name);
        return NULL;
    }
    g_autofree char *word = ucx_text_quote(text);
    return g_strconcat(variable, "=", word, NULL);
}

gboolean ucx_saving_set(const char *project, const char *key, const char *value, GError **error)
{
    int id = ucx_defaults_find(key, error);
    g_autofree char *line =
        id >= 0 && (!project || ucx_project_allows(id, value, error)) ? checked_line(id, value, error) : NULL;
    return line && apply(&(Edit){.project = project, .key = key, .id = id, .line = line}, error);
}

gboolean ucx_saving_unset(const char *project, const char *key, GError **error)
{
    Edit edit = {.project = project, .key = key, .id = ucx_defaults_find(key, NULL)};
    return apply(&edit, error) && (edit.found || ucx_defaults_find(key, error) >= 0);
}

gboolean ucx_saving_import(const char *path, GError **error)
{
    g_autofree char *text = ucx_file_read_text(path, error);
    if (!text)
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    /* Backwards, as the last line for a key is the one that counts. */
    for (guint number = g_strv_length(lines); number > 0; number--) {
        int id;
        g_autoptr(GError) refusal = NULL;
        g_autofree char *value = NULL;
        gboolean sets = ucx_defaults_parse_line(lines[number - 1], &id, &value, &refusal) && id >= 0;
        g_autofree char *line = sets ? checked_line(id, value, &refusal) : NULL;
        if (refusal)
            ucx_warn("%s:%u: left out: %s", path, number, refusal->message);
        if (line && !apply(&(Edit){.key = ucx_settings_table[id].name, .id = id, .line = line, .yields = TRUE}, error))
            return FALSE;
    }
    return TRUE;
}

/* The checks of our own files. */
#include "doctor/checkup.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "hook/hook.h"
#include "job/gc.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean differs(const char *ours, const char *dir, const char *name)
{
    gsize our_length = 0, length = 0;
    g_autofree char *copy = ucx_file_get(dir, name, &length);
    g_autofree char *original = copy ? ucx_file_get(ours, name, &our_length) : NULL;
    return original && (length != our_length || memcmp(copy, original, length) != 0);
}

/* The copies that a user's shell and Claude Code would run. */
static void check_copies(UcxCheckup *checkup, const char *ours, GStrv programs)
{
    g_autofree char *skill = ucx_hook_skill_dir(), *found = g_find_program_in_path(programs[0]);
    g_autofree char *real = found ? ucx_path_real(found, NULL) : NULL;
    g_autofree char *on_path = real ? g_path_get_dirname(real) : g_strdup(ours);
    g_autofree char *in_plugin = skill ? ucx_path_real("bin", skill) : NULL;
    const char *const dirs[] = {on_path, in_plugin, NULL};
    UCX_EACH_STRING (dir, dirs) {
        UCX_EACH_STRING (name, g_str_equal(dir, ours) ? NULL : programs) {
            if (differs(ours, dir, name)) {
                g_autofree char *cure = g_strconcat(checkup->reinstall, ", or remove the stale copy", NULL);
                ucx_checkup_note(checkup, "copies", UCX_HEALTH_FAILED, cure,
                                 "%s/%s is another build than the one in %s", dir, name, ours);
                return;
            }
        }
    }
    ucx_checkup_note(checkup, "copies", UCX_HEALTH_OK, NULL, "none is stale");
}

void ucx_checkup_programs(UcxCheckup *checkup)
{
    g_autoptr(GKeyFile) table = ucx_embedded_table("doctor/needs.ini");
    g_auto(GStrv) programs = g_key_file_get_string_list(table, "ultracodex", "programs", NULL, NULL);
    g_autofree char *sibling = ucx_path_sibling(programs[0]), *ours = g_path_get_dirname(sibling);
    g_autoptr(GString) missing = g_string_new(NULL);
    UCX_EACH_STRING (name, programs)
        if (!ucx_file_size(ours, name))
            g_string_append_printf(missing, " %s", name);
    if (missing->len)
        ucx_checkup_note(checkup, "programs", UCX_HEALTH_FAILED, checkup->reinstall, "%s lacks:%s", ours, missing->str);
    else
        ucx_checkup_note(checkup, "programs", UCX_HEALTH_OK, NULL, UCX_VERSION " in %s", ours);
    check_copies(checkup, ours, programs);
}

void ucx_checkup_state(UcxCheckup *checkup)
{
    g_autofree char *state = ucx_path_state(NULL);
    struct stat info;
    if (!ucx_dir_make(state, NULL) || access(state, W_OK) != 0 || stat(state, &info) != 0) {
        ucx_checkup_note(checkup, "state", UCX_HEALTH_FAILED, "set ULTRACODEX_HOME to a folder of yours",
                         "cannot write %s", state);
        return;
    }
    gint64 bytes = ucx_gc_bytes(state), limit = checkup->settings->keep_bytes;
    g_autofree char *size = g_format_size(bytes);
    const char *cure = info.st_mode & (S_IRWXG | S_IRWXO) ? "keep it from other users: chmod 700"
                       : limit && bytes > limit           ? "bring it under keep_bytes: ucx-job gc"
                                                          : NULL;
    ucx_checkup_note(checkup, "state", cure ? UCX_HEALTH_WARNING : UCX_HEALTH_OK, cure, "%s in %s", size, state);
}

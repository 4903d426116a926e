#include "doctor/checkup.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/record.h"
#include "base/text.h"
#include "doctor/wiring.h"
#include "rights/claude_sandbox.h"
#include "settings/defaults.h"
#include "settings/project.h"

#include <stdio.h>

enum { DETAIL_BYTES = 600 };

void ucx_checkup_note(UcxCheckup *checkup, const char *name, UcxHealth health, const char *cure, const char *format,
                      ...)
{
    static const char *const statuses[] = {"ok", "skipped", "warning", "failed"};
    static const char *const marks[] = {"ok", "-", "warn", "FAIL"};
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values), *detail = ucx_text_line(text, DETAIL_BYTES);
    va_end(values);
    checkup->failures += health == UCX_HEALTH_FAILED;
    if (checkup->brief) {
        printf("%-4s  %-10s  %s\n", marks[health], name, detail);
        if (cure)
            printf("%18s%s\n", "cure: ", cure);
        fflush(stdout);
        return;
    }
    g_autoptr(cJSON) record = ucx_record_new("check");
    ucx_json_add_string(record, "name", name);
    ucx_json_add_string(record, "status", statuses[health]);
    ucx_json_add_string(record, "detail", detail);
    ucx_json_add_string(record, "cure", cure);
    ucx_json_print_line(record);
}

static UcxSettings *check_defaults(UcxCheckup *checkup)
{
    g_autoptr(GError) error = NULL;
    UcxSettings *settings = ucx_defaults_load(&error);
    if (!settings) {
        ucx_checkup_note(checkup, "defaults", UCX_HEALTH_FAILED, "mend that line or variable, or: ucx-config unset KEY",
                         "%s", error->message);
        return ucx_settings_new();
    }
    g_autoptr(cJSON) chosen = ucx_settings_to_json(settings, UCX_USE_SAVED, UCX_FROM_SAVED);
    if (g_str_equal(settings->sandbox, "danger-full-access"))
        ucx_checkup_note(checkup, "defaults", UCX_HEALTH_WARNING, "ucx-config unset sandbox",
                         "workers have no sandbox");
    else
        ucx_checkup_note(checkup, "defaults", UCX_HEALTH_OK, NULL, "%d set", cJSON_GetArraySize(chosen));
    return settings;
}

static void check_project(UcxCheckup *checkup)
{
    g_autofree char *here = ucx_path_real(".", NULL), *path = ucx_project_path(here, FALSE);
    g_autoptr(UcxSettings) settings = ucx_settings_copy(checkup->settings);
    g_autoptr(GError) error = NULL;
    if (!path)
        return;
    if (!ucx_project_apply(settings, checkup->settings, here, &error)) {
        ucx_checkup_note(checkup, "project", UCX_HEALTH_FAILED, "mend that file", "%s", error->message);
        return;
    }
    g_autoptr(GString) values = g_string_new(NULL);
    for (UcxSettingId id = 0; id < UCX_SETTING_COUNT; id++) {
        g_autofree char *text = ucx_settings_text(settings, id), *word = ucx_text_quote(text);
        if (ucx_settings_table[id].uses & UCX_USE_PROJECT && settings->origin[id] != UCX_FROM_BUILT_IN)
            g_string_append_printf(values, "; %s=%s (%s)", ucx_settings_table[id].name, word,
                                   ucx_origin_name(settings->origin[id]));
    }
    ucx_checkup_note(checkup, "project", UCX_HEALTH_OK, NULL, "%s%s", path, values->str);
}

static const char *reinstall_cure(void)
{
    g_autoptr(UcxWiring) wiring = ucx_wiring_read();
    g_autofree char *doctor = ucx_path_sibling("ucx-doctor"), *bin = g_path_get_dirname(doctor);
    if (wiring->plugin && ucx_file_size(wiring->plugin, "scripts/provide"))
        return "update the plugin and start Claude Code";
    if (ucx_file_size(bin, "../PLATFORM") || (wiring->plugin && ucx_file_size(wiring->plugin, "PLATFORM")))
        return "unpack the bundle afresh as ~/.claude/skills/ultracodex";
    if (g_str_has_suffix(bin, "/lib/ultracodex/bin") || g_str_has_suffix(bin, "/libexec/ultracodex/bin"))
        return "install the ultracodex package again";
    return "make install";
}

int ucx_checkup_run(gboolean quick, gboolean brief, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("ucx-doctor-XXXXXX", error);
    if (!scratch)
        return UCX_EXIT_FAILED;
    UcxCheckup checkup = {.brief = brief, .scratch = scratch, .reinstall = reinstall_cure()};
    g_autoptr(UcxSettings) settings = check_defaults(&checkup);
    checkup.settings = settings;
    check_project(&checkup);
    ucx_checkup_programs(&checkup);
    /* In there, the state and Codex fail for that one cause. */
    gboolean confined = ucx_claude_sandbox_is_around();
    if (confined)
        ucx_checkup_note(&checkup, "bash", UCX_HEALTH_FAILED, UCX_CLAUDE_SANDBOX_CURE,
                         "this is Claude Code's Bash sandbox, in which no worker can start");
    else
        ucx_checkup_state(&checkup);
    gboolean available = !confined && ucx_checkup_codex(&checkup);
    ucx_checkup_claude(&checkup);
    if (quick || !available)
        ucx_checkup_note(&checkup, "round-trip", UCX_HEALTH_SKIPPED, NULL, quick ? "--quick" : "Codex is not ready");
    else
        available = ucx_checkup_round_trip(&checkup);
    ucx_dir_remove(scratch, NULL);
    if (brief)
        puts(checkup.failures ? "Not ready." : "Ready.");
    return !available ? UCX_EXIT_UNAVAILABLE : checkup.failures ? UCX_EXIT_FAILED : UCX_EXIT_OK;
}

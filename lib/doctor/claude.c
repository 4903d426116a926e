/* The checks of Claude Code's hooks and skill. */
#include "doctor/checkup.h"

#include "base/child.h"
#include "base/embedded.h"
#include "base/file.h"
#include "doctor/wiring.h"
#include "hook/hook.h"
#include "rights/claude_sandbox.h"

#include <string.h>

enum { ANSWER_MS = 10000 };

/* It runs with a state of its own, so that the trial is not among the user's decisions. */
static gboolean answers(const UcxCheckup *checkup, const UcxWire *wire, gboolean held)
{
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "ULTRACODEX_HOME", checkup->scratch, TRUE);
    env = g_environ_setenv(g_environ_unsetenv(env, "ALLOW_CLAUDE_SUBAGENTS"), "UCX_DENY_AGENTS", "*", TRUE);
    env = g_environ_setenv(env, "XDG_CONFIG_HOME", checkup->scratch, TRUE);
    g_autoptr(GString) command = g_string_new(wire->command),
                       event = g_string_new(ucx_embedded_text("doctor/event.json"));
    if (wire->plugin)
        env = g_environ_setenv(env, "CLAUDE_PLUGIN_ROOT", wire->plugin, TRUE);
    if (wire->plugin && !wire->shell)
        g_string_replace(command, "${CLAUDE_PLUGIN_ROOT}", wire->plugin, 0);
    const char *through_shell[] = {"/bin/sh", "-c", command->str, NULL}, *direct[] = {command->str, NULL};
    g_auto(UcxCapture) capture = {0};
    UcxSpawn spawn = {.argv = wire->shell ? through_shell : direct, .env = env};
    return ucx_child_run(&spawn, event, ANSWER_MS, &capture, NULL) && capture.code == 0 &&
           (!checkup->have_codex || held || strstr(capture.out->str, "\"deny\""));
}

/* Whether exactly one hook of ours takes that event, for `tool` or its older name `alias` if they are given. */
static const UcxWire *wired_once(UcxCheckup *checkup, const UcxWiring *wiring, const char *event, const char *tool,
                                 const char *alias)
{
    const UcxWire *found = NULL;
    for (guint i = 0; i < wiring->wires->len; i++) {
        const UcxWire *wire = wiring->wires->pdata[i];
        if (!wire->ours || g_strcmp0(wire->event, event) != 0 ||
            (tool && !ucx_wire_matches(wire, tool) && !(alias && ucx_wire_matches(wire, alias))))
            continue;
        if (found) {
            ucx_checkup_note(checkup, "hooks", UCX_HEALTH_FAILED, "remove one of the two",
                             "%s is wired twice: in %s and in %s", event, found->file, wire->file);
            return NULL;
        }
        found = wire;
    }
    g_autofree char *cure = g_strconcat(checkup->reinstall,
                                        tool ? ", or give PreToolUse the matcher Agent|Task|Workflow|Bash|Monitor"
                                             : ", or wire ucx-hook to SessionStart too",
                                        NULL);
    if (!found)
        ucx_checkup_note(checkup, "hooks", UCX_HEALTH_FAILED, cure, "ucx-hook does not get %s%s", tool ? tool : event,
                         tool ? " calls" : "");
    return found;
}

static void check_wires(UcxCheckup *checkup, const UcxWiring *wiring)
{
    const UcxWire *wire = wired_once(checkup, wiring, "PreToolUse", "Agent", "Task");
    if (!wire || !wired_once(checkup, wiring, "PreToolUse", "Workflow", NULL) ||
        !wired_once(checkup, wiring, "PreToolUse", "Bash", NULL) ||
        !wired_once(checkup, wiring, "SessionStart", NULL, NULL))
        return;
    if (wiring->held_by)
        ucx_checkup_note(checkup, "guards", UCX_HEALTH_WARNING, "hand work over with /ultracodex, or narrow it",
                         "subagents stay on Claude: no worker can keep to a hook or rule in %s", wiring->held_by);
    if (wire->project)
        ucx_checkup_note(checkup, "hooks", UCX_HEALTH_OK, NULL, "wired in %s; a project's command is not tried",
                         wire->file);
    else if (answers(checkup, wire, wiring->held_by != NULL))
        ucx_checkup_note(checkup, "hooks", UCX_HEALTH_OK, NULL, "wired in %s, and answering", wire->file);
    else
        ucx_checkup_note(checkup, "hooks", UCX_HEALTH_FAILED,
                         wire->plugin ? checkup->reinstall : "give the hook ucx-hook's full path",
                         "%s, in %s, does not answer", wire->command, wire->file);
}

static void check_hooks(UcxCheckup *checkup, const UcxWiring *wiring)
{
    for (guint i = 0; i < wiring->wires->len; i++) {
        const UcxWire *wire = wiring->wires->pdata[i];
        if (!wire->ours)
            ucx_checkup_note(checkup, "old-hooks", UCX_HEALTH_FAILED, "remove that hook from the file",
                             "%s still runs the shell-script ultracodex: %s", wire->file, wire->command);
    }
    if (wiring->unreadable)
        ucx_checkup_note(checkup, "hooks", UCX_HEALTH_FAILED, "mend that file", "%s", wiring->unreadable);
    else if (!checkup->settings->routing)
        ucx_checkup_note(checkup, "hooks", UCX_HEALTH_SKIPPED, NULL, "routing is off");
    else if (!wiring->plugin && !wiring->wires->len)
        ucx_checkup_note(checkup, "hooks", UCX_HEALTH_WARNING, checkup->reinstall,
                         "none is wired: subagents run on Claude");
    else if (wiring->disabled_in)
        ucx_checkup_note(checkup, "hooks", UCX_HEALTH_FAILED, "remove it, or: ucx-config set routing off",
                         "disableAllHooks is set in %s", wiring->disabled_in);
    else
        check_wires(checkup, wiring);
}

static void check_skill(UcxCheckup *checkup, const UcxWiring *wiring)
{
    g_autofree char *dir = wiring->plugin ? g_strdup(wiring->plugin) : ucx_hook_skill_dir();
    g_autofree char *text = dir ? ucx_file_get(dir, wiring->plugin ? "skill/SKILL.md" : "SKILL.md", NULL) : NULL;
    if (text && strstr(text, "ucx-batch"))
        ucx_checkup_note(checkup, "skill", UCX_HEALTH_OK, NULL, "in %s", dir);
    else if (text || wiring->plugin)
        ucx_checkup_note(checkup, "skill", UCX_HEALTH_FAILED, checkup->reinstall, "the skill in %s is %s", dir,
                         text ? "not this ultracodex's" : "missing");
    else
        ucx_checkup_note(checkup, "skill", UCX_HEALTH_WARNING, dir ? "enable it under /plugin" : checkup->reinstall,
                         "Claude Code has no /ultracodex");
}

static void check_bash_sandbox(UcxCheckup *checkup)
{
    static const char *const programs[] = {"ucx-worker", "ucx-batch", "ucx-job", NULL};
    g_autoptr(UcxClaudeSettings) settings = ucx_claude_settings_read();
    const char *file, *program = ucx_claude_sandbox_holds(settings, programs, &file);
    if (program && !ucx_claude_sandbox_is_around())
        ucx_checkup_note(checkup, "bash", UCX_HEALTH_FAILED, UCX_CLAUDE_SANDBOX_CURE,
                         "%s turns on Claude Code's Bash sandbox, in which %s cannot work", file, program);
}

void ucx_checkup_claude(UcxCheckup *checkup)
{
    g_autoptr(UcxWiring) wiring = ucx_wiring_read();
    check_hooks(checkup, wiring);
    check_skill(checkup, wiring);
    check_bash_sandbox(checkup);
}

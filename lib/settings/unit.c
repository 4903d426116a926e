#include "settings/unit.h"

#include "base/error.h"
#include "base/file.h"
#include "base/guarded.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/claude.h"
#include "rights/images.h"
#include "rights/inputs.h"
#include "schema/schema.h"
#include "settings/defaults.h"
#include "settings/project.h"

#include <string.h>

enum {
    MAX_ID = 64,
    MAX_LABEL = 80,
    OPENING_WORDS = 48,
    OUR_PART_OF_A_PROMPT = 2048,
};

gboolean ucx_unit_id_is_valid(const char *id)
{
    return strlen(id) <= MAX_ID && !id[strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-")];
}

static gboolean check_id(const char *id, GError **error)
{
    if (!id || ucx_unit_id_is_valid(id))
        return TRUE;
    return ucx_fail(error, UCX_EXIT_USAGE, "field \"id\": use up to %d of A-Z a-z 0-9 _ . -", MAX_ID);
}

static glong characters(const char *text)
{
    return text ? g_utf8_strlen(text, -1) : 0;
}

static gboolean check_prompt(const UcxUnit *unit, const UcxSettings *granted, GError **error)
{
    if (!unit->prompt || !unit->prompt[strspn(unit->prompt, " \t\r\n")])
        return ucx_fail(error, UCX_EXIT_USAGE, "field \"prompt\" is missing or empty");
    g_autofree char *context = unit->context ? ucx_input_read(unit->context, granted->readable, error) : NULL;
    if (unit->context && !context) {
        g_prefix_error(error, "context: ");
        return FALSE;
    }
    glong size = characters(unit->prompt) + characters(context) + characters(unit->note) + characters(unit->verify);
    if (size <= UCX_MAX_PROMPT_CHARS - OUR_PART_OF_A_PROMPT)
        return TRUE;
    return ucx_fail(error, UCX_EXIT_USAGE,
                    "the prompt has %ld characters, and Codex's limit leaves room for %d; "
                    "put the material in a file and name it",
                    size, UCX_MAX_PROMPT_CHARS - OUR_PART_OF_A_PROMPT);
}

static gboolean check_images(const UcxUnit *unit, const UcxSettings *granted, GError **error)
{
    if (unit->image && unit->review)
        return ucx_fail(error, UCX_EXIT_USAGE, "image: Codex's own review takes none");
    return ucx_images_check(unit->image, granted->readable, error);
}

static gboolean check_schema(const char *json, GError **error)
{
    g_autoptr(UcxSchema) schema = json ? ucx_schema_new(json, error) : NULL;
    if (!json || schema)
        return TRUE;
    g_prefix_error(error, "schema: ");
    return FALSE;
}

/* Claude Code and Codex keep ordinary checkouts in a folder "worktrees" of their own. */
static gboolean is_inside(const char *dir, const char *guarded)
{
    const char *rest = ucx_path_below(dir, guarded);
    return rest && !g_str_has_prefix(rest, "worktrees/");
}

static gboolean has_guarded_name(const char *dir)
{
    const char *name = ucx_guarded_part(dir), *rest = name ? name + strcspn(name, "/") : NULL;
    return name && (g_str_has_prefix(name, ".git") || !g_str_has_prefix(rest, "/worktrees/") || has_guarded_name(rest));
}

/* Whoever can write these folders can grant rights, forge results, or have code run outside the sandbox. */
static gboolean check_writable(const char *dir, GError **error)
{
    if (has_guarded_name(dir))
        return ucx_fail(error, UCX_EXIT_USAGE,
                        "%s configures programs outside the sandbox, so no worker may write there", dir);
    g_auto(GStrv) guarded = g_new0(char *, 5);
    guarded[0] = ucx_path_config();
    guarded[1] = ucx_path_state(NULL);
    guarded[2] = ucx_path_codex_home();
    guarded[3] = ucx_path_claude_home();
    UCX_EACH_STRING (path, guarded)
        if (ucx_path_below(path, dir) || is_inside(dir, path))
            return ucx_fail(error, UCX_EXIT_USAGE,
                            "a worker that writes in %s could change %s; use -C with a project's folder, "
                            "or --sandbox read-only",
                            dir, path);
    return TRUE;
}

static gboolean check_directory(const UcxUnit *unit, const char *run_dir, GError **error)
{
    if (!g_file_test(unit->cwd, G_FILE_TEST_IS_DIR))
        return ucx_fail(error, UCX_EXIT_USAGE, "cwd: %s is not a directory", unit->cwd);
    if (!ucx_path_below(unit->cwd, run_dir))
        return ucx_fail(error, UCX_EXIT_USAGE, "cwd: %s is outside the run's directory %s; start the run above it",
                        unit->cwd, run_dir);
    return !ucx_unit_writes(unit) || check_writable(unit->cwd, error);
}

/* A unit that makes itself read-only is not bound by the run's expect_files. */
static gboolean check_expectation(UcxUnit *unit, GError **error)
{
    if (!unit->expect_files || ucx_unit_writes(unit))
        return TRUE;
    if (unit->origin[UCX_SET_EXPECT_FILES] < unit->origin[UCX_SET_SANDBOX])
        return ucx_settings_set(unit, UCX_SET_EXPECT_FILES, NULL, UCX_FROM_UNIT, error);
    return ucx_fail(error, UCX_EXIT_USAGE, "expect_files cannot be met by a read-only unit");
}

static gboolean check_proof(const UcxUnit *unit, GError **error)
{
    if (!unit->prove || !ucx_unit_writes(unit))
        return TRUE;
    if (!ucx_unit_has_check(unit))
        return ucx_fail(error, UCX_EXIT_USAGE, "prove needs a check to prove it by; give verify");
    return !g_str_equal(unit->isolation, "none") ||
           ucx_fail(error, UCX_EXIT_USAGE, "prove needs the tree without the change too; leave out --shared");
}

static gboolean check_writing(const UcxUnit *unit, GError **error)
{
    return !unit->no_writing || !ucx_unit_writes(unit) ||
           ucx_fail(error, UCX_EXIT_USAGE, "sandbox: a unit must be read-only, since %s", unit->no_writing);
}

static gboolean check_commands(const UcxUnit *unit, GError **error)
{
    const UcxClaudeRules *rules = ucx_claude_rules_get(error);
    const char *commands[] = {unit->verify, unit->hidden_verify, unit->setup, unit->check};
    for (gsize i = 0; rules && i < G_N_ELEMENTS(commands); i++) {
        const char *rule = commands[i] ? ucx_claude_rules_bar_command(rules, commands[i]) : NULL;
        if (rule)
            return ucx_fail(error, UCX_EXIT_USAGE, "Claude Code's rule %s bars the command: %s", rule, commands[i]);
    }
    return rules != NULL;
}

UcxUnit *ucx_unit_new(const UcxSettings *run, const UcxSettings *granted, const cJSON *fields, GError **error)
{
    g_autoptr(UcxUnit) unit = ucx_settings_copy(run);
    if (!ucx_settings_apply(unit, fields, UCX_USE_FIELD, UCX_FROM_UNIT, error))
        return NULL;
    if (!unit->cwd)
        unit->cwd = g_strdup(run->cwd);
    if (!ucx_unit_writes(unit))
        ucx_project_spare_reader(unit);
    if (ucx_path_below(unit->cwd, run->cwd))
        ucx_project_descend(unit, ucx_path_below(unit->cwd, run->cwd));
    if (!check_id(unit->id, error) || !check_prompt(unit, granted, error) || !check_images(unit, granted, error) ||
        !check_schema(unit->schema, error) || !check_writing(unit, error) || !check_commands(unit, error) ||
        !check_expectation(unit, error) || !check_proof(unit, error) ||
        !ucx_defaults_check_rights(unit, granted, error) || !check_directory(unit, run->cwd, error))
        return NULL;
    return g_steal_pointer(&unit);
}

gboolean ucx_unit_writes(const UcxUnit *unit)
{
    return !g_str_equal(unit->sandbox, "read-only");
}

char *ucx_unit_label(const UcxUnit *unit)
{
    return unit->label ? ucx_text_line(unit->label, MAX_LABEL) : ucx_text_line(unit->prompt, OPENING_WORDS);
}

gboolean ucx_unit_expects_any(const UcxUnit *unit)
{
    return ucx_list_has(unit->expect_files, "1") && !unit->expect_files[1];
}

gboolean ucx_unit_isolated(const UcxUnit *unit)
{
    return g_str_equal(unit->isolation, "worktree") || ucx_unit_direct(unit);
}

gboolean ucx_unit_direct(const UcxUnit *unit)
{
    return g_str_equal(unit->isolation, "direct") && ucx_unit_writes(unit);
}

const char *ucx_unit_lone_isolation(const UcxUnit *unit)
{
    return !ucx_unit_writes(unit)                             ? "none"
           : !unit->apply                                     ? "worktree"
           : g_str_equal(unit->sandbox, "danger-full-access") ? "none"
                                                              : "direct";
}

gboolean ucx_unit_runs_alone(const UcxUnit *unit)
{
    return ucx_unit_writes(unit) && !ucx_unit_isolated(unit) &&
           (ucx_unit_has_check(unit) || unit->only || unit->protect || ucx_unit_expects_any(unit));
}

gboolean ucx_unit_has_check(const UcxUnit *unit)
{
    return unit->verify || unit->hidden_verify;
}

/* Those that say what a check is, and then those that decide how any command of the unit runs. */
enum { OF_CHECKS = 3 };
static const UcxSettingId deciding[] = {
    UCX_SET_VERIFY,  UCX_SET_HIDDEN_VERIFY, UCX_SET_KNOWN_FAILURES, UCX_SET_VERIFY_TIMEOUT, UCX_SET_CWD,
    UCX_SET_SETUP,   UCX_SET_LINK,          UCX_SET_COPY,           UCX_SET_PROFILE,        UCX_SET_SANDBOX,
    UCX_SET_NETWORK, UCX_SET_PORTS,         UCX_SET_PASS_ENV,       UCX_SET_WRITABLE};

char *ucx_unit_checks(const UcxUnit *unit)
{
    return ucx_unit_some(unit, deciding, G_N_ELEMENTS(deciding));
}

char *ucx_unit_conditions(const UcxUnit *unit)
{
    return ucx_unit_some(unit, deciding + OF_CHECKS, G_N_ELEMENTS(deciding) - OF_CHECKS);
}

char *ucx_unit_some(const UcxUnit *unit, const UcxSettingId *ids, gsize count)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    for (gsize i = 0; i < count; i++)
        if (unit->origin[ids[i]] != UCX_FROM_BUILT_IN)
            ucx_json_set(fields, ucx_settings_table[ids[i]].name, ucx_settings_value(unit, ids[i]));
    return ucx_json_print(fields);
}

/* A checkup of this machine: a series of checks, each printed as soon as it is made. */
#pragma once
#include "base/error.h"
#include "settings/settings.h"

typedef enum {
    UCX_HEALTH_OK,
    UCX_HEALTH_SKIPPED, /* it could not be made, or does not apply */
    UCX_HEALTH_WARNING, /* work can go on */
    UCX_HEALTH_FAILED,
} UcxHealth;

typedef struct {
    gboolean brief;              /* a checklist, not JSON lines */
    const UcxSettings *settings; /* the user's defaults, or the built-in ones if those cannot be read */
    const char *scratch;         /* a folder that is removed afterwards */
    const char *reinstall;       /* the cure for a missing or stale file, by the way that this was installed */
    gboolean have_codex;
    guint failures;
} UcxCheckup;

/* Prints one finding. `cure` is NULL if there is nothing to mend. */
void ucx_checkup_note(UcxCheckup *checkup, const char *name, UcxHealth health, const char *cure, const char *format,
                      ...) G_GNUC_PRINTF(5, 6);

/* Our programs and their installed copies, and the state folder. */
void ucx_checkup_programs(UcxCheckup *checkup);
void ucx_checkup_state(UcxCheckup *checkup);

/* Codex's binary, helpers, protocol, login, lanes, quota and sandbox; FALSE if no unit could run. It calls no model. */
gboolean ucx_checkup_codex(UcxCheckup *checkup);

/* One read-only unit on the default model; FALSE if Codex was unavailable. */
gboolean ucx_checkup_round_trip(UcxCheckup *checkup);

/* Claude Code's hooks and skill. */
void ucx_checkup_claude(UcxCheckup *checkup);

/* Makes every check, the round trip unless `quick`, and returns the exit code. */
int ucx_checkup_run(gboolean quick, gboolean brief, GError **error);

/* Says a unit's settings in the terms of Codex's protocol. What is returned belongs to the caller. */
#pragma once
#include "codex/session.h"

/* Where and with what a unit works. It borrows all that it points to. */
typedef struct {
    UcxSession *session;
    const UcxUnit *unit;
    const UcxCodexConfig *profile; /* may be NULL */
    const char *cwd;
    GStrv environment; /* for its commands; the secrets are taken out here */
    const char *docs;  /* the project's instructions; may be NULL */
} UcxPlace;

/* For thread/start, thread/fork and thread/resume alike. `local` is Codex's configuration as seen from `cwd`.
 *
 * A thread started with the right to write marks its project trusted in config.toml, so it starts read-only and gets
 * its rights with each turn. A fork does not, so it has them from the start, which saves Codex reading its
 * configuration again. */
cJSON *ucx_params_thread(const UcxPlace *place, const UcxChoice *choice, const UcxCodexConfig *local, gboolean is_fork);

/* For the thread/start of a parent, which holds only what many units have in common. */
cJSON *ucx_params_parent(const UcxPlace *place, const UcxChoice *choice);

/* The messages that a thread opens with. A parent must have one. */
cJSON *ucx_params_opening(const UcxPlace *place, gboolean for_parent);

/* For turn/start, or for review/start if the unit is a review. `schema` may be NULL. */
cJSON *ucx_params_turn(const UcxPlace *place, const UcxChoice *choice, const char *text, const cJSON *schema,
                       gboolean in_fork);

/* For a command/exec of a shell command with the unit's rights. */
cJSON *ucx_params_command(const UcxPlace *place, const char *command);

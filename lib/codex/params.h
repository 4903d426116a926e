/* Says a unit's settings in the terms of Codex's protocol. What is returned belongs to the caller. */
#pragma once
#include "codex/session.h"
#include "view/view.h"

/* Where and with what a unit works. It borrows all that it points to. */
typedef struct {
    UcxSession *session;
    const UcxUnit *unit;
    const UcxCodexConfig *profile; /* may be NULL */
    const char *cwd;
    GStrv environment;    /* for its commands; the secrets are taken out here */
    const char *docs;     /* the project's instructions; may be NULL */
    gboolean guarded;     /* as for ucx_sandbox_profile */
    const char *executor; /* if there are views, the name of its own, while it has one */
    const char *context;  /* the text of the unit's; may be NULL */
} UcxPlace;

/* The variables that its commands get: with no secret but those of `pass_env`, and as the user's Codex settings say.
 * `local` is as for ucx_params_thread, and NULL is the session's. */
GStrv ucx_params_environment(const UcxPlace *place, const UcxCodexConfig *local);

/* The same for its executor, with some that its commands do not inherit. */
GStrv ucx_params_executor_environment(const UcxPlace *place);

/* The names of the secret ones that they do not get. */
GStrv ucx_params_withheld(const UcxPlace *place);

/* For a view with the unit's rights, which borrows the arguments and has no callbacks yet. */
UcxViewSpec ucx_params_view(const UcxPlace *place, UcxMounts *mounts, const char *const *argv, char **environment);

/* The program and arguments that run a command of ours. */
GStrv ucx_params_shell(const char *command);

/* For thread/start, thread/fork and thread/resume alike. `local` is Codex's configuration as seen from `cwd`.
 *
 * A thread started with the right to write marks its project trusted in config.toml, so it starts read-only and gets
 * its rights with each turn. A fork does not, so it has them from the start, which saves Codex reading its
 * configuration again. */
cJSON *ucx_params_thread(const UcxPlace *place, const UcxChoice *choice, const UcxCodexConfig *local, gboolean is_fork);

/* For the thread/start of a parent, which holds only what many units have in common. */
cJSON *ucx_params_parent(const UcxPlace *place, const UcxChoice *choice, const UcxCodexConfig *local);

/* For thread/inject_items: an array of one developer's message, or of none if `text` is NULL. */
cJSON *ucx_params_items(const char *text);

/* For turn/start, or for review/start if the unit is a review. `schema` may be NULL. */
cJSON *ucx_params_turn(const UcxPlace *place, const UcxChoice *choice, const char *text, const cJSON *schema,
                       gboolean in_fork);

/* Adds the images at those paths to the `params` of a turn/start. */
void ucx_params_add_images(cJSON *params, char *const *paths);

/* For turn/steer. */
cJSON *ucx_params_steer(const char *turn, const char *text);

/* For the thread/settings/update that gives a thread its rights before a review, which takes none. */
cJSON *ucx_params_rights(const UcxPlace *place);

/* For a command/exec of a shell command with the unit's rights. */
cJSON *ucx_params_command(const UcxPlace *place, const char *command);

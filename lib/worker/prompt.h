/* What a worker is told, from the sentences of config/worker/unit.ini. Returned text belongs to the caller. */
#pragma once
#include "rights/limits.h"
#include "schema/schema.h"
#include "settings/unit.h"

/* The project's instructions for work in `cwd`: of each folder from `root` down, its AGENTS.md, or else its
 * CLAUDE.md. NULL if there are none. We load them, and not Codex, because it looks for the root by a .git that the
 * sandbox also makes in subfolders, and because a worktree lacks the ones that are ignored. */
char *ucx_prompt_docs(const UcxLimits *limits, const char *root, const char *cwd);

/* The first turn: the context, the task, and the rules that it will be checked by. `schema` may be NULL. `finds_edits`
 * says that an earlier attempt's are still in the files. */
char *ucx_prompt_task(const UcxUnit *unit, const UcxSchema *schema, gboolean finds_edits);

/* The turn after a failed check; and the first turn of the next model, from the `task` of the first. */
char *ucx_prompt_repair(const char *error, const char *output);
char *ucx_prompt_escalate(const char *task, const char *error, const char *output);

/* The turn after a wait for a rate limit or a quota. */
char *ucx_prompt_continue(void);

/* Why a check did not find the ignored files `names`. */
char *ucx_prompt_ignored(const char *names);

/* What the earlier attempts of a run have finished, found by content. */
#pragma once
#include "protocol/result.h"
#include "settings/unit.h"

typedef struct UcxReuse UcxReuse;

/* Names what decides a unit's answer. The run's model, checks, rights and isolation are left out, so that a resume
 * can change them for the unfinished units alone. `follows` says which executions it builds on. The caller frees it. */
char *ucx_reuse_hash(const UcxReuse *reuse, const char *cwd, const UcxUnit *unit, const char *follows);

/* With a NULL `dir` there is nothing to reuse. */
UcxReuse *ucx_reuse_load(const char *dir, GError **error);
void ucx_reuse_free(UcxReuse *reuse);

/* The highest N that a unit's directory has. */
gint64 ucx_reuse_last(const UcxReuse *reuse);

/* Lane -> model, as the run resolved them. It belongs to `reuse`, and the caller may add to it. */
GHashTable *ucx_reuse_pins(UcxReuse *reuse);

/* Finds a passing execution with that hash, the one that had that id first, and gives each out only once. It returns
 * the N of its directory and fills a zeroed `result`, or returns 0. A pass that a crash kept out of the journal
 * counts too, and so does a failure that the user has landed all the same. */
gint64 ucx_reuse_take(UcxReuse *reuse, const char *hash, const char *id, UcxResult *result);

/* The N of the latest execution of that unit that failed and left its edits in the user's tree, or 0. */
gint64 ucx_reuse_edited(const UcxReuse *reuse, const char *hash, const char *id);

/* The N of the latest execution of that unit that has left something to go on from, and did not pass; or 0. */
gint64 ucx_reuse_prior(const UcxReuse *reuse, const char *hash, const char *id);

gboolean ucx_reuse_was_held(const UcxReuse *reuse, gint64 n);

/* Fills a zeroed `result` if the unit directory holds a passing one. */
gboolean ucx_reuse_passed(const char *unit_dir, UcxResult *result);

/* The set of the ids under which a unit has passed. The caller unrefs it, before `reuse` is freed. */
GHashTable *ucx_reuse_passed_ids(const UcxReuse *reuse);

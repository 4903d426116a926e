/* What a worker is told, from the sentences of config/worker/unit.ini. Returned text belongs to the caller. */
#pragma once
#include "schema/schema.h"
#include "settings/unit.h"
#include "tree/change.h"

/* What a unit is given beside its settings. Each may be NULL or FALSE. */
typedef struct {
    const UcxSchema *schema;
    char *const *known;   /* the tests that fail already, and may go on failing */
    gboolean finds_edits; /* an earlier attempt's are still in the files */
    gboolean no_note;
} UcxPromptFacts;

/* The text of its `context`, or NULL. */
char *ucx_prompt_context(const UcxUnit *unit);

/* The first turn: the task, and the rules that it will be checked by. */
char *ucx_prompt_task(const UcxUnit *unit, const UcxPromptFacts *facts);

/* The turn or the paragraph `key`, as it is, or about a failure whose `output` may be NULL. */
char *ucx_prompt_sentence(const char *key);
char *ucx_prompt_failure(const char *key, const char *error, const char *output);

/* Where `change`, which may be NULL, has conflict markers, with the lines between them. */
char *ucx_prompt_clashes(const UcxChange *change);

/* Why a check did not find the ignored files `names`. */
char *ucx_prompt_ignored(const char *names);

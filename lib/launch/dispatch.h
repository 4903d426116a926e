/* Sends units and brings each answer back to whoever asked. One serves a whole run, however many graphs and votes
 * are under way in it, and it knows nothing of how the units travel. */
#pragma once
#include "protocol/result.h"
#include "settings/settings.h"

typedef struct UcxDispatch UcxDispatch;

/* Must not report the unit's result before it returns. */
typedef void (*UcxSendFunc)(const cJSON *fields, gpointer data);

/* `answer` is the whole answer: the validated value if the unit has a schema, else a string; NULL unless the unit is
 * ok. Both live until the callback returns. */
typedef void (*UcxAnswerFunc)(const UcxResult *result, const cJSON *answer, gpointer data);

UcxDispatch *ucx_dispatch_new(UcxSendFunc send, gpointer data);

/* Also frees the work that is still under way, without calling it back. Not to be called from a callback. */
void ucx_dispatch_free(UcxDispatch *dispatch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxDispatch, ucx_dispatch_free)

/* `fields` has an `id` that is new to the run, and a `schema` of its own if the answer is JSON. */
void ucx_dispatch_send(UcxDispatch *dispatch, const cJSON *fields, UcxAnswerFunc on_answer, gpointer data);

/* Reports a result. FALSE if the unit was not sent through `dispatch`. */
gboolean ucx_dispatch_result(UcxDispatch *dispatch, const UcxResult *result);

/* Gives `work` to the dispatch, which frees it at ucx_dispatch_drop or with itself. */
void ucx_dispatch_adopt(UcxDispatch *dispatch, gpointer work, GDestroyNotify free_work);
void ucx_dispatch_drop(UcxDispatch *dispatch, gpointer work);

/* A copy of `fields`, which may be NULL, as the unit `prefix` + `name` with that prompt. Its `key` holds `name` alone,
 * so a resumed run matches it whatever the prefix. An id that would be too long ends in a hash. The caller frees it. */
cJSON *ucx_dispatch_unit(const cJSON *fields, const char *prefix, const char *name, const char *prompt);

/* Gives a unit that field unless it has it. */
void ucx_dispatch_default(cJSON *unit, const char *name, const char *value);

/* The run's --verify is for the units that edit, so a unit that makes itself read-only goes without. */
void ucx_dispatch_spare_reader(cJSON *unit, const UcxSettings *run);

/* Fails with UCX_EXIT_USAGE if `units` are more than the run may have. The message is `what`, then the number. */
gboolean ucx_dispatch_check_room(const UcxSettings *run, gint64 units, const char *what, GError **error);

/* "ID: what went wrong", for a result that is not ok. The caller frees it. */
char *ucx_dispatch_failure(const UcxResult *result);

/* The bare threads that a batch's units are forked from. Ephemeral forks of one parent share its prompt-cache key and
 * a byte-identical prefix. A parent must be persisted, so each is deleted afterwards. */
#pragma once
#include "codex/rpc.h"

typedef struct UcxParents UcxParents;

/* Their ids are listed in a file in `dir`; any that a crash left there are deleted now. */
UcxParents *ucx_parents_new(UcxRpc *server, const char *dir);

/* Deletes them, waiting a moment for the server. */
void ucx_parents_free(UcxParents *parents);

/* Asks for them to be deleted, for a process that is about to exit without running its main loop again. */
void ucx_parents_abandon(UcxParents *parents);

/* Exactly one of `id` and `refusal` is set. */
typedef void (*UcxParentFunc)(const char *id, const char *refusal, gpointer data);

/* Calls `func`, now or later, with the parent that has these thread/start `params` and opens with these `items`. */
void ucx_parents_get(UcxParents *parents, const cJSON *params, const cJSON *items, UcxParentFunc func, gpointer data);

/* Makes no more callbacks with `data`. */
void ucx_parents_forget(UcxParents *parents, gpointer data);

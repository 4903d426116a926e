/* One conversation with a model: opened at its first turn, and closed with all its commands when freed. */
#pragma once
#include "codex/fork_parent.h"
#include "codex/params.h"
#include "codex/turn_error.h"

/* How a turn ended. With neither an answer nor a fault, it was interrupted. It lives until the callback returns. */
typedef struct {
    const char *answer;
    const UcxFault *fault; /* `passing` only if Codex has not already retried */
} UcxTurnEnd;

/* All that it points to must outlive the thread. */
typedef struct {
    const UcxPlace *place;
    const UcxChoice *choice;
    UcxParents *parents;                                    /* NULL: a thread of its own rather than a fork */
    const char *resume;                                     /* the id of a kept thread to continue; may be NULL */
    void (*on_usage)(const UcxUsage *usage, gpointer data); /* of one reply */
    void (*on_item)(const cJSON *item, gpointer data);      /* a command, an edit, a search... */
    void (*on_end)(const UcxTurnEnd *end, gpointer data);   /* once a turn, when its commands have ended too */
    gpointer data;
    const cJSON
        *history; /* items of the Responses API that a new thread is to find before its first turn; may be NULL */
} UcxThreadSpec;

typedef struct UcxThread UcxThread;

UcxThread *ucx_thread_new(const UcxThreadSpec *spec);
void ucx_thread_free(UcxThread *thread);

/* NULL until it is open. */
const char *ucx_thread_id(const UcxThread *thread);

/* Starts a turn. `schema` may be NULL, and must outlive the turn. */
void ucx_thread_turn(UcxThread *thread, const char *text, const cJSON *schema);

/* Ends the turn soon, if there is one. It may still end with an answer that was on its way. */
void ucx_thread_interrupt(UcxThread *thread);

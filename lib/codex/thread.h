/* One conversation with a model: opened at its first turn, and closed with all its commands when freed. */
#pragma once
#include "codex/fork_parent.h"
#include "codex/params.h"
#include "codex/turn_error.h"

/* How a turn ended. With neither an answer nor a fault, it was interrupted. It lives until the callback returns. */
typedef struct {
    const char *answer;
    const UcxFault *fault; /* `passing` only if Codex has not already retried */
    const char *unheard;   /* what ucx_thread_steer was given too late for this turn, a paragraph each; or NULL */
    const char *model;     /* the one that the service put in place of the chosen one; or NULL */
    const char *tier;      /* the thread's, if it costs more than the standard one; or NULL */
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
    /* Items of the Responses API that a new thread is to find before its first turn; may be NULL. */
    const cJSON *history;
    /* Called during a turn with each item as it starts, and with NULL at any other sign of life, which can be many
     * times a second. It may be NULL, and must not free the thread. */
    void (*on_activity)(const cJSON *started_item, gpointer data);
} UcxThreadSpec;

typedef struct UcxThread UcxThread;

UcxThread *ucx_thread_new(const UcxThreadSpec *spec);
void ucx_thread_free(UcxThread *thread);

/* NULL until it is open. */
const char *ucx_thread_id(const UcxThread *thread);

/* Starts a turn. `schema` may be NULL, and must outlive the turn. */
void ucx_thread_turn(UcxThread *thread, const char *text, const cJSON *schema);

/* Has the model read `text` at its next request in the turn under way, without stopping a command. If it never does,
 * the text comes back as `unheard`. Between turns it joins the next turn's text, and is lost if there is none. */
void ucx_thread_steer(UcxThread *thread, const char *text);

/* Ends the turn soon, if there is one. It may still end with an answer that was on its way. */
void ucx_thread_interrupt(UcxThread *thread);

/* What was said to a thread during a turn, kept until the model has replied with it in sight. Codex accepts text that
 * it then drops if the turn fails or is interrupted, so its acceptance proves nothing. */
#pragma once
#include <glib.h>

/* It starts zeroed. Each text moves from one queue to the next. */
typedef struct {
    GQueue unsent, sent, recorded;
} UcxSteering;

void ucx_steering_add(UcxSteering *steering, const char *text);

/* The next text to give to Codex, which now counts as sent; NULL if there is none. It stays ours. */
const char *ucx_steering_next(UcxSteering *steering);

/* `text` followed by all that is unsent, for a turn that is about to start. The caller frees it. */
char *ucx_steering_append(UcxSteering *steering, const char *text);

/* Codex has put a user's message with this text, which may be NULL, in the conversation. */
void ucx_steering_recorded(UcxSteering *steering, const char *text);

/* The model has begun a reply to the conversation as it stands. */
void ucx_steering_replied(UcxSteering *steering);

/* Empties it, and returns what was not heard, a paragraph each, or NULL. The caller frees it. */
char *ucx_steering_take(UcxSteering *steering);

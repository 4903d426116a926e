/* When to stop asking for more: the count of rounds, of dry ones in a row, and the items seen so far. It sends
 * nothing; the caller runs each round and says how it came out. */
#pragma once
#include "base/json.h"

#define UCX_DEFAULT_DRY_ROUNDS 2
#define UCX_DEFAULT_MAX_ROUNDS 10

typedef struct {
    gint64 dry_rounds, max_rounds;
    gboolean dedupe;
    gint64 round; /* the next one, from 0 */
    gint64 dry;   /* how many in a row were dry */
    cJSON *seen;  /* an array of the keys, oldest first */
    GHashTable *index;
} UcxRounds;

UcxRounds *ucx_rounds_new(gint64 dry_rounds, gint64 max_rounds, gboolean dedupe);
void ucx_rounds_free(UcxRounds *rounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxRounds, ucx_rounds_free)

/* Whether another round is due. */
gboolean ucx_rounds_more(const UcxRounds *rounds);

/* The standard rule: a round is dry if it failed (`answer` is NULL), said nothing, has an empty `findings` or, when
 * deduplicating, has only items seen before. It notes the new items. */
gboolean ucx_rounds_is_dry(UcxRounds *rounds, const cJSON *answer);

/* Counts a round. */
void ucx_rounds_count(UcxRounds *rounds, gboolean dry);

/* The parts of that rule, for a caller that replaces one of them. */

/* The first array among the answer's `findings`, `claims` and `sources`, or NULL. It belongs to `answer`. */
const cJSON *ucx_rounds_items(const cJSON *answer);

/* What makes two of `items`, which may be NULL, the same. The caller frees it. */
char *ucx_rounds_key(const cJSON *item, const cJSON *items);

/* Notes a key, and returns whether it is new. */
gboolean ucx_rounds_see(UcxRounds *rounds, const char *key);

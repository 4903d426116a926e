/* Where a run's units come from: a file, a user's pipe, or a front end; and its control FIFO. */
#pragma once
#include "run/state.h"

/* Checks a whole task list and returns its entries, yet to be let in. Errors name `name` and the line. */
GPtrArray *ucx_feed_whole(UcxRun *run, const char *bytes, gsize length, const char *name, GError **error);

/* Saves those units for a resume; and lets them in, which ends the input. If they are `saved` ones of a stream
 * that was not all kept, one more result says so. */
gboolean ucx_feed_save(UcxRun *run, GPtrArray *entries, GError **error);
void ucx_feed_let_in(UcxRun *run, GPtrArray *entries, gboolean saved);

typedef struct UcxFeed UcxFeed;

/* Takes units from a user's pipe as they come. `fd` stays the caller's. */
UcxFeed *ucx_feed_stream(UcxRun *run, int fd, const char *name);

/* Takes `ucx-job cancel` from the run's FIFO. */
UcxFeed *ucx_feed_control(UcxRun *run);

void ucx_feed_free(UcxFeed *feed);

/* One line from a front end, which may be NULL for one that is not JSON; and the end of its pipe, either way. */
void ucx_feed_order(UcxRun *run, const cJSON *json);
void ucx_feed_parent_gone(const GError *error, gpointer run);

/* Claude's own tokens in a session, measured from the transcripts that Claude Code keeps. */
#pragma once
#include "store/stats.h"

/* Adds to `sums` the tokens of the replies since `since` (ms since the epoch) in the sessions whose id starts with
 * `session`, in a lane for each model whose `effort` is "main" or "subagents" and whose `tried` counts replies. Cache
 * writes count as fresh input. FALSE if there is no such transcript. */
gboolean ucx_transcript_sum(UcxStats *sums, const char *session, gint64 since);

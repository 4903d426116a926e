/* Build tools tell from a file's time whether their output is stale, and a worktree keeps that output between units.
 * These keep the times from misleading them. `root` is the worktree, and each does what it can. */
#pragma once
#include "tree/listing.h"

/* Dates now the files that a worker put in place with an older time, as `mv` and `cp -p` do. The listings are those of
 * the worktree before and after its work, which began at `started`, in microseconds. */
void ucx_fresh_after_work(int root, const UcxListing *before, const UcxListing *after, gint64 started);

/* What a check regenerated is new once it has been put back. If it left other files than the worker's, `checked` and
 * not `work`, dates now those that only the worker changed since `start`. */
void ucx_fresh_after_check(int root, const UcxListing *start, const UcxListing *work, const UcxListing *checked);

/* Copies of the user's build output are new files. Dates now those of `files` that are, in the user's tree, no older
 * than the `oldest` original, in nanoseconds. */
void ucx_fresh_after_copies(int root, const UcxListing *files, gint64 oldest);

/* Build tools tell from a file's time whether their output is stale, and a worktree keeps that output between units.
 * These keep the times from misleading them. `root` is the worktree, and each does what it can. */
#pragma once
#include "tree/listing.h"

/* Dates now the files that a worker put in place with an older time, as `mv` and `cp -p` do. The listings are those of
 * the worktree before and after its work, which began at `started`, in microseconds. */
void ucx_mtimes_after_work(int root, const UcxListing *before, const UcxListing *after, gint64 started);

/* What a check regenerated looks up to date once its old version has been put back. The worktree went from `work` to
 * `checked`, and has just been reset to `files`: dates now those that were no older than such a version. */
void ucx_mtimes_after_reset(int root, const UcxListing *work, const UcxListing *checked, const UcxListing *files);

/* Copies of the user's build output are new files. Dates now those of `files` that are, in the user's tree, no older
 * than the `oldest` original, in nanoseconds; G_MAXINT64 if nothing was copied. */
void ucx_mtimes_after_copies(int root, const UcxListing *files, gint64 oldest);

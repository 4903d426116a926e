/* Compares and merges texts by lines where git's merge gives up: at changes that touch. */
#pragma once
#include "tree/disk.h"

typedef enum {
    UCX_JOIN_BLOCKS, /* lines that both add at one place are kept: those of `ours`, then those of `theirs` */
    UCX_JOIN_LIST,   /* the same, and what both additions begin with, such as a heading, is kept once */
    UCX_JOIN_UNDO,   /* changes may touch, as long as they are to different lines */
} UcxJoin;

/* NULL is a conflict. No file counts as an empty one. The caller unrefs it. */
GBytes *ucx_lines_join(const UcxVersion *base, const UcxVersion *ours, const UcxVersion *theirs, UcxJoin how);

/* What a file shows of an edit. */
typedef enum {
    UCX_TRACE_OUT,     /* the places that it changed are as they were before it */
    UCX_TRACE_UNCLEAR, /* they hold something else: it was edited further, or replaced by other work */
    UCX_TRACE_IN,
} UcxTrace;

UcxTrace ucx_lines_trace(const UcxVersion *before, const UcxVersion *after, const UcxVersion *present);

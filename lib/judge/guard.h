/* What a patch does to the tests and the runner that judge it, by config/judge/. Any thread may call these. */
#pragma once
#include "judge/runners.h"
#include "tree/change.h"

typedef struct {
    const UcxChange *change; /* the unit's own, with paths from the tree's root */
    const char *folder;      /* the unit's cwd from the root, with its slash; "" for the root */
    char *const *commands;   /* its checks */
    char *const *allowed;    /* globs from `folder`: files that it may change as it likes; may be NULL */
    gboolean allows_all;     /* so may it any: only `tests_alone` is then looked for */
    char *const *first;      /* in a repair, the paths that its first answer had changed; else NULL */
} UcxGuardSpec;

typedef struct UcxGuardNotes UcxGuardNotes;

/* `g_auto(UcxGuard) guard = {0}` frees it. The two changes start where the unit's does. */
typedef struct {
    char *weakened;         /* one line, if the patch shows that by itself; else NULL */
    UcxChange *originals;   /* the patch with what judges it left as it was; NULL if that need not be tried */
    UcxChange *tests_alone; /* the patch's new tests without the rest of it; NULL if it has none, or nothing else */
    UcxGuardNotes *notes;
} UcxGuard;

void ucx_guard_clear(UcxGuard *guard);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxGuard, ucx_guard_clear)

/* Fills a zeroed guard. It keeps nothing of `spec`. */
void ucx_guard_read(UcxGuard *guard, const UcxGuardSpec *spec);

/* How one check came out on one tree. With no `report` it was not tried there, as in place. */
typedef struct {
    gboolean passed;
    const UcxTestReport *report;
} UcxGuardRun;

typedef enum {
    UCX_GUARD_PASSED,
    UCX_GUARD_HELD,     /* it passes only by its own expectations, which may be right */
    UCX_GUARD_WEAKENED, /* to be repaired */
} UcxGuardRuling;

/* Rules on a patch that has passed a check. Unless it passes here too, `*why` is one line of at most 300 bytes, and for
 * one that is held `*lines` has the first few changed lines, as "PATH:LINE: -old" and "PATH:LINE: +new". The caller
 * frees both. */
UcxGuardRuling ucx_guard_rule(const UcxGuard *guard, UcxGuardRun base, UcxGuardRun patched, UcxGuardRun originals,
                              char **why, GStrv *lines);

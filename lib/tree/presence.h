/* Whether a change that landed is still in the tree. DIR/landed says what was written; the files say what is left of it
 * after a stash, a reset or further edits, and git is asked where they leave a doubt. */
#pragma once
#include "tree/change_file.h"
#include "tree/line_merge.h"
#include "tree/spelling.h"
#include "tree/tree.h"

/* `g_auto(UcxPresence) presence = {0}` frees it. */
typedef struct {
    UcxLanding landing; /* the unit's own, or that of the unit that carried it; zero if there was none */
    UcxChange *in;      /* its edits that are in the tree, be they edited further or committed; never NULL */
    gboolean whole;     /* that is all of them */
} UcxPresence;

void ucx_presence_clear(UcxPresence *presence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxPresence, ucx_presence_clear)

/* Fills a zeroed one. Work whose lines now hold something else counts as edited further, unless its edit is in `gone`,
 * which may be NULL. */
void ucx_presence_read(UcxPresence *presence, const UcxTree *tree, const char *dir, const UcxChange *gone);

/* Fills a zeroed `landing` with what DIR/landed holds, or with the change of an in-place unit that was not undone. */
gboolean ucx_presence_record(UcxLanding *landing, const char *dir);

/* The file at the edit's path, where a folder or another spelling is none; and what that shows of the edit. */
UcxVersion ucx_presence_file(int root, UcxTwins *twins, const char *path);
UcxTrace ucx_presence_trace(const UcxEdit *edit, const UcxVersion *present);

/* A new change, without the paths that never land: one made in place may hold Claude Code's edits to its settings. */
UcxChange *ucx_presence_landable(const UcxChange *change);

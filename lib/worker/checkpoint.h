/* How far a unit had got when its files were last captured, so that another attempt can go on from there. With the
 * change and the events beside it, it is all that one needs. These calls block. */
#pragma once
#include "base/json.h"
#include "protocol/result.h"
#include "tree/change.h"

/* DIR/checkpoint. `g_auto(UcxCheckpoint) point = {0}` frees it. */
typedef struct {
    char *answer;  /* NULL if its last turn was cut off */
    char *note;    /* the one that it has been told */
    char *unheard; /* a steer that it ended without */
    char *thread;  /* if Codex keeps it */
    char *model;   /* the first of its plan */
    gint64 choice;
    GStrv first;      /* the paths that its first answer had changed */
    gboolean judged;  /* there has been such an answer */
    gboolean clashed; /* it has been given conflict markers */
    gint64 from, to;  /* the bytes of its events that are of its thread */

    /* Why the landing queue sent it back, as the worker is to be told. */
    char *setback, *output;
    char *gate;    /* the check that did, which judges it from then on too */
    GStrv settled; /* the paths that it had changed by then */
} UcxCheckpoint;
void ucx_checkpoint_clear(UcxCheckpoint *point);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxCheckpoint, ucx_checkpoint_clear)

void ucx_checkpoint_copy(UcxCheckpoint *to, const UcxCheckpoint *from);

/* Fills a zeroed one, if there is one. */
void ucx_checkpoint_load(UcxCheckpoint *point, const char *dir);
gboolean ucx_checkpoint_save(const UcxCheckpoint *point, const char *dir, GError **error);

/* Has the next turn start a conversation of its own, whose events follow those that `dir` has. */
void ucx_checkpoint_drop_thread(UcxCheckpoint *point, const char *dir);

/* Fills a zeroed one from the attempt in `prior`, less what is not worth going on from, and gives `dir`, which may be
 * the same, its events. */
gboolean ucx_checkpoint_adopt(UcxCheckpoint *point, const char *prior, const char *dir, GError **error);

/* Work that may come to less than the patch that a unit has is kept as a draft, in a folder of its directory. */
#define UCX_DRAFT "draft"

/* Where the latest checkpoint of the unit directory `dir` is: there, or in its draft. The caller frees it. */
char *ucx_checkpoint_folder(const char *dir);

/* Adds a steer to that checkpoint, if there is one. */
gboolean ucx_checkpoint_keep_steer(const char *dir, const char *text, GError **error);

/* Copies the checkpoint and the change that goes with it; and the same for a unit's directory, with its draft. */
gboolean ucx_checkpoint_publish(const char *from, const char *to, GError **error);
gboolean ucx_checkpoint_inherit(const char *from, const char *to, GError **error);

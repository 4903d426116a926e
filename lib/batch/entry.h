/* An entry of a run: making one, asking about it, and journalling for it. */
#pragma once
#include "batch/run.h"

/* A new entry is registered under `id`, or a free one like it, and does nothing until it is let in. The run owns it. */
UcxEntry *ucx_entry_new(UcxRun *run, UcxOrderKind kind, const char *id);
void ucx_entry_free(UcxEntry *entry);

/* Frees what one that is done has no use for. */
void ucx_entry_shrink(UcxEntry *entry);

/* `id` may be NULL. */
UcxEntry *ucx_entry_find(const UcxRun *run, const char *id);

/* `wanted`, with a number if an entry has it. The caller frees it. */
char *ucx_entry_free_id(const UcxRun *run, const char *wanted);

/* Its fields over the run's settings. The caller frees it. */
UcxUnit *ucx_entry_unit(const UcxEntry *entry, GError **error);

/* Settles what depends on the run and on the units that it follows, whose changes it must find and may carry. */
void ucx_entry_choose_isolation(const UcxEntry *entry, UcxUnit *unit);

gboolean ucx_entry_is_called(const UcxEntry *entry, const char *name); /* by its id, label or item */
gboolean ucx_entry_is_working(const UcxEntry *entry);                  /* running or parked */
gboolean ucx_entry_stands_apart(const UcxEntry *entry);                /* a follower finds its change in its patch */

/* It has landed, so later ones are not to break its checks. */
void ucx_entry_uphold(const UcxEntry *entry);

/* The event gets its id, its `n` and `running`. */
void ucx_entry_record(UcxEntry *entry, UcxEvent event);

/* `text` is a literal, and is journalled once however often the entry is tried. */
void ucx_entry_record_wait(UcxEntry *entry, const char *text);

/* Journals that it is queued. */
void ucx_entry_announce(UcxEntry *entry);

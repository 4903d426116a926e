/* What a unit's directory keeps so that its change can be landed, undone and built on. Landing and undoing need
 * nothing else, so they outlast the tree's own state. */
#pragma once
#include "base/file.h"
#include "protocol/result.h"
#include "tree/change.h"

/* As a UcxLanding: new ignored files, which land with the change where there is room. */
#define UCX_FILE_IGNORED "ignored"

/* DIR/change. `g_auto(UcxChangeFile) kept = {0}` frees one that was loaded. */
typedef struct {
    char *root;
    gboolean in_place;
    char *base, *left; /* the listings that its chain started from, and that it left */
    GStrv ancestors;   /* the directories of the units that it follows, the nearest first */
    UcxChange *whole;  /* from `base` to `left` */
    UcxChange *own;
} UcxChangeFile;

void ucx_change_file_clear(UcxChangeFile *kept);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxChangeFile, ucx_change_file_clear)

/* Fills a zeroed one. FALSE if there is none. */
gboolean ucx_change_file_load(UcxChangeFile *kept, const char *dir);
gboolean ucx_change_file_save(const UcxChangeFile *kept, const char *dir, GError **error);

/* One landing or undo: the tree's intent while it is under way, then DIR/landed. */
typedef struct {
    char *dir; /* of the unit that did it, which for a carried ancestor is not its own; "" for a bare patch */
    gboolean undo;
    gint64 time;
    GStrv carried;
    GStrv empty;     /* the empty folders that it filled or replaced, which undoing restores */
    UcxChange *done; /* from the user's files as they were to the merged ones */
} UcxLanding;

void ucx_landing_clear(UcxLanding *landing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxLanding, ucx_landing_clear)

gboolean ucx_landing_load(UcxLanding *landing, const char *dir, const char *name);
gboolean ucx_landing_save(const UcxLanding *landing, const char *dir, const char *name, GError **error);

/* DIR/NAME as a tuple of that type which starts with the format's version, or NULL. The caller unrefs it. */
GVariant *ucx_change_file_get(const char *dir, const char *name, const char *type);
gboolean ucx_change_file_put(GVariant *floating, const char *dir, const char *name, UcxWrite how, GError **error);

/* Removes DIR/NAME if it is there. */
void ucx_change_file_remove(const char *dir, const char *name);

/* How the user has told git to merge a file. A driver runs outside the sandbox, so nothing that a patch can write has a
 * say: attributes come from the index and from outside the tree, and so do settings and programs. */
#pragma once
#include "tree/change.h"
#include "tree/tree.h"

typedef enum {
    UCX_DRIVER_TEXT,
    UCX_DRIVER_UNION,
    UCX_DRIVER_BINARY, /* it is never merged */
    UCX_DRIVER_COMMAND,
} UcxMergeDriverKind;

/* `g_auto(UcxMergeDriver) driver = {0}` frees it. */
typedef struct {
    UcxMergeDriverKind kind;
    char *command;
} UcxMergeDriver;

void ucx_merge_driver_clear(UcxMergeDriver *driver);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxMergeDriver, ucx_merge_driver_clear)

/* Whether some attributes file seems to say how to merge `path`. It starts no process. */
gboolean ucx_merge_driver_is_likely(const UcxTree *tree, const char *path);

/* Asks git, and fills a zeroed `driver`. One that is not defined, or not safe to run, is the usual merge of text. */
void ucx_merge_driver_find(UcxMergeDriver *driver, const UcxTree *tree, const char *path);

/* Runs its command in an empty folder, for ten seconds at most. NULL is a conflict. The caller unrefs it. */
GBytes *ucx_merge_driver_run(const UcxMergeDriver *driver, const UcxTree *tree, const UcxEdit *edit,
                             const UcxVersion *present);

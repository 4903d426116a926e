/* Where a piece of work began: the branch, the commit, and any rebase or the like that was under way. It is read from
 * the repository's files, and git is asked only once HEAD has moved elsewhere, or of a reftable. */
#pragma once
#include "tree/tree.h"

#define UCX_FILE_ORIGIN "origin"

/* Writes DIR/origin for the tree as it is now. */
gboolean ucx_origin_record(const UcxTree *tree, const char *dir, GError **error);

/* The commit that DIR/origin names, or NULL. The caller frees it. */
char *ucx_origin_commit(const char *dir);

/* Fails with UCX_TREE_ELSEWHERE if the tree has left the place that DIR/origin names. With none, any place will do. */
gboolean ucx_origin_check(const UcxTree *tree, const char *dir, GError **error);

/* Whether `message`, which may be NULL, is that of such a failure. */
gboolean ucx_origin_refused(const char *message);

/* Whether the tree has left that place, or git has reset or stashed it since. */
gboolean ucx_origin_is_upset(const UcxTree *tree, const char *dir);

/* Whether `root` is no longer the folder that the unit of `dir` began in. */
gboolean ucx_origin_has_left(const char *dir, const char *root);

/* Whether the unit of `dir`, which ran on the tree at `root`, is this tree's, if need be under a new name. With
 * `chosen`, the user has said that it is, and it is enough that `root` is gone. */
gboolean ucx_origin_is_of(const UcxTree *tree, const char *dir, const char *root, gboolean chosen);

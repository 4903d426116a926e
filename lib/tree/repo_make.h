/* Repositories of ours: an empty one, and those that stand in for the user's in a copy or a view. */
#pragma once
#include "tree/repo.h"

/* Makes `gitdir`, which must not exist, a repository that shows the HEAD, references, index and settings of `repo` and
 * reads its objects. Whatever is written there stays there. `cache` is a folder that filters may write. */
gboolean ucx_repo_mirror(const UcxRepo *repo, const char *gitdir, const char *cache, GError **error);

/* Fills a layer that, laid over the folder `over` in which `repo` keeps its files, holds its HEAD, branch and index as
 * they are now. */
gboolean ucx_repo_pin(const UcxRepo *repo, const char *over, const char *layer, GError **error);

/* Makes `gitdir` an empty repository. */
gboolean ucx_repo_create(const char *gitdir, gboolean sha256, GError **error);

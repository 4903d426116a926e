/* What we need to know of a git repository. The git program is asked, since it alone reads every kind of index and of
 * reference; it is kept from running any program that the repository names, and from writing there. */
#pragma once
#include "base/child.h"
#include "tree/listing.h"

typedef struct {
    char *gitdir, *common; /* its own folder, and the one that it shares with its linked worktrees */
    gboolean sha256;
    GBytes *excludes; /* the user's global ignore rules, then the repository's own */
    char *attributes; /* likewise its attributes, but for those in its tree */
    UcxListing *tracked;
    UcxStamp index;
} UcxRepo;

/* The repository whose top is the folder `dir`, or NULL if it is none's. Counted: release it with ucx_repo_unref. */
UcxRepo *ucx_repo_open(const char *dir);
void ucx_repo_unref(gpointer repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxRepo, ucx_repo_unref)

/* Brings `tracked` up to date with the index, with `prefix` before each path. One thread at a time may call it and
 * use `tracked`. Hashes are zero unless they are SHA-1. A submodule's path ends in a slash. */
gboolean ucx_repo_refresh(UcxRepo *repo, const char *prefix, GError **error);

/* Runs git on the repository `gitdir` in the folder `cwd`, as ucx_child_run does. */
gboolean ucx_repo_git(const char *gitdir, const char *cwd, const char *const *args, const GString *input,
                      UcxCapture *capture, GError **error);

/* What git prints, without the last newline; NULL if it fails. It runs in the repository's own folder. */
char *ucx_repo_ask(const UcxRepo *repo, const char *const *args);

/* DIR/NAME, or NULL if it is no plain file: reading a FIFO would never end. `length` may be NULL. */
char *ucx_repo_read(const char *dir, const char *name, gsize *length);

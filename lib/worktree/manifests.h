/* The files that say what a project depends on, by config/worktree/manifests.ini. The caller frees what is returned. */
#pragma once
#include "tree/listing.h"

/* A name that stays the same while `setup`, the folder that it runs in and the manifests among `files` do. */
char *ucx_manifests_key(const UcxListing *files, const char *setup, const char *folder);

/* "FILE changed; run: COMMAND" for the first manifest that differs, or NULL. `setup`, if set, is that command. */
char *ucx_manifests_advice(const UcxListing *before, const UcxListing *after, const char *setup);

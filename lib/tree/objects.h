/* A tree's private store of file contents and listings, as git objects of raw bytes: no filter and no line-end
 * conversion applies. It also reads, and never writes, the user's objects. Any thread may use it. */
#pragma once
#include "tree/listing.h"

typedef struct UcxObjects UcxObjects;

/* Keeps its own in the folder `dir`. `users` is the user's objects folder, or NULL. */
UcxObjects *ucx_objects_open(const char *dir, const char *users, GError **error);
void ucx_objects_free(UcxObjects *objects);

/* Whether it can read the user's objects. */
gboolean ucx_objects_can_borrow(const UcxObjects *objects);

git_oid ucx_objects_hash(GBytes *bytes);
gboolean ucx_objects_put(UcxObjects *objects, GBytes *bytes, git_oid *id, GError **error);
gboolean ucx_objects_has(UcxObjects *objects, const git_oid *id);

/* The caller unrefs it. */
GBytes *ucx_objects_get(UcxObjects *objects, const git_oid *id, GError **error);

/* Stores a listing, sharing the folders that earlier ones have, and returns its name. The caller frees it. */
char *ucx_objects_put_listing(UcxObjects *objects, const UcxListing *listing, GError **error);

/* NULL if it, or the bytes of any file in it, are gone. The files that `present` also has are not looked for. */
UcxListing *ucx_objects_get_listing(UcxObjects *objects, const char *name, const UcxListing *present);

/* If a read has failed since the last call, removes the objects that a power cut left empty and returns TRUE: then no
 * earlier listing is sure to have its bytes. */
gboolean ucx_objects_mend(UcxObjects *objects);

/* Removes what is empty, and what `wanted` does not hold and was last stored before `cutoff`, in seconds since the
 * epoch. Unless that is 0, no other process may be using the store. */
void ucx_objects_sweep(UcxObjects *objects, const UcxListing *wanted, gint64 cutoff);

/* Sets `error` to `what` and libgit2's last message, and returns FALSE. */
gboolean ucx_fail_git(GError **error, const char *what);

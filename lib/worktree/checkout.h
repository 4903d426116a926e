/* Brings a folder of ours from one listing to another, touching only what differs. Each file gets the time that its
 * entry's stamp has, which is the user's, so that build tools judge output as they do there. With no stamp it is new.
 */
#pragma once
#include "tree/internal.h"

/* Further modes: an empty folder, and an overlay's whiteout. An opaque entry becomes a link to the user's file. */
enum { UCX_MODE_FOLDER = 0040000, UCX_MODE_GONE = 0020000 };

typedef struct {
    UcxTree *tree;
    const char *dir; /* it is made */

    /* May change a file before it is written, or clear it to leave it out. Any thread may call it. May be NULL. */
    void (*disguise)(UcxVersion *version, const UcxFileEntry *entry, gpointer data);
    gpointer data;
} UcxCheckout;

/* `have` is what the folder holds, and may be NULL. Returns a new listing of what it then holds, with their stamps. */
UcxListing *ucx_checkout(const UcxCheckout *checkout, const UcxListing *have, const UcxListing *want, GError **error);

/* Whether a file that was checked out as `have`, which may be NULL, can stand for `want`. */
gboolean ucx_checkout_serves(const UcxFileEntry *have, const UcxFileEntry *want);

/* The lowest layer of a view is the user's live tree, for its ignored files. A shutter is the layer above that, whose
 * whiteouts let nothing else through: neither what is there now, nor what lands or is saved later.
 *
 * Only a folder with something to show below it stays open. Each other one is closed by a single whiteout, which the
 * frozen folder above it outranks. The open ones are watched, to close each new name as it appears. */
#pragma once
#include "tree/listing.h"

/* All the shutters of one tree. Any thread may use them. */
typedef struct UcxShutters UcxShutters;
typedef struct UcxShutter UcxShutter;

UcxShutters *ucx_shutters_new(const char *root);
void ucx_shutters_free(UcxShutters *all);

/* Closes, in each, the way to a file of the user's that is about to appear, or that no layer above covers any longer.
 */
void ucx_shutters_expect(UcxShutters *all, const char *path);

/* Makes the layer `dir`. It lets the paths `shown` through, of which a folder's may end in a slash. `above` are the
 * files of the layers above, which need no whiteout. */
UcxShutter *ucx_shutter_new(UcxShutters *all, const char *dir, const GPtrArray *shown, const UcxListing *above,
                            GError **error);
void ucx_shutter_free(UcxShutter *shutter);

/* Whether anything shows below `folder`, which ends in a slash. */
gboolean ucx_shutter_is_open(const UcxShutter *shutter, const char *folder);

/* Whether `path` is one of those that it shows, or lies in one. */
gboolean ucx_shutter_lets_through(const UcxShutter *shutter, const char *path);

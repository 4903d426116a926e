/* What views need of Linux beyond bubblewrap. Elsewhere each call does nothing, or fails. */
#pragma once
#include <glib.h>

/* Keeps other processes of the same user from reading our memory or taking our descriptors. */
void ucx_kernel_shield(void);

/* For the children of this thread: where the kernel can, bars the host's abstract sockets, which a shared network
 * would offer; and has the main loop help with their renames. overlayfs refuses to rename a folder of a lower layer
 * (EXDEV), which `mv` gets round but `git mv` and most programs do not. */
void ucx_kernel_confine(void);

/* Makes `name` a whiteout, which hides that name in the layers below. FALSE leaves the cause in errno. */
gboolean ucx_kernel_whiteout(int dir, const char *name);

/* Whether an open folder of an upper layer hides what the layers below have in it. */
gboolean ucx_kernel_is_opaque(int dir);

/* Whether an open folder is on a file system that can say so. FALSE leaves the cause in errno. */
gboolean ucx_kernel_can_mark(int dir);

/* A descriptor that reports the names that appear in folders; and adds a folder, returning its number. -1 on failure.
 */
int ucx_kernel_watcher(void);
int ucx_kernel_watch(int watcher, const char *dir);

/* Reads what a readable watcher has to report. */
void ucx_kernel_arrivals(int watcher, void (*func)(int number, const char *name, gpointer data), gpointer data);

/* The files of a view, as bubblewrap's arguments. */
#pragma once
#include <glib.h>

/* In a view: our own folder, and the program that is its first process. */
#define UCX_VIEW_DIR "/run/ultracodex"
#define UCX_VIEW_INIT UCX_VIEW_DIR "/ucx-view"

/* A list of mounts, in any order: the outer ones are made first. Paths must be real ones, with no link in them. */
typedef struct UcxMounts UcxMounts;

UcxMounts *ucx_mounts_new(void);
void ucx_mounts_free(UcxMounts *mounts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxMounts, ucx_mounts_free)

/* `path` shows `lowers`, the topmost first. Writes go to DIR/upper, which is made, or with no `dir` to memory. */
void ucx_mounts_overlay(UcxMounts *mounts, const char *path, char *const *lowers, const char *dir);

/* Writes to `path` reach the host. */
void ucx_mounts_writable(UcxMounts *mounts, const char *path);

/* `path` shows the host's `source`, read-only. */
void ucx_mounts_show(UcxMounts *mounts, const char *source, const char *path);

/* The same, but no command starts if that cannot be. */
void ucx_mounts_cover(UcxMounts *mounts, const char *source, const char *path);

/* The folder `path` is there under a throw-away layer, even if it lies in /tmp. */
void ucx_mounts_need(UcxMounts *mounts, const char *path);

/* What is written in the home folder is kept in `dir`; and what was so kept in `dir` shows there, below that of any
 * earlier call. A file at the top can only be read-only, so it shows only if `needed`. */
void ucx_mounts_keep_home(UcxMounts *mounts, const char *dir);
void ucx_mounts_add_home(UcxMounts *mounts, const char *dir, gboolean needed);

/* Adds the rest of the machine, with our state hidden and no socket within reach, and appends the arguments of all.
 * `environment` is that of the commands. */
void ucx_mounts_finish(UcxMounts *mounts, char **environment, GStrvBuilder *argv);

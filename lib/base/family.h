/* Our descendants, on a system that hands every orphan to init. They are learnt by looking at the table of processes
 * now and then. One that leaves both its session and its parent between two looks is missed. */
#pragma once
#include <glib.h>
#include <sys/types.h>

typedef struct {
    pid_t pid, parent, session;
    gint64 born; /* in any unit: it tells a process from a later one with the same number */
} UcxProcess;

/* Appends a UcxProcess for each that is alive. */
typedef void (*UcxListFunc)(GArray *processes);

typedef struct UcxFamily UcxFamily;

/* The descendants of `root` that are outside its session. */
UcxFamily *ucx_family_new(pid_t root, UcxListFunc list);
void ucx_family_free(UcxFamily *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxFamily, ucx_family_free)

/* Looks once, from any thread, and returns the pids of those that are alive. The caller unrefs them. */
GArray *ucx_family_look(UcxFamily *family);

/* This process's own family, which a thread looks at from the first call until the exit. Not to be freed. */
UcxFamily *ucx_family_follow(UcxListFunc list);

/* Kills them all, and reaps those that are our children. */
void ucx_family_kill(UcxFamily *family);

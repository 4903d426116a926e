/* How Claude Code's settings and plugins tie our hooks in. */
#pragma once
#include <glib.h>

/* One hook that has to do with ultracodex. */
typedef struct {
    char *file, *event, *matcher, *command;
    char *plugin;     /* the folder of the plugin that it is in, or NULL */
    gboolean ours;    /* it runs ucx-hook, not a script of the shell-script ultracodex */
    gboolean shell;   /* its command is a shell's, not a program's path */
    gboolean project; /* it came with the current directory, so it may be anyone's */
} UcxWire;

typedef struct {
    GPtrArray *wires;  /* of UcxWire */
    char *plugin;      /* the folder of an enabled plugin, or NULL */
    char *unreadable;  /* why a settings file could not be read, or NULL */
    char *disabled_in; /* the settings file that turns every hook off, or NULL */
    char *held_by;     /* the file whose hook or rule keeps agents on Claude, or NULL */
} UcxWiring;

/* Reads every settings file that applies in the current directory, and our plugin wherever it is installed. */
UcxWiring *ucx_wiring_read(void);
void ucx_wiring_free(UcxWiring *wiring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxWiring, ucx_wiring_free)

/* Whether its matcher takes a call of that tool. */
gboolean ucx_wire_matches(const UcxWire *wire, const char *tool);

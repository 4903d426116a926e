/* A program's command line. One description yields its parser, --help, man page and shell completion. */
#pragma once
#include "settings/settings.h"

/* An option of one program. A table ends with a NULL name. */
typedef struct {
    const char *name; /* as typed, without the dashes */
    char letter;
    const char *argument; /* NULL for a switch; lower-case words between bars are the only values taken */
    const char *help;     /* NULL hides it */
} UcxOption;

typedef struct UcxCli UcxCli;

typedef struct {
    const char *name, *summary;
    const char *usage;       /* a line for each form, without the program's name */
    const char *description; /* paragraphs, wrapped by hand; may be NULL */
    const char *example;     /* a command on each line */
    const char *verbs;       /* the words that may come first, between bars, for completion; may be NULL */
    const UcxOption *options;
    UcxUse settings; /* it takes the settings with any of these uses as flags; its own options win a clash */

    /* Returns the exit code. If it sets `error`, that is printed and decides the code instead. */
    int (*run)(const UcxCli *cli, GError **error);
} UcxProgram;

struct UcxCli {
    const UcxProgram *program;
    char **argv;  /* all of it, as given */
    GStrv args;   /* what is not an option; never NULL */
    guint count;  /* of args */
    cJSON *flags; /* the settings given, for ucx_settings_apply with UCX_FROM_FLAG */
    cJSON *own;   /* its own options given */
};

/* The whole of main(): parses, answers --help and --version, calls `program->run`, and reports an error. */
int ucx_main(const UcxProgram *program, int argc, char **argv);

/* An own option's value, or NULL if it was not given; whether an own switch is on. */
const char *ucx_cli_value(const UcxCli *cli, const char *name);
gboolean ucx_cli_switch(const UcxCli *cli, const char *name);

/* The defaults under the flags, for a program that starts no run. The caller frees them. */
UcxSettings *ucx_cli_settings(const UcxCli *cli, GError **error);

/* Prints the usage on stderr and returns UCX_EXIT_USAGE. */
int ucx_cli_usage(const UcxCli *cli);

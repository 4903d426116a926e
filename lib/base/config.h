/* The files of config/ (and skill/workflows/), which the build embeds. */
#pragma once
#include <glib.h>

typedef struct {
    const char *name; /* the path, less a leading "config/" */
    const char *text;
} UcxConfigFile;

/* All of them, ended by a NULL name. */
extern const UcxConfigFile ucx_config_files[];

/* A file's text, or NULL if there is no such file. Not to be freed. */
const char *ucx_config_text(const char *name);

/* A table's lines, trimmed, without blank lines and # comments. The caller frees them. */
GStrv ucx_config_lines(const char *name);

/* A table in key-file syntax, whose lists are comma-separated. The caller unrefs it. */
GKeyFile *ucx_config_table(const char *name);

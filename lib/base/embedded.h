/* The files that the build embeds: config/, skill/workflows/, and what is not C in lib/. */
#pragma once
#include <glib.h>

typedef struct {
    const char *name; /* the path, less a leading "config/" or "lib/" */
    const char *text;
} UcxEmbeddedFile;

/* All of them, ended by a NULL name. */
extern const UcxEmbeddedFile ucx_embedded_files[];

/* A file's text, or NULL if there is no such file. Not to be freed. */
const char *ucx_embedded_text(const char *name);

/* A table's lines, trimmed, without blank lines and # comments. The caller frees them. */
GStrv ucx_embedded_lines(const char *name);

/* A table in key-file syntax, whose lists are comma-separated. The caller unrefs it. */
GKeyFile *ucx_embedded_table(const char *name);

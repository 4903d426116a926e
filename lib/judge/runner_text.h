/* A command's output as plain text, package by package, and the parts of it that are worth showing. */
#pragma once
#include "judge/runner_table.h"

/* What one package printed, without colours or prefixes. A newline starts the text and ends each line. */
typedef struct {
    char *prefix; /* such as "packages/a test: ", or "" for the lines that had none */
    GString *text;
} UcxRunnerStream;

/* The UcxRunnerStream of `output`, that with no prefix last. Long lines are cut. The caller unrefs them. */
GPtrArray *ucx_runner_streams(UcxRunnerTable *table, const char *output);

/* The start of the line that `place`, in a stream's text, is part of. */
const char *ucx_runner_line_start(const char *place);

/* At most 4,000 bytes: lines from each of `marks`, which point into any of the streams, then the last of `stream`. */
char *ucx_runner_excerpt(UcxRunnerTable *table, const GPtrArray *marks, const UcxRunnerStream *stream);

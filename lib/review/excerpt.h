/* Evidence as a model reads it: diffs with the number of each line in the margin, so that it can cite them. */
#pragma once
#include "review/evidence.h"

/* All of the evidence, in parts that pass `max_bytes` by one line at most. A file is split only if it is larger than
 * a part. The caller frees them. */
GStrv ucx_excerpt_parts(const UcxEvidence *evidence, gsize max_bytes);

/* What a file's diff has round a line. The caller frees it. */
char *ucx_excerpt_near(const UcxFileDiff *change, gint64 line);

/* The change that a citation points into. NULL, with an error that says what is wrong, if there is no such file in
 * the evidence or no such line in the file. */
const UcxFileDiff *ucx_excerpt_cited(const UcxEvidence *evidence, const char *file, gint64 line, GError **error);

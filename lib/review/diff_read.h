/* One file's change, and how to read those out of the text that git's diff commands print. */
#pragma once
#include <glib.h>

typedef struct {
    char *path;         /* from the repository's root */
    char *old_path;     /* NULL unless it was renamed */
    const char *status; /* "added", "modified", "deleted" or "renamed" */
    const char *rule;   /* why it was dropped: "binary", "generated", "oversized"...; NULL if it was not */
    char *diff;         /* its hunks in unified form, as valid UTF-8; "" if only its name or mode changed */
    char *mode;         /* "100644 to 100755" if that changed, else NULL */
    char *blob;         /* the id of its contents after the change or, if deleted, before; NULL if git gave none */
    gint64 added, removed;
    gint64 lines; /* how many it has after the change; if deleted, how many it had */
} UcxFileDiff;

void ucx_file_diff_free(UcxFileDiff *change);

/* Reads the output of -p --full-index into a new array of UcxFileDiff, which the caller unrefs. It leaves `lines` at 0,
 * and sets `rule` only for a submodule and for what git calls binary. */
GPtrArray *ucx_patch_read(const GString *patch);

/* Sets the `diff` and `added` of a new file that holds `text`. */
void ucx_file_diff_add_text(UcxFileDiff *change, const char *text);

/* A last line counts with or without its newline. */
gint64 ucx_patch_count_lines(const char *text, gsize length);

/* Text as users write it and as terminals show it. Returned strings belong to the caller. */
#pragma once
#include <glib.h>

/* Loops over a NULL-terminated array of strings, which may itself be NULL. */
#define UCX_EACH_STRING(name, list)                                                                                    \
    for (const char *const *name##_at = (const char *const *)(list), *name; name##_at && (name = *name##_at);          \
         name##_at++)

/* Whether `list`, which may be NULL, holds `item`. */
gboolean ucx_list_has(char *const *list, const char *item);

/* The index of `name` in a NULL-terminated array, or -1. */
int ucx_list_index(const char *const *names, const char *name);

/* Compares two places in an array of strings by their bytes, for qsort and g_ptr_array_sort. */
int ucx_list_order(gconstpointer a, gconstpointer b);

/* Checks that `bytes` are UTF-8, and returns them without a BOM and with CRLF and CR as LF. The error names `name`. */
char *ucx_text_decode(const char *bytes, gsize length, const char *name, GError **error);

/* At most `max_bytes` of valid UTF-8, ending in "…" if anything was cut. */
char *ucx_text_cut(const char *text, gsize max_bytes);

/* The last lines of `text`, which may be NULL, within about `max_bytes`, as valid UTF-8. */
char *ucx_text_tail(const char *text, gsize max_bytes);

/* Valid UTF-8 with every control character but newline and tab shown as a symbol. */
char *ucx_text_printable(const char *text);

/* The same on one line: each run of white space becomes one space. Cut like ucx_text_cut. */
char *ucx_text_line(const char *text, gsize max_bytes);

/* The same for code, in which spaces and tabs count. */
char *ucx_text_code(const char *text, gsize max_bytes);

/* Replaces each {name} by its value, given as NULL-terminated pairs; a NULL value is empty. Other braces stay, and
 * inserted text is not looked at again. */
char *ucx_text_fill(const char *pattern, ...) G_GNUC_NULL_TERMINATED;

/* ` (did you mean "PREFIXNAME"?)` for the nearest of `names`, or "" if none is near. */
char *ucx_text_suggest(const char *word, const char *const *names, const char *prefix);

/* `word` as one word of a shell command, quoted only if it must be. */
char *ucx_text_quote(const char *word);

/* What a command such as `/bin/sh -c 'ls -l'` has its shell run. Any other comes back as it is, and NULL as "". */
char *ucx_text_script(const char *command);

/* 950, 12.3k, 4.0M. */
char *ucx_text_count(gint64 count);

/* 850ms, 12.3s, 4m05s, 2h03m. */
char *ucx_text_duration(gint64 ms);

/* Seconds since the epoch as local time. */
char *ucx_text_time(gint64 seconds);

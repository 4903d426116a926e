/* The spellings of a setting's value. Errors are UCX_EXIT_USAGE and say what was expected. */
#pragma once
#include <glib.h>

/* 1, true, yes or on; 0, false, no or off. */
gboolean ucx_value_bool(const char *text, gboolean *value, GError **error);

/* 12, 500k, 1.5m, 2g. */
gboolean ucx_value_count(const char *text, gint64 *value, GError **error);

/* Seconds, or a number with ms, s, m, h or d; gives milliseconds. */
gboolean ucx_value_time(const char *text, gint64 *ms, GError **error);

/* Splits at the commas outside {braces} and trims; NULL if that leaves nothing. The caller frees it. */
GStrv ucx_value_list(const char *text);

/* One of `choices`, which are separated by bars. The caller frees it. */
char *ucx_value_choice(const char *text, const char *choices, GError **error);

/* A JSON Schema given inline, as "verdict", or as a path from `base`; returns it on one line, to be freed. */
char *ucx_value_schema(const char *text, const char *base, GError **error);

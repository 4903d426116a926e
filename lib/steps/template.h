/* The {{…}} templates of a step's prompt. A token is a dotted name alone between double braces; any other braces are
 * text, and \{{ is a literal {{. Inserted text is not looked at again. */
#pragma once
#include "base/json.h"

/* Gives the text for a token's dotted parts, which the caller frees, or NULL with an error. */
typedef char *(*UcxTokenFunc)(GStrv parts, gpointer data, GError **error);

/* Errors are UCX_EXIT_USAGE and quote the token. The caller frees the text. */
char *ucx_template_render(const char *pattern, UcxTokenFunc resolve, gpointer data, GError **error);

/* What `path`, of member names and array indexes, leads to; NULL if nothing. It belongs to `value`. */
const cJSON *ucx_template_find(const cJSON *value, GStrv path);

/* A value as a prompt shows it: a string as it is, anything else as JSON indented by two. The caller frees it. */
char *ucx_template_show(const cJSON *value);

/* Finds and shows; an array also has a `length`. It fails if there is nothing there. */
char *ucx_template_show_at(const cJSON *value, GStrv path, GError **error);

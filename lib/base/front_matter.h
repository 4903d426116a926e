/* The YAML between two --- lines at the top of a Markdown file. It is read line by line, as Claude Code does when it
 * must: many such files are not valid YAML, for a colon in a description. What is returned belongs to the caller. */
#pragma once
#include <glib.h>

/* The front matter of `text`, or NULL if it has none. `*body` points at the rest, or at all of it. */
char *ucx_front_matter_split(const char *text, const char **body);

/* A top-level key's value on one line, without quotes or a comment. NULL if it is empty or `matter` is NULL. */
char *ucx_front_matter_value(const char *matter, const char *key);

/* The same as a list, whether it is written with dashes, in brackets, or with commas or spaces alone. Those do not
 * part an item within round brackets or braces. */
GStrv ucx_front_matter_list(const char *matter, const char *key);

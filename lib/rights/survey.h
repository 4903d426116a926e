/* Looks through a tree, by names alone, for what a worker may not read as it is or may not write. */
#pragma once
#include <glib.h>

/* The folders nearest the top come first. */
#define UCX_SURVEY_MAX_FOLDERS 50000

/* Adds to `settings` the files that may hold secrets, and to `guarded` what has a guarded name; both free them. It
 * follows no link, and enters no dependency folder and only the top of a build folder. With no `guarded` it
 * stays near the top. */
void ucx_survey(const char *root, GPtrArray *settings, GPtrArray *guarded);

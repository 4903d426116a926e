/* Tells from a command's output, by config/worker/failures.ini, whether its failure was our doing. */
#pragma once
#include "worker/workdir.h"

/* What the sandbox refused, and the setting that allows it; NULL if the output shows nothing of the kind. With
 * `passed_before`, only what a change can newly need is looked for. The caller frees it. */
char *ucx_causes_refusal(const UcxWorkdir *workdir, const char *output, gboolean passed_before);

/* The same for a variable or a file that the output names and the command was not given. */
char *ucx_causes_withheld(const UcxWorkdir *workdir, const char *output);

/* Whether the output is that of a download with no network; or of a server whose port was taken. */
gboolean ucx_causes_download(const char *output);
gboolean ucx_causes_port_clash(const char *output);

/* The first few variables and files that were withheld from a command, those that its output names first; NULL if there
 * are none, or if it `passed` and skipped no test. The caller frees them. */
GStrv ucx_causes_all_withheld(const UcxWorkdir *workdir, const char *output, gboolean passed);

/* Whether `output` has that sign of config/worker/failures.ini, as it reads on the system of that ucx_os_name. */
gboolean ucx_causes_shows(const char *output, const char *sign, const char *system);

/* The part of a build file or source file that runs or holds tests, by config/judge/parts.ini. */
#pragma once
#include "judge/code.h"

/* Whether `text` can have such a part at all. It compiles no pattern. */
gboolean ucx_part_possible(UcxRules *part, const char *text, gsize length);

/* The file, with only the lines of that part in blocks. Of package.json it is those lines alone, with each script as a
 * line of shell. The caller frees it. */
UcxCode *ucx_part_read(UcxJudgeTables *tables, UcxRules *part, const char *text);

/* `text` with the part that `donor` has in place of its own. The caller frees it. */
char *ucx_part_graft(UcxJudgeTables *tables, UcxRules *part, const char *text, const char *donor);

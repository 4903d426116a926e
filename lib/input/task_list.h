/* A task list as people write it, read a line at a time: plain prompts, and JSON objects or strings on one line, on
 * several, or in an array. Blank lines, comments, code fences, rules and ticked items are skipped. */
#pragma once
#include "base/json.h"

/* Exactly one of `fields` and `problem` is set; both live until the callback returns. `line` is where it began. */
typedef void (*UcxInputFunc)(const cJSON *fields, const char *problem, guint line, gpointer data);

typedef struct UcxTaskList UcxTaskList;

/* A plain line that is only the path of a file, from `dir`, is a problem. */
UcxTaskList *ucx_task_list_new(const char *dir, UcxInputFunc func, gpointer data);
void ucx_task_list_line(UcxTaskList *input, const char *line, gsize length);

/* Every line of `bytes`. */
void ucx_task_list_text(UcxTaskList *input, const char *bytes, gsize length);

/* Reports what is left unfinished, and frees `input`. */
void ucx_task_list_end(UcxTaskList *input);

/* A list of that one task; and of arguments that are each a task or a JSON unit, a line for each. The caller frees it.
 */
char *ucx_task_list_of_task(const char *task, GError **error);
char *ucx_task_list_of_arguments(char *const *arguments, GError **error);

/* Whether an argument is meant as a JSON unit. */
gboolean ucx_task_list_is_unit(const char *argument);

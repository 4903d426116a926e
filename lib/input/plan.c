#include "input/plan.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "input/plan_tasks.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PLAN_BYTES = 4 << 20, MAX_SHARED_BYTES = 200000, WRAPPED_LINE = 60 };

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_CASELESS, 0);
}

/* Whether the first line that a list would not skip opens a JSON unit. */
static gboolean opens_with_json(const char *text)
{
    for (const char *line = text; *(line += strspn(line, " \t\n")); line += strcspn(line, "\n"))
        if (!strchr("#`", *line) && !g_str_has_prefix(line, "//") && !g_str_has_prefix(line, "---"))
            return strchr("{[", *line) && strchr("{\"", line[1 + strspn(line + 1, " \t\n")]);
    return FALSE;
}

/* Nothing but comments and lines that each stand alone, maybe in a fence. */
static gboolean is_line_list(const UcxPlanOutline *outline)
{
    guint fences = 0, paragraphs = 0;
    for (guint i = 0; i < outline->blocks->len; i++) {
        const UcxBlock *block = UCX_BLOCK(outline, i);
        if (block->kind == UCX_BLOCK_ITEM)
            return FALSE;
        fences += block->kind == UCX_BLOCK_CODE;
        paragraphs += block->kind == UCX_BLOCK_PARAGRAPH;
        for (guint line = block->first; block->kind != UCX_BLOCK_CODE && line < block->end; line++) {
            const char *text = outline->lines[line], *next = line + 1 < block->end ? outline->lines[line + 1] : "";
            if ((*text && strchr("|>", *text)) || g_str_has_prefix(text, "**") || g_str_has_prefix(text, "<!--") ||
                (strlen(text) > WRAPPED_LINE && g_ascii_islower(*next) &&
                 g_ascii_isupper(*outline->lines[block->first])))
                return FALSE;
        }
    }
    return (!fences || !paragraphs) && outline->kinds[0] != UCX_LINE_HIDDEN;
}

/* Lines of text with a box among them, which Markdown would fold into one item or take for a preamble. */
static gboolean is_mixed_list(const char *text)
{
#define PLAIN "(?![\\w ]{1,20}:)\\pL.*(?<!:)"
#define BOXED "[-*+] \\[[ x]\\].*"
    return !matches("^([ \\t]+\\S|```)", text) && matches("^(" PLAIN "\\n" BOXED "|" BOXED "\\n" PLAIN ")$", text);
}

static gboolean has_box(const UcxPlanOutline *outline)
{
    for (guint i = 0; i < outline->blocks->len; i++)
        if (UCX_BLOCK(outline, i)->boxed)
            return TRUE;
    return FALSE;
}

static char *paragraphs_of(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text + strspn(text, "\n")));
    return g_strconcat(trimmed, *trimmed ? "\n\n" : "", NULL);
}

static char *prompt_of(const UcxTaskPlan *plan, const UcxPlanPart *task)
{
    g_autoptr(GString) sections = g_string_new(NULL), own = g_string_new(NULL);
    for (const UcxPlanPart *section = task->section; section; section = section->section)
        g_string_prepend(sections, section->text->str);
    ucx_plan_outline_quote(plan->outline, task->first, task->end, own);
    g_autofree char *shared = paragraphs_of(plan->shared->str), *section = paragraphs_of(sections->str);
    return g_strchomp(ucx_text_fill(ucx_embedded_text("input/plan-task.md"), "shared", shared, "section", section,
                                    "task", own->str, NULL));
}

static cJSON *unit_of(const UcxTaskPlan *plan, const UcxPlanPart *task)
{
    cJSON *unit = cJSON_CreateObject(), *after = task->after->len ? cJSON_CreateArray() : NULL;
    g_autofree char *prompt = prompt_of(plan, task);
    g_autofree char *verify = ucx_plan_stated_check(plan->outline, task->first, task->end);
    for (guint i = 0; i < task->after->len; i++)
        cJSON_AddItemToArray(after, cJSON_CreateString(((UcxPlanPart *)task->after->pdata[i])->id));
    ucx_json_add_string(unit, "id", task->id);
    ucx_json_add_string(unit, "label", UCX_BLOCK(plan->outline, task->first)->title);
    ucx_json_add_string(unit, "phase", task->section ? UCX_BLOCK(plan->outline, task->section->first)->title : NULL);
    ucx_json_add_string(unit, "prompt", prompt);
    ucx_json_add_string(unit, "verify", verify ? verify : plan->verify);
    ucx_json_set(unit, "after", after);
    return unit;
}

static GPtrArray *open_tasks(UcxTaskPlan *plan, UcxPlanOrder order, GError **error)
{
    gsize shared = plan->shared->len;
    for (guint i = 0; i < plan->sections->len; i++)
        shared = MAX(shared, ((UcxPlanPart *)plan->sections->pdata[i])->text->len);
    g_autoptr(GPtrArray) tasks = ucx_plan_order(plan, order, error);
    if (!tasks)
        return NULL;
    if (!plan->tasks->len)
        ucx_fail(error, UCX_EXIT_USAGE,
                 "1: it is not clear what the tasks of this plan are; give each a heading (\"## Task 1: …\") or a box "
                 "(\"- [ ] …\"), or run it as one task: ucx-worker --prompt-file FILE");
    else if (!tasks->len)
        ucx_fail(error, UCX_EXIT_USAGE, "1: every task of this plan is marked as finished (it has %u)",
                 plan->tasks->len);
    else if (shared > MAX_SHARED_BYTES)
        ucx_fail(
            error, UCX_EXIT_USAGE,
            "1: each worker would be sent more than %d bytes beside its task; move that text to a file, and name it",
            MAX_SHARED_BYTES);
    else
        return g_steal_pointer(&tasks);
    return NULL;
}

/* The plan may not have been read by whoever runs it, so work that it seems to ask for is never dropped silently. */
static void warn_of_left_out(const UcxTaskPlan *plan, const char *name)
{
    guint count = 0, line = 0;
    for (guint at = 0, next = 0; at < plan->outline->blocks->len; at++) {
        const UcxPlanPart *task = next < plan->tasks->len ? plan->tasks->pdata[next] : NULL;
        const UcxBlock *block = UCX_BLOCK(plan->outline, at);
        if (task && at == task->first) {
            at = task->end - 1;
            next++;
        } else if (block->open) {
            line = line ? line : block->first + 1;
            count += block->open;
        }
    }
    if (count)
        ucx_warn("%s:%u: this open box is in no task, so it is not run (there are %u such)", name, line, count);
}

/* A unit is known by those that it follows, so leaving out a task that was ticked off after it passed would have its
 * followers done again. */
static void keep_passed(const UcxTaskPlan *plan, const cJSON *passed)
{
    for (guint i = 0; passed && i < plan->tasks->len; i++) {
        UcxPlanPart *task = plan->tasks->pdata[i];
        const char *label = task->finished ? ucx_json_string(ucx_json_get(passed, task->id), "label") : NULL;
        task->kept = label && (task->number || strstr(UCX_BLOCK(plan->outline, task->first)->title, label));
        task->finished &= !task->kept;
    }
}

static gboolean follows_only(const cJSON *unit, GHashTable *ids)
{
    const cJSON *id, *after = ucx_json_get(unit, "after");
    cJSON_ArrayForEach (id, after)
        if (!cJSON_IsString(id) || !g_hash_table_contains(ids, id->valuestring))
            return FALSE;
    return TRUE;
}

static gboolean asks_the_same(const cJSON *unit, const cJSON *before)
{
    UCX_EACH_STRING (key, ((char *[]){"prompt", "verify", "after", NULL})) {
        const cJSON *now = ucx_json_get(unit, key), *then = ucx_json_get(before, key);
        if ((now || then) && !cJSON_Compare(now, then, TRUE))
            return FALSE;
    }
    return TRUE;
}

/* Puts in the place of each finished task that it follows what that one followed. */
static void pass_over_finished(UcxPlanPart *task)
{
    for (guint i = task->after->len; i--;) {
        const UcxPlanPart *earlier = task->after->pdata[i];
        if (!earlier->finished)
            continue;
        g_ptr_array_remove_index(task->after, i);
        for (guint j = 0; j < earlier->after->len; j++)
            if (!g_ptr_array_find(task->after, earlier->after->pdata[j], NULL))
                g_ptr_array_add(task->after, earlier->after->pdata[j]);
    }
}

static void give_units(const UcxTaskPlan *plan, GPtrArray *tasks, const cJSON *passed, UcxInputFunc func, gpointer data)
{
    g_autoptr(GHashTable) reused = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < tasks->len; i++) {
        UcxPlanPart *task = tasks->pdata[i];
        pass_over_finished(task);
        const cJSON *before = ucx_json_get(passed, task->id);
        g_autoptr(cJSON) unit = task->kept ? cJSON_Duplicate(before, TRUE) : unit_of(plan, task);
        if (before && asks_the_same(unit, before) && follows_only(unit, reused))
            g_hash_table_add(reused, task->id);
        else
            task->finished = task->kept;
        if (!task->finished)
            func(unit, NULL, UCX_BLOCK(plan->outline, task->first)->first + 1, data);
    }
}

gboolean ucx_plan_check_piped(const char *bytes, gsize length, GError **error)
{
    if (!memchr(bytes, '#', length))
        return TRUE;
    g_autofree char *text = g_strndup(bytes, length);
    return !g_regex_match_simple("^##+ +(task|step) +[\\d.]+[:.] +\\S", text,
                                 G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           ucx_fail(error, UCX_EXIT_USAGE,
                    "this looks like a plan, but a pipe is read by lines; give it as a file: ucx-batch PLAN.md");
}

gboolean ucx_plan_read(const char *bytes, gsize length, const char *name, UcxPlanOrder order, const cJSON *passed,
                       UcxInputFunc func, gpointer data)
{
    gboolean named = g_regex_match_simple("\\.(md|markdown|mdx)$", name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    g_autofree char *text = named || memchr(bytes, ']', length) ? ucx_text_decode(bytes, length, "", NULL) : NULL;
    if (!text || opens_with_json(text) || (!named && !matches("^ *([-*+]|\\d+[.)])\\s+\\[[ x]\\]", text)))
        return FALSE;
    if (length > MAX_PLAN_BYTES) {
        func(NULL, "a plan may have 4 MiB; split it, or give its tasks as JSON lines", 1, data);
        return TRUE;
    }
    g_autoptr(UcxPlanOutline) outline = ucx_plan_outline_new(text);
    g_auto(UcxTaskPlan) plan = {.outline = outline};
    g_autoptr(GError) error = NULL;
    if (!named && (!has_box(outline) || is_mixed_list(text)))
        return FALSE;
    gboolean found = ucx_plan_find_tasks(&plan, &error);
    if (found && !plan.tasks->len && is_line_list(outline))
        return FALSE;
    keep_passed(&plan, passed);
    g_autoptr(GPtrArray) tasks = found ? open_tasks(&plan, order, &error) : NULL;
    if (tasks) {
        warn_of_left_out(&plan, name);
        give_units(&plan, tasks, passed, func, data);
    }
    if (error) {
        char *message;
        guint line = strtoul(error->message, &message, 10);
        func(NULL, message + strlen(": "), line, data);
    }
    return TRUE;
}

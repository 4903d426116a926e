/* Decides which tasks of a plan follow which. A task follows those that it names. One that names none follows all
 * before it if the plan numbers it or puts its section in order, and is otherwise free. */
#include "input/plan_tasks.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

typedef struct {
    UcxTaskPlan *plan;
    UcxPlanOrder order;
    GPtrArray *placed;
    GPtrArray *tips;  /* the placed tasks that none follows yet */
    GPtrArray *floor; /* what the tasks that run side by side follow; NULL until the first of them */
    const UcxPlanPart *section;
    GHashTable *begun, *ended;
    GHashTable *tasks, *sections; /* by index_of() */
} Sorter;

static guint line_of(const UcxTaskPlan *plan, const UcxPlanPart *part)
{
    return UCX_BLOCK(plan->outline, part->first)->first + 1;
}

static void index_as(GHashTable *index, char *name, UcxPlanPart *part)
{
    GPtrArray *parts = g_hash_table_lookup(index, name);
    if (!parts)
        g_hash_table_insert(index, g_strdup(name), parts = g_ptr_array_new());
    g_ptr_array_add(parts, part);
    g_free(name);
}

/* Maps "2", "t2" and "t-2" to the parts that are so numbered, in the plan's order. */
static GHashTable *index_of(GPtrArray *parts)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < parts->len; i++) {
        UcxPlanPart *part = parts->pdata[i];
        if (part->number)
            index_as(index, g_strdup(part->number), part);
        if (part->number && *part->word) {
            index_as(index, g_strconcat(part->word, part->number, NULL), part);
            index_as(index, g_strconcat(part->word, "-", part->number, NULL), part);
        }
    }
    return index;
}

/* Where numbers start again in each section, a name means the nearest above, else the first below. */
static const UcxPlanPart *find_among(GHashTable *index, const UcxPlanPart *from, const char *word, const char *number)
{
    const GPtrArray *parts = g_hash_table_lookup(index, number);
    const UcxPlanPart *found = NULL;
    for (guint i = 0; parts && i < parts->len; i++) {
        const UcxPlanPart *part = parts->pdata[i];
        gboolean called = !*word || !*part->word || g_str_equal(part->word, word) || !g_str_equal(part->number, number);
        if (called && (!found || part->first < from->first))
            found = part;
    }
    return found;
}

static const UcxPlanPart *find(const Sorter *sorter, const UcxPlanPart *from, const char *word, const char *number)
{
    gboolean means_task = !*word || g_str_equal(word, "task") || g_str_equal(word, "step");
    const UcxPlanPart *found = find_among(means_task ? sorter->tasks : sorter->sections, from, word, number);
    return found ? found : find_among(means_task ? sorter->sections : sorter->tasks, from, word, number);
}

static guint first_task_from(const GPtrArray *tasks, guint block)
{
    guint low = 0, high = tasks->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (((UcxPlanPart *)tasks->pdata[middle])->first < block)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_between(const UcxTaskPlan *plan, const UcxPlanPart *task, guint first, guint end, GPtrArray *named)
{
    /* A task that names its own section means what comes before it there. */
    guint stop = first_task_from(plan->tasks, task->first >= first ? MIN(task->first, end) : end);
    for (guint i = first_task_from(plan->tasks, first); i < stop; i++)
        g_ptr_array_add(named, plan->tasks->pdata[i]);
}

/* Reads "Tasks 1, 2 and 4-6", "T001", "Phase 2" or "1.1, 1.2". Other words, as in "Python 3.11", name nothing. */
static gboolean read_names(const Sorter *sorter, const UcxPlanPart *task, const char *text, GPtrArray *named,
                           gboolean *stated, GError **error)
{
    const UcxTaskPlan *plan = sorter->plan;
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(GRegex) token = g_regex_new("(?:\\b(task|step|phase|stage|milestone|ticket|story)s?[ #-]*)?"
                                          "\\b((?:[a-z]{1,4}-?)?\\d+[a-z]?(?:\\.\\d+[a-z]?)*)\\b",
                                          0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *word = g_strdup("");
    const UcxPlanPart *previous = NULL;
    int start, end, last = 0;
    for (g_regex_match(token, lower, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_match_info_fetch_pos(match, 0, &start, &end);
        g_autofree char *gap = g_strndup(lower + last, start - last), *own = g_match_info_fetch(match, 1);
        g_autofree char *number = g_match_info_fetch(match, 2);
        gboolean range = previous && g_regex_match_simple("^\\s*(-|–|to|through|\\.\\.)\\s*$", gap, 0, 0);
        gboolean listed = (previous || !last) && g_regex_match_simple("^([\\s,&+/#`[\\]]|and)*$", gap, 0, 0);
        if (*own || !(range || listed)) {
            g_free(word);
            word = g_strdup(own);
        }
        last = end;
        const UcxPlanPart *part =
            *own || range || listed || !g_ascii_isdigit(*number) ? find(sorter, task, word, number) : NULL;
        if (!part && *own)
            return ucx_fail(error, UCX_EXIT_USAGE, "%u: this task depends on %s %s, which is not in the plan",
                            line_of(plan, task), own, number);
        if (part)
            add_between(plan, task, range ? MIN(previous->first, part->first) : part->first, part->end, named);
        *stated |= part != NULL;
        previous = part;
    }
    return TRUE;
}

static gboolean read_stated(const Sorter *sorter, const UcxPlanPart *task, GPtrArray *named, gboolean *stated,
                            GError **error)
{
    const UcxPlanOutline *outline = sorter->plan->outline;
    for (guint line = line_of(sorter->plan, task) - 1; line < UCX_BLOCK(outline, task->end - 1)->end; line++) {
        g_autofree char *prose = ucx_plan_outline_prose(outline, line);
        g_autofree char *names = ucx_plan_outline_part(outline, "line.depends", prose, 1);
        if (names && ucx_plan_outline_is(outline, "line.none", names))
            *stated = TRUE;
        else if (names && !read_names(sorter, task, names, named, stated, error))
            return FALSE;
    }
    return TRUE;
}

static const UcxPlanPart *ordered_section(const UcxPlanOutline *outline, const UcxPlanPart *task)
{
    const UcxPlanPart *section = task->section;
    while (section && !section->number &&
           !ucx_plan_outline_is(outline, "heading.ordered", UCX_BLOCK(outline, section->first)->title))
        section = section->section;
    return section;
}

/* What a task follows by its place alone; NULL for nothing. */
static GPtrArray *implied(Sorter *sorter, const UcxPlanPart *task)
{
    const UcxPlanOutline *outline = sorter->plan->outline;
    const UcxPlanPart *section = ordered_section(outline, task);
    if (sorter->order == UCX_PLAN_WRITTEN)
        return sorter->tips;
    const UcxBlock *title = UCX_BLOCK(outline, 0);
    gboolean all_in_turn = title->level && ucx_plan_outline_is(outline, "heading.ordered", title->title);
    if (sorter->order == UCX_PLAN_ANY || (!task->number && !section && !all_in_turn))
        return NULL;
    gboolean parallel = ucx_plan_outline_is(outline, "line.parallel", UCX_BLOCK(outline, task->first)->title);
    if (!parallel || section != sorter->section)
        g_clear_pointer(&sorter->floor, g_ptr_array_unref);
    sorter->section = section;
    if (parallel && !sorter->floor)
        sorter->floor = g_ptr_array_copy(sorter->tips, NULL, NULL);
    return parallel ? sorter->floor : sorter->tips;
}

static gboolean place(Sorter *sorter, UcxPlanPart *task, GError **error)
{
    if (task->finished || g_hash_table_contains(sorter->ended, task))
        return TRUE;
    if (!g_hash_table_add(sorter->begun, task))
        return ucx_fail(error, UCX_EXIT_USAGE, "%u: this task depends on one that depends on it in turn",
                        line_of(sorter->plan, task));
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    gboolean stated = FALSE;
    if (!read_stated(sorter, task, named, &stated, error))
        return FALSE;
    for (guint i = 0; i < named->len; i++)
        if (!place(sorter, named->pdata[i], error))
            return FALSE;
    const GPtrArray *before = stated && sorter->order != UCX_PLAN_WRITTEN ? named : implied(sorter, task);
    task->after = g_ptr_array_new();
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; before && i < before->len; i++)
        if (!((UcxPlanPart *)before->pdata[i])->finished && g_hash_table_add(followed, before->pdata[i]))
            g_ptr_array_add(task->after, before->pdata[i]);
    for (guint i = before ? sorter->tips->len : 0; i--;)
        if (g_hash_table_contains(followed, sorter->tips->pdata[i]))
            g_ptr_array_remove_index(sorter->tips, i);
    g_ptr_array_add(sorter->tips, task);
    g_ptr_array_add(sorter->placed, task);
    g_hash_table_add(sorter->ended, task);
    return TRUE;
}

static gboolean says_independent(const UcxTaskPlan *plan)
{
    g_auto(GStrv) lines = g_strsplit(plan->shared->str, "\n", -1);
    UCX_EACH_STRING (line, lines)
        if (ucx_plan_outline_is(plan->outline, "line.independent", line))
            return TRUE;
    return FALSE;
}

GPtrArray *ucx_plan_order(UcxTaskPlan *plan, UcxPlanOrder order, GError **error)
{
    g_autoptr(GPtrArray) placed = g_ptr_array_new(), tips = g_ptr_array_new();
    g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL), ended = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tasks = index_of(plan->tasks), sections = index_of(plan->sections);
    Sorter sorter = {plan,           !order && says_independent(plan) ? UCX_PLAN_ANY : order,
                     placed,         tips,
                     .begun = begun, .ended = ended,
                     .tasks = tasks, .sections = sections};
    gboolean sorted = TRUE;
    for (guint i = 0; i < plan->tasks->len && sorted; i++)
        sorted = place(&sorter, plan->tasks->pdata[i], error);
    g_clear_pointer(&sorter.floor, g_ptr_array_unref);
    return sorted ? g_steal_pointer(&placed) : NULL;
}

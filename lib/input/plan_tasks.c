/* Finds the tasks of a plan. Headings such as "Task 2" come first, then "Step 2", then check boxes; a plain item counts
 * only where the plan has none of those. */
#include "input/plan_tasks.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

enum { MOST_TASKS = 10000, MAX_LEAD = 40 };

typedef enum { PLAIN, TASK, STEP, PHASE, NUMBER, ROLES } Role;
static const char *const role_patterns[ROLES] = {NULL, "heading.task", "heading.step", "heading.phase",
                                                 "heading.number"};

typedef struct {
    UcxTaskPlan *plan;
    const UcxPlanOutline *outline;
    guint8 *roles;        /* of each block */
    gboolean *aside;      /* the blocks that are not about work */
    Role leading;         /* TASK or STEP, if the plan has such headings */
    gboolean plain_items; /* those of a section of work are tasks */
    GHashTable *ids;
} Finder;

/* What the headings above a block say of it. */
typedef struct {
    UcxPlanPart *section;
    gboolean work, in_phase, finished;
} Place;

static void part_free(gpointer data)
{
    UcxPlanPart *part = data;
    g_free(part->word);
    g_free(part->number);
    g_free(part->id);
    if (part->text)
        g_string_free(part->text, TRUE);
    g_clear_pointer(&part->after, g_ptr_array_unref);
    g_free(part);
}

void ucx_task_plan_clear(UcxTaskPlan *plan)
{
    g_clear_pointer(&plan->tasks, g_ptr_array_unref);
    g_clear_pointer(&plan->sections, g_ptr_array_unref);
    if (plan->shared)
        g_string_free(g_steal_pointer(&plan->shared), TRUE);
    g_clear_pointer(&plan->verify, g_free);
}

/* As "## 2. Parser" does with "- [ ] 2.1 …". */
static gboolean heads_numbered_boxes(const UcxPlanOutline *outline, guint heading, guint end)
{
    for (guint i = heading + 1; i < end; i++)
        if (UCX_BLOCK(outline, i)->boxed)
            return ucx_plan_outline_is(outline, "item.number", UCX_BLOCK(outline, i)->title);
    return FALSE;
}

static void classify(Finder *finder)
{
    const UcxPlanOutline *outline = finder->outline;
    for (guint i = 0, aside_end = 0; i < outline->blocks->len; i++) {
        const UcxBlock *block = UCX_BLOCK(outline, i);
        gboolean heading = block->kind == UCX_BLOCK_HEADING, is_title = !i && block->level == 1;
        for (Role role = TASK; heading && role < ROLES && !finder->roles[i]; role++)
            if (ucx_plan_outline_is(outline, role_patterns[role], block->title))
                finder->roles[i] = role;
        guint end = heading ? ucx_plan_outline_section_end(outline, i) : i;
        /* "# Phase 2: the parser" names the whole plan. */
        if (is_title && end == outline->blocks->len)
            finder->roles[i] = PLAIN;
        else if (heading && i >= aside_end && (!finder->roles[i] || finder->roles[i] == NUMBER) &&
                 ucx_plan_outline_is(outline, "heading.aside", block->title) &&
                 !(finder->roles[i] && heads_numbered_boxes(outline, i, end)))
            aside_end = end;
        finder->aside[i] = i < aside_end || (block->lead && strlen(block->lead) <= MAX_LEAD &&
                                             ucx_plan_outline_is(outline, "heading.aside", block->lead));
        if (!finder->aside[i] && (finder->roles[i] == TASK || (finder->roles[i] == STEP && !finder->leading)))
            finder->leading = finder->roles[i];
    }
}

static gboolean holds_role(const Finder *finder, guint first, guint end, Role role)
{
    for (guint i = first; i < end && role; i++)
        if (finder->roles[i] == role && !finder->aside[i])
            return TRUE;
    return FALSE;
}

static gboolean holds_boxes(const Finder *finder, guint first, guint end)
{
    for (guint i = first; i < end; i++) {
        const UcxBlock *block = UCX_BLOCK(finder->outline, i);
        if (block->kind == UCX_BLOCK_ITEM && block->open + block->ticked && !finder->aside[i])
            return TRUE;
    }
    return FALSE;
}

/* By its title, or by a line before its first subsection. */
static gboolean says_finished(const UcxPlanOutline *outline, guint heading, guint end)
{
    if (ucx_plan_outline_is(outline, "heading.finished", UCX_BLOCK(outline, heading)->title))
        return TRUE;
    for (guint i = heading; i < end && (i == heading || UCX_BLOCK(outline, i)->kind != UCX_BLOCK_HEADING); i++) {
        for (guint line = UCX_BLOCK(outline, i)->first; line < UCX_BLOCK(outline, i)->end; line++) {
            g_autofree char *prose = ucx_plan_outline_prose(outline, line);
            if (ucx_plan_outline_is(outline, "line.finished", prose))
                return TRUE;
        }
    }
    return FALSE;
}

static UcxPlanPart *part_new(const Finder *finder, guint first, guint end, Place place)
{
    const UcxBlock *block = UCX_BLOCK(finder->outline, first);
    const char *pattern = block->kind == UCX_BLOCK_ITEM ? "item.number" : role_patterns[finder->roles[first]];
    g_autofree char *word = pattern ? ucx_plan_outline_part(finder->outline, pattern, block->title, 1) : NULL;
    g_autofree char *number = word ? ucx_plan_outline_part(finder->outline, pattern, block->title, 2) : NULL;
    UcxPlanPart *part = g_new(UcxPlanPart, 1);
    *part = (UcxPlanPart){first,
                          end,
                          g_strstrip(g_ascii_strdown(word ? word : "", -1)),
                          number          ? g_ascii_strdown(number, -1)
                          : block->number ? g_strdup_printf("%d", block->number)
                                          : NULL,
                          place.section,
                          .finished = place.finished};
    return part;
}

/* Finished tasks are counted too, so that ticking one off renames no other. */
static char *choose_id(Finder *finder, const UcxPlanPart *task)
{
    g_autofree char *wanted =
        !task->number ? g_strdup_printf("item-%u", finder->plan->tasks->len + 1)
                      : g_strdup_printf("%s%s%.40s", task->word, strlen(task->word) > 1 ? "-" : "", task->number);
    g_strcanon(wanted, G_CSET_a_2_z G_CSET_DIGITS ".", '-');
    guint times = GPOINTER_TO_UINT(g_hash_table_lookup(finder->ids, wanted)) + 1;
    g_hash_table_insert(finder->ids, g_strdup(wanted), GUINT_TO_POINTER(times));
    return times > 1 ? g_strdup_printf("%s_%u", wanted, times) : g_steal_pointer(&wanted);
}

static void add_task(Finder *finder, guint first, guint end, Place place)
{
    const UcxPlanOutline *outline = finder->outline;
    const UcxBlock *block = UCX_BLOCK(outline, first);
    UcxPlanPart *task = part_new(finder, first, end, place);
    guint open = 0, ticked = 0;
    for (guint i = first; i < end; i++) {
        open += UCX_BLOCK(outline, i)->open;
        ticked += UCX_BLOCK(outline, i)->ticked;
    }
    task->finished |= (ticked && !open) ||
                      (block->kind == UCX_BLOCK_ITEM ? ucx_plan_outline_is(outline, "item.finished", block->title)
                                                     : says_finished(outline, first, end));
    task->id = choose_id(finder, task);
    g_ptr_array_add(finder->plan->tasks, task);
}

static UcxPlanPart *add_section(Finder *finder, guint first, guint end, Place place)
{
    UcxPlanPart *section = part_new(finder, first, end, place);
    section->text = g_string_new(NULL);
    ucx_plan_outline_quote(finder->outline, first, first + 1, section->text);
    g_ptr_array_add(finder->plan->sections, section);
    return section;
}

static void keep_as_text(Finder *finder, guint first, guint end, Place place)
{
    ucx_plan_outline_quote(finder->outline, first, end, place.section ? place.section->text : finder->plan->shared);
}

static void walk(Finder *finder, guint first, guint end, Place place);

static gboolean is_task_heading(const Finder *finder, guint at, guint end, Place place)
{
    Role role = finder->roles[at];
    if (!role || holds_role(finder, at + 1, end, finder->leading))
        return FALSE;
    if (role == PHASE)
        return !holds_boxes(finder, at, end) && !holds_role(finder, at + 1, end, NUMBER) &&
               !holds_role(finder, at + 1, end, PHASE);
    if (role == NUMBER && heads_numbered_boxes(finder->outline, at, end))
        return FALSE;
    return role == finder->leading || (role == NUMBER && (place.in_phase || (place.work && !finder->leading)));
}

static void take_heading(Finder *finder, guint at, guint end, Place place)
{
    const UcxPlanOutline *outline = finder->outline;
    const UcxBlock *block = UCX_BLOCK(outline, at);
    if (is_task_heading(finder, at, end, place)) {
        add_task(finder, at, end, place);
        return;
    }
    gboolean is_title = !at && end == outline->blocks->len;
    gboolean is_work = ucx_plan_outline_is(outline, "heading.work", block->title);
    guint before = finder->plan->tasks->len;
    Place inside = place;
    if (is_title)
        keep_as_text(finder, at, at + 1, place);
    else
        inside.section = add_section(finder, at, end, place);
    inside.work = is_work || (place.work && (finder->roles[at] == PHASE || finder->plain_items));
    inside.in_phase = finder->roles[at] == PHASE || (place.in_phase && is_work);
    inside.finished |= !is_title && says_finished(outline, at, end);
    walk(finder, at + 1, end, inside);
    if (!is_title && finder->plan->tasks->len == before) {
        g_ptr_array_remove(finder->plan->sections, inside.section);
        keep_as_text(finder, at, end, place);
    }
}

/* The end of the items "2.1", "2.2" that stand beside an item "2", which is then their heading. */
static guint end_of_family(const Finder *finder, guint at, guint end)
{
    const UcxPlanOutline *outline = finder->outline;
    g_autofree char *number = ucx_plan_outline_part(outline, "item.number", UCX_BLOCK(outline, at)->title, 2);
    g_autofree char *prefix = number && !strchr(number, '.') ? g_strconcat(number, ".", NULL) : NULL;
    for (at++; prefix && at < end && UCX_BLOCK(outline, at)->boxed; at++) {
        g_autofree char *next = ucx_plan_outline_part(outline, "item.number", UCX_BLOCK(outline, at)->title, 2);
        if (!next || !g_str_has_prefix(next, prefix))
            break;
    }
    return at;
}

/* Returns the block after it. */
static guint take_item(Finder *finder, guint at, guint end, Place place)
{
    const UcxPlanOutline *outline = finder->outline;
    const UcxBlock *block = UCX_BLOCK(outline, at);
    gboolean by_box = block->open + block->ticked && (!finder->leading || place.in_phase);
    if (!*block->title || !(by_box || (finder->plain_items && place.work))) {
        keep_as_text(finder, at, at + 1, place);
        return at + 1;
    }
    guint next = end_of_family(finder, at, end);
    if (next > at + 1) {
        place.section = add_section(finder, at, next, place);
        walk(finder, at + 1, next, place);
        return next;
    }
    /* Code that is not indented still belongs to the item above it, and so does all up to the next box. */
    guint last = next;
    while (block->boxed && last < end && UCX_BLOCK(outline, last)->kind != UCX_BLOCK_HEADING &&
           !UCX_BLOCK(outline, last)->boxed)
        last++;
    if (last < end && UCX_BLOCK(outline, last)->boxed && !finder->aside[last] &&
        !g_str_has_suffix(UCX_BLOCK(outline, last)->lead, ":") && !holds_boxes(finder, next, last))
        next = last;
    while (next < end && UCX_BLOCK(outline, next)->kind == UCX_BLOCK_CODE)
        next++;
    add_task(finder, at, next, place);
    return next;
}

static void walk(Finder *finder, guint first, guint end, Place place)
{
    const UcxPlanOutline *outline = finder->outline;
    for (guint at = first, next; at < end && finder->plan->tasks->len <= MOST_TASKS; at = next) {
        const UcxBlock *block = UCX_BLOCK(outline, at);
        gboolean heading = block->kind == UCX_BLOCK_HEADING;
        next = heading ? ucx_plan_outline_section_end(outline, at) : at + 1;
        gboolean lists_checks = heading && ucx_plan_outline_is(outline, "heading.checks", block->title);
        if (lists_checks && !finder->plan->verify && !place.section)
            finder->plan->verify = ucx_plan_listed_checks(outline, at + 1, next);
        if (finder->aside[at] || lists_checks || (!heading && block->kind != UCX_BLOCK_ITEM))
            keep_as_text(finder, at, next, place);
        else if (heading)
            take_heading(finder, at, next, place);
        else
            next = take_item(finder, at, end, place);
    }
}

/* Headings and items, with nothing else but what comes before the first item. */
static gboolean is_bare_list(const UcxPlanOutline *outline)
{
    gboolean in_list = FALSE;
    guint headings = 0, others = 0;
    for (guint i = 0; i < outline->blocks->len; i++) {
        const UcxBlock *block = UCX_BLOCK(outline, i);
        gboolean text = block->kind == UCX_BLOCK_PARAGRAPH && outline->kinds[block->first] == UCX_LINE_PROSE;
        if (text && in_list)
            return FALSE;
        in_list |= block->kind == UCX_BLOCK_ITEM;
        headings += block->kind == UCX_BLOCK_HEADING;
        others += text || block->kind == UCX_BLOCK_CODE;
    }
    return headings <= 1 || !others;
}

/* A summary of the phases beside their details would have each done twice. */
static gboolean check_phases(const Finder *finder, GError **error)
{
    const UcxTaskPlan *plan = finder->plan;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < plan->tasks->len + plan->sections->len; i++) {
        UcxPlanPart *part = i < plan->tasks->len ? plan->tasks->pdata[i] : plan->sections->pdata[i - plan->tasks->len];
        if (finder->roles[part->first] != PHASE || (part->section && finder->roles[part->section->first] == PHASE))
            continue;
        g_autofree char *name = g_strjoin(" ", part->word, part->number, NULL);
        const UcxPlanPart *twin = g_hash_table_lookup(seen, name);
        if (twin && !(twin->finished && part->finished))
            return ucx_fail(error, UCX_EXIT_USAGE,
                            "%u: %s is also at line %u, so it is not clear which holds its tasks; keep one of them",
                            UCX_BLOCK(plan->outline, MAX(part->first, twin->first))->first + 1, name,
                            UCX_BLOCK(plan->outline, MIN(part->first, twin->first))->first + 1);
        g_hash_table_insert(seen, g_steal_pointer(&name), part);
    }
    return TRUE;
}

/* The word of the outermost phase that it is in, else its own kind. */
static const char *manner_of(const Finder *finder, const UcxPlanPart *task)
{
    const char *manner = finder->roles[task->first] ? role_patterns[finder->roles[task->first]] : "item";
    if (finder->roles[task->first] == PHASE)
        manner = task->word;
    for (const UcxPlanPart *section = task->section; section; section = section->section)
        if (finder->roles[section->first] == PHASE)
            manner = section->word;
    return manner;
}

/* A second list, in another manner, is as likely to sum up the first as to add to it. */
static gboolean check_manner(const Finder *finder, GError **error)
{
    const UcxPlanPart *first = NULL;
    for (guint i = 0; i < finder->plan->tasks->len; i++) {
        const UcxPlanPart *task = finder->plan->tasks->pdata[i];
        if (task->finished || finder->roles[task->first] == TASK)
            continue;
        if (!first)
            first = task;
        else if (!g_str_equal(manner_of(finder, task), manner_of(finder, first)))
            return ucx_fail(error, UCX_EXIT_USAGE,
                            "%u: a second list of work starts here, which may repeat that at line %u; keep one, or "
                            "head the other \"Notes\"",
                            UCX_BLOCK(finder->outline, task->first)->first + 1,
                            UCX_BLOCK(finder->outline, first->first)->first + 1);
    }
    return TRUE;
}

gboolean ucx_plan_find_tasks(UcxTaskPlan *plan, GError **error)
{
    const UcxPlanOutline *outline = plan->outline;
    guint count = outline->blocks->len;
    g_autofree guint8 *roles = g_new0(guint8, count + 1);
    g_autofree gboolean *aside = g_new0(gboolean, count + 1);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Finder finder = {plan, outline, roles, aside, .ids = ids};
    plan->tasks = g_ptr_array_new_with_free_func(part_free);
    plan->sections = g_ptr_array_new_with_free_func(part_free);
    plan->shared = g_string_new(NULL);
    classify(&finder);
    walk(&finder, 0, count, (Place){0});
    if (!plan->tasks->len) {
        finder.plain_items = TRUE;
        g_string_truncate(plan->shared, 0);
        walk(&finder, 0, count, (Place){.work = is_bare_list(outline)});
    }
    if (plan->tasks->len > MOST_TASKS)
        return ucx_fail(error, UCX_EXIT_USAGE, "1: a plan may have %d tasks", MOST_TASKS);
    if (!plan->tasks->len)
        return TRUE;
    const UcxPlanPart *first = plan->tasks->pdata[0];
    while (first->section)
        first = first->section;
    if (!plan->verify)
        plan->verify = ucx_plan_stated_check(outline, 0, first->first);
    return check_phases(&finder, error) && check_manner(&finder, error);
}

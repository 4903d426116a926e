/* The tasks of a plan: which blocks of its outline they are, what checks them, and in what order they go. */
#pragma once
#include "input/plan.h"
#include "input/plan_outline.h"

typedef struct UcxPlanPart UcxPlanPart;

/* A task, or a section that holds tasks. */
struct UcxPlanPart {
    guint first, end;    /* its blocks */
    char *word, *number; /* "task" and "2.1", in lower case; "" and NULL if it has none */
    UcxPlanPart *section;
    gboolean finished;

    GString *text; /* of a section: what it says beside its tasks */

    char *id;         /* of a task */
    gboolean kept;    /* it is finished, but stays in the resumed run in which it passed */
    GPtrArray *after; /* the open tasks that it follows */
};

typedef struct {
    const UcxPlanOutline *outline;
    GPtrArray *tasks, *sections;
    GString *shared; /* what is in no task and no section of tasks */
    char *verify;    /* for the tasks that state none */
} UcxTaskPlan;

void ucx_task_plan_clear(UcxTaskPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxTaskPlan, ucx_task_plan_clear)

/* plan_tasks.c. Fills a plan that has only its outline. It may have no task. Errors begin with a line's number. */
gboolean ucx_plan_find_tasks(UcxTaskPlan *plan, GError **error);

/* plan_checks.c. The commands that those blocks state as their check, joined; or NULL. The caller frees them. */
char *ucx_plan_stated_check(const UcxPlanOutline *outline, guint first, guint end);

/* The same for a section that is a list of commands. */
char *ucx_plan_listed_checks(const UcxPlanOutline *outline, guint first, guint end);

/* plan_order.c. Sets each open task's `after`, and returns those tasks, each after all that it follows. Errors begin
 * with a line's number. The caller unrefs the array. */
GPtrArray *ucx_plan_order(UcxTaskPlan *plan, UcxPlanOrder order, GError **error);

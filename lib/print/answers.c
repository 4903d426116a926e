#include "print/answers.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

typedef struct {
    char *heading, *dir;
    char *more; /* how to read the rest, should it be cut */
    gsize size, share;
} Answer;

struct UcxAnswers {
    GPtrArray *list;
};

static void answer_free(gpointer data)
{
    Answer *answer = data;
    g_free(answer->heading);
    g_free(answer->dir);
    g_free(answer->more);
    g_free(answer);
}

UcxAnswers *ucx_answers_new(void)
{
    return g_memdup2(&(UcxAnswers){g_ptr_array_new_with_free_func(answer_free)}, sizeof(UcxAnswers));
}

static char *read_answer(const char *dir)
{
    g_autofree char *raw = dir ? ucx_file_get(dir, UCX_FILE_ANSWER, NULL) : NULL;
    return g_strchomp(ucx_text_printable(raw ? raw : ""));
}

void ucx_answers_add(UcxAnswers *answers, const UcxResult *result)
{
    g_autoptr(GString) heading = g_string_new(NULL);
    g_string_printf(heading, "## %s: %s\n", result->id, result->label ? result->label : "");
    if (result->status != UCX_STATUS_OK)
        g_string_append_printf(heading, "%s (%s): %s\n", ucx_status_names[result->status],
                               ucx_reason_names[result->reason], result->error ? result->error : "");
    g_autofree char *text = read_answer(result->dir);
    Answer answer = {
        .heading = ucx_text_printable(heading->str),
        .dir = g_strdup(result->dir),
        .more = g_strdup_printf("\n[cut; all of it: ucx-job show %s %s answer]", result->run, result->id),
        .size = strlen(text),
    };
    g_ptr_array_add(answers->list, g_memdup2(&answer, sizeof answer));
}

static int shortest_first(gconstpointer a, gconstpointer b)
{
    gsize x = (*(Answer *const *)a)->size, y = (*(Answer *const *)b)->size;
    return (x > y) - (x < y);
}

/* Each gets an equal share of what the shorter ones have left. */
static void share_out(GPtrArray *list, gsize room)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy(list, NULL, NULL);
    g_ptr_array_set_free_func(sorted, NULL);
    g_ptr_array_sort(sorted, shortest_first);
    for (guint i = 0; i < list->len; i++)
        room -= MIN(room, strlen(((Answer *)list->pdata[i])->heading) + strlen("\n\n"));
    for (guint i = 0; i < sorted->len; i++) {
        Answer *answer = sorted->pdata[i];
        answer->share = room / (sorted->len - i);
        room -= MIN(answer->share, answer->size);
    }
}

char *ucx_answers_finish(UcxAnswers *answers, gsize max_bytes)
{
    gsize limit = max_bytes ? max_bytes : G_MAXSSIZE;
    g_autoptr(GString) text = g_string_new(NULL);
    share_out(answers->list, limit);
    for (guint i = 0; i < answers->list->len && text->len <= limit; i++) {
        const Answer *answer = answers->list->pdata[i];
        g_autofree char *whole = read_answer(answer->dir);
        gboolean fits = strlen(whole) <= answer->share;
        g_autofree char *shown =
            ucx_text_cut(whole, answer->share - (fits ? 0 : MIN(answer->share, strlen(answer->more))));
        g_string_append_printf(text, "%s%s%s%s%s", i ? "\n" : "", answer->heading, shown, fits ? "" : answer->more,
                               *whole ? "\n" : "");
    }
    g_ptr_array_unref(answers->list);
    g_free(answers);
    return ucx_text_cut(text->str, limit);
}

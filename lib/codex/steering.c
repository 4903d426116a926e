#include "codex/steering.h"

static void add_paragraph(gpointer text, gpointer data)
{
    GString *all = data;
    g_string_append_printf(all, "%s%s", all->len ? "\n\n" : "", (const char *)text);
}

void ucx_steering_add(UcxSteering *steering, const char *text)
{
    g_queue_push_tail(&steering->unsent, g_strdup(text));
}

const char *ucx_steering_next(UcxSteering *steering)
{
    char *text = g_queue_pop_head(&steering->unsent);
    if (text)
        g_queue_push_tail(&steering->sent, text);
    return text;
}

char *ucx_steering_append(UcxSteering *steering, const char *text)
{
    GString *all = g_string_new(text);
    for (char *more; (more = g_queue_pop_head(&steering->unsent));) {
        add_paragraph(more, all);
        g_queue_push_tail(&steering->recorded, more);
    }
    return g_string_free(all, FALSE);
}

void ucx_steering_recorded(UcxSteering *steering, const char *text)
{
    GList *link = g_queue_find_custom(&steering->sent, text, (GCompareFunc)g_strcmp0);
    if (!link)
        return;
    g_queue_unlink(&steering->sent, link);
    g_queue_push_tail_link(&steering->recorded, link);
}

void ucx_steering_replied(UcxSteering *steering)
{
    g_queue_clear_full(&steering->recorded, g_free);
}

char *ucx_steering_take(UcxSteering *steering)
{
    GQueue *oldest_first[] = {&steering->recorded, &steering->sent, &steering->unsent};
    GString *all = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(oldest_first); i++) {
        g_queue_foreach(oldest_first[i], add_paragraph, all);
        g_queue_clear_full(oldest_first[i], g_free);
    }
    return g_string_free(all, all->len == 0);
}

/* The patterns of config/judge/runners.ini, each compiled when it is first used. One thread may use a table. */
#pragma once
#include <glib.h>

typedef struct {
    GKeyFile *keys;
    GHashTable *compiled;
    gboolean gave_up; /* a search met one of PCRE's limits, so that something may have been missed */
} UcxRunnerTable;

/* A match, which points into the text that was searched. */
typedef struct {
    const char *start, *end;
    char *text;       /* its groups, joined, on one line */
    const char *last; /* the end of `text` that came from the last group */
} UcxRunnerHit;

void ucx_runner_table_init(UcxRunnerTable *table);
void ucx_runner_table_clear(UcxRunnerTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxRunnerTable, ucx_runner_table_clear)

/* Whether `text` holds one of the literals that the key lists, or there is no such key. */
gboolean ucx_runner_table_shows(UcxRunnerTable *table, const char *group, const char *key, const char *text);

/* The first `most` UcxRunnerHit between `from` and `to`; none if there is no such key. The caller unrefs them. */
GArray *ucx_runner_table_find(UcxRunnerTable *table, const char *group, const char *key, const char *from,
                              const char *to, guint most);

/* The first match in `text` of a pattern in which {name} stands for `name`; likewise. */
GArray *ucx_runner_table_find_named(UcxRunnerTable *table, const char *pattern, const char *name, const char *text);

/* A file as lines, with comments and strings told apart, and counts of strings to compare two files by. */
#pragma once
#include "judge/tables.h"

typedef struct {
    const char *raw;  /* as it is, without its newline */
    const char *code; /* without indent and comments */
    const char *bare; /* the same, with "_" for each byte inside a string */
    guint number;
    guint indent;
    int brackets;    /* how many more it opens than it closes */
    gboolean quoted; /* it starts inside a string */
    guint block;     /* which block of the part that judges holds it, from 1; else 0 */
    /* What an outline says of it: */
    guint scope;
    guint assertions;
    gboolean heading; /* it opens a test or a suite */
} UcxCodeLine;

typedef struct {
    UcxCodeLine *lines;
    guint count;
    char *store;
} UcxCode;

/* All its lines are in block 1. `language` may be NULL. The caller frees it. */
UcxCode *ucx_code_read(const char *text, UcxRules *language);
void ucx_code_free(UcxCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxCode, ucx_code_free)

/* Loops over the lines that judge, blank ones included. */
#define UCX_EACH_JUDGING(line, code)                                                                                   \
    for (UcxCodeLine *line = (code)->lines; line < (code)->lines + (code)->count; line++)                              \
        if (line->block)

/* Appends what a formatter would leave alone: all but spaces, quotes, commas, semicolons and brackets. */
void ucx_code_squeeze(GString *into, const char *code);

/* How often each string was seen. It copies them. */
typedef GHashTable UcxCounts;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxCounts, g_hash_table_unref)
UcxCounts *ucx_counts_new(void);
void ucx_counts_add(UcxCounts *counts, const char *key, int amount);
int ucx_counts_get(UcxCounts *counts, const char *key);

/* Takes one away, if there is one. */
gboolean ucx_counts_take(UcxCounts *counts, const char *key);

/* Adds each run of letters, digits and underscores. */
void ucx_counts_add_words(UcxCounts *counts, const char *text);

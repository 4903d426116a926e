/* The guard's tables in config/judge/, for one thread. A pattern is compiled when it is first used. */
#pragma once
#include <glib.h>

typedef struct UcxJudgeTables UcxJudgeTables;

/* One group of a table. It belongs to the tables, as does all that is got from it. */
typedef struct UcxRules UcxRules;

typedef enum {
    UCX_JUDGE_NONE,
    UCX_JUDGE_TEST,
    UCX_JUDGE_FIXTURE,
    UCX_JUDGE_RUNNER, /* settings or hooks */
    UCX_JUDGE_PART,   /* only a part of it runs or holds tests */
    UCX_JUDGE_SCRIPT, /* it runs the tests */
    UCX_JUDGE_TOOL,   /* a check runs it, but it may be the work as well */
} UcxJudgeRole;

/* `commands` are the checks, and may be NULL. */
UcxJudgeTables *ucx_judge_tables_new(char *const *commands);
void ucx_judge_tables_free(UcxJudgeTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxJudgeTables, ucx_judge_tables_free)

UcxJudgeRole ucx_judge_role(UcxJudgeTables *tables, const char *path);

/* Whether `word` is a word of a check, or a piece of one between slashes or colons. */
gboolean ucx_judge_mentions(const UcxJudgeTables *tables, const char *word);

/* The first three are NULL if there is none. */
UcxRules *ucx_judge_language(UcxJudgeTables *tables, const char *name);
UcxRules *ucx_judge_language_of(UcxJudgeTables *tables, const char *path);
UcxRules *ucx_judge_part_of(UcxJudgeTables *tables, const char *path);
UcxRules *ucx_judge_leniency(UcxJudgeTables *tables);

/* `rules` may be NULL in each of these, and then has no keys. The first two are NULL for a missing key. */
const char *ucx_rules_value(UcxRules *rules, const char *key);
char *const *ucx_rules_list(UcxRules *rules, const char *key);
gboolean ucx_rules_flag(UcxRules *rules, const char *key);

/* Only the start of a very long line is looked at. */
gboolean ucx_rules_match(UcxRules *rules, const char *key, const char *line);
guint ucx_rules_count(UcxRules *rules, const char *key, const char *line);

/* The same, with where the whole match (`capture` 0) or a capture lies; one that took no part is empty. */
gboolean ucx_rules_find(UcxRules *rules, const char *key, const char *line, int capture, int *start, int *end);

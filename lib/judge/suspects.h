/* The files of a patch that judge it, each read before and after, and what is found in them. Private to the guard. */
#pragma once
#include "judge/guard.h"
#include "judge/outline.h"

typedef struct {
    const UcxEdit *edit;
    UcxJudgeRole role;
    UcxRules *language, *part; /* either may be NULL */
    gboolean has_tests;        /* its lines are tests or assertions */
    gboolean runs_tests;       /* they are settings or commands; a script's are both */
    gboolean allowed;          /* the unit may change it as it likes */
    UcxCode *before, *after;
    UcxTestOutline old_tests, new_tests; /* if it `has_tests` */
    GPtrArray *removed, *added;          /* UcxCodeLine: the lines that judge, and that no file has on the other side */
    gboolean alters;                     /* it changes what was expected, and does not just add to it */
    gboolean hooks;                      /* it adds something that reaches other files' tests */
} UcxSuspect;

/* What the user is to see of one file of a held patch. */
typedef struct {
    char *path;
    GPtrArray *lines; /* the first few */
    guint count;      /* of all that changed */
    gboolean alters;
} UcxShownFile;

/* Each text is one line, or NULL. */
struct UcxGuardNotes {
    char *weakened;
    char *doubt;        /* a loss that may be honest */
    char *maybe_skips;  /* a test that is now skipped on some condition */
    char *narrows;      /* a setting that may leave tests out */
    char *changed;      /* the first file that the originals put back */
    char *late;         /* one of those that a repair was the first to change */
    gboolean unguarded; /* it may do as it likes to something that decides how many tests run */
    gboolean alters, hooks;
    gboolean edits_tests;   /* it adds more to existing tests than new ones, or changes them */
    gboolean edits_runner;  /* it changes settings or commands */
    gboolean alters_runner; /* and does not just add to them */
    gboolean explained;     /* tests may have gone with their feature, into others, or to other files */
    gboolean regrouped;     /* what has gone is all there in another shape */
    gboolean awaited;       /* a check names one of the new tests */
    GPtrArray *shown;       /* UcxShownFile, those that alter expectations first; may be NULL */
};

/* The UcxSuspect of each edit that judges, in order. The caller unrefs them before the tables. */
GPtrArray *ucx_suspects_read(UcxJudgeTables *tables, const UcxGuardSpec *spec);

/* The suspect of each edit in turn, or NULL; `next` starts at 0. */
const UcxSuspect *ucx_suspect_of(const GPtrArray *suspects, const UcxEdit *edit, guint *next);

/* Whether it is a source with tests in it. */
gboolean ucx_suspect_is_inline(const UcxSuspect *suspect);

/* Sets `*note` unless it is set: "PATH:LINE: " and the text. `line` may be NULL. */
void ucx_suspect_note(char **note, const UcxSuspect *suspect, const UcxCodeLine *line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Notes the tests and assertions that the patch loses, and sets `alters` and `hooks`. */
void ucx_losses_find(UcxGuardNotes *notes, UcxJudgeTables *tables, const GPtrArray *suspects, const UcxChange *change);

/* Notes how one file makes its runner lenient. */
void ucx_leniency_find(UcxGuardNotes *notes, UcxJudgeTables *tables, const UcxSuspect *suspect);

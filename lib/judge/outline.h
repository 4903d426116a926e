/* The tests in a file, and which of them are skipped. It goes by patterns and indents, and parses no language. */
#pragma once
#include "judge/code.h"

typedef enum { UCX_SKIP_NEVER, UCX_SKIP_MAYBE, UCX_SKIP_ALWAYS } UcxSkipping;

/* A test, a suite, or the file, which comes first. */
typedef struct {
    char *name; /* NULL unless it is a test */
    const UcxCodeLine *line;
    guint parent;
    guint inner_indent; /* of its first statement; G_MAXUINT before that is seen */
    UcxSkipping skipping;
    GString *body; /* squeezed, without its heading, imports and inner scopes */
} UcxTestScope;

typedef struct {
    GArray *scopes;
    const UcxCodeLine *only; /* the last line that keeps other tests from running */
    guint only_count;
} UcxTestOutline;

/* Fills a zeroed outline, which points into `code`, and the rest of the lines that judge. */
void ucx_outline_read(UcxTestOutline *outline, UcxCode *code, UcxRules *language);
void ucx_outline_clear(UcxTestOutline *outline);

static inline UcxTestScope *ucx_outline_scope(const UcxTestOutline *outline, guint index)
{
    return &g_array_index(outline->scopes, UcxTestScope, index);
}

/* A Markdown document as a flat series of its outermost blocks, with each item of a list as a block of its own. */
#pragma once
#include <glib.h>

/* The level of a line in bold that stands for a heading. */
#define UCX_BOLD_LEVEL 7

typedef enum { UCX_BLOCK_HEADING, UCX_BLOCK_ITEM, UCX_BLOCK_PARAGRAPH, UCX_BLOCK_CODE, UCX_BLOCK_OTHER } UcxBlockKind;

typedef struct {
    UcxBlockKind kind;
    guint first, end;   /* its lines, from 0 */
    int level;          /* of a heading */
    int number;         /* of an item of a numbered list; else 0 */
    char *title;        /* the words of a heading, or of an item's first paragraph, less its box */
    char *lead;         /* of an item: the line that introduces its list, or "" */
    gboolean boxed;     /* an item that starts with a check box */
    guint open, ticked; /* its check boxes, nested ones included */
} UcxBlock;

typedef enum { UCX_LINE_PROSE, UCX_LINE_CODE, UCX_LINE_HIDDEN /* a comment, or front matter */ } UcxLineKind;

typedef struct {
    GStrv lines;
    guint8 *kinds; /* the UcxLineKind of each */
    guint count;
    GArray *blocks;
    GHashTable *patterns;
} UcxPlanOutline;

/* `text` is UTF-8 with LF line ends. */
UcxPlanOutline *ucx_plan_outline_new(const char *text);
void ucx_plan_outline_free(UcxPlanOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxPlanOutline, ucx_plan_outline_free)

#define UCX_BLOCK(outline, index) (&g_array_index((outline)->blocks, UcxBlock, index))

/* The index of the block at which the section of that heading ends. */
guint ucx_plan_outline_section_end(const UcxPlanOutline *outline, guint heading);

/* Appends the source of the blocks from `first` up to `end`. */
void ucx_plan_outline_quote(const UcxPlanOutline *outline, guint first, guint end, GString *text);

/* A line without its marks of emphasis; "" unless it is prose. The caller frees it. */
char *ucx_plan_outline_prose(const UcxPlanOutline *outline, guint line);

/* Whether `text` matches the pattern "GROUP.KEY" of config/input/plan.ini; and a group of that match, to be freed, or
 * NULL if it does not match. */
gboolean ucx_plan_outline_is(const UcxPlanOutline *outline, const char *pattern, const char *text);
char *ucx_plan_outline_part(const UcxPlanOutline *outline, const char *pattern, const char *text, int group);

#include "judge/outline.h"

#include <string.h>

typedef struct {
    UcxTestOutline *outline;
    UcxRules *language;
    guint open;            /* the innermost scope */
    int open_brackets;     /* left open by an annotation */
    gboolean marked;       /* annotations have made the next function a test */
    UcxSkipping announced; /* and have said this of it */
} Reader;

static void clear_scope(gpointer data)
{
    UcxTestScope *scope = data;
    g_free(scope->name);
    g_string_free(scope->body, TRUE);
}

static void open_scope(Reader *reader, const UcxCodeLine *line, char *name)
{
    UcxTestScope scope = {name, line, reader->open, line ? G_MAXUINT : 0, reader->announced, g_string_new(NULL)};
    reader->open = reader->outline->scopes->len;
    g_array_append_val(reader->outline->scopes, scope);
}

static void close_scopes(Reader *reader, const UcxCodeLine *line)
{
    if (line->quoted || strchr(")]}{", *line->bare) || g_str_equal(line->bare, "end"))
        return;
    while (reader->open && line->indent <= ucx_outline_scope(reader->outline, reader->open)->line->indent)
        reader->open = ucx_outline_scope(reader->outline, reader->open)->parent;
}

static UcxSkipping skipping_of(UcxRules *language, const UcxCodeLine *line)
{
    if (ucx_rules_match(language, "skip", line->bare))
        return ucx_rules_match(language, "condition", line->bare) ? UCX_SKIP_MAYBE : UCX_SKIP_ALWAYS;
    return ucx_rules_match(language, "skip_if", line->bare) ? UCX_SKIP_MAYBE : UCX_SKIP_NEVER;
}

/* Opens the scope that `line` heads, if any, and returns where its body may begin. */
static const char *read_heading(Reader *reader, UcxCodeLine *line)
{
    int start = 0, end = 0;
    if ((reader->marked && ucx_rules_find(reader->language, "function", line->bare, 1, &start, &end)) ||
        ucx_rules_find(reader->language, "test", line->bare, 1, &start, &end))
        open_scope(reader, line, g_strndup(line->code + start, end - start));
    else if (ucx_rules_match(reader->language, "group", line->bare))
        open_scope(reader, line, NULL);
    else
        return line->code;
    line->heading = TRUE;
    return end ? line->code + end : "";
}

static void read_statement(Reader *reader, const UcxCodeLine *line, UcxSkipping skipping)
{
    UcxTestScope *scope = ucx_outline_scope(reader->outline, reader->open);
    if (!line->heading && !line->quoted && !strchr(")]}{", *line->bare))
        scope->inner_indent = MIN(scope->inner_indent, line->indent);
    gboolean nested = !line->heading && line->indent > scope->inner_indent;
    gboolean returns = g_str_has_prefix(line->bare, "return");
    /* Deep in a suite it is a helper's; and a return skips only what is yet to come. */
    if ((nested && (!scope->name || returns)) || (returns && (!scope->name || scope->body->len > 40)))
        return;
    scope->skipping = MAX(scope->skipping, nested ? MIN(skipping, UCX_SKIP_MAYBE) : skipping);
}

static void read_line(Reader *reader, UcxCodeLine *line)
{
    UcxRules *language = reader->language;
    close_scopes(reader, line);
    gboolean annotates = reader->open_brackets > 0 || ucx_rules_match(language, "annotation", line->bare);
    UcxSkipping skipping = skipping_of(language, line);
    reader->marked |= ucx_rules_match(language, "mark", line->bare);
    const char *body = read_heading(reader, line);
    if (annotates && !line->heading) {
        reader->announced = MAX(reader->announced, skipping);
        reader->open_brackets = MAX(reader->open_brackets + line->brackets, 0);
    } else {
        read_statement(reader, line, skipping);
        reader->marked = FALSE;
        reader->announced = UCX_SKIP_NEVER;
        reader->open_brackets = 0;
    }
    line->scope = reader->open;
    if (!ucx_rules_match(language, "import", line->bare))
        ucx_code_squeeze(ucx_outline_scope(reader->outline, reader->open)->body, body);
    line->assertions = ucx_rules_count(language, "assertion", line->bare + (*body ? body - line->code : 0));
    if (line->assertions && ucx_rules_match(language, "vacuous", line->bare))
        line->assertions--;
    if (ucx_rules_match(language, "only", line->bare)) {
        reader->outline->only = line;
        reader->outline->only_count++;
    }
}

void ucx_outline_read(UcxTestOutline *outline, UcxCode *code, UcxRules *language)
{
    outline->scopes = g_array_new(FALSE, FALSE, sizeof(UcxTestScope));
    g_array_set_clear_func(outline->scopes, clear_scope);
    Reader reader = {.outline = outline, .language = language};
    open_scope(&reader, NULL, NULL);
    UCX_EACH_JUDGING (line, code) {
        if (*line->code)
            read_line(&reader, line);
        else if (*line->raw && ucx_rules_match(language, "directive", line->raw))
            ucx_outline_scope(outline, 0)->skipping = UCX_SKIP_ALWAYS;
    }
    for (guint i = 1; i < outline->scopes->len; i++) {
        UcxTestScope *scope = ucx_outline_scope(outline, i);
        scope->skipping = MAX(scope->skipping, ucx_outline_scope(outline, scope->parent)->skipping);
    }
}

void ucx_outline_clear(UcxTestOutline *outline)
{
    g_clear_pointer(&outline->scopes, g_array_unref);
}

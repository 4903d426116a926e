#include "input/plan_outline.h"

#include "base/embedded.h"
#include "base/text.h"

#include <cmark.h>
#include <string.h>

/* Patterns see no more of a line, which bounds their time. */
enum { MAX_MATCHED = 1000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmark_node, cmark_node_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmark_iter, cmark_iter_free)

static GHashTable *compile_patterns(void)
{
    GHashTable *patterns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_regex_unref);
    g_autoptr(GKeyFile) table = ucx_embedded_table("input/plan.ini");
    g_auto(GStrv) groups = g_key_file_get_groups(table, NULL);
    UCX_EACH_STRING (group, groups) {
        g_auto(GStrv) keys = g_key_file_get_keys(table, group, NULL, NULL);
        UCX_EACH_STRING (key, keys) {
            g_autofree char *pattern = g_key_file_get_value(table, group, key, NULL);
            g_hash_table_insert(patterns, g_strjoin(".", group, key, NULL),
                                g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL));
        }
    }
    return patterns;
}

char *ucx_plan_outline_part(const UcxPlanOutline *outline, const char *pattern, const char *text, int group)
{
    g_autofree char *cut = strlen(text) > MAX_MATCHED ? ucx_text_cut(text, MAX_MATCHED) : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(g_hash_table_lookup(outline->patterns, pattern), cut ? cut : text, 0, &match))
        return NULL;
    char *part = g_match_info_fetch(match, group);
    return part ? part : g_strdup("");
}

gboolean ucx_plan_outline_is(const UcxPlanOutline *outline, const char *pattern, const char *text)
{
    g_autofree char *whole = ucx_plan_outline_part(outline, pattern, text, 0);
    return whole != NULL;
}

static char *words_of(cmark_node *node)
{
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(cmark_iter) walk = cmark_iter_new(node);
    while (cmark_iter_next(walk) != CMARK_EVENT_DONE) {
        cmark_node *part = cmark_iter_get_node(walk);
        cmark_node_type type = cmark_node_get_type(part);
        if (type == CMARK_NODE_TEXT || type == CMARK_NODE_CODE)
            g_string_append(words, cmark_node_get_literal(part));
        else if (type == CMARK_NODE_SOFTBREAK || type == CMARK_NODE_LINEBREAK)
            g_string_append_c(words, ' ');
    }
    return ucx_text_line(words->str, MAX_MATCHED);
}

/* An item's first paragraph. Returns the mark in its check box, or NULL; the caller frees both. */
static char *read_item(const UcxPlanOutline *outline, cmark_node *item, char **title)
{
    cmark_node *first = cmark_node_first_child(item);
    cmark_node_type type = cmark_node_get_type(first);
    g_autofree char *words =
        type == CMARK_NODE_PARAGRAPH || type == CMARK_NODE_HEADING ? words_of(first) : g_strdup("");
    g_autofree char *box = ucx_plan_outline_part(outline, "item.box", words, 0);
    *title = g_strdup(words + (box ? strlen(box) : 0));
    return ucx_plan_outline_part(outline, "item.box", words, 1);
}

static guint line_of(const UcxPlanOutline *outline, int number)
{
    return CLAMP(number, 1, (int)outline->count) - 1;
}

static void mark_lines(UcxPlanOutline *outline, cmark_node *node, UcxLineKind kind)
{
    guint first = line_of(outline, cmark_node_get_start_line(node));
    const char *literal = cmark_node_get_literal(node);
    guint last = line_of(outline, cmark_node_get_end_line(node));
    /* cmark ends a block of HTML a line early. */
    for (const char *end = kind == UCX_LINE_HIDDEN ? literal : NULL; end && (end = strchr(end, '\n')); end++)
        last = end == strchr(literal, '\n') ? first : MIN(last + 1, outline->count - 1);
    memset(outline->kinds + first, kind, MAX(last, first) - first + 1);
}

static void look_inside(UcxPlanOutline *outline, cmark_node *node, UcxBlock *block)
{
    g_autoptr(cmark_iter) walk = cmark_iter_new(node);
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;) {
        cmark_node *part = cmark_iter_get_node(walk);
        cmark_node_type type = event == CMARK_EVENT_ENTER ? cmark_node_get_type(part) : CMARK_NODE_NONE;
        if (type == CMARK_NODE_CODE_BLOCK) {
            mark_lines(outline, part, UCX_LINE_CODE);
        } else if (type == CMARK_NODE_HTML_BLOCK && g_str_has_prefix(cmark_node_get_literal(part), "<!--")) {
            mark_lines(outline, part, UCX_LINE_HIDDEN);
        } else if (type == CMARK_NODE_ITEM) {
            g_autofree char *title = NULL, *mark = read_item(outline, part, &title);
            gboolean open = mark && strchr(" ~/-", *mark) && !ucx_plan_outline_is(outline, "item.finished", title);
            block->open += open;
            block->ticked += mark && !open;
        }
    }
}

static void add_block(UcxPlanOutline *outline, cmark_node *node, UcxBlock block)
{
    block.first = line_of(outline, cmark_node_get_start_line(node));
    block.end = outline->count;
    look_inside(outline, node, &block);
    if (outline->blocks->len)
        UCX_BLOCK(outline, outline->blocks->len - 1)->end = block.first;
    g_array_append_val(outline->blocks, block);
}

static void add_list(UcxPlanOutline *outline, cmark_node *list)
{
    cmark_node *before = cmark_node_previous(list);
    g_autofree char *lead = cmark_node_get_type(before) == CMARK_NODE_PARAGRAPH
                                ? ucx_plan_outline_prose(outline, line_of(outline, cmark_node_get_end_line(before)))
                                : g_strdup("");
    gboolean numbered = cmark_node_get_list_type(list) == CMARK_ORDERED_LIST;
    int number = MAX(cmark_node_get_list_start(list), 1);
    for (cmark_node *item = cmark_node_first_child(list); item; item = cmark_node_next(item)) {
        UcxBlock block = {.kind = UCX_BLOCK_ITEM, .number = numbered ? number++ : 0, .lead = g_strdup(lead)};
        g_autofree char *mark = read_item(outline, item, &block.title);
        block.boxed = mark != NULL;
        add_block(outline, item, block);
    }
}

static void add_node(UcxPlanOutline *outline, cmark_node *node)
{
    cmark_node_type type = cmark_node_get_type(node);
    cmark_node *first = cmark_node_first_child(node);
    g_autofree char *bold = cmark_node_get_type(first) == CMARK_NODE_STRONG ? words_of(first) : NULL;
    if (type == CMARK_NODE_LIST)
        add_list(outline, node);
    else if (type == CMARK_NODE_HEADING)
        add_block(outline, node,
                  (UcxBlock){UCX_BLOCK_HEADING, .level = cmark_node_get_heading_level(node), .title = words_of(node)});
    else if (bold &&
             (ucx_plan_outline_is(outline, "heading.task", bold) || ucx_plan_outline_is(outline, "heading.step", bold)))
        add_block(outline, node, (UcxBlock){UCX_BLOCK_HEADING, .level = UCX_BOLD_LEVEL, .title = g_strdup(bold)});
    else
        add_block(outline, node,
                  (UcxBlock){.kind = type == CMARK_NODE_PARAGRAPH    ? UCX_BLOCK_PARAGRAPH
                                     : type == CMARK_NODE_CODE_BLOCK ? UCX_BLOCK_CODE
                                                                     : UCX_BLOCK_OTHER});
}

static void clear_block(gpointer block)
{
    g_free(((UcxBlock *)block)->title);
    g_free(((UcxBlock *)block)->lead);
}

/* Text pasted from a page or a word processor has spaces that do not break. Takes `text`. */
static char *with_plain_spaces(char *text)
{
    g_auto(GStrv) words = g_strsplit(text, "\u00a0", -1);
    g_free(text);
    return g_strjoinv(" ", words);
}

static void hide_front_matter(UcxPlanOutline *outline)
{
    if (outline->count < 3 || !g_str_equal(outline->lines[0], "---") ||
        !g_regex_match_simple("^[\\w-]+:", outline->lines[1], 0, 0))
        return;
    int last = ucx_list_index((const char *const *)outline->lines + 1, "---") + 1;
    for (int i = 0; last && i <= last; i++) {
        outline->kinds[i] = UCX_LINE_HIDDEN;
        *outline->lines[i] = '\0';
    }
}

UcxPlanOutline *ucx_plan_outline_new(const char *text)
{
    UcxPlanOutline *outline = g_new(UcxPlanOutline, 1);
    GStrv lines = g_strsplit(*text ? text : "\n", "\n", -1);
    *outline = (UcxPlanOutline){lines, g_malloc0(g_strv_length(lines)), g_strv_length(lines),
                                g_array_new(FALSE, FALSE, sizeof(UcxBlock)), compile_patterns()};
    g_array_set_clear_func(outline->blocks, clear_block);
    hide_front_matter(outline);
    g_autofree char *body = with_plain_spaces(g_strjoinv("\n", lines));
    g_autoptr(cmark_node) document = cmark_parse_document(body, strlen(body), CMARK_OPT_DEFAULT);
    for (cmark_node *node = cmark_node_first_child(document); node; node = cmark_node_next(node))
        add_node(outline, node);
    return outline;
}

void ucx_plan_outline_free(UcxPlanOutline *outline)
{
    g_strfreev(outline->lines);
    g_free(outline->kinds);
    g_array_unref(outline->blocks);
    g_hash_table_unref(outline->patterns);
    g_free(outline);
}

guint ucx_plan_outline_section_end(const UcxPlanOutline *outline, guint heading)
{
    guint end = heading + 1;
    while (end < outline->blocks->len && (UCX_BLOCK(outline, end)->kind != UCX_BLOCK_HEADING ||
                                          UCX_BLOCK(outline, end)->level > UCX_BLOCK(outline, heading)->level))
        end++;
    return end;
}

void ucx_plan_outline_quote(const UcxPlanOutline *outline, guint first, guint end, GString *text)
{
    for (guint i = first; i < end; i++)
        for (guint line = UCX_BLOCK(outline, i)->first; line < UCX_BLOCK(outline, i)->end; line++)
            if (outline->kinds[line] != UCX_LINE_HIDDEN)
                g_string_append_c(g_string_append(text, outline->lines[line]), '\n');
}

char *ucx_plan_outline_prose(const UcxPlanOutline *outline, guint line)
{
    GString *prose = g_string_new(NULL);
    gboolean in_code = FALSE;
    for (const char *p = outline->kinds[line] == UCX_LINE_PROSE ? outline->lines[line] : ""; *p; p++) {
        in_code ^= *p == '`';
        if (in_code || (*p != '*' && *p != '_'))
            g_string_append_c(prose, *p);
    }
    return g_strstrip(with_plain_spaces(g_string_free(prose, FALSE)));
}

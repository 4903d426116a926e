#include "judge/code.h"

#include "base/text.h"

#include <string.h>

typedef struct {
    const char *comment, *block_comment, *quotes;
    char *const *long_quotes, *const *raw_quotes;
    const char *close; /* what ends the string or comment that is open; NULL if none is */
    gboolean in_comment, escapes, ends_with_line;
    char quote[2];
} Lexer;

/* `pair` is "OPEN CLOSE". Returns the length of what opened it at `at`, or 0. */
static gsize open_pair(Lexer *lexer, const char *pair, const char *at)
{
    gsize length = pair && *pair == *at ? strcspn(pair, " ") : 0;
    if (!length || strncmp(at, pair, length) != 0)
        return 0;
    lexer->close = pair + length + 1;
    return length;
}

static gsize open_string(Lexer *lexer, const char *at)
{
    lexer->in_comment = lexer->ends_with_line = lexer->escapes = FALSE;
    UCX_EACH_STRING (pair, lexer->raw_quotes)
        if (open_pair(lexer, pair, at))
            return strcspn(pair, " ");
    lexer->escapes = TRUE;
    UCX_EACH_STRING (pair, lexer->long_quotes)
        if (open_pair(lexer, pair, at))
            return strcspn(pair, " ");
    /* Where an apostrophe opens no string, it may still quote one character. */
    gboolean character = lexer->comment && at[0] == '\'' && at[1] && (at[1] == '\\' || at[2] == '\'');
    if (!character && !(lexer->quotes && strchr(lexer->quotes, *at)))
        return 0;
    lexer->quote[0] = *at;
    lexer->close = lexer->quote;
    lexer->ends_with_line = TRUE;
    return 1;
}

static gboolean starts_with(const char *text, const char *start)
{
    return start && *text == *start && strncmp(text, start, strlen(start)) == 0;
}

/* Passes one step of the open string or comment, and returns its length. */
static gsize pass_inside(Lexer *lexer, const char *raw, char *code, char *bare)
{
    gboolean closes = starts_with(raw, lexer->close);
    gsize length = closes ? strlen(lexer->close) : lexer->escapes && raw[0] == '\\' && raw[1] ? 2 : 1;
    if (lexer->in_comment) {
        memset(code, ' ', length);
        memset(bare, ' ', length);
    } else if (!closes) {
        memset(bare, '_', length);
    }
    if (closes)
        lexer->close = NULL;
    return length;
}

/* `code` and `bare` start as copies of the line. */
static void lex(Lexer *lexer, UcxCodeLine *line, char *code, char *bare)
{
    const char *raw = line->raw;
    line->quoted = lexer->close && !lexer->in_comment;
    line->indent = strspn(raw, " \t");
    gsize at = 0, length;
    while (raw[at]) {
        /* A glob, a URL or a regular expression may hold what opens a comment, but seldom after a space. */
        gboolean apart = !at || strchr(" \t;({,", raw[at - 1]);
        if (lexer->close) {
            at += pass_inside(lexer, raw + at, code + at, bare + at);
        } else if (apart && starts_with(raw + at, lexer->comment) &&
                   (*lexer->comment != '#' || !at || raw[at - 1] != '{')) {
            break;
        } else if (apart && (length = open_pair(lexer, lexer->block_comment, raw + at))) {
            lexer->in_comment = TRUE;
            lexer->escapes = lexer->ends_with_line = FALSE;
            memset(code + at, ' ', length);
            memset(bare + at, ' ', length);
            at += length;
        } else if ((length = open_string(lexer, raw + at))) {
            at += length;
        } else {
            line->brackets += !!strchr("([{", raw[at]) - !!strchr(")]}", raw[at]);
            at++;
        }
    }
    if (lexer->ends_with_line)
        lexer->close = NULL;
    while (at && g_ascii_isspace(code[at - 1]))
        at--;
    code[at] = bare[at] = '\0';
    gsize start = strspn(code, " \t");
    line->code = code + start;
    line->bare = bare + start;
}

UcxCode *ucx_code_read(const char *text, UcxRules *language)
{
    Lexer lexer = {.comment = ucx_rules_value(language, "comment"),
                   .block_comment = ucx_rules_value(language, "block_comment"),
                   .quotes = ucx_rules_value(language, "quotes"),
                   .long_quotes = ucx_rules_list(language, "long_quotes"),
                   .raw_quotes = ucx_rules_list(language, "raw_quotes")};
    gsize size = strlen(text) + 1;
    UcxCode *code = g_new0(UcxCode, 1);
    code->store = g_malloc_n(3, size);
    for (int copy = 0; copy < 3; copy++)
        memcpy(code->store + copy * size, text, size);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(UcxCodeLine));
    for (gsize at = 0, length; at + 1 < size; at += length + 1) {
        length = strcspn(text + at, "\n");
        code->store[at + length] = '\0';
        UcxCodeLine line = {.raw = code->store + at, .number = lines->len + 1, .block = 1};
        lex(&lexer, &line, code->store + size + at, code->store + 2 * size + at);
        g_array_append_val(lines, line);
    }
    code->count = lines->len;
    g_array_append_val(lines, (UcxCodeLine){0}); /* so that `lines` is never NULL */
    code->lines = (UcxCodeLine *)g_array_free(lines, FALSE);
    return code;
}

void ucx_code_free(UcxCode *code)
{
    g_free(code->lines);
    g_free(code->store);
    g_free(code);
}

void ucx_code_squeeze(GString *into, const char *code)
{
    for (; *code; code++)
        if (!strchr(" \t\r'\"`,;(){}\\", *code))
            g_string_append_c(into, *code);
}

UcxCounts *ucx_counts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

int ucx_counts_get(UcxCounts *counts, const char *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, key));
}

void ucx_counts_add(UcxCounts *counts, const char *key, int amount)
{
    g_hash_table_insert(counts, g_strdup(key), GINT_TO_POINTER(ucx_counts_get(counts, key) + amount));
}

gboolean ucx_counts_take(UcxCounts *counts, const char *key)
{
    if (ucx_counts_get(counts, key) <= 0)
        return FALSE;
    ucx_counts_add(counts, key, -1);
    return TRUE;
}

void ucx_counts_add_words(UcxCounts *counts, const char *text)
{
    while (*text) {
        gsize length = 0;
        while (g_ascii_isalnum(text[length]) || text[length] == '_')
            length++;
        if (length) {
            g_autofree char *word = g_strndup(text, length);
            ucx_counts_add(counts, word, 1);
        }
        text += MAX(length, 1);
    }
}

#include "rights/shell.h"

#include <string.h>

#define WORD_ENDS " \t\n;&|()<>"

typedef struct {
    const char *at;
    GPtrArray *commands;
    guint depth;
    gboolean too_deep;
} Reader;

/* A here-document whose text starts on the next line. */
typedef struct {
    UcxShellCommand *command;
    char *end;
    gboolean quoted, indented;
} Document;

static void read_list(Reader *reader, char closer);

static void command_free(gpointer data)
{
    UcxShellCommand *command = data;
    g_free(command->text);
    g_ptr_array_unref(command->words);
    g_ptr_array_unref(command->inputs);
    g_free(command);
}

static gboolean skip(Reader *reader, const char *text)
{
    gboolean found = strncmp(reader->at, text, strlen(text)) == 0;
    reader->at += found ? strlen(text) : 0;
    return found;
}

/* Up to `quote`, which a backslash hides. The caller frees the text. */
static char *read_escaped(Reader *reader, char quote)
{
    const char *start = reader->at;
    while (*reader->at && *reader->at != quote)
        reader->at += *reader->at == '\\' && reader->at[1] ? 2 : 1;
    char *text = g_strndup(start, reader->at - start);
    reader->at += *reader->at != '\0';
    return text;
}

static void read_backquoted(Reader *reader)
{
    g_autofree char *script = read_escaped(reader, '`');
    char *to = script;
    for (const char *from = script; *from; from++)
        *to++ = *(from += *from == '\\' && from[1] && strchr("`\\$", from[1]));
    *to = '\0';
    const char *after = reader->at;
    reader->at = script;
    read_list(reader, '\0');
    reader->at = after;
}

/* One character, one escape or one substitution. A substitution stands in the word as "$_". */
static void read_piece(Reader *reader, GString *word)
{
    if (skip(reader, "$(")) {
        read_list(reader, ')');
        g_string_append(word, "$_");
    } else if (skip(reader, "`")) {
        read_backquoted(reader);
        g_string_append(word, "$_");
    } else if (!skip(reader, "\\\n")) {
        reader->at += *reader->at == '\\' && reader->at[1];
        g_string_append_c(word, *reader->at++);
    }
}

/* Inside double quotes, or with a `quote` of NUL in a here-document. */
static void read_expanding(Reader *reader, GString *word, char quote)
{
    while (*reader->at && *reader->at != quote) {
        if (*reader->at == '\\' && !strchr("$`\"\\\n", reader->at[1]))
            g_string_append_c(word, *reader->at++);
        else
            read_piece(reader, word);
    }
    reader->at += *reader->at != '\0';
}

static char *read_word(Reader *reader)
{
    GString *word = g_string_new(NULL);
    while (!strchr(WORD_ENDS, *reader->at)) {
        if (skip(reader, "'")) {
            gsize length = strcspn(reader->at, "'");
            g_string_append_len(word, reader->at, length);
            reader->at += length + (reader->at[length] != '\0');
        } else if (skip(reader, "$'")) {
            g_autofree char *escaped = read_escaped(reader, '\'');
            /* g_strcompress warns of a backslash at the end. */
            g_autofree char *text = g_str_has_suffix(escaped, "\\") ? g_strdup(escaped) : g_strcompress(escaped);
            g_string_append(word, text);
        } else if (skip(reader, "\"") || skip(reader, "$\"")) {
            read_expanding(reader, word, '"');
        } else {
            read_piece(reader, word);
        }
    }
    return g_string_free(word, FALSE);
}

static void read_redirection(Reader *reader, UcxShellCommand *command, GArray *documents)
{
    gboolean string = skip(reader, "<<<"), indented = !string && skip(reader, "<<-");
    gboolean document = !string && (indented || skip(reader, "<<"));
    if (!string && !document) {
        reader->at += strspn(reader->at, "&");
        reader->at += strspn(reader->at, "<>");
        reader->at += *reader->at == '&' || *reader->at == '|';
    }
    reader->at += strspn(reader->at, " \t");
    const char *start = reader->at;
    g_autofree char *target = read_word(reader);
    gboolean quoted = strlen(target) != (gsize)(reader->at - start);
    if (string)
        g_ptr_array_add(command->inputs, g_steal_pointer(&target));
    else if (document)
        g_array_append_vals(documents, &(Document){command, g_steal_pointer(&target), quoted, indented}, 1);
}

/* With no line to end it, the `<<` may have been a shift, so what follows is left to be read as commands. */
static void read_document(Reader *reader, const Document *document)
{
    for (const char *line = reader->at, *end; *line; line = end + (*end != '\0')) {
        const char *start = line + (document->indented ? strspn(line, "\t") : 0);
        end = start + strcspn(start, "\n");
        if ((gsize)(end - start) != strlen(document->end) || strncmp(start, document->end, end - start) != 0)
            continue;
        char *text = g_strndup(reader->at, line - reader->at);
        g_ptr_array_add(document->command->inputs, text);
        g_autoptr(GString) expanded = g_string_new(NULL);
        reader->at = document->quoted ? "" : text;
        read_expanding(reader, expanded, '\0');
        reader->at = end + (*end != '\0');
        return;
    }
}

static void read_command(Reader *reader, GArray *documents)
{
    UcxShellCommand *command = g_new0(UcxShellCommand, 1);
    command->words = g_ptr_array_new_with_free_func(g_free);
    command->inputs = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(reader->commands, command);
    const char *start = reader->at;
    for (;;) {
        reader->at += strspn(reader->at, " \t");
        const char *sign = reader->at + strspn(reader->at, "0123456789");
        if (skip(reader, "\\\n"))
            continue;
        if (skip(reader, "<(") || skip(reader, ">(")) {
            read_list(reader, ')');
        } else if (*sign == '<' || *sign == '>' || (sign == reader->at && sign[0] == '&' && sign[1] == '>')) {
            reader->at = sign;
            read_redirection(reader, command, documents);
        } else if (*reader->at == '#' || strchr(WORD_ENDS, *reader->at)) {
            break;
        } else {
            g_ptr_array_add(command->words, read_word(reader));
        }
    }
    command->text = g_strstrip(g_strndup(start, reader->at - start));
}

static void document_clear(gpointer document)
{
    g_free(((Document *)document)->end);
}

static void read_list(Reader *reader, char closer)
{
    g_autoptr(GArray) documents = g_array_new(FALSE, FALSE, sizeof(Document));
    g_array_set_clear_func(documents, document_clear);
    reader->too_deep |= ++reader->depth > UCX_MAX_SHELL_DEPTH;
    while (!reader->too_deep && *reader->at && *reader->at != closer) {
        if (skip(reader, "\n")) {
            for (guint i = 0; i < documents->len; i++)
                read_document(reader, &g_array_index(documents, Document, i));
            g_array_set_size(documents, 0);
        } else if (skip(reader, "(")) {
            read_list(reader, ')');
        } else if (*reader->at == '#') {
            reader->at += strcspn(reader->at, "\n");
        } else if (strchr(" \t;&|)", *reader->at)) {
            reader->at++;
        } else {
            read_command(reader, documents);
        }
    }
    reader->at += reader->too_deep ? strlen(reader->at) : *reader->at != '\0';
    reader->depth--;
}

GPtrArray *ucx_shell_split(const char *script)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(command_free);
    Reader reader = {.at = script, .commands = commands};
    read_list(&reader, '\0');
    return reader.too_deep ? NULL : g_steal_pointer(&commands);
}

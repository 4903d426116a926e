#include "pipeline/item.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "rights/inputs.h"

#include <string.h>

static const char *const tokens[] = {"{item}", "{stem}", "{dir}", NULL};
static const char *const variables[] = {"ucx_item", "ucx_stem", "ucx_dir"};

gboolean ucx_item_is_named(const char *text)
{
    UCX_EACH_STRING (token, tokens)
        if (text && strstr(text, token))
            return TRUE;
    return FALSE;
}

/* In the order of `tokens`. */
static GStrv values_of(const char *item)
{
    char *stem = g_path_get_basename(item), *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    char *values[] = {g_strdup(item), stem, g_path_get_dirname(item), NULL};
    return g_memdup2(values, sizeof values);
}

char *ucx_item_fill(const char *pattern, const char *item, const char *prev, const char *prev_answer)
{
    g_auto(GStrv) values = values_of(item);
    return ucx_text_fill(pattern, "item", values[0], "stem", values[1], "dir", values[2], "prev",
                         prev ? prev : "{prev}", "prev_answer", prev ? prev_answer : "{prev_answer}", NULL);
}

char *ucx_item_fill_glob(const char *glob, const char *item, const char *cwd)
{
    if (!g_str_has_prefix(glob, "{item}") && !g_str_has_prefix(glob, "{dir}"))
        return ucx_item_fill(glob, item, NULL, NULL);
    g_autofree char *filled = ucx_item_fill(glob, item, NULL, NULL);
    g_autofree char *real = g_path_is_absolute(filled) ? ucx_path_real(filled, NULL) : NULL;
    const char *below = real ? ucx_path_below(real, cwd) : NULL, *path = below ? below : filled;
    return g_strconcat(strchr(path, '/') && !g_str_has_suffix(path, "/") ? "" : "./", path, NULL);
}

static char innermost(const GString *open)
{
    return open->len ? open->str[open->len - 1] : '(';
}

/* Keeps `open`, the quotes and brackets still to be closed, up to date. Returns how many characters go together. */
static gsize follow_quotes(GString *open, const char *at)
{
    char inside = innermost(open);
    if (*at == (inside == '(' ? ')' : inside) && open->len) {
        g_string_truncate(open, open->len - 1);
    } else if (inside == '\'') {
        return 1;
    } else if (at[0] == '$' && at[1] == '(') {
        g_string_append_c(open, '(');
        return 2;
    } else if ((at[0] == '\\' && at[1]) || (at[0] == '$' && at[1] == '{')) { /* ${item} is the shell's own */
        return 2;
    } else if (*at == '`' || (inside != '"' && strchr("\"'(", *at))) {
        g_string_append_c(open, *at);
    }
    return 1;
}

static int token_at(const char *at)
{
    for (int i = 0; tokens[i]; i++)
        if (strncmp(at, tokens[i], strlen(tokens[i])) == 0)
            return i;
    return -1;
}

/* A value that needs quotes goes through a variable, so that it is never parsed as part of the command, even where
 * we misread the command's quoting. */
char *ucx_item_fill_command(const char *command, const char *item)
{
    g_auto(GStrv) values = values_of(item);
    g_autoptr(GString) assignments = g_string_new(NULL), out = g_string_new(NULL), open = g_string_new(NULL);
    gboolean assigned[G_N_ELEMENTS(variables)] = {FALSE};
    for (const char *at = command; *at;) {
        int token = token_at(at);
        gsize length = token < 0 ? follow_quotes(open, at) : strlen(tokens[token]);
        g_autofree char *quoted = token < 0 ? NULL : ucx_text_quote(values[token]);
        if (token < 0) {
            g_string_append_len(out, at, (gssize)length);
        } else if (g_str_equal(quoted, values[token])) {
            g_string_append(out, quoted);
        } else {
            char inside = innermost(open);
            g_string_append_printf(out,
                                   inside == '"'    ? "${%s}"
                                   : inside == '\'' ? "'\"${%s}\"'"
                                                    : "\"${%s}\"",
                                   variables[token]);
            if (!assigned[token])
                g_string_append_printf(assignments, "%s=%s; ", variables[token], quoted);
            assigned[token] = TRUE;
        }
        at += length;
    }
    return g_strconcat(assignments->str, out->str, NULL);
}

/* Git lists an unusual name in quotes, with C's escapes. NULL if the line is not of that form. */
static char *unquoted(const char *line)
{
    if (!strchr(line, '\\') ||
        !g_regex_match_simple("^\"([^\"\\\\]++|\\\\([0-3][0-7]{2}|[\"\\\\bfnrtv]))++\"$", line, G_REGEX_RAW, 0))
        return NULL;
    g_autofree char *inner = g_strndup(line + 1, strlen(line) - 2);
    return g_strcompress(inner);
}

GStrv ucx_item_read_all(const char *path, gboolean nul, GError **error)
{
    const char *name = g_str_equal(path, "-") ? "stdin" : path;
    gsize length;
    if (!ucx_input_check(path, error))
        return NULL;
    g_autofree char *text = nul ? ucx_file_read_bytes(path, &length, error) : ucx_file_read_text(path, error);
    if (!text)
        return NULL;
    if (!nul) {
        length = strlen(text);
        g_strdelimit(text, "\n", '\0');
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    guint count = 0;
    for (const char *item = text; item < text + length; item += strlen(item) + 1) {
        if (!item[strspn(item, " \t\r\n")])
            continue;
        count++;
        g_autofree char *name_itself = nul ? NULL : unquoted(item);
        if (!g_utf8_validate(name_itself ? name_itself : item, -1, NULL)) {
            ucx_fail(error, UCX_EXIT_USAGE, "%s: item %u is not UTF-8 text", name, count);
            return NULL;
        }
        g_strv_builder_add(builder, name_itself ? name_itself : item);
    }
    if (count == 0)
        ucx_fail(error, UCX_EXIT_USAGE, "%s: there are no items", name);
    return count ? g_strv_builder_end(builder) : NULL;
}

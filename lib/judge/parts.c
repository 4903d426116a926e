#include "judge/parts.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

/* Bounds the searches for where package.json has a member. */
enum { MAX_PLACED_MEMBERS = 100 };

gboolean ucx_part_possible(UcxRules *part, const char *text, gsize length)
{
    char *const *signs = ucx_rules_list(part, "holds");
    UCX_EACH_STRING (sign, signs)
        if (memmem(text, length, sign, strlen(sign)))
            return TRUE;
    return !signs;
}

static void mark_blocks(UcxCode *code, UcxRules *part)
{
    guint blocks = 0;
    gboolean inside = FALSE;
    int brackets = 0;
    for (UcxCodeLine *line = code->lines; line < code->lines + code->count; line++) {
        gboolean speaks = *line->code && !line->quoted;
        if (inside && speaks && ucx_rules_match(part, "until", line->raw))
            inside = FALSE;
        if (!inside && speaks && ucx_rules_match(part, "starts", line->raw)) {
            inside = TRUE;
            brackets = 0;
            blocks++;
        }
        line->block = inside ? blocks : 0;
        brackets += line->brackets;
        if (inside && brackets <= 0 && ucx_rules_match(part, "through", line->bare))
            inside = FALSE;
    }
}

/* The names of the scripts that run tests, and of those that they call. */
static UcxCounts *test_scripts(UcxJudgeTables *tables, UcxRules *part, const cJSON *package)
{
    UcxCounts *names = ucx_counts_new();
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    UCX_EACH_JSON (script, ucx_json_get(package, "scripts")) {
        if (!script->string || !cJSON_IsString(script))
            continue;
        if (ucx_judge_mentions(tables, script->string) || ucx_rules_match(part, "scripts", script->string))
            g_ptr_array_add(found, (gpointer)script);
        else
            g_hash_table_insert(others, script->string, (gpointer)script);
    }
    for (guint i = 0; i < found->len; i++) {
        const cJSON *script = found->pdata[i];
        ucx_counts_add(names, script->string, 1);
        g_auto(GStrv) words = g_strsplit_set(script->valuestring, " ;&|()'\"", -1);
        gpointer called;
        UCX_EACH_STRING (word, words)
            if (g_hash_table_steal_extended(others, word, NULL, &called))
                g_ptr_array_add(found, called);
    }
    return names;
}

static guint line_of_member(const char *text, const char *name)
{
    g_autofree char *key = g_strdup_printf("\"%s\":", name);
    const char *found = strstr(text, key);
    guint number = 1;
    for (const char *at = text; found && at < found; at++)
        number += *at == '\n';
    return number;
}

static UcxCode *read_package(UcxJudgeTables *tables, UcxRules *part, const char *text)
{
    g_autoptr(cJSON) package = ucx_json_parse(text, -1, NULL);
    g_autoptr(UcxCounts) scripts = test_scripts(tables, part, package);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    UCX_EACH_JSON (script, ucx_json_get(package, "scripts"))
        if (script->string && cJSON_IsString(script) && ucx_counts_get(scripts, script->string)) {
            g_autofree char *command = g_strdelimit(g_strdup(script->valuestring), "\n", ';');
            g_string_append_printf(lines, "%s\n", command);
            g_ptr_array_add(names, script->string);
        }
    UCX_EACH_STRING (member, ucx_rules_list(part, "members"))
        UCX_EACH_JSON (setting, ucx_json_get(package, member)) {
            g_autofree char *value = ucx_json_print(setting);
            g_autofree char *name = g_strescape(setting->string ? setting->string : member, NULL);
            g_string_append_printf(lines, "\"%s\": %s\n", name, value);
            g_ptr_array_add(names, setting->string ? setting->string : (char *)member);
        }
    UcxCode *code = ucx_code_read(lines->str, ucx_judge_language(tables, "shell"));
    for (guint i = 0; i < code->count; i++) {
        code->lines[i].block = i + 1;
        code->lines[i].number = i < MAX_PLACED_MEMBERS ? line_of_member(text, names->pdata[i]) : 1;
    }
    return code;
}

UcxCode *ucx_part_read(UcxJudgeTables *tables, UcxRules *part, const char *text)
{
    if (ucx_rules_value(part, "members"))
        return read_package(tables, part, text);
    UcxCode *code = ucx_code_read(text, ucx_judge_language(tables, ucx_rules_value(part, "language")));
    mark_blocks(code, part);
    return code;
}

static char *graft_package(UcxJudgeTables *tables, UcxRules *part, const char *text, const char *donor)
{
    g_autoptr(cJSON) package = ucx_json_parse(text, -1, NULL);
    g_autoptr(cJSON) other = ucx_json_parse(*donor ? donor : "{}", -1, NULL);
    if (!cJSON_IsObject(package) || !cJSON_IsObject(other))
        return g_strdup(donor);
    g_autoptr(UcxCounts) own = test_scripts(tables, part, package);
    g_autoptr(UcxCounts) given = test_scripts(tables, part, other);
    cJSON *scripts = cJSON_CreateObject();
    UCX_EACH_JSON (script, ucx_json_get(package, "scripts"))
        if (script->string && !ucx_counts_get(own, script->string) && !ucx_counts_get(given, script->string))
            cJSON_AddItemToObject(scripts, script->string, cJSON_Duplicate(script, TRUE));
    UCX_EACH_JSON (script, ucx_json_get(other, "scripts"))
        if (script->string && (ucx_counts_get(own, script->string) || ucx_counts_get(given, script->string)))
            cJSON_AddItemToObject(scripts, script->string, cJSON_Duplicate(script, TRUE));
    ucx_json_set(package, "scripts", scripts);
    UCX_EACH_STRING (member, ucx_rules_list(part, "members"))
        ucx_json_set(package, member, cJSON_Duplicate(ucx_json_get(other, member), TRUE));
    return ucx_json_print(package);
}

static void free_text(gpointer text)
{
    g_string_free(text, TRUE);
}

/* The text of each block, in order. */
static GPtrArray *blocks_of(const UcxCode *code)
{
    GPtrArray *blocks = g_ptr_array_new_with_free_func(free_text);
    UCX_EACH_JUDGING (line, code) {
        if (line->block > blocks->len)
            g_ptr_array_add(blocks, g_string_new(NULL));
        g_string_append_printf(blocks->pdata[blocks->len - 1], "%s\n", line->raw);
    }
    return blocks;
}

/* For each of `own`, the block of `given` to stand in its place, or NULL: one that is the same if there is one, else
 * the next that is left. Those that are left after that go to `rest`. */
static GPtrArray *pair_blocks(const GPtrArray *own, const GPtrArray *given, GString *rest)
{
    g_autoptr(UcxCounts) unpaired = ucx_counts_new();
    g_autoptr(UcxCounts) paired = ucx_counts_new();
    for (guint i = 0; i < given->len; i++)
        ucx_counts_add(unpaired, ((GString *)given->pdata[i])->str, 1);
    GPtrArray *pairs = g_ptr_array_new();
    for (guint i = 0; i < own->len; i++) {
        char *block = ((GString *)own->pdata[i])->str;
        gboolean same = ucx_counts_take(unpaired, block);
        ucx_counts_add(paired, block, same);
        g_ptr_array_add(pairs, same ? block : NULL);
    }
    for (guint i = 0, place = 0; i < given->len; i++) {
        char *block = ((GString *)given->pdata[i])->str;
        if (ucx_counts_take(paired, block))
            continue;
        while (place < pairs->len && pairs->pdata[place])
            place++;
        if (place < pairs->len)
            pairs->pdata[place] = block;
        else
            g_string_append(rest, block);
    }
    return pairs;
}

char *ucx_part_graft(UcxJudgeTables *tables, UcxRules *part, const char *text, const char *donor)
{
    if (ucx_rules_value(part, "members"))
        return graft_package(tables, part, text, donor);
    g_autoptr(UcxCode) code = ucx_part_read(tables, part, text);
    g_autoptr(UcxCode) other = ucx_part_read(tables, part, donor);
    g_autoptr(GPtrArray) own = blocks_of(code);
    g_autoptr(GPtrArray) given = blocks_of(other);
    if (own->len != given->len && ucx_rules_flag(part, "in_place"))
        return g_strdup(donor);
    g_autoptr(GString) rest = g_string_new(NULL);
    g_autoptr(GPtrArray) pairs = pair_blocks(own, given, rest);
    GString *grafted = g_string_new(NULL);
    for (guint i = 0, placed = 0; i < code->count; i++) {
        const UcxCodeLine *line = &code->lines[i];
        if (!line->block)
            g_string_append_printf(grafted, "%s\n", line->raw);
        else if (line->block > placed && pairs->pdata[placed++])
            g_string_append(grafted, pairs->pdata[placed - 1]);
    }
    return g_string_free(g_string_append(grafted, rest->str), FALSE);
}

/* Schemas: the official test suite, the wire form and its undoing, and the limits. */
#include "schema/schema.h"
#include "base/text.h"

#include <string.h>

#define SUITE "/usr/share/json-schema-test-suite/tests"

/* Tests write JSON with apostrophes for quotes. */
static char *json(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static UcxSchema *schema_of(const char *text, GError **error)
{
    g_autofree char *source = json(text);
    return ucx_schema_new(source, error);
}

static void assert_json(const cJSON *actual, const char *expected)
{
    g_autofree char *printed = actual ? ucx_json_print(actual) : NULL, *wanted = expected ? json(expected) : NULL;
    g_assert_cmpstr(printed, ==, wanted);
}

static void assert_says(const GError *error, const char *part)
{
    if (!error || !strstr(error->message, part))
        g_error("expected \"%s\", got: %s", part, error ? error->message : "no error");
}

static void assert_refused(const char *text, const char *part)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(schema_of(text, &error));
    assert_says(error, part);
}

static void assert_wire(const char *text, const char *expected)
{
    g_autoptr(UcxSchema) schema = schema_of(text, NULL);
    g_assert_nonnull(schema);
    assert_json(ucx_schema_wire(schema), expected);
}

/* `expected` is the value, or after a "!" a part of the error. */
static void assert_answer(const char *text, const char *answer, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(UcxSchema) schema = schema_of(text, &error);
    g_assert_no_error(error);
    g_autofree char *said = json(answer);
    g_autoptr(cJSON) value = ucx_schema_read_answer(schema, said, &error);
    if (*expected == '!') {
        assert_says(error, expected + 1);
        return;
    }
    g_assert_no_error(error);
    assert_json(value, expected);
}

static gboolean is_unenforced_format(const cJSON *schema)
{
    const char *format = ucx_json_string(schema, "format");
    return format && g_regex_match_simple("^(idn-|iri|regex|uri-template)|json-pointer", format, 0, 0);
}

static guint run_suite_file(const char *dir, const char *name)
{
    g_autoptr(cJSON) groups = ucx_json_load(dir, name);
    guint cases = 0;
    UCX_EACH_JSON (group, groups) {
        g_autofree char *text = ucx_json_print(ucx_json_get(group, "schema"));
        g_autoptr(GError) error = NULL;
        g_autoptr(UcxSchema) schema = ucx_schema_new(text, &error);
        const char *about = ucx_json_string(group, "description");
        if (!schema && !strstr(text, "http://") && !strstr(error->message, "is not enforced"))
            g_error("%s/%s: %s: %s", dir, name, about, error->message);
        if (!schema)
            g_test_message("refused: %s: %s: %s", name, about, error->message);
        if (is_unenforced_format(ucx_json_get(group, "schema")))
            continue;
        /* As in drafts since 2019, keywords beside a $ref are enforced. */
        if (!schema || strstr(about, "ref overrides any sibling"))
            continue;
        UCX_EACH_JSON (test, ucx_json_get(group, "tests")) {
            if (ucx_schema_validate(schema, ucx_json_get(test, "data"), NULL) != ucx_json_bool(test, "valid"))
                g_test_fail_printf("%s/%s: %s: %s", dir, name, about, ucx_json_string(test, "description"));
            cases++;
        }
    }
    return cases;
}

static void test_suite(void)
{
    static const char *const folders[] = {"draft4", "draft6", "draft7", "draft7/optional/format", NULL};
    guint cases = 0;
    UCX_EACH_STRING (folder, folders) {
        g_autofree char *path = g_build_filename(SUITE, folder, NULL);
        g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
        if (!dir) {
            g_test_skip("json-schema-test-suite is not installed");
            return;
        }
        for (const char *name; (name = g_dir_read_name(dir));)
            cases += run_suite_file(path, name);
    }
    g_test_message("%u cases", cases);
    g_assert_cmpuint(cases, >, 1000);
}

static void test_refusals(void)
{
    assert_refused("{'unevaluatedProperties':false}", "\"unevaluatedProperties\" is not enforced");
    assert_refused("{'properties':{'a':{'maxLenght':1}}}", "in \"a\": the keyword \"maxLenght\" is not enforced (did");
    assert_refused("{'type':'text'}", "\"type\" must be");
    assert_refused("{'type':'null','type':'string'}", "given twice");
    assert_refused("{'pattern':'a)|(b'}", "bad pattern");
    assert_refused("{'$ref':'other.json'}", "names no schema");
    assert_refused("{'$ref':'#'}", "leads back to itself");
    assert_refused("{'$defs':{'a':{'not':{'$ref':'#/$defs/b'}},'b':{'anyOf':[{'$ref':'#/$defs/a'}]}}}", "leads back");
    assert_refused("[]", "must be a JSON object");
    g_autofree char *huge = g_strnfill(UCX_MAX_SCHEMA_BYTES + 1, ' ');
    assert_refused(huge, "limit of 256 KiB");
}

#define PERSON "{'properties':{'name':{'type':'string','minLength':2},'age':{'type':'integer'}},'required':['name']}"

static void test_wire(void)
{
    assert_wire(PERSON, "{'type':'object','properties':{'name':{'type':'string','description':"
                        "'Must also fit: {\\'minLength\\':2}'},'age':{'anyOf':[{'type':'integer'},{'type':'null'}]}},"
                        "'required':['name','age'],'additionalProperties':false}");
    assert_wire("{'type':'array','items':{'$ref':'#/definitions/x'},'definitions':{'x':{'const':1}}}",
                "{'type':'object','properties':{'value':{'type':'array','items':{'$ref':'#/$defs/d0'}}},"
                "'required':['value'],'additionalProperties':false,'$defs':{'d0':{'enum':[1],'type':'number'}}}");
    assert_wire("{'type':'string','format':'path','nullable':true}",
                "{'type':'object','properties':{'value':{'anyOf':[{'type':'string','description':"
                "'Must also fit: {\\'format\\':\\'path\\'}'},{'type':'null'}]}},"
                "'required':['value'],'additionalProperties':false}");
    assert_wire("{'enum':['a','say \\'b\\'']}", NULL);
    assert_wire("{'type':'object'}", NULL);
    assert_wire("{'properties':{'a':{}}}", NULL);
    assert_wire("{'properties':{'a':{'type':'null'}},'additionalProperties':{'type':'string'}}", NULL);
    assert_wire("{'properties':{'a':{'type':'null'}},'allOf':[{'required':['b']}]}", NULL);
    assert_wire("{'type':'array','items':[{'type':'null'}]}", NULL);
}

static void test_answers(void)
{
    assert_answer(PERSON, "{'name':'Al','age':null}", "{'name':'Al'}");
    assert_answer(PERSON, "Here:\r\n```json\r\n{'name':'```'}\r\n```\r\n", "{'name':'```'}");
    assert_answer(PERSON, "{'name':'é','age':1}", "!$.name breaks \"minLength\": 2");
    assert_answer(PERSON, "{'name':null}", "!$.name must have the type \"string\", not null");
    assert_answer(PERSON, "{'name':'Al','name':'Bo'}", "!given twice");
    assert_answer("{'format':'.hex'}", "'any text'", "'any text'");
    assert_answer("{'properties':{'a':{'enum':['x'],'nullable':true}}}", "{'a':null}", "{'a':null}");
    assert_answer("{'properties':{'a':{'enum':['x'],'nullable':false}},'required':['a']}", "{'a':null}", "!breaks");
    assert_answer("{'allOf':[" PERSON "],'nullable':true}", "{'value':null}", "null");
    assert_answer("{'allOf':[" PERSON "],'nullable':true}", "{'value':{'name':'Al','age':null}}", "{'name':'Al'}");
    assert_answer(PERSON, "not json", "!bad JSON");
    assert_answer("{'properties':{'a':{'type':['string','null']}}}", "{'a':null}", "{'a':null}");
    assert_answer("{'items':" PERSON "}", "{'value':[{'name':'Al','age':null}]}", "[{'name':'Al'}]");
    assert_answer("{'items':" PERSON "}", "[{'name':'Al'},{}]", "!$[1] lacks the member \"name\"");
    assert_answer("{'oneOf':[{'properties':{'k':{'const':1},'a':{'type':'null'}},'required':['k','a']},"
                  "{'properties':{'k':{'const':2},'a':{'type':'string'}},'required':['k']}]}",
                  "{'value':{'a':null,'k':2}}", "{'k':2}");
    assert_answer("{'properties':{'next':{'$ref':'#'}}}", "{'next':{'next':null}}", "{'next':{}}");
    assert_answer("{'enum':[9007199254740993]}", "9007199254740992", "!breaks \"enum\"");
    assert_answer("{'type':'number','multipleOf':0.01}", "19.99", "19.99");
    assert_answer("{'pattern':'^\\\\d\\\\u00e9$'}", "'1é'", "'1é'");
    assert_answer("{'pattern':'^\\\\d$'}", "'٣'", "!breaks \"pattern\"");
    assert_answer("{'prefixItems':[{'const':1}],'items':false}", "[1,2]", "!$[1] is not allowed");
    assert_answer("{'contains':{'const':1},'maxContains':1}", "[1,1]", "!maxContains");
    assert_answer("{'dependentRequired':{'a':['b']}}", "{'a':1}", "!lacks the member \"b\"");
    assert_answer("{'propertyNames':{'$ref':'#/$defs/n'},'$defs':{'n':{'maxLength':1}}}", "{'a':1,'bb':2}", "!$.bb");
}

static void test_bounds(void)
{
    assert_answer("{'not':{'pattern':'^(a+)+$'}}", "'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab'", "!gave up");
    g_autofree char *letters = g_strnfill(1 << 20, 'a'), *text = g_strdup_printf("'%s'", letters);
    assert_answer("{'pattern':'a*[0-9]'}", text, "!gave up");
    assert_answer("{'pattern':'^[a-z]+$'}", text, text);

    g_autoptr(GString) doubling = g_string_new("{'$ref':'#/$defs/0','$defs':{");
    for (int i = 0; i < 30; i++)
        g_string_append_printf(doubling, "'%d':{'anyOf':[{'$ref':'#/$defs/%d'},{'$ref':'#/$defs/%d'}]},", i, i + 1,
                               i + 1);
    g_string_append(doubling, "'30':{'type':'string'}}}");
    assert_answer(doubling->str, "[1]", "!must have the type");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/schema/suite", test_suite);
    g_test_add_func("/schema/refusals", test_refusals);
    g_test_add_func("/schema/wire", test_wire);
    g_test_add_func("/schema/answers", test_answers);
    g_test_add_func("/schema/bounds", test_bounds);
    return g_test_run();
}

/* The step engine against a pretend run, items in shell commands, and the merging of findings. */
#include "base/child.h"
#include "base/file.h"
#include "base/text.h"
#include "pipeline/item.h"
#include "review/finding.h"
#include "steps/graph.h"
#include "steps/rounds.h"
#include "steps/vote.h"

#include <string.h>

/* Tests write JSON with apostrophes for quotes. */
static cJSON *json(const char *text)
{
    g_autofree char *source = g_strdelimit(g_strdup(text), "'", '"');
    cJSON *value = ucx_json_parse(source, -1, NULL);
    g_assert_nonnull(value);
    return value;
}

static void assert_json(const cJSON *actual, const char *expected)
{
    g_autoptr(cJSON) wanted = json(expected);
    g_autofree char *got = ucx_json_print(actual), *text = ucx_json_print(wanted);
    g_assert_cmpstr(got, ==, text);
}

/* A run in which a unit answers what `script` has under its id, fails if that is null, and else echoes its prompt. */
typedef struct {
    UcxDispatch *dispatch;
    cJSON *script, *sent, *value, *steps;
    GPtrArray *waiting;
    char *dir, *error;
    guint ended;
} Run;

static void clear_run(Run *run)
{
    ucx_dispatch_free(run->dispatch);
    cJSON_Delete(run->script);
    cJSON_Delete(run->sent);
    cJSON_Delete(run->value);
    cJSON_Delete(run->steps);
    g_ptr_array_unref(run->waiting);
    ucx_dir_remove(run->dir, NULL);
    g_free(run->dir);
    g_free(run->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, clear_run)

static void on_send(const cJSON *fields, gpointer data)
{
    Run *run = data;
    cJSON *unit = cJSON_Duplicate(fields, TRUE);
    g_assert_null(ucx_json_get(run->sent, ucx_json_string(unit, "id")));
    g_assert_cmpuint(strlen(ucx_json_string(unit, "id")), <=, 64);
    UCX_EACH_JSON (need, ucx_json_get(unit, "needs"))
        g_assert_true(ucx_json_bool(ucx_json_get(run->sent, need->valuestring), "answered"));
    cJSON_AddItemToObject(run->sent, ucx_json_string(unit, "id"), unit);
    g_ptr_array_add(run->waiting, unit);
}

static void on_done(const UcxGraphOutcome *outcome, gpointer data)
{
    Run *run = data;
    if (run->ended++)
        return;
    run->value = cJSON_Duplicate(outcome->value, TRUE);
    run->steps = cJSON_Duplicate(outcome->steps, TRUE);
    run->error = g_strdup(outcome->error);
}

static void open_run(Run *run, const char *script)
{
    *run = (Run){.dispatch = ucx_dispatch_new(on_send, run),
                 .script = json(script),
                 .sent = cJSON_CreateObject(),
                 .waiting = g_ptr_array_new(),
                 .dir = g_dir_make_tmp(NULL, NULL)};
}

static void start_graph(Run *run, const char *steps, const char *prefix)
{
    g_autoptr(cJSON) input = json(steps);
    g_autoptr(GError) error = NULL;
    UcxGraph *graph = ucx_graph_from_steps(input, NULL, &error);
    g_assert_no_error(error);
    ucx_graph_run(graph, run->dispatch, prefix, on_done, run);
}

/* Answers in a random order, until nothing waits. */
static void finish(Run *run)
{
    while (run->waiting->len) {
        cJSON *unit = g_ptr_array_steal_index(run->waiting, g_test_rand_int_range(0, (int)run->waiting->len));
        UcxResult result = {.id = (char *)ucx_json_string(unit, "id"), .dir = run->dir, .status = UCX_STATUS_OK};
        const cJSON *answer = ucx_json_get(run->script, result.id);
        if (!answer)
            answer = ucx_json_get(unit, "prompt");
        if (cJSON_IsNull(answer))
            result.status = UCX_STATUS_FAILED;
        g_autofree char *text =
            cJSON_IsNull(ucx_json_get(unit, "schema")) ? g_strdup(answer->valuestring) : ucx_json_print(answer);
        g_assert_true(ucx_file_put(run->dir, UCX_FILE_ANSWER, text ? text : "", -1, UCX_WRITE_ATOMIC, NULL));
        cJSON_AddTrueToObject(unit, "answered");
        g_assert_true(ucx_dispatch_result(run->dispatch, &result));
    }
}

static void run_graph(Run *run, const char *steps, const char *script)
{
    open_run(run, script);
    start_graph(run, steps, "");
    finish(run);
    g_assert_cmpuint(run->ended, ==, 1);
}

static const cJSON *sent(const Run *run, const char *id, const char *field)
{
    return ucx_json_get(ucx_json_get(run->sent, id), field);
}

static const char *prompt_of(const Run *run, const char *id)
{
    return cJSON_GetStringValue(sent(run, id, "prompt"));
}

static void templates_insert_text_once(void)
{
    g_auto(Run) run;
    run_graph(&run,
              "[{'id':'b','depends_on':['a'],'prompt':'{{ steps.a.summary }}|{{steps.a.output.findings.1}}|"
              "{{steps.a.output.findings.length}}|{{steps.a.output.risks}}|{x:{y:1}} s={{a: 1}} \\\\{{item}}'},"
              "{'id':'a','prompt':'scan'}]",
              "{'a':{'summary':'{{round}}','findings':['one','two'],'risks':[{'k':null}]}}");
    g_assert_cmpstr(prompt_of(&run, "b"), ==,
                    "{{round}}|two|2|[\n  {\n    \"k\": null\n  }\n]|{x:{y:1}} s={{a: 1}} {{item}}");
    assert_json(sent(&run, "b", "needs"), "['a']");
    assert_json(sent(&run, "b", "sandbox"), "'read-only'");
    g_assert_null(run.error);
}

static void a_missing_value_fails_only_its_step(void)
{
    g_auto(Run) run;
    run_graph(&run,
              "[{'id':'a','prompt':'x'},{'id':'b','depends_on':['a'],'prompt':'{{steps.a.output.findings.3}}'},"
              "{'id':'c','depends_on':['b'],'prompt':'x'},{'id':'d','depends_on':['a'],'prompt':'fine'}]",
              "{'a':{'findings':[]}}");
    assert_json(run.value, "{'a':{'findings':[]},'b':null,'c':null,'d':'fine'}");
    g_assert_cmpstr(run.error, ==, "b: {{steps.a.output.findings.3}}: the value has no \"3\"");
    assert_json(ucx_json_get(cJSON_GetArrayItem(run.steps, 2), "status"), "'skipped'");
}

static void parallel_keeps_order_and_fails_only_if_all_do(void)
{
    g_auto(Run) run;
    run_graph(&run,
              "[{'id':'p','kind':'parallel','items':[{'n':'a'},{'n':'b'},{'n':3}],'prompt':'{{item.n}}','schema':null},"
              "{'id':'q','kind':'parallel','fanout':2,'prompt':'{{item.index}}'},"
              "{'id':'r','kind':'parallel','items':[],'depends_on':['p'],'prompt':'x'},"
              "{'id':'s','depends_on':['r'],'prompt':'{{steps.r.output}}'}]",
              "{'p.1':null,'q.0':null,'q.1':null}");
    assert_json(run.value, "{'p':['a',null,'3'],'q':null,'r':[],'s':'[]'}");
    assert_json(sent(&run, "p.2", "label"), "'p#2'");
    assert_json(sent(&run, "s", "needs"), "['p.0','p.1','p.2']");
    g_assert_nonnull(run.error);
}

static void on_vote(const UcxVoteOutcome *outcome, gpointer data)
{
    *(guint *)data = outcome->survivors->child ? 'S' : outcome->undecided ? '?' : 'R';
}

static void a_failed_skeptic_never_counts_for_a_finding(void)
{
    /* Each skeptic upholds, refutes or fails; the finding stands, is refuted or is undecided. */
    static const char *const cases[] = {"u=S",   "r=R",   "f=?",   "ur=S",  "uf=S",  "rf=?",  "uur=S",
                                        "uuf=S", "urr=R", "urf=?", "uff=?", "rrf=R", "fff=?", NULL};
    UCX_EACH_STRING (votes, cases) {
        g_auto(Run) run;
        open_run(&run, "{}");
        gint64 count = strchr(votes, '=') - votes;
        for (int i = 0; i < count; i++) {
            g_autofree char *id = g_strdup_printf("v.0.%d", i);
            ucx_json_set(run.script, id,
                         json(votes[i] == 'f'   ? "null"
                              : votes[i] == 'u' ? "{'refuted':false}"
                                                : "{'refuted':true}"));
        }
        guint fate = 0;
        g_autoptr(cJSON) finding = json("'a bug'");
        ucx_vote_run(&(UcxVoteSpec){.prefix = "", .name = "v", .findings = finding, .skeptics = count}, run.dispatch,
                     on_vote, &fate);
        finish(&run);
        g_assert_cmpuint(fate, ==, votes[count + 1]);
    }
}

static void verify_takes_the_findings_of_every_branch(void)
{
    g_auto(Run) run;
    run_graph(&run,
              "[{'id':'p','kind':'parallel','fanout':2,'prompt':'x'},{'id':'v','kind':'verify','depends_on':['p'],"
              "'findings_from':'p','skeptics':2,'lenses':['LEFT','RIGHT'],'context':'<{{steps.p.summary}}>'},"
              "{'id':'none','kind':'verify','depends_on':['p'],'findings_from':'p','findings_path':'0.risks'}]",
              "{'p.0':{'summary':'s','findings':['a']},'p.1':{'summary':'t','findings':['b']},"
              "'v.0.0':{'refuted':true},'v.0.1':{'refuted':true},'v.1.0':{'refuted':false},'v.1.1':{'refuted':true}}");
    assert_json(ucx_json_get(run.value, "v"), "['b']");
    assert_json(ucx_json_get(run.value, "none"), "[]");
    g_assert_nonnull(strstr(prompt_of(&run, "v.1.1"), "<s\nt>\n\nFinding:\nb\n\nYour lens: RIGHT"));
}

static void a_loop_ends_after_its_dry_rounds(void)
{
    g_auto(Run) run;
    run_graph(&run, "[{'id':'l','kind':'loop','dedupe':true,'prompt':'{{round}} {{consecutive_dry}} {{seen}}'}]",
              "{'l.0':{'findings':['a  b']},'l.1':{'findings':[' a b']},'l.2':{'findings':['c','a b']},"
              "'l.3':{'findings':[]},'l.4':null}");
    assert_json(run.value, "{'l':[{'findings':['a  b']},{'findings':['c','a b']}]}");
    g_assert_cmpstr(prompt_of(&run, "l.0"), ==, "0 0 (none)");
    g_assert_cmpstr(prompt_of(&run, "l.4"), ==, "4 1 a b\nc");
    assert_json(sent(&run, "l.4", "needs"), "['l.3']");
    g_assert_null(prompt_of(&run, "l.5"));
}

static void items_are_keyed_by_a_name_or_by_sorted_members(void)
{
    g_autoptr(cJSON) answer = json("{'sources':[{'file':'f','id':'','url':'u'},{'b':[{'z':1.0,'y':2}],'a':null}]}");
    const cJSON *items = ucx_rounds_items(answer);
    g_autofree char *first = ucx_rounds_key(items->child, items), *second = ucx_rounds_key(items->child->next, items);
    g_assert_cmpstr(first, ==, "u");
    g_assert_cmpstr(second, ==, "{\"a\":null,\"b\":[{\"y\":2,\"z\":1}]}");
}

static void a_second_finding_in_one_file_is_new(void)
{
    g_auto(Run) run;
    run_graph(&run, "[{'id':'l','kind':'loop','dedupe':true,'dry_rounds':1,'prompt':'p'}]",
              "{'l.0':{'findings':[{'file':'f','title':'a'}]},'l.1':{'findings':[{'file':'f','title':'b'}]},"
              "'l.2':{'findings':[{'title':'a','file':'f'}]}}");
    assert_json(run.value, "{'l':[{'findings':[{'file':'f','title':'a'}]},{'findings':[{'file':'f','title':'b'}]}]}");
}

static char *random_steps(guint count)
{
    GString *steps = g_string_new("[");
    for (guint i = count; i-- > 0;) {
        guint source = i ? g_test_rand_int_range(0, (int)i) : 0, other = i ? g_test_rand_int_range(0, (int)i) : 0;
        g_string_append_printf(steps, "{'id':'s%u','kind':'%s',", i, g_test_rand_bit() ? "worker" : "parallel");
        if (i > 1)
            g_string_append_printf(steps, "'depends_on':['s%u','s%u'],'prompt':'%u {{steps.s%u.summary}}'},", source,
                                   other, i, source);
        else
            g_string_append_printf(steps, "'prompt':'root'}%c", i ? ',' : ']');
    }
    return g_string_free(steps, FALSE);
}

static void the_order_of_answers_changes_nothing(void)
{
    for (int round = 0; round < 20; round++) {
        g_autofree char *steps = random_steps(25);
        g_auto(Run) one, other;
        run_graph(&one, steps, "{'s7':null,'s7.0':null}");
        run_graph(&other, steps, "{'s7':null,'s7.0':null}");
        g_assert_true(cJSON_Compare(one.value, other.value, TRUE));
        g_assert_true(cJSON_Compare(one.sent, other.sent, TRUE));
    }
}

static void a_long_chain_is_skipped_without_recursion(void)
{
    g_autoptr(GString) steps = g_string_new("[{'id':'s0','prompt':'x'}");
    for (guint i = 1; i < UCX_MAX_STEPS; i++)
        g_string_append_printf(steps, ",{'id':'s%u','prompt':'x','depends_on':['s%u']}", i, i - 1);
    g_auto(Run) run;
    run_graph(&run, g_string_append_c(steps, ']')->str, "{'s0':null}");
    g_assert_cmpint(cJSON_GetArraySize(run.sent), ==, 1);
    g_assert_cmpint(cJSON_GetArraySize(run.value), ==, UCX_MAX_STEPS);
}

static void graphs_share_a_run_and_may_be_abandoned(void)
{
    const char *steps = "[{'id':'a-name-that-is-a-good-deal-longer-than-the-id-of-any-unit-is-allowed-to-be',"
                        "'kind':'parallel','fanout':2,'prompt':'x'}]";
    g_auto(Run) run;
    open_run(&run, "{}");
    start_graph(&run, steps, "g1.");
    start_graph(&run, steps, "g2.");
    finish(&run);
    start_graph(&run, steps, "g3.");
    g_assert_cmpuint(run.ended, ==, 2);
    g_assert_cmpint(cJSON_GetArraySize(run.sent), ==, 6);
    g_assert_false(ucx_dispatch_result(run.dispatch, &(UcxResult){.id = "stranger"}));
}

static void an_item_stays_one_word_of_a_command(void)
{
    static const char *const commands[] = {"printf '<%s>' {item}",
                                           "printf '<%s>' \"{item}\"",
                                           "printf '<%s>' '{item}'",
                                           "printf %s \"<$(printf %s. {item} | sed '$s/.$//')>\"",
                                           "item='>'; : \\' \"'\" '\"'; (printf '<%s%s' {item} ${item})",
                                           NULL};
    static const char alphabet[] = "a '\"`$(){};&|*?\\#~<>=-\t\n";
    for (int round = 0; round < 30; round++) {
        char item[] = "12345678z";
        for (gsize i = 0; i < 8; i++)
            item[i] = alphabet[g_test_rand_int_range(0, round ? (int)strlen(alphabet) : 1)];
        g_autofree char *expected = g_strdup_printf("<%s>", item);
        UCX_EACH_STRING (command, commands) {
            g_autofree char *filled = ucx_item_fill_command(command, item);
            g_auto(UcxCapture) capture = {0};
            UcxSpawn shell = {.argv = (const char *[]){"sh", "-c", filled, NULL}};
            g_assert_true(ucx_child_run(&shell, NULL, 0, &capture, NULL));
            g_assert_cmpstr(capture.out->str, ==, expected);
        }
    }
}

static void merging_loses_no_finding(void)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)ucx_finding_free);
    for (int line = 0; line < 5; line++) {
        UcxFinding finding = {
            .file = g_strdup("f"), .line = line, .severity = line == 1 ? UCX_SEVERITY_P0 : UCX_SEVERITY_P2};
        g_ptr_array_add(findings, g_memdup2(&finding, sizeof finding));
    }
    g_autoptr(cJSON) groups = json("[[4,99],[],[3,1,3],[-1,4]]");
    g_autoptr(GPtrArray) merged = ucx_findings_merge(findings, groups);
    const gint64 lines[] = {1, 4, 0, 2};
    g_assert_cmpuint(merged->len, ==, G_N_ELEMENTS(lines));
    for (guint i = 0; i < merged->len; i++)
        g_assert_cmpint(((UcxFinding *)merged->pdata[i])->line, ==, lines[i]);
    assert_json(((UcxFinding *)merged->pdata[0])->duplicates, "[{'file':'f','line':3}]");
}

#define ADD(area, test) g_test_add_func("/" area "/" #test, test)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD("graph", templates_insert_text_once);
    ADD("graph", a_missing_value_fails_only_its_step);
    ADD("graph", parallel_keeps_order_and_fails_only_if_all_do);
    ADD("graph", a_failed_skeptic_never_counts_for_a_finding);
    ADD("graph", verify_takes_the_findings_of_every_branch);
    ADD("graph", a_loop_ends_after_its_dry_rounds);
    ADD("graph", items_are_keyed_by_a_name_or_by_sorted_members);
    ADD("graph", a_second_finding_in_one_file_is_new);
    ADD("graph", the_order_of_answers_changes_nothing);
    ADD("graph", a_long_chain_is_skipped_without_recursion);
    ADD("graph", graphs_share_a_run_and_may_be_abandoned);
    ADD("item", an_item_stays_one_word_of_a_command);
    ADD("review", merging_loses_no_finding);
    return g_test_run();
}

/* A thread on the real Codex and the scripted model: steering it, and its signs of life. */
#include "codex/thread.h"
#include "base/file.h"
#include "base/paths.h"
#include "settings/defaults.h"

typedef struct {
    UcxSettings *granted;
    UcxSession *session;
    UcxPlace place;
    UcxChoice choice;
    UcxParents *parents;
    UcxThread *thread;
    char *cwd, *answer, *unheard;
    GString *life; /* the type of each item that started, and a dot for any other sign */
    gboolean ended;
} Talk;

static void on_usage(const UcxUsage *usage G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

static void on_item(const cJSON *item G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

static void on_activity(const cJSON *item, gpointer data)
{
    g_string_append(((Talk *)data)->life, item ? ucx_json_string(item, "type") : ".");
}

static void on_end(const UcxTurnEnd *end, gpointer data)
{
    Talk *talk = data;
    g_free(talk->answer);
    g_free(talk->unheard);
    talk->answer = g_strdup(end->answer);
    talk->unheard = g_strdup(end->unheard);
    talk->ended = TRUE;
}

static void open_talk(Talk *talk, gconstpointer unused G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *cache = ucx_path_state("cache", NULL), *log = ucx_path_state("log", NULL);
    *talk = (Talk){.granted = ucx_defaults_load(NULL), .cwd = g_get_current_dir(), .life = g_string_new(NULL)};
    talk->session = ucx_session_start(
        &(UcxSessionSpec){.granted = talk->granted, .root = talk->cwd, .cache = cache, .log = log}, &error);
    g_assert_no_error(error);
    g_assert_true(ucx_session_load(talk->session, NULL));
    talk->place = (UcxPlace){
        .session = talk->session, .unit = talk->granted, .cwd = talk->cwd, .environment = talk->session->environment};
    g_assert_true(ucx_catalog_choose(talk->session->catalog, &(UcxWish){.model = "cheap"}, &talk->choice, NULL));
    talk->parents = ucx_parents_new(talk->session->server, cache);
    talk->thread = ucx_thread_new(&(UcxThreadSpec){.place = &talk->place,
                                                   .choice = &talk->choice,
                                                   .parents = talk->parents,
                                                   .on_usage = on_usage,
                                                   .on_item = on_item,
                                                   .on_end = on_end,
                                                   .on_activity = on_activity,
                                                   .data = talk});
}

static void close_talk(Talk *talk, gconstpointer unused G_GNUC_UNUSED)
{
    ucx_thread_free(talk->thread);
    ucx_parents_free(talk->parents);
    ucx_session_free(talk->session);
    ucx_choice_clear(&talk->choice);
    ucx_settings_free(talk->granted);
    g_string_free(talk->life, TRUE);
    g_free(talk->cwd);
    g_free(talk->answer);
    g_free(talk->unheard);
}

static void start(Talk *talk, const char *text)
{
    talk->ended = FALSE;
    g_string_truncate(talk->life, 0);
    ucx_thread_turn(talk->thread, text, NULL);
}

static gboolean lived(const Talk *talk, const char *pattern)
{
    return g_regex_match_simple(pattern, talk->life->str, 0, 0);
}

static void await_life(Talk *talk, const char *pattern)
{
    while (!talk->ended && !lived(talk, pattern))
        g_main_context_iteration(NULL, TRUE);
    g_assert_false(talk->ended);
}

static void assert_end(Talk *talk, const char *answer, const char *unheard)
{
    while (!talk->ended)
        g_main_context_iteration(NULL, TRUE);
    g_assert_cmpstr(talk->answer, ==, answer);
    g_assert_cmpstr(talk->unheard, ==, unheard);
}

/* The server takes a thread's requests in order, so by this reply it has had all that was steered. */
static void sync_with_server(Talk *talk)
{
    cJSON_Delete(ucx_rpc_ask(talk->session->server, "thread/backgroundTerminals/list",
                             ucx_params("threadId", ucx_thread_id(talk->thread)), NULL));
}

static void test_heard(Talk *talk, gconstpointer unused G_GNUC_UNUSED)
{
    start(talk, "not open yet");
    ucx_thread_steer(talk->thread, "@@say early");
    assert_end(talk, "early", NULL);

    start(talk, "@@sleep 300\n@@say not begun yet");
    ucx_thread_steer(talk->thread, "@@say begun");
    assert_end(talk, "begun", NULL);

    start(talk, "@@run until test -e go; do sleep 0.05; done");
    await_life(talk, "commandExecution");
    ucx_thread_steer(talk->thread, "one");
    ucx_thread_steer(talk->thread, "@@say two");
    sync_with_server(talk);
    g_assert_true(g_file_set_contents("go", "", 0, NULL));
    assert_end(talk, "two", NULL);

    ucx_thread_steer(talk->thread, "@@say between");
    start(talk, "next");
    assert_end(talk, "between", NULL);
}

static void test_unheard(Talk *talk, gconstpointer unused G_GNUC_UNUSED)
{
    start(talk, "@@run sleep 300");
    await_life(talk, "commandExecution");
    ucx_thread_steer(talk->thread, "@@hang");
    sync_with_server(talk);
    ucx_thread_interrupt(talk->thread);
    ucx_thread_steer(talk->thread, "later");
    assert_end(talk, NULL, "@@hang\n\nlater");

    start(talk, "@@say fine");
    await_life(talk, "userMessage");
    ucx_thread_steer(talk->thread, "@@http 400");
    while (!talk->ended)
        g_main_context_iteration(NULL, TRUE);
    g_assert_cmpstr(talk->unheard, ==, "@@http 400");

    /* The pause lets the turn complete before we read that it has. */
    start(talk, "@@say over");
    await_life(talk, "userMessage");
    g_usleep(G_USEC_PER_SEC);
    ucx_thread_steer(talk->thread, "@@http 400");
    while (!talk->ended)
        g_main_context_iteration(NULL, TRUE);
    g_assert_cmpstr(talk->unheard, ==, "@@http 400");
}

static void test_activity(Talk *talk, gconstpointer unused G_GNUC_UNUSED)
{
    start(talk, "@@run for i in 1 2 3 4 5 6 7 8; do sleep 0.2; echo $i; done\n@@stream 20");
    assert_end(talk, "done", NULL);
    if (!lived(talk, "userMessage.*commandExecution\\.{6,}reasoning\\.{20,}agentMessage\\.{20,}"))
        g_test_fail_printf("%s", talk->life->str);
}

typedef struct {
    UcxSession *session;
    const UcxCodexConfig *profile;
} Meanwhile;

static gboolean ask_for_profile(gpointer data)
{
    Meanwhile *meanwhile = data;
    g_assert_true(ucx_session_profile(meanwhile->session, "new", &meanwhile->profile, NULL));
    return G_SOURCE_REMOVE;
}

static void test_profile(Talk *talk, gconstpointer unused G_GNUC_UNUSED)
{
    g_autofree char *home = ucx_path_codex_home();
    g_assert_true(ucx_file_put(home, "new.config.toml", "model = \"mine\"\n", -1, UCX_WRITE_ATOMIC, NULL));
    Meanwhile first = {talk->session, NULL}, second = first;
    g_idle_add(ask_for_profile, &second);
    ask_for_profile(&first);
    g_assert_true(first.profile == second.profile);
    g_assert_cmpstr(first.profile->model, ==, "mine");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("ULTRACODEX_WORKSPACE", "copy", TRUE);
    g_test_add("/thread/heard", Talk, NULL, open_talk, test_heard, close_talk);
    g_test_add("/thread/unheard", Talk, NULL, open_talk, test_unheard, close_talk);
    g_test_add("/thread/activity", Talk, NULL, open_talk, test_activity, close_talk);
    g_test_add("/thread/profile", Talk, NULL, open_talk, test_profile, close_talk);
    return g_test_run();
}

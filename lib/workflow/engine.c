#include "workflow/engine.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/os.h"
#include "workflow/watchdog.h"

#include <JavaScriptCore/JavaScript.h>
#include <unistd.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(JSStringRef, JSStringRelease, NULL)

typedef struct {
    JSGlobalContextRef context;
    JSObjectRef handlers; /* what main.js returned */
    UcxWatchdog *watchdog;
    GMainLoop *loop;
    guint alarm;
    GError *error;
} Engine;

static JSValueRef make_text(JSContextRef context, const char *text)
{
    g_auto(JSStringRef) string = JSStringCreateWithUTF8CString(text);
    return JSValueMakeString(context, string);
}

static GString *read_text(JSContextRef context, JSValueRef value)
{
    g_auto(JSStringRef) string = JSValueToStringCopy(context, value, NULL);
    gsize room = string ? JSStringGetMaximumUTF8CStringSize(string) : 1;
    GString *text = g_string_sized_new(room);
    return g_string_set_size(text, string ? MAX(JSStringGetUTF8CString(string, text->str, room), 1) - 1 : 0);
}

/* The members of `native`. Only lib/workflow/js/ can reach them, and it passes each the strings that it names. */
#define NATIVE(name)                                                                                                   \
    static JSValueRef name(JSContextRef context, JSObjectRef function G_GNUC_UNUSED, JSObjectRef self G_GNUC_UNUSED,   \
                           size_t count G_GNUC_UNUSED, const JSValueRef values[], JSValueRef *thrown G_GNUC_UNUSED)

/* send(line) */
NATIVE(native_send)
{
    g_autoptr(GString) line = g_string_append_c(read_text(context, values[0]), '\n');
    ucx_file_write_all(STDOUT_FILENO, line->str, line->len);
    return JSValueMakeUndefined(context);
}

/* config(name): an embedded file */
NATIVE(native_config)
{
    g_autoptr(GString) name = read_text(context, values[0]);
    return make_text(context, ucx_embedded_text(name->str));
}

/* sha256(text) */
NATIVE(native_sha256)
{
    g_autoptr(GString) text = read_text(context, values[0]);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, text->len);
    return make_text(context, digest);
}

/* check(source): its syntax error, or undefined */
NATIVE(native_check)
{
    g_auto(JSStringRef) source = JSValueToStringCopy(context, values[0], NULL);
    JSValueRef fault = JSValueMakeUndefined(context);
    JSCheckScriptSyntax(context, source, NULL, 1, &fault);
    return fault;
}

/* evaluate(source, url) */
NATIVE(native_evaluate)
{
    g_auto(JSStringRef) source = JSValueToStringCopy(context, values[0], NULL);
    g_auto(JSStringRef) url = JSValueToStringCopy(context, values[1], NULL);
    return JSEvaluateScript(context, source, NULL, url, 1, thrown);
}

static JSValueRef make_native(JSContextRef context)
{
    static const struct {
        const char *name;
        JSObjectCallAsFunctionCallback callback;
    } members[] = {{"send", native_send},
                   {"config", native_config},
                   {"sha256", native_sha256},
                   {"check", native_check},
                   {"evaluate", native_evaluate}};
    JSObjectRef native = JSObjectMake(context, NULL, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(members); i++) {
        g_auto(JSStringRef) name = JSStringCreateWithUTF8CString(members[i].name);
        JSObjectRef member = JSObjectMakeFunctionWithCallback(context, name, members[i].callback);
        JSObjectSetProperty(context, native, name, member, kJSPropertyAttributeNone, NULL);
    }
    return native;
}

static void note_thrown(Engine *engine, JSValueRef thrown)
{
    g_autoptr(GString) text = read_text(engine->context, thrown);
    if (!engine->error)
        ucx_fail(&engine->error, UCX_EXIT_FAILED, "the workflow runtime failed: %s", text->str);
    g_main_loop_quit(engine->loop);
}

static JSObjectRef handler_named(Engine *engine, const char *handler)
{
    g_auto(JSStringRef) name = JSStringCreateWithUTF8CString(handler);
    return JSValueToObject(engine->context, JSObjectGetProperty(engine->context, engine->handlers, name, NULL), NULL);
}

/* Calls a handler with the time and `line`, which may be NULL. The promises that it settles go on before it returns. */
static double call(Engine *engine, const char *handler, const char *line)
{
    JSContextRef context = engine->context;
    JSValueRef thrown = NULL;
    ucx_watchdog_enter(engine->watchdog);
    JSValueRef values[] = {JSValueMakeNumber(context, (double)g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND),
                           make_text(context, line)};
    JSObjectRef function = handler_named(engine, handler);
    JSValueRef result = JSObjectCallAsFunction(context, function, NULL, G_N_ELEMENTS(values), values, &thrown);
    if (thrown)
        note_thrown(engine, thrown);
    ucx_watchdog_leave(engine->watchdog);
    return result && JSValueIsNumber(context, result) ? JSValueToNumber(context, result, NULL) : -1;
}

static gboolean on_alarm(gpointer data);

static void take_turn(Engine *engine, const char *handler, const char *line)
{
    g_clear_handle_id(&engine->alarm, g_source_remove);
    call(engine, handler, line);
    double delay = call(engine, "rest", NULL);
    if (delay >= 0)
        engine->alarm = g_timeout_add((guint)MIN(delay, G_MAXINT), on_alarm, engine);
}

static gboolean on_alarm(gpointer data)
{
    take_turn(data, "wake", NULL);
    return G_SOURCE_REMOVE;
}

static void on_line(const char *line, gsize length G_GNUC_UNUSED, gpointer data)
{
    take_turn(data, "receive", line);
}

static void on_end(const GError *error G_GNUC_UNUSED, gpointer data)
{
    g_main_loop_quit(((Engine *)data)->loop);
}

/* Exported, though in no installed header. */
void JSGlobalContextSetUnhandledRejectionCallback(JSGlobalContextRef context, JSObjectRef function, JSValueRef *thrown);

static gboolean boot(Engine *engine)
{
    JSContextRef context = engine->context;
    g_auto(JSStringRef) parameter = JSStringCreateWithUTF8CString("native");
    g_auto(JSStringRef) body = JSStringCreateWithUTF8CString(ucx_embedded_text("workflow/js/main.js"));
    JSValueRef thrown = NULL, native = make_native(context);
    JSObjectRef entry = JSObjectMakeFunction(context, NULL, 1, &parameter, body, NULL, 1, &thrown);
    JSValueRef handlers = entry ? JSObjectCallAsFunction(context, entry, NULL, 1, &native, &thrown) : NULL;
    if (!handlers) {
        note_thrown(engine, thrown);
        return FALSE;
    }
    engine->handlers = JSValueToObject(context, handlers, NULL);
    JSValueProtect(context, engine->handlers);
    JSGlobalContextSetUnhandledRejectionCallback(engine->context, handler_named(engine, "unhandled"), NULL);
    return TRUE;
}

gboolean ucx_engine_serve(GError **error)
{
    g_autoptr(UcxWatchdog) watchdog = ucx_watchdog_new();
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    Engine engine = {.context = JSGlobalContextCreate(NULL), .watchdog = watchdog, .loop = loop};
    if (boot(&engine)) {
        UcxReader *reader = ucx_reader_new(STDIN_FILENO, on_line, on_end, &engine);
        g_main_loop_run(loop);
        ucx_reader_free(reader);
        g_clear_handle_id(&engine.alarm, g_source_remove);
        JSValueUnprotect(engine.context, engine.handlers);
    }
    JSGlobalContextRelease(engine.context);
    if (engine.error)
        g_propagate_error(error, engine.error);
    return !engine.error;
}

/* JavaScriptCore takes its options from the environment. Scripts mostly wait, so they need no compiler to native code
 * and its risks; and a tail call would take `() => agent(...)` off the stack from which an error gets its line. */
static GStrv engine_environment(void)
{
    g_auto(GStrv) ours = g_get_environ();
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    for (char **variable = ours; *variable; variable++)
        if (!g_str_has_prefix(*variable, "JSC_"))
            g_strv_builder_add(env, *variable);
    g_strv_builder_add_many(env, "JSC_useJIT=false", "JSC_useTailCalls=false", NULL);
    return g_strv_builder_end(env);
}

UcxChild *ucx_engine_start(UcxMessageFunc on_message, UcxExitFunc on_exit, gpointer data, GError **error)
{
    g_autofree char *self = ucx_os_executable();
    g_auto(GStrv) env = engine_environment();
    UcxSpawn spawn = {.argv = (const char *[]){self, "--engine", NULL}, .env = env, .own_group = TRUE};
    return ucx_child_start(&spawn, on_message, on_exit, data, error);
}

gboolean ucx_engine_run(const GString *lines, UcxCapture *capture, GError **error)
{
    g_autofree char *self = ucx_os_executable();
    g_auto(GStrv) env = engine_environment();
    UcxSpawn spawn = {.argv = (const char *[]){self, "--engine", NULL}, .env = env};
    return ucx_child_run(&spawn, lines, 0, capture, error);
}

cJSON *ucx_engine_data(const cJSON *message, GError **error)
{
    const char *json = ucx_json_string(message, "json");
    return ucx_json_parse(json ? json : "", -1, error);
}

char *ucx_engine_death(int code, const char *file)
{
    if (code == UCX_WATCHDOG_TIME)
        return g_strdup_printf("%s: the script ran for %d s without waiting for anything; look for an endless loop",
                               file, UCX_MAX_SCRIPT_SECONDS);
    if (code == UCX_WATCHDOG_MEMORY)
        return g_strdup_printf("%s: the script used more than %d MiB of memory; look for a list that never stops "
                               "growing",
                               file, UCX_MAX_SCRIPT_MIB);
    return g_strdup_printf("%s: the JavaScript engine ended with status %d%s", file, code,
                           code == UCX_EXIT_SIGNAL + SIGABRT ? "; it cannot run under ulimit -v" : "");
}

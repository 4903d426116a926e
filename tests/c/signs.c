/* The signs of config/worker/failures.ini that only one system has. */
#include "worker/causes.h"

static const struct {
    const char *output, *sign; /* NULL: neither a write nor a download */
} cases[] = {
    {"touch: /Users/me/x: Operation not permitted", "write"},
    {"ok 1\nError: EPERM: operation not permitted, mkdir '/Users/me/.cache/x'\n", "write"},
    {"bash: line 1: /Users/me/x: Operation not permitted", "write"},
    {"error: failed to create directory `/Users/me/x`: Operation not permitted (os error 1)", "write"},
    {"Error: getaddrinfo ENOTFOUND example.invalid", "download"},
    {"socket.gaierror: [Errno 8] nodename nor servname provided, or not known", "download"},
    {"git: error: couldn't create cache file '/tmp/xcrun_db-AbC' (errno=Operation not permitted)", NULL},
    {"Error: listen EPERM: operation not permitted /tmp/x.sock", NULL},
    {"bash: line 1: kill: (1) - Operation not permitted", NULL},
    {"cat: .env: Operation not permitted", NULL},
    {"mkdir build\nassertion failed: errno == EPERM", NULL},
};

static void test_seatbelt(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *output = cases[i].output;
        const char *sign = ucx_causes_shows(output, "write", "macos")      ? "write"
                           : ucx_causes_shows(output, "download", "macos") ? "download"
                                                                           : NULL;
        g_test_message("%s", output);
        g_assert_cmpstr(sign, ==, cases[i].sign);
        g_assert_false(ucx_causes_shows(output, "write", "linux") || ucx_causes_shows(output, "download", "linux"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/signs/seatbelt", test_seatbelt);
    return g_test_run();
}

/* Stand-ins, and the comparison of a thread's rights. */
#include "codex/managed.h"
#include "rights/stand_in.h"

#include <string.h>

#define X UCX_STAND_IN

static const struct {
    const char *text, *shown; /* NULL: as it is */
} files[] = {
    {"PORT=80\nDEBUG=true\nAUTH_ENABLED=true\nTOKEN_TTL=3600\nAPI_KEY=\nKEY=${OTHER}\nURL=http://a:80/b", NULL},
    {"PASSWORD=123456", "PASSWORD=" X},
    {"\xef\xbb\xbfPASS=a\r\nexport MY_TOKEN = 'b' # c\r\nA=1\r\n",
     "\xef\xbb\xbfPASS=" X "\r\nexport MY_TOKEN = '" X "'\r\nA=1\r\n"},
    {"# OLD_KEY=a\n# use ghp_0123456789abcdef0123\n# a note: nothing\n",
     "# OLD_KEY=" X "\n# use " X "\n# a note: nothing\n"},
    {"KEY=\"one\ntwo\\\"\nthree\"\nA=1\n", "KEY=\"" X "\"\nA=1\n"},
    {"PEM=-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\nA=1", "PEM=" X "\nA=1"},
    {"A=\"open\nSECRET=b\nB=\"\n", "A=\"open\nSECRET=" X "\nB=\"\n"},
    {"A=\"sk-0123456789abcdef0123\"", "A=\"" X "\""},
    {"DB=postgres://me:p@ss@localhost/db\nREDIS=redis://:b@host",
     "DB=postgres://me:" X "@localhost/db\nREDIS=redis://:" X "@host"},
    {"registry=https://a.invalid/\n//a.invalid/:_authToken=b\n",
     "registry=https://a.invalid/\n//a.invalid/:_authToken=" X "\n"},
    {"npmAuthToken: a\n  \"GITHUB_TOKEN\": \"b\",\n", "npmAuthToken: " X "\n  \"GITHUB_TOKEN\": \"" X "\",\n"},
    {"<server>\n<password>a</password>\n", "<server>\n<password>" X "</password>\n"},
    {"env = { A = \"1\", API_KEY = \"a\" }\nargs = [\"--api-key\", \"b\", \"--port\", \"80\"]",
     "env = { A = \"1\", API_KEY = \"" X "\" }\nargs = [\"--api-key\", \"" X "\", \"--port\", \"80\"]"},
    {"{\"env\":{\"A\":\"1\",\"MY_TOKEN\":\"a\"}}", "{\"env\":{\"A\":\"1\",\"MY_TOKEN\":\"" X "\"}}"},
    {"[ -n \"$A\" ] || export B=1 C_TOKEN=a; x\nset -gx D_TOKEN b",
     "[ -n \"$A\" ] || export B=1 C_TOKEN=" X "; x\nset -gx D_TOKEN " X},
    {"key = <<EOT\na\nEOT\nkeys = [\n \"a\",\n]\nSSH_KEYS=(a b)",
     "key = \"" X "\"\nkeys = [\"" X "\"]\nSSH_KEYS=(\"" X "\")"},
    {"PW='$abc'\nKEY='#abc'\nADMIN_PASSWORD=4815\nDB=pg://me:a/b@host/db",
     "PW='" X "'\nKEY='" X "'\nADMIN_PASSWORD=" X "\nDB=pg://me:" X "@host/db"},
    {"A=http://host:80/@scope/b", NULL},
    {"KEY=a\nKEY=b\n", "KEY=" X "\nKEY=" X "\n"},
};

static void test_stand_ins(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *shown = ucx_stand_in_make(files[i].text, strlen(files[i].text), NULL);
        g_assert_cmpstr(shown, ==, files[i].shown);
        g_autofree char *back = ucx_stand_in_undo(shown ? shown : files[i].text, files[i].text);
        g_assert_cmpstr(back, ==, files[i].text);
    }
    g_autofree char *wide = ucx_stand_in_make("K\0E\0Y\0=\0a\0", 10, NULL);
    g_assert_cmpstr(wide, ==, "# " X "\n");
    g_assert_null(ucx_stand_in_undo("PUBLIC=" X, "KEY=a"));
    g_assert_null(ucx_stand_in_undo("KEY=", "KEY=a"));
    g_autofree char *moved = ucx_stand_in_undo("DB=pg://me:" X "@new/b", "DB=pg://me:secret@old/a");
    g_assert_cmpstr(moved, ==, "DB=pg://me:secret@new/b");
}

static void test_rights(void)
{
    g_autoptr(cJSON) fork = cJSON_Parse("{\"approvalPolicy\":\"never\",\"permissions\":\"ours\"}");
    g_autoptr(cJSON) start = cJSON_Parse("{\"sandbox\":\"read-only\"}");
    g_autoptr(cJSON) same = cJSON_Parse("{\"approvalPolicy\":\"never\",\"activePermissionProfile\":{\"id\":\"ours\"},"
                                        "\"sandbox\":{\"type\":\"readOnly\"}}");
    g_autoptr(cJSON) other =
        cJSON_Parse("{\"approvalPolicy\":\"never\",\"activePermissionProfile\":{\"id\":\":workspace\"},"
                    "\"sandbox\":{\"type\":\"workspaceWrite\"}}");
    g_assert_null(ucx_managed_difference(fork, same));
    g_assert_null(ucx_managed_difference(start, same));
    g_autofree char *profile = ucx_managed_difference(fork, other), *sandbox = ucx_managed_difference(start, other);
    g_assert_nonnull(strstr(profile, "permissions \":workspace\", not \"ours\""));
    g_assert_nonnull(strstr(sandbox, "sandbox \"workspaceWrite\""));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stand-ins", test_stand_ins);
    g_test_add_func("/rights", test_rights);
    return g_test_run();
}

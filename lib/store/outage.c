#include "store/outage.h"

#include "base/file.h"
#include "base/paths.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NAME "outage.json"

/* How long we believe in an outage whose end we were not told. A login kept in a keyring changes no file. */
enum { TRUSTED_SECONDS = 15 * 60 };

typedef struct {
    UcxReason reason;
    gint64 resets_at, until, login;
} Outage;

static const UcxMember members[] = {
    UCX_MEMBER_OF(Outage, reason, ENUM, ucx_reason_names),
    UCX_MEMBER(Outage, resets_at, INT),
    UCX_MEMBER(Outage, until, INT),
    UCX_MEMBER(Outage, login, INT),
    UCX_MEMBERS_END,
};

static gint64 login_stamp(void)
{
    g_autofree char *home = ucx_path_codex_home(), *path = g_build_filename(home, "auth.json", NULL);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtime + info.st_size : 0;
}

void ucx_outage_note(UcxReason reason, gint64 resets_at)
{
    Outage outage = {reason, resets_at, resets_at ? resets_at : time(NULL) + TRUSTED_SECONDS, login_stamp()};
    g_autoptr(cJSON) json = ucx_record_write(members, &outage, ucx_record_new("outage"));
    g_autofree char *state = ucx_path_state(NULL), *text = ucx_json_print(json);
    if (ucx_dir_make(state, NULL))
        ucx_file_put(state, NAME, text, -1, UCX_WRITE_ATOMIC, NULL);
}

void ucx_outage_forget(void)
{
    g_autofree char *path = ucx_path_state(NAME, NULL);
    unlink(path);
}

UcxReason ucx_outage_known(gint64 *resets_at)
{
    g_autofree char *state = ucx_path_state(NULL);
    g_autoptr(cJSON) json = ucx_json_load(state, NAME);
    Outage outage = {0};
    ucx_record_read(members, &outage, json);
    *resets_at = outage.resets_at;
    return time(NULL) < outage.until && outage.login == login_stamp() ? outage.reason : UCX_REASON_NONE;
}

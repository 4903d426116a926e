/* ucx-apply: lands or undoes a unit's changes. */
#include "base/error.h"
#include "job/apply.h"
#include "rights/claude_writing.h"
#include "settings/cli.h"
#include "store/runs.h"

#include <sys/stat.h>
#include <unistd.h>

static const UcxOption options[] = {
    {"undo", 0, NULL, "take landed changes back out, keeping later edits"},
    {"force", 0, NULL, "land the named units although they failed, or began on another branch"},
    {"dry-run", 0, NULL, "say what would happen, and write nothing"},
    {"cwd", 'C', "DIR", "the tree for result lines, or one that has moved (default: here)"},
    {"brief", 0, NULL, "print text (the default on a terminal)"},
    {0},
};

static gboolean has_input(void)
{
    struct stat info;
    return fstat(STDIN_FILENO, &info) == 0 && (S_ISFIFO(info.st_mode) || S_ISREG(info.st_mode));
}

static int run(const UcxCli *cli, GError **error)
{
    const char *source = cli->args[0], *cwd = ucx_cli_value(cli, "cwd");
    UcxApply apply = {.undo = ucx_cli_switch(cli, "undo"),
                      .force = ucx_cli_switch(cli, "force"),
                      .dry_run = ucx_cli_switch(cli, "dry-run"),
                      .brief = ucx_cli_switch(cli, "brief") || isatty(STDOUT_FILENO),
                      .units = cli->args + (source != NULL)};
    if (!apply.dry_run && !ucx_claude_check_writing(apply.undo ? "undoing" : "landing", error))
        return FALSE;
    if (source ? g_str_equal(source, "-") : has_input())
        return ucx_apply_lines(&apply, cwd ? cwd : ".", error);
    g_autofree char *dir = ucx_runs_find(source, error);
    return dir ? ucx_apply_run(&apply, dir, cwd, error) : FALSE;
}

int main(int argc, char **argv)
{
    static const UcxProgram program = {
        .name = "ucx-apply",
        .summary = "land or undo a unit's changes",
        .usage = "[--undo] [--dry-run] [--force] [-C DIR] [RUN [UNIT...]]\n"
                 "[--undo] [--dry-run] [--force] [-C DIR] - [UNIT...]",
        .description =
            "Merges the kept patches of a run's passing units into its tree, each whole or not at all, and\n"
            "commits nothing. A unit that edited in place is undone only by name. With - or piped input it\n"
            "takes the result lines of ucx-batch --full, from this machine or another. With neither, RUN is\n"
            "this directory's newest.",
        .example = "ucx-apply --dry-run r7k2\n"
                   "ucx-apply --undo r7k2 u3\n"
                   "ssh builder 'cd app && ucx-batch --full --no-apply tasks.txt' | ucx-apply",
        .options = options,
        .run = run,
    };
    return ucx_main(&program, argc, argv);
}

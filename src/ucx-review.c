/* ucx-review: turns a diff into findings that were checked. */
#include "launch/launch.h"
#include "review/command.h"

static int run(const UcxCli *cli, GError **error)
{
    g_autoptr(cJSON) options = cJSON_Duplicate(cli->own, TRUE);
    if (cli->count)
        cJSON_AddItemToObject(options, "paths", ucx_json_from_list(cli->args));
    return ucx_review_call(cli, options, error);
}

static const UcxOption options[] = {
    {"base", 0, "REF", "review from the merge base with REF to the working tree"},
    {"commit", 0, "SHA", "review one commit"},
    {"focus", 0, "TEXT", "what to look at most closely"},
    {"level", 0, "high|xhigh", "high uses fewer lenses, less effort and no sweep (default: xhigh)"},
    {"ref-policy", 0, "strict|lenient", "on a bad citation, fail (the default) or drop that candidate"},
    {"part-bytes", 0, "N", "the most of the diff that one unit reads (default: 100k)"},
    {"quick", 0, NULL, "one pass of Codex's own review, unchecked"},
    {"sarif", 0, NULL, "print the findings as SARIF 2.1.0"},
    {"validate", 0, NULL, "print the evidence report, and call no model"},
    {NULL, 0, NULL, NULL},
};

static const UcxProgram program = {
    .name = "ucx-review",
    .summary = "review a change, and verify each finding",
    .usage = "[FLAGS] [--base REF|--commit SHA] [PATH...]",
    .description = "It reviews the uncommitted changes unless told otherwise. Read-only workers look through\n"
                   "lenses chosen for the change; each candidate's file and line are checked against the diff,\n"
                   "and another worker tries to refute it. The exit code is 0 for a whole review, with or without\n"
                   "findings, and 1 for an inconclusive one.",
    .example = "ucx-review --brief\n"
               "ucx-review --base main --focus 'locking in the new cache' src\n"
               "ucx-review --commit HEAD --sarif >review.sarif",
    .options = options,
    .settings = UCX_LAUNCH_FLAGS,
    .run = run,
};

int main(int argc, char **argv)
{
    return ucx_main(&program, argc, argv);
}

/* ucx-job: lists, watches, waits for, steers, cancels, resumes, archives and prunes runs. */
#include "job/command.h"
#include "launch/launch.h"

static const UcxOption options[] = {
    {"limit", 0, "N", "list: the most runs to show (default: 20); 0 is all"},
    {"result", 0, NULL, "wait: print the results instead of the status"},
    {"timeout", 0, "TIME", "wait, cancel --wait: give up after this long, with exit 124"},
    {"timeout-ms", 0, "N", "the same as --timeout, in milliseconds"},
    {"event", 0, "NAMES", "logs: only these events (unit.ended) or kinds of event (unit)"},
    {"tail", 'n', "N", "logs: only the last N"},
    {"follow", 'f', NULL, "logs: go on until the run is over"},
    {"wait", 0, NULL, "cancel: return once it has ended"},
    {"output", 'o', "FILE", "archive: the file to create (default: RUN.tar.gz)"},
    {"keep-age", 0, "TIME", "gc: remove what is older, whatever the saved default"},
    {"keep-bytes", 0, "N", "gc: keep no more than this, whatever the saved default"},
    {"dry-run", 0, NULL, "gc: only say what would be removed"},
    {"force", 0, NULL, "gc RUN: remove it even with a patch that was not landed"},
    {"workflow-id", 0, "RUN", "another way to name the run"},
    {NULL, 0, NULL, NULL},
};

static const UcxProgram program = {
    .name = "ucx-job",
    .summary = "list, watch, wait for, steer, cancel, resume and archive runs",
    .usage = "list [--limit N]\n"
             "status|result|answers [RUN]\n"
             "wait [RUN] [--result] [--timeout TIME]\n"
             "logs [RUN] [--event NAMES] [--tail N] [--follow]\n"
             "show [RUN] UNIT [answer|patch|prompt|verify|events]\n"
             "cancel [RUN [UNIT]] [--wait]\n"
             "steer [RUN] UNIT TEXT\n"
             "resume [RUN] [FLAGS]\n"
             "archive [RUN] [-o FILE]\n"
             "gc [RUN] [--dry-run]",
    .description = "RUN is an id or the start of one; without it, this directory's newest run is meant.\n"
                   "wait, result and answers exit as the run did, or with 124 while it is not over.\n"
                   "steer speaks to a worker, which reads it at its next step.\n"
                   "resume runs only what has no ok result; `ucx-job resume --help` lists its flags.\n"
                   "gc prunes old runs, idle copies and caches, or removes one run.\n"
                   "jobs is another name for list, and export for archive.",
    .example = "ucx-batch --detach tasks.txt && ucx-job wait --result\n"
               "ucx-job show u3 verify\n"
               "ucx-job resume --model strong",
    .verbs = "list|status|wait|logs|result|answers|show|cancel|steer|resume|archive|gc",
    .options = options,
    .settings = UCX_USE_OUTPUT,
    .run = ucx_job_call,
};

/* resume takes the flags of a run in place of the options above, of which it has only the last. */
static const UcxProgram resume = {
    .name = "ucx-job",
    .summary = "run what has no ok result in a run",
    .usage = "resume [RUN] [FLAGS]",
    .example = "ucx-job resume r7k2 --model strong --note 'The API is in src/api.h'",
    .options = &options[G_N_ELEMENTS(options) - 2],
    .settings = UCX_LAUNCH_FLAGS,
    .run = ucx_job_call,
};

int main(int argc, char **argv)
{
    return ucx_main(g_strcmp0(argv[1], "resume") == 0 ? &resume : &program, argc, argv);
}

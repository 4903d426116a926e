/* ucx-workflow: turns a JavaScript workflow into units. */
#include "launch/launch.h"
#include "workflow/command.h"

static const UcxOption options[] = {
    {"args", 0, "JSON", "the script's args"},
    {"args-file", 0, "FILE", "the same, from a file or - for stdin"},
    {"script-file", 0, "FILE", NULL},
    {"validate", 0, NULL, "check the script, and run none of it"},
    {"budget", 0, "N", "the script's budget, in output tokens (500k)"},
    {"dialect", 0, "claude|ultracode", "ultracode makes a plain agent() read-only, with WORKER_SCHEMA"},
    {"permission", 0, "ask|allow|deny", "whether a workflow that came with the project may run (default: ask, once)"},
    {"user", 0, NULL, "with save: for all your projects, not this one"},
    {"replace", 0, NULL, "with save: overwrite one of that name"},
    {"engine", 0, NULL, NULL},
    {NULL, 0, NULL, NULL},
};

int main(int argc, char **argv)
{
    static const UcxProgram program = {
        .name = "ucx-workflow",
        .summary = "run a JavaScript workflow with Codex workers as its agents",
        .usage = "[OPTIONS] FILE|@NAME|- [--args JSON]\n"
                 "--resume RUN [FILE|@NAME]\n"
                 "list | show NAME | save NAME FILE | delete NAME",
        .description =
            "Runs a script written for Claude Code's Workflow tool. Each agent() is a unit, and takes any\n"
            "field of a unit as an option. It prints one record, with what the script returned as its value.\n"
            "\n"
            "@NAME is a saved workflow: the project's, from .claude/workflows or .codex/workflows, else\n"
            "yours, else a built-in one (task, deep-research, judge, migrate).",
        .example = "ucx-workflow audit.js --args '[\"src/a.c\", \"src/b.c\"]'\n"
                   "ucx-workflow @deep-research --args '{\"topic\": \"How are retries bounded?\", \"mode\": \"code\"}'",
        .verbs = "list|show|save|delete",
        .options = options,
        .settings = UCX_LAUNCH_FLAGS,
        .run = ucx_workflow_call,
    };
    return ucx_main(&program, argc, argv);
}

/* The instructions that a worker is given before its task. We load them, and not Codex, because it looks for the root
 * by a .git that the sandbox also makes in subfolders, and because a copy lacks the ones that are ignored. */
#pragma once
#include "rights/limits.h"

/* For work in `cwd`: of each folder from `root` down, its AGENTS.md, or else its CLAUDE.md. In a run from Claude Code,
 * also all that a subagent would get. Nothing that `limits` hide. NULL if there are none; the caller frees the text. */
char *ucx_instructions_load(const UcxLimits *limits, const char *root, const char *cwd);

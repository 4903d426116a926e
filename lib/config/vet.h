/* Whether Codex would take a model or an effort, asked before either is saved. It calls no model. */
#pragma once
#include "settings/settings.h"

/* Judges `value` beside the other defaults, and passes any setting but those two. Where Codex cannot be asked, it
 * refuses only what no Codex takes. Errors are UCX_EXIT_USAGE. */
gboolean ucx_config_vet(UcxSettingId id, const char *value, GError **error);

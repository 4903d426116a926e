/* What the user's own Codex permission profile denies. Ours replace it, so its denials are carried over. */
#pragma once
#include "codex/profile.h"
#include "rights/limits.h"

/* `layers` are those of a config/read reply; `profile` may be NULL. `needed` are the real paths that no worker can do
 * without. Returns whether anything is denied. With no `limits`, it only finds that out. */
gboolean ucx_denials_carry_over(UcxLimits *limits, const cJSON *layers, const UcxCodexConfig *profile,
                                char *const *needed);

#include "judge/guard.h"

void ucx_guard_clear(UcxGuard *guard)
{
    *guard = (UcxGuard){0};
}

void ucx_guard_read(UcxGuard *guard G_GNUC_UNUSED, const UcxGuardSpec *spec G_GNUC_UNUSED)
{
}

UcxGuardRuling ucx_guard_rule(const UcxGuard *guard G_GNUC_UNUSED, UcxGuardRun base G_GNUC_UNUSED,
                              UcxGuardRun patched G_GNUC_UNUSED, UcxGuardRun originals G_GNUC_UNUSED,
                              char **why G_GNUC_UNUSED, GStrv *lines G_GNUC_UNUSED)
{
    return UCX_GUARD_PASSED;
}

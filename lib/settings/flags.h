/* All the flags of a program, its own and its settings', as the one list that parsing and help both read. */
#pragma once
#include "settings/cli.h"

typedef struct {
    char *name;
    char letter;
    const char *argument, *help; /* as in UcxOption */
    int setting;                 /* a UcxSettingId, or -1 for an own option */
    const UcxAlias *alias;       /* set if it is another spelling of that setting */
} UcxFlag;

/* An array of UcxFlag. The caller unrefs it. */
GArray *ucx_flags_of(const UcxProgram *program);

/* Whether its argument lists its only values. */
gboolean ucx_flag_has_choices(const UcxFlag *flag);

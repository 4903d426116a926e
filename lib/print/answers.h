/* Whole answers as text, sharing a limit of bytes so that a long one cannot crowd out the rest. */
#pragma once
#include "protocol/result.h"

typedef struct UcxAnswers UcxAnswers;

UcxAnswers *ucx_answers_new(void);
void ucx_answers_add(UcxAnswers *answers, const UcxResult *result);

/* Frees `answers`, and returns at most `max_bytes` of text (0: no limit), to be freed. */
char *ucx_answers_finish(UcxAnswers *answers, gsize max_bytes);

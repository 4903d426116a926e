/* What a review shows of its evidence and its outcome. The caller frees all that is returned. */
#pragma once
#include "review/review.h"

/* "a.png (binary), b.lock (generated) and 3 more"; "" if no file was dropped. */
char *ucx_review_dropped(const UcxEvidence *evidence);

/* Prints the evidence report on stdout: a record, or with `brief` a line for each file. */
void ucx_review_print_evidence(const UcxReviewSpec *spec, gboolean brief);

/* A run record's value with only its `evidence`, which counts the files reviewed and names the others. */
cJSON *ucx_review_new_value(const UcxReviewSpec *spec);

/* The whole value. */
cJSON *ucx_review_value(const UcxReviewSpec *spec, const UcxReviewOutcome *outcome);

/* The brief, or a SARIF log. */
char *ucx_review_text(const UcxReviewSpec *spec, const UcxReviewOutcome *outcome, gboolean sarif);

/* A review's findings: their order, the merging of duplicates, and their forms as JSON and text. */
#pragma once
#include "base/record.h"

/* Both in the order of their rank. */
typedef enum { UCX_SEVERITY_NONE, UCX_SEVERITY_P0, UCX_SEVERITY_P1, UCX_SEVERITY_P2, UCX_SEVERITY_P3 } UcxSeverity;
typedef enum {
    UCX_VERDICT_NONE,
    UCX_VERDICT_CONFIRMED,
    UCX_VERDICT_PLAUSIBLE,
    UCX_VERDICT_UNVERIFIED, /* its verifier gave no answer */
    UCX_VERDICT_REFUTED,
} UcxVerdict;

typedef struct {
    UcxSeverity severity;
    char *file;
    gint64 line;
    char *summary, *failure_scenario;
    UcxVerdict verdict;
    char *evidence, *lens;
    cJSON *duplicates; /* [{file, line, summary}] of those merged into it; may be NULL */
} UcxFinding;

/* A finder's and a verifier's answers have these members too. */
extern const UcxMember ucx_finding_members[];

void ucx_finding_free(UcxFinding *finding);

/* Sorts an array of them by place and words alone, so that the order in which they came does not show. */
void ucx_findings_sort(GPtrArray *findings);

/* A numbered line for each, from 0, for a prompt. The caller frees the text. */
char *ucx_findings_list(const GPtrArray *findings);

/* Returns the findings ranked, as an array that borrows them. `groups`, which may be NULL, is an array of arrays of
 * indexes: each group becomes one finding, and equally grave ones keep the groups' order. No finding is lost
 * whatever `groups` holds. */
GPtrArray *ucx_findings_merge(const GPtrArray *findings, const cJSON *groups);

/* "FILE:LINE: P1 summary". The caller frees it. */
char *ucx_finding_line(const UcxFinding *finding);

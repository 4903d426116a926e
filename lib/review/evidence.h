/* What changed in a repository, gathered with no model: the diff of each text file, and why any other was left out. */
#pragma once
#include "base/json.h"
#include "review/diff_read.h"

/* A file that is larger, or whose diff has a longer line, is dropped. */
#define UCX_MAX_EVIDENCE_FILE_BYTES (2 << 20)
#define UCX_MAX_EVIDENCE_LINE_BYTES (64 << 10)

typedef struct {
    char *root;
    char *from;          /* the commit compared with, or the empty tree */
    char *to;            /* the commit under review; NULL for the working tree */
    GPtrArray *files;    /* of UcxFileDiff, sorted by path; may be empty */
    GPtrArray *dropped;  /* the same, each with a `rule` and no `diff` */
    GHashTable *by_path; /* the `files` */
} UcxEvidence;

/* The change in the repository around `dir`: with `commit`, that commit against its first parent; with `base`, from its
 * merge base with HEAD to the working tree; with neither, from HEAD to the working tree. Untracked files count, ignored
 * ones do not. It blocks. Errors are UCX_EXIT_USAGE. */
UcxEvidence *ucx_evidence_gather(const char *dir, const char *base, const char *commit, GError **error);
void ucx_evidence_free(UcxEvidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxEvidence, ucx_evidence_free)

/* Keeps only what is at or below one of `paths`, which are absolute. It fails on one that is neither there nor
 * changed. */
gboolean ucx_evidence_narrow(UcxEvidence *evidence, GStrv paths, GError **error);

/* Names the diff; equal diffs have equal names. The caller frees it. */
char *ucx_evidence_hash(const UcxEvidence *evidence);

/* {from, to, hash, files: [{path, status, added, removed, lines}], dropped: [{path, rule}]}. The caller frees it. */
cJSON *ucx_evidence_report(const UcxEvidence *evidence);

/* Reads a file of the working tree under the rules of evidence, following no link. It returns valid UTF-8, which the
 * caller frees, or NULL with the rule that drops the file. */
char *ucx_evidence_read(const char *root, const char *path, const char **rule);

/* A workflow script: its text, where it came from, and what the engine makes of it without running it. */
#pragma once
#include "base/json.h"

#define UCX_MAX_SCRIPT_BYTES (1 << 20)

typedef enum { UCX_SCOPE_GIVEN, UCX_SCOPE_PROJECT, UCX_SCOPE_USER, UCX_SCOPE_BUILT_IN } UcxScope;

typedef struct {
    char *name; /* the file's, less its ending */
    char *file; /* as errors name it */
    char *source;
    UcxScope scope;
    cJSON *meta; /* after ucx_script_inspect, if it has one that is a plain literal */
    char *fault; /* why it cannot be run, with the file and line; NULL if nothing is known against it */
} UcxScript;

/* Each gives a script, which has a `fault` if it could not be read. A `path` of "-" is stdin. */
UcxScript *ucx_script_new(const char *file, const char *source, UcxScope scope);
UcxScript *ucx_script_read(const char *path, UcxScope scope);
void ucx_script_free(UcxScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxScript, ucx_script_free)

/* Sets the `meta` or the `fault` of each. It blocks, and runs none of them. */
void ucx_script_inspect(UcxScript **scripts, guint count);

/* Fails with UCX_EXIT_USAGE if it has a fault. */
gboolean ucx_script_usable(const UcxScript *script, GError **error);

/* {name, file, source}, as the engine takes it. The caller frees it. */
cJSON *ucx_script_to_json(const UcxScript *script);

/* Prints a line about it on stdout: a record, or with `brief` text. */
void ucx_script_describe(const UcxScript *script, gboolean brief);

/* A JSON Schema for an answer: made strict for the wire, and enforced as written. */
#pragma once
#include "base/json.h"

#define UCX_MAX_SCHEMA_BYTES (256 << 10)

typedef struct UcxSchema UcxSchema;

/* Fails with UCX_EXIT_USAGE on a malformed schema, and names any keyword that is not enforced. */
UcxSchema *ucx_schema_new(const char *json, GError **error);
void ucx_schema_free(UcxSchema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxSchema, ucx_schema_free)

/* The form that a strict structured-output service accepts; it belongs to `schema`. NULL if there is none (an object
 * with free keys, say): the model must then be shown the schema in its prompt. */
const cJSON *ucx_schema_wire(const UcxSchema *schema);

/* Whether `value` fits the schema as written. The error is one line, with the place and the rule. */
gboolean ucx_schema_validate(const UcxSchema *schema, const cJSON *value, GError **error);

/* Parses a model's answer, which may be in a code fence, undoes what the wire form added, and validates it. The caller
 * frees the value. */
cJSON *ucx_schema_read_answer(const UcxSchema *schema, const char *answer, GError **error);

/* What the files behind schema.h share: schema.c reads a schema, validate.c enforces it, pattern.c runs
 * its regular expressions, and strict.c makes the strict form and undoes it. */
#pragma once
#include "schema/schema.h"

struct UcxSchema {
    cJSON *root;
    GHashTable *targets;  /* a subschema with a $ref -> the subschema that it names */
    GHashTable *patterns; /* the text of a pattern -> its GRegex */
    GHashTable *formats;  /* the name of a format -> its GRegex, or NULL if it only describes */
    GHashTable *choices;  /* an enum or const keyword -> the set of its values, as ucx_json_canonical writes them */
    cJSON *wire;
    gboolean wrapped; /* the wire form holds the answer in a member of an object */
};

/* The subschemas that apply to the same value as `node` does. The caller unrefs the array. */
GPtrArray *ucx_schema_in_place(const UcxSchema *schema, const cJSON *node);

/* Whether a keyword limits values, rather than describing them or holding definitions. */
gboolean ucx_schema_is_rule(const char *keyword);

/* Whether `array`, which may be NULL, holds that string. */
gboolean ucx_schema_lists(const cJSON *array, const char *name);

/* One bounded piece of checking. It remembers verdicts by address, so values that it saw must outlive it. */
typedef struct UcxValidation UcxValidation;

/* `as_wire` reads objects as the wire form has them: closed, with null for a member that is left out. */
UcxValidation *ucx_check_new(const UcxSchema *schema, gboolean as_wire);
void ucx_check_free(UcxValidation *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxValidation, ucx_check_free)
gboolean ucx_check_fits(UcxValidation *check, const cJSON *node, const cJSON *value);

/* Compiles a pattern in JSON Schema's dialect. Matching with it gives up, with an error, rather than run away. */
GRegex *ucx_schema_pattern(const char *pattern, GError **error);

/* Sets `wire` and `wrapped`. */
void ucx_schema_make_wire(UcxSchema *schema);

/* Takes an answer in the wire form, and returns it as the schema was written. */
cJSON *ucx_schema_undo_wire(const UcxSchema *schema, cJSON *answer);

/* Moves a struct to and from a JSON object by a table of its members. Empty members are left out. */
#pragma once
#include "base/json.h"

typedef enum {
    UCX_MEMBER_TEXT,   /* char * */
    UCX_MEMBER_INT,    /* gint64 */
    UCX_MEMBER_BOOL,   /* gboolean */
    UCX_MEMBER_LIST,   /* GStrv */
    UCX_MEMBER_JSON,   /* cJSON *, for what is free-form */
    UCX_MEMBER_ENUM,   /* an enum; `detail` is its NULL-terminated names, of which the first is "" */
    UCX_MEMBER_STRUCT, /* a struct within; `detail` is its table */
} UcxMemberType;

/* A table ends with a NULL name. */
typedef struct {
    const char *name;
    UcxMemberType type;
    gsize offset;
    const void *detail;
} UcxMember;

/* clang-format off */
#define UCX_MEMBER(record, name, type) {#name, UCX_MEMBER_##type, offsetof(record, name), NULL}
#define UCX_MEMBER_OF(record, name, type, detail) {#name, UCX_MEMBER_##type, offsetof(record, name), detail}
#define UCX_MEMBERS_END {NULL, 0, 0, NULL}
/* clang-format on */

/* The version of the records that we print and store. */
#define UCX_FORMAT_VERSION 1

/* A new object that starts with `kind` and the version. */
cJSON *ucx_record_new(const char *kind);

/* Adds the members of `record` to `object`, and returns `object`. */
cJSON *ucx_record_write(const UcxMember *table, const void *record, cJSON *object);

/* Fills a zeroed `record`. Members of another name or type are skipped, so that later formats can add some. */
void ucx_record_read(const UcxMember *table, void *record, const cJSON *object);

/* Frees what the members own, and zeroes them. */
void ucx_record_clear(const UcxMember *table, void *record);

/* cJSON with its traps closed. Call these, not cJSON_Parse, cJSON_Print or cJSON_GetObjectItem. */
#pragma once
#include <cJSON.h>
#include <glib.h>

#define UCX_MAX_JSON_DEPTH 200

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* Loops over the items of an array or the members of an object, which may be NULL. */
#define UCX_EACH_JSON(item, parent) for (const cJSON *item = ucx_json_first(parent); item; item = item->next)
const cJSON *ucx_json_first(const cJSON *parent);

/* Parses exactly one value; a `length` of -1 means a string. An escaped NUL or half a surrogate pair becomes U+FFFD,
 * and long numbers keep their digits. Errors are UCX_EXIT_USAGE and say where. */
cJSON *ucx_json_parse(const char *text, gssize length, GError **error);

/* Parses DIR/NAME, one of our own files; NULL if it is missing or damaged. */
cJSON *ucx_json_load(const char *dir, const char *name);

/* One line of valid UTF-8, without the newline. The caller frees it. */
char *ucx_json_print(const cJSON *json);

/* The same in one form for all values that are equal: members in order, and 1.0 as 1. */
char *ucx_json_canonical(const cJSON *json);

/* Prints that line on stdout and flushes it. */
void ucx_json_print_line(const cJSON *json);

/* The member of that exact name, or NULL if `object` is NULL or has none. What these return belongs to `object`. */
const cJSON *ucx_json_get(const cJSON *object, const char *name);
const char *ucx_json_string(const cJSON *object, const char *name); /* NULL unless it is a string */
gint64 ucx_json_int(const cJSON *object, const char *name);         /* 0 unless it is a number */
gboolean ucx_json_bool(const cJSON *object, const char *name);      /* FALSE unless it is true */

/* A copy of the strings in an array; NULL if it has none. */
GStrv ucx_json_to_list(const cJSON *array);
cJSON *ucx_json_from_list(char *const *list);

/* Each adds a member unless the value is empty: NULL, "", 0 or FALSE. */
void ucx_json_add_string(cJSON *object, const char *name, const char *value);
void ucx_json_add_int(cJSON *object, const char *name, gint64 value);
void ucx_json_add_bool(cJSON *object, const char *name, gboolean value);

/* Adds or replaces a member, and takes `value`. A NULL value removes the member. */
void ucx_json_set(cJSON *object, const char *name, cJSON *value);

/* Settings, as settings.def defines them. A run has one UcxSettings; a unit is a copy with its own fields on top. */
#pragma once
#include "base/json.h"

typedef enum {
    UCX_USE_FIELD = 1 << 0,   /* a field of a unit */
    UCX_USE_FLAG = 1 << 1,    /* a flag of the programs that start a run */
    UCX_USE_OUTPUT = 1 << 2,  /* a flag of the programs that print results */
    UCX_USE_SAVED = 1 << 3,   /* a variable, and a saved default */
    UCX_USE_KEPT = 1 << 4,    /* stays with a run when it is resumed */
    UCX_USE_ANSWER = 1 << 5,  /* affects the answer, so units that differ in it do not match on resume */
    UCX_USE_LATE = 1 << 6,    /* but as a run's setting, changes only the unfinished units */
    UCX_USE_RIGHT = 1 << 7,   /* only the environment or a saved default can grant it */
    UCX_USE_SHORT = 1 << 8,   /* its variable starts with UCX_ */
    UCX_USE_PROJECT = 1 << 9, /* a project's own file may set it */
    UCX_USE_SERVER = 1 << 10, /* a flag of ucx-serve, which a run passes on */

    UCX_USE_RUN_FLAG = UCX_USE_FLAG | UCX_USE_KEPT,
    UCX_USE_RUN = UCX_USE_RUN_FLAG | UCX_USE_SAVED,
    UCX_USE_UNIT_FLAG = UCX_USE_RUN_FLAG | UCX_USE_FIELD | UCX_USE_ANSWER,
    UCX_USE_UNIT = UCX_USE_UNIT_FLAG | UCX_USE_SAVED,
} UcxUse;

typedef enum {
    UCX_TYPE_TEXT,
    UCX_TYPE_CHOICE,
    UCX_TYPE_PATH,
    UCX_TYPE_SCHEMA,
    UCX_TYPE_LIST,
    UCX_TYPE_BOOL,
    UCX_TYPE_INT,
    UCX_TYPE_TIME,
} UcxType;

/* The headings of --help, in their order. */
typedef enum {
    UCX_TOPIC_COMMON,
    UCX_TOPIC_TASK,
    UCX_TOPIC_CHECKS,
    UCX_TOPIC_MODEL,
    UCX_TOPIC_FILES,
    UCX_TOPIC_RIGHTS,
    UCX_TOPIC_LIMITS,
    UCX_TOPIC_OUTPUT,
    UCX_TOPIC_ALIASES,
    UCX_TOPIC_COUNT
} UcxTopic;

/* How each type is held. Empty text and empty lists are NULL. */
#define UCX_HELD_TEXT char *
#define UCX_HELD_CHOICE char *
#define UCX_HELD_PATH char *   /* absolute */
#define UCX_HELD_SCHEMA char * /* the schema itself, as JSON text */
#define UCX_HELD_LIST GStrv
#define UCX_HELD_BOOL gboolean
#define UCX_HELD_INT gint64
#define UCX_HELD_TIME gint64 /* milliseconds */

typedef enum {
#define SETTING(ID, ...) UCX_SET_##ID,
#include "settings/settings.def"
#undef SETTING
    UCX_SETTING_COUNT
} UcxSettingId;

/* In rising order of precedence. */
typedef enum {
    UCX_FROM_BUILT_IN,
    UCX_FROM_SAVED,
    UCX_FROM_PROJECT,
    UCX_FROM_ENVIRONMENT,
    UCX_FROM_RUN, /* the run that is being resumed */
    UCX_FROM_FLAG,
    UCX_FROM_UNIT,
} UcxOrigin;

typedef struct {
#define SETTING(ID, name, type, ...) UCX_HELD_##type name;
#include "settings/settings.def"
#undef SETTING
    guint8 origin[UCX_SETTING_COUNT]; /* UcxOrigin */
    const char *no_writing;           /* why no unit may write, or NULL; not owned */
} UcxSettings;

typedef struct {
    const char *name;
    UcxType type;
    UcxTopic topic;
    UcxUse uses;
    const char *built_in, *argument, *help;
    gsize offset;
} UcxSetting;

extern const UcxSetting ucx_settings_table[UCX_SETTING_COUNT];

/* Another spelling of a setting, as a flag and as a field. The value is `before`, then what was given, then `after`;
 * an alias with a `before` is a switch. The table ends with a NULL name. */
typedef struct {
    const char *name;
    char letter;
    UcxSettingId id;
    const char *before, *after;
} UcxAlias;

extern const UcxAlias ucx_settings_aliases[];

/* The built-in values. */
UcxSettings *ucx_settings_new(void);
UcxSettings *ucx_settings_copy(const UcxSettings *settings);
void ucx_settings_free(UcxSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxSettings, ucx_settings_free)

/* Parses `text` into one setting; NULL or "" restores the built-in value. Relative paths start at `settings->cwd`
 * for a unit, else at the current directory. Errors are UCX_EXIT_USAGE and leave it to the caller to name the
 * setting. */
gboolean ucx_settings_set(UcxSettings *settings, UcxSettingId id, const char *text, UcxOrigin origin, GError **error);

/* Sets each member of `object`, which must be a setting or alias with one of `uses`; a "kind" is skipped. Errors
 * name the field, or the flag for UCX_FROM_FLAG. */
gboolean ucx_settings_apply(UcxSettings *settings, const cJSON *object, UcxUse uses, UcxOrigin origin, GError **error);

/* One value as ucx_settings_apply reads it, and as ucx_settings_set does. The caller frees them. */
cJSON *ucx_settings_value(const UcxSettings *settings, UcxSettingId id);
char *ucx_settings_text(const UcxSettings *settings, UcxSettingId id);

/* The settings with one of `uses` that came from `least` or higher. */
cJSON *ucx_settings_to_json(const UcxSettings *settings, UcxUse uses, UcxOrigin least);

/* The setting with that name and one of `uses`, or -1. */
int ucx_setting_find(const char *name, UcxUse uses);

/* "expect-files" and "ULTRACODEX_EXPECT_FILES". The caller frees them. */
char *ucx_setting_flag(const char *name);
char *ucx_setting_variable(UcxSettingId id);

/* "built-in", "saved default", "environment"... */
const char *ucx_origin_name(UcxOrigin origin);

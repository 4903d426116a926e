/* What ucx-hook is asked: an event of Claude Code's, or a question from the reroute module in the same shape. */
#pragma once
#include "hook/agent_file.h"

typedef enum {
    UCX_CALL_OTHER,
    UCX_CALL_SESSION_START,
    UCX_CALL_PRE_TOOL_USE,
    UCX_CALL_MODULE_SCRIPT, /* a Workflow call is about to be made: which script should it run? */
    UCX_CALL_MODULE_SPAWN,  /* an agent is about to start: where? */
    UCX_CALL_MODULE_LAUNCH, /* it has started, and is to be served: by which command? */
    UCX_CALL_MODULE_RESULT, /* its run is over: what does it answer? */
    UCX_CALL_MODULE_RUNS,   /* how do the session's runs stand? */
} UcxCallEvent;

typedef enum {
    UCX_TOOL_OTHER,
    UCX_TOOL_AGENT,
    UCX_TOOL_TASK,
    UCX_TOOL_WORKFLOW,
    UCX_TOOL_BASH,
    UCX_TOOL_MONITOR
} UcxTool;
extern const char *const ucx_tool_names[];

typedef struct {
    char *prompt, *description, *subagent_type, *model, *isolation; /* of an agent */
    char *script, *scriptPath, *name;                               /* of a workflow */
    cJSON *args;
    char *command; /* of a shell */
} UcxToolInput;

/* It owns its members; `g_auto(UcxCall) call = {0}` frees them. */
typedef struct {
    UcxCallEvent hook_event_name;
    UcxTool tool_name;
    char *session_id, *cwd, *permission_mode;
    UcxToolInput tool_input;

    /* From the module alone. */
    char *provider; /* who defines the agent: engine, user, project, flag, policy or a plugin */
    gboolean teammate;
    gboolean resumed; /* a finished agent gets a further message */
    char *history;    /* and this is what a worker was asked and answered for it so far */
    char *run;
    gint64 since;  /* milliseconds since the epoch */
    gboolean news; /* see session_runs.h */

    /* Worked out from the above. */
    char *type;       /* the agent's, as written; "workflow" for a script and for its plain agents */
    gboolean bridged; /* the script or the prompt came with the bridge's addition, which is now gone from it */
    char *schema;     /* the JSON that the bridge passed on */
    gboolean saved;   /* the script was read from the saved workflow of that name */

    /* Once it is studied. */
    UcxClaudeSettings *claude; /* with the plugins */
    UcxAgentFile definition;   /* empty if there is none */
} UcxCall;

void ucx_call_clear(UcxCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UcxCall, ucx_call_clear)

/* Fills a zeroed call, and reads a `scriptPath` or a saved workflow into `script`. What lacks its prompt or script is
 * UCX_CALL_OTHER. */
void ucx_call_read(UcxCall *call, const cJSON *json);

/* Reads Claude Code's settings and the agent's file. */
void ucx_call_study(UcxCall *call);

/* Whether it is about a shell command. */
gboolean ucx_call_is_command(const UcxCall *call);

/* Whether it is about a whole workflow, not one agent. */
gboolean ucx_call_is_script(const UcxCall *call);

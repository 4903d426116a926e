/* The Codex that serves a run: found, started on our settings, and asked what it is able to do. */
#pragma once
#include "codex/catalog.h"
#include "codex/login.h"
#include "codex/profile.h"
#include "codex/resolve.h"
#include "rights/limits.h"

typedef struct {
    const UcxSettings *granted; /* must outlive the session */
    const char *root;           /* the tree */
    const char *profile;        /* the run's; may be NULL */
    const char *hidden;         /* a further file to hide; may be NULL */
    const char *cache;          /* a folder that commands may write; it is created */

    const char *log;                  /* a file for Codex's stderr */
    UcxExitFunc on_exit;              /* Codex died after ucx_session_load; may be NULL */
    void (*on_probed)(gpointer data); /* it is now known whether the sandbox works; may be NULL */
    gpointer data;
} UcxSessionSpec;

/* To be read, not changed, outside lib/codex. */
typedef struct {
    UcxBinary binary;
    UcxRpc *server;
    const UcxSettings *granted;
    char *cache, *log;
    char *bwrap;                /* if commands run in views; else they do in Codex's own sandbox */
    char *why;                  /* the reason for that */
    gboolean loopback;          /* Codex's sandbox gives a command with no network a loopback of its own */
    UcxLimits *limits;          /* complete once it is loaded */
    char *profile;              /* whose denials are among them */
    GStrv mount_points;         /* that we made in the granted folders */
    GHashTable *executors;      /* the names in use */
    GStrv environment, secrets; /* the server's, and the names in it that look secret */
    UcxExitFunc on_exit;
    void (*on_probed)(gpointer data);
    gpointer data;

    /* Set by ucx_session_load. */
    gboolean loaded;
    UcxLogin login;
    UcxCatalog *catalog;
    UcxCodexConfig *config;
    const char *approval; /* the policy of every thread */
    /* Set a moment later. No turn starts before that. */
    gboolean probed;
    char *sandbox_fault; /* why the sandbox cannot run a command; NULL if it can */

    GHashTable *profiles; /* name -> UcxCodexConfig */
    gint64 resets_at;     /* when the spent quota resets, as Codex last said; 0 if none is spent */
    gint64 quota_used;    /* the percent spent of the fullest window, likewise; 0 if it has not said */
} UcxSession;

/* Starts the server and returns at once, so that the caller can work while it comes up. */
UcxSession *ucx_session_start(const UcxSessionSpec *spec, GError **error);

/* Blocks until it knows the login, the catalog and the configuration, and begins to try the sandbox. It calls no model.
 * Errors are UCX_EXIT_UNAVAILABLE. */
gboolean ucx_session_load(UcxSession *session, GError **error);

/* Blocks until the sandbox has been tried, or Codex has died. */
void ucx_session_await_probe(UcxSession *session);

void ucx_session_free(UcxSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UcxSession, ucx_session_free)

/* Sets `*profile`, which belongs to the session, to the one of that name. With no name it is the profile
 * "ultracodex", or NULL if there is none. One that denies files must be the run's. It may run the main context. */
gboolean ucx_session_profile(UcxSession *session, const char *name, const UcxCodexConfig **profile, GError **error);

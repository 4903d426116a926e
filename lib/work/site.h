/* Where one unit works: its workspace, its scratch folder and its commands' variables, and how paths there and in
 * the user's tree stand for each other. Opening, closing and the calls on `workspace` block. */
#pragma once
#include "codex/params.h"
#include "work/crew.h"
#include "work/order.h"

/* To be read, not changed, outside site.c. */
typedef struct {
    UcxCrew *crew;
    UcxPlace place;
    UcxWorkspace *workspace; /* NULL for a read-only unit in the user's tree, which can change nothing */
    const char *root;        /* what stands for the tree's root */
    char *tmp, *docs;
    GStrv mount_points; /* that we made in a worktree */
} UcxSite;

UcxSite *ucx_site_open(UcxCrew *crew, const UcxUnit *unit, const UcxCodexConfig *profile, const UcxOrder *order,
                       GError **error);
void ucx_site_close(UcxSite *site);

/* Readies it for commands: at the start, and again after each call on `workspace` that may remove files. */
void ucx_site_refresh(UcxSite *site);

/* Text from the user as the worker needs it, and the worker's as the user does. The caller frees it. */
char *ucx_site_inward(const UcxSite *site, const char *text);
char *ucx_site_command(const UcxSite *site, const char *command);
char *ucx_site_outward(const UcxSite *site, const char *text);

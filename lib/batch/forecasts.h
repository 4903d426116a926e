/* Which model a unit would get, or why it cannot run: asked of the worker once for all the units that are alike. */
#pragma once
#include "batch/worker_pipe.h"
#include "settings/unit.h"

typedef struct {
    char *id, *fields; /* of the order that asks */
    char *where;       /* the first unit that needs it; may be NULL */
    gboolean known;
    UcxOrder answer;
} UcxForecast;

typedef struct UcxForecasts UcxForecasts;

UcxForecasts *ucx_forecasts_new(UcxWorkerPipe *worker);
void ucx_forecasts_free(UcxForecasts *forecasts);

/* The unit's forecast, which belongs to `forecasts`. A new one is asked for. */
const UcxForecast *ucx_forecasts_for(UcxForecasts *forecasts, const UcxUnit *unit, const char *where);

/* Asks a new worker for those that are not known. */
void ucx_forecasts_ask_again(UcxForecasts *forecasts);

/* Takes what `answer` owns, and returns the forecast that it makes known; NULL if it is of none. */
const UcxForecast *ucx_forecasts_learn(UcxForecasts *forecasts, UcxOrder *answer);

gboolean ucx_forecasts_all_known(const UcxForecasts *forecasts);

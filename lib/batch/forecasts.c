#include "batch/forecasts.h"

struct UcxForecasts {
    UcxWorkerPipe *worker;
    GHashTable *all;     /* by their fields */
    GHashTable *unknown; /* by their id */
};

static void forecast_free(gpointer data)
{
    UcxForecast *forecast = data;
    ucx_order_clear(&forecast->answer);
    g_free(forecast->id);
    g_free(forecast->fields);
    g_free(forecast->where);
    g_free(forecast);
}

UcxForecasts *ucx_forecasts_new(UcxWorkerPipe *worker)
{
    UcxForecasts *forecasts = g_new(UcxForecasts, 1);
    *forecasts = (UcxForecasts){worker, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, forecast_free),
                                g_hash_table_new(g_str_hash, g_str_equal)};
    return forecasts;
}

void ucx_forecasts_free(UcxForecasts *forecasts)
{
    g_hash_table_unref(forecasts->unknown);
    g_hash_table_unref(forecasts->all);
    g_free(forecasts);
}

static void ask(gpointer id, gpointer forecast, gpointer worker)
{
    g_autoptr(cJSON) fields = ucx_json_parse(((UcxForecast *)forecast)->fields, -1, NULL);
    ucx_worker_pipe_send(worker, &(UcxOrder){.kind = UCX_ORDER_PLAN, .id = id, .fields = fields});
}

const UcxForecast *ucx_forecasts_for(UcxForecasts *forecasts, const UcxUnit *unit, const char *where)
{
    static const UcxSettingId deciding[] = {UCX_SET_MODEL,   UCX_SET_EFFORT,   UCX_SET_TIER,
                                            UCX_SET_PROFILE, UCX_SET_ESCALATE, UCX_SET_MCP,
                                            UCX_SET_SANDBOX, UCX_SET_PORTS,    UCX_SET_NETWORK};
    g_autofree char *key = ucx_unit_some(unit, deciding, G_N_ELEMENTS(deciding));
    UcxForecast *forecast = g_hash_table_lookup(forecasts->all, key);
    if (!forecast) {
        forecast = g_new(UcxForecast, 1);
        *forecast = (UcxForecast){.id = g_strdup_printf(":%u", g_hash_table_size(forecasts->all)),
                                  .fields = g_steal_pointer(&key),
                                  .where = g_strdup(where)};
        g_hash_table_insert(forecasts->all, forecast->fields, forecast);
        g_hash_table_insert(forecasts->unknown, forecast->id, forecast);
        ask(forecast->id, forecast, forecasts->worker);
    }
    return forecast;
}

void ucx_forecasts_ask_again(UcxForecasts *forecasts)
{
    g_hash_table_foreach(forecasts->unknown, ask, forecasts->worker);
}

const UcxForecast *ucx_forecasts_learn(UcxForecasts *forecasts, UcxOrder *answer)
{
    UcxForecast *forecast = answer->id ? g_hash_table_lookup(forecasts->unknown, answer->id) : NULL;
    if (forecast) {
        g_hash_table_remove(forecasts->unknown, answer->id);
        forecast->known = TRUE;
        forecast->answer = *answer;
        *answer = (UcxOrder){0};
    }
    return forecast;
}

gboolean ucx_forecasts_all_known(const UcxForecasts *forecasts)
{
    return g_hash_table_size(forecasts->unknown) == 0;
}

#include "launch/driver.h"

#include "base/error.h"

static void send_unit(const cJSON *fields, gpointer data)
{
    const UcxDriver *driver = data;
    g_autoptr(cJSON) unit = cJSON_Duplicate(fields, TRUE);
    ucx_dispatch_spare_reader(unit, driver->settings);
    ucx_batch_client_unit(driver->front, unit);
}

static void on_result(const UcxResult *result, gpointer data)
{
    ucx_dispatch_result(((UcxDriver *)data)->dispatch, result);
}

int ucx_driver_run(const UcxCli *cli, const UcxSettings *settings, const UcxDriverSpec *spec, GError **error)
{
    UcxDriver driver = {.settings = settings, .data = spec->data};
    g_autoptr(UcxDispatch) dispatch = ucx_dispatch_new(send_unit, &driver);
    UcxFrontSpec front = {.input = spec->input,
                          .prints_results = spec->prints_results,
                          .prints_text = spec->prints_text,
                          .on_result = on_result,
                          .data = &driver};
    driver.dispatch = dispatch;
    driver.front = ucx_batch_client_start(cli, settings, &front, error);
    if (!driver.front)
        return UCX_EXIT_USAGE;
    spec->begin(&driver);
    return ucx_batch_client_wait(driver.front, error);
}

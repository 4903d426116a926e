#include "base/prices.h"

#include "base/error.h"
#include "base/text.h"

#define NUMBER "\\s*(\\d{1,9}(?:\\.\\d*)?|\\.\\d+)\\s*"

static void price_clear(gpointer price)
{
    g_free(((UcxPrice *)price)->pattern);
}

static double number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return g_ascii_strtod(digits, NULL);
}

GArray *ucx_prices_parse(char *const *entries, GError **error)
{
    g_autoptr(GArray) prices = g_array_new(FALSE, FALSE, sizeof(UcxPrice));
    g_array_set_clear_func(prices, price_clear);
    g_autoptr(GRegex) form = g_regex_new("^([^=\\s]+)\\s*=" NUMBER "/" NUMBER "/" NUMBER "$", G_REGEX_RAW, 0, NULL);
    UCX_EACH_STRING (entry, entries) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(form, entry, 0, &match)) {
            ucx_fail(error, UCX_EXIT_USAGE,
                     "prices: \"%s\" is not MODEL=FRESH/CACHED/OUTPUT, as in my-model=2/0.2/8; mend ULTRACODEX_PRICES "
                     "or run: ucx-config set prices PRICES",
                     entry);
            return NULL;
        }
        UcxPrice price = {g_match_info_fetch(match, 1), number(match, 2), number(match, 3), number(match, 4)};
        g_array_append_val(prices, price);
    }
    return g_steal_pointer(&prices);
}

gboolean ucx_prices_cost(const GArray *prices, const char *model, const UcxUsage *usage, double *cost)
{
    for (guint i = 0; i < prices->len; i++) {
        const UcxPrice *price = &g_array_index(prices, UcxPrice, i);
        if (g_pattern_match_simple(price->pattern, model)) {
            *cost = (price->fresh * (usage->input - usage->cached) + price->cached * usage->cached +
                     price->output * usage->output) /
                    1e6;
            return TRUE;
        }
    }
    return FALSE;
}

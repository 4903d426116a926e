#include "settings/prices.h"

#include "base/error.h"
#include "base/text.h"

#define NUMBER "\\s*(\\d{1,9}(?:\\.\\d*)?|\\.\\d+)\\s*"

/* What OpenAI and Anthropic charge for a token written to the cache, as a multiple of a fresh one. */
#define WRITE_FACTOR 1.25

/* The pieces of an entry that split() gives. */
enum { PATTERN = 1, FRESH, CACHED, OUTPUT, WRITTEN };

/* An entry of the wrong form has no PATTERN. */
static GStrv split(const char *entry)
{
    return g_regex_split_simple("^([^=\\s]+)\\s*=" NUMBER "/" NUMBER "/" NUMBER "(?:/" NUMBER ")?$", entry, G_REGEX_RAW,
                                0);
}

gboolean ucx_prices_check(char *const *prices, GError **error)
{
    UCX_EACH_STRING (entry, prices) {
        g_auto(GStrv) pieces = split(entry);
        g_autofree char *shown = ucx_text_line(entry, 60);
        if (g_strv_length(pieces) <= OUTPUT)
            return ucx_fail(error, UCX_EXIT_USAGE, "\"%s\" is not MODEL=FRESH/CACHED/OUTPUT, as in my-model=2/0.2/8",
                            shown);
    }
    return TRUE;
}

gboolean ucx_prices_cost(char *const *prices, const char *model, const UcxUsage *usage, double *cost)
{
    UCX_EACH_STRING (entry, prices) {
        g_auto(GStrv) pieces = split(entry);
        if (g_strv_length(pieces) > OUTPUT && g_pattern_match_simple(pieces[PATTERN], model)) {
            double fresh = g_ascii_strtod(pieces[FRESH], NULL);
            double written =
                pieces[WRITTEN] && *pieces[WRITTEN] ? g_ascii_strtod(pieces[WRITTEN], NULL) : fresh * WRITE_FACTOR;
            *cost = (fresh * (usage->input - usage->cached - usage->written) + written * usage->written +
                     g_ascii_strtod(pieces[CACHED], NULL) * usage->cached +
                     g_ascii_strtod(pieces[OUTPUT], NULL) * usage->output) /
                    1e6;
            return TRUE;
        }
    }
    return FALSE;
}

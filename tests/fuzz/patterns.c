/* A path on the first line, then a file of patterns, read as a .gitignore and as a .gitattributes. */
#include "base/paths.h"
#include "fuzz.h"
#include "tree/internal.h"
#include "tree/merge_driver.h"

#include <string.h>

void fuzz(char *text, gsize length G_GNUC_UNUSED)
{
    char *patterns = fuzz_split(text);
    g_autoptr(GBytes) bytes = g_bytes_new(patterns, strlen(patterns));
    const char *slash = strchr(text, '/');
    g_autoptr(UcxIgnore) outer = ucx_ignore_new(NULL, 0, bytes);
    g_autoptr(UcxIgnore) inner = ucx_ignore_new(outer, slash && slash[1] ? slash + 1 - text : 0, bytes);
    ucx_ignore_match(inner, text);
    g_auto(GStrv) globs = g_strsplit(patterns, "\n", -1);
    ucx_ignore_named(globs, text);
    g_autofree char *nowhere = ucx_path_state("no tree", NULL);
    ucx_merge_driver_is_likely(&(UcxTree){.root = nowhere, .repo = &(UcxRepo){.attributes = patterns}}, text);
}

/* A file of settings: the stand-in that no one has edited gives the file back. */
#include "fuzz.h"
#include "rights/stand_in.h"

#include <string.h>

void fuzz(char *text, gsize length)
{
    g_autofree char *shown = ucx_stand_in_make(text, length, NULL);
    if (!shown || strlen(text) != length || strstr(text, UCX_STAND_IN))
        return;
    g_autofree char *back = ucx_stand_in_undo(shown, text);
    g_assert_cmpstr(back, ==, text);
}

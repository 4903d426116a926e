/* Stands in for libFuzzer's main, so that any compiler can build a test of the kept cases. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        g_autofree char *bytes = NULL;
        gsize length;
        g_printerr("%s\n", argv[i]);
        if (!g_file_get_contents(argv[i], &bytes, &length, NULL))
            return 1;
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, length);
    }
    return 0;
}

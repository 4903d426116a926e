#include "base/embedded.h"

const char *ucx_embedded_text(const char *name)
{
    const UcxEmbeddedFile *file = ucx_embedded_files;
    while (file->name && !g_str_equal(file->name, name))
        file++;
    return file->text;
}

GStrv ucx_embedded_lines(const char *name)
{
    GStrv lines = g_strsplit(ucx_embedded_text(name), "\n", -1), kept = lines;
    for (GStrv line = lines; *line; line++) {
        if (*g_strstrip(*line) && **line != '#')
            *kept++ = *line;
        else
            g_free(*line);
    }
    *kept = NULL;
    return lines;
}

GKeyFile *ucx_embedded_table(const char *name)
{
    GKeyFile *table = g_key_file_new();
    g_autoptr(GError) error = NULL;
    g_key_file_set_list_separator(table, ',');
    if (!g_key_file_load_from_data(table, ucx_embedded_text(name), -1, G_KEY_FILE_NONE, &error))
        g_error("config/%s: %s", name, error->message);
    return table;
}

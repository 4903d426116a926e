#include "rights/survey.h"

#include "base/embedded.h"
#include "base/guarded.h"
#include "base/text.h"
#include "rights/secrets.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { BUILD_DEPTH = 1, NEAR_DEPTH = 2, ANY_DEPTH = 1000 };

typedef struct {
    char *path;
    int depth; /* how far below it to go */
} Folder;

typedef struct {
    GArray *folders;
    GHashTable *depths; /* a folder's name -> one more than its `depth` */
    GPtrArray *settings, *guarded;
} Survey;

static GHashTable *load_depths(void)
{
    GHashTable *depths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GKeyFile) table = ucx_embedded_table("worktree/folders.ini");
    g_auto(GStrv) groups = g_key_file_get_groups(table, NULL);
    UCX_EACH_STRING (group, groups) {
        g_auto(GStrv) names = g_key_file_get_string_list(table, group, "names", NULL, NULL);
        UCX_EACH_STRING (name, names)
            g_hash_table_insert(depths, g_strdup(name),
                                GINT_TO_POINTER(g_str_equal(group, "build") ? BUILD_DEPTH + 1 : 0));
    }
    g_hash_table_insert(depths, g_strdup(".git"), NULL);
    g_hash_table_insert(depths, g_strdup(".claude"), GINT_TO_POINTER(1));
    return depths;
}

static gboolean is_folder(DIR *dir, const struct dirent *item)
{
    struct stat info;
    return item->d_type == DT_DIR ||
           (item->d_type == DT_UNKNOWN && fstatat(dirfd(dir), item->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISDIR(info.st_mode));
}

static void look_in(Survey *survey, Folder folder)
{
    DIR *dir = opendir(folder.path);
    for (const struct dirent *item; dir && (item = readdir(dir));) {
        const char *name = item->d_name;
        if (survey->guarded && ucx_guarded_name(name))
            g_ptr_array_add(survey->guarded, g_build_filename(folder.path, name, NULL));
        if (!is_folder(dir, item)) {
            if (ucx_secrets_name(name))
                g_ptr_array_add(survey->settings, g_build_filename(folder.path, name, NULL));
        } else if (!g_str_equal(name, ".") && !g_str_equal(name, "..")) {
            gpointer listed;
            gboolean known = g_hash_table_lookup_extended(survey->depths, name, NULL, &listed);
            int depth = MIN(folder.depth, known ? GPOINTER_TO_INT(listed) : ANY_DEPTH) - 1;
            if (depth >= 0 && survey->folders->len < UCX_SURVEY_MAX_FOLDERS)
                g_array_append_vals(survey->folders, &(Folder){g_build_filename(folder.path, name, NULL), depth}, 1);
        }
    }
    if (dir)
        closedir(dir);
    g_free(folder.path);
}

void ucx_survey(const char *root, GPtrArray *settings, GPtrArray *guarded)
{
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(Folder));
    g_autoptr(GHashTable) depths = load_depths();
    g_array_append_vals(folders, &(Folder){g_strdup(root), guarded ? ANY_DEPTH : NEAR_DEPTH}, 1);
    for (guint i = 0; i < folders->len; i++)
        look_in(&(Survey){folders, depths, settings, guarded}, g_array_index(folders, Folder, i));
}

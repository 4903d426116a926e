/* Landing on a file system that ignores letter case and Unicode form. This program stands in for one, by replacing the
 * calls through which lib/tree names a file. */
#undef _FORTIFY_SOURCE
#include "tree.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static gboolean folding;

static char *fold(const char *name)
{
    g_autofree char *plain = g_utf8_normalize(name, -1, G_NORMALIZE_NFD);
    return plain ? g_utf8_casefold(plain, -1) : g_strdup(name);
}

/* The name under which the folder has that file, or `name` if it has none. */
static const char *found(int dir, const char *name)
{
    DIR *stream = folding && dir >= 0 ? fdopendir(REAL(openat)(dir, ".", O_RDONLY | O_DIRECTORY)) : NULL;
    g_autofree char *wanted = fold(name);
    for (const struct dirent *item; stream && (item = readdir(stream));) {
        g_autofree char *folded = fold(item->d_name);
        if (g_str_equal(folded, wanted))
            name = g_intern_string(item->d_name);
    }
    if (stream)
        closedir(stream);
    return name;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int openat(int dir, const char *name, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    int mode = flags & O_CREAT ? va_arg(more, int) : 0;
    va_end(more);
    return REAL(openat)(dir, found(dir, name), flags, mode);
}

int fstatat(int dir, const char *name, struct stat *info, int flags)
{
    return REAL(fstatat)(dir, found(dir, name), info, flags);
}

int unlinkat(int dir, const char *name, int flags)
{
    return REAL(unlinkat)(dir, found(dir, name), flags);
}

int mkdirat(int dir, const char *name, mode_t mode)
{
    return REAL(mkdirat)(dir, found(dir, name), mode);
}

int renameat(int from_dir, const char *from, int to_dir, const char *to)
{
    const char *old = found(from_dir, from), *new = found(to_dir, to);
    return REAL(renameat)(from_dir, old, to_dir, g_str_equal(old, new) ? to : new);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void try_rename(Fixture *fixture, const char *script, const char *wanted)
{
    const char *before = sh(fixture, FINGERPRINT), *dir = unit(fixture, script, NULL);
    for (int folds = FALSE; folds <= TRUE; folds++) {
        folding = folds;
        land(fixture, dir);
        land(fixture, dir);
        if (folds)
            SAYS("grep -rH '' * | LC_ALL=C sort | xargs", wanted);
        g_assert_true(ucx_land_is_in_tree(fixture->tree, dir));
        undo(fixture, dir);
        folding = FALSE;
        SAYS(FINGERPRINT, before);
    }
}

TEST(a_file_changes_its_spelling)
{
    sh(fixture, "echo 1 >button.js");
    folding = TRUE;
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, fixture->root);
    g_auto(UcxVersion) other = ucx_disk_read(root, "BUTTON.js");
    g_assert_nonnull(other.bytes);
    folding = FALSE;
    try_rename(fixture, "mv button.js Button.js", "Button.js:1");
    try_rename(fixture, "mv button.js Button.js; echo 2 >Button.js", "Button.js:2");
    sh(fixture, "mv button.js caf\xc3\xa9");
    try_rename(fixture, "mv caf* cafe\xcc\x81", "cafe\xcc\x81:1");
}

TEST(a_folder_changes_its_spelling)
{
    sh(fixture, "mkdir -p src/ui; echo 1 >src/ui/a; echo 2 >src/b");
    try_rename(fixture, "mv src Src", "Src/b:2 Src/ui/a:1");
    sh(fixture, "echo 3 >src/ui/a.pyc");
    try_rename(fixture, "mkdir -p Src/UI; cat src/ui/a >Src/UI/c; cat src/b >Src/b; rm src/ui/a src/b",
               "Src/UI/a.pyc:3 Src/UI/c:1 Src/b:2");
}

TEST(a_file_and_a_folder_trade_spellings)
{
    sh(fixture, "echo 1 >doc");
    try_rename(fixture, "mkdir Doc; mv doc Doc/index", "Doc/index:1");
}

TEST(a_rename_that_was_reset_lands_again)
{
    sh(fixture, "echo 1 >button.js");
    const char *dir = unit(fixture, "mv button.js Button.js", NULL);
    folding = TRUE;
    land(fixture, dir);
    sh(fixture, "mv Button.js button.js");
    g_assert_false(ucx_land_is_in_tree(fixture->tree, dir));
    land(fixture, dir);
    folding = FALSE;
    SAYS("ls; cat *", "Button.js\n1");
}

/* A view's layers always tell the spellings apart. */
TEST(a_copy_follows_a_rename)
{
    g_setenv("ULTRACODEX_WORKSPACE", "copy", TRUE);
    sh(fixture, "mkdir src; echo 1 | tee button.js src/a");
    folding = TRUE;
    UcxWorkspaceSpec spec = {.isolated = TRUE};
    UcxWorkspace *workspace = open_with(fixture, &spec, NULL);
    work(fixture, workspace, "mv button.js Button.js; mv src Src");
    g_assert_cmpstr(capture(fixture, workspace), ==, "Button.js Src/a button.js src/a");
    g_assert_true(ucx_workspace_ready_check(workspace, NULL, NULL));
    g_assert_cmpstr(work(fixture, workspace, "echo *.js */a"), ==, "Button.js Src/a");
    ucx_workspace_free(workspace);
    unit(fixture, "cat button.js src/a", "");
    land(fixture, spec.dir);
    unit(fixture, "cat Button.js Src/a", "");
    folding = FALSE;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(a_file_changes_its_spelling);
    ADD(a_folder_changes_its_spelling);
    ADD(a_file_and_a_folder_trade_spellings);
    ADD(a_rename_that_was_reset_lands_again);
    ADD(a_copy_follows_a_rename);
    return g_test_run();
}

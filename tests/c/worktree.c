/* Snapshots and worktrees: what counts as a change, and what a worker finds. */
#include "tree.h"

#define ISOLATED (&(UcxWorkspaceSpec){.isolated = TRUE})
#define LIST(...) ((char *[]){__VA_ARGS__, NULL})
#define GIT_VIEW "git status --porcelain -b; git diff; git diff --cached; git log --oneline --decorate || true"
#define GIT_FILES "find . -path '*/.git*' -type f -exec sha1sum {} + | sort"
#define SUBMODULE                                                                                                      \
    "git init -q ../library; (cd ../library; echo 1 >inner; echo '*.o' >.gitignore; " COMMIT "); "                     \
    "git -c protocol.file.allow=always submodule -q add ../library sub; "

static const char *snapshot(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    char *name = ucx_tree_snapshot(tree_of(fixture), &error);
    g_assert_no_error(error);
    return held(fixture, name);
}

/* How to make each, and a file in it to edit. */
static const struct {
    const char *name, *make, *edited;
} repositories[] = {
    {"no_commit", "git init -q; seq 3 >f; git add f", "f"},
    {"detached", "git init -q; seq 3 >f; " COMMIT "git checkout -q --detach", "f"},
    {"submodule", "git init -q; " SUBMODULE COMMIT "echo >sub/x.o; echo 2 >>sub/inner", "sub/inner"},
    {"ignored_submodule", "git init -q; " SUBMODULE "echo sub >.gitignore; " COMMIT, "sub/inner"},
    {"unfetched_submodule", "git init -q; echo >f; " SUBMODULE COMMIT "git submodule -q deinit sub", "f"},
    {"nested", "git init -q; echo '*.c' >.gitignore; " COMMIT "git init -q in; cd in; seq 3 >f.c; " COMMIT, "in/f.c"},
    {"sparse", "git init -q; mkdir a b; seq 3 | tee a/f >b/f; " COMMIT "git sparse-checkout set --sparse-index a",
     "a/f"},
    {"split_index", "git init -q; git config core.splitIndex true; seq 3 >f; " COMMIT "echo 4 >>f", "f"},
    {"sha256", "git init -q --object-format=sha256; seq 3 >f; " COMMIT "echo 4 >>f", "f"},
    {"linked", "git init -q ../main; cd ../main; seq 3 >f; " COMMIT "git worktree add -q \"$TREE\"", "f"},
    {"shallow",
     "git init -q ../main; cd ../main; echo >f; " COMMIT "seq 3 >f; " COMMIT
     "git clone -q --depth 1 \"file://$PWD\" \"$TREE\"",
     "f"},
    {"autocrlf", "git init -q; git config core.autocrlf true; printf 'a\\r\\nb\\r\\n' >f; " COMMIT, "f"},
    {"filter",
     "git init -q; git config filter.x.clean 'tr a-z A-Z'; git config filter.x.smudge 'tr A-Z a-z'; "
     "echo 'secret filter=x' >.gitattributes; echo plain >secret; echo >f; " COMMIT,
     "f"},
    {"lfs", "git init -q; git lfs install --local; git lfs track big; seq 99 >big; echo >f; " COMMIT, "f"},
    {"tracked_though_ignored", "git init -q; mkdir d; echo >d/f; " COMMIT "echo d >.gitignore; echo >d/junk", "d/f"},
};

static void a_kind_of_repository_gives_the_right_result(Fixture *fixture, gconstpointer data)
{
    const char *edited = repositories[GPOINTER_TO_INT(data)].edited;
    sh(fixture, repositories[GPOINTER_TO_INT(data)].make);
    sh(fixture, "printf '\\0a' >Binary");
    g_setenv("EDITED", edited, TRUE);
    const char *view = sh(fixture, GIT_VIEW), *before = sh(fixture, FINGERPRINT), *git = sh(fixture, GIT_FILES);
    const char *contents = "find . -name .git -prune -o -type f ! -name '*.o' ! -name junk -exec sha1sum {} + | sort";
    UcxWorkspaceSpec spec = {.isolated = TRUE};
    UcxWorkspace *workspace = open_with(fixture, &spec, NULL);
    g_assert_cmpstr(work(fixture, workspace, GIT_VIEW), ==, view);
    SAYS(contents, work(fixture, workspace, contents));
    g_assert_cmpstr(capture(fixture, workspace), ==, "");
    work(fixture, workspace, "printf 'more\\r\\n' >>$EDITED; printf b >>Binary");
    g_assert_cmpstr(capture(fixture, workspace), ==, held(fixture, g_strconcat("Binary ", edited, NULL)));
    git_apply(fixture, "--check", spec.dir);
    land(fixture, spec.dir);
    SAYS(contents, work(fixture, workspace, contents));
    undo(fixture, spec.dir);
    SAYS(FINGERPRINT, before);
    SAYS(GIT_FILES, git);
    ucx_workspace_free(workspace);
}

TEST(a_filtered_file_lands_as_the_worker_left_it)
{
    sh(fixture, "git init -q; git lfs install --local; git lfs track big; seq 9 >big; " COMMIT);
    land(fixture, unit(fixture, "echo 10 >>big; git status --porcelain | grep -q big", "big"));
    SAYS("xargs <big", "1 2 3 4 5 6 7 8 9 10");
}

TEST(what_a_worker_does_with_git_stays_in_its_worktree)
{
    sh(fixture, "git init -q; echo 1 >f; " COMMIT "echo 2 >f");
    const char *git = sh(fixture, GIT_FILES);
    unit(fixture, "git stash -q; git stash pop -q; git checkout -qb mine; echo >g; " COMMIT, "g");
    SAYS(GIT_FILES, git);
    unit(fixture, "test \"$(git log --oneline | wc -l)\" = 1", "");
}

TEST(a_snapshot_runs_nothing_that_a_repository_names)
{
    sh(fixture, "git init -q; git init -q in; for d in . in; do echo >$d/f; git -C $d add f; "
                "git -C $d config core.fsmonitor 'touch \"$TREE/../ran\"'; done");
    unit(fixture, "true", "");
    sh(fixture, "test ! -e ../ran");
}

TEST(equal_contents_have_equal_names)
{
    sh(fixture, "echo 1 >f");
    const char *one = snapshot(fixture);
    sh(fixture, "cp -p f ../then; echo 2 >f; touch -r ../then f");
    g_assert_cmpstr(snapshot(fixture), !=, one);
    close_tree(fixture);
    sh(fixture, "echo 1 >f; mkdir empty __pycache__; echo >__pycache__/x");
    g_assert_cmpstr(snapshot(fixture), ==, one);
}

TEST(a_file_is_kept_though_git_collects_its_object)
{
    sh(fixture, "git init -q; echo precious >f; git add f");
    g_usleep(30 * G_TIME_SPAN_MILLISECOND); /* only a stamp older than a clock tick is trusted */
    snapshot(fixture);
    close_tree(fixture);
    sh(fixture, "git rm -q --cached f; git prune");
    unit(fixture, "grep -q precious f", "");
}

TEST(ignored_files_litter_and_placeholders_are_no_change)
{
    const char *script = "echo >>x.log; mkdir -p t/__pycache__ .git .agents .codex d/.git; echo >>t/__pycache__/a.pyc; "
                         "echo >>.coverage; : >.claude; : >.mcp.json; echo >>t/real; echo >>global.tmp";
    sh(fixture,
       "git init -q; echo '*.log' >.gitignore; echo '*.tmp' >../rules; git config core.excludesFile \"$PWD/../rules\"");
    unit(fixture, held(fixture, g_strconcat("rm -r .git; ", script, NULL)), "t/real");
    unit_with(fixture, (UcxWorkspaceSpec){0}, script, "t/real");
}

TEST(a_glob_names_only_the_ignored_files_that_it_spells_out)
{
    sh(fixture, "mkdir sub; printf 'dist/\\n.env\\n*.log\\n' >.gitignore; echo secret >sub/.env");
    UcxWorkspaceSpec spec = {.isolated = TRUE, .named = LIST("dist/*.js", ".env", "tests/")};
    spec.cwd = held(fixture, g_build_filename(fixture->root, "sub", NULL));
    const char *dir = unit_with(fixture, spec,
                                "mkdir -p dist tests/__pycache__; echo >>.env; "
                                "touch dist/a.js dist/a.map tests/__pycache__/a.pyc tests/a.log",
                                "sub/.env sub/dist/a.js");
    unit(fixture, "test ! -e sub/dist/a.js", "");
    land(fixture, dir);
    SAYS("ls sub/dist", "a.js");
}

TEST(editing_gitignore_changes_nothing_else)
{
    sh(fixture, "printf 'build/\\nnew\\n' >.gitignore; echo >kept; mkdir build; echo >build/warm");
    unit(fixture, "sleep 0.02; printf 'kept\\nhidden\\n' >.gitignore; echo >hidden; echo >new", ".gitignore new");
    unit(fixture, "test ! -e hidden", "");
}

TEST(the_next_unit_finds_nothing_that_one_left)
{
    sh(fixture,
       "echo build >.gitignore; echo 1 >same; echo 1 >edited; mkdir build; echo 1 | tee build/a >build/b; sleep 0.03");
    const char *times = "stat -c '%n %y %a' same edited build/*; cat edited build/*; ls -R",
               *users = sh(fixture, times);
    UcxWorkspace *first = open_with(fixture, ISOLATED, NULL), *beside = open_with(fixture, ISOLATED, NULL);
    const char *inode =
        work(fixture, first, "echo 2 | tee edited new build/a build/o; rm build/b; stat -c %z same") + 2;
    g_assert_cmpstr(work(fixture, beside, times), ==, users);
    g_assert_cmpstr(capture(fixture, first), ==, "edited new");
    ucx_workspace_free(first);
    ucx_workspace_free(beside);
    close_tree(fixture);
    UcxWorkspace *next = open_with(fixture, ISOLATED, NULL);
    g_assert_cmpstr(work(fixture, next, times), ==, users);
    g_assert_cmpstr(work(fixture, next, "stat -c %z same"), ==, inode); /* it was not written again */
    ucx_workspace_free(next);
}

TEST(sources_stay_as_they_were_when_the_unit_began)
{
    sh(fixture,
       "chmod 755 .; git init -q; echo '*.o' >.gitignore; mkdir a b; echo 1 | tee f gone a/f a/f.o b/f; " COMMIT
       "echo 2 >>f");
    const char *before = sh(fixture, FINGERPRINT);
    UcxWorkspace *workspace = open_with(fixture, ISOLATED, NULL);
    sh(fixture,
       "echo 3 | tee -a f a/f b/f new a/new b/new; rm gone; mkdir c; echo >c/new; " COMMIT "git checkout -qb other");
    g_assert_cmpstr(work(fixture, workspace, "sleep 0.05; find . -name .git -prune -o -type f -exec touch {} +; ls"),
                    ==, "a\nb\nf\ngone");
    g_assert_cmpstr(work(fixture, workspace, "git status -sb; git log --oneline | wc -l"), ==, "## main\n M f\n1");
    g_assert_cmpstr(work(fixture, workspace, FINGERPRINT), ==, before);
    g_assert_cmpstr(capture(fixture, workspace), ==, "");
    ucx_workspace_free(workspace);
}

TEST(folders_can_be_removed_and_moved)
{
    sh(fixture, "git init -q; echo dist >.gitignore; mkdir -p dist/in a/b c d; echo 1 | tee dist/in/f a/b/f c/f d/f "
                "d/g; " COMMIT);
    land(fixture,
         unit(fixture,
              "rm -r dist d; mkdir dist d; echo 2 >d/g; git mv a x; perl -e 'rename \"c\", \"x/b/c\" or die $!'",
              "a/b/f c/f d/f d/g x/b/c/f x/b/f"));
    SAYS("find * -type f | sort | xargs", "d/g dist/in/f x/b/c/f x/b/f");
}

TEST(permissions_land_as_they_are)
{
    sh(fixture, "echo 1 | tee private opened closed; chmod 600 private; chmod 664 opened");
    const char *before = sh(fixture, FINGERPRINT);
    const char *dir =
        unit(fixture, "test $(stat -c %a private) = 600; echo 2 | tee private opened new; chmod 600 new closed",
             "closed new opened private");
    git_apply(fixture, "--check", dir);
    land(fixture, dir);
    SAYS("stat -c %a closed new opened private | xargs", "600 600 664 600");
    undo(fixture, dir);
    SAYS(FINGERPRINT, before);
}

TEST(a_check_has_the_change_and_nothing_else_of_the_workers)
{
    sh(fixture, "echo out >.gitignore; mkdir out; echo users >out/a; echo 1 | tee f g; touch -d yesterday f g; touch "
                "-r g out/a");
    UcxWorkspace *workspace = open_with(fixture, ISOLATED, NULL);
    work(fixture, workspace, "echo 2 >f; touch -d '2 days ago' f; touch g; echo mine | tee out/a out/b");
    g_auto(UcxChangedFiles) changes = {0};
    g_assert_true(ucx_workspace_capture(workspace, &changes, NULL) && ucx_workspace_ready_check(workspace, NULL, NULL));
    g_assert_cmpstrv(changes.folders, ((const char *[]){"out/", NULL}));
    g_assert_cmpstr(work(fixture, workspace, "test f -nt out/a; test ! g -nt out/a; cat f out/*"), ==, "2\nusers");
    ucx_workspace_free(workspace);
}

TEST(a_direct_unit_lands_its_new_ignored_files_and_no_other)
{
    sh(fixture, "printf '*.log\\n.env\\nnotes/\\ndist/\\n*.o\\nprog\\n' >.gitignore; echo mine | tee .env old.log");
    UcxWorkspaceSpec spec = {.isolated = TRUE, .direct = TRUE};
    UcxWorkspace *workspace = open_with(fixture, &spec, NULL);
    work(fixture, workspace,
         "mkdir notes dist node_modules; cp /bin/true prog; rm old.log; "
         "echo theirs | tee .env new.log taken.log notes/n dist/d node_modules/m x.o");
    g_auto(UcxChangedFiles) changes = {0};
    g_assert_true(ucx_workspace_capture(workspace, &changes, NULL) && !changes.files);
    g_assert_cmpstrv(changes.dropped, ((const char *[]){".env", NULL}));
    ucx_workspace_free(workspace);
    const char *before = sh(fixture, "echo mine >taken.log; " FINGERPRINT);
    land(fixture, spec.dir);
    SAYS("grep -r -e mine -e theirs . | sort | xargs; ls -d *",
         "./.env:mine ./new.log:theirs ./notes/n:theirs ./old.log:mine "
         "./taken.log:mine\nnew.log\nnotes\nold.log\ntaken.log");
    undo(fixture, spec.dir);
    SAYS(FINGERPRINT, before);
}

TEST(a_reset_mends_whatever_a_worker_left)
{
    sh(fixture, "git init -q; mkdir a b c ../outside; echo 1 | tee a/f b/f c/f pipe .mcp.json locked; "
                "echo mine | tee ../outside/f ../outside/g");
    const char *outside = sh(fixture, "cd ../outside; " FINGERPRINT);
    UcxWorkspace *workspace = open_with(fixture, ISOLATED, NULL);
    work(fixture, workspace,
         "rm -r a pipe .mcp.json .git; ln -s \"$TREE/../outside\" a; ln -s \"$TREE/../outside\" .git; mkfifo pipe c/p; "
         "mkdir -p .mcp.json x/y/z; echo >x/y/f; git init -q c; chmod 0 b x/y; chmod 244 locked");
    g_assert_cmpstr(capture(fixture, workspace), ==, ".mcp.json a a/f pipe x/y/f");
    ucx_workspace_free(workspace);
    workspace = open_with(fixture, ISOLATED, NULL);
    work(fixture, workspace, "test ! -e c/.git; git status; chmod 755 . b; chmod 644 locked");
    g_assert_cmpstr(work(fixture, workspace, FINGERPRINT), ==, sh(fixture, "chmod 755 .; " FINGERPRINT));
    SAYS("cd ../outside; " FINGERPRINT, outside);
    work(fixture, workspace, "mkdir -p $(seq 300 | tr '\\n' /)");
    g_assert_false(ucx_workspace_capture(workspace, &(UcxChangedFiles){0}, NULL));
    ucx_workspace_free(workspace);
    unit(fixture, "test ! -e 1", "");
}

TEST(what_a_check_writes_is_forgotten)
{
    for (int isolated = TRUE; isolated >= FALSE; isolated--) {
        sh(fixture, "seq 9 >f; echo 1 >g");
        UcxWorkspaceSpec spec = {.isolated = isolated};
        UcxWorkspace *workspace = open_with(fixture, &spec, NULL);
        work_in(fixture, workspace, isolated, "sed -i s/1/one/ f");
        capture(fixture, workspace);
        g_assert_true(ucx_workspace_ready_check(workspace, NULL, NULL));
        work_in(fixture, workspace, isolated, "sed -i s/5/check/ f; echo check >g; echo check >report");
        g_assert_true(ucx_workspace_forget(workspace, NULL));
        work_in(fixture, workspace, isolated, "sed -i s/9/nine/ f");
        g_assert_cmpstr(capture(fixture, workspace), ==, "f");
        const char *patch = held(fixture, ucx_file_get(spec.dir, UCX_FILE_PATCH, NULL));
        g_assert_true(strstr(patch, "+one") && strstr(patch, "+nine") && !strstr(patch, "check"));
        g_assert_true(ucx_workspace_rewind(workspace, NULL));
        g_assert_cmpstr(capture(fixture, workspace), ==, isolated ? "" : "f");
        g_assert_cmpint(ucx_file_size(spec.dir, UCX_FILE_PATCH) > 0, ==, !isolated);
        ucx_workspace_free(workspace);
    }
    SAYS("cat report", "check");
}

TEST(an_in_place_rerun_keeps_its_base)
{
    UcxWorkspaceSpec spec = {0};
    ucx_workspace_free(open_with(fixture, &spec, NULL));
    sh(fixture, "echo >before-the-crash");
    close_tree(fixture);
    spec.again = TRUE;
    unit_with(fixture, spec, "echo >later", "before-the-crash later");
}

static gboolean set_up_and_edit(Fixture *fixture, const char *setup)
{
    UcxWorkspaceSpec spec = {.isolated = TRUE};
    UcxWorkspace *workspace = open_with(fixture, &spec, setup);
    gboolean needed = ucx_workspace_needs_setup(workspace);
    if (needed)
        work(fixture, workspace, setup);
    g_assert_true(!needed || ucx_workspace_did_setup(workspace, NULL));
    work(fixture, workspace, "test \"$(cat made)\" = made; grep -q setup lock; echo >>made; sed -i s/^1$/one/ lock");
    g_assert_cmpstr(capture(fixture, workspace), ==, "lock");
    g_assert_null(strstr(held(fixture, ucx_file_get(spec.dir, UCX_FILE_PATCH, NULL)), "setup"));
    ucx_workspace_free(workspace);
    return needed;
}

TEST(what_setup_made_stays_though_its_name_ends_as_gits_does)
{
    const char *setup = "mkdir node_modules; echo made >node_modules/tool.git";
    UcxWorkspace *workspace = open_with(fixture, &(UcxWorkspaceSpec){.isolated = TRUE}, setup);
    work(fixture, workspace, setup);
    g_assert_true(ucx_workspace_did_setup(workspace, NULL));
    g_assert_cmpstr(work(fixture, workspace, "cat node_modules/tool.git"), ==, "made");
    ucx_workspace_free(workspace);
}

TEST(setup_runs_once_and_stays_out_of_patches)
{
    const char *setup = "echo made >made; echo setup >>lock";
    sh(fixture, "seq 9 >lock; mkdir -p node_modules/first");
    g_assert_true(set_up_and_edit(fixture, setup));
    close_tree(fixture);
    g_assert_false(set_up_and_edit(fixture, setup));
    sh(fixture, "echo {} >package.json");
    g_assert_true(set_up_and_edit(fixture, setup));
    sh(fixture, "seq 10 >lock");
    g_assert_true(set_up_and_edit(fixture, setup));
    unit(fixture, "test ! -e made; ! grep setup lock", "");
}

TEST(ignored_files_are_there_and_stay_the_users)
{
    sh(fixture,
       "printf 'data/\\n.env\\nout/\\nbig/\\nnamed/\\n' >.gitignore; echo named/ >.worktreeinclude; "
       "mkdir -p p/node_modules/dep data/set out/a big named; truncate -s 65M data/x out/x big/x named/x; "
       "echo dep >p/node_modules/dep/f; echo set >data/set/f; echo env >.env; echo h >out/a/c.h; "
       "echo >p/f; mkdir p/node_modules/@s; ln -s ../.. p/node_modules/@s/rel; ln -s \"$PWD/p\" p/node_modules/abs");
    UcxWorkspaceSpec spec = {
        .isolated = TRUE, .named = LIST("node_modules"), .link = LIST("data"), .copy = LIST("out/**/*.h")};
    const char *script =
        "test \"$(cat p/node_modules/dep/f data/set/f .env out/a/c.h | xargs)\" = 'dep set env h'; "
        "test -f named/x; test p/node_modules/@s/rel/f -ef p/f; test p/node_modules/abs/f -ef p/f; "
        "test ! -e p/node_modules/.cache; mkdir p/node_modules/.cache; echo spoiled | tee .env p/node_modules/dep/f";
    unit_with(fixture, spec, script, "");
    unit_with(fixture, spec, script, "");
    SAYS("cat .env p/node_modules/dep/f", "env\ndep");
    UcxWorkspace *workspace = open_with(fixture, &spec, NULL);
    const GPtrArray *missing = ucx_workspace_missing(workspace);
    g_assert_cmpstr(work(fixture, workspace, "test -e big/x && echo there || true"), ==,
                    missing && missing->len ? "" : "there");
    ucx_workspace_free(workspace);
}

TEST(absolute_links_and_paths_follow_the_tree)
{
    sh(fixture, "mkdir bin; echo >bin/f; ln -s \"$PWD/bin/f\" link; echo \"-I$PWD/bin\" | tee flags >flags.pyc");
    g_setenv("TOOLS", held(fixture, g_strconcat("/usr:", fixture->root, "/bin", NULL)), TRUE);
    land(fixture, unit(fixture,
                       "test link -ef bin/f; test \"$(uniq flags; cat flags.pyc)\" = \"-I$PWD/bin\n-I$PWD/bin\"; test "
                       "\"$TOOLS\" = \"/usr:$PWD/bin\"; ln -s \"$PWD/bin\" new",
                       "new"));
    sh(fixture, "test new -ef bin");
}

TEST(an_editable_install_outside_the_tree_is_redirected_or_refused)
{
    sh(fixture, "mkdir -p src/a b ../env/lib/python3/site-packages; touch src/a/x b/x; cd ../env/lib/*/*; "
                "echo \"$TREE/src\" >a.pth; echo \"MAPPING = {'b': '$TREE/b'}\" >__editable___b_finder.py");
    g_setenv("VIRTUAL_ENV", held(fixture, g_build_filename(fixture->scratch, "env", NULL)), TRUE);
    unit(fixture, "case $PYTHONPATH in \"$PWD/src:$PWD\" | \"$PWD:$PWD/src\") ;; *) false ;; esac", "");
    sh(fixture, "cd ../env/lib/*/*; echo \"install('$TREE/b')\" >_b_editable_loader.py");
    g_autoptr(GError) error = NULL;
    g_assert_null(try_open(fixture, ISOLATED, NULL, &error));
    g_assert_error(error, UCX_ERROR, UCX_EXIT_USAGE);
    g_assert_true(strstr(error->message, "`setup`") && strstr(error->message, "--shared"));
    ucx_workspace_free(open_with(fixture, ISOLATED, "true"));
    g_unsetenv("VIRTUAL_ENV");
}

TEST(a_very_large_file_is_lent_and_never_patched)
{
    sh(fixture, "truncate -s 101M big");
    unit(fixture, "test \"$(stat -Lc %s big)\" = 105906176", "");
    UcxWorkspace *workspace = open_with(fixture, ISOLATED, NULL);
    g_autoptr(GError) error = NULL;
    g_auto(UcxChangedFiles) changes = {0};
    work(fixture, workspace, "rm big");
    g_assert_false(ucx_workspace_capture(workspace, &changes, &error));
    g_assert_nonnull(strstr(error->message, "--shared"));
    ucx_workspace_free(workspace);
    unit_with(fixture, (UcxWorkspaceSpec){0}, "echo >>big", "big");
}

TEST(an_ignored_folder_is_a_tree_of_its_own)
{
    sh(fixture, "git init -q; echo scratch >.gitignore; mkdir scratch; echo >scratch/f");
    UcxWorkspaceSpec spec = {.isolated = TRUE, .cwd = held(fixture, g_build_filename(fixture->root, "scratch", NULL))};
    g_autoptr(GError) error = NULL;
    g_assert_null(try_open(fixture, &spec, NULL, &error));
    g_assert_nonnull(strstr(error->message, "--shared"));
    close_tree(fixture);
    fixture->root = (char *)spec.cwd;
    unit(fixture, "echo >>f", "f");
}

TEST(a_repository_of_dotfiles_does_not_claim_the_home_folder)
{

    sh(fixture, "git init -q ~; test ! -e .git");
    g_assert_cmpstr(ucx_tree_root(tree_of(fixture)), ==, fixture->root);
    sh(fixture, "rm -r ~/.git");
}

TEST(a_store_that_a_power_cut_damaged_is_mended)
{
    sh(fixture, "echo 1 >a; echo 2 >b; echo 3 >c; sleep 0.03");
    snapshot(fixture);
    close_tree(fixture);
    sh(fixture, "find \"$ULTRACODEX_HOME\"/trees/*/objects -type f -exec truncate -s 0 {} +");
    unit(fixture, "test \"$(cat a b c | xargs)\" = '1 2 3'", "");
}

TEST(too_large_a_tree_is_refused_before_it_is_read)
{
    sh(fixture, "truncate -s 100M $(seq 42)");
    g_autoptr(GError) error = NULL;
    g_assert_null(try_open(fixture, ISOLATED, NULL, &error));
    g_assert_error(error, UCX_ERROR, UCX_EXIT_USAGE);
    SAYS("find \"$ULTRACODEX_HOME\"/trees/*/objects -type f", "");
}

TEST(objects_that_nothing_needs_are_swept)
{
    const char *count = "find \"$ULTRACODEX_HOME\"/trees/*/objects -type f | wc -l";
    sh(fixture, "echo 1 >stays; echo 2 >goes");
    snapshot(fixture);
    close_tree(fixture);
    SAYS(count, "3");
    sh(fixture, "rm goes; find \"$ULTRACODEX_HOME\" -exec touch -d '2 days ago' {} +");
    snapshot(fixture);
    close_tree(fixture);
    SAYS(count, "2");
    unit(fixture, "grep -q 1 stays", "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (int i = 0; i < (int)G_N_ELEMENTS(repositories); i++) {
        g_autofree char *name =
            g_strconcat("/a_kind_of_repository_gives_the_right_result/", repositories[i].name, NULL);
        g_test_add(name, Fixture, GINT_TO_POINTER(i), set_up, a_kind_of_repository_gives_the_right_result, tear_down);
    }
    ADD(a_filtered_file_lands_as_the_worker_left_it);
    ADD(what_a_worker_does_with_git_stays_in_its_worktree);
    ADD(a_snapshot_runs_nothing_that_a_repository_names);
    ADD(equal_contents_have_equal_names);
    ADD(a_file_is_kept_though_git_collects_its_object);
    ADD(ignored_files_litter_and_placeholders_are_no_change);
    ADD(a_glob_names_only_the_ignored_files_that_it_spells_out);
    ADD(editing_gitignore_changes_nothing_else);
    ADD(the_next_unit_finds_nothing_that_one_left);
    ADD(sources_stay_as_they_were_when_the_unit_began);
    ADD(folders_can_be_removed_and_moved);
    ADD(permissions_land_as_they_are);
    ADD(a_check_has_the_change_and_nothing_else_of_the_workers);
    ADD(a_direct_unit_lands_its_new_ignored_files_and_no_other);

    ADD(a_reset_mends_whatever_a_worker_left);
    ADD(what_a_check_writes_is_forgotten);
    ADD(an_in_place_rerun_keeps_its_base);
    ADD(what_setup_made_stays_though_its_name_ends_as_gits_does);
    ADD(setup_runs_once_and_stays_out_of_patches);
    ADD(ignored_files_are_there_and_stay_the_users);
    ADD(absolute_links_and_paths_follow_the_tree);
    if (!has_views()) /* there, the path is the same */
        ADD(an_editable_install_outside_the_tree_is_redirected_or_refused);
    ADD(a_very_large_file_is_lent_and_never_patched);
    ADD(an_ignored_folder_is_a_tree_of_its_own);
    ADD(a_repository_of_dotfiles_does_not_claim_the_home_folder);
    ADD(a_store_that_a_power_cut_damaged_is_mended);
    ADD(too_large_a_tree_is_refused_before_it_is_read);
    ADD(objects_that_nothing_needs_are_swept);
    return g_test_run();
}

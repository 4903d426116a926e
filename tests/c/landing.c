/* Patches, landing, undoing and chains. */
#include "tree.h"

#include "tree/change_file.h"
#include "tree/land_write.h"
#include "tree/origin.h"

#define VARIED                                                                                                         \
    "git init -q; seq 20 >text; printf 'a\\r\\nb\\r\\n' >crlf; printf 'x\\0y' >binary; echo 1 >gone; seq 9 >moved; "   \
    "echo 2 >tool; ln -s text link; echo 3 >to-link; echo 4 >to-dir; mkdir -p to-file/in hollow; echo 5 "              \
    ">to-file/in/f; "                                                                                                  \
    "printf tail >tail; : >empty; echo 6 >private; chmod 600 private; " COMMIT

#define EVERY_KIND                                                                                                     \
    "sed -i s/^3$/three/ text; printf 'c\\r\\n' >>crlf; printf '\\0\\377' >>binary; rm gone empty; mv moved 'mo "      \
    "ved'; "                                                                                                           \
    "chmod +x tool; ln -sfn crlf link; rm to-link to-dir; ln -s text to-link; mkdir to-dir; echo 7 >to-dir/f; "        \
    "rm -r to-file; echo 8 >to-file; printf s >>tail; : >blank; echo 9 >>private; mkdir -p hollow; echo >hollow/f; "   \
    "for name in 'a b' '\"q\"' 'é\\' -x \"$(printf 'n\\nl\\t\\377')\"; do echo odd >\"./$name\"; done; "

TEST(every_kind_of_change_lands_and_is_undone)
{
    sh(fixture, VARIED);
    const char *before = sh(fixture, FINGERPRINT), *dir = unit(fixture, EVERY_KIND, NULL);
    const char *wanted = sh(fixture, "cp -a . ../copy; cd ../copy; " EVERY_KIND FINGERPRINT);
    SAYS(FINGERPRINT, before);
    land(fixture, dir);
    SAYS(FINGERPRINT, wanted);
    land(fixture, dir);
    undo(fixture, dir);
    SAYS(FINGERPRINT, before);
    undo(fixture, dir);
    land(fixture, dir);
    SAYS(FINGERPRINT, wanted);
}

TEST(git_and_the_importer_take_every_kind_of_patch)
{
    sh(fixture, VARIED "chmod 644 private; rmdir hollow");
    const char *before = sh(fixture, FINGERPRINT), *dir = unit(fixture, EVERY_KIND, NULL);
    const char *wanted = sh(fixture, "cp -a . ../copy; cd ../copy; " EVERY_KIND FINGERPRINT);
    g_autoptr(GString) patch = g_string_new(held(fixture, ucx_file_get(dir, UCX_FILE_PATCH, NULL)));
    g_auto(UcxLander) lander = {0};
    g_autoptr(GError) error = NULL;
    ucx_lander_patch(&lander, tree_of(fixture), patch, FALSE, &error);
    g_assert_no_error(error);
    SAYS(FINGERPRINT, wanted);
    ucx_lander_patch(&lander, tree_of(fixture), patch, TRUE, &error);
    g_assert_no_error(error);
    SAYS(FINGERPRINT, before);
    git_apply(fixture, "", dir);
    SAYS(FINGERPRINT, wanted);
}

TEST(edits_to_different_lines_merge_and_are_undone_apart)
{
    sh(fixture, "seq 9 >f");
    const char *one = unit(fixture, "sed -i s/1/one/ f", "f"), *nine = unit(fixture, "sed -i s/9/nine/ f", "f");
    sh(fixture, "sed -i s/5/five/ f; chmod +x f");
    land(fixture, one);
    land(fixture, nine);
    SAYS("test -x f; xargs <f", "one 2 3 4 five 6 7 8 nine");
    undo(fixture, one);
    SAYS("test -x f; xargs <f", "1 2 3 4 five 6 7 8 nine");
}

TEST(a_conflict_lands_nothing)
{
    const char *const cases[][2] = {
        {"echo theirs >f", "echo mine >f"},
        {"rm f", "echo mine >>f"},
        {"echo theirs >>f", "rm f"},
        {"echo theirs >new", "echo mine >new"},
        {"printf '\\0t' >>b", "printf 'm' | cat - b >c; mv c b"},
        {"echo theirs >new", "mkdir new; echo mine >new/f"},
        {"mkdir new; echo theirs >new/f", "echo mine >new"},
        {"echo theirs >d/new", "mv d ../outside; ln -s ../outside d"},
        {"echo theirs >>d/f", "mv d ../outside; ln -s ../outside d"},
        {"echo theirs >>f", "mv f ../outside; ln -s ../outside f"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        sh(fixture, "rm -rf ./* ../outside; mkdir d; echo 1 >f; echo 1 >d/f; (seq 9; printf '\\0') >b");
        const char *dir = unit(fixture, held(fixture, g_strconcat("echo >a; echo >z; ", cases[i][0], NULL)), NULL);
        sh(fixture, cases[i][1]);
        refuse(fixture, dir, UCX_TREE_CONFLICT);
        sh(fixture, "! grep -rs theirs ../outside");
    }
}

TEST(a_write_that_fails_takes_the_others_back)
{
    sh(fixture, "mkdir z; echo 1 | tee a gone z/f");
    const char *dir = unit(fixture, "rm gone; mkdir new; echo 2 | tee a new/f z/f", "a gone new/f z/f");
    sh(fixture, "mkdir z/.ucx-landing");
    const char *before = sh(fixture, FINGERPRINT);
    g_assert_false(ucx_land(fixture->tree, dir, UCX_MERGE_PLAIN, NULL));
    SAYS(FINGERPRINT, before);
    g_assert_cmpint(ucx_file_size(dir, UCX_FILE_LANDED), ==, 0);
}

TEST(settings_of_other_programs_never_land)
{
    refuse(fixture, unit(fixture, "echo >f; mkdir -p a/.Claude; echo >a/.Claude/x", NULL), UCX_TREE_PROTECTED);
    refuse(fixture, unit(fixture, "echo {} >.mcp.json", ".mcp.json"), UCX_TREE_PROTECTED);
    const char *const paths[] = {".git/config", "a/.GIT/hooks/x", "../x", "/x", "a//b", ""};
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++)
        g_assert_true(ucx_land_forbids(paths[i]));
    g_assert_false(ucx_land_forbids(".github/.gitignore"));
}

TEST(undo_leaves_what_the_user_had_also_done)
{
    sh(fixture, "echo 1 >f");
    const char *dir = unit(fixture, "echo 2 >f; echo >g", "f g");
    sh(fixture, "echo 2 >f");
    land(fixture, dir);
    undo(fixture, dir);
    SAYS("ls; cat f", "f\n2");
}

/* As if the process were killed after writing the first file. */
static const char *land_half(Fixture *fixture)
{
    sh(fixture, "rm -rf .git; git init -q; seq 5 >a; seq 5 >b; " COMMIT "git branch other");
    const char *dir = unit(fixture, "sed -i s/1/one/ a b", "a b"), *state = ucx_tree_state(fixture->tree);
    g_auto(UcxChangeFile) kept = {0};
    g_auto(UcxLanding) landing = {.dir = g_strdup(dir), .time = g_get_real_time()};
    g_assert_true(ucx_change_file_load(&kept, dir));
    g_assert_true(ucx_write_plan(&(UcxMerger){.tree = fixture->tree}, kept.whole, NULL, &landing, NULL));
    g_assert_true(ucx_origin_record(fixture->tree, state, NULL) &&
                  ucx_landing_save(&landing, state, UCX_TREE_INTENT, NULL));
    sh(fixture, "sed -i s/1/one/ a; echo torn >.ucx-landing");
    close_tree(fixture);
    return dir;
}

TEST(the_next_writer_finishes_a_landing)
{
    const char *dir = land_half(fixture);
    sh(fixture, "sed -i s/5/five/ a b");
    unit(fixture, "grep -q one b", "");
    SAYS("ls -A | xargs; cat a b | xargs", ".git a b\none 2 3 4 five one 2 3 4 five");
    g_assert_true(ucx_land_is_in_tree(fixture->tree, dir));
}

TEST(no_reader_finishes_a_landing)
{
    const char *dir = land_half(fixture), *before = sh(fixture, FINGERPRINT);
    g_free(ucx_tree_snapshot(tree_of(fixture), NULL));
    unit_with(fixture, (UcxWorkspaceSpec){.isolated = TRUE, .read_only = TRUE}, "true", "");
    g_auto(UcxLander) lander = {.dry_run = TRUE};
    g_assert_true(ucx_lander_land(&lander, fixture->tree, dir, NULL));
    g_assert_false(ucx_land_is_in_tree(fixture->tree, dir));
    g_ptr_array_unref(ucx_land_pending(fixture->tree, dir, NULL));
    SAYS(FINGERPRINT, before);
}

TEST(a_cut_landing_that_now_conflicts_is_taken_back)
{
    const char *dir = land_half(fixture);
    sh(fixture, "sed -i s/1/mine/ b");
    g_assert_true(ucx_land_recover(tree_of(fixture)));
    SAYS("cat a b | xargs", "1 2 3 4 5 mine 2 3 4 5");
    refuse(fixture, dir, UCX_TREE_CONFLICT);
}

TEST(a_cut_landing_is_not_finished_onto_a_tree_that_was_reset_or_switched)
{
    const char *const ways[] = {"git reset -q --hard", "git stash -q", "git checkout -q .", "git checkout -q other"};
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        const char *dir = land_half(fixture), *before = (sh(fixture, ways[i]), sh(fixture, "cat a b"));
        ucx_land_recover(tree_of(fixture));
        SAYS("cat a b; test ! -e .ucx-landing", before);
        sh(fixture, "git checkout -q main");
        land(fixture, dir);
        SAYS("cat a b | xargs", "one 2 3 4 5 one 2 3 4 5");
        undo(fixture, dir);
        SAYS("git status --porcelain", "");
    }
}

TEST(a_cut_landing_follows_a_tree_that_has_moved)
{
    const char *dir = land_half(fixture);
    sh(fixture, "mv \"$TREE\" ../moved");
    fixture->root = held(fixture, g_build_filename(fixture->scratch, "moved", NULL));
    land(fixture, dir);
    SAYS("cat a b | xargs", "one 2 3 4 5 one 2 3 4 5");
    undo(fixture, dir);
    SAYS("git status --porcelain", "");
}

static void put(Fixture *fixture, const char *name, const char *text)
{
    g_assert_true(ucx_file_put(fixture->root, name, text, -1, UCX_WRITE_ATOMIC, NULL));
}

TEST(lines_added_at_one_place_are_both_kept)
{
    /* The file, its base, the tree's version, the unit's, and the merge; NULL is a conflict. */
    const char *const cases[][5] = {
        {"CHANGELOG.md", "o\n", "o\na\n", "o\nb\n", "o\na\nb\n"},
        {".gitignore", "o", "o\na", "o\nb", "o\na\nb"},
        {"AUTHORS", "o", "o\r\na\r\n", "o\r\nb", "o\r\na\r\nb\r\n"},
        {"requirements-dev.txt", "o\n", "o\na\nb\nc\n", "o\nb\n", "o\na\nb\nc\n"},
        {"NEWS", "o\n", "# 2\na\no\n", "# 2\nb\no\n", "# 2\na\nb\no\n"},
        {"NEWS", "o\n", "a\n", "o\nb\n", NULL},
        {"news.c", "o\n", "o\n{\na\n}\n", "o\n{\nb\n}\n", "o\n{\na\n}\n{\nb\n}\n"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *name = cases[i][0];
        g_setenv("TEXT", cases[i][3], TRUE);
        put(fixture, name, cases[i][1]);
        const char *dir = unit(fixture, held(fixture, g_strconcat("printf %s \"$TEXT\" >", name, NULL)), name);
        put(fixture, name, cases[i][2]);
        gboolean is_code = g_str_has_suffix(name, ".c");
        if (is_code || !cases[i][4])
            refuse(fixture, dir, UCX_TREE_CONFLICT);
        gboolean merged = ucx_land(fixture->tree, dir, is_code || !cases[i][4] ? UCX_MERGE_CHECKED : 0, NULL);
        g_assert_cmpstr(merged ? held(fixture, ucx_file_get(fixture->root, name, NULL)) : NULL, ==, cases[i][4]);
        undo(fixture, dir);
        g_assert_cmpstr(held(fixture, ucx_file_get(fixture->root, name, NULL)), ==, cases[i][2]);
    }
}

TEST(a_list_that_two_units_make_goes_with_the_last_of_them)
{
    const char *one = unit(fixture, "echo a >NEWS", NULL), *other = unit(fixture, "echo b >NEWS", NULL);
    land(fixture, one);
    land(fixture, other);
    SAYS("xargs <NEWS", "a b");
    undo(fixture, one);
    SAYS("xargs <NEWS", "b");
    undo(fixture, other);
    SAYS("ls", "");
}

TEST(a_marked_merge_shows_a_clash_of_text_and_leaves_any_other)
{
    sh(fixture, "echo 0 | tee f gone; printf '\\0' >b");
    const char *dir = unit(fixture, "echo 1 | tee f new fine; rm gone; echo 1 >>b", NULL);
    sh(fixture, "echo 2 | tee f gone; echo 2 >>b; mkdir new; echo 2 >new/f");
    g_autoptr(UcxChange) change = ucx_land_pending(fixture->tree, dir, NULL);
    UcxWorkspace *again = open_with(fixture, &(UcxWorkspaceSpec){.isolated = TRUE, .carry = change}, NULL);
    g_assert_nonnull(ucx_workspace_clash(again));
    g_assert_cmpstr(work(fixture, again, "xargs <f"), ==, "<<<<<<< tree 2 ||||||| base 0 ======= 1 >>>>>>> patch");
    g_assert_cmpstr(work(fixture, again, "cat fine gone new/f b | tr -d '\\0' | xargs"), ==, "1 2 2 2");
    ucx_workspace_free(again);
}

/* Lands `theirs` on a file of 1 to 5 that the user has run `ours` on, and returns its lines, or NULL for a conflict. */
static const char *merge_under(Fixture *fixture, const char *settings, const char *ours, const char *theirs)
{
    close_tree(fixture);
    sh(fixture, "rm -rf .git* ./*; git init -q; seq 5 >'a $(b).x'; " COMMIT);
    sh(fixture, settings);
    const char *dir = unit(fixture, held(fixture, g_strdup_printf("sed -i '%s' *.x", theirs)), NULL);
    sh(fixture, held(fixture, g_strdup_printf("sed -i '%s' *.x", ours)));
    return ucx_land(fixture->tree, dir, UCX_MERGE_PLAIN, NULL) ? sh(fixture, "cat ./*.x | xargs") : NULL;
}

#define ATTRIBUTE(words) "echo '*.x " words "' >.gitattributes; " COMMIT
#define DRIVER(command) ATTRIBUTE("merge=mine") "git config merge.mine.driver " command
#define CLASH_GIVES(settings, expected)                                                                                \
    g_assert_cmpstr(merge_under(fixture, settings, "s/3/a/", "s/3/b/"), ==, expected)

TEST(merge_attributes_and_drivers_are_honoured)
{
    CLASH_GIVES(ATTRIBUTE("merge=union"), "1 2 a b 4 5");
    CLASH_GIVES("echo '*.x merge=union' >.git/info/attributes", "1 2 a b 4 5");
    CLASH_GIVES(DRIVER("'(echo %P; grep -hv [1245] %O %A %B) >out; mv out %A'"), "a $(b).x 3 a b");
    CLASH_GIVES(DRIVER("false"), NULL);
    g_assert_cmpstr(merge_under(fixture, ATTRIBUTE("text"), "s/1/a/", "s/5/b/"), ==, "a 2 3 4 b");
    g_assert_null(merge_under(fixture, ATTRIBUTE("-merge"), "s/1/a/", "s/5/b/"));
    g_assert_null(merge_under(fixture, ATTRIBUTE("binary"), "s/1/a/", "s/5/b/"));
    g_assert_cmpstr(merge_under(fixture, DRIVER("true"), "s/1/a/", "s/5/b/"), ==, "a 2 3 4 5");
}

TEST(a_driver_that_hangs_is_a_conflict)
{
    CLASH_GIVES(DRIVER("'tail -f /dev/null'"), NULL);
}

#define SCRIPT "; echo '#!/bin/sh' >tool; chmod +x tool"

TEST(nothing_that_a_patch_can_write_chooses_or_supplies_a_driver)
{
    CLASH_GIVES("git config merge.mine.driver true; echo '*.x merge=mine' >.gitattributes", NULL);
    CLASH_GIVES("git config core.attributesFile \"$TREE/rules\"; echo '*.x merge=union' >rules", NULL);
    CLASH_GIVES(
        ATTRIBUTE("merge=mine") "git config include.path ../shared; git config -f shared merge.mine.driver true", NULL);
    CLASH_GIVES(DRIVER("./tool") SCRIPT, NULL);
    CLASH_GIVES(DRIVER("\"'$TREE/tool'\"") SCRIPT, NULL);
    const char *path = held(fixture, g_strdup(g_getenv("PATH")));
    g_setenv("PATH", held(fixture, g_strconcat(path, ":", fixture->root, NULL)), TRUE);
    CLASH_GIVES(DRIVER("tool") SCRIPT, NULL);
    g_setenv("PATH", path, TRUE);
}

static const char *after(Fixture *fixture, const char *dir, const char *script, const char *files)
{
    return unit_with(fixture, (UcxWorkspaceSpec){.isolated = TRUE, .after_dir = dir}, script, files);
}

TEST(a_chain_lands_as_one_change)
{
    sh(fixture, "echo 0 >f");
    const char *first = unit(fixture, "echo 1 >f; echo >one", "f one");
    sh(fixture, "echo >later");
    const char *reader = after(fixture, first, "test ! -e later", "f one");
    const char *last = after(fixture, reader, "grep -q 1 f; echo 2 >f", "f one");
    git_apply(fixture, "--check", last);
    land(fixture, last);
    land(fixture, first);
    SAYS("ls | xargs; cat f", "f later one\n2");
    undo(fixture, last);
    SAYS("ls | xargs; cat f", "f later\n0");
    land(fixture, first);
    SAYS("cat f", "1");
}

TEST(a_chain_merges_from_the_ancestor_that_landed)
{
    sh(fixture, "echo 0 >f");
    const char *first = unit(fixture, "echo 1 >f", "f"), *second = after(fixture, first, "echo 2 >f", "f");
    const char *third = after(fixture, second, "echo 3 >f", "f"), *sibling = after(fixture, second, "echo >g", "f g");
    land(fixture, first);
    land(fixture, third);
    land(fixture, sibling);
    SAYS("ls | xargs; cat f", "f g\n3");
    undo(fixture, sibling);
    undo(fixture, third);
    SAYS("ls; cat f", "f\n1");
}

TEST(a_rebase_starts_from_today_and_the_unlanded_change)
{
    sh(fixture, "seq 5 >f");
    UcxWorkspaceSpec spec = {.isolated = TRUE, .rebase = TRUE, .after_dir = unit(fixture, "sed -i s/1/one/ f", "f")};
    sh(fixture, "sed -i s/5/five/ f");
    const char *dir = unit_with(fixture, spec, "xargs <f >g", "f g");
    sh(fixture, "sed -i s/1/mine/ f");
    g_autoptr(GError) error = NULL;
    g_assert_null(try_open(fixture, &spec, NULL, &error));
    g_assert_error(error, UCX_TREE_ERROR, UCX_TREE_CONFLICT);
    sh(fixture, "sed -i s/mine/1/ f");
    land(fixture, dir);
    SAYS("xargs <f; cat g", "one 2 3 4 five\none 2 3 4 five");
}

TEST(kept_changes_outlast_the_state_of_the_tree)
{
    sh(fixture, "seq 5 >f");
    const char *first = unit(fixture, "sed -i s/1/one/ f", "f");
    close_tree(fixture);
    sh(fixture, "rm -r \"$ULTRACODEX_HOME/trees\"");
    const char *second = after(fixture, first, "sed -i s/one/ONE/ f", "f");
    close_tree(fixture);
    sh(fixture, "rm -r \"$ULTRACODEX_HOME/trees\"");
    land(fixture, second);
    SAYS("xargs <f", "ONE 2 3 4 5");
    undo(fixture, second);
    SAYS("xargs <f", "1 2 3 4 5");
}

TEST(an_in_place_change_is_undone_and_redone)
{
    sh(fixture, "echo 1 >f; mkdir .claude");
    const char *dir = unit_with(fixture, (UcxWorkspaceSpec){0}, "echo 2 >f; echo >.claude/x", ".claude/x f");
    land(fixture, dir);
    undo(fixture, dir);
    SAYS("cat f; ls .claude", "1\nx");
    g_assert_cmpint(ucx_file_size(dir, UCX_FILE_REDO), >, 0);
    land(fixture, dir);
    SAYS("cat f", "2");
}

TEST(a_dry_run_takes_its_earlier_steps_as_done)
{
    sh(fixture, "echo 1 >f");
    const char *one = unit(fixture, "echo 2 >f", "f"), *other = unit(fixture, "echo 3 >f", "f");
    g_auto(UcxLander) lander = {.dry_run = TRUE};
    g_assert_true(ucx_lander_land(&lander, fixture->tree, one, NULL));
    g_assert_cmpstr(lander.files[0], ==, "f");
    g_assert_false(ucx_lander_land(&lander, fixture->tree, other, NULL));
    SAYS("cat f", "1");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(every_kind_of_change_lands_and_is_undone);
    ADD(git_and_the_importer_take_every_kind_of_patch);
    ADD(edits_to_different_lines_merge_and_are_undone_apart);
    ADD(a_conflict_lands_nothing);
    ADD(a_write_that_fails_takes_the_others_back);
    ADD(settings_of_other_programs_never_land);
    ADD(undo_leaves_what_the_user_had_also_done);
    ADD(the_next_writer_finishes_a_landing);
    ADD(no_reader_finishes_a_landing);
    ADD(a_cut_landing_that_now_conflicts_is_taken_back);
    ADD(a_cut_landing_is_not_finished_onto_a_tree_that_was_reset_or_switched);
    ADD(a_cut_landing_follows_a_tree_that_has_moved);
    ADD(lines_added_at_one_place_are_both_kept);
    ADD(a_list_that_two_units_make_goes_with_the_last_of_them);
    ADD(a_marked_merge_shows_a_clash_of_text_and_leaves_any_other);
    ADD(merge_attributes_and_drivers_are_honoured);
    ADD(a_driver_that_hangs_is_a_conflict);
    ADD(nothing_that_a_patch_can_write_chooses_or_supplies_a_driver);
    ADD(a_chain_lands_as_one_change);
    ADD(a_chain_merges_from_the_ancestor_that_landed);
    ADD(a_rebase_starts_from_today_and_the_unlanded_change);
    ADD(kept_changes_outlast_the_state_of_the_tree);
    ADD(an_in_place_change_is_undone_and_redone);
    ADD(a_dry_run_takes_its_earlier_steps_as_done);
    return g_test_run();
}

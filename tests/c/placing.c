/* Where a change may land, and whether it is still there. */
#include "tree.h"

#include "tree/origin.h"

#define START                                                                                                          \
    "rm -rf .git ./*; git init -q; seq 9 >f; echo old >NEWS; " COMMIT "git checkout -qb side; echo side >g; " COMMIT   \
    "git checkout -q main; echo main >g; " COMMIT "git branch twin; "
#define WORK "echo added >>NEWS; sed -i s/5/five/ f; echo new >made"
#define STATE "cat NEWS f made | xargs"
#define WORKED "old added 1 2 3 4 five 6 7 8 9 new"

static const char *start(Fixture *fixture, const char *more)
{
    close_tree(fixture);
    sh(fixture, held(fixture, g_strconcat("rm -rf ../units; " START, more, NULL)));
    return unit(fixture, WORK, NULL);
}

TEST(work_does_not_land_where_it_was_not_meant_to)
{
    const char *const cases[][2] = {
        {"", "git checkout -q side"},
        {"", "git checkout -q twin"},
        {"", "git checkout -q --detach"},
        {"", "git checkout -q side; git checkout -qb fresh"},
        {"git checkout -q --detach", "git checkout -q main"},
        {"git checkout -q --detach", "git checkout -q HEAD~"},
        {"", "! git merge side"},
        {"", "! git rebase side"},
        {"", "! git rebase --apply side"},
        {"", "! git cherry-pick side"},
        {"", "git revert -n HEAD"},
        {"", "git bisect start"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i][1]);
        const char *dir = start(fixture, cases[i][0]);
        sh(fixture, cases[i][1]);
        refuse(fixture, dir, UCX_TREE_ELSEWHERE);
        g_autoptr(GError) error = NULL;
        g_assert_null(ucx_land_pending(fixture->tree, dir, &error));
        g_assert_error(error, UCX_TREE_ERROR, UCX_TREE_ELSEWHERE);
        g_auto(UcxLander) lander = {.anywhere = TRUE};
        g_assert_true(ucx_lander_land(&lander, fixture->tree, dir, NULL));
    }
}

TEST(work_lands_on_its_own_line_of_commits)
{
    const char *const cases[][2] = {
        {"", "echo >h; " COMMIT},
        {"", "git checkout -q side; git checkout -q main"},
        {"git pack-refs --all", "git switch -qc fresh; echo >h; " COMMIT},
        {"", "echo >h; " COMMIT "git switch -qc fresh"},
        {"", "git branch -m trunk"},
        {"git checkout -q --detach", "echo >h; " COMMIT},
        {"! git merge side", "true"},
        {"", "git merge side || git merge --abort"},
        {"", "rm ../units/*/origin; git checkout -q side"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i][1]);
        const char *dir = start(fixture, cases[i][0]);
        sh(fixture, cases[i][1]);
        land(fixture, dir);
        SAYS(STATE, WORKED);
    }
}

TEST(the_usual_landing_runs_no_git)
{
    const char *dir = start(fixture, "git pack-refs --all");
    const char *path = held(fixture, g_strdup(g_getenv("PATH")));
    sh(fixture, "mkdir ../bin; printf '#!/bin/sh\\n: >\"$TREE/../asked\"\\n' >../bin/git; chmod +x ../bin/git; "
                "sed -i s/1/one/ f");
    g_setenv("PATH", held(fixture, g_strconcat(fixture->scratch, "/bin", NULL)), TRUE);
    g_assert_true(ucx_origin_record(fixture->tree, dir, NULL));
    land(fixture, dir);
    g_assert_true(ucx_land_is_in_tree(fixture->tree, dir));
    g_setenv("PATH", path, TRUE);
    sh(fixture, "test ! -e ../asked");
}

TEST(what_was_taken_away_lands_again_and_is_undone_whole)
{
    const char *const ways[] = {"git stash -q",         "git stash -qu",
                                "git reset -q --hard",  "git clean -fdq",
                                "git checkout -q NEWS", "git add -A; git commit -qm work; git reset -q --hard HEAD~"};
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_test_message("%s", ways[i]);
        const char *dir = start(fixture, "");
        land(fixture, dir);
        sh(fixture, ways[i]);
        g_assert_false(ucx_land_is_in_tree(fixture->tree, dir));
        land(fixture, dir);
        SAYS(STATE, WORKED);
        g_assert_true(ucx_land_is_in_tree(fixture->tree, dir));
        undo(fixture, dir);
        SAYS("git status --porcelain", "");
    }
}

TEST(what_was_edited_further_or_committed_never_lands_twice)
{
    const char *const ways[] = {"echo later >>NEWS",
                                "sed -i s/added/reworded/ NEWS",
                                "sed -i '1a between' NEWS; sed -i s/five/FIVE/ f; echo other >made",
                                "sed -i '$d' NEWS; sed -i '1i added' NEWS",
                                COMMIT,
                                "sed -i s/added/reworded/ NEWS; " COMMIT,
                                COMMIT "git mv made moved; sed -i '$d' NEWS; " COMMIT};
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_test_message("%s", ways[i]);
        const char *dir = start(fixture, "");
        land(fixture, dir);
        sh(fixture, ways[i]);
        const char *edited = sh(fixture, FINGERPRINT);
        g_assert_true(ucx_land_is_in_tree(fixture->tree, dir));
        g_assert_true(ucx_land(fixture->tree, dir, UCX_MERGE_CHECKED, NULL));
        SAYS(FINGERPRINT, edited);
    }
}

TEST(an_undo_is_not_used_up_by_a_stash)
{
    const char *const ways[] = {"git stash -q", "git stash -qu"};
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        const char *dir = start(fixture, "");
        land(fixture, dir);
        sh(fixture, ways[i]);
        undo(fixture, dir);
        sh(fixture, "git stash pop -q");
        undo(fixture, dir);
        SAYS("git status --porcelain", "");
    }
}

TEST(a_chain_that_was_reset_lands_again)
{
    const char *first = start(fixture, "");
    land(fixture, first);
    const char *second = unit_with(fixture, (UcxWorkspaceSpec){.isolated = TRUE, .after_dir = first},
                                   "sed -i s/five/FIVE/ f; rm made", NULL);
    land(fixture, second);
    g_assert_true(ucx_land_is_in_tree(fixture->tree, first));
    sh(fixture, "git reset -q --hard");
    g_assert_false(ucx_land_is_in_tree(fixture->tree, second));
    land(fixture, second);
    SAYS("cat NEWS f | xargs; test ! -e made", "old added 1 2 3 4 FIVE 6 7 8 9");
    undo(fixture, second);
    SAYS("git status --porcelain", "");
}

TEST(an_in_place_change_that_was_reset_lands_again)
{
    sh(fixture, START);
    const char *dir = unit_with(fixture, (UcxWorkspaceSpec){0}, WORK, NULL);
    sh(fixture, "git reset -q --hard");
    g_assert_false(ucx_land_is_in_tree(fixture->tree, dir));
    land(fixture, dir);
    SAYS(STATE, WORKED);
    undo(fixture, dir);
    SAYS("git status --porcelain", "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(work_does_not_land_where_it_was_not_meant_to);
    ADD(work_lands_on_its_own_line_of_commits);
    ADD(the_usual_landing_runs_no_git);
    ADD(what_was_taken_away_lands_again_and_is_undone_whole);
    ADD(what_was_edited_further_or_committed_never_lands_twice);
    ADD(an_undo_is_not_used_up_by_a_stash);
    ADD(a_chain_that_was_reset_lands_again);
    ADD(an_in_place_change_that_was_reset_lands_again);
    return g_test_run();
}

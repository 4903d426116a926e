/* Seeded properties of lib/tree. UCX_SEED is the first seed, and UCX_ROUNDS how many to try. */
#include "tree.h"

#include "tree/change_file.h"
#include "tree/internal.h"

#include <fcntl.h>

enum { USUAL_ROUNDS = 20, UNITS = 3 };

/* Some are folders of others, so that files and folders take each other's places. */
static const char *const paths[] = {"a", "b c", "d", "d/e", "d/f", "d/g/h", "d.i", "é\"\n", "j/k", "j/l", "m", "n"};

#define PICK(rand, array) ((array)[g_rand_int_range(rand, 0, G_N_ELEMENTS(array))])

typedef struct {
    GRand *rand;
    guint marks; /* each line that is ever written is unique */
} Author;

static gboolean one_in(Author *author, int n)
{
    return g_rand_int_range(author->rand, 0, n) == 0;
}

static void insert_line(Author *author, GString *text, gsize at, const char *who)
{
    g_autofree char *line = g_strdup_printf("<%s%u>%s", who, author->marks++, one_in(author, 5) ? "\r\n" : "\n");
    g_string_insert(text, at, line);
}

static UcxVersion new_file(Author *author, const char *who)
{
    GString *text = g_string_new(NULL);
    if (one_in(author, 8)) {
        g_string_printf(text, "<%s%u>", who, author->marks++);
        return (UcxVersion){.mode = UCX_MODE_LINK, .bytes = g_string_free_to_bytes(text)};
    }
    for (int lines = one_in(author, 10) ? 0 : 20; lines > 0; lines--)
        insert_line(author, text, text->len, who);
    if (one_in(author, 6))
        g_string_append_c(text, one_in(author, 2) ? '\0' : '.');
    return (UcxVersion){.mode = UCX_MODE_FILE, .bytes = g_string_free_to_bytes(text)};
}

/* Inserts a line, and may drop the one that was there. */
static UcxVersion edited_file(Author *author, const UcxVersion *file, const char *who)
{
    gsize length;
    const char *data = ucx_version_data(file, &length);
    GString *text = g_string_new_len(data, length);
    gsize at = g_rand_int_range(author->rand, 0, length + 1);
    while (at > 0 && data[at - 1] != '\n')
        at--;
    const char *end = memchr(data + at, '\n', length - at);
    if (end && one_in(author, 2))
        g_string_erase(text, at, end + 1 - data - at);
    insert_line(author, text, at, who);
    return (UcxVersion){.mode = one_in(author, 8) ? file->mode ^ 0111 : file->mode,
                        .bytes = g_string_free_to_bytes(text)};
}

static void edit(Author *author, const char *dir, const char *who, int count)
{
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, dir);
    while (count-- > 0) {
        const char *path = PICK(author->rand, paths);
        g_auto(UcxVersion) old = ucx_disk_read(root, path), new = {0};
        if (S_ISREG(old.mode) && !one_in(author, 4))
            new = edited_file(author, &old, who);
        else if (!old.mode || one_in(author, 2))
            new = new_file(author, who);
        else if (old.bytes && one_in(author, 2))
            g_assert_true(ucx_disk_force(root, PICK(author->rand, paths), &old, NULL)); /* a move */
        g_assert_true(ucx_disk_force(root, path, &new, NULL));
    }
}

/* The marks of `who` in a folder, one on each line. */
static const char *marks(Fixture *fixture, const char *dir, const char *who)
{
    const char *script =
        "(find . -type l -printf '%%l'; find . -type f -exec cat {} +) | grep -ao '<%s[0-9]*>' | sort -u";
    return sh_in(fixture, dir, NULL, held(fixture, g_strdup_printf(script, who)));
}

#define FILES "find . ! -type d -printf '%p %y %m %l\\n' | sort; find . -type f -exec sha1sum {} + | sort"

/* Makes this folder as ../model is, touching only what differs. */
#define FOLLOW_MODEL                                                                                                   \
    "(find . -print0; cd \"$MODEL\"; find . -print0) | sort -zu | xargs -0 sh -c '"                                    \
    "show() { if [ -L \"$1\" ]; then readlink \"$1\"; elif [ -f \"$1\" ]; then stat -c %a \"$1\"; sha1sum <\"$1\"; "   \
    "elif [ -d \"$1\" ]; then echo folder; fi; }; "                                                                    \
    "for p; do new=$(show \"$MODEL/$p\"); [ \"$(show \"$p\")\" = \"$new\" ] || "                                       \
    "{ rm -rf \"$p\"; [ -z \"$new\" ] || cp -a \"$MODEL/$p\" \"$p\"; }; done' sh"

/* Lands the unit, which must give just the files that a merge into the tree's listing does. */
static gboolean land_as_merged(Fixture *fixture, const char *dir, UcxMergeFlags flags, GError **error)
{
    UcxTree *tree = fixture->tree;
    g_autoptr(UcxListing) today = ucx_tree_list(tree, &(UcxScan){0}, NULL);
    g_autoptr(UcxChange) change = ucx_land_pending(tree, dir, NULL);
    g_autoptr(UcxListing) merged = ucx_merge_into(tree, today, change, flags, NULL);
    gboolean landed = ucx_land(tree, dir, flags, error);
    g_assert_cmpint(landed, ==, merged != NULL);
    g_autoptr(UcxListing) now = ucx_tree_list(tree, &(UcxScan){0}, NULL);
    for (UcxPair pair = UCX_PAIR(landed ? merged : today, now); ucx_pair_next(&pair);)
        if (!pair.before || !pair.after || pair.before->mode != pair.after->mode ||
            memcmp(&pair.before->id, &pair.after->id, sizeof pair.after->id) != 0)
            g_error("%s is not as it was merged", pair.path);
    return landed;
}

static void play(Fixture *fixture, Author *author, guint *landings, guint *conflicts)
{
    const char *dirs[UNITS], *written[UNITS], *states[UNITS];
    const char *model = held(fixture, g_strconcat(fixture->scratch, "/model", NULL));
    gboolean landed[UNITS];
    g_setenv("MODEL", model, TRUE);
    sh(fixture, "rm -rf ./*");
    edit(author, fixture->root, "base", 12);
    for (int i = 0; i < UNITS; i++) {
        UcxWorkspaceSpec spec = {.isolated = TRUE};
        UcxWorkspace *workspace = open_with(fixture, &spec, NULL);
        const char *who = held(fixture, g_strdup_printf("unit%d.", i));
        g_assert_cmpstr(work(fixture, workspace, FILES), ==, sh(fixture, FILES));
        sh(fixture, "rm -rf ../model; cp -a . ../model");
        edit(author, model, who, g_rand_int_range(author->rand, 1, 4));
        work(fixture, workspace, FOLLOW_MODEL);
        capture(fixture, workspace);
        g_assert_true(ucx_workspace_ready_check(workspace, NULL, NULL));
        g_assert_cmpstr(work(fixture, workspace, FILES), ==, sh_in(fixture, model, NULL, FILES));
        written[i] = marks(fixture, model, who);
        dirs[i] = spec.dir;
        ucx_workspace_free(workspace);
    }
    edit(author, fixture->root, "user", 3);
    const char *users = marks(fixture, fixture->root, "user");
    for (int i = 0; i < UNITS; i++) {
        g_autoptr(GError) error = NULL;
        states[i] = sh(fixture, FINGERPRINT);
        landed[i] = land_as_merged(fixture, dirs[i], one_in(author, 2) ? UCX_MERGE_CHECKED : UCX_MERGE_PLAIN, &error);
        ++*(landed[i] ? landings : conflicts);
        if (!landed[i]) {
            g_assert_error(error, UCX_TREE_ERROR, UCX_TREE_CONFLICT);
            SAYS(FINGERPRINT, states[i]);
        }
    }
    g_assert_cmpstr(marks(fixture, fixture->root, "user"), ==, users);
    sh(fixture, "! grep -rqE '^(<<<<<<<|=======)' .");
    for (int i = UNITS - 1; i >= 0; i--) {
        const char *who = held(fixture, g_strdup_printf("unit%d.", i));
        g_assert_cmpstr(marks(fixture, fixture->root, who), ==, landed[i] ? written[i] : "");
        undo(fixture, dirs[i]);
        SAYS(FINGERPRINT, states[i]);
    }
    g_autoptr(UcxListing) files = ucx_tree_list(fixture->tree, &(UcxScan){0}, NULL);
    for (int i = 0; i < UNITS; i++) {
        g_autoptr(UcxChange) change = ucx_land_pending(fixture->tree, dirs[i], NULL);
        g_autoptr(UcxListing) earlier = files;
        UcxMergeFlags lenient = one_in(author, 2) ? UCX_MERGE_LOOSE : UCX_MERGE_MARKED;
        files = ucx_merge_into(fixture->tree, earlier, change, lenient, NULL);
        g_assert_nonnull(files);
    }
}

static guint from_environment(const char *name, guint otherwise)
{
    return g_getenv(name) ? strtoul(g_getenv(name), NULL, 10) : otherwise;
}

#define EACH_SEED(seed)                                                                                                \
    for (guint seed = from_environment("UCX_SEED", 1), end = seed + from_environment("UCX_ROUNDS", USUAL_ROUNDS);      \
         seed < end; seed++)

TEST(no_user_byte_is_lost_and_undo_is_the_identity)
{
    guint landings = 0, conflicts = 0;
    EACH_SEED(seed)
    {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        g_test_message("seed %u", seed);
        play(fixture, &(Author){rand, 0}, &landings, &conflicts);
    }
    g_test_message("%u landings, %u conflicts", landings, conflicts);
    g_assert_cmpuint(landings, >, 0);
}

enum { ADDERS = 5, PLACES = 3, ADDING_ROUNDS = 3 };

/* Blocks have their first and last lines in common, as functions do. */
typedef struct {
    const char *name, *head, *tail, *ending;
    gboolean ended;
    guint places[ADDERS]; /* of each unit, a bit for each place at which it adds a block */
} Document;

static void add_block(GString *text, const Document *document, const char *who, int number)
{
    g_string_append_printf(text, "%s%s%d\n%s", document->head, who, number, document->tail);
}

/* The base with the blocks of those units, in that order. A unit of -1 is none. */
static UcxVersion render(const Document *document, const int *units, int count)
{
    GString *text = g_string_new(NULL);
    for (int place = 0; place < PLACES; place++) {
        if (place)
            add_block(text, document, "base", place);
        for (int i = 0; i < count; i++)
            if (units[i] >= 0 && document->places[units[i]] & 1U << place)
                add_block(text, document, "unit", units[i] * PLACES + place);
    }
    g_string_truncate(text, text->len - !document->ended);
    g_string_replace(text, "\n", document->ending, 0);
    return (UcxVersion){.mode = UCX_MODE_FILE, .bytes = g_string_free_to_bytes(text)};
}

static void expect(Fixture *fixture, const Document *document, const int *units, int count)
{
    g_auto(UcxVersion) wanted = render(document, units, count);
    g_autofree char *text = ucx_version_text(&wanted), *found = ucx_file_get(fixture->root, document->name, NULL);
    g_assert_cmpstr(found, ==, text);
}

static const char *keep_addition(Fixture *fixture, const Document *document, const UcxVersion *base, int unit)
{
    const char *dir = held(fixture, g_mkdtemp(g_build_filename(fixture->scratch, "units", "XXXXXX", NULL)));
    g_auto(UcxVersion) after = render(document, &unit, 1);
    g_autoptr(UcxChange) change = ucx_change_new();
    ucx_change_add(change, document->name, base, &after);
    g_assert_true(
        ucx_change_file_save(&(UcxChangeFile){fixture->root, .base = "", .left = "", .whole = change}, dir, NULL));
    return dir;
}

static void add_and_undo(Fixture *fixture, GRand *rand)
{
    const char *const heads[] = {"", "\n", "/*\n", "\n@Test\n"}, *const tails[] = {"", "}\n", "return;\n}\n"};
    gboolean list = g_rand_int_range(rand, 0, 4) == 0;
    Document document = {list ? "NEWS" : "code", list ? "" : PICK(rand, heads),
                         PICK(rand, tails),      g_rand_boolean(rand) ? "\n" : "\r\n",
                         g_rand_boolean(rand),   {0}};
    g_auto(UcxVersion) base = render(&document, NULL, 0);
    g_auto(UcxFd) root = ucx_disk_folder(AT_FDCWD, fixture->root);
    g_assert_true(ucx_disk_force(root, document.name, &base, NULL));
    const char *dirs[ADDERS];
    int units[ADDERS];
    for (int i = 0; i < ADDERS; i++) {
        document.places[i] = g_rand_int_range(rand, 1, 1 << PLACES);
        dirs[i] = keep_addition(fixture, &document, &base, units[i] = i);
        g_assert_true(land_as_merged(fixture, dirs[i], list ? UCX_MERGE_PLAIN : UCX_MERGE_CHECKED, NULL));
        expect(fixture, &document, units, i + 1);
    }
    for (int left = ADDERS; left > 0;) {
        int i = g_rand_int_range(rand, 0, ADDERS);
        g_assert_cmpint(ucx_land_is_in_tree(fixture->tree, dirs[i]), ==, units[i] >= 0);
        undo(fixture, dirs[i]);
        left -= units[i] >= 0;
        units[i] = -1;
        expect(fixture, &document, units, ADDERS);
    }
}

TEST(added_blocks_land_whole_and_in_order_and_are_undone_in_any)
{
    tree_of(fixture);
    EACH_SEED(seed)
    {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        g_test_message("seed %u", seed);
        sh(fixture, "rm -rf ../units; mkdir ../units");
        for (int round = 0; round < ADDING_ROUNDS; round++)
            add_and_undo(fixture, rand);
    }
}

static void write_rules(GRand *rand, const char *dir)
{
    const char *const parts[] = {"a", "b", "*", "**", "*.x", "?", "[ab]", "[!a]*", "a.x", "\\a", "c d", "a*"};
    const char *const leads[] = {"", "", "", "!", "!", "/", "!/", "#"}, *const ends[] = {"", "", "/", " ", "\r"};
    g_autoptr(GString) rules = g_string_new(NULL);
    for (int lines = g_rand_int_range(rand, 0, 4); lines > 0; lines--) {
        g_string_append(rules, PICK(rand, leads));
        for (int count = g_rand_int_range(rand, 1, 4); count > 0; count--) {
            g_string_append(rules, PICK(rand, parts));
            g_string_append(rules, count > 1 ? "/" : PICK(rand, ends));
        }
        g_string_append_c(rules, '\n');
    }
    g_assert_true(ucx_file_put(dir, ".gitignore", rules->str, -1, UCX_WRITE_ATOMIC, NULL));
}

TEST(a_change_is_of_the_files_that_git_does_not_ignore)
{
    sh(fixture, "git init -q; mkdir -p a/a/a a/b/a b/a 'c d'; "
                "find . -name .git -prune -o -type d -exec sh -c 'touch \"$0/a.x\" \"$0/c\" \"$0/bb\"' {} \\;");
    EACH_SEED(seed)
    {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        g_test_message("seed %u", seed);
        write_rules(rand, fixture->root);
        write_rules(rand, held(fixture, g_build_filename(fixture->root, "a", NULL)));
        close_tree(fixture);
        unit(fixture, "find . -name .git -prune -o -type f ! -name .gitignore -exec sh -c 'echo >>\"$0\"' {} \\;",
             sh(fixture, "git ls-files -o --exclude-standard | grep -v .gitignore | LC_ALL=C sort | paste -sd ' '"));
    }
}

G_LOCK_DEFINE_STATIC(working);

static gpointer run_and_land(gpointer data)
{
    Fixture *shared = data;
    g_autofree char *dir = g_strdup_printf("%s/units/%d", shared->scratch, g_atomic_int_add(&shared->units, 1));
    g_autofree char *name = g_path_get_basename(dir);
    UcxWorkspaceSpec spec = {.cwd = shared->root, .dir = dir, .isolated = TRUE};
    UcxWorkspace *workspace = ucx_workspace_open(shared->pool, &spec, NULL);
    g_auto(UcxChangedFiles) changes = {0};
    g_assert_nonnull(workspace);
    g_autofree char *script = g_strconcat("echo new >", name, NULL);
    G_LOCK(working);
    work(shared, workspace, script);
    G_UNLOCK(working);
    g_assert_true(ucx_workspace_capture(workspace, &changes, NULL) &&
                  ucx_land(shared->tree, dir, UCX_MERGE_PLAIN, NULL));
    g_assert_cmpstrv(changes.files, ((const char *[]){name, NULL}));
    ucx_workspace_free(workspace);
    return NULL;
}

TEST(threads_share_a_tree)
{
    GThread *threads[16];
    sh(fixture, "git init -q; mkdir d; seq 50 | split -l1 - d/; " COMMIT);
    tree_of(fixture);
    for (gsize i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("unit", run_and_land, fixture);
    for (gsize i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    SAYS("git status --porcelain | wc -l", "16");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(no_user_byte_is_lost_and_undo_is_the_identity);
    ADD(added_blocks_land_whole_and_in_order_and_are_undone_in_any);
    ADD(a_change_is_of_the_files_that_git_does_not_ignore);
    ADD(threads_share_a_tree);
    return g_test_run();
}

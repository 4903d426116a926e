#include "tree/line_merge.h"

#include <git2.h>
#include <string.h>

/* The base's `removed` lines from `at` became the side's `added` lines from `from`. */
typedef struct {
    guint at, removed, from, added;
} Hunk;

/* A text whose last line is ended like any other. */
typedef struct {
    GString *text;
    GArray *starts; /* of each line, and of what would follow */
    gboolean ended; /* it came with its last line ended */
    GArray *hunks;  /* from the base; NULL for the base itself */
    guint next;     /* the first hunk that is not yet merged */
} Side;

typedef struct {
    Side base, ours, theirs;
    const char *ending;
    GString *out;
    guint done; /* how many of the base's lines `out` accounts for */
} Sides;

static void clear_side(Side *side)
{
    g_string_free(side->text, TRUE);
    g_array_unref(side->starts);
    g_clear_pointer(&side->hunks, g_array_unref);
}

static void clear_sides(Sides *sides)
{
    clear_side(&sides->base);
    clear_side(&sides->ours);
    clear_side(&sides->theirs);
    g_string_free(sides->out, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, clear_sides)

/* That of its last ended line, or else `otherwise`. */
static const char *line_ending(const UcxVersion *version, const char *otherwise)
{
    gsize length;
    const char *data = ucx_version_data(version, &length);
    while (length && data[length - 1] != '\n')
        length--;
    return !length ? otherwise : length > 1 && data[length - 2] == '\r' ? "\r\n" : "\n";
}

static Side split(const UcxVersion *version, const char *ending)
{
    gsize length;
    const char *data = ucx_version_data(version, &length);
    Side side = {.text = g_string_new_len(data, length),
                 .starts = g_array_new(FALSE, FALSE, sizeof(gsize)),
                 .ended = !length || data[length - 1] == '\n'};
    if (!side.ended)
        g_string_append(side.text, ending);
    for (gsize at = 0; at <= side.text->len; at++)
        if (!at || side.text->str[at - 1] == '\n')
            g_array_append_val(side.starts, at);
    return side;
}

static int add_hunk(const git_diff_delta *delta G_GNUC_UNUSED, const git_diff_hunk *found, void *hunks)
{
    Hunk hunk = {found->old_start - (found->old_lines > 0), found->old_lines, found->new_start - (found->new_lines > 0),
                 found->new_lines};
    g_array_append_val((GArray *)hunks, hunk);
    return 0;
}

static gboolean compare(const Side *base, Side *side)
{
    git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_FORCE_TEXT};
    side->hunks = g_array_new(FALSE, FALSE, sizeof(Hunk));
    return git_diff_buffers(base->text->str, base->text->len, NULL, side->text->str, side->text->len, NULL, &options,
                            NULL, NULL, add_hunk, NULL, side->hunks) == 0;
}

static gboolean read_sides(Sides *sides, const UcxVersion *base, const UcxVersion *ours, const UcxVersion *theirs)
{
    const char *ending = line_ending(base, line_ending(ours, line_ending(theirs, "\n")));
    *sides = (Sides){split(base, ending), split(ours, ending), split(theirs, ending), ending, g_string_new(NULL), 0};
    return compare(&sides->base, &sides->ours) && compare(&sides->base, &sides->theirs);
}

static guint count_of(const Side *side)
{
    return side->starts->len - 1;
}

static const char *line_at(const Side *side, guint line)
{
    return side->text->str + g_array_index(side->starts, gsize, line);
}

static gsize size_of(const Side *side, guint line, guint count)
{
    return line_at(side, line + count) - line_at(side, line);
}

static gboolean same_lines(const Side *a, guint in_a, const Side *b, guint in_b, guint count)
{
    gsize size = size_of(a, in_a, count);
    return size == size_of(b, in_b, count) && memcmp(line_at(a, in_a), line_at(b, in_b), size) == 0;
}

static guint end_of(const Hunk *hunk)
{
    return hunk->at + hunk->removed;
}

static Hunk *next_hunk(const Side *side)
{
    return side->next < side->hunks->len ? &g_array_index(side->hunks, Hunk, side->next) : NULL;
}

static void put(Sides *sides, const Side *side, guint line, guint count)
{
    g_string_append_len(sides->out, line_at(side, line), size_of(side, line, count));
}

static void take(Sides *sides, Side *side)
{
    const Hunk *hunk = next_hunk(side);
    put(sides, &sides->base, sides->done, hunk->at - sides->done);
    put(sides, side, hunk->from, hunk->added);
    sides->done = end_of(hunk);
    side->next++;
}

/* Among repeated lines one change can be told at several places. This is the one a line earlier, if there is one. */
static gboolean slide_up(const Side *base, const Side *side, Hunk *hunk, guint floor)
{
    if (hunk->at <= floor || !hunk->from || !same_lines(base, hunk->at - 1, base, end_of(hunk) - 1, 1) ||
        !same_lines(side, hunk->from - 1, side, hunk->from + hunk->added - 1, 1))
        return FALSE;
    hunk->at--;
    hunk->from--;
    return TRUE;
}

/* Takes the side's next hunk if it can be told so as to end by the line `limit`. */
static gboolean take_before(Sides *sides, Side *side, guint limit)
{
    Hunk hunk = *next_hunk(side);
    while (end_of(&hunk) > limit)
        if (!slide_up(&sides->base, side, &hunk, sides->done))
            return FALSE;
    *next_hunk(side) = hunk;
    take(sides, side);
    return TRUE;
}

static void take_both(Sides *sides, UcxJoin how)
{
    const Hunk *first = next_hunk(&sides->ours), *second = next_hunk(&sides->theirs);
    guint shared = 0;
    while (shared < MIN(first->added, second->added) &&
           same_lines(&sides->ours, first->from + shared, &sides->theirs, second->from + shared, 1))
        shared++;
    if (how != UCX_JOIN_LIST && shared < first->added)
        shared = 0;
    guint from = second->from + shared, rest = second->added - shared;
    for (guint at = shared; rest && at + rest <= first->added; at++)
        if (same_lines(&sides->ours, first->from + at, &sides->theirs, from, rest))
            rest = 0;
    take(sides, &sides->ours);
    put(sides, &sides->theirs, from, rest);
    sides->theirs.next++;
}

/* Merges the next hunks of the two sides, which touch or overlap. */
static gboolean meet(Sides *sides, UcxJoin how)
{
    const Hunk *ours = next_hunk(&sides->ours), *theirs = next_hunk(&sides->theirs);
    if (ours->at == theirs->at && ours->removed == theirs->removed && ours->added == theirs->added &&
        same_lines(&sides->ours, ours->from, &sides->theirs, theirs->from, ours->added)) {
        take(sides, &sides->ours);
        sides->theirs.next++;
        return TRUE;
    }
    if (ours->removed || theirs->removed)
        return how == UCX_JOIN_UNDO &&
               (take_before(sides, &sides->ours, theirs->at) || take_before(sides, &sides->theirs, ours->at));
    if (how != UCX_JOIN_UNDO)
        take_both(sides, how);
    return how != UCX_JOIN_UNDO;
}

static gboolean merge_hunks(Sides *sides, UcxJoin how)
{
    while (next_hunk(&sides->ours) || next_hunk(&sides->theirs)) {
        const Hunk *one = next_hunk(&sides->ours), *other = next_hunk(&sides->theirs);
        if (!other || (one && end_of(one) < other->at))
            take(sides, &sides->ours);
        else if (!one || end_of(other) < one->at)
            take(sides, &sides->theirs);
        else if (!meet(sides, how))
            return FALSE;
    }
    put(sides, &sides->base, sides->done, count_of(&sides->base) - sides->done);
    return TRUE;
}

/* The one line of `side` at which the lines that `hunk` removes stand together, or -1. */
static gssize only_place(const Side *side, const Side *base, const Hunk *hunk)
{
    gssize place = -1;
    for (guint line = 0; line + hunk->removed <= count_of(side); line++) {
        if (!same_lines(side, line, base, hunk->at, hunk->removed))
            continue;
        if (place >= 0)
            return -1;
        place = line;
    }
    return place;
}

/* Blocks that look alike can mislead a comparison. If theirs only removes blocks, and ours has each just once, they are
 * cut from there. */
static gboolean cut_blocks(Sides *sides)
{
    g_string_truncate(sides->out, 0);
    guint done = 0;
    for (guint i = 0; i < sides->theirs.hunks->len; i++) {
        Hunk hunk = g_array_index(sides->theirs.hunks, Hunk, i);
        gssize place = -1;
        for (gboolean more = !hunk.added; more && place < 0; more = slide_up(&sides->base, &sides->theirs, &hunk, 0))
            if (only_place(&sides->base, &sides->base, &hunk) >= 0)
                place = only_place(&sides->ours, &sides->base, &hunk);
        if (place < (gssize)done)
            return FALSE;
        put(sides, &sides->ours, done, place - done);
        done = place + hunk.removed;
    }
    put(sides, &sides->ours, done, count_of(&sides->ours) - done);
    return TRUE;
}

GBytes *ucx_lines_join(const UcxVersion *base, const UcxVersion *ours, const UcxVersion *theirs, UcxJoin how)
{
    g_auto(Sides) sides;
    if (!read_sides(&sides, base, ours, theirs) ||
        !(merge_hunks(&sides, how) || (how == UCX_JOIN_UNDO && cut_blocks(&sides))))
        return NULL;
    gboolean ended = sides.ours.ended == sides.base.ended ? sides.theirs.ended : sides.ours.ended;
    gboolean strips = !ended && g_str_has_suffix(sides.out->str, sides.ending);
    return g_bytes_new(sides.out->str, sides.out->len - (strips ? strlen(sides.ending) : 0));
}

/* The lines that the side adds and that have a word in them, without their indentation. */
static GHashTable *added_lines(const Side *side)
{
    GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < side->hunks->len; i++) {
        const Hunk *hunk = &g_array_index(side->hunks, Hunk, i);
        for (guint line = hunk->from; line < hunk->from + hunk->added; line++) {
            g_autofree char *text = g_strstrip(g_strndup(line_at(side, line), size_of(side, line, 1)));
            const char *at = text;
            while (g_ascii_ispunct(*at) || g_ascii_isspace(*at))
                at++;
            if (*at)
                g_hash_table_add(lines, g_steal_pointer(&text));
        }
    }
    return lines;
}

/* The first line at which the hunk can be told. */
static guint earliest(const Side *base, const Side *side, Hunk hunk)
{
    while (slide_up(base, side, &hunk, 0))
        continue;
    return hunk.at;
}

/* Whether our side has changed the lines that `theirs` removes, or has new ones where that only adds. */
static gboolean is_disturbed(const Sides *sides, const Hunk *theirs)
{
    guint start = earliest(&sides->base, &sides->theirs, *theirs);
    for (guint i = 0; i < sides->ours.hunks->len; i++) {
        const Hunk *ours = &g_array_index(sides->ours.hunks, Hunk, i);
        if (end_of(ours) < start)
            continue;
        guint at = earliest(&sides->base, &sides->ours, *ours);
        if (at > end_of(theirs))
            break;
        if (theirs->removed ? ours->removed && at < end_of(theirs) && end_of(ours) > start : ours->added > 0)
            return TRUE;
    }
    return FALSE;
}

UcxTrace ucx_lines_trace(const UcxVersion *before, const UcxVersion *after, const UcxVersion *present)
{
    g_auto(Sides) sides;
    if (!read_sides(&sides, before, present, after))
        return UCX_TRACE_UNCLEAR;
    g_autoptr(GHashTable) wanted = added_lines(&sides.theirs), there = added_lines(&sides.ours);
    guint found = 0;
    GHashTableIter lines;
    g_hash_table_iter_init(&lines, wanted);
    for (gpointer line; g_hash_table_iter_next(&lines, &line, NULL);)
        found += g_hash_table_contains(there, line);
    if (found * 2 > g_hash_table_size(wanted))
        return UCX_TRACE_IN;
    for (guint i = 0; i < sides.theirs.hunks->len; i++)
        if (is_disturbed(&sides, &g_array_index(sides.theirs.hunks, Hunk, i)))
            return UCX_TRACE_UNCLEAR;
    return UCX_TRACE_OUT;
}

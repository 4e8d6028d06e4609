#include "sptrsv/slices.h"

#include <math.h>

/* A task's unknowns start on a line, of floats too. With that and padding, the places of so many
 * steps fit in 31 bits. */
enum { LINE_PLACES = 16, MOST_STEPS = 1 << 28 };

/* Fetching a shorter x gains nothing, and takes lines from the thread that is writing them. */
enum { UNCACHED_ROWS = 1 << 20 };

/* A slice, and the rows that it takes. */
struct cut {
    struct solve_slice slice;
    int32_t rows;
};

struct tally {
    int64_t places, entries;
    int64_t narrow_words, wide_words;
    int64_t first_unknown;
};

struct encoder {
    const struct triangle *t;
    const struct task_list *list;
    const struct task_order *order;
    struct sliced_task *tasks;
    struct cut *cuts;      /* rows: each task's start at its first row */
    struct tally *tallies; /* tasks */
    int32_t *unknown_of;   /* rows */
};

bool slices_take(const struct triangle *t) {
    return csr_steps(&t->below) <= MOST_STEPS && !triangle_must_divide(t);
}

/* About in cycles. */
static int64_t slice_cost(enum slice_shape shape, int64_t size) {
    static const int fixed[] = {[SHAPE_ONE] = 14,
                                [SHAPE_TWO] = 16,
                                [SHAPE_FOUR] = 19,
                                [SHAPE_EIGHT] = 24,
                                [SHAPE_SCALAR] = 9};
    return fixed[shape] + size * (shape == SHAPE_SCALAR ? 3 : QUAD);
}

/* Takes the next of `left` rows of one depth, in the shape that costs least for what it does. */
static struct cut next_cut(const struct csr *a, const int32_t *rows, int32_t left) {
    enum { ROW_WORTH = 3 }; /* in entries */
    struct cut best = {{SHAPE_SCALAR, csr_row_length(a, rows[0])}, 1};
    int64_t best_cost = slice_cost(SHAPE_SCALAR, best.slice.size);
    int64_t best_worth = best.slice.size + ROW_WORTH, longest = 0, worth = 0;
    for (int shape = SHAPE_ONE, taken = 0; shape <= SHAPE_EIGHT && taken < left; shape++) {
        for (; taken < 1 << shape && taken < left; taken++) {
            longest = max64(longest, csr_row_length(a, rows[taken]));
            worth += csr_row_length(a, rows[taken]) + ROW_WORTH;
        }
        int64_t size = divide_up(longest << shape, QUAD), cost = slice_cost(shape, size);
        if (cost * best_worth > best_cost * worth) continue;
        best = (struct cut){{shape, size}, taken};
        best_cost = cost;
        best_worth = worth;
    }
    return best;
}

static bool are_adjacent(const int32_t *rows, struct cut cut) {
    if (cut.rows < SLICE_PLACES) return false;
    for (int i = 1; i < SLICE_PLACES; i++)
        if (rows[i] != rows[0] + i) return false;
    return true;
}

static void cut_task(const struct encoder *e, int32_t id) {
    struct task_span span = e->list->spans[id];
    const int32_t *rows = e->order->rows + span.first_row, *depth = e->order->depth;
    struct tally tally = {0};
    int32_t count = 0, lowest = e->t->below.rows;
    for (int32_t done = 0, end = 0; done < span.rows;) {
        while (end < span.rows && depth[rows[end]] == depth[rows[done]]) end++;
        struct cut cut = next_cut(&e->t->below, rows + done, end - done);
        if (are_adjacent(rows + done, cut)) cut.slice.shape = SHAPE_ADJACENT;
        e->cuts[span.first_row + count++] = cut;
        int64_t entries = slice_entries(cut.slice), listed = shape_listed_rows(cut.slice.shape);
        tally.places += shape_places(cut.slice.shape);
        tally.entries += entries;
        tally.narrow_words += listed + index_words(entries, true);
        tally.wide_words += listed + index_words(entries, false);
        done += cut.rows;
    }
    for (int32_t i = 0; i < span.rows; i++)
        lowest = (int32_t)min64(lowest, callers_index(e->t, rows[i]));
    if (id >= e->list->workers) e->tasks[id - e->list->workers].next_row = lowest;
    e->tasks[id].count = count;
    e->tallies[id] = tally;
}

/* Whether there are values and all are one number, which times 0 is 0. */
static bool is_constant(const void *values, lartune_value_type type, int64_t count) {
    double first = count ? value_get(values, type, 0) : 0;
    if (!isnormal(first)) return false;
    for (int64_t k = 1; k < count; k++)
        if (value_get(values, type, k) != first) return false;
    return true;
}

static void choose_streams(const struct encoder *e) {
    const struct csr *a = &e->t->below;
    bool has_values = !is_constant(a->values, a->type, a->nnz);
    bool has_scales =
        !is_constant(e->t->diagonal, a->type, a->rows) || triangle_diagonal(e->t, 0) != 1;
    for (struct sliced_task *task = e->tasks; task < e->tasks + task_count(e->list); task++) {
        task->has_values = has_values;
        task->has_scales = has_scales;
        task->fetches_x = a->rows >= UNCACHED_ROWS;
        task->value = has_values ? -0.0 : -csr_value(a, 0);
    }
}

/* The unknowns go by stage, so that those a task reads lie close behind it. */
static bool take_unknowns(const struct encoder *e, struct pool *pool) {
    size_t size = value_size(e->t->below.type);
    int64_t next = 0;
    for (int32_t id = 0; id < task_count(e->list); id++) {
        e->tallies[id].first_unknown = next;
        if (e->tasks[id].count)
            next += divide_up(e->tallies[id].places + 1, LINE_PLACES) * LINE_PLACES;
        e->tasks[id].is_narrow = next - e->tallies[e->order->earliest[id]].first_unknown <= 1 << 16;
    }
    char *unknowns = pool_take_zeroed(pool, next, size);
    for (int32_t id = 0; unknowns && id < task_count(e->list); id++) {
        e->tasks[id].unknowns = unknowns + e->tallies[id].first_unknown * size;
        e->tasks[id].origin = unknowns + e->tallies[e->order->earliest[id]].first_unknown * size;
    }
    return unknowns != NULL;
}

static int64_t word_count(const struct encoder *e, int32_t id) {
    return e->tasks[id].is_narrow ? e->tallies[id].narrow_words : e->tallies[id].wide_words;
}

static int64_t real_count(const struct encoder *e, int32_t id) {
    return e->tasks[id].has_values * e->tallies[id].entries +
           e->tasks[id].has_scales * e->tallies[id].places;
}

static bool take_streams(const struct encoder *e, struct pool *pool) {
    size_t size = value_size(e->t->below.type), slice_total = 0, word_total = 0, real_total = 0;
    for (int32_t id = 0; id < task_count(e->list); id++) {
        slice_total += e->tasks[id].count;
        word_total += word_count(e, id);
        real_total += divide_up(real_count(e, id), QUAD) * QUAD;
    }
    struct solve_slice *slices = pool_take(pool, slice_total, sizeof *slices);
    int32_t *words = pool_take(pool, word_total, sizeof *words);
    char *reals = pool_take(pool, real_total, size);
    if (!slices || !words || !reals) return false;
    for (int32_t n = 0; n < task_count(e->list); n++) {
        int32_t id = nth_in_memory(e->list, n);
        e->tasks[id].slices = slices;
        e->tasks[id].words = words;
        e->tasks[id].reals = reals;
        slices += e->tasks[id].count;
        words += word_count(e, id);
        reals += divide_up(real_count(e, id), QUAD) * QUAD * size;
    }
    return true;
}

/* The row at a place of the slice that starts at `rows`. */
static int32_t row_at(const struct encoder *e, const int32_t *rows, struct cut cut, int place) {
    bool turns = cut.slice.shape == SHAPE_ADJACENT && e->t->is_mirrored;
    return rows[turns ? SLICE_PLACES - 1 - place : min64(place, cut.rows - 1)];
}

static void place_rows(const struct encoder *e, int32_t id) {
    const int32_t *rows = e->order->rows + e->list->spans[id].first_row;
    const struct cut *cut = e->cuts + e->list->spans[id].first_row, *end = cut + e->tasks[id].count;
    for (int32_t unknown = (int32_t)e->tallies[id].first_unknown; cut < end; rows += cut++->rows)
        for (int place = 0; place < shape_places(cut->slice.shape); place++)
            e->unknown_of[row_at(e, rows, *cut, place)] = unknown++;
}

/* What is left to write of a task. */
struct writer {
    struct sliced_task task;
    int32_t origin, zero; /* among the unknowns */
};

static inline void write_entries(const struct encoder *e, const struct writer *w, int32_t row,
                                 int place, struct solve_slice s) {
    const struct csr *a = &e->t->below;
    const int places = shape_places(s.shape);
    const int64_t first = a->offsets[row], end = a->offsets[row + 1];
    int64_t k = end - (slice_entries(s) >> __builtin_ctz(places));
    for (int64_t at = place; k < end; k++, at += places) {
        int32_t index = (k >= first ? e->unknown_of[a->indices[k]] : w->zero) - w->origin;
        if (w->task.has_values)
            value_set(w->task.reals, a->type, at, k >= first ? -csr_value(a, k) : -0.0);
        if (w->task.is_narrow)
            ((narrow_index *)w->task.words)[at] = (uint16_t)index;
        else
            w->task.words[at] = index;
    }
}

static void write_slice(const struct encoder *e, struct writer *w, const int32_t *rows,
                        struct cut cut) {
    const lartune_value_type type = e->t->below.type;
    const int places = shape_places(cut.slice.shape);
    int64_t reals = w->task.has_values * slice_entries(cut.slice);
    *w->task.slices++ = cut.slice;
    for (int place = 0; place < shape_listed_rows(cut.slice.shape); place++)
        *w->task.words++ = callers_index(e->t, row_at(e, rows, cut, place));
    for (int place = 0; place < places; place++) {
        int32_t row = row_at(e, rows, cut, place);
        write_entries(e, w, row, place, cut.slice);
        if (w->task.has_scales)
            value_set(w->task.reals, type, reals++, 1 / triangle_diagonal(e->t, row));
    }
    w->task.words += index_words(slice_entries(cut.slice), w->task.is_narrow);
    w->task.reals = (char *)w->task.reals + reals * value_size(type);
}

/* The 0 has the sign that makes padding's product -0, which leaves any sum as it is. */
static void write_task(const struct encoder *e, int32_t id) {
    const struct tally *tally = &e->tallies[id];
    struct writer w = {e->tasks[id], (int32_t)e->tallies[e->order->earliest[id]].first_unknown,
                       (int32_t)(tally->first_unknown + tally->places)};
    const int32_t *rows = e->order->rows + e->list->spans[id].first_row;
    const struct cut *cut = e->cuts + e->list->spans[id].first_row, *end = cut + w.task.count;
    if (cut < end)
        value_set(w.task.unknowns, e->t->below.type, tally->places, copysign(0, -w.task.value));
    for (; cut < end; rows += cut++->rows) write_slice(e, &w, rows, *cut);
}

struct sliced_task *slices_encode(const struct triangle *t, const struct task_list *list,
                                  const struct task_order *order, struct pool *pool) {
    SCOPED_POOL(scratch);
    int32_t count = task_count(list);
    bool is_large = csr_steps(&t->below) > PARALLEL_TASK_STEPS;
    const struct encoder e = {.t = t,
                              .list = list,
                              .order = order,
                              .tasks = pool_take_zeroed(pool, count, sizeof *e.tasks),
                              .cuts = pool_take(&scratch, t->below.rows, sizeof *e.cuts),
                              .tallies = pool_take(&scratch, count, sizeof *e.tallies),
                              .unknown_of = pool_take(&scratch, t->below.rows, sizeof(int32_t))};
    if (!e.tasks || scratch.failed) return NULL;
    choose_streams(&e);
#pragma omp parallel for schedule(dynamic) if (is_large)
    for (int32_t id = 0; id < count; id++) cut_task(&e, id);
    if (!take_unknowns(&e, pool) || !take_streams(&e, pool)) return NULL;
#pragma omp parallel if (is_large)
    {
#pragma omp for schedule(static)
        for (int32_t n = 0; n < count; n++) place_rows(&e, nth_in_memory(list, n));
#pragma omp for schedule(static)
        for (int32_t n = 0; n < count; n++) write_task(&e, nth_in_memory(list, n));
    }
    return e.tasks;
}

#include "select/sweep/method.h"

#include "kernel/lanes/count.h"
#include "select/model/physical.h"
#include "sweep/sweeper.h"

/* Rounded from timings. A sweep's are factors of an entry's price, and a load's are nanoseconds. */
static const struct costs {
    const struct side_format *format;
    double entry, row, piece, link; /* a row's is for each side; see struct laid_side */
    double load_entry, load_row, load_piece, load_link;
} all_costs[] = {{&plain_format, 2.7, 13, 16, 8, 4.5, 12, 12, 5},
                 {&runs_format, 0.2, 4.2, 42, 0, 4, 11, 60, 0},
                 {&nodes_format, 1.1, 0, 17, 20, 7.5, 0, 16, 65},
                 {&tiles_format, 2.1, 8.7, 21, 0, 8, 43, 3, 0},
                 {&slices_format, 2.4, 1.5, 4.8, 6, 12, 73, 7, 7}};
static const double STREAMED = 0.8, GATHERED = 0.4, ISOLATED = 0.25, SHUFFLED_ROW = 6;
static const double SORTED_STEP = 65; /* nanoseconds, to find the topological order */
/* More for each entry, where the plain layout takes its rows in diagonal blocks. */
static const double PLAIN_BLOCK_ENTRY = 2.1;

/* Of all the sides of the whole matrix. */
struct layout_tally {
    double entries, rows, pieces, links, bytes;
};

static const struct costs *costs_of(const struct side_format *format) {
    const struct costs *costs = all_costs;
    while (costs->format != format) costs++;
    return costs;
}

static bool tally_layout(const struct sweep_sample *sample, const struct side_format *format,
                         const struct kernel_setup *setup, struct layout_tally *tally) {
    SCOPED_POOL(scratch);
    const struct splitting *s = &sample->splitting;
    struct side_job job = {.splitting = s, .setup = setup, .pool = &scratch};
    *tally = (struct layout_tally){0};
    for (job.side = 0; job.side < SIDES; job.side++) {
        struct laid_side laid;
        if (!s->form.has_side[job.side]) continue;
        if (!side_lay_out(format, &job, &laid)) return false;
        tally->entries += sample->scale * (double)laid.entries;
        tally->rows += sample->scale * s->a.rows;
        tally->pieces += sample->scale * (double)laid.pieces;
        tally->links += sample->scale * (double)laid.links;
    }
    tally->bytes = sample->scale * (double)scratch.bytes;
    return true;
}

/* A relaxation's sums; and for a reordered plan b, x, their bins, and an index each way. */
static double vectors_bytes(const struct csr *a, struct sweep_form form, bool is_reordered) {
    double size = (double)value_size(a->type);
    double sums = form.has_pivots[SIDE_LOWER] && form.has_pivots[SIDE_UPPER] ? size : 0;
    return a->rows * (sums + is_reordered * (sums + 2 * (size + sizeof(int32_t))));
}

double substitution_wait(const struct prices *prices, const struct reads *reads) {
    struct read_prices each = price_reads(prices, reads);
    return GATHERED * each.gathered + ISOLATED * each.isolated;
}

static void time_layout(const struct csr *a, const struct splitting *splitting,
                        const struct side_format *format, struct layout_tally t,
                        const struct reads *reads, struct candidate *c) {
    const struct prices prices = prices_for(c->machine, 1);
    const struct costs *costs = costs_of(format);
    double work = costs->entry * t.entries + costs->row * t.rows + costs->piece * t.pieces +
                  costs->link * t.links;
    if (format == &plain_format && splitting->starts) work += PLAIN_BLOCK_ENTRY * (double)a->nnz;
    double moved = t.bytes + 2 * vector_bytes(a);
    c->bytes = t.bytes + vectors_bytes(a, splitting->form, format->is_reordered);
    candidate_predict(
        c, (struct demand){
               {[RESOURCE_CORE] = prices.entry * work,
                [RESOURCE_STREAM] = STREAMED * price_of_byte(&prices, moved) * moved,
                [RESOURCE_WAIT] = t.entries * substitution_wait(&prices, reads),
                [RESOURCE_EXTRA] = format->is_reordered * SHUFFLED_ROW * prices.entry * a->rows}});
    c->predicted_load = 1e-9 * (costs->load_entry * (double)a->nnz + costs->load_row * t.rows +
                                costs->load_piece * t.pieces + costs->load_link * t.links);
}

bool estimate_sweep(const struct csr *a, const struct sweep_sample *sample,
                    const struct side_format *format, struct candidate *c) {
    struct layout_tally tally;
    if (format->takes && !format->takes(&sample->splitting)) format = &plain_format;
    if (!tally_layout(sample, format, &c->setup, &tally)) return false;
    time_layout(a, &sample->splitting, format, tally, &sample->reads, c);
    return true;
}

static bool predict(const struct tuning *t, struct candidate *c) {
    return estimate_sweep(t->a, c->analysis, c->kernel->format, c);
}

/* An ordered mesh has whole slices, with a little padding and narrow columns. */
static bool hope(const struct tuning *t, const struct candidates *all, struct candidate *hoped) {
    const struct sweep_sample *sample = all->baseline->analysis;
    struct layout_tally tally;
    if (!slices_format.takes(&sample->splitting) || !misses_often(hoped->machine, &sample->reads))
        return true;
    if (!tally_layout(sample, &plain_format, &hoped->setup, &tally)) return false;
    tally.pieces = tally.rows / LANES;
    tally.links = 0;
    time_layout(t->a, &sample->splitting, &slices_format, tally, &(struct reads){0}, hoped);
    return true;
}

bool sweep_light_predictor(struct pool *pool, struct predictor *predictor) {
    (void)pool;
    *predictor = (struct predictor){
        .id = "sweep-layout", .predict = predict, .hope = hope, .reordered_step = SORTED_STEP};
    return true;
}

bool sweep_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                          struct predictor *predictor) {
    (void)folder, (void)machine;
    return sweep_light_predictor(pool, predictor);
}

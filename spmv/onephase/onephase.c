#include "spmv/onephase/onephase.h"

#include "core/error.h"
#include "core/numeric.h"
#include "core/sort.h"
#include "kernel/lanes/count.h"

enum { BAND_ROWS };
enum { DEFAULT_BAND = 16384, MIN_BAND = 8, MAX_BAND = 32768, FREE_TILES = 4096, SAMPLED_BANDS = 4 };
enum { SHARES_PER_WORKER = 4 };
/* An entry's key is its column, above its place in the band. */
enum { COLUMN_SHIFT = 33 };

/* An estimate may be asked for with a parameter that is declined. */
static int band_rows(const struct kernel_setup *setup) {
    int wanted = setup->parameters[BAND_ROWS];
    return wanted ? (int)max64(MIN_BAND, min64(wanted, MAX_BAND)) : DEFAULT_BAND;
}

/* A band's sums take a quarter of L2, which leaves room for the streams that pass through. */
static void suggest(const struct machine *machine, lartune_value_type type, int *parameters) {
    int64_t length = machine->l2_bytes / 4 / (int64_t)value_size(type);
    parameters[BAND_ROWS] = (int)max64(4096, min64(length, MAX_BAND));
}

/* Shares of the merge path balance the work. They are few, since a band that is cut short reads as
 * much of x for fewer entries. */
static struct split shares_of(const struct csr *a, const struct kernel_setup *setup) {
    int64_t workers = split_work(csr_steps(a), setup->threads).workers;
    int64_t each = a->rows / (workers * band_rows(setup));
    return (struct split){(int)(workers * max64(1, min64(each, SHARES_PER_WORKER))), (int)workers};
}

static int64_t most_bands(const struct csr *a, const struct kernel_setup *setup) {
    return shares_of(a, setup).parts + a->rows / band_rows(setup);
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    if (setup->parameters[BAND_ROWS] && setup->parameters[BAND_ROWS] != band_rows(setup))
        return fail("a band's rows must be from %d to %d", MIN_BAND, MAX_BAND);
    int64_t tiles = most_bands(a, setup) * divide_up(a->cols, ONEPHASE_SIDE);
    if (tiles > a->nnz / 4 + FREE_TILES) return fail("the matrix is too sparse to tile");
    return a->nnz <= UINT32_MAX || fail("the matrix has too many nonzeros");
}

/* The cache lines of x that a band reads, as the mean of a few. */
static double sampled_lines(const struct csr *a, int64_t bands, int64_t samples) {
    SCOPED_POOL(scratch);
    int shift = __builtin_ctz(LINE_BYTES / value_size(a->type));
    uint8_t *reader = pool_take_zeroed(&scratch, (a->cols >> shift) + 1L, 1); /* the latest */
    if (!reader) return (double)a->nnz / (double)bands;
    int64_t lines = 0;
    for (int64_t i = 1; i <= samples; i++) {
        int64_t band = (2 * i - 1) * bands / (2 * samples);
        int64_t end = a->nnz * (band + 1) / bands;
        for (int64_t k = a->nnz * band / bands; k < end; k++) {
            lines += reader[a->indices[k] >> shift] != i;
            reader[a->indices[k] >> shift] = (uint8_t)i;
        }
    }
    return (double)lines / (double)samples;
}

/* It is unsuited if rows taken in turn would find x in L2, or if a line serves too few entries. */
static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    struct split shares = shares_of(a, setup);
    bool scales_x = false;
    size_t weight = weight_size(weights_guess(a, setup, &scales_x), a->type);
    double size = (double)value_size(a->type), nnz = (double)a->nnz;
    int64_t count = max64(shares.parts, a->rows / band_rows(setup));
    double bands = (double)count;
    double lines = sampled_lines(a, count, setup->sampled_steps ? 1 : SAMPLED_BANDS);
    double l2_bytes = 4 * size * band_rows(setup);
    double streams = nnz * (double)(sizeof(uint32_t) + weight) + scales_x * 2 * size * a->cols +
                     bands * (double)divide_up(a->cols, ONEPHASE_SIDE) * sizeof(int64_t);
    return (struct kernel_estimate){
        .stored_bytes = streams + shares.workers * size * a->rows / bands,
        .moved_bytes = streams + vector_bytes(a),
        .unsuited = lines * LINE_BYTES < l2_bytes || 2 * lines * bands > nnz,
        .indexed = nnz,
        .pieces = lines * bands,
        .x_lines = lines * bands};
}

/* Cuts each share into equal bands, of at most one and a half times band_rows, and sets the length
 * of their sums. Returns the entries of the largest. */
static int64_t cut_bands(const struct csr *a, const struct kernel_setup *setup,
                         struct onephase_state *s) {
    struct split shares = shares_of(a, setup);
    int64_t largest = 0, row = 0, wanted = band_rows(setup);
    s->first_row[0] = 0;
    for (int share = 1; share <= shares.parts; share++) {
        int64_t end = csr_row_at_step(a, csr_steps(a) * share / shares.parts);
        int64_t bands = max64((end - row + wanted / 2) / wanted, row < end);
        for (int64_t left = bands; left > 0; left--) {
            int64_t next = row + (end - row) / left;
            s->first_row[++s->split.parts] = (int32_t)next;
            s->sums_length = max64(s->sums_length, next - row);
            largest = max64(largest, a->offsets[next] - a->offsets[row]);
            row = next;
        }
    }
    s->split.workers = (int)max64(min64(shares.workers, s->split.parts), 1);
    s->sums_length += 2L * LANES; /* keeps the workers' sums in separate cache lines */
    return largest;
}

struct band_builder {
    const struct csr *a;
    const struct onephase_state *s;
    struct codec codec;
    int64_t room;
    uint64_t *keys; /* workers x 2 x room */
    uint16_t *rows; /* workers x room */
};

static void fill_band(const void *state, const struct operands *unused, int band, int worker) {
    (void)unused;
    const struct band_builder *l = state;
    const struct onephase_state *s = l->s;
    const int64_t *offsets = l->a->offsets + s->first_row[band], first = offsets[0];
    uint64_t *keys = l->keys + 2 * l->room * worker;
    uint16_t *rows = l->rows + l->room * worker;
    int64_t count = 0;
    for (int i = 0; i < s->first_row[band + 1] - s->first_row[band]; i++) {
        for (; first + count < offsets[i + 1]; count++) {
            keys[count] = (uint64_t)l->a->indices[first + count] << COLUMN_SHIFT | count;
            rows[count] = (uint16_t)i;
        }
    }
    keys = sort_by_field(keys, keys + count, count, COLUMN_SHIFT, s->cols);
    for (int64_t block = 0, i = 0; block < s->col_blocks; block++) {
        s->first_entry[(int64_t)band * s->col_blocks + block] = first + i;
        for (; i < count && (int64_t)(keys[i] >> COLUMN_SHIFT >> ONEPHASE_SHIFT) == block; i++) {
            uint32_t place = (uint32_t)keys[i], column = (uint32_t)(keys[i] >> COLUMN_SHIFT);
            s->entries[first + i] = column << ONEPHASE_SHIFT | rows[place];
            weights_write(&s->weights, &l->codec, first + i, first + place);
        }
    }
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    size_t size = value_size(a->type);
    struct onephase_state s = {
        .scale = LOOP_FOR(onephase_scale, a->type, setup->isa),
        .multiply = LOOP_FOR(onephase_loop, a->type, setup->isa),
        .cols = a->cols,
        .col_blocks = (int)divide_up(a->cols, ONEPHASE_SIDE),
        .first_row = pool_take(pool, most_bands(a, setup) + 1, sizeof *s.first_row),
        .entries = pool_take(pool, a->nnz, sizeof *s.entries),
    };
    if (pool->failed) return NULL;
    struct band_builder l = {.a = a, &s, .room = cut_bands(a, setup, &s)};
    int64_t tiles = (int64_t)s.split.parts * s.col_blocks;
    weights_choose(a, setup, &l.codec, &s.weights, pool);
    weights_take(a, setup, a->nnz, &s.weights, pool);
    if (s.weights.column_values) s.scaled_x = pool_take(pool, a->cols, size);
    s.first_entry = pool_take(pool, tiles + 1, sizeof *s.first_entry);
    s.sums = pool_take(pool, s.split.workers * s.sums_length, size);
    l.keys = pool_take(&scratch, 2 * l.room * s.split.workers, sizeof *l.keys);
    l.rows = pool_take(&scratch, l.room * s.split.workers, sizeof *l.rows);
    if (pool->failed || scratch.failed) return NULL;
    run_parts(s.split, fill_band, &l, NULL);
    s.first_entry[tiles] = a->nnz;
    return pool_copy(pool, &s, 1, sizeof s);
}

static void apply(const void *state, const struct operands *operands) {
    const struct onephase_state *s = state;
    if (s->scaled_x)
        run_parts((struct split){s->split.workers, s->split.workers}, s->scale, s, operands);
    run_parts(s->split, s->multiply, s, operands);
}

const struct kernel kernel_onephase = {
    .name = "onephase",
    .serves_only_misses = true,
    .parameter_names = {"band_rows"},
    .suggest = suggest,
    .accepts = accepts,
    .estimate = estimate,
    .build = build,
    .apply = apply,
};

#include "spmv/bcsr/bcsr.h"

#include <omp.h>
#include <string.h>

#include "core/error.h"
#include "core/inline.h"
#include "core/numeric.h"
#include "core/random.h"
#include "core/team.h"

enum { SIDE };
enum { SAMPLED_ROWS = 512 };

/* Each side's speed on a dense matrix, over plain CSR's; docs/architecture.md has the method. */
static const double dense_speed[BCSR_MAX_SIDE + 1] = {[2] = 1.16, [3] = 1.8, [4] = 2.3};

/* Finds a row's blocks by their first column. A slot remembers its latest block's filled cells. */
struct block_table {
    struct block_slot {
        int32_t column, block; /* column is -1 when free */
        uint32_t filled;
    } * slots;
    int bits;
};

static size_t table_length(const struct csr *a) {
    return 4 * (size_t)min64((int64_t)BCSR_MAX_SIDE * csr_longest_row(a), a->cols) + 2;
}

static struct block_slot *slot_of(const struct block_table *t, int32_t column) {
    uint64_t at = (uint64_t)column * 0x9e3779b97f4a7c15U >> (64 - t->bits);
    while (t->slots[at].column != column && t->slots[at].column >= 0)
        at = (at + 1) & ((1UL << t->bits) - 1);
    return &t->slots[at];
}

/* Returns the number of blocks in a row of blocks, and with a state writes them from `first_block`.
 * A duplicate entry opens a further block. The last block is moved left to fit the matrix. */
ALWAYS_INLINE int32_t encode_sized(const struct csr *a, int side, int64_t block_row,
                                   struct block_slot *slots, const struct bcsr_state *s,
                                   int64_t first_block) {
    int64_t first = block_row * side, last = min64(first + side, a->rows);
    struct block_table table = {slots, 1};
    while (1L << table.bits < 2 * min64(a->offsets[last] - a->offsets[first], a->cols))
        table.bits++;
    memset(slots, -1, sizeof *slots << table.bits);
    int32_t blocks = 0;
    for (int64_t row = first; row < last; row++) {
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
            int32_t column = (int32_t)min64(a->indices[k] - a->indices[k] % side, a->cols - side);
            int64_t cell = (int64_t)(a->indices[k] - column) * side + row - first;
            struct block_slot *slot = slot_of(&table, column);
            if (slot->filled >> cell & 1) { /* as every cell of a free slot is */
                *slot = (struct block_slot){column, blocks++, 0};
                if (s) s->columns[first_block + slot->block] = column;
                for (int i = 0; s && i < side * side; i++)
                    value_set(s->values, a->type, (first_block + slot->block) * side * side + i,
                              -0.0);
            }
            slot->filled |= 1U << cell;
            if (s)
                value_set(s->values, a->type, (first_block + slot->block) * side * side + cell,
                          csr_value(a, k) + 0.0);
        }
    }
    return blocks;
}

static int32_t encode(const struct csr *a, int side, int64_t block_row, struct block_slot *slots,
                      const struct bcsr_state *s, int64_t first_block) {
    return side == 2   ? encode_sized(a, 2, block_row, slots, s, first_block)
           : side == 3 ? encode_sized(a, 3, block_row, slots, s, first_block)
                       : encode_sized(a, 4, block_row, slots, s, first_block);
}

/* Stored values over entries, in the block rows of randomly drawn entries. */
static double sampled_fill(const struct csr *a, int side, struct block_slot *slots) {
    double sum = 0, samples = 0, fill = 0;
    uint64_t seed = 1;
    for (int64_t i = 0, previous = -1; a->nnz > 0 && i < SAMPLED_ROWS; i++) {
        double share = ((double)i + random_unit(&seed)) / SAMPLED_ROWS;
        int64_t row =
            min64(csr_row_at_step(a, (int64_t)(share * (double)csr_steps(a))), a->rows - 1);
        int64_t block_row = row / side, last = min64(block_row * side + side, a->rows);
        double entries = (double)(a->offsets[last] - a->offsets[block_row * side]);
        double weight = entries / (entries + side); /* of the steps there, these are entries */
        if (block_row != previous)
            fill = ratio((double)side * side * encode(a, side, block_row, slots, NULL, 0), entries);
        previous = block_row;
        sum += weight * fill;
        samples += weight;
    }
    return samples > 0 ? sum / samples : 1;
}

struct block_shape {
    int side;
    double fill, speed;
};

/* The side with the best dense speed over its fill, unless the parameter names one. */
static struct block_shape choose_shape(const struct csr *a, const struct kernel_setup *setup,
                                       struct block_slot *slots) {
    struct block_shape best = {BCSR_MIN_SIDE, BCSR_MIN_SIDE * BCSR_MIN_SIDE, 0};
    for (int side = BCSR_MIN_SIDE; slots && side <= min64(BCSR_MAX_SIDE, a->cols); side++) {
        if (setup->parameters[SIDE] && side != setup->parameters[SIDE]) continue;
        double fill = sampled_fill(a, side, slots), speed = dense_speed[side] / fill;
        if (speed > best.speed) best = (struct block_shape){side, fill, speed};
    }
    return best;
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    int side = setup->parameters[SIDE] ? setup->parameters[SIDE] : BCSR_MIN_SIDE;
    if (side < BCSR_MIN_SIDE || side > BCSR_MAX_SIDE)
        return fail("a block's side must be from %d to %d", BCSR_MIN_SIDE, BCSR_MAX_SIDE);
    if (csr_longest_row(a) > INT32_MAX / BCSR_MAX_SIDE) return fail("a row is too long");
    return a->cols >= side || fail("the matrix is narrower than a block");
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    SCOPED_POOL(scratch);
    struct block_shape shape =
        choose_shape(a, setup, pool_take(&scratch, table_length(a), sizeof(struct block_slot)));
    double values = shape.fill * (double)a->nnz, side = shape.side;
    double bytes = values * (double)value_size(a->type) +
                   (values / (side * side) + a->rows / side) * sizeof(int32_t);
    return (struct kernel_estimate){.stored_bytes = bytes,
                                    .moved_bytes = bytes + vector_bytes(a),
                                    .unsuited = shape.speed < 1,
                                    .contiguous = values,
                                    .pieces = values / (side * side)};
}

/* With no values yet, it counts each part's blocks into the next part's first_block. */
static void encode_parts(const struct csr *a, const struct bcsr_state *s, struct block_slot *tables,
                         size_t length) {
#pragma omp parallel for schedule(static) num_threads(team_size(s->parallel.split.workers))
    for (int part = 0; part < s->parallel.split.parts; part++) {
        int64_t block = s->values ? s->first_block[part] : 0;
        for (int32_t i = s->first_row[part]; i < s->first_row[part + 1]; i++)
            block += s->lengths[i] = encode(a, s->side, i, tables + length * omp_get_thread_num(),
                                            s->values ? s : NULL, block);
        if (!s->values) s->first_block[part + 1] = block;
    }
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct split split = split_work(csr_steps(a), setup->threads);
    size_t length = table_length(a), size = value_size(a->type);
    struct block_slot *tables = pool_take(&scratch, length * split.workers, sizeof *tables);
    int side = choose_shape(a, setup, tables).side;
    struct bcsr_state s = {
        .parallel = {split, LOOP_FOR(bcsr_loop, a->type, setup->isa)},
        .rows = a->rows,
        .side = side,
        .first_row = split_rows(a, split.parts, pool),
        .first_block = pool_take(pool, split.parts + 1L, sizeof *s.first_block),
        .lengths = pool_take(pool, divide_up(a->rows, side), sizeof *s.lengths),
    };
    if (!tables || pool->failed) return NULL;
    for (int part = 0; part <= split.parts; part++)
        s.first_row[part] = (int32_t)divide_up(s.first_row[part], side);
    encode_parts(a, &s, tables, length);
    accumulate_counts(s.first_block, split.parts);
    int64_t blocks = s.first_block[split.parts];
    s.columns = pool_take(pool, blocks + BCSR_AHEAD, sizeof *s.columns);
    s.values = pool_take(pool, blocks * side * side + BCSR_MAX_SIDE, size);
    if (pool->failed) return NULL;
    memset(s.columns + blocks, 0, BCSR_AHEAD * sizeof *s.columns);
    memset((char *)s.values + blocks * side * side * size, 0, BCSR_MAX_SIDE * size);
    encode_parts(a, &s, tables, length);
    list_values(setup, s.values, blocks * side * side);
    return pool_copy(pool, &s, 1, sizeof s);
}

const struct kernel kernel_bcsr = {
    .name = "bcsr",
    .parameter_names = {"side"},
    .accepts = accepts,
    .estimate = estimate,
    .build = build,
    .apply = run_loop,
};

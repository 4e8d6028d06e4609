#include "select/spmm/profile.h"

#include <math.h>

#include "core/numeric.h"
#include "gpu/layouts.h"
#include "matrix/permute.h"
#include "spmm/split.h"

enum { SAMPLED_ENTRIES = 1 << 16, LEAST_SAMPLED_BANDS = 2, BRIEF_SHARE = 8, IN_SEQUENCE = 64 };

/* One side of a lopsided matrix is so many times the other. */
enum { LOPSIDED = 64, STEPS_PER_RARE_REUSE = 16 };
enum { LEAST_SAMPLED_ROW = 4096, STRIPE_SHIFT = 6, MOST_SAMPLED_ROWS = 4 * SAMPLED_ENTRIES };

/* In rows of X. Each edge is four times the last. */
static const struct reuse_bins bins = {
    0, {1 << 4, 1 << 6, 1 << 8, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20}};

static bool count_uses(struct locality_profile *s, int window_height) {
    SCOPED_POOL(scratch);
    const struct csr *a = s->a;
    const int32_t *order = s->old_index;
    struct {
        int32_t rank, window; /* of its first use and its latest, from 1 */
    } *seen = pool_take_zeroed(&scratch, a->cols + 1L, sizeof *seen);
    if (!seen) return false;
    int64_t used = 0, jumps = 0, window_columns = 0, row_jumps = 0, changes = 0;
    for (int32_t i = 0, last = 0; i < a->rows; last = row_in_order(order, i++)) {
        int32_t row = row_in_order(order, i), window = i / window_height + 1;
        row_jumps += row < last || row > last + 1;
        changes += csr_row_length(a, row) != csr_row_length(a, last);
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
            int32_t j = a->indices[k];
            window_columns += seen[j + 1].window != window;
            seen[j + 1].window = window;
            if (seen[j + 1].rank) continue;
            seen[j + 1].rank = (int32_t)++used;
            jumps += !seen[j].rank || used - seen[j].rank > IN_SEQUENCE;
        }
    }
    s->first_uses = (double)used;
    s->x_jumps = ratio((double)jumps, (double)used);
    s->y_jumps = ratio((double)row_jumps, a->rows);
    s->uneven = ratio((double)changes, a->rows);
    s->tile_density = fmin(1, ratio((double)a->nnz, (double)window_columns * window_height));
    return true;
}

/* Where a few rows hold everything, even one band is too much to lay out under each setting.
 * Stripes of columns then stand for the rest. */
static bool sample_columns(const struct csr *a, struct pool *pool, struct csr *sample) {
    int64_t stride =
        min64(a->nnz / (2L * SAMPLED_ENTRIES), a->nnz / max64(a->rows, 1) / LEAST_SAMPLED_ROW);
    *sample = *a;
    if (stride < 2 || a->cols / LOPSIDED < a->rows) return true;
    int64_t *offsets = pool_take(pool, a->rows + 1L, sizeof *offsets), kept = 0;
    int32_t *indices = pool_take(pool, a->nnz, sizeof *indices);
    if (!offsets || !indices) return false;
    uint32_t limit = UINT32_MAX / stride;
    for (int32_t i = 0; i < a->rows; i++) {
        offsets[i] = kept;
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++)
            if ((uint32_t)(a->indices[k] >> STRIPE_SHIFT) * 0x9e3779b9U <= limit)
                indices[kept++] = a->indices[k];
    }
    offsets[a->rows] = kept;
    *sample = (struct csr){a->rows, a->cols, kept, offsets, indices, NULL, a->type};
    return true;
}

struct locality_profile *profile_new(const struct csr *a, const int32_t *old_index,
                                     const struct machine *machine, bool is_brief,
                                     struct pool *pool) {
    SCOPED_POOL(scratch);
    struct locality_profile *s = pool_take_zeroed(pool, 1, sizeof *s);
    if (!s) return NULL;
    struct csr ordered = *(s->a = a);
    const int32_t *order = s->old_index = old_index;
    s->is_brief = is_brief;
    if (!sample_columns(a, pool, &s->sample)) return NULL;
    return count_uses(s, machine->target == LARTUNE_TARGET_CUDA ? TENSOR_ROWS : MAX_TILE_HEIGHT) &&
                   (!order || csr_permute(a, order, &scratch, &ordered)) &&
                   (is_brief ? reuse_sampled_briefly : reuse_sampled)(&ordered, &bins, s->shares)
               ? s
               : NULL;
}

/* Distances are taken to be spread evenly over their bin's logarithm. */
double profile_share_beyond(const struct locality_profile *s, double rows) {
    double place = log2(fmax(rows, 1) / (double)bins.edges[0]) / 2 + 1, share = 0;
    for (int bin = 0; bin < REUSE_BINS; bin++)
        share += s->shares[bin] * fmin(fmax(bin + 1 - place, 0), 1);
    return share;
}

/* An order can also bring the first uses into sequence, but only by moving X. */
bool profile_invites_ordering(const struct locality_profile *s, lartune_vectors vectors) {
    const struct csr *a = s->a;
    if (max64(a->rows, a->cols) / LOPSIDED < min64(a->rows, a->cols)) return true;
    if (s->first_uses <= (double)bins.edges[0]) return false;
    double avoidable = (double)a->nnz - s->first_uses +
                       (vectors == LARTUNE_VECTORS_PERMUTED ? s->x_jumps * s->first_uses : 0);
    return STEPS_PER_RARE_REUSE * avoidable > (double)csr_steps(a);
}

static bool sample_tiles(const struct locality_profile *s, const struct kernel_setup *setup,
                         struct tile_statistics *c) {
    const struct csr *a = s->a;
    struct kernel_setup own = *setup;
    own.row_order = s->old_index;
    struct splitter splitter = splitter_new(&s->sample, &own);
    int64_t bands = divide_up(a->rows, c->band_rows), rows = 0, entries = 0, staged = 0,
            distinct = 0;
    int64_t share = min64(bands * SAMPLED_ENTRIES / (a->nnz + 1), MOST_SAMPLED_ROWS / c->band_rows);
    int64_t wanted = min64(bands, s->is_brief ? max64(1, share / BRIEF_SHARE)
                                              : max64(LEAST_SAMPLED_BANDS, share));
    struct cursor at = {0};
    bool ok = true;
    for (int64_t i = 0; ok && i < wanted; i++) {
        int64_t first = (2 * i + 1) * bands / (2 * wanted) * c->band_rows, segments = at.segment;
        int32_t count = (int32_t)min64(c->band_rows, a->rows - first);
        ok = split_band(&splitter, (int32_t)first, count, &at, NULL);
        rows += count;
        entries += splitter.entries;
        distinct += splitter.distinct;
        staged += at.segment > segments ? count : 0;
    }
    pool_release(&splitter.pool);
    double scale = ratio((double)a->nnz, (double)entries);
    c->tile_columns = scale * (double)splitter.tile_columns;
    c->tiled_entries = scale * (double)splitter.tiled_entries;
    c->indices = (double)a->nnz - c->tiled_entries + c->tile_columns;
    c->values = c->indices + scale * (double)(at.value - at.index);
    c->runs = scale * (double)(at.run + at.segment);
    c->band_columns = scale * (double)distinct;
    c->staged_rows = a->rows * ratio((double)staged, (double)rows);
    return ok;
}

bool profile_tiles(struct locality_profile *s, const struct kernel_setup *setup,
                   struct tile_statistics *tiles) {
    *tiles = (struct tile_statistics){.density = setup->parameters[SPMM_DENSITY],
                                      .block = setup->parameters[SPMM_BLOCK],
                                      .band_rows = bands_rows(s->a, setup)};
    for (const struct tile_statistics *c = s->tiles; c < s->tiles + s->tiles_count; c++) {
        if (c->density != tiles->density || c->block != tiles->block ||
            c->band_rows != tiles->band_rows)
            continue;
        *tiles = *c;
        return true;
    }
    if (!sample_tiles(s, setup, tiles)) return false;
    if (s->tiles_count < MAX_KEPT_STATISTICS) s->tiles[s->tiles_count++] = *tiles;
    return true;
}

#include "sweep/row_update.h"
#include "sweep/slices.h"

enum { VALUES_AHEAD = 2048, COLUMNS_AHEAD = 1024, VECTORS_AHEAD = 512 }; /* bytes */

ALWAYS_INLINE lanes sum_slots(struct sweep_slice s, const real *x, bool is_narrow) {
    const real *values = s.values;
    const uint16_t *narrow = s.columns;
    const int32_t *wide = s.columns;
    lanes sum = lanes_broadcast(0);
    for (int64_t at = 0; at < (int64_t)s.slots * LANES; at += LANES) {
        prefetch_ahead(values + at, VALUES_AHEAD);
        prefetch_ahead(is_narrow ? (const void *)(narrow + at) : wide + at, COLUMNS_AHEAD);
        sum = lanes_fma(lanes_load(values + at),
                        is_narrow ? lanes_gather16(x, narrow + at) : lanes_gather32(x, wide + at),
                        sum);
    }
    return sum;
}

ALWAYS_INLINE void update_slice(const struct update *u, const struct slices_side *side,
                                struct sweep_slice s, int64_t row) {
    prefetch_ahead(u->x + row,
                   side->side == SIDE_LOWER ? VECTORS_AHEAD : -(uintptr_t)VECTORS_AHEAD);
    lanes own = s.is_narrow ? sum_slots(s, u->x + narrow_origin(side->side, row), true)
                            : sum_slots(s, u->x, false);
    lanes scale = lanes_broadcast(u->gain);
    if (side->has_pivots)
        scale =
            lanes_multiply(scale, lanes_load((const real *)s.values + (int64_t)s.slots * LANES));
    if (!u->only_sums) lanes_store(u->x + row, updated_lanes(u, row, own, scale));
    if (u->sums) lanes_store(u->sums + row, own);
}

ALWAYS_INLINE void update_lone_row(const struct update *u, const struct slices_side *side,
                                   struct sweep_slice s, int64_t row) {
    const real *values = s.values;
    const int32_t *columns = s.columns;
    real own = 0;
    for (int32_t k = 0; k < s.slots; k++) own += values[k] * u->x[columns[k]];
    update_row(u, row, own, side->has_pivots ? values[s.slots] : 1);
}

void VARIANT(slices_pass)(const void *layout, const struct pass *pass) {
    const struct slices_side side = *(const struct slices_side *)layout;
    const struct update u = update_of(pass);
    for (int64_t i = 0, done = 0; i < side.count; i++) {
        struct sweep_slice s = side.slices[i];
        int64_t rows = s.is_lone ? 1 : LANES;
        int64_t lowest = side.side == SIDE_LOWER ? done : side.rows - done - rows;
        if (s.is_lone)
            update_lone_row(&u, &side, s, lowest);
        else
            update_slice(&u, &side, s, lowest);
        done += rows;
    }
}

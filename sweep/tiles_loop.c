#include "sweep/row_update.h"
#include "sweep/tiles.h"

enum { VALUES_AHEAD = 2048, INDICES_AHEAD = 512 }; /* bytes */

/* Reads at the tile's pointers, and moves them on. */
ALWAYS_INLINE void update_bundle(const struct update *u, const struct tiles_side *side,
                                 struct tile *t, int32_t length, bool is_wide, int count) {
    const real *values = t->values;
    int64_t rows[BUNDLE], bias = side->side == SIDE_LOWER ? NARROW_REACH : 0;
    real own[BUNDLE] = {0};
    for (int i = 0; i < count; i++) rows[i] = t->lowest + *t->places++;
    for (int32_t k = 0; k < length; k++) {
        prefetch_ahead(values, VALUES_AHEAD);
        for (int i = 0; is_wide && i < count; i++)
            __builtin_prefetch(u->x + t->wide[WIDE_AHEAD + i]);
        for (int i = 0; i < count; i++)
            own[i] += *values++ * u->x[is_wide ? *t->wide++ : rows[i] - bias + *t->narrow++];
    }
    prefetch_ahead(is_wide ? (const void *)t->wide : t->narrow, INDICES_AHEAD);
    for (int i = 0; i < count; i++)
        update_row(u, rows[i], own[i], side->has_pivots ? *values++ : 1);
    t->values = (void *)values;
}

ALWAYS_INLINE void update_group(const struct update *u, const struct tiles_side *side,
                                struct tile *t, struct row_group group, bool is_wide) {
    int left = group.rows;
    for (; left >= BUNDLE; left -= BUNDLE) update_bundle(u, side, t, group.length, is_wide, BUNDLE);
    for (; left > 0; left--) update_bundle(u, side, t, group.length, is_wide, 1);
}

ALWAYS_INLINE void update_side(struct tiles_side side, struct update u) {
    for (int32_t i = 0; i < side.count; i++) {
        struct tile t = side.tiles[i];
        for (int32_t g = 0; g < t.groups; g++)
            if (t.group_list[g].is_wide)
                update_group(&u, &side, &t, t.group_list[g], true);
            else
                update_group(&u, &side, &t, t.group_list[g], false);
    }
}

/* Rows are short, so a solve's pass is compiled without the tests for a relaxation's. */
void VARIANT(tiles_pass)(const void *layout, const struct pass *pass) {
    const struct tiles_side *side = layout;
    const struct update u = update_of(pass);
    if (u.b && !u.sums && !u.keeps)
        update_side(*side,
                    (struct update){.b = u.b, .x = u.x, .b_scale = u.b_scale, .gain = u.gain});
    else
        update_side(*side, u);
}

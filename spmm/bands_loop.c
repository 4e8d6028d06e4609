#include <fenv.h>

#include "core/numeric.h"
#include "core/traps.h"
#include "spmm/matrix_engine.h"
#include "spmm/vector_engine.h"

static struct feed feed_for(const struct bands_state *s, const struct band *band,
                            const struct operands *o) {
    int64_t after = s->bands[s->band_count].start.index - band[1].start.index;
    return (struct feed){.indices = s->streams.indices + band->start.index,
                         .values = (const real *)s->streams.values + band->start.value,
                         .x = o->x,
                         .x_stride = o->x_stride,
                         .columns = (int)o->columns,
                         .prefetch_lines = (int)min64(s->prefetch_lines, after)};
}

static struct runs into_stage(const struct stage *stage, int32_t count, const int32_t *lengths,
                              const int32_t *places) {
    return (struct runs){.count = count,
                         .lengths = lengths,
                         .stage = stage->sums,
                         .to = stage->sums,
                         .stage_rows = places,
                         .to_rows = places,
                         .stage_stride = stage->stride,
                         .to_stride = stage->stride,
                         .alpha = 1,
                         .beta = 0,
                         .streams = false};
}

/* Returns the feed of the last pass. */
static struct feed take_segments(const struct bands_state *s, const struct band *band,
                                 struct feed f, struct stage *stage, bool carefully) {
    const struct streams *in = &s->streams;
    int64_t run = band->start.run;
    memset(stage->sums, 0, (band[1].first_row - band->first_row) * stage->stride * sizeof(real));
    stage->total = wide_broadcast(0);
    for (int64_t i = band->start.segment; i < band[1].start.segment; i++) {
        struct segment segment = in->segments[i];
        if (segment.height > 1) {
            matrix_engine(&f, segment, stage, carefully);
        } else {
            struct runs runs =
                into_stage(stage, segment.count, in->run_lengths + run, in->run_places + run);
            vector_engine(&f, runs);
            run += segment.count;
        }
    }
    return f;
}

/* Returns the feed of the last pass. Padding may fault in the quick way, so its traps are held.
 * After a fault, or if tiles stored an Inf or NaN, the careful way repeats it with traps on. */
static struct feed fill_stage(const struct bands_state *s, const struct band *band, struct feed f,
                              struct stage *stage, bool traps) {
    fenv_t programs;
    if (traps) feholdexcept(&programs);
    struct feed rest = take_segments(s, band, f, stage, false);
    volatile bool is_finite = isfinite(wide_sum(stage->total)); /* found before traps return */
    bool faulted = traps && fetestexcept(FE_INVALID | FE_OVERFLOW);
    if (traps) fesetenv(&programs);
    return is_finite && !faulted ? rest : take_segments(s, band, f, stage, true);
}

static void put_columns(const struct bands_state *s, const struct band *band,
                        const struct stage *stage, const struct operands *o) {
    const real alpha = (real)o->alpha, beta = (real)o->beta;
    const int64_t rows = band[1].first_row - band->first_row, apart = stage->stride;
    for (int64_t column = 0; column < o->columns; column++) {
        real *y = (real *)o->y + column * o->y_stride;
        const real *p = stage->sums + column;
        int64_t i = 0;
        for (; !s->y_rows && i + LANES <= rows; i += LANES, p += LANES * apart)
            put_lanes(y + band->first_row + i, alpha,
                      lanes_of(p[0], p[apart], p[2 * apart], p[3 * apart], p[4 * apart],
                               p[5 * apart], p[6 * apart], p[7 * apart]),
                      beta);
        for (; i < rows; i++)
            put_row(y + row_in_order(s->y_rows, band->first_row + i), alpha,
                    stage->sums[i * apart + column], beta);
    }
}

static void multiply_band(const struct bands_state *s, const struct band *band,
                          const struct operands *o, struct stage *stage, bool traps) {
    struct feed f = feed_for(s, band, o);
    struct runs last = into_stage(stage, band[1].first_row - band->first_row,
                                  s->streams.lengths + band->first_row, NULL);
    if (band->start.segment < band[1].start.segment) {
        f = fill_stage(s, band, f, stage, traps);
    } else {
        last.stage = NULL;
    }
    if (s->layout == LARTUNE_ROW_MAJOR) {
        last.to = s->y_rows ? o->y : (real *)o->y + band->first_row * o->y_stride;
        last.to_rows = s->y_rows ? s->y_rows + band->first_row : NULL;
        last.to_stride = o->y_stride;
        last.alpha = (real)o->alpha;
        last.beta = (real)o->beta;
        last.streams = s->streams_y && last.beta == 0 &&
                       ((uintptr_t)o->y | o->y_stride * sizeof(real)) % 64 == 0;
    }
    vector_engine(&f, last);
    if (s->layout == LARTUNE_COLUMN_MAJOR) put_columns(s, band, stage, o);
}

void VARIANT(bands_loop)(const void *state, const struct operands *operands, int part, int worker) {
    const struct bands_state *s = state;
    struct stage stage = {(real *)(s->stages + worker * s->stage_bytes),
                          divide_up(operands->columns, WIDE_LANES) * WIDE_LANES, wide_broadcast(0)};
    bool traps = thread_traps_faults();
    for (int32_t b = s->first_band[part]; b < s->first_band[part + 1]; b++)
        multiply_band(s, &s->bands[b], operands, &stage, traps);
    if (s->streams_y) lanes_fence();
}

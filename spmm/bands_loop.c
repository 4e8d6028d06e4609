#include <fenv.h>

#include "core/numeric.h"
#include "core/traps.h"
#include "spmm/matrix_engine.h"
#include "spmm/vector_engine.h"

/* Whether each row starts a cache line, or lies within one. */
static bool has_aligned_rows(const void *first, int64_t stride) {
    return (uintptr_t)first % 64 == 0 &&
           (stride % LINE_REALS == 0 || (stride < LINE_REALS && (stride & (stride - 1)) == 0));
}

static struct feed feed_for(const struct bands_state *s, const struct band *band,
                            const struct operands *o) {
    struct feed f = {.indices = s->streams.indices + band->start.index,
                     .values = (const real *)s->streams.values + band->start.value,
                     .x = o->x,
                     .index_bytes = o->x_stride * (s->index_scale > 1 ? 1 : (int64_t)sizeof(real)),
                     .columns = (int)o->columns,
                     .straddles = !has_aligned_rows(o->x, o->x_stride),
                     .is_uniform = s->is_uniform};
    if (!s->misses || band->miss_count == UNLISTED) {
        int64_t after = s->bands[s->band_count].start.index - band[1].start.index;
        f.prefetch_lines = (int)min64(s->prefetch_lines, after);
        return f;
    }
    f.coming = s->misses + band->first_miss + rows_ahead(2 * s->prefetch_lines, o->columns);
    f.coming_rate = (int64_t)band->miss_count * MISS_SCALE / rows_in(band);
    return f;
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
                         .later_rows = NULL,
                         .scales = false,
                         .writing = WRITE_TO_CACHE};
}

/* Returns the feed of the last pass. */
static struct feed take_segments(const struct bands_state *s, const struct band *band,
                                 struct feed f, struct stage *stage, bool carefully) {
    const struct streams *in = &s->streams;
    int64_t run = band->start.run;
    memset(stage->sums, 0, rows_in(band) * stage->stride * sizeof(real));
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

ALWAYS_INLINE lanes column_lanes(const real *p, int64_t apart) {
    return lanes_of(p[0], p[apart], p[2 * apart], p[3 * apart], p[4 * apart], p[5 * apart],
                    p[6 * apart], p[7 * apart]);
}

/* put_block, for sums that lie `apart`. */
static void put_column(real *y, real alpha, const real *sums, int64_t apart, real beta,
                       int64_t rows, bool streams) {
    int64_t i = 0;
    if (streams && beta == 0) {
        for (; i < rows && (uintptr_t)(y + i) % 64; i++) y[i] = alpha * sums[i * apart];
        for (int64_t end = i + (rows - i) / LINE_REALS * LINE_REALS; i < end; i += LANES)
            lanes_stream(y + i, lanes_multiply(lanes_broadcast(alpha),
                                               column_lanes(sums + i * apart, apart)));
    }
    for (; i + LANES <= rows; i += LANES)
        put_lanes(y + i, alpha, column_lanes(sums + i * apart, apart), beta);
    for (; i < rows; i++) put_row(y + i, alpha, sums[i * apart], beta);
}

static void put_columns(const struct bands_state *s, const struct band *band,
                        const struct stage *stage, const struct operands *o) {
    const real alpha = (real)o->alpha, beta = (real)o->beta;
    const int64_t rows = rows_in(band), apart = stage->stride;
    for (int64_t column = 0; column < o->columns; column++) {
        real *y = (real *)o->y + column * o->y_stride;
        const real *sums = stage->sums + column;
        if (!s->y_rows)
            put_column(y + band->first_row, alpha, sums, apart, beta, rows, s->streams_y);
        for (int64_t i = 0; s->y_rows && i < rows; i++)
            put_row(y + s->y_rows[band->first_row + i], alpha, sums[i * apart], beta);
    }
}

static enum writing best_streaming(const struct bands_state *s, const struct operands *o) {
    const uintptr_t misfit = (uintptr_t)o->y | o->y_stride * sizeof(real);
    if (o->columns % WIDE_LANES) return WRITE_TO_CACHE;
    if ((misfit | o->columns * sizeof(real)) % 64 == 0) return STREAM_VECTORS;
    bool is_sequence = !s->y_rows && !s->streams.places && o->y_stride == o->columns &&
                       columns_at_once((int)o->columns) == o->columns;
    if (!is_sequence || misfit % 16) return WRITE_TO_CACHE;
    return misfit % sizeof(wide) ? STREAM_PIECES : STREAM_VECTORS;
}

static void put_by_rows(const struct bands_state *s, const struct band *band, struct feed *f,
                        struct runs last, const struct operands *o) {
    const bool streams = s->streams_y && (real)o->beta == 0;
    const enum writing writing = streams ? best_streaming(s, o) : WRITE_TO_CACHE;
    last.to = s->y_rows ? o->y : (real *)o->y + band->first_row * o->y_stride;
    if (s->y_rows) last.to_rows = s->y_rows + band->first_row;
    const int ahead = rows_ahead(s->prefetch_lines / 4, o->columns);
    if (s->y_rows && ahead && writing == WRITE_TO_CACHE && ahead <= s->rows - band[1].first_row)
        last.later_rows = last.to_rows + ahead;
    last.to_stride = o->y_stride;
    last.alpha = (real)o->alpha;
    last.beta = (real)o->beta;
    last.scales = last.alpha != 1 || last.beta != 0;
    last.writing = writing;
    vector_engine(f, last);
}

static void multiply_band(const struct bands_state *s, const struct band *band,
                          const struct operands *o, struct stage *stage, bool traps) {
    const struct streams *in = &s->streams;
    struct feed f = feed_for(s, band, o);
    struct runs last = into_stage(stage, rows_in(band), in->lengths + band->first_row,
                                  in->places ? in->places + band->first_row : NULL);
    if (band->start.segment < band[1].start.segment) {
        stage->y_rows = s->y_rows ? s->y_rows + band->first_row : NULL;
        stage->y_stride = o->y_stride;
        if (s->layout == LARTUNE_ROW_MAJOR && !s->streams_y)
            stage->y = (const real *)o->y + (s->y_rows ? 0 : band->first_row * o->y_stride);
        f = fill_stage(s, band, f, stage, traps);
    } else {
        last.stage = NULL;
    }
    if (s->layout == LARTUNE_ROW_MAJOR) {
        put_by_rows(s, band, &f, last, o);
    } else {
        vector_engine(&f, last);
        put_columns(s, band, stage, o);
    }
}

void VARIANT(bands_loop)(const void *state, const struct operands *operands, int part, int worker) {
    const struct bands_state *s = state;
    struct stage stage = {.sums = (real *)(s->stages + worker * s->stage_bytes),
                          .stride = divide_up(operands->columns, WIDE_LANES) * WIDE_LANES};
    bool traps = thread_traps_faults();
    for (int32_t b = s->first_band[part]; b < s->first_band[part + 1]; b++)
        multiply_band(s, &s->bands[b], operands, &stage, traps);
    if (s->streams_y) lanes_fence();
}

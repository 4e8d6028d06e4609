#include "kernel/shuffle/messages_send.h"
#include "kernel/shuffle/shuffle.h"

/* Two longer blocks would not fit L2 together. */
enum { MOST_FETCHED_BLOCK = 16384 };

void VARIANT(shuffle_direct)(const void *state, const struct operands *operands, int part,
                             int worker) {
    (void)worker;
    const struct shuffle *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    real *y = operands->y;
    const int32_t *source = s->source;
    int64_t i = s->n * part / s->split.parts, end = s->n * (part + 1) / s->split.parts;
    for (; i + LANES <= end; i += LANES)
        put_lanes(y + i, alpha, lanes_gather32(x, source + i), beta);
    for (; i < end; i++) put_row(y + i, alpha, x[source[i]], beta);
}

/* A part has a stretch of the blocks, and then one of the bins. */
static inline int64_t part_start(const struct shuffle *s, int64_t count, int part) {
    return count * part / s->split.parts;
}

static inline struct fetcher block_fetcher(const struct messages *m, int64_t block, const real *x) {
    return (struct fetcher){x + min64(block * m->block_cols, m->cols),
                            x + min64((block + 1) * m->block_cols, m->cols)};
}

/* Loads a stretch in order, which caches it at full speed. */
static inline void fetch_now(struct fetcher f) {
    for (int64_t i = 0; i < f.end - f.next; i += LINE_REALS)
        (void)((const volatile real *)f.next)[i];
}

/* Messages to another part's bins bypass the cache. Otherwise their lines would first have to be
 * taken from the core that last read them, which may be on another die. */
void VARIANT(shuffle_send)(const void *state, const struct operands *operands, int part,
                           int worker) {
    (void)worker;
    const struct shuffle *s = state;
    const struct messages *m = &s->messages;
    int64_t own = m->first_in_bin[part_start(s, m->bins, part)] / LANES;
    int64_t own_end = s->is_large ? own : m->first_in_bin[part_start(s, m->bins, part + 1)] / LANES;
    int64_t block = part_start(s, m->col_blocks, part),
            end = part_start(s, m->col_blocks, part + 1);
    for (struct fetcher ahead = block_fetcher(m, block, operands->x); block < end; block++) {
        const real *x = (const real *)operands->x + block * m->block_cols;
        const uint16_t *columns = m->columns + m->first_column[block];
        fetch_now(ahead);
        ahead = block_fetcher(m, block + 1, operands->x);
        bool fetches = block + 1 < end && m->block_cols <= MOST_FETCHED_BLOCK;
        for (int64_t t = m->first_tile[block]; t < m->first_tile[block + 1]; t++) {
            struct message_tile tile = m->tiles[t];
            real *out = (real *)m->values + (int64_t)tile.first_group * LANES;
            bool is_own = tile.first_group >= own && tile.first_group < own_end;
            for (; tile.groups > 0; tile.groups--, columns += LANES, out += LANES) {
                if (fetches) fetch_lines(&ahead, 1);
                prefetch_ahead(columns, COLUMNS_AHEAD_BYTES);
                if (is_own)
                    lanes_store(out, lanes_gather16(x, columns));
                else
                    lanes_stream(out, lanes_gather16(x, columns));
            }
        }
    }
    lanes_fence();
}

ALWAYS_INLINE void gather_bin(const struct shuffle *s, const struct operands *operands, int64_t bin,
                              struct fetcher *ahead, bool streams) {
    const real alpha = (real)operands->alpha, beta = (real)operands->beta;
    const real *x = (const real *)s->messages.values + s->messages.first_in_bin[bin];
    const uint16_t *places = s->places;
    real *y = operands->y;
    int64_t i = bin * s->bin_length, end = min64(i + s->bin_length, s->n);
    for (; beta == 0 && i < end && (uintptr_t)(y + i) % 64; i++) y[i] = alpha * x[places[i]];
    for (; i + LANES <= end; i += LANES) {
        prefetch_ahead(places + i, COLUMNS_AHEAD_BYTES);
        fetch_lines(ahead, 1);
        lanes moved = lanes_gather16(x, places + i);
        if (streams)
            lanes_stream(y + i, lanes_multiply(lanes_broadcast(alpha), moved));
        else
            put_lanes(y + i, alpha, moved, beta);
    }
    for (; i < end; i++) put_row(y + i, alpha, x[places[i]], beta);
}

void VARIANT(shuffle_gather)(const void *state, const struct operands *operands, int part,
                             int worker) {
    (void)worker;
    const struct shuffle *s = state;
    const struct messages *m = &s->messages;
    int64_t bin = part_start(s, m->bins, part), end = part_start(s, m->bins, part + 1);
    for (struct fetcher ahead = bin_fetcher(m, bin); bin < end; bin++) {
        fetch_now(ahead);
        ahead = bin_fetcher(m, bin + 1 < end ? bin + 1 : m->bins);
        gather_bin(s, operands, bin, &ahead, s->is_large && (real)operands->beta == 0);
    }
    lanes_fence();
}

/* A band is encoded in rounds. Each takes entries from every row until one is outside the round's
 * panel or repeats a column, so sorted rows need one round a panel. */
#include <string.h>

#include "spmv/subsets/subsets.h"

enum { PANEL = 1 << PANEL_BITS };
/* A batch's stretch of x is swept once for each subset, so it should stay in L1. */
enum { BATCH_PIECES = 256 };

struct piece {
    uint16_t columns[LANES];
};

struct subsets_encoder {
    const struct codec *codec;
    const struct subsets_state *s;
    struct subsets_cursor at;
    int32_t width, batched;
    int64_t round_starts[BAND_ROWS]; /* each row's first entry */
    uint8_t *subsets;                /* width: each column's; all 0 between rounds */
    uint16_t *places;                /* BAND_ROWS x width: an entry's, from its round's start */
    int32_t open_lengths[SUBSETS];
    struct batch_head head;
    struct piece open[SUBSETS], batch[SUBSETS][BATCH_PIECES];
};

struct subsets_encoder *subsets_new_encoder(const struct codec *codec, bool writes,
                                            struct pool *pool) {
    struct subsets_encoder *e = pool_take(pool, 1, sizeof *e);
    if (!e) return NULL;
    memset(e, 0, offsetof(struct subsets_encoder, batch));
    e->codec = codec;
    e->width = (int32_t)min64(codec->a->cols, PANEL);
    e->subsets = pool_take_zeroed(pool, e->width, sizeof *e->subsets);
    if (writes) e->places = pool_take(pool, (size_t)BAND_ROWS * e->width, sizeof *e->places);
    return pool->failed ? NULL : e;
}

static inline void write_values(const struct subsets_encoder *e, const struct piece *piece,
                                int length, int64_t row) {
    const struct codec *codec = e->codec;
    const uint16_t *places = e->places + row * e->width;
    double values[LANES] = {0};
    for (int i = 0; i < length; i++)
        values[i] = codec_value(codec, e->round_starts[row] + places[piece->columns[i]]);
    if (codec->coding == CODING_DOUBLE)
        memcpy((double *)e->s->values + e->at.value, values, sizeof values);
    else if (codec->coding == CODING_FLOAT)
        for (int i = 0; i < LANES; i++) ((float *)e->s->values)[e->at.value + i] = (float)values[i];
    else
        for (int i = 0; i < LANES; i++)
            codec_write(codec, e->s->values, e->at.value + i, values[i]);
}

static inline void write_piece(struct subsets_encoder *e, const struct piece *piece, int length,
                               unsigned subset) {
    if (e->s) {
        memset(e->s->words + e->at.word, 0, sizeof *piece);
        memcpy(e->s->words + e->at.word, piece->columns, length * sizeof *piece->columns);
    }
    e->at.word += LANES;
    for (unsigned rows = subset; rows; rows &= rows - 1, e->at.value += LANES)
        if (e->s) write_values(e, piece, length, __builtin_ctz(rows));
}

static void write_batch(struct subsets_encoder *e) {
    if (e->s) memcpy(e->s->words + e->at.word, &e->head, sizeof e->head);
    e->at.word += BATCH_HEAD_WORDS;
    e->at.batch++;
    for (int subset = 1; subset < SUBSETS; subset++)
        for (int i = 0; i < e->head.counts[subset]; i++)
            write_piece(e, &e->batch[subset][i], LANES, subset);
    for (int r = 0; r < BAND_ROWS; r++)
        if (e->head.partial_lengths[r])
            write_piece(e, &e->open[1 << r], e->head.partial_lengths[r], 1U << r);
    e->head = (struct batch_head){.panel = e->head.panel};
    e->batched = 0;
}

/* The empty subset never grows, which spares a branch. */
static inline void add_column(struct subsets_encoder *e, unsigned subset, uint16_t column) {
    int32_t *length = &e->open_lengths[subset];
    e->open[subset].columns[*length] = column;
    *length += subset != 0;
    if (*length < LANES) return;
    *length = 0;
    e->batch[subset][e->head.counts[subset]++] = e->open[subset];
    if (++e->batched == BATCH_PIECES) write_batch(e);
}

static inline void place_column(struct subsets_encoder *e, uint16_t column) {
    add_column(e, e->subsets[column], column);
    e->subsets[column] = 0;
}

/* Each half of a subset is a lesser number, and so has its turn later. */
static void split_open_pieces(struct subsets_encoder *e) {
    for (unsigned subset = SUBSETS - 1; subset > 0; subset--) {
        if (e->open_lengths[subset] == 0 || (subset & (subset - 1)) == 0) continue;
        unsigned lower = subset == SUBSETS - 1 ? (1U << BAND_ROWS / 2) - 1 : subset & -subset;
        for (int i = 0; i < e->open_lengths[subset]; i++) {
            add_column(e, lower, e->open[subset].columns[i]);
            add_column(e, subset ^ lower, e->open[subset].columns[i]);
        }
        e->open_lengths[subset] = 0;
    }
    for (int r = 0; r < BAND_ROWS; r++) {
        e->head.partial_lengths[r] = (uint16_t)e->open_lengths[1 << r];
        e->open_lengths[1 << r] = 0;
    }
}

/* Advances `next`, which has each row's first entry that is left. */
static void take_round(struct subsets_encoder *e, int64_t *next, const int64_t *ends, int rows) {
    enum { MOST_SWEPT_PER_ENTRY = 8 };
    const int32_t *columns = e->codec->a->indices, panel = e->head.panel;
    uint8_t *subsets = e->subsets;
    int64_t taken = 0, least = PANEL, most = 0;
    for (int64_t r = 0; r < rows; r++) {
        const int64_t start = e->round_starts[r] = next[r], end = ends[r];
        uint16_t *places = e->s ? e->places + r * e->width : NULL;
        int64_t k = start;
        for (; k < end && columns[k] >> PANEL_BITS == panel; k++) {
            uint16_t column = (uint16_t)columns[k];
            if (subsets[column] >> r) break;
            subsets[column] |= 1 << r;
            if (places) places[column] = (uint16_t)(k - start);
            least = min64(least, column);
            most = max64(most, column);
        }
        taken += k - start;
        next[r] = k;
    }
    if (most - least < MOST_SWEPT_PER_ENTRY * taken)
        for (int64_t column = least; column <= most; column++) place_column(e, (uint16_t)column);
    else
        for (int r = 0; r < rows; r++)
            for (int64_t k = e->round_starts[r]; k < next[r]; k++)
                place_column(e, (uint16_t)columns[k]);
}

/* INT32_MAX once no row has an entry left. */
static int32_t least_next_column(const struct csr *a, const int64_t *next, const int64_t *ends,
                                 int rows) {
    int64_t least = INT32_MAX;
    for (int r = 0; r < rows; r++)
        if (next[r] < ends[r]) least = min64(least, a->indices[next[r]]);
    return (int32_t)least;
}

static void encode_band(struct subsets_encoder *e, const int64_t *offsets, int rows) {
    int64_t next[BAND_ROWS];
    memcpy(next, offsets, rows * sizeof *next);
    int32_t column = least_next_column(e->codec->a, next, offsets + 1, rows);
    do {
        e->head.panel = column == INT32_MAX ? 0 : column >> PANEL_BITS;
        take_round(e, next, offsets + 1, rows);
        split_open_pieces(e);
        column = least_next_column(e->codec->a, next, offsets + 1, rows);
        e->head.ends_band = column == INT32_MAX;
        write_batch(e);
    } while (column != INT32_MAX);
}

void subsets_encode(struct subsets_encoder *e, int32_t first, int32_t last,
                    const struct subsets_state *s, struct subsets_cursor *cursor) {
    e->s = s;
    e->at = *cursor;
    for (int64_t row = first; row < last; row += BAND_ROWS)
        encode_band(e, e->codec->a->offsets + row, (int)min64(BAND_ROWS, last - row));
    *cursor = e->at;
}

#include "spmv/diagonals/pieces.h"

#include <string.h>

struct piece_table *piece_table_new(struct pool *pool) {
    struct piece_table *table = pool_take(pool, 1, sizeof *table);
    if (table) memset(table->places, 0, sizeof table->places);
    return table;
}

/* NULL if it is new and the table is full. */
static inline struct found_piece *piece_at(struct piece_table *t, int32_t column, int *count) {
    uint32_t place = (uint32_t)column * 0x9e3779b1U >> (32 - PIECE_HASH_BITS);
    for (; t->places[place]; place = (place + 1) % (1 << PIECE_HASH_BITS))
        if (t->found[t->places[place] - 1].column == column) return &t->found[t->places[place] - 1];
    if (*count == MOST_PIECES) return NULL;
    struct found_piece *piece = &t->found[*count];
    piece->column = column;
    piece->place = (uint16_t)place;
    piece->lanes = 0;
    t->places[place] = (uint16_t)++ * count;
    return piece;
}

static int hash_entries(const struct piece_finder *f, int32_t first, int32_t last, int slope) {
    const int32_t *columns = f->a->indices;
    const uint8_t *taken = f->taken;
    struct piece_table *table = f->table;
    int count = 0;
    for (int lane = 0; lane < last - first; lane++) {
        const int64_t end = f->a->offsets[first + lane + 1], first_entry = f->first_entry;
        for (int64_t k = f->a->offsets[first + lane]; k < end; k++) {
            if (taken[k - first_entry]) continue;
            struct found_piece *piece = piece_at(table, columns[k] - slope * lane, &count);
            if (!piece) continue;
            piece->lanes |= 1 << lane;
            piece->entries[lane] = k;
        }
    }
    return count;
}

static inline int lanes_in(unsigned lanes) {
    const uint64_t bits_in_nibble = 0x4332322132212110;
    return (int)((bits_in_nibble >> 4 * (lanes & 15) & 7) +
                 (bits_in_nibble >> 4 * (lanes >> 4) & 7));
}

int find_pieces(const struct piece_finder *finder, int32_t first, int32_t last, int slope,
                int least, int64_t *left) {
    const struct piece_finder f = *finder;
    const int32_t last_column = f.a->cols - 1 - slope * (LANES - 1); /* a load stays within x */
    int count = hash_entries(&f, first, last, slope), kept = 0;
    for (int i = 0; i < count; i++) {
        const struct found_piece *piece = &f.table->found[i];
        f.table->places[piece->place] = 0;
        if (lanes_in(piece->lanes) < least || piece->column < 0 || piece->column > last_column)
            continue;
        for (unsigned lanes = piece->lanes; lanes; lanes &= lanes - 1) {
            int lane = __builtin_ctz(lanes);
            f.taken[piece->entries[lane] - f.first_entry] = true;
            left[lane]--;
        }
        if (kept++ != i) f.table->found[kept - 1] = *piece;
    }
    return kept;
}

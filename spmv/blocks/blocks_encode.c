/* Writes a part in one pass over its rows. */
#include <string.h>

#include "core/numeric.h"
#include "spmv/blocks/blocks.h"
#include "spmv/blocks/blocks_source.h"

enum { REMEMBERED_BITS = 10, BATCH = 32, NODES_AHEAD = 8 };

struct encoder {
    struct source source;
    const struct blocks_state *s;
    int32_t first_row, last_row;
    struct blocks_cursor at;
    struct node *nodes;
    struct block_row remembered[1 << REMEMBERED_BITS]; /* by a hash of their values */
};

/* NULL unless the row starts a node of this part. */
ALWAYS_INLINE struct node *node_at(const struct encoder *e, int32_t row, uint32_t side) {
    return row >= e->first_row && row < e->last_row && row % side == 0 ? &e->nodes[row / side]
                                                                       : NULL;
}

ALWAYS_INLINE int32_t renumbered(const struct encoder *e, uint32_t column, uint32_t side) {
    return (int32_t)(e->s->new_rows ? e->s->new_rows[column / side] + column % side : column);
}

ALWAYS_INLINE int32_t column_of(const struct encoder *e, const struct source_row *from,
                                int64_t block, int64_t side) {
    return renumbered(e, block_column(from, block), side);
}

/* The first place that holds the column, or one from `length` on. It may read a few past the end.
 */
static inline int64_t find_column(const int32_t *columns, int64_t length, int32_t column) {
    enum { GROUP = 8 }; /* a short row then needs no branch */
    _Static_assert(GROUP <= (int)BLOCKS_COLUMNS_AHEAD,
                   "a part's columns have this room after them");
    for (int64_t first = 0; first < length; first += GROUP) {
        int place = GROUP;
        for (int i = GROUP - 1; i >= 0; i--) place = columns[first + i] == column ? i : place;
        if (place < GROUP) return first + place;
    }
    return length;
}

ALWAYS_INLINE bool is_transpose(const struct source_row *from, int64_t block, const char *stored,
                                int64_t side, int64_t size) {
    uint64_t differences = 0;
    for (int64_t c = 0; c < side; c++) {
        for (int64_t r = 0; r < side; r++, stored += size) {
            uint64_t theirs = 0;
            memcpy(&theirs, stored, size);
            differences |= block_bits(from, block, r, c, size) ^ theirs;
        }
    }
    return differences == 0;
}

ALWAYS_INLINE void copy_block(const struct encoder *e, const struct source_row *from, int64_t block,
                              int64_t place, int64_t side, int64_t size) {
    char *values = (char *)e->s->values + (e->at.value + place * side * side) * size;
    e->s->columns[e->at.column + place] = column_of(e, from, block, side);
    for (int64_t r = 0; r < side; r++)
        for (int64_t c = 0; c < side; c++, values += size)
            memcpy(values, &(uint64_t){block_bits(from, block, r, c, size)}, size);
}

/* Blocks whose mirrors may be stored already, and the nodes that would hold those. */
struct candidates {
    int count;
    int64_t blocks[BATCH];
    const struct node *others[BATCH];
};

/* Marks the stored blocks that are the candidates' transposes, and leaves the other candidates. */
ALWAYS_INLINE void pair_off(const struct encoder *e, int32_t row, const struct source_row *from,
                            struct candidates *c, int64_t side, int64_t size) {
    int64_t places[BATCH];
    const char *values[BATCH];
    for (int i = 0; i < c->count; i++) { /* a loop of its own keeps several misses in flight */
        const struct node *other = c->others[i];
        places[i] = min64(find_column(e->s->columns + other->first_column, other->length, row),
                          other->length - 1);
        values[i] = (char *)e->s->values + (other->first_value + places[i] * side * side) * size;
        __builtin_prefetch(values[i]);
        __builtin_prefetch(values[i] + side * side * size - 1);
    }
    int left = 0;
    for (int i = 0; i < c->count; i++) {
        int32_t *column = e->s->columns + c->others[i]->first_column + places[i];
        if (*column == row && is_transpose(from, c->blocks[i], values[i], side, size))
            *column = ~row;
        else
            c->blocks[left++] = c->blocks[i];
    }
    c->count = left;
}

/* Writes the node's blocks at the cursor, but for those that it pairs. Returns how many. The
 * diagonal one, which is never a pair, goes first, so that the loop's branch is predictable. */
ALWAYS_INLINE int32_t write_unpaired(const struct encoder *e, int32_t row,
                                     const struct source_row *from, int64_t side, int64_t size) {
    static const struct node outside = {0};
    int64_t diagonal = -1;
    int32_t written = 0;
    for (int64_t b = 0; b < from->length; b++)
        diagonal = column_of(e, from, b, side) == row ? b : diagonal;
    if (diagonal >= 0) copy_block(e, from, diagonal, written++, side, size);
    for (int64_t first = 0; first < from->length; first += BATCH) {
        struct candidates c;
        int64_t fresh[BATCH], fresh_count = c.count = 0;
        for (int64_t b = first; b < min64(first + BATCH, from->length); b++) {
            const struct node *other = node_at(e, column_of(e, from, b, side), side);
            if (!other) other = &outside;
            bool is_stored = (uint32_t)other->length - 1 < LONGEST_BLOCK_SEARCH;
            __builtin_prefetch(e->s->columns + other->first_column);
            c.others[c.count] = other;
            c.blocks[c.count] = fresh[fresh_count] = b;
            c.count += is_stored;
            fresh_count += !is_stored & (b != diagonal);
        }
        for (int i = 0; i < fresh_count; i++) copy_block(e, from, fresh[i], written++, side, size);
        pair_off(e, row, from, &c, side, size);
        for (int i = 0; i < c.count; i++) copy_block(e, from, c.blocks[i], written++, side, size);
    }
    return written;
}

/* Keeps the values just written, unless an earlier row's are the same. Returns where they are. */
static int64_t share_values(struct encoder *e, struct block_row row, int64_t side, int64_t size) {
    const char *all = e->s->values, *values = all + row.first_value * size;
    int64_t count = row.length * side * side, words = count * size / 8;
    uint64_t hash = count;
    for (int64_t i = 0; i < words; i++) { /* every word, since rounding may change only one */
        uint64_t word = 0;
        memcpy(&word, values + 8 * i, sizeof word);
        hash += (word ^ word >> 29) * (2 * (uint64_t)i + 1);
    }
    struct block_row *known = &e->remembered[hash * 0x9e3779b97f4a7c15U >> (64 - REMEMBERED_BITS)];
    if (known->length == row.length &&
        memcmp(all + known->first_value * size, values, count * size) == 0)
        return known->first_value;
    *known = row;
    e->at.value += count;
    return row.first_value;
}

static void write_plain_row(struct encoder *e, int32_t row, int32_t old_row, int64_t size) {
    const struct csr *a = &e->source.units;
    struct block_row plain = {e->at.value, csr_row_length(a, old_row), ~row};
    const int32_t *columns = a->indices + a->offsets[old_row];
    int32_t *ours = e->s->columns + e->at.column;
    for (int32_t k = 0; k < plain.length; k++) ours[k] = renumbered(e, columns[k], e->s->side);
    memcpy((char *)e->s->values + e->at.value * size,
           (const char *)a->values + a->offsets[old_row] * size, plain.length * size);
    e->at.value += plain.length;
    e->at.column += plain.length;
    e->s->rows[e->at.row++] = plain;
}

/* A block that spans two nodes would not stay whole under new numbers. */
ALWAYS_INLINE bool stays_in_blocks(const struct encoder *e, int32_t old_row, int side,
                                   int64_t size) {
    if (!is_block_row(&e->source, old_row, side)) return false;
    struct source_row from = source_row(&e->source, old_row, side, size);
    uint32_t offsets = 0;
    for (int64_t b = 0; e->s->new_rows && b < from.length; b++)
        offsets |= (uint32_t)block_column(&from, b) % side;
    return offsets == 0;
}

ALWAYS_INLINE void write_node(struct encoder *e, int32_t row, int32_t old_row, int side,
                              int64_t size) {
    if (!stays_in_blocks(e, old_row, side, size)) {
        for (int r = 0; r < side && r < e->source.units.rows - old_row; r++)
            write_plain_row(e, row + r, old_row + r, size);
        return;
    }
    struct source_row from = source_row(&e->source, old_row, side, size);
    struct block_row new = {e->at.value, (int32_t)from.length, row};
    if (e->s->has_pairs)
        new.length = write_unpaired(e, row, &from, side, size);
    else
        for (int64_t b = 0; b < from.length; b++) copy_block(e, &from, b, b, side, size);
    new.first_value = share_values(e, new, side, size);
    if (e->nodes) e->nodes[row / side] = (struct node){e->at.column, new.first_value, new.length};
    e->s->rows[e->at.row++] = new;
    e->at.column += new.length;
}

ALWAYS_INLINE void prefetch_node(const struct encoder *e, int32_t row, int64_t side, int64_t size) {
    enum { MOST_BYTES = 8192 };
    struct source_row from = source_row(&e->source, row, side, size);
    int64_t bytes = min64(from.length * side * side * size, MOST_BYTES);
    int64_t indices = from.unit > 1 ? from.length : bytes / size;
    for (int64_t byte = 0; byte < indices * 4 + 63; byte += 64)
        __builtin_prefetch((const void *)((uintptr_t)from.indices + byte));
    for (int64_t byte = 0; byte < bytes + 63; byte += 64)
        __builtin_prefetch((const void *)((uintptr_t)from.values + byte));
}

ALWAYS_INLINE void encode_rows(struct encoder *e, int side, int64_t size) {
    const int32_t *old_rows = e->s->old_rows;
    for (int64_t row = e->first_row, node = row / side; row < e->last_row; row += side, node++) {
        if (old_rows && row + (NODES_AHEAD + 1L) * side <= e->last_row) {
            __builtin_prefetch(e->source.units.offsets +
                               old_rows[node + NODES_AHEAD] / e->source.unit);
            prefetch_node(e, old_rows[node + 2], side, size);
        }
        int32_t old_row = old_rows ? old_rows[node] : (int32_t)row;
        write_node(e, e->s->new_rows ? (int32_t)row : old_row, old_row, side, size);
    }
}

void blocks_encode(const struct csr *a, const struct blocks_state *s, int part,
                   struct node *nodes) {
    int64_t size = (int64_t)value_size(a->type);
    struct encoder e = {.source = source_of(a),
                        .s = s,
                        .first_row = s->first_row[part],
                        .last_row = s->first_row[part + 1],
                        .at = s->starts[part],
                        .nodes = nodes};
    if (nodes)
        memset(nodes + e.first_row / s->side, 0,
               divide_up(e.last_row - e.first_row, s->side) * sizeof *nodes);
    if (a->type == LARTUNE_F32)
        encode_rows(&e, s->side, sizeof(float));
    else if (s->side == 2) /* the commonest get code of their own */
        encode_rows(&e, 2, sizeof(double));
    else if (s->side == 3)
        encode_rows(&e, 3, sizeof(double));
    else if (s->side == 4)
        encode_rows(&e, 4, sizeof(double));
    else if (s->side == 6)
        encode_rows(&e, 6, sizeof(double));
    else
        encode_rows(&e, s->side, sizeof(double));
    memset(s->columns + e.at.column, 0, BLOCKS_COLUMNS_AHEAD * sizeof *s->columns);
    memset((char *)s->values + e.at.value * size, 0, BLOCKS_SPARE_VALUES * size);
    s->ends[part] = e.at;
}

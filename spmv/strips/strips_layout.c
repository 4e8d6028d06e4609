/* Numbers a strip's columns, and gives each a place in its tiles. */
#include "spmv/strips/strips_build.h"

enum { UNPLACED = -1 };

/* A column that comes twice in a row gets two numbers. */
static void number_columns(const struct csr *a, struct strip_bounds b, const struct row_note *notes,
                           struct strips_scratch *s, struct strip_layout *layout) {
    uint16_t *next = s->entry_numbers;
    uint32_t unused = 1;
    s->columns[0] = -1;
    s->last_rows[0] = 0;
    for (int r = 0; r < b.last - b.first; r++) {
        bool repeats = r > 0 && notes[r].repeats;
        layout->row_numbers[r] = repeats ? layout->row_numbers[r - 1] : next;
        if (repeats) continue;
        const int32_t *columns = a->indices + a->offsets[b.first + r];
        const uint32_t earlier = unused; /* the numbers below it are the earlier rows' */
        for (int32_t k = 0, length = csr_row_length(a, b.first + r); k < length; k++, next++) {
            int32_t column = columns[k];
            *next = 0;
            if (is_between(column, b.last, b.paired)) continue;
            uint16_t *slot = &s->numbers[slot_of(column)];
            uint32_t number = unused;
            if (r > 0) {
                uint32_t known = *slot & -(uint32_t)(*slot < earlier);
                bool is_known = (s->columns[known] == column) & (s->last_rows[known] != r);
                number ^= (number ^ known) & -(uint32_t)is_known; /* no branch could be predicted */
                unused -= is_known;
            }
            unused++;
            s->columns[number] = column;
            s->last_rows[number] = r;
            *next = *slot = number;
        }
    }
    layout->width = (int32_t)unused - 1;
}

static void place_singly(struct strip_bounds b, struct strips_scratch *s,
                         struct strip_layout *layout) {
    int32_t mirrored = 0, width = layout->width, *places = s->places[0];
    for (int32_t n = 1; n <= width; n++) {
        bool is_mirrored = is_between(s->columns[n], b.mirrored, b.first);
        places[n] = is_mirrored ? mirrored : n - 1 - mirrored;
        mirrored += is_mirrored;
    }
    layout->span = 1;
    layout->mirrored = mirrored;
    layout->plain = width - mirrored;
    layout->places = places;
}

/* A column goes with the next, or with the one before if there is no next that it may touch. */
static void place_by_twos(struct strip_bounds b, int32_t cols, struct strips_scratch *s,
                          struct strip_layout *layout) {
    int32_t mirrored = 0, plain = 0, width = layout->width, *places = s->places[1];
    memset(places, UNPLACED, (width + 1L) * sizeof *places);
    for (int32_t n = 1; n <= width; n++) {
        if (places[n] != UNPLACED) continue;
        int32_t column = s->columns[n];
        bool is_mirrored = is_between(column, b.mirrored, b.first);
        int32_t is_second = column + 1 == (is_mirrored ? b.first : cols);
        int32_t neighbour = column + 1 - 2 * is_second, m = s->numbers[slot_of(neighbour)];
        m &= -(m <= width);
        m &= -((s->columns[m] == neighbour) & (places[m] == UNPLACED) &
               (is_between(neighbour, b.mirrored, b.first) == is_mirrored));
        places[n] = (is_mirrored ? mirrored : plain) + is_second;
        places[m] = places[n] ^ 1;
        mirrored += 2 * is_mirrored;
        plain += 2 * !is_mirrored;
    }
    layout->span = 2;
    layout->mirrored = mirrored;
    layout->plain = plain;
    layout->places = places;
}

static int64_t cost_of(const struct strip_layout *layout, int64_t column_bytes, int index_cost) {
    return (whole_tiles(layout->mirrored) + whole_tiles(layout->plain)) *
           (column_bytes + index_cost / layout->span);
}

struct strip_layout strips_lay_out(const struct csr *a, struct strip_bounds bounds,
                                   const struct row_note *notes, struct strips_scratch *scratch) {
    const int64_t column_bytes = (bounds.last - bounds.first) * (int64_t)value_size(a->type);
    struct strip_layout singly;
    number_columns(a, bounds, notes, scratch, &singly);
    place_singly(bounds, scratch, &singly);
    if (a->cols < 2 || bounds.first - bounds.mirrored == 1) return singly;
    struct strip_layout by_twos = singly;
    place_by_twos(bounds, a->cols, scratch, &by_twos);
    return cost_of(&by_twos, column_bytes, scratch->index_cost) <
                   cost_of(&singly, column_bytes, scratch->index_cost)
               ? by_twos
               : singly;
}

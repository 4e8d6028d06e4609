/* The cheapest cut of rows into strips, by dynamic programming: the least cost of the first i rows
 * is, for some height h, that of the first i - h and one strip. */
#include "spmv/strips/strips_build.h"

enum { STRIP_COST = 600 }; /* in the time of a value's byte */

/* Element h is for the strip of the last h + 1 rows. A row adds at most STRIP_ENTRIES to it. */
typedef uint16_t by_height __attribute__((vector_size(STRIP_HEIGHT * sizeof(uint16_t))));

static bool repeats_columns(const struct csr *a, int32_t row) {
    int32_t length = csr_row_length(a, row);
    const int32_t *columns = a->indices + a->offsets[row];
    return length == csr_row_length(a, row - 1) &&
           (length == 0 || (columns[0] == columns[-length] &&
                            memcmp(columns, columns - length, length * sizeof *columns) == 0));
}

/* Counts the row's columns that the h rows before it lack, but for those between `last` and
 * `paired`. It notes them as seen in `last`, the last row that repeats this one. */
static by_height count_new_columns(const struct csr *a, int32_t row, int32_t last, int32_t paired,
                                   struct sighting *seen) {
    static const by_height is_new[STRIP_HEIGHT] = {{1},
                                                   {1, 1},
                                                   {1, 1, 1},
                                                   {1, 1, 1, 1},
                                                   {1, 1, 1, 1, 1},
                                                   {1, 1, 1, 1, 1, 1},
                                                   {1, 1, 1, 1, 1, 1, 1},
                                                   {1, 1, 1, 1, 1, 1, 1, 1}};
    const int32_t *columns = a->indices + a->offsets[row];
    by_height counts = {0};
    for (int64_t k = 0, length = min64(csr_row_length(a, row), STRIP_ENTRIES); k < length; k++) {
        int32_t column = columns[k];
        if (is_between(column, last + 1, paired)) continue;
        struct sighting *latest = &seen[slot_of(column)];
        uint32_t between = (row - latest->row - 1) | -(uint32_t)(latest->column != column);
        counts += is_new[between < STRIP_HEIGHT ? between : STRIP_HEIGHT - 1];
        *latest = (struct sighting){column, last};
    }
    return counts;
}

/* Element h of each is for the strip of the last h + 1 rows. */
struct frontier {
    int64_t least[STRIP_HEIGHT]; /* the cost of the rows before it */
    int64_t widths[STRIP_HEIGHT];
};

/* Takes one more row, and returns the height of the best strip that ends with it. `end` points to
 * the offset after that row. */
static int advance(struct frontier *f, by_height fresh, const int64_t *end, int64_t tallest,
                   int64_t index_cost, int64_t size) {
    int64_t best = INT64_MAX; /* a cost, with h in the last bits */
#pragma GCC unroll 8
    for (int h = STRIP_HEIGHT - 1; h >= 0; h--) {
        int64_t width = f->widths[h] = (h > 0 ? f->widths[h - 1] : 0) + fresh[h];
        int64_t entries = end[0] - end[h < tallest ? -h - 1 : 0], bytes = width * (h + 1) * size;
        bool is_allowed = (h == 0) | ((h < tallest) & (entries <= STRIP_ENTRIES) &
                                      (bytes + 4 * width <= most_strip_bytes(entries, size)));
        int64_t cost = f->least[h] + bytes + width * index_cost;
        best = min64(best, (cost * STRIP_HEIGHT + h) | (((int64_t)is_allowed - 1) & INT64_MAX));
        if (h + 1 < STRIP_HEIGHT) f->least[h + 1] = f->least[h];
    }
    f->least[0] = best / STRIP_HEIGHT + STRIP_COST;
    return (int)(best % STRIP_HEIGHT) + 1;
}

void strips_cut(const struct csr *a, const struct strips_part *part, int32_t first, int32_t count,
                struct row_note *notes, struct strips_scratch *scratch) {
    struct frontier frontier = {0};
    by_height fresh = {0};
    for (int32_t i = 0, next = 0; i < count; i++) {
        notes[i].repeats = i < next;
        if (i < next) {
            fresh = (by_height){fresh[0]};
        } else {
            for (next++; next < count && repeats_columns(a, first + next);) next++;
            fresh = count_new_columns(a, first + i, first + next - 1,
                                      part->is_symmetric ? part->last_row : first + next,
                                      scratch->seen);
        }
        notes[i].height = advance(&frontier, fresh, a->offsets + first + i + 1, i + 1,
                                  scratch->index_cost, (int64_t)value_size(a->type));
    }
    /* Each height moves from a strip's last row to its first. */
    for (int32_t end = count; end > 0;) {
        uint8_t height = notes[end - 1].height;
        notes[end -= height].height = height;
    }
}

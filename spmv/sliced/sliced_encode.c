/* Groups rows into slices, chooses each slice's codings, and writes the streams. */
#include <math.h>
#include <string.h>

#include "core/inline.h"
#include "core/numeric.h"
#include "spmv/sliced/sliced.h"

/* A row leaves its slice if it has LONG_ROW entries and the slice would be a fifth padding. */
enum { LONG_ROW = 32, MAX_PADDING_SHARE = 5 };
enum { CLEARED_ROWS = 2 * LANES }; /* fewer empty rows cost less than clearing a window */

/* A slice's entries: lane l has length[l] of them, from first[l], stride apart. Lengths descend. */
struct lane_entries {
    int64_t first[LANES];
    int32_t length[LANES];
    int64_t stride;
};

static int64_t entry_at(const struct lane_entries *e, int lane, int32_t slot) {
    return e->first[lane] + slot * e->stride;
}

/* Padding repeats the first lane's entry, which is in range and already on its way to the cache. */
static inline int64_t entry_or_padding(const struct lane_entries *e, int lane, int32_t slot) {
    return entry_at(e, lane & -(slot < e->length[lane]), slot); /* a branch would be mispredicted */
}

/* Stable, longest first: a counting sort, and insertion among the rows in its last bucket. */
static void sort_window(const struct csr *a, int32_t first, int count, uint8_t *order) {
    enum { BUCKETS = 128 };
    int start[BUCKETS + 1] = {0};
    for (int i = 0; i < count; i++)
        start[BUCKETS - min64(csr_row_length(a, first + i), BUCKETS - 1)]++;
    for (int b = 0; b < BUCKETS; b++) start[b + 1] += start[b];
    for (int i = 0; i < count; i++) {
        int32_t length = csr_row_length(a, first + i);
        int bucket = BUCKETS - 1 - (int)min64(length, BUCKETS - 1), at = start[bucket]++;
        for (; bucket == 0 && at > 0 && csr_row_length(a, first + order[at - 1]) < length; at--)
            order[at] = order[at - 1];
        order[at] = (uint8_t)i;
    }
}

/* Takes the next rows of a sorted window, of which `left` remain. */
static struct slice group_rows(const struct csr *a, int32_t window_row, const uint8_t *order,
                               int left, struct lane_entries *e) {
    struct slice slice = {.window_row = window_row, .row_count = min64(left, LANES)};
    *e = (struct lane_entries){.stride = 1};
    int64_t total = 0;
    bool adjacent = left >= LANES;
    for (int lane = 0; lane < slice.row_count; lane++) {
        slice.rows[lane] = order[lane];
        e->first[lane] = a->offsets[window_row + order[lane]];
        total += e->length[lane] = csr_row_length(a, window_row + order[lane]);
        adjacent &= order[lane] == order[0] + lane;
    }
    for (int lane = slice.row_count; lane < LANES; lane++) slice.rows[lane] = order[0];
    slice.shape = adjacent ? SHAPE_ADJACENT : SHAPE_SCATTERED;

    int64_t longest = e->length[0], padded = LANES * longest;
    if ((longest >= LONG_ROW && (padded - total) * MAX_PADDING_SHARE > padded) ||
        longest - e->length[LANES - 1] > UINT16_MAX) {
        slice.shape = SHAPE_LONG_ROW;
        slice.row_count = 1;
        e->stride = LANES;
        for (int lane = 0; lane < LANES; lane++) {
            e->first[lane] = e->first[0] + lane;
            e->length[lane] = (int32_t)divide_up(longest - lane, LANES);
        }
    }
    slice.full_slots = e->length[LANES - 1];
    slice.ragged_slots = (uint16_t)(e->length[0] - slice.full_slots);
    return slice;
}

static enum index_coding choose_index_coding(const struct csr *a, const struct lane_entries *e,
                                             struct slice *slice) {
    int32_t gaps = slice->ragged_slots;
    for (int32_t slot = 0; !gaps && slot < slice->full_slots; slot++)
        for (int lane = 1; lane < LANES; lane++)
            gaps |= (a->indices[entry_at(e, lane, slot)] - lane) ^ a->indices[entry_at(e, 0, slot)];
    if (!gaps) return INDEX_RUN;
    int64_t low = INT32_MAX, high = 0;
    for (int32_t slot = 0; slot < e->length[0]; slot++) {
        for (int lane = 0; lane < LANES; lane++) {
            int32_t column = a->indices[slot < slice->full_slots ? entry_at(e, lane, slot)
                                                                 : entry_or_padding(e, lane, slot)];
            low = min64(low, column);
            high = max64(high, column);
        }
        if (high - low > UINT16_MAX) return INDEX_FAR;
    }
    slice->first_column = (int32_t)low;
    return INDEX_NEAR;
}

static bool is_uniform(const struct csr *a, const struct lane_entries *e) {
    for (int lane = 1; lane < LANES; lane++) {
        for (int32_t slot = 0; slot < e->length[lane]; slot++) {
            double value = csr_value(a, entry_at(e, lane, slot));
            double shared = csr_value(a, entry_at(e, 0, slot));
            if (value != shared || !signbit(value) != !signbit(shared)) return false;
        }
    }
    return true;
}

static bool is_narrow(const struct csr *a, const struct lane_entries *e) {
    for (int lane = 0; lane < LANES; lane++)
        for (int32_t slot = 0; slot < e->length[lane]; slot++)
            if (!is_exact_float(csr_value(a, entry_at(e, lane, slot)))) return false;
    return true;
}

static enum value_coding choose_value_coding(const struct codec *codec,
                                             const struct lane_entries *e) {
    const struct csr *a = codec->a;
    if (codec->verbatim) return VALUE_FULL;
    if (is_uniform(a, e)) return VALUE_UNIFORM;
    if (codec->coding == CODING_DICTIONARY) return VALUE_LISTED;
    if (codec->coding == CODING_HALF) return VALUE_HALF;
    return a->type == LARTUNE_F64 && is_narrow(a, e) ? VALUE_NARROW : VALUE_FULL;
}

static inline void write_indices(const int32_t *columns, const int64_t *entries,
                                 int32_t first_column, enum index_coding coding, char *slot) {
    if (coding == INDEX_NEAR)
        for (int lane = 0; lane < LANES; lane++)
            ((uint16_t *)slot)[lane] = (uint16_t)(columns[entries[lane]] - first_column);
    else if (coding == INDEX_FAR)
        for (int lane = 0; lane < LANES; lane++) ((int32_t *)slot)[lane] = columns[entries[lane]];
    else
        *(int32_t *)slot = columns[entries[0]];
}

static inline void write_values(const struct codec *codec, const struct csr *a,
                                const int64_t *entries, enum value_coding coding, char *slot) {
    if (coding == VALUE_FULL && a->type == LARTUNE_F64)
        for (int lane = 0; lane < LANES; lane++)
            ((double *)slot)[lane] = ((const double *)a->values)[entries[lane]];
    else if (coding == VALUE_UNIFORM)
        value_set(slot, a->type, 0, csr_value(a, entries[0]));
    else if (coding >= VALUE_LISTED)
        for (int lane = 0; lane < LANES; lane++)
            codec_write(codec, slot, lane, codec_value(codec, entries[lane]));
    else
        for (int lane = 0; lane < LANES; lane++)
            ((float *)slot)[lane] = (float)csr_value(a, entries[lane]);
}

static void write_slots(const struct codec *codec, const struct lane_entries *e,
                        const struct slice *slice, enum index_coding index_coding,
                        enum value_coding value_coding, char *indices, char *values) {
    const struct csr a = *codec->a;
    for (int32_t slot = 0; slot < e->length[0]; slot++) {
        int64_t entries[LANES];
        if (slot < slice->full_slots) {
            for (int lane = 0; lane < LANES; lane++) entries[lane] = entry_at(e, lane, slot);
        } else {
            int32_t active = 0;
            for (int lane = 0; lane < LANES; lane++) {
                entries[lane] = entry_or_padding(e, lane, slot);
                active += slot < e->length[lane];
            }
            memcpy(indices, &active, sizeof active);
            indices += sizeof active;
        }
        write_indices(a.indices, entries, slice->first_column, index_coding, indices);
        write_values(codec, &a, entries, value_coding, values);
        indices += index_slot_bytes(index_coding);
        values += value_slot_bytes(value_coding, value_size(a.type));
    }
}

/* The window's rows are read in no order, so the hardware would not see them coming. GCC drops a
 * call that only prefetches. */
ALWAYS_INLINE void prefetch_share(const struct csr *a, int64_t first, int64_t last) {
    enum { MOST_ENTRIES = 1024, LINE_DOUBLES = 8 };
    last = min64(last, first + MOST_ENTRIES);
    for (int64_t k = first; k < last; k += LINE_DOUBLES) {
        __builtin_prefetch(a->indices + k);
        __builtin_prefetch((const char *)a->values + k * value_size(a->type));
    }
}

/* A slice of long rows is at most a fifth padding. The others are sorted, so each one's longest row
 * is no longer than the shortest before it. */
struct slice_cursor sliced_most(const struct csr *a, int parts) {
    int64_t slots = divide_up(a->nnz * MAX_PADDING_SHARE, (MAX_PADDING_SHARE - 1L) * LANES) +
                    (a->rows / WINDOW + parts) * (int64_t)LONG_ROW;
    return (struct slice_cursor){
        .slice = a->rows,
        .index = slots * (index_slot_bytes(INDEX_FAR) + (int64_t)sizeof(int32_t)),
        .value = slots * value_slot_bytes(VALUE_FULL, value_size(a->type))};
}

/* Returns how many rows of the sorted window still need slices. */
static int clear_empty_rows(const struct csr *a, int32_t window_row, const uint8_t *order,
                            int count, const struct sliced_state *s, struct slice_cursor *cursor) {
    int filled = count;
    while (filled > 0 && csr_row_length(a, window_row + order[filled - 1]) == 0) filled--;
    if (count - filled < CLEARED_ROWS) return count;
    if (s) s->slices[cursor->slice] = (struct slice){window_row, count, .shape = SHAPE_CLEARING};
    cursor->slice++;
    return filled;
}

void sliced_encode(const struct codec *codec, int32_t first, int32_t last,
                   const struct sliced_state *s, struct slice_cursor *cursor) {
    const struct csr *a = codec->a;
    for (int64_t window = first; window < last; window += WINDOW) {
        uint8_t order[WINDOW] = {0};
        int count = (int)min64(WINDOW, last - window);
        if (count < CLEARED_ROWS || a->offsets[window + count] > a->offsets[window])
            sort_window(a, (int32_t)window, count, order);
        count = clear_empty_rows(a, (int32_t)window, order, count, s, cursor);
        for (int taken = 0; taken < count;) {
            struct lane_entries e;
            struct slice slice = group_rows(a, (int32_t)window, order + taken, count - taken, &e);
            int64_t ahead = window + WINDOW + taken;
            if (s && ahead + LANES <= last)
                prefetch_share(a, a->offsets[ahead], a->offsets[ahead + slice.row_count]);
            enum index_coding index_coding = choose_index_coding(a, &e, &slice);
            enum value_coding value_coding = choose_value_coding(codec, &e);
            slice.coding = SLICE_CODING(index_coding, value_coding);
            if (s) {
                s->slices[cursor->slice] = slice;
                write_slots(codec, &e, &slice, index_coding, value_coding,
                            s->indices + cursor->index, s->values + cursor->value);
            }
            cursor->slice++;
            cursor->gather += index_coding == INDEX_RUN ? 0 : e.length[0];
            cursor->index += e.length[0] * index_slot_bytes(index_coding) +
                             slice.ragged_slots * (int64_t)sizeof(int32_t);
            cursor->value += e.length[0] * value_slot_bytes(value_coding, value_size(a->type));
            taken += slice.row_count;
        }
    }
}

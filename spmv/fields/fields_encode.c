/* Finds the runs of nodes, sorts their slots by kind, and writes the streams in one pass. */
#include <string.h>

#include "core/inline.h"
#include "core/numeric.h"
#include "spmv/fields/fields.h"

enum { MOST_SLOTS = 2048, MOST_STRETCHES = 64, SLOTS_AT_ONCE = 256, PREFETCH_BYTES = 4096 };

struct run {
    int32_t row, side, nodes, slot_count;
    const int32_t *columns; /* slot_count, the first node's */
    const char *values;     /* slot_count for each node */
    int stretch_count;
    struct stretch stretches[MOST_STRETCHES];
    uint8_t stretch_of[MOST_SLOTS], kinds[MOST_SLOTS];
};

/* Whether `count` rows from this one each follow the row `side` before them. */
ALWAYS_INLINE bool rows_follow(const struct csr *a, int32_t row, int count, int side) {
    const int64_t *offsets = a->offsets + row, shift = offsets[0] - offsets[-side];
    int64_t unequal = 0;
    for (int r = 1; r <= count; r++) unequal |= (offsets[r] - offsets[r - side]) ^ shift;
    if (unequal) return false;
    int32_t differences = 0;
    for (int64_t k = offsets[0], end = offsets[count]; k < end; k++)
        differences |= (a->indices[k] - a->indices[k - shift]) ^ side;
    return differences == 0;
}

bool row_follows(const struct csr *a, int32_t row, int side) {
    return rows_follow(a, row, 1, side);
}

/* Each slot joins a stretch that it overlaps, or opens one. False if the planes cannot hold them.
 */
static bool find_stretches(struct run *run) {
    int64_t reach = (run->nodes - 1) * run->side + 1, planes_length = 0;
    run->stretch_count = 0;
    for (int slot = 0, at = 0; slot < run->slot_count; slot++) {
        int64_t column = run->columns[slot];
        int tried = 0;
        for (; tried < run->stretch_count; tried++, at = at + 1 < run->stretch_count ? at + 1 : 0)
            if (column + reach > run->stretches[at].first &&
                column - run->stretches[at].first < run->stretches[at].length)
                break;
        if (tried == MOST_STRETCHES) return false;
        if (tried == run->stretch_count)
            run->stretches[at = run->stretch_count++] = (struct stretch){(int32_t)column, 0};
        struct stretch *stretch = &run->stretches[at];
        int64_t end = max64(stretch->first + stretch->length, column + reach);
        stretch->first = (int32_t)min64(stretch->first, column);
        stretch->length = (int32_t)(end - stretch->first);
        run->stretch_of[slot] = (uint8_t)at;
    }
    for (int i = 0; i < run->stretch_count; i++)
        planes_length += (int64_t)plane_length(run->stretches[i], run->side) * run->side;
    return planes_length <= FIELDS_PLANES_LENGTH;
}

/* Sets at least the run's nodes, which are 1 if no whole node is left. */
static bool find_run(const struct csr *a, int32_t row, int32_t last, int side, struct run *run) {
    int64_t most = min64((last - row) / side, FIELDS_LONGEST_RUN);
    run->nodes = 1;
    while (run->nodes < most && rows_follow(a, row + run->nodes * side, side, side)) run->nodes++;
    if (run->nodes < LANES || a->offsets[row + side] - a->offsets[row] > MOST_SLOTS) return false;
    run->row = row;
    run->side = side;
    run->slot_count = (int32_t)(a->offsets[row + side] - a->offsets[row]);
    run->columns = a->indices + a->offsets[row];
    run->values = (const char *)a->values + a->offsets[row] * value_size(a->type);
    return find_stretches(run);
}

ALWAYS_INLINE uint64_t bits_at(const char *values, int64_t k, int64_t size) {
    uint64_t bits = 0;
    memcpy(&bits, values + k * size, size);
    return bits;
}

ALWAYS_INLINE void find_kinds(struct run *run, int64_t size) {
    const uint64_t sign = 1ULL << (8 * size - 1);
    for (int64_t first = 0; first < run->slot_count; first += SLOTS_AT_ONCE) {
        int64_t count = min64(SLOTS_AT_ONCE, run->slot_count - first);
        const char *top = run->values + first * size;
        uint64_t changes[SLOTS_AT_ONCE];
        memset(changes, 0, count * sizeof *changes);
        for (int64_t node = 1; node < run->nodes; node++) {
            const char *values = top + node * run->slot_count * size;
            for (int64_t byte = 0; byte < count * size; byte += 64)
                __builtin_prefetch((const void *)((uintptr_t)values + byte + PREFETCH_BYTES));
            for (int64_t k = 0; k < count; k++)
                changes[k] |= bits_at(values, k, size) ^ bits_at(top, k, size);
        }
        for (int64_t k = 0; k < count; k++)
            run->kinds[first + k] = ((changes[k] | bits_at(top, k, size)) & ~sign) == 0 ? SLOT_ZERO
                                    : changes[k] ? SLOT_VARYING
                                                 : SLOT_CONSTANT;
    }
}

static void write_words(const struct csr *a, const struct run *run, int32_t *words) {
    const int side = run->side;
    int32_t starts[MOST_STRETCHES], lengths[MOST_STRETCHES];
    *words++ = run->nodes;
    *words++ = run->stretch_count;
    int32_t *counts = words;
    words += (int64_t)SLOT_KINDS * side;
    for (int i = 0, start = 0; i < run->stretch_count; start += side * lengths[i++]) {
        *words++ = run->stretches[i].first;
        *words++ = run->stretches[i].length;
        starts[i] = start;
        lengths[i] = plane_length(run->stretches[i], side);
    }
    for (int kind = 0; kind < SLOT_KINDS; kind++) {
        for (int r = 0, slot = 0; r < side; r++) {
            const int32_t *row_start = words;
            for (int end = slot + csr_row_length(a, run->row + r); slot < end; slot++) {
                if (run->kinds[slot] != kind) continue;
                int i = run->stretch_of[slot],
                    element = run->columns[slot] - run->stretches[i].first;
                *words++ = starts[i] + element % side * lengths[i] + element / side;
            }
            *counts++ = (int32_t)(words - row_start);
        }
    }
}

ALWAYS_INLINE void write_values(const struct run *run, char *values, int64_t size) {
    const int64_t stride = run->slot_count * size;
    uint16_t varying[MOST_SLOTS];
    int count = 0;
    for (int slot = 0; slot < run->slot_count; slot++) {
        if (run->kinds[slot] == SLOT_VARYING) varying[count++] = (uint16_t)slot;
        if (run->kinds[slot] != SLOT_CONSTANT) continue;
        memcpy(values, run->values + slot * size, size);
        values += size;
    }
    for (int group = 0; group * LANES < run->nodes; group++) {
        const char *from = run->values + group_start(run->nodes, group) * stride;
        for (int i = 0; i < count; i++)
            for (int64_t lane = 0; lane < LANES; lane++, values += size)
                memcpy(values, from + lane * stride + varying[i] * size, size);
    }
}

ALWAYS_INLINE void encode_run(const struct csr *a, const struct fields_state *s, struct run *run,
                              struct fields_tally *tally, int64_t size) {
    int64_t counts[SLOT_KINDS] = {0};
    find_kinds(run, size);
    for (int slot = 0; slot < run->slot_count; slot++) counts[run->kinds[slot]]++;
    if (s->words) write_words(a, run, s->words + tally->at.word);
    if (s->words) write_values(run, (char *)s->values + tally->at.value * size, size);
    tally->at.word += 2 + SLOT_KINDS * run->side + 2 * run->stretch_count + run->slot_count;
    tally->at.value +=
        counts[SLOT_CONSTANT] + counts[SLOT_VARYING] * divide_up(run->nodes, LANES) * LANES;
    tally->in_runs += (int64_t)run->slot_count * run->nodes;
    tally->zeros += counts[SLOT_ZERO] * run->nodes;
}

static void encode_plain_row(const struct csr *a, const struct fields_state *s, int32_t row,
                             struct fields_cursor *at) {
    int64_t size = (int64_t)value_size(a->type), first = a->offsets[row];
    int32_t length = csr_row_length(a, row);
    if (s->words) {
        s->words[at->word] = ~length;
        memcpy(s->words + at->word + 1, a->indices + first, length * sizeof *a->indices);
        memcpy((char *)s->values + at->value * size, (const char *)a->values + first * size,
               length * size);
    }
    at->word += 1L + length;
    at->value += length;
}

void fields_encode(const struct csr *a, const struct fields_state *s, int32_t first, int32_t last,
                   struct fields_tally *tally) {
    struct run run;
    while (first < last) {
        bool is_run = find_run(a, first, last, s->side, &run);
        int32_t end = (int32_t)min64(last, (int64_t)first + (int64_t)run.nodes * s->side);
        if (!is_run)
            for (int32_t row = first; row < end; row++) encode_plain_row(a, s, row, &tally->at);
        else if (a->type == LARTUNE_F64)
            encode_run(a, s, &run, tally, sizeof(double));
        else
            encode_run(a, s, &run, tally, sizeof(float));
        first = end;
    }
}

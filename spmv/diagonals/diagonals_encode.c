/* Gives each piece a slot: one that is equal, two that mirror it, or else a new one. */
#include "spmv/diagonals/diagonals_encode.h"

#include <string.h>

#include "core/numeric.h"

static size_t slot_bytes(const struct diagonals_encoder *e) {
    return LANES * codec_size(e->codec);
}

/* A mirrored piece's loads reach into the slots on either side, so both ends have a spare one. */
bool diagonals_encoder_open(struct diagonals_encoder *e, int64_t entries, int64_t groups,
                            struct pool *streams, struct pool *scratch) {
    int64_t pieces = entries / e->cutting.least;
    size_t piece_bytes =
        pieces * sizeof(struct mirrored_piece) + groups * sizeof(struct piece_group);
    e->room = piece_bytes + (pieces + 2) * slot_bytes(e);
    e->part = (struct diagonals_part){.pieces = pool_take(streams, piece_bytes, 1),
                                      .slots = pool_take(streams, pieces + 2, slot_bytes(e)),
                                      .slot_count = 1};
    e->scratch = pool_take(scratch, 1, sizeof *e->scratch);
    e->finder.table = piece_table_new(scratch);
    if (streams->failed || scratch->failed) return false;
    memset(e->scratch->seen, 0, sizeof e->scratch->seen);
    return true;
}

size_t diagonals_encoder_spare(const struct diagonals_encoder *e) {
    return e->room - e->part.piece_bytes - e->part.slot_count * slot_bytes(e);
}

static char *slot_at(const struct diagonals_encoder *e, int64_t slot) {
    return e->part.slots + slot * slot_bytes(e);
}

static void write_slot(const struct codec *codec, const struct found_piece *piece, char *slot) {
    double values[LANES];
    for (int lane = 0; lane < LANES; lane++) values[lane] = -0.0;
    for (unsigned lanes = piece->lanes; lanes; lanes &= lanes - 1)
        values[__builtin_ctz(lanes)] = codec_value(codec, piece->entries[__builtin_ctz(lanes)]);
    if (codec->coding == CODING_DOUBLE)
        memcpy(slot, values, sizeof values);
    else if (codec->coding == CODING_FLOAT)
        for (int lane = 0; lane < LANES; lane++) ((float *)slot)[lane] = (float)values[lane];
    else
        for (int lane = 0; lane < LANES; lane++) codec_write(codec, slot, lane, values[lane]);
}

static uint64_t hash_of(const char *slot, size_t bytes) {
    uint64_t hash = 0, word = 0;
    for (size_t at = 0; at < bytes; at += sizeof word) {
        memcpy(&word, slot + at, sizeof word);
        hash = (hash << 23 | hash >> 41) + word;
    }
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
}

/* The slot of the diagonal piece at a column, in the group at `row`, or -1. `written` counts those
 * of the group in hand, which is at `own_row`. */
static int64_t slot_above(const struct diagonals_encoder *e, int64_t row, int64_t column,
                          int32_t own_row, int written) {
    const struct piece *pieces = e->scratch->diagonals;
    int count = written;
    if (row < own_row) {
        const char *group = e->part.pieces + e->group_starts[(row - e->first_row) / LANES];
        count = ((const struct piece_group *)group)->counts[PIECE_DIAGONAL];
        pieces = (const struct piece *)(group + sizeof(struct piece_group));
    }
    for (int i = 0; i < count; i++)
        if (pieces[i].column == column) return pieces[i].slot;
    return -1;
}

/* Whether two slots above the diagonal hold the values, gaps and all. If so it lists the piece. */
static bool mirror(const struct diagonals_encoder *e, int32_t row, int32_t column,
                   const char *values, struct piece_group *group) {
    if (!e->group_starts || column >= row || column < e->first_row) return false;
    int shift = column % LANES, written = group->counts[PIECE_DIAGONAL];
    size_t size = codec_size(e->codec), head = (LANES - shift) * size;
    int64_t first = slot_above(e, column - shift, row - shift, row, written);
    if (first < 0 || memcmp(values, slot_at(e, first) + shift * size, head) != 0) return false;
    int64_t second =
        shift ? slot_above(e, column - shift + LANES, (int64_t)row - shift + LANES, row, written)
              : first;
    if (second < 0 || memcmp(values + head, slot_at(e, second), shift * size) != 0) return false;
    e->scratch->mirrored[group->counts[PIECE_MIRRORED]++] =
        (struct mirrored_piece){column, {(uint32_t)first, (uint32_t)second}};
    return true;
}

static void place(struct diagonals_encoder *e, int32_t row, const struct found_piece *found,
                  int slope, struct piece_group *group) {
    char *values = slot_at(e, e->part.slot_count);
    write_slot(e->codec, found, values);
    uint64_t hash = hash_of(values, slot_bytes(e));
    struct seen_slot *seen = &e->scratch->seen[(hash >> 48) % SEEN_SLOTS];
    uint32_t tag = (uint32_t)(hash >> 16) | 1;
    if (seen->hash != tag || memcmp(values, slot_at(e, seen->slot), slot_bytes(e)) != 0) {
        if (slope && mirror(e, row, found->column, values, group)) return;
        *seen = (struct seen_slot){tag, (uint32_t)e->part.slot_count++};
    }
    struct piece piece = {found->column, seen->slot};
    if (slope)
        e->scratch->diagonals[group->counts[PIECE_DIAGONAL]++] = piece;
    else
        e->scratch->columns[group->counts[PIECE_COLUMN]++] = piece;
}

static void append(struct diagonals_part *part, const void *source, size_t count, size_t size) {
    memcpy(part->pieces + part->piece_bytes, source, count * size);
    part->piece_bytes += (int64_t)(count * size);
}

int diagonals_encode(struct diagonals_encoder *e, int32_t first, int32_t last, int64_t *left) {
    const struct encoder_scratch *s = e->scratch;
    struct piece_group group = {{0}};
    for (int32_t row = first; row < last; row++)
        left[row - first] = csr_row_length(e->codec->a, row);
    for (int pass = 0; pass < e->cutting.passes; pass++) {
        int slope = e->cutting.slopes[pass];
        int count = find_pieces(&e->finder, first, last, slope, e->cutting.least, left);
        while (count-- > 0) /* backwards, so that sorted rows give a piece before its mirror */
            place(e, first, &e->finder.table->found[count], slope, &group);
    }
    if (e->group_starts) e->group_starts[(first - e->first_row) / LANES] = e->part.piece_bytes;
    append(&e->part, &group, 1, sizeof group);
    append(&e->part, s->diagonals, group.counts[PIECE_DIAGONAL], sizeof *s->diagonals);
    append(&e->part, s->mirrored, group.counts[PIECE_MIRRORED], sizeof *s->mirrored);
    append(&e->part, s->columns, group.counts[PIECE_COLUMN], sizeof *s->columns);
    return group.counts[PIECE_DIAGONAL] + group.counts[PIECE_MIRRORED] + group.counts[PIECE_COLUMN];
}

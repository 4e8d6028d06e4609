/* Writes a strip: its head, and then each value where its column was placed. */
#include "spmv/strips/strips_build.h"

struct writer {
    const struct csr *a;
    const struct strips_part *part;
    struct strips_tally *tally;
    int64_t size; /* of a value */
};

static struct strip_bounds bounds_of(const struct strips_part *part, int32_t row, int height) {
    return (struct strip_bounds){part->is_symmetric ? part->first_row : row, row, row + height,
                                 part->is_symmetric ? part->last_row : row + height};
}

static struct strip_head head_of(const struct strip_layout *layout, int height) {
    return (struct strip_head){(int16_t)height, (int16_t)layout->span,
                               (int32_t)(whole_tiles(layout->mirrored) >> (layout->span - 1)),
                               (int32_t)(whole_tiles(layout->plain) >> (layout->span - 1))};
}

static int64_t cells_of(const struct strip_head *head) {
    return ((int64_t)head->mirrored + head->plain) * head->span * head->height;
}

static int64_t bytes_of(const struct strip_head *head, int64_t size) {
    return strip_head_bytes(head, size) + cells_of(head) * size;
}

static int32_t *indices_of(struct strip_head *strip) {
    return (int32_t *)(strip + 1);
}

/* Tallies a strip, and starts it as all padding. NULL if the part has no memory. */
ALWAYS_INLINE struct strip_head *add_strip(struct writer w, const struct strip_head *head) {
    int64_t start = w.tally->bytes, bytes = bytes_of(head, w.size);
    w.tally->bytes += bytes;
    w.tally->strips++;
    w.tally->indices += (int64_t)head->mirrored + head->plain;
    w.tally->cells += cells_of(head);
    w.tally->mirrored_cells += (int64_t)head->mirrored * head->span * head->height;
    return w.part->strips ? memcpy(memset(w.part->strips + start, 0, bytes), head, sizeof *head)
                          : NULL;
}

/* A mirrored tile's padding must stay in the part, so it repeats the first columns. */
static void pad_mirrored(struct strip_head *strip, int32_t used) {
    int32_t *indices = indices_of(strip);
    for (int32_t i = used; i < strip->mirrored; i++) indices[i] = indices[i - used];
}

ALWAYS_INLINE void put_value(char *cell, uint64_t bits, int64_t size) {
    memcpy(cell, &(uint64_t){bits ? bits : 1ULL << (8 * size - 1)}, size);
}

ALWAYS_INLINE void write_row(struct writer w, int32_t row) {
    const struct strip_bounds b = bounds_of(w.part, row, 1);
    const int64_t first = w.a->offsets[row], end = w.a->offsets[row + 1];
    const int32_t *columns = w.a->indices;
    int32_t mirrored = 0, kept = 0;
    for (int64_t k = first; k < end; k++) {
        mirrored += is_between(columns[k], b.mirrored, b.first);
        kept += !is_between(columns[k], b.last, b.paired);
    }
    const struct strip_head head = {1, 1, (int32_t)whole_tiles(mirrored),
                                    (int32_t)whole_tiles(kept - mirrored)};
    struct strip_head *strip = add_strip(w, &head);
    if (!strip) return;
    char *cells = (char *)strip + strip_head_bytes(&head, w.size);
    for (int64_t k = first, next_mirrored = 0, next_plain = head.mirrored; k < end; k++) {
        if (is_between(columns[k], b.last, b.paired)) continue;
        int64_t place = is_between(columns[k], b.mirrored, row) ? next_mirrored++ : next_plain++;
        indices_of(strip)[place] = columns[k];
        put_value(cells + place * w.size, bits_at(w.a->values, k, w.size), w.size);
    }
    pad_mirrored(strip, mirrored);
}

/* Fails if repeated columns, or the tiles' padding, make the strip too large. */
ALWAYS_INLINE bool write_rows(struct writer w, int32_t row, const struct row_note *notes,
                              struct strips_scratch *scratch) {
    const int height = notes->height;
    const struct strip_bounds b = bounds_of(w.part, row, height);
    const struct strip_layout layout = strips_lay_out(w.a, b, notes, scratch);
    const struct strip_head head = head_of(&layout, height);
    const int64_t *offsets = w.a->offsets + row;
    if (bytes_of(&head, w.size) >
        most_strip_bytes(offsets[height] - offsets[0], w.size) + (int64_t)height * ROW_ROOM)
        return false;
    struct strip_head *strip = add_strip(w, &head);
    if (!strip) return true;
    const uint32_t shift = layout.span - 1, first_plain = whole_tiles(layout.mirrored);
    int32_t *places = layout.places;
    for (int32_t n = 1; n <= layout.width; n++) {
        int32_t column = scratch->columns[n];
        uint32_t place = places[n] + (is_between(column, b.mirrored, row) ? 0 : first_plain);
        indices_of(strip)[place >> shift] = column - (int32_t)(place & shift);
        places[n] = (int32_t)(place / TILE_WIDTH * TILE_WIDTH * height + place % TILE_WIDTH);
    }
    pad_mirrored(strip, layout.mirrored >> shift);
    places[0] = (int32_t)cells_of(&head); /* past the strip's end */
    char *cells = (char *)strip + strip_head_bytes(&head, w.size);
    for (int r = 0; r < height; r++, cells += TILE_WIDTH * w.size) {
        const char *values = (const char *)w.a->values + offsets[r] * w.size;
        const uint16_t *numbers = layout.row_numbers[r];
        for (int64_t k = 0, length = offsets[r + 1] - offsets[r]; k < length; k++)
            put_value(cells + places[numbers[k]] * w.size, bits_at(values, k, w.size), w.size);
    }
    return true;
}

ALWAYS_INLINE void write_strip(struct writer w, int32_t row, const struct row_note *notes,
                               struct strips_scratch *scratch) {
    if (notes->height > 1 && write_rows(w, row, notes, scratch)) return;
    for (int r = 0; r < notes->height; r++) write_row(w, row + r);
}

void strips_write(const struct csr *a, const struct strips_part *part, int32_t row,
                  const struct row_note *notes, struct strips_scratch *scratch,
                  struct strips_tally *tally) {
    if (a->type == LARTUNE_F64)
        write_strip((struct writer){a, part, tally, sizeof(double)}, row, notes, scratch);
    else
        write_strip((struct writer){a, part, tally, sizeof(float)}, row, notes, scratch);
}

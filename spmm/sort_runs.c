#include "spmm/sort_runs.h"

#include <string.h>

#include "core/numeric.h"

enum {
    LONG_RUN = 48, /* one wrong guess costs such a run little, so they count as equal */
    ROWS_PER_CHANGE = 4,
};

struct unsorted_run {
    int64_t first;
    int32_t length, place;
};

bool last_pass_wants_sorting(const struct csr *a, const struct kernel_setup *setup) {
    if (setup->live || spmm_width(setup) * value_size(a->type) > MOST_SORTED_ROW_BYTES)
        return false;
    int64_t changes = 0, before = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        int64_t length = min64(csr_row_length(a, row_in_order(setup->row_order, i)), LONG_RUN);
        changes += length != before;
        before = length;
    }
    return ROWS_PER_CHANGE * changes > a->rows;
}

static bool make_room(struct run_sorter *sorter, int64_t entries, size_t value_bytes) {
    if (entries < sorter->room) return true;
    pool_release(&sorter->pool);
    sorter->room = 2 * entries + 1;
    sorter->indices = pool_take(&sorter->pool, sorter->room, sizeof *sorter->indices);
    sorter->values = pool_take(&sorter->pool, sorter->room, value_bytes);
    sorter->runs = pool_take(&sorter->pool, MAX_BAND_ROWS, sizeof *sorter->runs);
    if (sorter->pool.failed) sorter->room = 0;
    return !sorter->pool.failed;
}

static bool starts_group(const struct unsorted_run *runs, int32_t left) {
    for (int i = 1; i < GROUP_RUNS; i++)
        if (i >= left || runs[i].length != runs->length) return false;
    return true;
}

/* Its entries go `step` apart, from `at` on. */
static void put_run(const struct run_sorter *sorter, const struct bands_state *s,
                    struct unsorted_run run, struct cursor at, int64_t step) {
    for (int64_t k = 0; k < run.length; k++) {
        s->streams.indices[at.index + k * step] = sorter->indices[run.first + k];
        char *to = (char *)s->streams.values + (at.value + k * step) * s->value_bytes;
        const char *from = sorter->values + (run.first + k) * s->value_bytes;
        s->value_bytes == sizeof(double) ? memcpy(to, from, sizeof(double))
                                         : memcpy(to, from, sizeof(float));
    }
}

/* A stable counting sort. Without `places` it only forms the groups. It moves *at past the runs. */
static void sort_list(struct run_sorter *sorter, const struct bands_state *s, struct cursor *at,
                      int32_t count, int32_t *lengths, int32_t *places) {
    const size_t size = s->value_bytes;
    int32_t next[LONG_RUN + 2] = {0};
    int64_t entries = 0;
    for (int32_t i = 0; i < count; i++) next[min64(lengths[i], LONG_RUN) + 1]++;
    for (int length = 1; length <= LONG_RUN; length++) next[length] += next[length - 1];
    for (int32_t i = 0; i < count; entries += lengths[i++])
        sorter->runs[places ? next[min64(lengths[i], LONG_RUN)]++ : i] =
            (struct unsorted_run){entries, lengths[i], places ? places[i] : i};
    memcpy(sorter->indices, s->streams.indices + at->index, entries * sizeof *sorter->indices);
    memcpy(sorter->values, (char *)s->streams.values + at->value * size, entries * size);
    for (int32_t i = 0, together = 0; i < count; i += together) {
        const struct unsorted_run *runs = sorter->runs + i;
        together = s->has_groups && starts_group(runs, count - i) ? GROUP_RUNS : 1;
        for (int c = 0; c < together; c++) {
            lengths[i + c] = together > 1 && c == 0 ? ~runs->length : runs->length;
            if (places) places[i + c] = runs[c].place;
            put_run(sorter, s, runs[c], (struct cursor){at->index + c, at->value + c, 0, 0},
                    together);
        }
        at->index += (int64_t)together * runs->length;
        at->value += (int64_t)together * runs->length;
    }
}

static void sort_last_pass(struct run_sorter *sorter, const struct bands_state *s,
                           const struct band *band, struct cursor at) {
    int32_t rows = rows_in(band);
    int32_t *places = s->streams.places + band->first_row;
    for (int32_t i = 0; i < rows; i++) places[i] = i;
    sort_list(sorter, s, &at, rows, s->streams.lengths + band->first_row, places);
    if (!s->y_rows || s->layout != LARTUNE_ROW_MAJOR) return;
    int32_t *y_rows = s->y_rows + band->first_row;
    for (int32_t i = 0; i < rows; i++) sorter->runs[i].place = y_rows[places[i]];
    for (int32_t i = 0; i < rows; i++) y_rows[i] = sorter->runs[i].place;
}

bool sort_runs(struct run_sorter *sorter, const struct bands_state *s, const struct band *band) {
    const struct streams *streams = &s->streams;
    struct cursor at = band->start;
    if (!streams->places && !s->has_groups && at.run == band[1].start.run) return true;
    if (!make_room(sorter, band[1].start.index - at.index, s->value_bytes)) return false;
    for (; at.segment < band[1].start.segment; at.segment++) {
        struct segment segment = streams->segments[at.segment];
        if (segment.height > 1) {
            at.index += segment.count;
            at.value += (int64_t)segment.count * segment.height;
        } else {
            sort_list(sorter, s, &at, segment.count, streams->run_lengths + at.run,
                      streams->run_places + at.run);
            at.run += segment.count;
        }
    }
    if (streams->places)
        sort_last_pass(sorter, s, band, at);
    else if (s->has_groups)
        sort_list(sorter, s, &at, rows_in(band), streams->lengths + band->first_row, NULL);
    return true;
}

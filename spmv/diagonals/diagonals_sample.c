#include "spmv/diagonals/diagonals_sample.h"

#include <math.h>
#include <string.h>

#include "kernel/cache.h"

/* A stretch is whole groups, of about STRETCH_STEPS steps. */
enum { FEWEST_STRETCHES = 8, STRETCHES = 48, STRETCH_STEPS = 256, MOST_STRETCH_ENTRIES = 1 << 15 };
enum { READINGS = 6 }; /* how often a sampled step is read */
/* The fewest entries in a piece. From memory, its bytes decide. */
enum { LEAST_CACHED = 5, LEAST_STREAMED = 6 };
/* In the time of a gathered entry: a piece, and each entry's share of a second pass. */
static const double PIECE_COST = 3.6, PASS_COST = 0.02;

struct sample {
    const struct csr *a;
    struct stretch {
        int32_t first, last;
        double weight; /* 1 / its steps, since a longer one was likelier to be drawn */
    } stretches[STRETCHES];
    int count;
    int64_t entries, groups;
    double drawn, weighted_entries; /* with the stretches that were too long to be read */
    uint8_t *taken;                 /* MOST_STRETCH_ENTRIES */
    struct piece_table *table;
};

static void draw_sample(const struct csr *a, const struct kernel_setup *setup, struct sample *s) {
    int64_t each = READINGS * max64(STRETCH_STEPS, steps_in_rows(a, LANES));
    int64_t afforded = max64(FEWEST_STRETCHES, csr_steps(a) / each / 4);
    int64_t count = sample_count(setup, min64(afforded, STRETCHES), each);
    int32_t done = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t step = csr_steps(a) * (2 * i + 1) / (2 * count);
        int32_t row = csr_row_at_step(a, step);
        int32_t first = (int32_t)max64(done, row - row % LANES), last = first;
        while (last < a->rows &&
               a->offsets[last] - a->offsets[first] + last - first < STRETCH_STEPS)
            last = (int32_t)min64((int64_t)last + LANES, a->rows);
        int64_t entries = a->offsets[last] - a->offsets[first];
        if (last == first) break;
        double weight = 1 / (double)(entries + last - first);
        done = last;
        s->drawn++;
        s->weighted_entries += weight * (double)entries;
        if (entries > MOST_STRETCH_ENTRIES) continue;
        s->entries += entries;
        s->groups += divide_up(last - first, LANES);
        s->stretches[s->count++] = (struct stretch){first, last, weight};
    }
}

static struct piece_finder fresh_finder(const struct sample *s, struct stretch stretch) {
    const int64_t *offsets = s->a->offsets;
    memset(s->taken, 0, offsets[stretch.last] - offsets[stretch.first]);
    return (struct piece_finder){s->a, s->taken, offsets[stretch.first], s->table};
}

static int32_t group_end(int64_t first, struct stretch stretch) {
    return (int32_t)min64(first + LANES, stretch.last);
}

/* Adds what each pass saves, in gathered entries. */
static void add_savings(const struct sample *s, struct cutting cutting, double *savings) {
    for (int i = 0; i < s->count; i++) {
        struct stretch stretch = s->stretches[i];
        struct piece_finder finder = fresh_finder(s, stretch);
        for (int64_t row = stretch.first; row < stretch.last; row += LANES) {
            for (int pass = 0; pass < cutting.passes; pass++) {
                int64_t left[LANES] = {0};
                double cost =
                    PIECE_COST * find_pieces(&finder, (int32_t)row, group_end(row, stretch),
                                             cutting.slopes[pass], cutting.least, left);
                for (int lane = 0; lane < LANES; lane++) cost += (double)left[lane];
                savings[pass] -= stretch.weight * cost;
            }
        }
    }
}

static struct cutting choose_cutting(const struct sample *s, int least) {
    struct cutting best = {1, {1}, least};
    double most = 0, pass_cost = PASS_COST * s->weighted_entries;
    for (int slope = 1; slope >= 0; slope--) {
        struct cutting cutting = {MAX_PASSES, {slope, !slope}, least};
        double savings[MAX_PASSES] = {0};
        add_savings(s, cutting, savings);
        double saved = savings[0] + fmax(savings[1] - pass_cost, 0);
        cutting.passes -= savings[1] <= pass_cost;
        if (saved > most) best = cutting, most = saved;
    }
    return best;
}

/* The share of a stretch's first row, of what is in pieces, that is below its twin in one part. */
static double share_paired(const struct piece_finder *f, int32_t row, int parts) {
    const struct csr *a = f->a;
    int64_t part = (a->offsets[row] + row) * parts / csr_steps(a), taken = 0, paired = 0;
    int32_t part_row = csr_row_at_step(a, csr_steps(a) * part / parts);
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
        if (!f->taken[k - f->first_entry]) continue;
        taken++;
        paired +=
            a->indices[k] < row && a->indices[k] >= part_row && csr_find_mirror(a, row, k) >= 0;
    }
    return ratio((double)paired, (double)taken);
}

/* New slots are counted in the later half, when most of those that repeat have been seen. */
static bool encode_sample(const struct sample *s, int parts, struct diagonals_choice *c) {
    SCOPED_POOL(scratch);
    struct diagonals_encoder e = {.codec = &c->codec, .cutting = c->cutting};
    if (!diagonals_encoder_open(&e, s->entries, s->groups, &scratch, &scratch)) return false;
    double pieces = 0, taken = 0, paired = 0, late_pieces = 0, late_slots = 0;
    for (int i = 0; i < s->count; i++) {
        struct stretch stretch = s->stretches[i];
        e.finder = fresh_finder(s, stretch);
        int64_t in_pieces = s->a->offsets[stretch.last] - s->a->offsets[stretch.first];
        int64_t found = 0, slots_before = e.part.slot_count;
        for (int64_t row = stretch.first; row < stretch.last; row += LANES) {
            int64_t left[LANES] = {0};
            found += diagonals_encode(&e, (int32_t)row, group_end(row, stretch), left);
            for (int lane = 0; lane < LANES; lane++) in_pieces -= left[lane];
        }
        pieces += stretch.weight * (double)found;
        taken += stretch.weight * (double)in_pieces;
        paired +=
            stretch.weight * (double)in_pieces * share_paired(&e.finder, stretch.first, parts);
        if (i < s->count / 2) continue;
        late_pieces += stretch.weight * (double)found;
        late_slots += stretch.weight * (double)(e.part.slot_count - slots_before);
    }
    c->pieces = pieces * ratio((double)csr_steps(s->a), s->drawn);
    c->taken = ratio(taken, s->weighted_entries);
    c->own = ratio(late_slots, late_pieces);
    c->mirrored = c->mirrors ? c->own * ratio(paired, taken) : 0;
    c->own -= c->mirrored;
    return true;
}

bool diagonals_choose(const struct csr *a, const struct kernel_setup *setup, bool is_guess,
                      struct diagonals_choice *c) {
    SCOPED_POOL(scratch);
    struct sample s = {.a = a,
                       .taken = pool_take(&scratch, MOST_STRETCH_ENTRIES, 1),
                       .table = piece_table_new(&scratch)};
    if (scratch.failed) return false;
    draw_sample(a, setup, &s);
    int parts = diagonals_split(a, setup).parts;
    *c = (struct diagonals_choice){.codec = {.a = a, .coding = full_coding(a->type)},
                                   .cutting = choose_cutting(&s, LEAST_CACHED)};
    if (!encode_sample(&s, parts, c)) return false;
    double values = LANES * c->pieces * c->own,
           others = c->pieces + (1 - c->taken) * (double)a->nnz;
    c->is_streamed = outgrows_cache((int64_t)(values + others), a->type, setup);
    if (!c->is_streamed || values < others) return true;
    codec_choose(a, full_coding(a->type),
                 is_guess ? sample_count(setup, CODEC_SAMPLES, LANES) : CODEC_EXACT, &c->codec);
    if (c->codec.coding != full_coding(a->type)) return true;
    c->mirrors = true;
    c->cutting.least = LEAST_STREAMED;
    if (!encode_sample(&s, parts, c)) return false;
    c->mirrors = c->mirrored > 0;
    return true;
}

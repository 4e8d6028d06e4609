/* The distance from position p to k is the k - p - 1 touches between them, less those whose line
 * has been touched again since. One pass flags such stale touches in constant time each, and only
 * the sampled positions pay for counting them. Their distances are exact, so the one error is the
 * sampling's; the paper's HyperLogLog scan, in sampled.cu, would take minutes on a CPU. */
#include "core/numeric.h"
#include "core/random.h"
#include "features/rd/reuse.h"
#include "gpu/device.h"

enum { SAMPLES = 1 << 17, FEW_SAMPLES = 1 << 10 };
enum { FAN_SHIFT = 6, FAN = 1 << FAN_SHIFT, PREFETCH_AHEAD = 16 };

/* A bit for each position, and counts of the bits in blocks of 64^2 and of 64^3. */
struct stale {
    uint64_t *bits;
    int32_t *in_block, *in_region;
};

static void mark_stale(const struct stale *s, int64_t position) {
    s->bits[position >> FAN_SHIFT] |= UINT64_C(1) << (position & (FAN - 1));
    s->in_block[position >> 2 * FAN_SHIFT]++;
    s->in_region[position >> 3 * FAN_SHIFT]++;
}

/* Counts from `first` on. Nothing is stale beyond `now`, so whole blocks may overshoot it. */
static int64_t count_stale(const struct stale *s, int64_t first, int64_t now) {
    int64_t word = first >> FAN_SHIFT, block = word >> FAN_SHIFT, region = block >> FAN_SHIFT;
    int64_t count = __builtin_popcountll(s->bits[word] >> (first & (FAN - 1)));
    while (++word % FAN && word <= now >> FAN_SHIFT) count += __builtin_popcountll(s->bits[word]);
    while (++block % FAN && block <= now >> 2 * FAN_SHIFT) count += s->in_block[block];
    while (++region <= now >> 3 * FAN_SHIFT) count += s->in_region[region];
    return count;
}

static bool is_strided(const struct csr *a, int line_shift, const int64_t *last, int64_t k) {
    int32_t line = a->indices[k] >> line_shift;
    int64_t since = max64(k - RECENT_ENTRIES, 0);
    return (line > 0 && last[line - 1] >= since) ||
           (line < (a->cols - 1) >> line_shift && last[line + 1] >= since);
}

/* The matrix streams through the same caches. A line's first read comes a whole product after its
 * last, and if it is strided it is part of that stream. */
static void count_read(const struct csr *a, bool strided, int64_t lines, int64_t entries,
                       struct reads *reads) {
    double entry_bytes = (double)(sizeof(int32_t) + value_size(a->type));
    int octave = octave_of((double)lines * LINE_BYTES + (double)entries * entry_bytes);
    if (!strided || entries < a->nnz) (strided ? reads->strided : reads->random)[octave]++;
}

static bool count_on_cpu(const struct csr *a, const struct reuse_bins *bins, int64_t samples,
                         int64_t *counts, struct reads *reads) {
    SCOPED_POOL(scratch);
    int64_t *last = reuse_new_last_touches(a, bins, &scratch);
    struct stale stale = {
        pool_take_zeroed(&scratch, (a->nnz >> FAN_SHIFT) + 1, sizeof *stale.bits),
        pool_take_zeroed(&scratch, (a->nnz >> 2 * FAN_SHIFT) + 1, sizeof *stale.in_block),
        pool_take_zeroed(&scratch, (a->nnz >> 3 * FAN_SHIFT) + 1, sizeof *stale.in_region),
    };
    if (scratch.failed) return false;
    /* One random position in each stretch: a fixed stride could resonate with the rows. */
    int64_t stretch = max64(1, a->nnz / samples);
    uint64_t seed = 1;
    for (int64_t start = 0; start < a->nnz; start += stretch) {
        int64_t sampled = start + random_below(&seed, stretch),
                end = min64(start + stretch, a->nnz);
        for (int64_t k = start; k < end; k++) {
            int32_t ahead = a->indices[min64(k + PREFETCH_AHEAD, a->nnz - 1)];
            __builtin_prefetch(&last[ahead >> bins->line_shift]);
            int64_t *latest = &last[a->indices[k] >> bins->line_shift], previous = *latest;
            *latest = k;
            if (k == sampled) {
                int64_t entries = previous < 0 ? a->nnz : k - previous;
                int64_t lines = previous < 0 ? a->cols >> bins->line_shift
                                             : entries - 1 - count_stale(&stale, previous, k);
                counts[reuse_bin_of(bins, lines)] += previous >= 0;
                count_read(a, is_strided(a, bins->line_shift, last, k), lines, entries, reads);
            }
            if (previous >= 0) mark_stale(&stale, previous);
        }
    }
    for (int octave = 0; octave < OCTAVES; octave++) {
        reads->strided[octave] *= ratio((double)stretch, (double)a->nnz);
        reads->random[octave] *= ratio((double)stretch, (double)a->nnz);
    }
    return true;
}

static bool shares_on_cpu(const struct csr *a, const struct reuse_bins *bins, int64_t samples,
                          double *shares, struct reads *reads) {
    int64_t counts[REUSE_BINS] = {0};
    *reads = (struct reads){0};
    bool ok = count_on_cpu(a, bins, samples, counts, reads);
    reuse_normalise(counts, shares);
    return ok;
}

bool reuse_sampled_with_reads(const struct csr *a, const struct reuse_bins *bins, double *shares,
                              struct reads *reads) {
    return shares_on_cpu(a, bins, SAMPLES, shares, reads);
}

bool reuse_sampled(const struct csr *a, const struct reuse_bins *bins, double *shares) {
    const struct gpu_analysis *device = gpu_analysis();
    if (!device) return shares_on_cpu(a, bins, SAMPLES, shares, &(struct reads){0});
    int64_t counts[REUSE_BINS] = {0};
    bool ok = gpu_ok(device->reuse(a, bins->line_shift, bins->edges, REUSE_BINS - 1, counts));
    reuse_normalise(counts, shares);
    return ok;
}

bool reuse_sampled_briefly(const struct csr *a, const struct reuse_bins *bins, double *shares) {
    return shares_on_cpu(a, bins, FEW_SAMPLES, shares, &(struct reads){0});
}

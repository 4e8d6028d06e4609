#include "select/model/prices.h"

#include "core/numeric.h"

/* As `lartune machine` measured them, on an Ice Lake Xeon whose L3 others use too. */
static const struct machine usual = {
    .l1_bytes = 48 << 10,
    .l2_bytes = 1280 << 10,
    .l3_bytes = 48 << 20,
    .alone = {1,
              0.3,
              280,
              {{0.43, 0.43, 0.48, 0.48, 0.49, 0.49, 0.85, 1.8, 2, 2, 3.4, 4.4, 4.7, 4.7, 4.9, 4.9},
               {0.94, 0.94, 0.98, 0.99, 0.99, 1, 1.3, 1.5, 1.8, 2.3, 5.9, 9.9, 12, 13, 15, 19},
               {1.7, 1.7, 2.4, 3.4, 3.9, 5.1, 7.4, 14, 22, 33, 61, 87, 102, 105, 112, 130}}},
    .together = {2,
                 0.34,
                 770,
                 {{0.45, 0.45, 0.45, 0.49, 0.5, 0.51, 0.54, 0.62, 1.6, 1.7, 2, 4, 4.7, 4.7, 4.7,
                   4.7},
                  {0.95, 0.97, 1, 1.1, 1.2, 1.4, 1.9, 1.9, 1.9, 2.5, 4.8, 9.5, 12, 13, 15, 18},
                  {1.8, 1.8, 2.6, 3.8, 4.9, 8, 15, 15, 23, 32, 56, 86, 110, 120, 122, 131}}},
};
/* How many entries ahead a core can look, for other misses to overlap with. */
static const double ENTRIES_IN_SIGHT = 64;

/* The size that stands to the usual caches as this one does to the machine's. */
static double usual_bytes(const struct machine *m, double bytes) {
    const int64_t own[] = {m->l1_bytes, m->l2_bytes, m->l3_bytes},
                  theirs[] = {usual.l1_bytes, usual.l2_bytes, usual.l3_bytes};
    int level = 0;
    while (level + 1 < COUNT_OF(own) && bytes > (double)own[level + 1]) level++;
    double over = bytes / (double)own[level];
    if (over <= 1 || level + 1 == COUNT_OF(own)) return over * (double)theirs[level];
    double past = log(over) / log((double)own[level + 1] / (double)own[level]);
    return (double)theirs[level] * pow((double)theirs[level + 1] / (double)theirs[level], past);
}

static double line_ns(const struct machine *m, const struct machine_rates *rates,
                      enum read_kind kind, double bytes) {
    return curve_at(rates->line_ns[kind], m->alone.threads ? bytes : usual_bytes(m, bytes));
}

/* Each thread streams from its own L2 if its share fits. Beyond that they share a bandwidth, and
 * threads past those measured are taken to add less and less to it. */
static double streamed_ns(const struct machine *m, const struct machine *measured, int workers,
                          double bytes) {
    const struct machine_rates *all = &measured->together;
    double alone = line_ns(m, &measured->alone, READ_STREAMED, bytes);
    double crowding = (double)workers / all->threads;
    if (workers == 1) return alone;
    if (bytes / workers <= (double)m->l2_bytes)
        return line_ns(m, all, READ_STREAMED, bytes / crowding);
    double together = line_ns(m, all, READ_STREAMED, bytes);
    return crowding < 1 ? fmax(alone, crowding * together) : sqrt(crowding) * together;
}

struct prices prices_for(const struct machine *m, int workers) {
    const struct machine *measured = m->alone.threads ? m : &usual;
    const struct machine_rates *one = &measured->alone, *all = &measured->together;
    double busy = fmin(ratio(workers - 1, all->threads - 1), 1);
    double team_ns = all->threads > 1 ? all->team_ns / log2(all->threads) : usual.together.team_ns;
    struct prices p = {workers,
                       m->l1_bytes,
                       ((1 - busy) * one->entry_ns + busy * all->entry_ns) / workers,
                       team_ns * log2(workers),
                       {{0}}};
    for (int octave = 0; octave < OCTAVES; octave++) {
        double bytes = octave_bytes(octave);
        p.line[READ_STREAMED][octave] = streamed_ns(m, measured, workers, bytes) / workers;
        for (enum read_kind kind = READ_GATHERED; kind < READ_KINDS; kind++)
            p.line[kind][octave] =
                ((1 - busy) * line_ns(m, one, kind, bytes) + busy * line_ns(m, all, kind, bytes)) /
                workers;
    }
    return p;
}

/* If a share s of the reads goes at least so far, a stretch of w entries has one with probability
 * 1 - exp(-s w), and then waits once for them all. */
struct read_prices price_reads(const struct prices *p, const struct reads *reads) {
    const double *streamed = p->line[READ_STREAMED], *gathered = p->line[READ_GATHERED],
                 *chased = p->line[READ_CHASED];
    struct read_prices each = {.past_l1 = p->entry * reads_missing(reads, p->l1_bytes / 2)};
    double as_far = 0;
    for (int octave = OCTAVES - 1; octave > 0; octave--) {
        as_far += reads->random[octave];
        each.strided += reads->strided[octave] * fmax(streamed[octave] - streamed[0], 0);
        each.gathered += reads->random[octave] * fmax(gathered[octave] - gathered[0], 0);
        each.chased += reads->random[octave] * fmax(chased[octave] - chased[0], 0);
        each.isolated += fmax(chased[octave] - chased[octave - 1], 0) *
                         -expm1(-as_far * ENTRIES_IN_SIGHT) / ENTRIES_IN_SIGHT;
    }
    return each;
}

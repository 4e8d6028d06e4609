/* What a CPU's work costs on some of its threads, by its measured rates or else by usual ones. */
#pragma once

#include "core/machine.h"
#include "features/rd/reads.h"

/* Each is in nanoseconds of the whole team, for one unit of work that is dealt out among it. */
struct prices {
    int workers;
    int64_t l1_bytes;
    double entry; /* an indexed multiply-add in L1, which is the unit of the cores' work */
    double team;  /* to start and join; 0 for one thread */
    double line[READ_KINDS][OCTAVES];
};

struct prices prices_for(const struct machine *machine, int workers);

/* For one byte, where so many pass through the cache before it is read again. */
static inline double price_of_byte(const struct prices *p, double footprint) {
    return curve_at(p->line[READ_STREAMED], footprint) / LINE_BYTES;
}

/* What one entry's read of x costs beyond a hit in L1. A kernel pays a share of each. */
struct read_prices {
    double strided;  /* at the rate of a stream */
    double past_l1;  /* the random ones that miss L1, as an entry each */
    double gathered; /* the random ones, if as many overlap as can */
    double chased;   /* the same, if none overlaps */
    double isolated; /* the same, if those overlap that lie within the core's sight of each other */
};

struct read_prices price_reads(const struct prices *prices, const struct reads *reads);

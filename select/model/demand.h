/* How every operation's time on a CPU is predicted. It counts its work, prices each kind at the
 * machine's rates, and so finds what it demands of each resource. */
#pragma once

#include <math.h>

/* The extra is for starting threads, and for passes before or after the kernel's own. */
enum resource { RESOURCE_CORE, RESOURCE_STREAM, RESOURCE_WAIT, RESOURCE_EXTRA, RESOURCES };

struct demand {
    double ns[RESOURCES];
};

/* The cores work while the streams flow, though never perfectly. Nothing hides the rest. */
static inline double demand_seconds(struct demand d) {
    return 1e-9 * (hypot(d.ns[RESOURCE_CORE], d.ns[RESOURCE_STREAM]) + d.ns[RESOURCE_WAIT] +
                   d.ns[RESOURCE_EXTRA]);
}

static inline struct demand demand_times(struct demand d, double factor) {
    for (int resource = 0; resource < RESOURCES; resource++) d.ns[resource] *= factor;
    return d;
}

/* A kind of work. A kernel pays its price times a factor, which is fitted to timings. */
struct term {
    const char *name;
    enum resource resource;
    double usual; /* the factor, until timings say otherwise */
};

enum { MAX_TERMS = 28 };

struct terms {
    const struct term *list;
    int count;
};

/* `work` is each term's at its price, in nanoseconds. */
static inline struct demand demand_of(struct terms terms, const double *factors,
                                      const double *work) {
    struct demand d = {{0}};
    for (int i = 0; i < terms.count; i++) d.ns[terms.list[i].resource] += factors[i] * work[i];
    return d;
}

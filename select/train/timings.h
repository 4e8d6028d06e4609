/* The timings file: one JSON object a line, for each time that a matrix was timed. */
#pragma once

#include "select/spmv/models.h"
#include "select/tune/candidate.h"

enum { TIMINGS_VERSION = 1 };

/* One matrix under one ordering. Times are in seconds by registry index, NaN where unknown.
 * The peers' times stay in the file, since no model may choose them. */
struct timed_ordering {
    struct features features;
    double seconds[2][MAX_KERNELS]; /* by lartune_vectors */
    double load_seconds[MAX_KERNELS];
    bool is_rcm;
};

/* One matrix, with one thread count and value type. */
struct timed_matrix {
    const char *name;
    struct machine machine;
    struct timed_ordering *by_ordering; /* the original order comes first */
    int count;
    lartune_value_type type;
    struct timed_matrix *again; /* its second timing, or NULL */
};

struct timings {
    struct timed_matrix *matrices; /* each as it was first timed */
    int count;
    lartune_target target;
    char id[MODEL_ID_LENGTH]; /* a hash of the file */
    struct pool pool;
};

bool timings_append(const char *path, const json_t *line);
/* Drops a last line that a stopped run left unfinished. */
bool timings_mend(const char *path);
/* Release them after a failure too. */
bool timings_read(const char *path, lartune_target target, struct timings *timings);
void timings_release(struct timings *timings);

struct timed_matrix *timings_find(const struct timings *timings, const char *name, int threads,
                                  lartune_value_type type);
/* The latest with the most threads. There is at least one matrix. */
const struct machine *timed_machine(const struct timed_matrix *matrices, int count);
/* Whether all have the features that physics needs. */
bool timings_suit_physics(const struct timed_matrix *matrices, int count);
/* Whether it is square, and was timed under some ordering. */
bool timed_suits_gate(const struct timed_matrix *matrix);
/* What reordering gives to a matrix that was timed under some ordering. */
double timed_speedup(const struct timed_matrix *matrix, lartune_vectors vectors);
/* The best time over the kernels and over the orderings [first, last); infinity if none is known.
 */
double timed_best(const struct timed_matrix *matrix, int first, int last, lartune_vectors vectors);

/* Training: timings of every candidate on a corpus, and the models fitted to them. */
#pragma once

#include "select/candidate.h"
#include "select/generate.h"

/* One matrix under one ordering. Times are in seconds by registry index, NaN where unknown.
 * The peers' times stay in the file, since no model may choose them. */
struct timed_arrangement {
    struct features features;
    double seconds[2][MAX_KERNELS]; /* by lartune_vectors */
    double load_seconds[MAX_KERNELS];
};

struct timed_matrix {
    const char *name;
    struct timed_arrangement *arrangements; /* the original order comes first */
    int count;
};

struct timings {
    struct timed_matrix *matrices;
    int count;
    lartune_target target;
    json_t *machine;
    char id[MODEL_ID_LENGTH]; /* a hash of the file */
    struct pool pool;
};

/* Member `index` of an endless, fixed sequence of generated matrices. */
struct recipe corpus_recipe(int index, int64_t most_nonzeros);

/* Times every automatic ordering with every kernel. Returns a line of the timings file, or NULL. */
json_t *timings_measure(const char *name, const struct csr *a, const struct machine *machine);
bool timings_append(const char *path, const json_t *line);
/* Release them after a failure too. */
bool timings_read(const char *path, lartune_target target, struct timings *timings);
void timings_release(struct timings *timings);

/* The best time over the kernels and over arrangements [first, last); infinity if none is known. */
double timed_best(const struct timed_matrix *matrix, int first, int last, lartune_vectors vectors);

/* The models' target is set already. */
bool models_fit(const struct timed_matrix *matrices, int count, struct models *models);
/* Five-fold cross-validation of the static choice, as a JSON object of scores; NULL on failure. */
json_t *models_validate(const struct timings *timings);

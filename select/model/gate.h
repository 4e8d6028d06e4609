/* The gate: a ridge model of the log speed-up that reordering would bring. */
#pragma once

#include <jansson.h>

#include "features/list.h"

enum { MAX_GATE_INPUTS = 24, MODEL_ID_LENGTH = 32 };

enum verdict { VERDICT_SKIP, VERDICT_UNCERTAIN, VERDICT_REORDER };
extern const char *const verdict_names[3];

struct gate {
    int count;
    double intercept;
    /* With a knee, it predicts the score asinh(log(speed-up) / knee), so that large gains do not
     * drown the close cases. The score is then kept within what was seen. 0 for the plain log. */
    double knee, least_score, most_score;
    struct gate_input {
        char name[FEATURE_NAME_LENGTH];
        double mean, scale, coefficient;
    } inputs[MAX_GATE_INPUTS];
};

/* The reordering paper's, on rd_0 to rd_9. */
extern const struct gate published_gate;

bool gate_predict(const struct gate *gate, const struct features *features, double *speedup);
double gate_score(const struct gate *gate, double speedup);
double gate_speedup(const struct gate *gate, double score);
/* Those of the score. */
bool gate_add_effects(const struct gate *gate, const struct features *features,
                      struct effects *effects);
enum verdict gate_verdict(double speedup);

/* Where it is uncertain, a static run on a CPU tries only RCM, which takes least time. */
static inline bool verdict_allows_ordering(enum verdict verdict, bool is_static, bool is_cpu_rcm) {
    return verdict >= (is_static && !is_cpu_rcm ? VERDICT_REORDER : VERDICT_UNCERTAIN);
}

/* No gate is fitted to rectangular matrices. One may gain if x often misses L2. */
bool rectangle_may_gain(const struct features *features);

/* The gate's count, names and knee are set already. inputs is samples x count, by rows. */
bool gate_fit(struct gate *gate, const double *inputs, const double *speedups, int samples);

json_t *gate_to_json(const struct gate *gate);
bool gate_from_json(json_t *object, struct gate *gate);

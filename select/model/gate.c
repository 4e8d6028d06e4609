#include "select/model/gate.h"

#include <lapacke.h>
#include <math.h>

#include "core/error.h"
#include "manifest/json.h"

/* The paper's penalty. */
static const double RIDGE_ALPHA = 1;

static double standardised(const struct gate_input *input, double value) {
    return (value - input->mean) / input->scale;
}

double gate_score(const struct gate *gate, double speedup) {
    return gate->knee > 0 ? asinh(log(speedup) / gate->knee) : log(speedup);
}

double gate_speedup(const struct gate *gate, double score) {
    if (gate->knee == 0) return exp(score);
    return exp(gate->knee * sinh(fmin(fmax(score, gate->least_score), gate->most_score)));
}

bool gate_add_effects(const struct gate *gate, const struct features *features,
                      struct effects *effects) {
    effects->base += gate->intercept;
    for (const struct gate_input *input = gate->inputs; input < gate->inputs + gate->count;
         input++) {
        double value = 0;
        if (!features_get(features, input->name, &value)) return false;
        effects_add(effects, input->name, input->coefficient * standardised(input, value));
    }
    return true;
}

bool gate_predict(const struct gate *gate, const struct features *features, double *speedup) {
    struct effects effects = {0};
    if (!gate_add_effects(gate, features, &effects)) return false;
    *speedup = gate_speedup(gate, effects_total(&effects));
    return true;
}

bool rectangle_may_gain(const struct features *features) {
    return features_value(features, "beyond_l2") >= 0.25;
}

static void standardise(struct gate_input *input, const double *column, int64_t stride,
                        int samples) {
    double sum = 0, squares = 0;
    for (int s = 0; s < samples; s++) sum += column[s * stride];
    input->mean = sum / samples;
    for (int s = 0; s < samples; s++) squares += pow(column[s * stride] - input->mean, 2);
    double deviation = sqrt(squares / samples);
    input->scale = deviation > 1e-9 ? deviation : 1;
}

/* Solves (Z^T Z + alpha I) w = Z^T scores. Z is centred, so the intercept is the mean. */
bool gate_fit(struct gate *gate, const double *inputs, const double *speedups, int samples) {
    int n = gate->count;
    double normal[MAX_GATE_INPUTS][MAX_GATE_INPUTS] = {{0}}, weights[MAX_GATE_INPUTS] = {0};
    if (samples < 1) return fail("the gate needs the timings of at least one square matrix");
    for (int i = 0; i < n; i++) standardise(&gate->inputs[i], inputs + i, n, samples);
    gate->intercept = 0;
    gate->least_score = gate->most_score = gate_score(gate, speedups[0]);
    for (int64_t s = 0; s < samples; s++) {
        double z[MAX_GATE_INPUTS], score = gate_score(gate, speedups[s]);
        gate->least_score = fmin(gate->least_score, score);
        gate->most_score = fmax(gate->most_score, score);
        for (int i = 0; i < n; i++) z[i] = standardised(&gate->inputs[i], inputs[s * n + i]);
        for (int i = 0; i < n; i++) {
            weights[i] += z[i] * score;
            for (int j = 0; j < n; j++) normal[i][j] += z[i] * z[j];
        }
        gate->intercept += score / samples;
    }
    for (int i = 0; i < n; i++) normal[i][i] += RIDGE_ALPHA;
    int info = LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', n, 1, normal[0], MAX_GATE_INPUTS, weights,
                             MAX_GATE_INPUTS);
    if (info != 0) return fail("the gate's equations cannot be solved (LAPACK's info is %d)", info);
    for (int i = 0; i < n; i++) gate->inputs[i].coefficient = weights[i];
    return true;
}

json_t *gate_to_json(const struct gate *gate) {
    json_t *inputs = json_array();
    for (const struct gate_input *input = gate->inputs; input < gate->inputs + gate->count; input++)
        json_array_append_new(inputs, json_pack("{s:s, s:f, s:f, s:f}", "name", input->name, "mean",
                                                input->mean, "scale", input->scale, "coefficient",
                                                input->coefficient));
    return json_pack("{s:f, s:f, s:f, s:f, s:o}", "intercept", gate->intercept, "knee", gate->knee,
                     "least_score", gate->least_score, "most_score", gate->most_score, "inputs",
                     inputs);
}

bool gate_from_json(json_t *object, struct gate *gate) {
    json_t *inputs = NULL;
    *gate = (struct gate){0};
    if (!json_take(object, "gate", "{s:F, s?F, s?F, s?F, s:o}", "intercept", &gate->intercept,
                   "knee", &gate->knee, "least_score", &gate->least_score, "most_score",
                   &gate->most_score, "inputs", &inputs))
        return false;
    if (gate->knee < 0) return fail("gate: the knee is negative");
    if (!json_is_array(inputs) || json_array_size(inputs) > MAX_GATE_INPUTS)
        return fail("gate: inputs must be a list of at most %d", MAX_GATE_INPUTS);
    gate->count = (int)json_array_size(inputs);
    for (int i = 0; i < gate->count; i++) {
        struct gate_input *input = &gate->inputs[i];
        const char *name = NULL;
        if (!json_take(json_array_get(inputs, i), "gate", "{s:s, s:F, s:F, s:F}", "name", &name,
                       "mean", &input->mean, "scale", &input->scale, "coefficient",
                       &input->coefficient))
            return false;
        if (input->scale <= 0) return fail("gate: the scale of %s is not positive", name);
        snprintf(input->name, sizeof input->name, "%s", name);
    }
    return true;
}

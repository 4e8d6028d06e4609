/* From timings to the gates, and to the models as a whole. */
#include <math.h>

#include "core/error.h"
#include "core/numeric.h"
#include "core/sort.h"
#include "features/glossary.h"
#include "select/train/fit_selector.h"

/* The paper's gate has the bins alone. They cannot tell what an ordering could recover, what
 * permuting x and y would cost, or how much compression the present order allows. */
static const char *const gate_inputs[] = {
    "target_rd_0",     "target_rd_1",      "target_rd_2", "target_rd_3",  "target_rd_4",
    "target_rd_5",     "target_rd_6",      "target_rd_7", "target_rd_8",  "target_rd_9",
    "compactness",     "headroom_l1",      "headroom_l2", "headroom_tlb", "row_share",
    "log_least_bytes", "headroom_symmetry"};

static const double GATE_KNEE = 0.08;

struct fitting {
    const struct timed_matrix *matrices;
    int count;
    struct tree_inputs known, correction;
    struct tree_sample *samples; /* scratch, of count */
    double *numbers;             /* likewise */
};

/* Timings from an earlier release lack the newer features. */
static bool is_known_throughout(const struct fitting *f, const char *name) {
    for (int i = 0; i < f->count; i++)
        if (!features_get(&f->matrices[i].by_ordering->features, name, &(double){0})) return false;
    return true;
}

/* The spectral features make the gate's trees worse. */
static void choose_inputs(struct fitting *f) {
    const struct features *first = &f->matrices->by_ordering->features;
    for (int i = 0; i < first->count; i++) {
        const char *name = first->names[i];
        if (!is_known_throughout(f, name)) continue;
        f->known.names[f->known.count++] = name;
        if (feature_family(name) != FAMILY_SPECTRAL)
            f->correction.names[f->correction.count++] = name;
    }
}

static bool fit_gate(const struct fitting *f, lartune_vectors vectors, struct gate *gate) {
    SCOPED_POOL(scratch);
    *gate = (struct gate){.knee = GATE_KNEE};
    for (int i = 0; i < COUNT_OF(gate_inputs); i++)
        if (is_known_throughout(f, gate_inputs[i]))
            snprintf(gate->inputs[gate->count++].name, FEATURE_NAME_LENGTH, "%s", gate_inputs[i]);
    double *inputs = pool_take(&scratch, (size_t)f->count * gate->count, sizeof *inputs);
    if (!inputs) return false;
    int samples = 0;
    for (const struct timed_matrix *m = f->matrices; m < f->matrices + f->count; m++) {
        if (!timed_suits_gate(m)) continue;
        for (int i = 0; i < gate->count; i++)
            if (!features_get(&m->by_ordering[0].features, gate->inputs[i].name,
                              &inputs[samples * gate->count + i]))
                return false;
        f->numbers[samples++] = timed_speedup(m, vectors);
    }
    return gate_fit(gate, inputs, f->numbers, samples);
}

/* What an ordering saves and what permuting costs pull against each other, which no linear model
 * follows. Trees take up the ridge's errors. */
static bool fit_correction(const struct fitting *f, lartune_vectors vectors,
                           struct models *models) {
    const struct gate *gate = &models->gates[vectors];
    int samples = 0;
    for (const struct timed_matrix *m = f->matrices; m < f->matrices + f->count; m++) {
        struct effects linear = {0};
        if (!timed_suits_gate(m)) continue;
        if (!gate_add_effects(gate, &m->by_ordering->features, &linear)) return false;
        double error = gate_score(gate, timed_speedup(m, vectors)) - effects_total(&linear);
        f->samples[samples++] = (struct tree_sample){&m->by_ordering->features, error, 1};
    }
    return trees_fit(&models->corrections[vectors], &f->correction, f->samples, samples);
}

/* An object that gives each feature's least, median and greatest value. NULL on failure. */
static json_t *measure_ranges(const struct timed_matrix *matrices, int count) {
    SCOPED_POOL(scratch);
    const struct features *first = &matrices->by_ordering->features;
    double *values = pool_take(&scratch, count, sizeof *values);
    json_t *ranges = values ? json_object() : NULL;
    for (int f = 0; ranges && f < first->count; f++) {
        int known = 0;
        for (int i = 0; i < count; i++)
            known +=
                features_get(&matrices[i].by_ordering->features, first->names[f], &values[known]);
        double typical = median(values, known);
        json_object_set_new(ranges, first->names[f],
                            json_pack("[f, f, f]", values[0], typical, values[known - 1]));
    }
    return ranges;
}

bool models_fit(const struct timed_matrix *matrices, int count, enum feature_set set,
                struct models *models) {
    SCOPED_POOL(scratch);
    struct fitting f = {.matrices = matrices,
                        .count = count,
                        .samples = pool_take(&scratch, count, sizeof *f.samples),
                        .numbers = pool_take(&scratch, count, sizeof *f.numbers)};
    if (scratch.failed) return false;
    if (count == 0) return fail("there are no timings to fit");
    choose_inputs(&f);
    models->machine = *timed_machine(matrices, count);
    models->ranges = measure_ranges(matrices, count);
    for (lartune_vectors vectors = 0; vectors <= LARTUNE_VECTORS_PERMUTED; vectors++)
        if (!fit_gate(&f, vectors, &models->gates[vectors]) || !fit_correction(&f, vectors, models))
            return false;
    return selector_fit(matrices, count, &f.known, set, models);
}

#include "select/model/trees.h"

#include <math.h>
#include <string.h>
#include <xgboost/c_api.h>

#include "core/error.h"
#include "core/file.h"
#include "core/numeric.h"

/* One thread, so that a refit gives the same model. */
static const char *const settings[][2] = {
    {"objective", "reg:squarederror"},
    {"subsample", "0.8"},
    {"colsample_bytree", "0.5"},
    {"base_score", "0"},
    {"max_bin", "64"},
    {"nthread", "1"},
    {"seed", "1"},
};

/* By whether they are cautious. Both have fewer and shallower trees than the spectral paper's 480
 * of depth 6: the corpus is smaller. */
static const struct growth {
    int rounds;
    const char *depth, *rate, *least_weight;
} growths[] = {{200, "4", "0.05", "3"}, {80, "3", "0.08", "10"}};

/* Histograms are far quicker, but with few samples their thresholds lie badly. */
enum { MOST_FOR_EXACT = 200 };

/* XGBoost's message goes on with a stack trace. */
static bool ok(int status) {
    const char *message = status ? XGBGetLastError() : "";
    return !status || fail("XGBoost: %.*s", (int)strcspn(message, "\n"), message);
}

static bool make_matrix(const char *const *inputs, int input_count,
                        const struct tree_sample *samples, int sample_count,
                        DMatrixHandle *matrix) {
    SCOPED_POOL(scratch);
    float *cells = pool_take(&scratch, (size_t)sample_count * input_count, sizeof *cells);
    float *labels = pool_take(&scratch, sample_count, sizeof *labels);
    float *weights = pool_take(&scratch, sample_count, sizeof *weights);
    int *places = pool_take_zeroed(&scratch, input_count, sizeof *places); /* in the last sample */
    if (scratch.failed) return false;
    for (int64_t s = 0; s < sample_count; s++) {
        const struct features *f = samples[s].features;
        labels[s] = (float)samples[s].label;
        weights[s] = (float)samples[s].weight;
        for (int i = 0; i < input_count; i++) {
            if (places[i] >= f->count || strcmp(f->names[places[i]], inputs[i]) != 0)
                places[i] = features_find(f, inputs[i]);
            if (places[i] < 0) return features_get(f, inputs[i], &(double){0});
            cells[s * input_count + i] = (float)f->values[places[i]];
        }
    }
    return ok(XGDMatrixCreateFromMat(cells, sample_count, input_count, NAN, matrix)) &&
           ok(XGDMatrixSetFloatInfo(*matrix, "label", labels, sample_count)) &&
           ok(XGDMatrixSetFloatInfo(*matrix, "weight", weights, sample_count));
}

static bool configure(void *booster, const struct tree_inputs *inputs, int sample_count) {
    const struct growth *growth = &growths[inputs->is_cautious];
    char constraints[2 * MAX_FEATURES + 2] = "(";
    for (int i = 0; i < inputs->count; i++) {
        constraints[2 * i + 1] = inputs->rises[i] ? '1' : '0';
        constraints[2 * i + 2] = i + 1 < inputs->count ? ',' : ')';
    }
    const char *const own[][2] = {{"max_depth", growth->depth},
                                  {"eta", growth->rate},
                                  {"min_child_weight", growth->least_weight},
                                  {"tree_method", sample_count > MOST_FOR_EXACT ? "hist" : "exact"},
                                  {"monotone_constraints", constraints}};
    for (int i = 0; i < COUNT_OF(settings); i++)
        if (!ok(XGBoosterSetParam(booster, settings[i][0], settings[i][1]))) return false;
    for (int i = 0; i < COUNT_OF(own); i++)
        if (!ok(XGBoosterSetParam(booster, own[i][0], own[i][1]))) return false;
    return true;
}

bool trees_fit(struct trees *trees, const struct tree_inputs *inputs,
               const struct tree_sample *samples, int sample_count) {
    DMatrixHandle matrix = NULL;
    bool fine = make_matrix(inputs->names, inputs->count, samples, sample_count, &matrix) &&
                ok(XGBoosterCreate(&matrix, 1, &trees->booster)) &&
                configure(trees->booster, inputs, sample_count);
    for (int round = 0; fine && round < growths[inputs->is_cautious].rounds; round++)
        fine = ok(XGBoosterUpdateOneIter(trees->booster, round, matrix));
    if (matrix) XGDMatrixFree(matrix);
    return fine && ok(XGBoosterSetStrFeatureInfo(trees->booster, "feature_name",
                                                 (const char **)inputs->names, inputs->count));
}

struct answer {
    const char **inputs;
    bst_ulong input_count;
    const float *numbers; /* XGBoost's, until its next call */
};

enum question { ASK_PREDICTION = 0, ASK_CONTRIBUTIONS = 2 };

static bool list_inputs(const struct trees *trees, struct answer *answer) {
    return ok(XGBoosterGetStrFeatureInfo(trees->booster, "feature_name", &answer->input_count,
                                         &answer->inputs));
}

static bool ask(const struct trees *trees, const struct features *features, enum question question,
                struct answer *answer) {
    char request[128];
    bst_ulong dimensions = 0;
    const bst_ulong *shape = NULL;
    DMatrixHandle matrix = NULL;
    snprintf(request, sizeof request,
             "{\"type\": %d, \"training\": false, \"iteration_begin\": 0, "
             "\"iteration_end\": 0, \"strict_shape\": false}",
             question);
    bool fine = list_inputs(trees, answer) &&
                make_matrix(answer->inputs, (int)answer->input_count,
                            &(struct tree_sample){features, 0, 1}, 1, &matrix) &&
                ok(XGBoosterPredictFromDMatrix(trees->booster, matrix, request, &shape, &dimensions,
                                               &answer->numbers));
    if (matrix) XGDMatrixFree(matrix);
    return fine;
}

bool trees_predict(const struct trees *trees, const struct features *features, double *label) {
    struct answer answer;
    if (!ask(trees, features, ASK_PREDICTION, &answer)) return false;
    *label = answer.numbers[0];
    return true;
}

bool trees_add_effects(const struct trees *trees, const struct features *features, double weight,
                       struct effects *effects) {
    struct answer answer;
    if (!ask(trees, features, ASK_CONTRIBUTIONS, &answer)) return false;
    for (bst_ulong i = 0; i < answer.input_count; i++)
        effects_add(effects, answer.inputs[i], weight * answer.numbers[i]);
    effects->base += weight * answer.numbers[answer.input_count];
    return true;
}

bool trees_check_inputs(const struct trees *trees, const struct features *features) {
    struct answer answer = {0};
    bool fine = !trees->booster || list_inputs(trees, &answer);
    for (bst_ulong i = 0; fine && i < answer.input_count; i++)
        fine = features_get(features, answer.inputs[i], &(double){0});
    return fine;
}

/* XGBoost would take the inputs that have no name for missing values. */
static bool names_every_input(const struct trees *trees) {
    struct answer answer;
    bst_ulong count = 0;
    return list_inputs(trees, &answer) && ok(XGBoosterGetNumFeature(trees->booster, &count)) &&
           (answer.input_count == count ||
            fail("the model has %d features, but names %d", (int)count, (int)answer.input_count));
}

bool trees_load(struct trees *trees, const char *path) {
    return (ok(XGBoosterCreate(NULL, 0, &trees->booster)) &&
            ok(XGBoosterLoadModel(trees->booster, path)) &&
            ok(XGBoosterSetParam(trees->booster, "nthread", "1")) && names_every_input(trees)) ||
           fail_at("%s", path);
}

static bool write_model(FILE *file, const void *booster) {
    bst_ulong length = 0;
    const char *text = NULL;
    if (!ok(XGBoosterSaveModelToBuffer((void *)booster, "{\"format\": \"json\"}", &length, &text)))
        return false;
    fwrite(text, 1, length, file);
    return true;
}

bool trees_save(const struct trees *trees, const char *path) {
    return file_replace(path, write_model, trees->booster);
}

void trees_release(struct trees *trees) {
    if (trees->booster) XGBoosterFree(trees->booster);
    trees->booster = NULL;
}

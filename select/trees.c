#include "select/trees.h"

#include <math.h>
#include <string.h>
#include <xgboost/c_api.h>

#include "core/error.h"
#include "core/file.h"
#include "core/numeric.h"
#include "manifest/json.h"

/* Fewer and shallower trees than the spectral paper's 480 of depth 6: the corpus is smaller. One
 * thread, so that a refit gives the same model. */
enum { ROUNDS = 200 };
static const char *const settings[][2] = {
    {"objective", "reg:squarederror"},
    {"max_depth", "4"},
    {"eta", "0.05"},
    {"min_child_weight", "3"},
    {"subsample", "0.8"},
    {"colsample_bytree", "0.5"},
    {"base_score", "0"},
    {"tree_method", "exact"},
    {"nthread", "1"},
    {"seed", "1"},
};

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
    if (scratch.failed) return false;
    for (int64_t s = 0; s < sample_count; s++) {
        labels[s] = (float)samples[s].label;
        for (int i = 0; i < input_count; i++) {
            double value = 0;
            if (!features_get(samples[s].features, inputs[i], &value)) return false;
            cells[s * input_count + i] = (float)value;
        }
    }
    return ok(XGDMatrixCreateFromMat(cells, sample_count, input_count, NAN, matrix)) &&
           ok(XGDMatrixSetFloatInfo(*matrix, "label", labels, sample_count));
}

bool trees_fit(struct trees *trees, const char *const *inputs, int input_count,
               const struct tree_sample *samples, int sample_count) {
    DMatrixHandle matrix = NULL;
    bool fine = make_matrix(inputs, input_count, samples, sample_count, &matrix) &&
                ok(XGBoosterCreate(&matrix, 1, &trees->booster));
    for (int i = 0; fine && i < COUNT_OF(settings); i++)
        fine = ok(XGBoosterSetParam(trees->booster, settings[i][0], settings[i][1]));
    for (int round = 0; fine && round < ROUNDS; round++)
        fine = ok(XGBoosterUpdateOneIter(trees->booster, round, matrix));
    if (matrix) XGDMatrixFree(matrix);
    return fine && ok(XGBoosterSetStrFeatureInfo(trees->booster, "feature_name",
                                                 (const char **)inputs, input_count));
}

bool trees_predict(const struct trees *trees, const struct features *features, double *label) {
    static const char request[] = "{\"type\": 0, \"training\": false, \"iteration_begin\": 0, "
                                  "\"iteration_end\": 0, \"strict_shape\": false}";
    const char **inputs = NULL;
    bst_ulong input_count = 0, dimensions = 0;
    const bst_ulong *shape = NULL;
    const float *result = NULL;
    DMatrixHandle matrix = NULL;
    bool fine =
        ok(XGBoosterGetStrFeatureInfo(trees->booster, "feature_name", &input_count, &inputs)) &&
        (input_count > 0 || fail("the model does not name its features")) &&
        make_matrix(inputs, (int)input_count, &(struct tree_sample){features, 0}, 1, &matrix) &&
        ok(XGBoosterPredictFromDMatrix(trees->booster, matrix, request, &shape, &dimensions,
                                       &result));
    if (fine) *label = result[0];
    if (matrix) XGDMatrixFree(matrix);
    return fine;
}

bool trees_load(struct trees *trees, const char *path) {
    json_auto_t *well_formed = json_file_read(path); /* for a clearer message than XGBoost's */
    if (!well_formed) return false;
    return (ok(XGBoosterCreate(NULL, 0, &trees->booster)) &&
            ok(XGBoosterLoadModel(trees->booster, path)) &&
            ok(XGBoosterSetParam(trees->booster, "nthread", "1"))) ||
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

#include <math.h>

#include "features/extract.h"
#include "features/rd/reuse.h"
#include "select/spmv/method.h"
#include "tools/command.h"

static json_t *to_json(const struct features *features, const struct features *published) {
    json_t *root = json_object(), *bins = json_array();
    for (int bin = 0; bin < REUSE_BINS; bin++)
        json_array_append_new(bins, json_real(published->values[bin]));
    for (int i = 0; i < features->count; i++) {
        double value = features->values[i];
        bool whole = value == floor(value) && fabs(value) < 0x1p53;
        json_object_set_new(root, features->names[i],
                            whole ? json_integer((json_int_t)value) : json_number_or_null(value));
    }
    json_object_set_new(root, "rd", bins);
    return root;
}

static void print_table(const struct features *features) {
    for (int i = 0; i < features->count; i++)
        printf("%-30s %.12g\n", features->names[i], features->values[i]);
}

static bool run(struct arguments *arguments) {
    SCOPED_POOL(pool);
    struct tune_request request;
    lartune_value_type type = LARTUNE_F64;
    struct csr a;
    struct features features, published = {0};
    bool exact = flag_value(arguments, "exact") != NULL;
    double speedup = 0;
    if (!request_from_flags(arguments, false, &request, &type) ||
        !read_matrix_operand(arguments, arguments->operands[0], &pool, &a) ||
        !csr_set_type(&a, type, &pool) ||
        !features_extract(&a, &request.machine, exact, SPECTRA_ALL, &features) ||
        !features_add_published_bins(&a, exact, &published) ||
        !gate_predict(&published_gate, &published, &speedup))
        return false;
    add_kernel_estimates(&a, &request.machine, &features, (struct kernel_estimate[MAX_KERNELS]){0});
    features_add(&features, speedup, "published_gate_speedup");
    if (!flag_value(arguments, "json")) {
        print_table(&features);
        print_table(&published);
        return true;
    }
    json_auto_t *root = to_json(&features, &published);
    return (json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0 &&
            puts("") >= 0) ||
           fail("cannot write the output");
}

const struct command command_features = {
    "features",
    "MATRIX [--exact] [OPTIONS]",
    "Print every feature of a matrix",
    1,
    {
        {"exact", NULL, "count every reuse distance, instead of a sample"},
        FLAG_TARGET,
        FLAG_TYPE,
        FLAG_THREADS,
        FLAG_MACHINE,
        FLAGS_GRAPH,
        FLAG_JSON,
    },
    run,
};

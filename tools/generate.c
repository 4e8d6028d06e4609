#include "select/generate.h"
#include "io/matrix_file.h"
#include "tools/command.h"

static bool run(struct arguments *arguments) {
    SCOPED_POOL(pool);
    const char *output = NULL;
    int kind = 0, weights = WEIGHTS_RANDOM;
    int64_t rows = 1000000, degree = 8, block = 1, seed = 1;
    double scatter = 0;
    if (!name_find("the kind", arguments->operands[0], kind_names, KIND_COUNT, &kind) ||
        !flag_required(arguments, "output", &output) || !matrix_check_extension(output) ||
        !flag_integer(arguments, "rows", 1, INT32_MAX, &rows) ||
        !flag_integer(arguments, "degree", 1, 10000, &degree) ||
        !flag_integer(arguments, "block", 1, 64, &block) ||
        !flag_integer(arguments, "seed", 0, INT64_MAX, &seed) ||
        !flag_number(arguments, "scatter", 0, 1, &scatter) ||
        !flag_choice(arguments, "weights", weights_names, WEIGHTS_COUNT, &weights))
        return false;
    struct recipe recipe = {.kind = kind,
                            .rows = (int32_t)rows,
                            .degree = (int)degree,
                            .block = (int)block,
                            .weights = weights,
                            .scatter = scatter,
                            .run = 1,
                            .seed = seed};
    struct csr a;
    if (!generate_matrix(&recipe, &pool, &a) || !matrix_write(output, &a)) return false;
    printf("Wrote %s: %d x %d, %lld nonzeros\n", output, a.rows, a.cols, (long long)a.nnz);
    return true;
}

const struct command command_generate = {
    "generate",
    "stencil5|stencil7|stencil27|mesh2d|mesh3d|road|band|rmat|community -o FILE [OPTIONS]",
    "Make a stencil, a mesh or a graph",
    1,
    {
        {"output", "FILE", "a .mtx or .petsc file"},
        {"rows", "N", "about this many rows (1000000)"},
        {"degree", "N", "the mean links of a band, rmat or community vertex (8)"},
        {"block", "N", "the unknowns at each vertex (1)"},
        {"scatter", "SHARE", "the share of vertices renumbered at random, from 0 to 1 (0)"},
        {"weights", "NAME", "random, constant or pagerank (random)"},
        {"seed", "N", "the same seed gives the same matrix (1)"},
    },
    run,
};

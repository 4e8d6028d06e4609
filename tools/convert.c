#include "io/matrix_file.h"
#include "tools/command.h"

static bool run(struct arguments *arguments) {
    SCOPED_POOL(pool);
    struct csr a;
    const char *input = arguments->operands[0], *output = arguments->operands[1];
    return matrix_check_extension(output) && matrix_read(input, &pool, &a) &&
           matrix_write(output, &a);
}

const struct command command_convert = {
    "convert", "IN OUT", "Rewrite a matrix as OUT's extension says: .mtx or .petsc", 2, {{0}}, run,
};

#include <inttypes.h>

#include "io/formats.h"
#include "io/numbers.h"

bool market_write(FILE *file, const void *content) {
    const struct csr *a = content;
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %" PRId64 "\n", a->rows,
            a->cols, a->nnz);
    for (int32_t i = 0; i < a->rows && !ferror(file); i++) {
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            char line[3 * (NUMBER_LENGTH + 1)];
            char *end = print_integer(line, i + 1);
            *end++ = ' ';
            end = print_integer(end, a->indices[k] + 1);
            *end++ = ' ';
            end = print_double(end, csr_value(a, k));
            *end++ = '\n';
            fwrite_unlocked(line, 1, end - line, file);
        }
    }
    return true;
}

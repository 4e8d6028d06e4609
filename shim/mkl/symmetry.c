/* The two triangles are compared as multisets, by the sums of their entries' 64-bit hashes. */
#include "shim/mkl/symmetry.h"

#include <string.h>

#include "core/values.h"

#define XXH_INLINE_ALL /* the shim links libc alone */
#include <xxhash.h>

static uint64_t hash_entry(int64_t lesser, int64_t greater, double value) {
    int64_t words[3] = {lesser, greater};
    memcpy(&words[2], &value, sizeof value);
    return XXH3_64bits(words, sizeof words);
}

bool entries_are_symmetric(const lartune_csr *a) {
    uint64_t difference = 0;
    for (int64_t i = 0, k = 0; i < a->rows; i++)
        for (int64_t end = index_get(a->offsets, a->offset_type, i + 1) - a->base; k < end; k++) {
            int64_t j = index_get(a->indices, a->index_type, k) - a->base;
            double value = value_get(a->values, a->value_type, k);
            if (j < i) difference += hash_entry(j, i, value);
            if (j > i) difference -= hash_entry(i, j, value);
        }
    return a->rows == a->cols && difference == 0;
}

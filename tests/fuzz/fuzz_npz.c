/* The input is a .npz's members without the zip file, whose checksums would stop most changes:
 * each is a name, a zero, and the array's bytes, up to a "\n--\n". */
#include <string.h>

#include "tests/fuzz/checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char divider[] = "\n--\n";
    SCOPED_POOL(pool);
    SCOPED_NPZ(npz);
    struct csr a;
    bool ok = true;
    for (const uint8_t *at = data, *end = data + size; ok;) {
        const uint8_t *zero = memchr(at, 0, end - at);
        const uint8_t *last = zero ? memmem(zero, end - zero, divider, strlen(divider)) : NULL;
        if (!last) break;
        SCOPED_SOURCE(source) = source_of(zero + 1, last - zero - 1);
        ok = npz_add(&npz, (const char *)at, &source);
        at = last + strlen(divider);
    }
    check_outcome(ok && npz_assemble(&npz, FUZZ_MEMORY, &pool, &a), &a);
    return 0;
}

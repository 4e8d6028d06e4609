#include "core/isa.h"

#include <stdlib.h>
#include <string.h>

const char *const isa_names[ISA_COUNT] = {"portable", "avx2", "avx512"};

enum isa isa_supported(void) {
#ifdef HAS_X86_LOOPS
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") ? ISA_AVX512
                                                                                       : ISA_AVX2;
#endif
    return ISA_PORTABLE;
}

enum isa isa_chosen(void) {
    const char *wanted = getenv("LARTUNE_ISA");
    enum isa best = isa_supported();
    for (enum isa isa = 0; wanted && isa < best; isa++)
        if (strcmp(wanted, isa_names[isa]) == 0) return isa;
    return best;
}

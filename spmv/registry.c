#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "spmv/kernel.h"

extern const struct kernel kernel_merbit, kernel_sliced, kernel_twophase;

const struct kernel *const kernels[] = {
    [KERNEL_CSR_INDEX] = &kernel_csr,
    &kernel_merbit,
    &kernel_sliced,
    &kernel_twophase,
};
const int kernel_count = COUNT_OF(kernels);
_Static_assert(COUNT_OF(kernels) <= MAX_KERNELS, "raise MAX_KERNELS");

const struct kernel *kernel_find(const char *name) {
    for (int i = 0; i < kernel_count; i++)
        if (strcmp(kernels[i]->name, name) == 0) return kernels[i];
    return NULL;
}

bool kernel_accepts(const struct kernel *kernel, const struct csr *a,
                    const struct kernel_setup *setup) {
    if (setup->live && !kernel->can_be_live)
        return fail("kernel %s cannot read live values", kernel->name);
    return !kernel->accepts || kernel->accepts(a, setup) ||
           fail_at("kernel %s declines", kernel->name);
}

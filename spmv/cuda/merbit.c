#include "core/numeric.h"
#include "spmv/cuda/product.h"
#include "spmv/entries.h"

static int64_t part_count(const struct csr *a) {
    return divide_up(csr_steps(a), (int64_t)GPU_WARPS * MERBIT_TILE);
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    size_t part_bytes = (GPU_BLOCK + GPU_WARPS + 2) * sizeof(int32_t) + value_size(a->type);
    struct kernel_estimate e =
        entries_estimate(a, setup->live, (double)part_count(a) * (double)part_bytes);
    e.launches = part_count(a) > 1 ? 2 : 1;
    e.chain = GPU_BATCH; /* all its loads are in flight at once */
    return e;
}

static bool build(struct gpu_build *b) {
    struct csr a = gpu_hold_entries(b);
    int64_t parts = part_count(&a);
    struct merbit_layout layout = {csr_steps(&a),
                                   gpu_take(b->memory, parts * GPU_WARPS + 1, sizeof(int32_t)),
                                   gpu_take(b->memory, parts * GPU_BLOCK, sizeof(uint32_t)),
                                   a.indices,
                                   a.values,
                                   gpu_take_carries(b, parts)};
    return gpu_add_pass(b, gpu()->merbit, &layout, sizeof layout) &&
           gpu_ok(gpu()->describe_merbit(&a, &layout, b->memory->stream));
}

const struct kernel cuda_merbit = {
    .name = "merbit", .can_be_live = true, .estimate = estimate, .build_gpu = build};

#include "spmm/direct.h"

#include "core/error.h"
#include "spmv/operation.h"

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    (void)a;
    return (setup->problem.layout == LARTUNE_COLUMN_MAJOR && !setup->row_order) ||
           fail("it takes only column-major vectors, and rows in their own order");
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct csr_state *s = kernel_csr.build(a, setup, pool);
    if (s) s->parallel.loop = LOOP_FOR(direct_loop, a->type, setup->isa);
    return s;
}

const struct kernel spmm_direct = {
    .name = "direct",
    .can_be_live = true,
    .accepts = accepts,
    .build = build,
    .apply = run_loop,
};

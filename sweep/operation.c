#include "sweep/operation.h"

#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "core/numeric.h"
#include "sweep/sweeper.h"

struct sweep_form sweep_form_of(const struct problem *p) {
    return (struct sweep_form){.has_side = {true, true},
                               .has_pivots = {p->operation == OPERATION_RELAX, true},
                               .block_size = p->block_size,
                               .by_inodes = p->by_inodes,
                               .inverted_pivots = p->inverted_pivots};
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    return sweeper_build(a, sweep_form_of(&setup->problem), setup, pool);
}

#define KERNEL(text, layout, run)                                                                  \
    { .name = (text), .format = &(layout), .build = build, .apply = (run) }
#define KERNELS(run)                                                                               \
    {                                                                                              \
        [SWEEP_CSR] = KERNEL("csr", plain_format, run),                                            \
        [SWEEP_RUNS] = KERNEL("runs", runs_format, run),                                           \
        [SWEEP_NODES] = KERNEL("nodes", nodes_format, run),                                        \
        [SWEEP_TILES] = KERNEL("tiles", tiles_format, run),                                        \
        [SWEEP_SLICES] = KERNEL("slices", slices_format, run)                                      \
    }
#define EACH(kernels)                                                                              \
    { (kernels), (kernels) + 1, (kernels) + 2, (kernels) + 3, (kernels) + 4 }

static const struct kernel relaxers[] = KERNELS(sweeper_relax), solvers[] = KERNELS(sweeper_solve);
static const struct kernel *const relax_kernels[] = EACH(relaxers), *const lu_kernels[] =
                                                                        EACH(solvers);
_Static_assert(COUNT_OF(lu_kernels) == SWEEP_KERNELS, "each kernel is listed");

static const char *const block_kinds[2] = {"fixed", "inodes"};
static const char *const pivot_kinds[2] = {"stored", "inverted"};

static void describe(const struct problem *problem, char *text) {
    if (problem->block_size > 1)
        snprintf(text, PROBLEM_TEXT_LENGTH, " (%s %d%s)",
                 problem->by_inodes ? "inodes of up to" : "blocks of", problem->block_size,
                 problem->inverted_pivots ? ", inverted pivots" : "");
    else
        snprintf(text, PROBLEM_TEXT_LENGTH, "%s",
                 problem->inverted_pivots ? " (inverted pivots)" : "");
}

static bool check_use(lartune_target target, lartune_values values, lartune_vectors vectors) {
    const char *subject = "relaxation, or a solve with both triangles,";
    if (target != LARTUNE_TARGET_CPU) return fail("%s runs only on a CPU", subject);
    if (values != LARTUNE_VALUES_COPY) return fail("%s cannot be live", subject);
    return vectors == LARTUNE_VECTORS_ORIGINAL ||
           fail("%s keeps its vectors in the original order", subject);
}

bool check_solve_operands(const struct operand_shape *shape, const struct operands *o) {
    uintptr_t b = (uintptr_t)o->x, x = (uintptr_t)o->y,
              bytes = shape->rows * value_size(shape->type);
    if (shape->rows == 0) return true;
    if (!b || !x) return fail("b or x is NULL");
    if (b != x && (b - x < bytes || x - b < bytes))
        return fail("b and x overlap, and are not the same array");
    return !shape->on_gpu || (gpu_check_reaches(o->x, "b") && gpu_check_reaches(o->y, "x"));
}

static bool check_relax_operands(const struct operand_shape *shape, const struct operands *o) {
    if ((unsigned)o->sweep > LARTUNE_SWEEP_BACKWARD) return fail("sweep is not a known one");
    if (o->iterations < 1) return fail("iterations is %d, and must be 1 or more", o->iterations);
    if (!isfinite(o->alpha)) return fail("omega is not a finite number");
    if (shape->rows > 0 && o->x && o->x == o->y) return fail("b and x are the same array");
    return check_solve_operands(shape, o);
}

#define BLOCK_PARAMETER                                                                            \
    { "block", offsetof(struct problem, block_size), NULL, 1, .has_default = true }

const struct operation operation_relax = {
    .name = "relax",
    .call_name = "sweep",
    .parameters = {BLOCK_PARAMETER,
                   {"blocks", offsetof(struct problem, by_inodes), .choices = block_kinds}},
    .registries = {{relax_kernels, SWEEP_KERNELS, &relaxers[SWEEP_CSR], "plain CSR"},
                   {relax_kernels, SWEEP_KERNELS, &relaxers[SWEEP_CSR], "plain CSR"}},
    .can_be_reordered = true,
    .is_never_transposed = true,
    .describe = describe,
    .check_use = check_use,
    .check_operands = check_relax_operands,
    .build = sweeper_product_build,
};

const struct operation operation_lu = {
    .name = "lu",
    .call_name = "solve",
    .parameters = {BLOCK_PARAMETER,
                   {"pivots", offsetof(struct problem, inverted_pivots), .choices = pivot_kinds}},
    .registries = {{lu_kernels, SWEEP_KERNELS, &solvers[SWEEP_CSR], "plain CSR"},
                   {lu_kernels, SWEEP_KERNELS, &solvers[SWEEP_CSR], "plain CSR"}},
    .can_be_reordered = true,
    .is_never_transposed = true,
    .holds_factors = true,
    .describe = describe,
    .check_use = check_use,
    .check_operands = check_solve_operands,
    .build = sweeper_product_build,
};

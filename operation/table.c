#include "operation/table.h"

#include <math.h>
#include <string.h>

#include "core/error.h"

extern const struct operation operation_spmv, operation_spmm, operation_sptrsv, operation_relax,
    operation_lu;

const struct operation *const operations[OPERATIONS] = {
    [OPERATION_SPMV] = &operation_spmv,     [OPERATION_SPMM] = &operation_spmm,
    [OPERATION_SPTRSV] = &operation_sptrsv, [OPERATION_RELAX] = &operation_relax,
    [OPERATION_LU] = &operation_lu,
};

int operation_find(const char *name) {
    for (int id = 0; id < OPERATIONS; id++)
        if (strcmp(operations[id]->name, name) == 0) return id;
    return -1;
}

int problem_get(const struct problem *problem, const struct problem_parameter *parameter) {
    return *(const int *)((const char *)problem + parameter->offset);
}

void problem_set(struct problem *problem, const struct problem_parameter *parameter, int value) {
    *(int *)((char *)problem + parameter->offset) = value;
}

double problem_distance(const struct problem *a, const struct problem *b) {
    if (a->operation != b->operation || a->transposed != b->transposed) return INFINITY;
    double distance = 0;
    for (const struct problem_parameter *p = operation_of(a)->parameters; p->name; p++) {
        int in_a = problem_get(a, p), in_b = problem_get(b, p);
        if (in_a != in_b) distance += p->choices ? INFINITY : fabs(log2((double)in_a / in_b));
    }
    return distance;
}

bool problem_allows(const struct problem *problem, lartune_target target, lartune_values values,
                    lartune_vectors vectors) {
    const struct operation *operation = operation_of(problem);
    if (problem->transposed && operation->is_never_transposed)
        return fail("a plan for %s cannot be transposed", operation->name);
    if (problem->transposed && target != LARTUNE_TARGET_CPU)
        return fail("only a CPU plan can be transposed");
    if (problem->transposed && values != LARTUNE_VALUES_COPY)
        return fail("a transposed plan cannot be live");
    return !operation->check_use || operation->check_use(target, values, vectors);
}

/* A survey's predictor: the shipped cost model, which is built into the libraries. */
#include "core/numeric.h"
#include "select/spmm/method.h"

extern const unsigned char shipped_spmm_factors[]; /* the text of models/cpu/spmm.json */

/* Nanoseconds for each step, by kernel, on the CPU that the survey's other load times are from. */
static const double LOAD_STEP[2] = {2.5, 24}, REORDERED_LOAD_STEP = 2;
static const double PROFILED_STEP = 40;

/* Ordering a mesh halves the time of the entries that missed L2. But it scatters Y, and the first
 * use of each row of X, which costs as much as three such entries. */
static bool hope(const struct tuning *t, const struct candidates *all, struct candidate *hoped) {
    const struct csr *a = t->a;
    double row_bytes = t->request->problem.columns * (double)value_size(a->type);
    double missing = profile_share_beyond(all->baseline->reordered->analysis,
                                          (double)hoped->machine->l2_bytes / row_bytes);
    *hoped = *all->list[0];
    hoped->predicted *= 1 - missing / 2 + ratio(3.0 * a->rows, (double)a->nnz);
    hoped->predicted_load += 1e-9 * REORDERED_LOAD_STEP * (double)csr_steps(a);
    return true;
}

bool spmm_light_predictor(struct pool *pool, struct predictor *predictor) {
    struct cost_model *costs = pool_take_zeroed(pool, 1, sizeof *costs);
    json_auto_t *root = json_loads((const char *)shipped_spmm_factors, 0, NULL);
    if (!costs || !root || !cost_model_from_json(root, costs)) return fail_memory();
    for (int kernel = 0; kernel < COUNT_OF(LOAD_STEP); kernel++)
        costs->load_ns[kernel] = LOAD_STEP[kernel];
    *predictor = spmm_predictor(costs);
    predictor->hope = hope;
    predictor->reordered_step = PROFILED_STEP;
    return true;
}

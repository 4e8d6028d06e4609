/* The command's predictors. They are apart from the operations' table, which the libraries link. */
#include "select/operations.h"
#include "select/spmm/method.h"
#include "select/spmv/method.h"
#include "select/sptrsv/method.h"
#include "select/sweep/method.h"

typedef bool predictor_loader(const char *folder, const struct machine *machine, struct pool *pool,
                              struct predictor *predictor);

static predictor_loader *const loaders[OPERATIONS] = {
    [OPERATION_SPMV] = spmv_load_predictor,     [OPERATION_SPMM] = spmm_load_predictor,
    [OPERATION_SPTRSV] = sptrsv_load_predictor, [OPERATION_RELAX] = sweep_load_predictor,
    [OPERATION_LU] = sweep_load_predictor,
};

bool predictor_load(const struct tune_request *request, const char *folder, struct pool *pool,
                    struct predictor *predictor) {
    return loaders[request->problem.operation](folder, &request->machine, pool, predictor);
}

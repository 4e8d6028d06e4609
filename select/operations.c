#include "select/operations.h"

#include "select/spmm/method.h"
#include "select/spmv/method.h"
#include "select/sptrsv/method.h"
#include "select/sweep/method.h"

const struct operation_tuner operation_tuners[OPERATIONS] = {
    [OPERATION_SPMV] = {&spmv_method, spmv_light_predictor, .surveys_blocks = true,
                        .has_gate_model = true},
    [OPERATION_SPMM] = {&spmm_method, spmm_light_predictor, .has_gate_model = false},
    [OPERATION_SPTRSV] = {&sptrsv_method, sptrsv_light_predictor, .has_gate_model = false},
    [OPERATION_RELAX] = {&sweep_method, sweep_light_predictor, .has_gate_model = false},
    [OPERATION_LU] = {&sweep_method, sweep_light_predictor, .has_gate_model = false},
};

/* What cuSPARSE's products and solves share: reading its descriptors. A function that gives text
 * returns the obstacle, or NULL. */
#pragma once

#include "shim/call.h"
#include "shim/cusparse_abi.h"

#define CUSPARSE_NAME "cuSPARSE"

struct cusparse_call {
    struct call call; /* first, so that finish_operands finds the rest */
    const void *alpha, *beta;
    bool solves; /* and so has no beta */
    int scalars_on_device;
    lartune_value_type type;
    void *stream;
};

/* Returns whether the claim has a matrix, and no obstacle so far. It is tracked under `key`. */
bool cusparse_start_claim(const void *key, const void *a, int operation, int compute_type,
                          struct cusparse_call *p, struct claim *claim);
const char *cusparse_take_matrix(const void *a, int compute_type, struct claim *claim);
bool cusparse_take_vector(const void *vector, int64_t wanted_length, int wanted_type,
                          const void **values);
/* The handle's stream and pointer mode. */
const char *cusparse_take_setting(void *handle, struct cusparse_call *p, struct claim *claim);

#pragma once

#include "core/error.h"
#include "kernel/refresh.h"
#include "operation/table.h"
#include "runtime/fork.h"
#include "runtime/shim_support.h"

/* What depends on the caller's arrays, and so is replaced by lartune_plan_update. */
struct built {
    struct product product;
    struct gpu_product gpu; /* in its place, for a CUDA plan */
    struct pool converted;  /* a live plan's indices, if the caller's needed converting */
    bool is_refreshable;
    struct refresh refresh;
    char refusal[REFUSAL_LENGTH]; /* why these values could not be rewritten */
};

struct lartune_plan {
    struct lock lock; /* over built, its scratch space, and state */
    struct built built;
    const struct operation *operation;
    const struct registry *registry; /* its kernels for the target */
    void *state;                     /* from the operation's `start` */
    struct operand_shape shape;
    int64_t nnz;
    int block_side; /* above 1 if its views are in blocks, as the shim's may be */
    lartune_vectors vectors;
    bool always_rebuilds;   /* refreshing in place has been ruled out */
    struct machine machine; /* for a CPU, only its target and instruction set */
    int device;
    void *stream;
    const struct kernel *kernel;
    struct kernel_setup setup;
    const int32_t *old_index; /* NULL for the caller's order */
    struct pool pool;
    char description[2 * ERROR_LENGTH];
    size_t choice_length; /* of the part of it that no update changes */
    struct plan_facts facts;
};

static inline lartune_status status_of(bool ok) {
    return ok ? LARTUNE_OK : error_status();
}

/* These two are as struct shim_support describes them. */
lartune_status plan_forecast(const lartune_csr *view, int64_t nnz, const lartune_options *options,
                             struct forecast *forecast);
lartune_status plan_create(lartune_plan **plan, const lartune_csr *matrix, int block_side,
                           const lartune_options *options, struct plan_facts *facts);

/* Fails unless the plan is on the CPU or the current GPU. */
bool plan_check_device(const struct lartune_plan *plan);

/* Checks the operands, and takes the lock. `stream` points to the caller's, or is NULL for the
 * plan's. */
bool plan_apply(lartune_plan *plan, lartune_value_type type, const struct operands *operands,
                void *const *stream);

/* The caller's matrix, checked. For a CPU plan only the host's side is filled. */
typedef struct gpu_matrix plan_input;

/* Builds the plan's kernel under the plan's ordering. */
bool plan_build(const struct lartune_plan *plan, const struct kernel_setup *setup, plan_input *a,
                struct built *built);
/* Under the plan's lock. `built` holds only the conversions of `a`, and is left with what to
 * release. */
bool plan_update(struct lartune_plan *plan, plan_input *a, struct built *built);
/* Frees a CPU layout that the next update would replace, so that the two are never held together.
 * Until an update succeeds, the plan can only be destroyed. */
void plan_shed_layout(struct lartune_plan *plan);
/* Ends the description with the refusal of the rewrites, if there is one. */
void plan_describe_refusal(struct lartune_plan *plan);
void built_release(struct built *built);
/* Chooses the kernel and the ordering, builds plan->built, and describes the choice. The rest of
 * the plan is set already. */
bool plan_choose(struct lartune_plan *plan, plan_input *a, const lartune_options *options);

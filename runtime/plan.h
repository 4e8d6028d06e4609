#pragma once

#include "core/error.h"
#include "kernel/refresh.h"
#include "manifest/manifest.h"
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
    int block_side;          /* above 1 if its views are in blocks, as the shim's may be */
    bool is_given_transpose; /* by its learner's keeper, and so does not form it */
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
    struct self_tuning *self_tuning; /* in place of a product, if it tunes on use */
    /* Kept, to be saved, if it would have tuned on use but for this manifest. */
    struct manifest followed;
    const struct plan_entry *followed_entry;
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

/* A plan's terms are all but its choice: the problem, the sizes, the threads and the machine. The
 * first two set them, from checked options and the matrix as it is stored. */
void plan_take_terms(lartune_plan *plan, const lartune_options *options);
void plan_take_size(lartune_plan *plan, const struct csr *a);
/* These two are for a CPU, with vectors in the original order. */
void plan_copy_terms(const lartune_plan *from, lartune_plan *to);
lartune_plan *plan_with_terms(const lartune_plan *terms);

/* Where plan_take_view leaves a CPU's arrays that had to be converted. */
static inline struct pool *plan_conversions(const lartune_plan *plan, plan_input *a,
                                            struct built *built) {
    return plan->setup.live ? &built->converted : &a->pool;
}

bool plan_take_view(const lartune_plan *plan, const lartune_csr *given, struct built *built,
                    plan_input *a);
/* Fails on a matrix that no plan of the operation can have. */
bool plan_check_matrix(const lartune_plan *plan, plan_input *a);
/* Holding traps wakes each of these, so a small matrix gets few. */
int plan_threads_to_build(const lartune_plan *plan, const struct csr *a);
/* Once it is built: makes what its operation keeps between calls. */
bool plan_start(lartune_plan *plan);

/* All that it keeps, here or on a GPU. */
static inline int64_t plan_bytes(const lartune_plan *plan) {
    const struct built *b = &plan->built;
    return (int64_t)(plan->pool.bytes + b->product.pool.bytes + b->gpu.memory.bytes +
                     b->converted.bytes + b->refresh.pool.bytes);
}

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

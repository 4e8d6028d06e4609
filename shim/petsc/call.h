/* What a product, a solve and a sweep share: the view of a sequential matrix, and the vectors. */
#pragma once

#include "shim/call.h"
#include "shim/petsc/internals.h"
#include "shim/petsc/stand_in.h"

struct petsc_call {
    struct call call; /* first, so that its two hooks find the rest */
    struct petsc_host *host;
    petsc_object matrix, x, y;
    enum petsc_format format;
    bool
        is_unrolled; /* a product for one block size, which reads half of SBAIJ's diagonal blocks */
    struct petsc_arrays arrays; /* of a view with a stored form */
    const void *x_array;        /* while they are open */
    void *y_array;
    int status;
};

/* Leaves no entry for a subtype, which inherits some operations and may keep its values elsewhere.
 * Returns whether the call may yet be taken. */
bool petsc_call_start(struct petsc_call *p, struct petsc_host *host, enum operation_id operation,
                      petsc_object matrix, petsc_object x, petsc_object y);
/* Completes the view, for a problem that is set. Returns the fallback reason, or NULL. */
const char *petsc_call_view(struct petsc_call *p);
/* Gives the call to a plan, and logs the flops that PETSc would have; or else to PETSc. */
int petsc_call_finish(struct petsc_call *p, const struct stand_in *s,
                      const struct petsc_arguments *arguments, double flops);

/* The hooks that petsc_call_start sets. */
const char *petsc_open_vectors(struct call *call);
void petsc_close_vectors(struct call *call);

static inline const struct petsc_survey *petsc_survey_of(const struct petsc_call *p) {
    return &petsc_state_of(p->call.entry)->survey;
}

/* Tuned products, triangular solves and relaxation with a sparse matrix. docs/api.md is the manual.
 */
#ifndef LARTUNE_H
#define LARTUNE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LARTUNE_API __attribute__((visibility("default")))

typedef enum lartune_status {
    LARTUNE_OK = 0,
    LARTUNE_INVALID_INPUT = 1,
    LARTUNE_OUT_OF_MEMORY = 2,
    LARTUNE_NOT_TUNED = 3,   /* the options need a tuned plan, and no manifest has a usable one */
    LARTUNE_NO_DEVICE = 4,   /* no CUDA plugin, no driver, or no GPU that lartune supports */
    LARTUNE_DEVICE_ERROR = 5 /* a CUDA call failed */
} lartune_status;

typedef enum lartune_value_type { LARTUNE_F64 = 0, LARTUNE_F32 = 1 } lartune_value_type;
typedef enum lartune_index_type { LARTUNE_I32 = 0, LARTUNE_I64 = 1 } lartune_index_type;

typedef enum lartune_values {
    LARTUNE_VALUES_COPY = 0, /* the plan owns all it needs; the caller's arrays may be freed */
    LARTUNE_VALUES_LIVE = 1  /* the plan reads the caller's arrays; values may change */
} lartune_values;

typedef enum lartune_vectors {
    LARTUNE_VECTORS_ORIGINAL = 0, /* x and y are in the caller's order */
    LARTUNE_VECTORS_PERMUTED = 1  /* x and y are in the order of lartune_plan_permutation */
} lartune_vectors;

typedef enum lartune_target { LARTUNE_TARGET_CPU = 0, LARTUNE_TARGET_CUDA = 1 } lartune_target;

typedef enum lartune_layout { LARTUNE_ROW_MAJOR = 0, LARTUNE_COLUMN_MAJOR = 1 } lartune_layout;

typedef enum lartune_triangle {
    LARTUNE_TRIANGLE_NONE = 0,
    LARTUNE_TRIANGLE_LOWER = 1,
    LARTUNE_TRIANGLE_UPPER = 2,
    LARTUNE_TRIANGLE_BOTH = 3 /* A holds two factors: a unit lower one, and an upper one */
} lartune_triangle;

typedef enum lartune_relaxation {
    LARTUNE_RELAX_NONE = 0,
    LARTUNE_RELAX_BLOCKS = 1, /* a sweep solves block_size rows at a time */
    LARTUNE_RELAX_INODES = 2  /* or up to that many, where they have the same columns */
} lartune_relaxation;

typedef enum lartune_sweep {
    LARTUNE_SWEEP_SYMMETRIC = 0, /* forward, and then backward */
    LARTUNE_SWEEP_FORWARD = 1,
    LARTUNE_SWEEP_BACKWARD = 2
} lartune_sweep;

/* A view of the caller's matrix. Columns may be unsorted or repeated within a row. */
typedef struct lartune_csr {
    size_t size; /* sizeof(lartune_csr) */
    int64_t rows, cols;
    int base; /* 0 or 1: the first offset, and the index of the first column */
    lartune_index_type offset_type, index_type;
    lartune_value_type value_type;
    const void *offsets; /* rows + 1 */
    const void *indices; /* offsets[rows] - base */
    const void *values;  /* offsets[rows] - base */
} lartune_csr;

/* Zero is the default of every field after size. */
typedef struct lartune_options {
    size_t size;          /* sizeof(lartune_options) */
    const char *manifest; /* a manifest or a folder of them; NULL: $LARTUNE_MANIFESTS; "": none */
    int threads;          /* 0: OpenMP's default */
    lartune_values values;
    lartune_vectors vectors;
    int require_tuned; /* nonzero: fail with LARTUNE_NOT_TUNED instead of using the default plan */
    lartune_target target; /* with CUDA, x, y and the matrix's arrays are on the current device */
    void *stream;          /* with CUDA, the cudaStream_t of every call that names none */
    int64_t transposed;    /* nonzero: the plan is of A's transpose; on a CPU, with copied values */
    int columns; /* nonzero: the plan is for lartune_spmm, usually with this many vectors */
    lartune_layout layout;     /* of X and Y there */
    lartune_triangle triangle; /* nonzero: the plan is for lartune_sptrsv, with this part of A */
    int unit_diagonal;         /* nonzero: that triangle's diagonal is 1, whatever is stored */
    lartune_relaxation relaxation; /* nonzero: the plan is for lartune_relax */
    int block_size; /* the rows in a diagonal block, for relaxation or both triangles; 0: 1 */
    int64_t inverted_pivots; /* nonzero: with both triangles, those blocks hold their inverses */
    int64_t tunes_on_use;    /* nonzero: on a CPU, a matrix with no plan is tuned as it is used */
    const char *cache; /* where that is remembered; NULL: the user's cache folder; "": nowhere */
    int64_t expected_calls; /* that such a plan will have; 0: unknown */
    int64_t lends_arrays;   /* nonzero: it may read them until its next update, and need not copy */
} lartune_options;

typedef struct lartune_plan lartune_plan;

/* options may be NULL. On failure *plan is NULL. */
LARTUNE_API lartune_status lartune_plan_create(lartune_plan **plan, const lartune_csr *matrix,
                                               const lartune_options *options);

/* Takes the values of a matrix with the plan's structure. On failure the plan is unchanged. */
LARTUNE_API lartune_status lartune_plan_update(lartune_plan *plan, const lartune_csr *matrix);

/* Adds the present choice of a plan that tunes on use to a manifest, which may be a new file. */
LARTUNE_API lartune_status lartune_plan_save(lartune_plan *plan, const char *manifest);

/* Accepts NULL. */
LARTUNE_API void lartune_plan_destroy(lartune_plan *plan);

/* y = alpha A x + beta y. x and y must not overlap. With beta = 0, y is not read. */
LARTUNE_API lartune_status lartune_spmv_f64(lartune_plan *plan, double alpha, const double *x,
                                            double beta, double *y);
LARTUNE_API lartune_status lartune_spmv_f32(lartune_plan *plan, float alpha, const float *x,
                                            float beta, float *y);

/* The same for a CUDA plan, queued on a cudaStream_t of the caller's choice. */
LARTUNE_API lartune_status lartune_spmv_stream_f64(lartune_plan *plan, double alpha,
                                                   const double *x, double beta, double *y,
                                                   void *stream);
LARTUNE_API lartune_status lartune_spmv_stream_f32(lartune_plan *plan, float alpha, const float *x,
                                                   float beta, float *y, void *stream);

/* Y = alpha A X + beta Y, for any number of columns, in the plan's layout. ldx and ldy are the
 * elements from one row to the next, or with LARTUNE_COLUMN_MAJOR from one column to the next. */
LARTUNE_API lartune_status lartune_spmm_f64(lartune_plan *plan, int64_t columns, double alpha,
                                            const double *x, int64_t ldx, double beta, double *y,
                                            int64_t ldy);
LARTUNE_API lartune_status lartune_spmm_f32(lartune_plan *plan, int64_t columns, float alpha,
                                            const float *x, int64_t ldx, float beta, float *y,
                                            int64_t ldy);
LARTUNE_API lartune_status lartune_spmm_stream_f64(lartune_plan *plan, int64_t columns,
                                                   double alpha, const double *x, int64_t ldx,
                                                   double beta, double *y, int64_t ldy,
                                                   void *stream);
LARTUNE_API lartune_status lartune_spmm_stream_f32(lartune_plan *plan, int64_t columns, float alpha,
                                                   const float *x, int64_t ldx, float beta,
                                                   float *y, int64_t ldy, void *stream);

/* Solves T x = alpha b, where T is the plan's triangle, or the product L U of both. x may be b,
 * and otherwise must not overlap it. */
LARTUNE_API lartune_status lartune_sptrsv_f64(lartune_plan *plan, double alpha, const double *b,
                                              double *x);
LARTUNE_API lartune_status lartune_sptrsv_f32(lartune_plan *plan, float alpha, const float *b,
                                              float *x);
LARTUNE_API lartune_status lartune_sptrsv_stream_f64(lartune_plan *plan, double alpha,
                                                     const double *b, double *x, void *stream);
LARTUNE_API lartune_status lartune_sptrsv_stream_f32(lartune_plan *plan, float alpha,
                                                     const float *b, float *x, void *stream);

/* Improves x towards A x = b by `iterations` sweeps of SOR, which with omega = 1 is Gauss-Seidel.
 * With zero_guess it starts from 0, and x is not read. b and x must not overlap. */
LARTUNE_API lartune_status lartune_relax_f64(lartune_plan *plan, lartune_sweep sweep,
                                             int iterations, double omega, int zero_guess,
                                             const double *b, double *x);
LARTUNE_API lartune_status lartune_relax_f32(lartune_plan *plan, lartune_sweep sweep,
                                             int iterations, float omega, int zero_guess,
                                             const float *b, float *x);

/* Fills old_index (as long as y) with the caller's index of each of the plan's rows. */
LARTUNE_API lartune_status lartune_plan_permutation(const lartune_plan *plan, int32_t *old_index);

/* One line for people: the kernel, the ordering, and where they came from. The plan owns it. */
LARTUNE_API const char *lartune_plan_description(const lartune_plan *plan);

/* The cause of the calling thread's latest failure. */
LARTUNE_API const char *lartune_last_error(void);

#ifdef __cplusplus
}
#endif

#endif

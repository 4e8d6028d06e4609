/* A host matrix view: what an adapter knows of the program's matrix at one call, by its library's
 * contract, and what the call asks of it. */
#pragma once

#include "core/values.h"
#include "kernel/problem.h"
#include "runtime/shim_support.h"
#include "shim/device.h"

/* A library's own layout, in square blocks whose values go by columns. Offsets and indices count
 * blocks, from 0. */
enum storage {
    STORAGE_CSR, /* no such layout */
    STORAGE_BLOCKS,
    STORAGE_UPPER_BLOCKS, /* of a symmetric matrix */
    /* The offsets give L's rows. U's follow from the last back, each ending in its inverse pivot.
     */
    STORAGE_LU,
    /* (I - V)^T D (I - V), by V's rows. A row of scalars starts or ends with its element of D^-1.
     * Larger blocks of D^-1 come before all the rows. */
    STORAGE_CHOLESKY
};

struct stored_form {
    enum storage storage;
    int block_size;
    int64_t blocks;        /* the length of the indices */
    const void *pivots;    /* block rows + 1, for STORAGE_LU: where each of U's rows ends */
    bool mirrors_diagonal; /* only the upper half of a diagonal block is read */
};

struct host_view {
    const char *fallback_reason; /* if set, the call is forwarded, and the rest is unread */
    /* With a stored form, the sizes and nnz are the whole matrix's, and the arrays are the form's.
     */
    lartune_csr csr;
    int64_t nnz;
    struct stored_form stored;
    struct problem problem;
    struct solve_form
        symmetric;         /* the stored triangle that stands for a symmetric matrix, if any */
    lartune_values values; /* live, if they may change unannounced */
    bool is_borrowed;      /* the arrays are the program's, and outlive the handle */
    bool may_be_sorted;    /* in place, unannounced */
    int64_t structure_stamp, values_stamp; /* each differs after an announced change */
    bool edits_may_restructure;            /* with no change in the structure's stamp */
    const char *no_late_plan; /* on a GPU, if only plan_at_once may build: the fallback reason */
    const struct library *library;
    int (*threads)(const struct library *library); /* NULL if it has no count of its own */
    const struct device *device;                   /* NULL if the arrays are on the host */
    void *stream;
};

enum { PLAN_CLASSES = 256 * OPERATIONS };

/* Below PLAN_CLASSES. Calls of one class share a plan. Block solvers drop columns as they converge,
 * so near widths are one class. A problem with a triangle of its own is never given `symmetric`.
 * A matrix has one block size for each kind of block. */
static inline int plan_class(const struct problem *p, struct solve_form symmetric) {
    int width = (p->columns >= 16) + (p->columns >= 64);
    return p->transposed | (int)p->layout << 1 | width << 2 |
           (int)(p->form.triangle | symmetric.triangle) << 4 |
           (p->form.unit_diagonal | symmetric.unit_diagonal) << 6 |
           (p->by_inodes | p->inverted_pivots) << 7 | (int)p->operation << 8;
}

static inline int view_class(const struct host_view *view) {
    return plan_class(&view->problem, view->symmetric);
}

static inline int view_block_size(const struct host_view *view) {
    return view->stored.storage ? view->stored.block_size : 1;
}

/* The entries that view_whole_matrix gives; with `symmetric`, at most that. */
static inline int64_t view_whole_nnz(const struct host_view *view) {
    return view->symmetric.triangle ? 2 * view->nnz + view->csr.rows : view->nnz;
}

bool view_copy(const struct host_view *view, struct transfer transfer);

/* These three read the arrays, which must be on the host. */
void view_sample(const struct host_view *view, struct sample *sample);
bool view_is_sorted(const struct host_view *view);
uint64_t view_hash_structure(const struct host_view *view);

/* A symmetric matrix or a stored form is written out, and with `on_host` a device's arrays are
 * fetched. Sets *memory to what must be freed afterwards. Returns the fallback reason, or NULL. */
const char *view_whole_matrix(const struct host_view *view, bool on_host, lartune_csr *csr,
                              void **memory);

/* What a stored form's offsets say of it. */
struct survey {
    int64_t nnz;         /* of the whole matrix */
    int64_t filled_rows; /* block rows with a block */
};

/* False unless the offsets rise within the arrays. It must pass before they are otherwise read. */
bool view_survey(const struct host_view *view, struct survey *survey);
/* view_whole_matrix for a stored form. A factorization becomes L and U, with inverted pivots. */
const char *view_assemble(const struct host_view *view, lartune_csr *csr, void **memory);
/* For free(). It asks for huge pages, since faults are much of the cost of a large temporary. */
void *temporary_memory(size_t bytes);

/* Each copy of PETSc in the process, and the shim's entry for each of its sequential matrices. */
#pragma once

#include "shim/petsc/abi.h"
#include "shim/tracked.h"

enum { MAX_PETSC_HOSTS = 4 }; /* further copies are left alone */

enum petsc_format { FORMAT_OTHER, FORMAT_AIJ, FORMAT_BAIJ, FORMAT_SBAIJ, PETSC_FORMATS };

/* The name of each format's type, in one process and in many. */
extern const char *const sequential_types[PETSC_FORMATS], *const parallel_types[PETSC_FORMATS];

/* Where PETSc keeps what it has no function to give: see internals.h. */
struct petsc_places {
    int data;            /* in words from the start of a matrix; 0 if the places are not known */
    int offsets, values; /* in words from the start of that data */
    int uses_inodes;     /* in bytes from there; 0 if it is not known */
    const int *index_set_class; /* set when PETSc makes its first, after each initialization */
};

struct petsc_host {
    struct library *library;
    /* Bit b: it has seen which functions a new matrix with blocks of b gets, or has tried to. */
    _Atomic uint64_t learnt[PETSC_FORMATS];
    /* MatMult and MatMultAdd for any block size, which duplicates may have for small ones too. */
    void *_Atomic general_products[PETSC_FORMATS][2];
    struct petsc_places places;
    int minor_version; /* 0 if the shim does not know this version */
    /* It is linked into a module, whose calls for a matrix's array look like PETSc's own. */
    bool is_embedded;
    _Atomic bool is_registered; /* the shim's constructors, until PetscFinalize */
    _Atomic bool has_sought_places;

    /* These are set by petsc_probe. */
    _Atomic bool is_probed;
    lartune_index_type index_type;
    lartune_value_type value_type;
    const char *fallback_reason; /* if set, lartune cannot serve this PETSc */
};

/* The latest survey of a matrix's private arrays. Threads that multiply at once write the same. */
struct petsc_survey {
    _Atomic uint64_t key; /* of the arrays and counters that it holds for; written last */
    _Atomic bool is_sound;
    _Atomic int64_t blocks, nnz, filled_rows;
    _Atomic int64_t counted; /* the nonzeros by which PETSc counts flops */
};

/* A matrix's latest relaxation or inversion. PETSc's own has work vectors, so no two run at once.
 */
struct petsc_sweep {
    int64_t state, quiet_edits, assemblies;
    double omega, shift;
    int64_t first_inodes; /* their count when PETSc took room for their blocks, or 0 */
    bool has_run;
    bool has_old_diagonal;  /* PETSc's inverse of it is from before a change */
    uint32_t checked_forms; /* the kinds of call on which a plan has been checked, as bits */
};

/* A factor's orderings, as last examined. Threads may solve at once if they are natural. */
struct petsc_orderings {
    _Atomic uint64_t key; /* of the survey that they hold for; written last */
    _Atomic bool are_sound, are_natural;
    void *work; /* two vectors, if they are not natural */
    size_t work_bytes;
};

/* Kept with each tracked sequential matrix. */
struct petsc_state {
    _Atomic int64_t
        outer_state; /* the state counter of the parallel matrix that it is a block of */
    _Atomic int64_t quiet_edits; /* changes after which PETSc keeps its old inverse diagonal */
    struct petsc_survey survey;
    struct petsc_sweep sweep;
    struct petsc_orderings orderings;
};

static inline struct petsc_state *petsc_state_of(const struct tracked *entry) {
    return entry->host_state;
}

extern const struct library_kind petsc_kind;
extern struct petsc_host petsc_hosts[MAX_PETSC_HOSTS];

/* NULL for no library, or for one too many. */
struct petsc_host *petsc_host(struct library *library);
/* Finds the types, with the help of any sequential matrix. Returns the fallback reason, or NULL. */
const char *petsc_probe(struct petsc_host *host, petsc_object sequential);
bool petsc_owns_code(const struct petsc_host *host, const void *address);
void petsc_log_flops(const struct petsc_host *host, double flops);

/* A sequential matrix's entry, made if need be. If PETSc cannot be served, one entry stands for
 * all. */
struct tracked *petsc_entry(struct petsc_host *host, petsc_object block);
/* `types` is one of the two lists above. A subtype is of no format, and nor is NULL. */
enum petsc_format petsc_format_of(const struct petsc_host *host, petsc_object a,
                                  const char *const *types);
/* Fills a matrix's one or two sequential blocks, and returns how many; 0 for another type. */
int petsc_blocks(struct petsc_host *host, petsc_object a, petsc_object blocks[2]);
/* Tells each of its blocks that the values are changing, though no counter of theirs may move. */
void petsc_note_edit(struct petsc_host *host, petsc_object a);
/* A square matrix with room for one block, on a sequential matrix's communicator, or NULL. The
 * caller destroys it. */
petsc_object petsc_new_matrix(const struct petsc_host *host, petsc_object sequential,
                              enum petsc_format format, int64_t block_size);

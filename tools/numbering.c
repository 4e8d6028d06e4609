/* A row makes a jump when it reads a line of the vector that is not in cache, and that does not
 * follow on from one just read. A grid in its natural order makes almost none. A graph with no
 * geometry makes many in any order, so the advice also needs RCM to remove most of them. */
#include "tools/numbering.h"

#include <string.h>

#include "core/file.h"
#include "io/matrix_file.h"
#include "manifest/recording.h"
#include "matrix/permute.h"
#include "reorder/ordering.h"

/* The cache is 256 KiB of doubles, and drops its oldest line. */
enum { LINE_SHIFT = 3, CACHE_LINES = 4096, STREAM_MISSES = 256 };
enum { LEAST_IMPROVEMENT = 4 };
static const double MANY_JUMPS = 0.5;

/* A row's mean; 0 if there is no memory to count them. */
static double jumps_per_row(const struct csr *a) {
    SCOPED_POOL(scratch);
    /* The miss that loaded each line, with a spare line at each end. */
    int64_t *loaded = pool_take_zeroed(&scratch, (a->cols >> LINE_SHIFT) + 3, sizeof *loaded);
    int64_t misses = CACHE_LINES, jumps = 0;
    for (int64_t k = 0; loaded && k < a->nnz; k++) {
        int64_t *line = loaded + 1 + (a->indices[k] >> LINE_SHIFT);
        if (misses - *line < CACHE_LINES) continue;
        jumps += misses - line[-1] > STREAM_MISSES && misses - line[1] > STREAM_MISSES;
        *line = ++misses;
    }
    return (double)jumps / a->rows;
}

static bool is_badly_numbered(const char *path) {
    SCOPED_POOL(scratch);
    struct csr a, renumbered;
    const int32_t *old_index = NULL;
    if (!matrix_read(path, &scratch, &a) || a.rows != a.cols) return false;
    double jumps = jumps_per_row(&a);
    return jumps >= MANY_JUMPS &&
           ordering_compute(ordering_find("rcm"), &a, &scratch, &old_index) &&
           csr_permute(&a, old_index, &scratch, &renumbered) &&
           LEAST_IMPROVEMENT * jumps_per_row(&renumbered) <= jumps;
}

static bool is_solved_with(const struct recording *recording, enum operation_id *operation) {
    for (int i = 0; i < recording->use_count; i++) {
        *operation = recording->uses[i].key.problem.operation;
        if (work_of(*operation) != WORK_PRODUCTS) return true;
    }
    return false;
}

static void print_advice(enum operation_id operation, bool is_petsc) {
    print_speaker();
    fputs("the mesh or graph is badly numbered. Renumbering it would also speed up the "
          "preconditioner.\n"
          "  That changes the iterates, so it is left to you",
          stderr);
    if (!is_petsc) {
        fputs(": try reverse Cuthill-McKee.\n", stderr);
        return;
    }
    fputs(":\n"
          "    a DMPlex          -dm_plex_reorder rcm\n"
          "    any other matrix  MatGetOrdering with MATORDERINGRCM, then MatPermute\n",
          stderr);
    if (work_of(operation) == WORK_SOLVES)
        fputs("    the factor alone  -pc_factor_mat_ordering_type rcm (-sub_pc_... in bjacobi or "
              "asm)\n",
              stderr);
}

/* The folder may hold this run's coarse levels, and the same mesh from before it was renumbered. So
 * it takes the recording of the right size that was written last. */
void advise_on_numbering(const char *folder, const struct shares *shares) {
    SCOPED_POOL(scratch);
    const char *matrix = NULL;
    enum operation_id operation = OPERATION_SPMV, found = OPERATION_SPMV;
    int64_t latest = INT64_MIN;
    if (shares->solved_rows <= CACHE_LINES << LINE_SHIFT) return;
    char **paths = folder_list(folder, RECORDED_MATRIX_SUFFIX, &scratch);
    for (; paths && *paths; paths++) {
        SCOPED_RECORDING(recording);
        struct stat status;
        const char *uses = recording_path(*paths, &scratch);
        if (!uses || stat(uses, &status) != 0) continue;
        int64_t written = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
        if (written <= latest || !recording_read(uses, &recording) ||
            recording.matrix.rows != shares->solved_rows || !is_solved_with(&recording, &found))
            continue;
        matrix = *paths;
        operation = found;
        latest = written;
    }
    if (matrix && is_badly_numbered(matrix)) print_advice(operation, shares->petsc_solves);
}

#include "shim/petsc/call.h"

#include "shim/settings.h"

/* No plan gains on fewer, and solvers have many such matrices. */
enum { LEAST_NONZEROS = 1000 };

static const char *const NO_ARRAYS = "PETSc does not give the matrix's arrays";

const char *petsc_open_vectors(struct call *call) {
    struct petsc_call *p = (struct petsc_call *)call;
    bool failed = PETSC_CALL(p->host, VecGetArrayRead, p->x, &p->x_array) ||
                  PETSC_CALL(p->host, VecGetArray, p->y, &p->y_array);
    call->operands.x = p->x_array;
    call->operands.y = p->y_array;
    return failed ? "PETSc does not give the vectors' arrays" : NULL;
}

void petsc_close_vectors(struct call *call) {
    struct petsc_call *p = (struct petsc_call *)call;
    if (p->x_array && !p->status)
        p->status = PETSC_CALL(p->host, VecRestoreArrayRead, p->x, &p->x_array);
    if (p->y_array && !p->status)
        p->status = PETSC_CALL(p->host, VecRestoreArray, p->y, &p->y_array);
    call->operands.x = p->x_array = call->operands.y = p->y_array = NULL;
}

bool petsc_call_start(struct petsc_call *p, struct petsc_host *host, enum operation_id operation,
                      petsc_object matrix, petsc_object x, petsc_object y) {
    enum petsc_format format = petsc_format_of(host, matrix, sequential_types);
    *p = (struct petsc_call){
        .call = {.entry = format ? petsc_entry(host, matrix) : NULL,
                 .view = {.problem.operation = operation, .edits_may_restructure = true},
                 .operands = {.alpha = 1, .columns = 1, .x_stride = 1, .y_stride = 1},
                 .open_operands = petsc_open_vectors,
                 .close_operands = petsc_close_vectors},
        .host = host,
        .matrix = matrix,
        .x = x,
        .y = y,
        .format = format};
    struct host_view *view = &p->call.view;
    if (!p->call.entry) return false;
    view->csr = (lartune_csr){.size = sizeof view->csr,
                              .offset_type = host->index_type,
                              .index_type = host->index_type,
                              .value_type = host->value_type};
    view->fallback_reason = host->fallback_reason;
    if (!view->fallback_reason &&
        (PETSC_CALL(host, MatGetLocalSize, matrix, &view->csr.rows, &view->csr.cols) ||
         PETSC_CALL(host, PetscObjectStateGet, matrix, &view->values_stamp) ||
         PETSC_CALL(host, MatGetNonzeroState, matrix, &view->structure_stamp)))
        view->fallback_reason = NO_ARRAYS;
    return !view->fallback_reason;
}

static uint64_t mixed(const int64_t *words, size_t count) {
    uint64_t key = 1;
    for (size_t i = 0; i < count; i++) {
        key = (key ^ (uint64_t)words[i]) * 0x9e3779b97f4a7c15U;
        key ^= key >> 32;
    }
    return key;
}

/* Only the flops depend on the count of rows, so new values do not call for another. */
static const char *view_csr(struct petsc_call *p, struct petsc_survey *survey) {
    petsc_csr_getter *get_csr =
        LIBRARY_FIND(p->host->library, petsc_csr_getter, MatSeqAIJGetCSRAndMemType);
    struct host_view *view = &p->call.view;
    lartune_csr *v = &view->csr;
    if (!get_csr || get_csr(p->matrix, &v->offsets, &v->indices, &v->values, &(int){0}) ||
        !v->offsets)
        return NO_ARRAYS;
    view->nnz = index_get(v->offsets, v->offset_type, v->rows);
    uint64_t key = mixed((int64_t[]){(intptr_t)v->offsets, view->nnz, view->structure_stamp}, 3);
    if (survey->key == key) return NULL;
    int64_t filled_rows = 0;
    for (int64_t row = 0; row < v->rows; row++)
        filled_rows += index_get(v->offsets, v->offset_type, row + 1) >
                       index_get(v->offsets, v->offset_type, row);
    survey->filled_rows = filled_rows;
    survey->counted = survey->blocks = view->nnz;
    survey->key = key;
    return NULL;
}

/* Each array's length comes from one that has been found to be there. */
static bool take_survey(struct petsc_call *p, struct petsc_survey *survey) {
    struct host_view *view = &p->call.view;
    struct stored_form *form = &view->stored;
    const lartune_csr *v = &view->csr;
    struct petsc_matrix_info info = {0};
    struct survey found = {0};
    size_t width = index_size(v->index_type), area = (size_t)form->block_size * form->block_size;
    int64_t rows = v->rows / form->block_size;
    bool is_lu = form->storage == STORAGE_LU;
    if (v->rows % form->block_size || v->cols % form->block_size ||
        !is_mapped(v->offsets, rows + 1, width) ||
        (is_lu && !is_mapped(form->pivots, rows + 1, width)))
        return false;
    form->blocks = is_lu ? index_get(form->pivots, v->offset_type, 0) + 1
                         : index_get(v->offsets, v->offset_type, rows);
    if (!is_mapped(v->indices, form->blocks, width) ||
        !is_mapped(v->values, form->blocks, area * value_size(v->value_type)) ||
        !view_survey(view, &found) || PETSC_CALL(p->host, MatGetInfo, p->matrix, MAT_LOCAL, &info))
        return false;
    survey->blocks = form->blocks;
    survey->nnz = found.nnz;
    survey->filled_rows = found.filled_rows;
    survey->counted = (int64_t)info.used;
    return true;
}

static const char *view_private(struct petsc_call *p, struct petsc_survey *survey) {
    struct host_view *view = &p->call.view;
    const struct petsc_arrays *a = &p->arrays;
    bool is_factor = view->problem.operation == OPERATION_LU;
    int64_t size = 1;
    if (!petsc_private_arrays(p->host, p->matrix, &p->arrays) ||
        (p->format != FORMAT_AIJ && PETSC_CALL(p->host, MatGetBlockSize, p->matrix, &size)) ||
        size < 1 || size > INT16_MAX)
        return NO_ARRAYS;
    enum storage storage = p->format == FORMAT_SBAIJ
                               ? (is_factor ? STORAGE_CHOLESKY : STORAGE_UPPER_BLOCKS)
                               : (is_factor ? STORAGE_LU : STORAGE_BLOCKS);
    view->stored =
        (struct stored_form){storage, (int)size, .pivots = storage == STORAGE_LU ? a->pivots : NULL,
                             .mirrors_diagonal = p->is_unrolled};
    view->csr.offsets = a->offsets;
    view->csr.indices = a->indices;
    view->csr.values = a->values;
    const int64_t words[] = {(intptr_t)a->offsets,
                             (intptr_t)a->indices,
                             (intptr_t)a->values,
                             (intptr_t)view->stored.pivots,
                             storage,
                             view->csr.rows,
                             view->values_stamp,
                             view->structure_stamp,
                             p->call.entry->structure_edits,
                             p->call.entry->value_edits};
    uint64_t key = mixed(words, sizeof words / sizeof *words);
    if (survey->key != key) {
        double start = clock_seconds();
        survey->is_sound = take_survey(p, survey);
        survey->key = key;
        stats_count_overhead(&p->call.entry->stats, clock_seconds() - start);
    }
    view->stored.blocks = survey->blocks;
    view->nnz = survey->nnz;
    return survey->is_sound ? NULL : "PETSc's arrays are not laid out as the shim expects";
}

/* Reusing a submatrix can give it another pattern of the same size, and move only the counter of
 * its values. No program has cause to write to a factor, whose layout is private. */
const char *petsc_call_view(struct petsc_call *p) {
    struct host_view *view = &p->call.view;
    struct petsc_survey *survey = &petsc_state_of(p->call.entry)->survey;
    bool is_factor = view->problem.operation == OPERATION_LU;
    const char *reason =
        p->format == FORMAT_AIJ && !is_factor ? view_csr(p, survey) : view_private(p, survey);
    if (reason) return reason;
    view->structure_stamp = (int64_t)((uint64_t)view->structure_stamp << 40) ^ view->nnz;
    if (p->host->is_embedded && !is_factor) view->values = LARTUNE_VALUES_LIVE;
    if (view->nnz < LEAST_NONZEROS) return "it has under 1,000 nonzeros";
    if (survey->blocks < view->csr.rows / view_block_size(view) / 2)
        return "most rows are empty, and PETSc skips them";
    if ((view->values == LARTUNE_VALUES_LIVE || p->call.entry->exposed) &&
        (view->stored.storage || view->problem.operation != OPERATION_SPMV) &&
        !settings()->assume_constant)
        return "the values may change, and a plan for blocks, solves or sweeps is a copy; see "
               "--assume-constant";
    return NULL;
}

int petsc_call_finish(struct petsc_call *p, const struct stand_in *s,
                      const struct petsc_arguments *arguments, double flops) {
    if (call_tuned(&p->call)) {
        petsc_log_flops(p->host, flops);
        return p->status;
    }
    int status = call_forwarded(&p->call, stand_in_pass_on(s, arguments));
    return status ? status : p->status;
}

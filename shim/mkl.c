/* oneMKL's double CSR product.
 *
 * A copy plan may stand in only where oneMKL too has stopped reading the program's arrays.
 * mkl_sparse_optimize shows that it has by exporting other arrays afterwards, and the plan is built
 * from those. A handle that still exports the program's arrays gets a live plan. */
#include <pthread.h>
#include <stdio.h>

#include "shim/mkl_abi.h"
#include "shim/tracked.h"

#define NO_MEMORY "SPARSE_MEMORY_NONE forbids a plan"
#define SEPARATE_ENDS "the rows' starts and ends are separate arrays"
#define FORKED "the process was forked after its first sparse call"

static int integer_bytes; /* of MKL_INT; 0 if unknown */

/* Export writes the row count as wide as the interface is. Little-endian inputs suit both widths.
 */
static void probe_integer_bytes(void) {
    int64_t offsets[] = {0, 1}, index = 0, rows = -1, cols = -1;
    double value = 1, *values = NULL;
    void *starts = NULL, *ends = NULL, *indices = NULL;
    int base = 0;
    mkl_handle handle = NULL;
    if (MKL_CALL(mkl_sparse_d_create_csr, &handle, 0, 1, 1, offsets, offsets + 1, &index, &value))
        return;
    if (!MKL_CALL(mkl_sparse_d_export_csr, handle, &base, &rows, &cols, &starts, &ends, &indices,
                  &values))
        integer_bytes = rows == 1 ? 8 : (int32_t)rows == 1 ? 4 : 0;
    MKL_CALL(mkl_sparse_destroy, handle);
}

static int64_t as_mkl_int(int64_t value) {
    return integer_bytes == 4 ? (int32_t)value : value;
}

/* False for what a lartune_csr cannot describe, such as rows with gaps between them. */
static bool export_view(mkl_handle handle, lartune_csr *view) {
    void *starts = NULL, *ends = NULL, *indices = NULL;
    double *values = NULL;
    *view = (lartune_csr){.size = sizeof *view, .value_type = LARTUNE_F64};
    if (MKL_CALL(mkl_sparse_d_export_csr, handle, &view->base, &view->rows, &view->cols, &starts,
                 &ends, &indices, &values))
        return false;
    view->offset_type = view->index_type = integer_bytes == 8 ? LARTUNE_I64 : LARTUNE_I32;
    view->offsets = starts;
    view->indices = indices;
    view->values = values;
    return (uintptr_t)ends - (uintptr_t)starts == (uintptr_t)integer_bytes;
}

int mkl_sparse_d_create_csr(mkl_handle *handle, int base, int64_t rows, int64_t cols, void *starts,
                            void *ends, void *indices, double *values) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int status =
        MKL_CALL(mkl_sparse_d_create_csr, handle, base, rows, cols, starts, ends, indices, values);
    if (status != MKL_SUCCESS) return status;
    pthread_once(&once, probe_integer_bytes);
    tracked_retire(*handle);
    struct tracked *entry = integer_bytes ? tracked_get(*handle) : NULL;
    if (!entry) return status;
    entry->known = true;
    entry->rows = as_mkl_int(rows);
    entry->cols = as_mkl_int(cols);
    entry->own_values = values;
    if (tracked_was_forked()) live_end(&entry->live, FORKED);
    return status;
}

static bool is_plain_product(int operation, struct mkl_descriptor descriptor) {
    return operation == MKL_NON_TRANSPOSE && descriptor.type == MKL_GENERAL;
}

int mkl_sparse_set_mv_hint(mkl_handle handle, int operation, struct mkl_descriptor descriptor,
                           int64_t calls) {
    int status = MKL_CALL(mkl_sparse_set_mv_hint, handle, operation, descriptor, calls);
    struct tracked *entry = tracked_find(handle);
    if (entry && status == MKL_SUCCESS) entry->hinted |= is_plain_product(operation, descriptor);
    return status;
}

int mkl_sparse_set_memory_hint(mkl_handle handle, int policy) {
    struct tracked *entry = tracked_find(handle);
    if (entry) entry->copy_forbidden = policy == MKL_MEMORY_NONE;
    if (entry && entry->copy_forbidden) {
        tracked_drop_plan(entry, NO_MEMORY);
        live_end(&entry->live, NO_MEMORY);
    }
    return MKL_CALL(mkl_sparse_set_memory_hint, handle, policy);
}

static int host_threads(void) {
    return MKL_CALL(MKL_Get_Max_Threads);
}

static void build_plan(struct tracked *entry, const lartune_csr *view) {
    const struct runtime *runtime = runtime_open();
    lartune_options options = {
        .size = sizeof options, .threads = host_threads(), .require_tuned = 1};
    entry->frozen = true;
    live_end(&entry->live, "");
    tracked_drop_plan(entry, RUNTIME_MISSING);
    if (!runtime) return;
    if (runtime->plan_create(&entry->plan, view, &options) == LARTUNE_OK)
        snprintf(entry->plan_description, NOTE_LENGTH, "%s",
                 runtime->plan_description(entry->plan));
    else
        tracked_drop_plan(entry, runtime->last_error());
}

int mkl_sparse_optimize(mkl_handle handle) {
    struct tracked *entry = tracked_find(handle);
    if (!entry || !entry->known) return MKL_CALL(mkl_sparse_optimize, handle);
    lartune_csr before, after;
    export_view(handle, &before);
    int status = MKL_CALL(mkl_sparse_optimize, handle);
    if (status != MKL_SUCCESS)
        tracked_drop_plan(entry, "mkl_sparse_optimize failed");
    else if (tracked_was_forked())
        tracked_drop_plan(entry, FORKED);
    else if (entry->copy_forbidden)
        tracked_drop_plan(entry, NO_MEMORY);
    else if (!entry->hinted)
        tracked_drop_plan(entry, "no hint came for the general, untransposed product");
    else if (!export_view(handle, &after))
        tracked_drop_plan(entry, SEPARATE_ENDS);
    else if (before.values && after.values != before.values)
        build_plan(entry, &after);
    return status;
}

/* Sets *reason where it gives NULL. */
static lartune_plan *plan_of(struct tracked *entry, mkl_handle handle, const char **reason) {
    lartune_csr view;
    *reason = entry->obstacle;
    if (entry->frozen) return entry->plan;
    if (entry->live.obstacle)
        *reason = entry->live.obstacle;
    else if (!export_view(handle, &view))
        *reason = SEPARATE_ENDS;
    else if (view.values == entry->own_values)
        return live_plan(&entry->live, &view, host_threads, entry->plan_description, reason);
    else if (!*entry->obstacle)
        *reason = "the handle has changed to another array of values";
    return NULL;
}

/* NULL once the product is done; otherwise why it must be forwarded, with y untouched. */
static const char *multiply(struct tracked *entry, mkl_handle handle, int operation, double alpha,
                            struct mkl_descriptor descriptor, const double *x, double beta,
                            double *y) {
    if (!entry->known) return "the handle did not come from mkl_sparse_d_create_csr";
    if (!is_plain_product(operation, descriptor))
        return "only the general, untransposed product is tuned";
    const char *reason = NULL;
    lartune_plan *plan = plan_of(entry, handle, &reason);
    if (!plan) return reason;
    if (alpha == 0) return "alpha is 0";
    if (runtime_open()->spmv_f64(plan, alpha, x, beta, y) != LARTUNE_OK)
        return "x or y is null, or they overlap";
    return NULL;
}

int mkl_sparse_d_mv(int operation, double alpha, mkl_handle handle,
                    struct mkl_descriptor descriptor, const double *x, double beta, double *y) {
    struct tracked *entry = tracked_get(handle);
    if (entry) {
        const char *reason = multiply(entry, handle, operation, alpha, descriptor, x, beta, y);
        if (!reason) {
            entry->tuned_calls++;
            return MKL_SUCCESS;
        }
        entry->forwarded_calls++;
        entry->reason = reason;
    }
    return MKL_CALL(mkl_sparse_d_mv, operation, alpha, handle, descriptor, x, beta, y);
}

/* A copy plan may stand in only where oneMKL too has stopped reading the program's arrays.
 * mkl_sparse_optimize shows that it has by exporting other arrays afterwards, and the plan is built
 * from those. A handle that exports the program's arrays gets a live plan, whatever its hints. */
#include "shim/mkl/mkl.h"

#include <string.h>

#include "shim/mkl/symmetry.h"

typedef int thread_counter(int domain);
typedef double double_dot(int64_t n, const void *x, int64_t x_step, const void *y, int64_t y_step);
typedef float float_dot(int64_t n, const void *x, int64_t x_step, const void *y, int64_t y_step);

/* What a call or a hint asks of the stored entries. */
struct request {
    struct problem problem;
    struct solve_form symmetric; /* as in struct host_view */
};

/* Kept with each tracked handle: how it was made, and what it has been told. */
struct mkl_state {
    bool known, wide, copy_forbidden, exported;
    lartune_value_type type;
    int hint_count;
    struct request hints[MAX_CACHED_PLANS];
    const void *frozen_values; /* oneMKL's own copy, once mkl_sparse_optimize has made one */
    _Atomic int64_t symmetric_at, asymmetric_at; /* 1 + the count of edits when it was found so */
    _Atomic bool is_left[PLAN_CLASSES];          /* to oneMKL, until the structure changes */
};

const struct library_kind mkl_kind = {"oneMKL", "mkl_sparse_destroy", tracked_maker,
                                      sizeof(struct mkl_state)};

static struct mkl_state *state_of(const struct tracked *entry) {
    return entry->host_state;
}

static int class_of(const struct request *request) {
    return plan_class(&request->problem, request->symmetric);
}

static mkl_exporter *exporter(const struct library *mkl, lartune_value_type type, bool wide) {
    if (type == LARTUNE_F64)
        return wide ? LIBRARY_FIND(mkl, mkl_exporter, mkl_sparse_d_export_csr_64)
                    : LIBRARY_FIND(mkl, mkl_exporter, mkl_sparse_d_export_csr);
    return wide ? LIBRARY_FIND(mkl, mkl_exporter, mkl_sparse_s_export_csr_64)
                : LIBRARY_FIND(mkl, mkl_exporter, mkl_sparse_s_export_csr);
}

enum { UNKNOWN_WIDTH = -1 };

/* Export writes a row count as wide as an MKL_INT. Little-endian inputs suit both widths. */
static int probe_integer_bytes(const struct library *mkl) {
    mkl_creator *create = LIBRARY_FIND(mkl, mkl_creator, mkl_sparse_d_create_csr);
    mkl_destroyer *destroy = LIBRARY_FIND(mkl, mkl_destroyer, mkl_sparse_destroy);
    mkl_exporter *export = exporter(mkl, LARTUNE_F64, false);
    int64_t offsets[] = {0, 1}, index = 0, rows = -1, cols = -1;
    void *starts = NULL, *ends = NULL, *indices = NULL, *values = NULL;
    int base = 0;
    mkl_handle handle = NULL;
    if (!create || !destroy || !export ||
        create(&handle, 0, 1, 1, offsets, offsets + 1, &index, &(double){1}))
        return UNKNOWN_WIDTH;
    bool failed = export(handle, &base, &rows, &cols, &starts, &ends, &indices, &values);
    destroy(handle);
    return failed ? UNKNOWN_WIDTH : rows == 1 ? 8 : (int32_t)rows == 1 ? 4 : UNKNOWN_WIDTH;
}

/* Of an MKL_INT, or with `wide` of an MKL_INT64. */
static int integer_bytes(struct library *mkl, bool wide) {
    if (wide || !mkl) return wide ? 8 : UNKNOWN_WIDTH;
    if (!mkl->integer_bytes) mkl->integer_bytes = probe_integer_bytes(mkl);
    return mkl->integer_bytes;
}

/* 0 if it is absent, or its width is unknown. */
static int64_t read_integer(const struct tracked *entry, const void *at, bool wide) {
    int width = at ? integer_bytes(entry->maker, wide) : UNKNOWN_WIDTH;
    int32_t narrow = 0;
    if (width == 4) memcpy(&narrow, at, sizeof narrow);
    return width == 8 ? *(const int64_t *)at : narrow;
}

/* The sparse routines are in the BLAS domain, whose count is the general one unless it is set. */
static int host_threads(const struct library *mkl) {
    thread_counter *count = LIBRARY_FIND(mkl, thread_counter, MKL_Domain_Get_Max_Threads);
    if (!count) count = LIBRARY_FIND(mkl, thread_counter, MKL_Get_Max_Threads);
    return count ? count(MKL_BLAS_DOMAIN) : 1;
}

/* symgs mirrors a triangle and reads the stored diagonal, whatever else the descriptor says. */
static bool take_sweep_request(struct mkl_product p, struct request *request) {
    struct mkl_descriptor d = p.descriptor;
    *request = (struct request){
        relax_problem(1, false),
        {d.mode == MKL_LOWER ? LARTUNE_TRIANGLE_LOWER : LARTUNE_TRIANGLE_UPPER, false}};
    return p.operation == MKL_NON_TRANSPOSE && d.type == MKL_SYMMETRIC && d.mode >= MKL_LOWER &&
           d.mode <= MKL_FULL && d.diag == MKL_NON_UNIT;
}

/* False for a product that lartune does not have. */
static bool take_request(const struct tracked *entry, struct mkl_product p,
                         struct request *request) {
    if (p.kind == OPERATION_RELAX) return take_sweep_request(p, request);
    int64_t columns = read_integer(entry, p.columns, p.wide);
    struct mkl_descriptor d = p.descriptor;
    bool solves = p.kind == OPERATION_SPTRSV;
    *request = (struct request){.problem = {p.kind, .transposed = p.operation != MKL_NON_TRANSPOSE,
                                            .columns = (int)columns,
                                            .layout = p.layout == MKL_COLUMN_MAJOR}};
    if (p.operation < MKL_NON_TRANSPOSE || p.operation > MKL_CONJUGATE_TRANSPOSE) return false;
    if (p.kind == OPERATION_SPMM && (columns < 1 || columns > INT32_MAX ||
                                     (p.layout != MKL_ROW_MAJOR && p.layout != MKL_COLUMN_MAJOR)))
        return false;
    if (d.type == MKL_GENERAL) return !solves;
    if (d.type != (solves ? MKL_TRIANGULAR : MKL_SYMMETRIC)) return false;
    request->problem.transposed &= solves;
    *(solves ? &request->problem.form : &request->symmetric) = (struct solve_form){
        d.mode == MKL_LOWER ? LARTUNE_TRIANGLE_LOWER : LARTUNE_TRIANGLE_UPPER, d.diag == MKL_UNIT};
    return (d.mode == MKL_LOWER || d.mode == MKL_UPPER) &&
           (d.diag == MKL_UNIT || d.diag == MKL_NON_UNIT);
}

/* Fills csr and nnz. Returns the fallback reason, or NULL. */
static const char *export_view(const struct tracked *entry, mkl_handle handle,
                               struct host_view *view) {
    const struct mkl_state *h = state_of(entry);
    if (!h->known) return "the handle did not come from a create_csr call on floats or doubles";
    int width = integer_bytes(entry->maker, h->wide);
    mkl_exporter *export = exporter(entry->maker, h->type, h->wide);
    lartune_csr *v = &view->csr;
    void *starts = NULL, *ends = NULL, *indices = NULL, *values = NULL;
    if (width == UNKNOWN_WIDTH || !export ||
        export(handle, &v->base, &v->rows, &v->cols, &starts, &ends, &indices, &values) ||
        !starts || !values)
        return "oneMKL does not export the matrix";
    v->size = sizeof *v;
    v->offset_type = v->index_type = width == 8 ? LARTUNE_I64 : LARTUNE_I32;
    v->value_type = h->type;
    v->offsets = starts;
    v->indices = indices;
    v->values = values;
    if ((uintptr_t)ends - (uintptr_t)starts != (uintptr_t)width)
        return "the rows' starts and ends are separate arrays";
    view->nnz = index_get(starts, v->offset_type, v->rows) - v->base;
    return NULL;
}

static struct host_view view_of(const struct tracked *entry, mkl_handle handle,
                                struct request request) {
    const struct mkl_state *h = state_of(entry);
    struct host_view view = {.problem = request.problem,
                             .symmetric = request.symmetric,
                             .may_be_sorted = true,
                             .library = entry->maker,
                             .threads = host_threads};
    view.fallback_reason = export_view(entry, handle, &view);
    if (view.fallback_reason) return view;
    bool frozen = view.csr.values == h->frozen_values;
    view.values = frozen ? LARTUNE_VALUES_COPY : LARTUNE_VALUES_LIVE;
    view.is_borrowed = !h->frozen_values;
    if (h->copy_forbidden) view.fallback_reason = "SPARSE_MEMORY_NONE forbids a plan";
    if (h->exported) view.fallback_reason = "oneMKL's own arrays were exported after optimizing";
    return view;
}

void mkl_created(struct library *library, mkl_handle handle, lartune_value_type type, bool wide) {
    tracked_retire(&mkl_kind, handle);
    struct tracked *entry = tracked_get(&mkl_kind, handle);
    if (!entry) return;
    entry->maker = library;
    *state_of(entry) = (struct mkl_state){.known = true, .wide = wide, .type = type};
}

int mkl_hinted(int status, mkl_handle handle, struct mkl_product product) {
    struct tracked *entry = status == MKL_SUCCESS ? tracked_find(&mkl_kind, handle) : NULL;
    struct request request;
    if (!entry || !take_request(entry, product, &request)) return status;
    struct mkl_state *h = state_of(entry);
    for (int i = 0; i < h->hint_count; i++)
        if (class_of(&h->hints[i]) == class_of(&request)) return status;
    if (h->hint_count < MAX_CACHED_PLANS) h->hints[h->hint_count++] = request;
    return status;
}

int mkl_memory_hinted(int status, mkl_handle handle, int policy) {
    struct tracked *entry = status == MKL_SUCCESS ? tracked_find(&mkl_kind, handle) : NULL;
    if (entry) state_of(entry)->copy_forbidden = policy == MKL_MEMORY_NONE;
    return status;
}

void mkl_values_edited(mkl_handle handle) {
    struct tracked *entry = tracked_find(&mkl_kind, handle);
    if (!entry) return;
    entry->value_edits++;
    tracked_drop_retired(entry);
}

static void restructure(struct tracked *entry) {
    entry->structure_edits++;
    for (int i = 0; i < PLAN_CLASSES; i++) state_of(entry)->is_left[i] = false;
}

void mkl_ordered(mkl_handle handle) {
    struct tracked *entry = tracked_find(&mkl_kind, handle);
    if (!entry) return;
    restructure(entry);
    tracked_drop_retired(entry);
}

/* The program may write to what it is given, and oneMKL may or may not read that. */
void mkl_exported(mkl_handle handle) {
    struct tracked *entry = tracked_find(&mkl_kind, handle);
    if (entry && state_of(entry)->frozen_values) state_of(entry)->exported = true;
}

const void *mkl_before_optimizing(mkl_handle handle) {
    const struct tracked *entry = tracked_find(&mkl_kind, handle);
    return entry ? view_of(entry, handle, (struct request){0}).csr.values : NULL;
}

int mkl_after_optimizing(int status, mkl_handle handle, const void *values_before) {
    struct tracked *entry = tracked_find(&mkl_kind, handle);
    if (!entry || !values_before || status != MKL_SUCCESS) return status;
    const void *values = view_of(entry, handle, (struct request){0}).csr.values;
    if (values != values_before) {
        state_of(entry)->frozen_values = values;
        restructure(entry);
    }
    for (int i = 0; i < state_of(entry)->hint_count; i++) {
        struct host_view view = view_of(entry, handle, state_of(entry)->hints[i]);
        if (view.values == LARTUNE_VALUES_COPY) plan_at_once(entry, &view);
    }
    return status;
}

static bool is_symmetric(const struct tracked *entry, const struct host_view *view) {
    struct mkl_state *h = state_of(entry);
    int64_t now = 1 + entry->structure_edits + entry->value_edits;
    if (h->symmetric_at != now && h->asymmetric_at != now)
        *(entries_are_symmetric(&view->csr) ? &h->symmetric_at : &h->asymmetric_at) = now;
    return h->symmetric_at == now;
}

/* With SPARSE_FILL_MODE_FULL, oneMKL mirrors the upper triangle or reads both, by its hints. */
static const char *sweep_refusal(const struct call *call, struct mkl_descriptor descriptor) {
    double guess_scale = call->operands.beta;
    if (guess_scale != 0 && guess_scale != 1) return "symgs is tuned only with an alpha of 0 or 1";
    return descriptor.mode == MKL_FULL && !is_symmetric(call->entry, &call->view)
               ? "the fill mode is FULL, and the matrix is not exactly symmetric"
               : NULL;
}

static const char *untuned_form(enum operation_id kind) {
    if (kind == OPERATION_SPTRSV) return "only triangular solves are tuned, with valid arguments";
    if (kind == OPERATION_RELAX) return "only symmetric, non-unit, untransposed sweeps are tuned";
    return "only general and symmetric products are tuned, with valid arguments";
}

bool mkl_tuned(struct call *call, mkl_handle handle, lartune_value_type type,
               struct mkl_product product, void *dot) {
    struct tracked *entry = call->entry = handle ? tracked_get(&mkl_kind, handle) : NULL;
    if (!entry) return false;
    double_dot *ddot = dot ? LIBRARY_FIND(entry->maker, double_dot, cblas_ddot_64) : NULL;
    float_dot *sdot = dot ? LIBRARY_FIND(entry->maker, float_dot, cblas_sdot_64) : NULL;
    struct operands *o = &call->operands;
    struct host_view *view = &call->view;
    struct request request;
    bool is_tunable = take_request(entry, product, &request);
    /* Making the view would add 3% to a product of 20 us. */
    if (is_tunable && state_of(entry)->is_left[class_of(&request)]) {
        view->problem = request.problem;
        call_declined(call);
        return false;
    }
    bool is_block = product.kind == OPERATION_SPMM;
    o->columns = is_block ? request.problem.columns : 1;
    o->x_stride = is_block ? read_integer(entry, product.ldx, product.wide) : 1;
    o->y_stride = is_block ? read_integer(entry, product.ldy, product.wide) : 1;
    *view = view_of(entry, handle, request);
    if (!is_tunable && state_of(entry)->known) view->fallback_reason = untuned_form(product.kind);
    if (!view->fallback_reason && type != view->csr.value_type)
        view->fallback_reason = "the handle has another value type";
    if (!view->fallback_reason && dot && (!ddot || !sdot || view->csr.rows != view->csr.cols))
        view->fallback_reason = "dotmv needs a square matrix, and oneMKL's cblas_ddot_64";
    if (!view->fallback_reason && product.kind == OPERATION_RELAX)
        view->fallback_reason = sweep_refusal(call, product.descriptor);
    if (!call_tuned(call)) {
        if (call->is_left) state_of(entry)->is_left[class_of(&request)] = true;
        return false;
    }
    if (ddot && type == LARTUNE_F64) *(double *)dot = ddot(view->csr.rows, o->x, 1, o->y, 1);
    if (sdot && type == LARTUNE_F32) *(float *)dot = sdot(view->csr.rows, o->x, 1, o->y, 1);
    return true;
}

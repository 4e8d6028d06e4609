#include "select/spmv/method.h"

#include <math.h>

#include "matrix/permute.h"
#include "select/tune/tune.h"

enum { TIMED_LEADERS = 4, TIMED_UNORDERED = 2, TIMED_REORDERED = 2 };
/* A search takes in more candidates while it is predicted to last less than this. Each costs its
 * loading, and a few samples of at least a millisecond. */
static const double WIDE_SEARCH_SECONDS = 0.6, SAMPLES_EACH = 10, LEAST_SAMPLE_SECONDS = 1e-3;

bool spmv_kernel_suits(const struct tuning *t, const struct reordered *r, int index) {
    return !r->estimates[index].unsuited &&
           !(request_registry(t->request)->kernels[index]->only_unordered && r->old_index);
}

static bool is_wanted(const struct tuning *t, const struct reordered *r, int index) {
    const struct tune_request *request = t->request;
    const struct kernel *kernel = request_registry(request)->kernels[index];
    if (request->kernel && kernel != request->kernel) return false;
    if (request->is_exhaustive) return kernel->role == ROLE_OWN || r->old_index;
    return kernel->role != ROLE_PEER && (request->kernel || spmv_kernel_suits(t, r, index));
}

/* Reordering adds a scratch vector and an index for each of x and y. A CPU's bins hold one more
 * vector. */
double spmv_shuffle_bytes(const struct csr *a, const struct machine *machine) {
    double size = (double)value_size(a->type);
    double bins = machine->target == LARTUNE_TARGET_CPU ? size * fmax(a->rows, a->cols) : 0;
    return bins + ((double)a->rows + a->cols) * (size + sizeof(int32_t));
}

static void count_bytes(const struct csr *a, struct candidate *c) {
    c->bytes = c->setup.live ? kernel_estimate(c->kernel, a, &c->setup).stored_bytes
                             : c->reordered->estimates[c->index].stored_bytes;
    if (candidate_shuffles(c)) c->bytes += spmv_shuffle_bytes(a, c->machine);
}

bool spmv_admit(const struct tuning *t, struct candidates *all, struct candidate *c) {
    if (!candidates_admit(all, c, t->a)) return false;
    count_bytes(t->a, c);
    return true;
}

static bool enter_kernels(struct tuning *t, const struct reordered *r, struct candidates *all) {
    for (int k = 0; k < request_registry(t->request)->count; k++) {
        if (!is_wanted(t, r, k)) continue;
        if (k == BASELINE_INDEX && r == all->baseline->reordered) {
            all->list[all->count++] = all->baseline;
            continue;
        }
        struct candidate *c = tuning_new_candidate(t, r, k, all->values);
        if (!c || (spmv_admit(t, all, c) && !t->predictor->predict(t, c))) return false;
    }
    return true;
}

/* On a mesh pGOrder is RCM, and its candidates would take places in the search from others. */
static bool repeats_rcm(struct tuning *t, const struct reordered *r) {
    if (!r->old_index || t->request->orderings || t->request->is_exhaustive) return false;
    const struct reordered *rcm = tuning_reorder(t, ORDERING_RCM_INDEX);
    return rcm && rcm != r && permutations_match(t->a, rcm->old_index, r->old_index);
}

static bool enumerate(struct tuning *t, struct candidates *all) {
    const struct predictor *predictor = t->predictor;
    const struct reordered *r = tuning_reorder(t, ORDERING_NONE_INDEX);
    if (!r || !(all->baseline = tuning_new_candidate(t, r, BASELINE_INDEX, all->values)))
        return false;
    count_bytes(t->a, all->baseline);
    if (!predictor->predict(t, all->baseline) ||
        (predictor->consult_gate && !predictor->consult_gate(t, all)))
        return false;
    for (int i = 0; i < ordering_count; i++) {
        bool is_cpu_rcm =
            i == ORDERING_RCM_INDEX && t->request->machine.target == LARTUNE_TARGET_CPU;
        bool may_gain = t->request->is_exhaustive ||
                        verdict_allows_ordering(all->verdict, !t->clock, is_cpu_rcm);
        if (tuning_wants_ordering(t, i, all->values, may_gain) &&
            !((r = tuning_reorder(t, i)) && (repeats_rcm(t, r) || enter_kernels(t, r, all))))
            return false;
    }
    if (predictor->weigh_risks) predictor->weigh_risks(t, all);
    return true;
}

static bool drop_failures(struct candidates *all) {
    const struct candidate *first = all->list[0];
    int kept = 0;
    for (int i = 0; i < all->count; i++)
        if (all->list[i]->outcome <= OUTCOME_RIGHT) all->list[kept++] = all->list[i];
    all->count = kept;
    return kept > 0 ||
           fail("kernel %s cannot be used: %s", first->kernel->name,
                first->outcome == OUTCOME_ABSENT ? first->absence
                                                 : "its product is outside the guarantees");
}

/* Whether it is its kernel's best in the original order, or else its best out of it. */
static bool leads_its_kernel(const struct candidates *all, int at) {
    const struct candidate *c = all->list[at];
    for (int i = 0; i < at; i++)
        if (all->list[i]->index == c->index &&
            !all->list[i]->reordered->old_index == !c->reordered->old_index)
            return false;
    return true;
}

/* The best few, and the best both in the original order and out of it, since a model that misjudges
 * reordering would crowd one side out. So too each kernel that the model can only guess at, or that
 * is within its doubt of the best. Another library's are always timed in the original order, so
 * that the plan is never the slower. */
static void mark_promising(const struct tuning *t, const struct candidates *all, bool *is_marked) {
    int unordered = 0, reordered = 0;
    for (int i = 0; i < all->count; i++) {
        const struct candidate *c = all->list[i];
        bool leads_its_side = c->reordered->old_index ? ++reordered <= TIMED_REORDERED
                                                      : ++unordered <= TIMED_UNORDERED ||
                                                            c->kernel->role == ROLE_LIBRARY;
        bool may_win = c->is_guessed || c->predicted < exp2(all->doubt) * all->list[0]->predicted;
        is_marked[i] = i < TIMED_LEADERS || leads_its_side || t->predictor->is_rough ||
                       (may_win && leads_its_kernel(all, i));
    }
}

static double seconds_to_time(const struct candidate *c) {
    return c->predicted_load + SAMPLES_EACH * fmax(c->predicted, LEAST_SAMPLE_SECONDS);
}

/* Each kernel's best comes before any kernel's second. */
static void mark_affordable(const struct candidates *all, bool *is_marked) {
    double spent = 0;
    for (int i = 0; i < all->count; i++) spent += is_marked[i] ? seconds_to_time(all->list[i]) : 0;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < all->count; i++) {
            if (is_marked[i] || (pass == 0 && !leads_its_kernel(all, i))) continue;
            double seconds = seconds_to_time(all->list[i]);
            is_marked[i] = spent + seconds <= WIDE_SEARCH_SECONDS;
            spent += is_marked[i] ? seconds : 0;
        }
}

static bool search(struct tuning *t, struct candidates *all) {
    struct candidate *timed[MAX_CANDIDATES + 1] = {all->baseline};
    bool is_marked[MAX_CANDIDATES + 1] = {0};
    int count = 1;
    mark_promising(t, all, is_marked);
    mark_affordable(all, is_marked);
    for (int i = 0; i < all->count; i++)
        if (is_marked[i] && all->list[i] != all->baseline) timed[count++] = all->list[i];
    if (!candidates_verify(t, timed, count, MEASURE_SPARINGLY) || !drop_failures(all)) return false;
    candidates_rank(all->list, all->count, t->request->calls);
    return true;
}

const struct tuning_method spmv_method = {
    .enumerate = enumerate, .search = search, .describe = record_locality};

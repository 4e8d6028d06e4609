#include "select/tune/tune.h"

#include <math.h>

#include "core/progress.h"
#include "select/timing/reference.h"
#include "select/tune/benchmark.h"

struct measurement {
    struct tuning *tuning;
    struct benchmark benchmark;
    struct reference reference;
    enum measuring how;
    bool is_disturbed; /* as a recorded program will meet the plan */
    double room;       /* for the plans that are held together */
};

static bool check(struct measurement *m, struct candidate *c,
                  const struct built_candidate *product) {
    struct benchmark *b = &m->benchmark;
    const struct csr *a = b->a;
    const int32_t *order = c->vectors == LARTUNE_VECTORS_PERMUTED ? c->reordered->old_index : NULL;
    const int32_t *x_order = permutes_x(a, c->vectors) ? NULL : order;
    struct dense_block y = {b->y, a->rows, b->columns, b->layout};
    if (!b->has_x || b->x_order != x_order)
        reference_fill_x(&m->reference, a,
                         (struct dense_block){b->x, a->cols, b->columns, b->layout}, x_order);
    b->has_x = true;
    b->x_order = x_order;
    reference_spoil_y(a, y);
    if (!benchmark_apply(product)) return false;
    const struct tuning_method *method = m->tuning->method;
    bool is_right = method->is_right ? method->is_right(m->tuning, c, b->x, b->y)
                                     : reference_matches_y(&m->reference, a, y, order);
    c->outcome = is_right ? OUTCOME_RIGHT : OUTCOME_WRONG;
    return true;
}

/* Another library may be missing, or refuse a matrix. That only leaves its candidates out. */
static bool build(struct measurement *m, struct candidate *c, struct built_candidate *product) {
    const struct clock *clock = m->tuning->clock;
    double start = clock->now();
    if (benchmark_build(&m->benchmark, c, product)) {
        c->measured_load = clock->now() - start;
        return check(m, c, product);
    }
    if (c->kernel->role == ROLE_OWN) return false;
    progress_note("cuSPARSE was left out: %s", error_message());
    c->outcome = OUTCOME_ABSENT;
    c->absence = pool_print(&m->tuning->pool, "%s", error_message());
    return c->absence != NULL;
}

/* Plans that are timed together. The fastest goes on to the next batch, whose times are scaled so
 * that its own stays the same: the machine's speed drifts. */
struct batch {
    struct built_candidate members[MAX_CANDIDATES + 1];
    int count;
    bool has_leader; /* from the batch before, in the first place */
    double bytes;
};

static void keep_leader(struct batch *batch) {
    for (int i = 1; i < batch->count; i++) {
        struct built_candidate loser = batch->members[i];
        if (loser.candidate->measured < batch->members->candidate->measured) {
            loser = batch->members[0];
            batch->members[0] = batch->members[i];
        }
        built_candidate_release(&loser);
    }
    batch->count = 1;
    batch->has_leader = true;
    batch->bytes = batch->members->candidate->bytes;
}

/* Training needs the best of each comparison group exactly, and the rest roughly. */
enum comparison_group { GROUP_NONE, GROUP_UNORDERED, GROUP_REORDERED, GROUP_KERNEL_ALONE };

static bool is_sparing(enum measuring how) {
    return how == MEASURE_SPARINGLY || how == MEASURE_AT_A_GLANCE;
}

static int group_of(struct measurement *m, const struct candidate *c) {
    if (m->how == MEASURE_BRIEFLY || is_sparing(m->how) || m->is_disturbed) return GROUP_UNORDERED;
    if (m->how != MEASURE_WITH_PARTS || c->kernel->role == ROLE_PEER) return GROUP_NONE;
    if (c->reordered->old_index) return GROUP_REORDERED;
    return c->index == BASELINE_INDEX ? GROUP_NONE : GROUP_UNORDERED;
}

static struct placement *placement_for(struct measurement *m, const struct machine *machine) {
    static struct placement placement; /* it learns over the whole run */
    placement.threads = machine->threads;
    return m->how == MEASURE_WITH_PARTS && machine->threads > 1 && !m->benchmark.on_gpu ? &placement
                                                                                        : NULL;
}

static bool time_together(struct measurement *m, const struct subject *subjects, int count) {
    const struct clock *clock = m->tuning->clock;
    if (m->is_disturbed) return time_subjects_cold(clock, subjects, count);
    if (m->how == MEASURE_BRIEFLY || m->how == MEASURE_AT_A_GLANCE)
        return time_subjects_briefly(clock, subjects, count);
    return time_subjects(clock, subjects, count, placement_for(m, &m->tuning->request->machine));
}

static bool time_batch(struct measurement *m, struct batch *batch) {
    if (batch->count == batch->has_leader) return true;
    struct subject subjects[2 * (MAX_CANDIDATES + 1)] = {0};
    struct candidate *leader = batch->members->candidate;
    call_timer *timer = m->is_disturbed ? benchmark_time_disturbed : benchmark_time;
    double leaders_time = 0;
    int count = 0;
    for (int i = 0; i < batch->count; i++) {
        struct built_candidate *e = &batch->members[i];
        bool is_new = i >= batch->has_leader;
        subjects[count++] = (struct subject){timer, e, e->candidate,
                                             is_new ? &e->candidate->measured : &leaders_time,
                                             is_new ? group_of(m, e->candidate) : GROUP_NONE};
        if (is_new && m->how == MEASURE_WITH_PARTS && candidate_shuffles(e->candidate))
            subjects[count++] =
                (struct subject){benchmark_time_kernel, e, e->candidate,
                                 &e->candidate->measured_kernel, GROUP_KERNEL_ALONE};
    }
    if (!time_together(m, subjects, count)) return false;
    for (int i = 1; leaders_time > 0 && i < count; i++)
        *subjects[i].seconds *= leader->measured / leaders_time;
    keep_leader(batch);
    return true;
}

static double csr_bytes(const struct csr *a) {
    return (double)a->nnz * (double)(sizeof(int32_t) + value_size(a->type)) +
           (double)a->rows * sizeof(int32_t);
}

static bool enter(struct measurement *m, struct batch *batch, struct candidate *c) {
    double reordered_copy = c->reordered->old_index ? csr_bytes(m->benchmark.a) : 0;
    if (batch->bytes + c->bytes + reordered_copy > m->room && !time_batch(m, batch)) return false;
    struct built_candidate *member = &batch->members[batch->count];
    bool ok = build(m, c, member);
    if (ok && c->outcome == OUTCOME_RIGHT) {
        batch->count++;
        batch->bytes += c->bytes;
    } else {
        built_candidate_release(member);
    }
    return ok;
}

bool candidates_measure(struct tuning *tuning, struct candidate *const *candidates, int count,
                        enum measuring how) {
    const struct csr *a = tuning->a;
    SCOPED_POOL(scratch);
    struct measurement m = {.tuning = tuning, .how = how};
    struct batch *batch = pool_take_zeroed(&scratch, 1, sizeof *batch);
    if (!batch) return false;
    const struct machine *machine = candidates[0]->machine;
    m.is_disturbed = tuning->request->usage.calls > 0 && machine->target == LARTUNE_TARGET_CPU;
    bool ok = benchmark_open(&m.benchmark, a, candidates[0]) &&
              (tuning->method->is_right ? reference_draw_x : reference_compute)(a, &scratch,
                                                                                &m.reference) &&
              (!m.is_disturbed ||
               disturbance_prepare(&m.benchmark.disturbance, machine, csr_bytes(a), &scratch));
    m.room = m.benchmark.memory_bytes / 3;
    if (is_sparing(how) && !m.benchmark.on_gpu)
        m.room = fmin(m.room, 2.25 * csr_bytes(a) + (128 << 20));
    for (int i = 0; ok && i < count; i++) {
        progress_show((double)i / count, "building %s on %s", candidates[i]->kernel->name,
                      candidates[i]->reordered->ordering->name);
        ok = enter(&m, batch, candidates[i]);
    }
    ok = ok && time_batch(&m, batch);
    for (int i = 0; i < batch->count; i++) built_candidate_release(&batch->members[i]);
    benchmark_close(&m.benchmark);
    return ok;
}

bool candidates_verify(struct tuning *tuning, struct candidate *const *candidates, int count,
                       enum measuring how) {
    if (!candidates_measure(tuning, candidates, count, how)) return false;
    for (int i = 0; i < count; i++) {
        const struct candidate *c = candidates[i];
        if (c->outcome != OUTCOME_WRONG) continue;
        if (c->setup.rewrites.count) {
            progress_note("rewrites were left out: they lost accuracy on the trial solve");
            continue;
        }
        if (c->kernel->role == ROLE_OWN)
            return fail("kernel %s on ordering %s gave a wrong product, which is a bug in lartune",
                        c->kernel->name, c->reordered->ordering->name);
        progress_note("%s was left out: its product is outside the guarantees", c->kernel->name);
    }
    return true;
}

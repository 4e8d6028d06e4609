/* candidates_measure: build, check, time. */
#include <math.h>
#include <omp.h>

#include "core/error.h"
#include "select/progress.h"
#include "select/reference.h"
#include "select/rig.h"
#include "sptrsv/accuracy.h"

struct bench {
    struct rig *rig;
    struct reference reference;
    struct triangle triangle; /* for a solve, whose b is the reference's x */
    enum measuring how;
    double room; /* for the plans that are held together */
};

static bool check(const struct bench *b, struct candidate *c, const struct rigged *product) {
    const struct csr *a = b->rig->a;
    const int32_t *order =
        c->vectors == LARTUNE_VECTORS_PERMUTED ? c->arrangement->old_index : NULL;
    const int32_t *x_order = permutes_x(a, c->vectors) ? NULL : order;
    struct rig *rig = b->rig;
    struct dense_block y = {rig->y, a->rows, rig->columns, rig->layout};
    if (!rig->has_x || rig->x_order != x_order)
        reference_fill_x(&b->reference, a,
                         (struct dense_block){rig->x, a->cols, rig->columns, rig->layout}, x_order);
    rig->has_x = true;
    rig->x_order = x_order;
    reference_spoil_y(a, y);
    if (!rigged_multiply(product)) return false;
    bool is_right = c->setup.form.triangle
                        ? backward_error(&b->triangle, rig->x, rig->y).worst <=
                              (c->setup.rewrites.count ? REWRITTEN_ERROR_BOUND : 1)
                        : reference_matches_y(&b->reference, a, y, order);
    c->outcome = is_right ? OUTCOME_RIGHT : OUTCOME_WRONG;
    return true;
}

/* Another library may be missing, or refuse a matrix. That only leaves its candidates out. */
static bool build(const struct bench *b, struct candidate *c, struct rigged *product) {
    double start = omp_get_wtime();
    if (rig_build(b->rig, c, product)) {
        c->measured_load = omp_get_wtime() - start;
        return check(b, c, product);
    }
    if (c->kernel->role == ROLE_OWN) return false;
    progress_note("cuSPARSE was left out: %s", error_message());
    c->outcome = OUTCOME_ABSENT;
    return true;
}

struct entrant {
    struct candidate *candidate;
    struct rigged product;
};

/* Plans that are timed together. The fastest goes on to the next heat, whose times are scaled so
 * that its own stays the same: the machine's speed drifts. */
struct heat {
    struct entrant entrants[MAX_CANDIDATES + 1];
    int count;
    bool has_leader; /* from the heat before, in the first place */
    double bytes;
};

static void keep_leader(struct heat *heat) {
    for (int i = 1; i < heat->count; i++) {
        struct entrant loser = heat->entrants[i];
        if (loser.candidate->measured < heat->entrants->candidate->measured) {
            loser = heat->entrants[0];
            heat->entrants[0] = heat->entrants[i];
        }
        rigged_release(&loser.product);
    }
    heat->count = 1;
    heat->has_leader = true;
    heat->bytes = heat->entrants->candidate->bytes;
}

/* Training needs the best of each league exactly, and the rest roughly. */
enum league { LEAGUE_NONE, LEAGUE_UNORDERED, LEAGUE_REORDERED, LEAGUE_KERNEL_ALONE };

static int league_of(const struct bench *b, const struct candidate *c) {
    if (b->how == MEASURE_BRIEFLY) return LEAGUE_UNORDERED;
    if (b->how != MEASURE_WITH_PARTS || c->kernel->role == ROLE_PEER) return LEAGUE_NONE;
    if (c->arrangement->old_index) return LEAGUE_REORDERED;
    return c->index == KERNEL_CSR_INDEX ? LEAGUE_NONE : LEAGUE_UNORDERED;
}

static struct placement *placement_for(const struct bench *b, const struct machine *machine) {
    static struct placement placement; /* it learns over the whole run */
    placement.threads = machine->threads;
    return b->how == MEASURE_WITH_PARTS && machine->threads > 1 && !b->rig->on_gpu ? &placement
                                                                                   : NULL;
}

static bool run_heat(const struct bench *b, struct heat *heat) {
    if (heat->count == heat->has_leader) return true;
    struct subject subjects[2 * (MAX_CANDIDATES + 1)] = {0};
    struct candidate *leader = heat->entrants->candidate;
    double leaders_time = 0;
    int count = 0;
    for (int i = 0; i < heat->count; i++) {
        struct entrant *e = &heat->entrants[i];
        bool is_new = i >= heat->has_leader;
        subjects[count++] = (struct subject){rigged_time, &e->product,
                                             is_new ? &e->candidate->measured : &leaders_time,
                                             is_new ? league_of(b, e->candidate) : LEAGUE_NONE};
        if (is_new && b->how == MEASURE_WITH_PARTS && candidate_shuffles(e->candidate))
            subjects[count++] =
                (struct subject){rigged_time_kernel, &e->product, &e->candidate->measured_kernel,
                                 LEAGUE_KERNEL_ALONE};
    }
    if (!(b->how == MEASURE_BRIEFLY
              ? time_subjects_briefly(subjects, count)
              : time_subjects(subjects, count, placement_for(b, leader->machine))))
        return false;
    for (int i = 1; leaders_time > 0 && i < count; i++)
        *subjects[i].seconds *= leader->measured / leaders_time;
    keep_leader(heat);
    return true;
}

static double csr_bytes(const struct csr *a) {
    return (double)a->nnz * (double)(sizeof(int32_t) + value_size(a->type)) +
           (double)a->rows * sizeof(int32_t);
}

static bool enter(const struct bench *b, struct heat *heat, struct candidate *c) {
    double reordered_copy = c->arrangement->old_index ? csr_bytes(b->rig->a) : 0;
    if (heat->bytes + c->bytes + reordered_copy > b->room && !run_heat(b, heat)) return false;
    struct entrant *entrant = &heat->entrants[heat->count];
    bool ok = build(b, entrant->candidate = c, &entrant->product);
    if (ok && c->outcome == OUTCOME_RIGHT) {
        heat->count++;
        heat->bytes += c->bytes;
    } else {
        rigged_release(&entrant->product);
    }
    return ok;
}

bool candidates_measure(struct candidate *const *candidates, int count, const struct csr *a,
                        enum measuring how) {
    SCOPED_POOL(scratch);
    __attribute__((cleanup(rig_close))) struct rig rig;
    struct bench b = {.rig = &rig, .how = how};
    struct heat *heat = pool_take_zeroed(&scratch, 1, sizeof *heat);
    if (!rig_open(&rig, a, candidates[0]) || !heat || !reference_compute(a, &scratch, &b.reference))
        return false;
    struct solve_form form = candidates[0]->setup.form;
    if (form.triangle && !triangle_take(a, form, &scratch, &b.triangle)) return false;
    b.room = rig.memory_bytes / 3;
    if (how == MEASURE_SPARINGLY && !rig.on_gpu)
        b.room = fmin(b.room, 2.25 * csr_bytes(a) + (128 << 20));
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        progress_show((double)i / count, "building %s on %s", candidates[i]->kernel->name,
                      candidates[i]->arrangement->ordering->name);
        ok = enter(&b, heat, candidates[i]);
    }
    ok = ok && run_heat(&b, heat);
    for (int i = 0; i < heat->count; i++) rigged_release(&heat->entrants[i].product);
    return ok;
}

bool candidates_are_right(struct candidate *const *candidates, int count) {
    for (int i = 0; i < count; i++) {
        const struct candidate *c = candidates[i];
        if (c->outcome != OUTCOME_WRONG) continue;
        if (c->setup.rewrites.count) {
            progress_note("rewrites were left out: they lost accuracy on the trial solve");
            continue;
        }
        if (c->kernel->role == ROLE_OWN)
            return fail("kernel %s on ordering %s gave a wrong product, which is a bug in lartune",
                        c->kernel->name, c->arrangement->ordering->name);
        progress_note("%s was left out: its product is outside the guarantees", c->kernel->name);
    }
    return true;
}

/* candidates_measure: build, check, time. */
#include <omp.h>
#include <string.h>

#include "core/error.h"
#include "select/progress.h"
#include "select/reference.h"
#include "select/rig.h"

struct bench {
    struct rig *rig;
    struct reference reference;
    bool also_kernel_alone;
};

static bool check(const struct bench *b, struct candidate *c, const struct rigged *product) {
    const struct csr *a = b->rig->a;
    const int32_t *order =
        c->vectors == LARTUNE_VECTORS_PERMUTED ? c->arrangement->old_index : NULL;
    for (int32_t j = 0; j < a->cols; j++)
        value_set(b->rig->x, a->type, j, value_get(b->reference.x, a->type, order ? order[j] : j));
    memset(b->rig->y, -1, a->rows * value_size(a->type)); /* NaN, in either type */
    if (!rigged_multiply(product)) return false;
    c->outcome =
        reference_matches(&b->reference, a, b->rig->y, order) ? OUTCOME_RIGHT : OUTCOME_WRONG;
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

/* Takes as many candidates as fit in a third of the memory, and at least one. Returns how many. */
static int measure_group(const struct bench *b, struct candidate *const *candidates, int count) {
    SCOPED_POOL(scratch);
    struct rigged *products = pool_take_zeroed(&scratch, count, sizeof *products);
    struct subject *subjects = pool_take(&scratch, 2 * (size_t)count, sizeof *subjects);
    double room = b->rig->memory_bytes / 3;
    bool ok = !scratch.failed;
    int built = 0, timed = 0;
    for (; ok && built < count && room > 0; built++) {
        struct candidate *c = candidates[built];
        progress_show((double)built / count, "building %s on %s", c->kernel->name,
                      c->arrangement->ordering->name);
        ok = build(b, c, &products[built]);
        room -= c->bytes;
        if (!ok || c->outcome != OUTCOME_RIGHT) continue;
        subjects[timed++] = (struct subject){rigged_time, &products[built], &c->measured};
        if (b->also_kernel_alone && candidate_shuffles(c))
            subjects[timed++] =
                (struct subject){rigged_time_kernel, &products[built], &c->measured_kernel};
    }
    ok = ok && time_subjects(subjects, timed);
    for (int i = 0; i < built; i++) rigged_release(&products[i]);
    return ok ? built : 0;
}

bool candidates_measure(struct candidate *const *candidates, int count, const struct csr *a,
                        bool also_kernel_alone) {
    SCOPED_POOL(scratch);
    __attribute__((cleanup(rig_close))) struct rig rig;
    struct bench b = {.rig = &rig, .also_kernel_alone = also_kernel_alone};
    if (!rig_open(&rig, a, candidates[0]->machine) || !reference_compute(a, &scratch, &b.reference))
        return false;
    for (int done = 0; done < count;) {
        int group = measure_group(&b, candidates + done, count - done);
        if (group == 0) return false;
        done += group;
    }
    return true;
}

bool candidates_are_right(struct candidate *const *candidates, int count) {
    for (int i = 0; i < count; i++) {
        const struct candidate *c = candidates[i];
        if (c->outcome != OUTCOME_WRONG) continue;
        if (c->kernel->role == ROLE_OWN)
            return fail("kernel %s on ordering %s gave a wrong product, which is a bug in lartune",
                        c->kernel->name, c->arrangement->ordering->name);
        progress_note("%s was left out: its product is outside the guarantees", c->kernel->name);
    }
    return true;
}

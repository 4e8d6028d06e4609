#include "runtime/first_use/self_tuning.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/file.h"
#include "runtime/first_use/learner.h"

/* `conversions` has those arrays of `a` that are not the caller's. */
static bool keep(const lartune_plan *plan, const struct csr *a, struct pool *conversions,
                 struct kept_matrix *kept) {
    *kept = (struct kept_matrix){.a = *a};
    if (plan->setup.problem.transposed) return csr_transpose(a, &kept->pool, &kept->a);
    if (plan->self_tuning->borrows) return pool_adopt(&kept->pool, conversions), true;
    kept->a.offsets = pool_copy(&kept->pool, a->offsets, a->rows + 1L, sizeof *a->offsets);
    kept->a.indices = pool_copy(&kept->pool, a->indices, a->nnz, sizeof *a->indices);
    kept->a.values = pool_copy(&kept->pool, a->values, a->nnz, value_size(a->type));
    return !kept->pool.failed;
}

static struct sample sample_of(const struct csr *a) {
    struct sample sample = {0};
    for (int64_t i = 0; i < SAMPLES && a->nnz > 0; i++) {
        sample.structure[0][i] = a->offsets[(2 * i + 1) * a->rows / (2L * SAMPLES)];
        sample.structure[1][i] = a->indices[(2 * i + 1) * a->nnz / (2L * SAMPLES)];
    }
    return sample;
}

/* A thread may be reading it, so it is written only when it changes. */
static void describe(lartune_plan *plan) {
    const struct learner *l = plan->self_tuning->learner;
    char latest[sizeof plan->description + ERROR_LENGTH + 32];
    snprintf(latest, sizeof latest, "%s%s%s", l->holder->description,
             *l->obstacle ? "; tuning is held up: " : "", l->obstacle);
    latest[whole_characters(latest, sizeof plan->description - 1)] = '\0';
    if (strcmp(plan->description, latest) != 0)
        memcpy(plan->description, latest, strlen(latest) + 1);
}

static void advance_if_due(struct self_tuning *self) {
    if (!learner_is_due(self->learner)) return;
    SCOPED_GPU_MATRIX(input);
    input.host = self->kept.a;
    learner_advance(self->learner, &input, NULL, 0);
}

bool self_tuning_start(lartune_plan *plan, plan_input *a, const lartune_options *options) {
    struct self_tuning *self = plan->self_tuning = calloc(1, sizeof *self);
    if (!self) return fail_memory();
    struct sample sample = sample_of(&a->host);
    self->borrows = options->lends_arrays || plan->setup.live;
    plan->is_given_transpose = plan->setup.problem.transposed;
    self->learner = learner_open(plan, options, &(struct first_use){.sample = &sample});
    if (!self->learner ||
        (plan->is_given_transpose && !learner_identify(self->learner, &a->host)) ||
        !keep(plan, &a->host, plan_conversions(plan, a, &plan->built), &self->kept))
        return false;
    advance_if_due(self);
    SCOPED_GPU_MATRIX(input);
    input.host = self->kept.a;
    if (!self->learner->holder && !learner_build_baseline(self->learner, &input)) return false;
    describe(plan);
    return true;
}

void self_tuning_release(struct self_tuning *self) {
    if (!self) return;
    learner_close(self->learner);
    pool_release(&self->kept.pool);
    free(self);
}

bool self_tuning_apply(lartune_plan *plan, const struct operands *operands) {
    struct learner *learner = plan->self_tuning->learner;
    advance_if_due(plan->self_tuning);
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    if (!plan_apply(learner_plan(learner), plan->shape.type, operands, NULL)) return false;
    double seconds = seconds_since(start);
    if (!learner_record(learner, false, operands, seconds)) return true;
    learner_settle(learner);
    describe(plan);
    return true;
}

bool self_tuning_update(lartune_plan *plan, plan_input *a, struct built *built) {
    struct self_tuning *self = plan->self_tuning;
    struct kept_matrix kept;
    struct built replaced = {0};
    SCOPED_GPU_MATRIX(input);
    learner_see_change(self->learner);
    bool ok = keep(plan, &a->host, plan_conversions(plan, a, built), &kept);
    input.host = kept.a;
    ok = ok && plan_update(self->learner->holder, &input, &replaced);
    built_release(&replaced);
    learner_count_bytes(self->learner);
    struct pool unused = ok ? self->kept.pool : kept.pool;
    if (ok) self->kept = kept;
    pool_release(&unused);
    return ok;
}

bool self_tuning_save(lartune_plan *plan, const char *path) {
    struct self_tuning *self = plan->self_tuning;
    if (learner_is_inherited(self->learner))
        return fail("the plan was made before a fork, so only the parent can save it");
    return learner_save_manifest(self->learner, &self->kept.a, path);
}

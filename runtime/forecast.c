/* What the manifests promise for a matrix, by its size alone: before it is assembled, hashed, or
 * copied from a GPU. */
#include <math.h>
#include <string.h>

#include "core/file.h"
#include "manifest/catalogue.h"
#include "runtime/lookup.h"
#include "runtime/plan.h"
#include "runtime/settings.h"

/* Reading a manifest takes about as long as hashing this many entries. */
enum { MANIFESTS_ALWAYS_READ = 4, ENTRIES_PER_MANIFEST = 100000 };

struct search {
    const lartune_csr *view;
    int64_t nnz; /* with any duplicates, which a manifest does not count */
    struct plan_key wanted;
    struct machine machine;
    bool matrix_found; /* and so the machine is known */
    bool nnz_found;    /* so that manifests with fewer are of other matrices */
    int64_t best_nnz;  /* -1 until there is a plan, or word that none would gain */
    struct forecast best;
};

static bool has_the_shape(const struct label *label, void *search) {
    const lartune_csr *view = ((const struct search *)search)->view;
    return label->rows == view->rows && label->cols == view->cols;
}

static double known_or(double seconds, double otherwise) {
    return isfinite(seconds) && seconds > 0 ? seconds : otherwise;
}

static struct forecast forecast_of(const struct search *s, const struct plan_entry *plan) {
    const struct kernel *kernel =
        kernel_named(plan_key_registry(&s->wanted), plan->choices[0].kernel);
    bool was_timed_here = plan_key_equal(&plan->key, &s->wanted) && plan_hardware(plan) &&
                          strcmp(plan_hardware(plan), machine_hardware(&s->machine)) == 0;
    struct recorded_gain recorded = was_timed_here ? plan->recorded : (struct recorded_gain){0};
    return (struct forecast){.library_won = kernel && kernel->role != ROLE_OWN,
                             .seconds = was_timed_here ? known_or(plan->measured.seconds, 0) : 0,
                             .load_seconds = known_or(plan->measured.load_seconds,
                                                      known_or(plan->predicted.load_seconds, 0)),
                             .library_seconds = known_or(recorded.library_seconds, 0),
                             .fewest_calls = recorded.fewest_calls,
                             .break_even_calls = recorded.break_even_calls};
}

/* Matrices of one size cannot be told apart yet, so the most hopeful of them speaks for all. */
static bool is_better(const struct search *s, int64_t nnz, struct forecast f) {
    if (f.library_won != s->best.library_won && s->best_nnz >= 0) return s->best.library_won;
    return nnz != s->best_nnz ? nnz > s->best_nnz : f.seconds < s->best.seconds;
}

static void weigh(struct search *s, int64_t nnz, struct forecast f) {
    if (!is_better(s, nnz, f)) return;
    s->best = f;
    s->best_nnz = nnz;
}

static bool consider(struct search *s, const struct manifest *manifest) {
    struct label label = label_of(&manifest->matrix);
    int64_t nnz = manifest->matrix.nnz;
    if (!has_the_shape(&label, s) || nnz > s->nnz || (s->nnz_found && nnz < s->nnz)) return true;
    if (!s->matrix_found && s->machine.target == LARTUNE_TARGET_CUDA && !gpu_probe(&s->machine))
        return false;
    s->matrix_found = true;
    if (nnz == s->nnz && !s->nnz_found) s->best_nnz = -1;
    s->nnz_found = nnz == s->nnz;
    double distance = INFINITY;
    const struct plan_entry *plan =
        lookup_nearer(manifest, &s->wanted, machine_hardware(&s->machine), &distance);
    if (manifest_find_gainless(manifest, &s->wanted) >= 0 &&
        manifest_find_plan(manifest, &s->wanted) < 0)
        weigh(s, nnz, (struct forecast){.library_won = true});
    else if (plan)
        weigh(s, nnz, forecast_of(s, plan));
    return true;
}

/* Many ranks may have matrices of one size. On a CPU it is then quicker to hash this one. */
static bool are_too_many(const struct search *s, const char **paths) {
    int64_t count = 0;
    while (paths[count]) count++;
    return s->machine.target == LARTUNE_TARGET_CPU &&
           count > MANIFESTS_ALWAYS_READ + s->nnz / ENTRIES_PER_MANIFEST;
}

lartune_status plan_forecast(const lartune_csr *view, int64_t nnz, const lartune_options *options,
                             struct forecast *forecast) {
    const char *place = options->manifest, *single[] = {place, NULL};
    if (!place || !*place) return status_of(fail_untuned("no manifest was given"));
    HOLD_TRAPS(1);
    SCOPED_POOL(scratch);
    struct search s = {.view = view,
                       .nnz = nnz,
                       .wanted = plan_key_of(problem_of_options(options), options->target,
                                             view->value_type, options->threads, options->values,
                                             options->vectors),
                       .machine = {.target = options->target, .isa = isa_chosen()},
                       .best_nnz = -1};
    const char **paths =
        is_folder(place) ? catalogue_search(place, has_the_shape, &s, &scratch) : single;
    if (!paths) return error_status();
    if (are_too_many(&s, paths)) return *forecast = (struct forecast){0}, LARTUNE_OK;
    struct saved_error damage = {0};
    for (; *paths; paths++) {
        SCOPED_MANIFEST(manifest);
        if (!manifest_read(*paths, &manifest))
            save_error(&damage);
        else if (!consider(&s, &manifest))
            return error_status();
    }
    *forecast = s.best;
    forecast->has_the_nnz = s.nnz_found;
    return status_of(s.best_nnz >= 0 || lookup_fail(place, &s.wanted, s.matrix_found, &damage));
}

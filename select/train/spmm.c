#include "select/train/spmm.h"

#include <math.h>
#include <omp.h>

#include "core/error.h"
#include "core/numeric.h"
#include "core/progress.h"
#include "core/random.h"
#include "select/spmm/configurations.h"
#include "select/spmm/method.h"
#include "select/train/corpus.h"
#include "select/tune/tune.h"

enum { MOST_TRIALS = 8192, SHAPES_A_MATRIX = 2, FOLDS = 5, ELEMENTS_A_NONZERO = 6 };

/* Half have no panel and no block, since most winners have none. */
static struct configured *draw_configured(struct configurations *space, int drawn_from,
                                          bool is_simple, uint64_t *seed) {
    struct configuration config = space->all[random_below(seed, drawn_from)]->config;
    if (is_simple) config.panel = config.block = 0;
    if (config.density) config.density = 35 + 10 * (int)random_below(seed, 6);
    return configurations_find(space, config);
}

static bool time_trial(struct tuning *tuning, uint64_t *seed, struct cost_trial *trial) {
    struct configurations *space = configurations_open(tuning, LARTUNE_VALUES_COPY);
    struct candidate *list[TRIAL_CANDIDATES];
    if (!space) return false;
    for (int i = 0, drawn_from = space->count; i < TRIAL_CANDIDATES; i++) {
        struct configured *e = draw_configured(space, drawn_from, i % 2, seed);
        if (!e) return false;
        int at = 0;
        while (at < trial->count && list[at] != e->candidate) at++;
        trial->count += at == trial->count;
        list[at] = e->candidate;
        for (int kind = 0; kind < WORK_KINDS; kind++) trial->work[at][kind] = e->work[kind];
    }
    if (!candidates_verify(tuning, list, trial->count, MEASURE_BRIEFLY)) return false;
    for (int i = 0; i < trial->count; i++) {
        trial->seconds[i] = list[i]->measured;
        trial->load_ns[list[i]->index == SPMM_TILED_INDEX] =
            1e9 * list[i]->measured_load / (double)csr_steps(tuning->a);
    }
    return true;
}

/* The family to time at a turn. Tiles and blocks pay on few kinds of matrix, so every third turn
 * takes the next of those, from a later stretch of the corpus. */
static int family_at(const struct collection *c, int turn) {
    if (turn % 3 < 2) return turn - turn / 3;
    int family = MOST_TRIALS;
    for (int left = turn / 3 + 1; left > 0;) {
        enum matrix_kind kind = corpus_member(2 * ++family, c->most_nonzeros).recipe.kind;
        left -= kind == KIND_FEM || kind == KIND_LAYER;
    }
    return family;
}

/* Fills SHAPES_A_MATRIX trials. */
static bool time_member(const struct collection *c, int family, struct cost_trial *trials) {
    SCOPED_POOL(pool);
    uint64_t seed = family;
    struct csr a;
    struct corpus_member member = corpus_member(2 * family, c->most_nonzeros);
    struct tune_request request = {.problem.operation = OPERATION_SPMM, .machine = c->machine};
    const struct predictor unfitted = spmm_predictor(&(struct cost_model){0});
    SCOPED_TUNING(tuning) = {&a, &request, &spmm_method, &unfitted, .clock = &wall_clock};
    if (!generate_matrix(&member.recipe, &pool, &a)) return false;
    for (struct cost_trial *t = trials; t < trials + SHAPES_A_MATRIX; t++) {
        request.problem.columns = 8 << random_below(&seed, 5);
        while (request.problem.columns > 8 && request.problem.columns * ((int64_t)a.rows + a.cols) >
                                                  ELEMENTS_A_NONZERO * c->most_nonzeros)
            request.problem.columns /= 2;
        request.problem.layout = random_below(&seed, 4) ? LARTUNE_ROW_MAJOR : LARTUNE_COLUMN_MAJOR;
        *t = (struct cost_trial){.family = family};
        if (!time_trial(&tuning, &seed, t)) return false;
    }
    return true;
}

/* Each trial is judged by a model that was fitted without its matrix. */
static json_t *cross_validate(const struct cost_trial *trials, int count) {
    double lost = 0, error = 0, near = 0, timed = 0;
    if (count < FOLDS * SHAPES_A_MATRIX) return json_null();
    for (int fold = 0; fold < FOLDS; fold++) {
        struct cost_model costs;
        if (!cost_model_fit(trials, count, FOLDS, fold, &costs)) return NULL;
        for (const struct cost_trial *t = trials; t < trials + count; t++) {
            if (t->family % FOLDS != fold) continue;
            double least = INFINITY, chosen = 0, best = INFINITY;
            for (int i = 0; i < t->count; i++, timed++) {
                double predicted =
                    fmax(demand_seconds(cost_model_demand(&costs, t->work[i])), 1e-12);
                if (predicted < least) chosen = t->seconds[i];
                least = fmin(least, predicted);
                best = fmin(best, t->seconds[i]);
                error += fabs(log(predicted / t->seconds[i]));
            }
            lost += log(chosen / best);
            near += chosen <= 1.1 * best;
        }
    }
    return json_pack("{s:f, s:f, s:f}", "over_best", exp(lost / count), "within_10_percent",
                     near / count, "error_factor", exp(ratio(error, timed)));
}

json_t *cost_model_train(const struct collection *c, const char *folder, struct cost_model *costs) {
    SCOPED_POOL(pool);
    struct cost_trial *trials = pool_take(&pool, MOST_TRIALS, sizeof *trials);
    int count = 0;
    bool ok = trials != NULL;
    double start = omp_get_wtime(), done = 0;
    for (int turn = 0; ok && done < 1 && count < MOST_TRIALS; count += SHAPES_A_MATRIX) {
        progress_show(done, "timing matrix %d", turn + 1);
        progress_mute(1);
        ok = time_member(c, family_at(c, turn++), trials + count);
        progress_mute(0);
        done = fmax((omp_get_wtime() - start) / c->seconds, (double)turn / (double)c->generated);
    }
    if (!ok || !cost_model_fit(trials, count, FOLDS, -1, costs)) return NULL;
    json_auto_t *origin =
        json_pack("{s:o, s:i, s:i, s:o}", "machine", machine_and_rates_to_json(&c->machine),
                  "matrices", count / SHAPES_A_MATRIX, "trials", count, "cross_validation",
                  cross_validate(trials, count));
    return (origin || fail_memory()) && cost_model_save(folder, costs, origin) ? json_incref(origin)
                                                                               : NULL;
}

#include "select/sptrsv/method.h"

#include <math.h>

#include "core/numeric.h"
#include "select/sweep/method.h"
#include "sptrsv/kernel.h"
#include "sweep/pass.h"

/* Factors of an entry's price, rounded from timings. A link is the wait for the row before, and a
 * run is a change of length in a task. Its branch is mispredicted unless the matrix is small enough
 * to be learnt. */
static const double ENTRY = 2, PLAIN_ENTRY = 2.3, ROW = 3.7, LINK = 12, PLAIN_LINK = 20, RUN = 10,
                    MISPREDICTION = 17, SHARED_STEP = 0.8, SHARED_ROW = 5;
/* Of the price of starting a team. */
static const double HANDOVER = 0.2, BARRIER = 0.8, TEAM = 2.5, SURVEYED_TEAM = 40;
/* The threads of a sliced plan write no line in common but x's, so sharing costs them less. */
static const double SLICED_ENTRY = 1.2, SLICED_ROW = 3, SLICED_SHARING = 0.5;
/* A sorted task of more rows spreads b and x beyond L1, and pays this for each doubling. */
static const double NEARBY_ROWS = 1024, SCATTERED_ROW = 1.3;
static const double LEARNT_ROWS = 20000;
static const double SORTED_ROW = 2.3; /* more, once the matrix outgrows the cache */
/* Nanoseconds. */
static const double LOAD_STEP = 12, LOAD_REWRITTEN_STEP = 120;
/* Plain CSR's time over a plain sweep's, and the load of tasks and slices' time over `tiles`'s. */
static const double PLAIN_SOLVE_SHARE = 0.8, TASK_LOADS = 1.3, SLICED_SHARE = 0.6;
static const double SUBSTITUTING = 1.3; /* the time of `nodes` in a solve, over its sweep's */
/* A sample does not show how much threads can share, so this much is taken not to be. */
static const double SEQUENTIAL_SHARE = 0.6;
/* Round guesses for a GPU. */
static const double LAUNCH = 3000, LEVEL_IN_BLOCK = 1500, LEVEL_BY_WAITING = 1000;
enum { GPU_THIN_COST = 2000 };

struct task_costs {
    double entry, row, link, new_length;
};

struct task_tally {
    double work, chain; /* the core's time, and that of waiting for the row before */
    int32_t last_row, last_length, rows, lengths, deepest;
    uint64_t length_set;
};

static struct task_costs costs_for(const struct candidate *c, const struct csr *a) {
    bool is_plain = c->index == SOLVER_CSR, is_large = c->bytes > (double)c->machine->l3_bytes;
    double unlearnt = fmin(1, fmax(0, a->rows / LEARNT_ROWS - 1));
    bool is_sliced = c->setup.parameters[SOLVE_SLICED];
    double entry = is_plain ? PLAIN_ENTRY : is_sliced ? SLICED_ENTRY : ENTRY;
    return (struct task_costs){entry,
                               (is_sliced ? SLICED_ROW : ROW) +
                                   (is_large && c->setup.parameters[SOLVE_SORTED] ? SORTED_ROW : 0),
                               is_plain ? PLAIN_LINK : LINK,
                               (is_plain ? 0 : RUN) + unlearnt * MISPREDICTION};
}

static void tally_row(struct task_tally *t, const struct task_costs *costs, const struct csr *a,
                      int32_t row, const int32_t *task, int32_t *depth) {
    int32_t length = csr_row_length(a, row);
    bool follows = false;
    depth[row] = 0;
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
        if (task[a->indices[k]] != task[row]) continue;
        depth[row] = (int32_t)max64(depth[row], depth[a->indices[k]] + 1);
        follows |= a->indices[k] == t->last_row;
    }
    double work = costs->row + costs->entry * length;
    t->work += work;
    t->chain += follows ? fmax(0, costs->link - work) : 0;
    t->lengths += length != t->last_length;
    t->length_set |= UINT64_C(1) << min64(length, 63);
    t->deepest = (int32_t)max64(t->deepest, depth[row]);
    t->last_row = row;
    t->last_length = length;
    t->rows++;
}

/* Sorting leaves only the longest chain. Half the lengths are taken to occur at each depth, and a
 * slice to take about four rows where they differ. */
static double task_time(const struct task_tally *t, const struct task_costs *costs,
                        const int *parameters) {
    if (!parameters[SOLVE_SORTED]) return t->work + t->chain + costs->new_length * t->lengths;
    double pieces = parameters[SOLVE_SLICED] ? fmin(t->rows, t->deepest + t->rows / 4.0) : t->rows;
    double changes = fmin(pieces, (t->deepest + 1.0) * __builtin_popcountll(t->length_set) / 2);
    double scattering = SCATTERED_ROW * t->rows * log2(fmax(1, t->rows / NEARBY_ROWS));
    return fmax(t->work + scattering, costs->link * t->deepest) + costs->new_length * changes;
}

/* The stages follow each other, and each lasts as long as its longest task. */
static double critical_path(const struct task_tally *t, const struct schedule *s,
                            const struct task_costs *costs, const int *parameters, double *total) {
    double path = 0;
    for (int64_t stage = 0; stage < s->stages; stage++) {
        double longest = 0;
        for (int worker = 0; worker < s->workers; worker++) {
            double time = task_time(t++, costs, parameters);
            longest = fmax(longest, time);
            *total += time;
        }
        path += longest;
    }
    return path;
}

static bool demand_on_cpu(const struct candidate *c, struct system *system, struct demand *d) {
    SCOPED_POOL(scratch);
    const struct csr *a = &system->t.below;
    const struct task_costs costs = costs_for(c, a);
    struct schedule s;
    if (!solver_schedule(c->index == SOLVER_CSR ? SOLVER_SERIAL : c->index, &c->setup, system,
                         &scratch, &s))
        return false;
    size_t tasks = (size_t)s.stages * s.workers;
    struct task_tally *tallies = pool_take_zeroed(&scratch, tasks, sizeof *tallies);
    int32_t *depth = pool_take(&scratch, a->rows, sizeof *depth);
    if (scratch.failed) return false;
    for (int32_t row = 0; row < a->rows; row++)
        tally_row(&tallies[s.task[row]], &costs, a, row, s.task, depth);
    const struct prices p = prices_for(c->machine, s.workers);
    const struct reads reads = reads_from_jumps(a, a->nnz);
    double total = 0, path = critical_path(tallies, &s, &costs, c->setup.parameters, &total);
    double unevenness = ratio(path * s.workers, total), moved = c->bytes + vector_bytes(a);
    double even = costs.entry * (double)system->right.nnz + RUN * c->setup.rewrites.count;
    double sharing = s.workers == 1 ? 0 : c->setup.parameters[SOLVE_SLICED] ? SLICED_SHARING : 1;
    if (c->index == SOLVER_LEVELS) even += costs.row * a->rows; /* for their disorder */
    *d = (struct demand){
        {[RESOURCE_CORE] = p.entry * (path * s.workers + even),
         [RESOURCE_STREAM] = unevenness * moved * price_of_byte(&p, moved),
         [RESOURCE_WAIT] = unevenness * (double)a->nnz * substitution_wait(&p, &reads),
         [RESOURCE_EXTRA] =
             p.team * (TEAM + (c->index == SOLVER_LEVELS ? BARRIER : HANDOVER) * s.stages) +
             p.entry * sharing * (SHARED_STEP * (double)csr_steps(a) + SHARED_ROW * a->rows)}};
    return true;
}

static bool time_on_gpu(const struct candidate *c, const struct system *system, double *time) {
    SCOPED_POOL(scratch);
    const int64_t *costs = level_costs(&system->t, &system->levels, &scratch);
    if (!costs) return false;
    *time = LAUNCH * (2 + (system->right.rows > 0)) +
            1e9 * c->bytes / (double)c->machine->bytes_per_second;
    for (int32_t level = 0; level < system->levels.count; level++)
        *time += c->index == GPU_SOLVER_SYNCFREE ? LEVEL_BY_WAITING
                 : costs[level] < GPU_THIN_COST  ? LEVEL_IN_BLOCK
                                                 : LAUNCH;
    return true;
}

static bool estimate_schedule(const struct tuning *tuning, struct candidate *c) {
    struct system *system = c->analysis;
    const struct csr *a = &system->t.below;
    bool on_cpu = tuning->request->machine.target == LARTUNE_TARGET_CPU;
    double steps = (double)(csr_steps(a) + system->right.nnz);
    struct demand demand = {{0}};
    c->bytes = steps * (double)(sizeof(int32_t) + (c->setup.live ? 0 : value_size(a->type)));
    if (!(on_cpu ? demand_on_cpu(c, system, &demand)
                 : time_on_gpu(c, system, &demand.ns[RESOURCE_CORE])))
        return false;
    candidate_predict(c, demand);
    c->predicted_load = 1e-9 * steps * (c->setup.rewrites.count ? LOAD_REWRITTEN_STEP : LOAD_STEP);
    if (c->index == SOLVER_CSR && on_cpu) c->predicted_load /= 4;
    return true;
}

/* The sweeps' factors were found apart. Both estimates know the textbook loop, which puts
 * them on one scale. */
static bool estimate_as_sweep(const struct tuning *tuning, struct candidate *c) {
    SCOPED_POOL(scratch);
    const struct sweep_sample *sample =
        sweep_sample_take(tuning, NULL, solve_as_sweep(&c->setup.problem), &scratch);
    struct candidate by_sweeps = *c, by_schedule = *c;
    by_schedule.index = SOLVER_CSR;
    if (!sample || !estimate_sweep(tuning->a, sample, c->kernel->format, c) ||
        !estimate_sweep(tuning->a, sample, &plain_format, &by_sweeps) ||
        !estimate_schedule(tuning, &by_schedule))
        return false;
    double scale = ratio(by_schedule.predicted, PLAIN_SOLVE_SHARE * by_sweeps.predicted);
    candidate_predict(
        c, demand_times(c->demand, c->index == SOLVER_NODES ? SUBSTITUTING * scale : scale));
    return true;
}

bool estimate_solve(const struct tuning *tuning, struct candidate *c) {
    bool is_sweep =
        tuning->request->machine.target == LARTUNE_TARGET_CPU && c->index >= SOLVER_RUNS;
    return is_sweep ? estimate_as_sweep(tuning, c) : estimate_schedule(tuning, c);
}

/* A task's rows are sorted much as a tile's are. */
static bool estimate_from_sample(const struct tuning *tuning, struct candidate *c) {
    bool has_tasks = c->setup.parameters[SOLVE_GRAIN] > 0;
    const struct side_format *format = c->index == SOLVER_CSR ? &plain_format
                                       : has_tasks            ? &tiles_format
                                                              : c->kernel->format;
    if (!estimate_sweep(tuning->a, c->analysis, format, c)) return false;
    double share = c->index == SOLVER_CSR     ? PLAIN_SOLVE_SHARE
                   : c->index == SOLVER_NODES ? SUBSTITUTING
                                              : 1;
    if (c->setup.parameters[SOLVE_SLICED]) share *= SLICED_SHARE;
    if (c->index == SOLVER_WAITS)
        share *= SEQUENTIAL_SHARE + (1 - SEQUENTIAL_SHARE) / c->setup.threads;
    struct demand demand = demand_times(c->demand, share);
    if (c->index == SOLVER_WAITS)
        demand.ns[RESOURCE_EXTRA] += SURVEYED_TEAM * prices_for(c->machine, 2).team;
    candidate_predict(c, demand);
    if (has_tasks) c->predicted_load *= TASK_LOADS;
    return true;
}

bool sptrsv_light_predictor(struct pool *pool, struct predictor *predictor) {
    (void)pool;
    *predictor = (struct predictor){.predict = estimate_from_sample};
    return true;
}

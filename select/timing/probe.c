#include "select/timing/probe.h"

#include <omp.h>

#include "core/clock.h"
#include "core/memory.h"
#include "core/numeric.h"
#include "core/pool.h"
#include "core/progress.h"
#include "core/sort.h"
#include "core/team.h"

enum { SWEEPS = 5, WORDS = LINE_BYTES / sizeof(uint64_t), STREAMS = 4, ENTRIES = 1024 };
enum { BATCH = 4096, TEAMS = 200 };
static const double SAMPLE_SECONDS = 3e-3;
static const double LEAST_RUNNING = 0.85; /* of the threads' time, on an idle machine */
static const uint64_t GOLDEN = 0x9e3779b97f4a7c15;

/* What one thread works on. The words are all 0, which the compiler cannot know. */
struct walk {
    const uint64_t *words;
    uint64_t lines, at;
};

/* Does BATCH units of work. */
typedef uint64_t batch_of(struct walk *walk);

/* Several streams at once, as a kernel has. */
static uint64_t stream_lines(struct walk *w) {
    uint64_t sum = 0, part = w->lines / STREAMS, at = w->at;
    for (int i = 0; i < BATCH / STREAMS; i++, at = at + 1 < part ? at + 1 : 0)
        for (uint64_t stream = 0; stream < STREAMS; stream++)
            sum += w->words[(stream * part + at) * WORDS];
    w->at = at;
    return sum;
}

static uint64_t drawn_line(uint64_t count, uint64_t lines) {
    uint64_t mixed = count * GOLDEN;
    return ((mixed ^ mixed >> 29) * GOLDEN >> 32) & (lines - 1);
}

static uint64_t gather_lines(struct walk *w) {
    uint64_t sum = 0, first = w->at;
    for (uint64_t i = first; i < first + BATCH; i++)
        sum += w->words[drawn_line(i, w->lines) * WORDS];
    w->at += BATCH;
    return sum;
}

static uint64_t chase_lines(struct walk *w) {
    uint64_t word = 0, first = w->at;
    for (uint64_t i = first; i < first + BATCH; i++)
        word = w->words[drawn_line(i, w->lines) * WORDS + word];
    w->at += BATCH;
    return word;
}

/* A plain product's inner loop, in L1, with enough sums that none waits. */
static uint64_t multiply_entries(struct walk *w) {
    double sums[STREAMS] = {0}, values[WORDS] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (int i = 0; i < BATCH; i += STREAMS)
        for (int lane = 0; lane < STREAMS; lane++)
            sums[lane] += values[lane] * values[w->words[i % ENTRIES + lane]];
    return (uint64_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

struct trial {
    batch_of *batch;
    const uint64_t *words;
    uint64_t lines;
    double *ns;                /* for each thread's unit of work */
    double *running, *elapsed; /* seconds, summed over all the threads and trials */
};

/* Streams are dealt out among the threads, as a matrix is. Other reads share all, as x's do. */
static void run_trial(const void *data, int member, int members) {
    const struct trial *t = data;
    uint64_t share = (uint64_t)max64((int64_t)t->lines / members, STREAMS);
    struct walk own = {t->words + share * (uint64_t)member * WORDS, share, 0};
    struct walk shared = {t->words, t->lines, (uint64_t)(member + 1) << 40};
    struct walk *walk = t->batch == stream_lines ? &own : &shared;
    __attribute__((unused)) volatile uint64_t sink = 0; /* so that the reads are made */
    double took = 0, batches = 0;
    for (uint64_t warmed = 0; t->batch == stream_lines && warmed < 2 * share; warmed += BATCH)
        sink += stream_lines(walk);
#pragma omp barrier
    int64_t before = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (double start = omp_get_wtime(); took < SAMPLE_SECONDS; batches++) {
        sink += t->batch(walk);
        took = omp_get_wtime() - start;
    }
    double running = 1e-9 * (double)(clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before);
    t->ns[member] = 1e9 * running / (batches * BATCH);
#pragma omp atomic
    *t->running += running;
#pragma omp atomic
    *t->elapsed += took;
}

static double time_trial(struct trial trial, batch_of *batch, int threads) {
    trial.batch = batch;
    team_run(threads, run_trial, &trial);
    return median(trial.ns, threads);
}

static void do_nothing(const void *data, int member, int members) {
    (void)data, (void)member, (void)members;
}

static double time_team(int threads) {
    double start = omp_get_wtime();
    for (int i = 0; i < TEAMS; i++) team_run(threads, do_nothing, NULL);
    return 1e9 * (omp_get_wtime() - start) / TEAMS;
}

/* Each size's streaming warms the caches for its other reads. */
static struct machine_rates sweep(struct trial trial, int threads) {
    struct machine_rates r = {.threads = threads};
    uint64_t most_lines = trial.lines;
    r.entry_ns = time_trial(trial, multiply_entries, threads);
    r.team_ns = time_team(threads);
    for (int octave = 0; octave < OCTAVES; octave++) {
        trial.lines = (uint64_t)fmin(octave_bytes(octave) / LINE_BYTES, (double)most_lines);
        r.line_ns[READ_STREAMED][octave] = time_trial(trial, stream_lines, threads);
        r.line_ns[READ_GATHERED][octave] = time_trial(trial, gather_lines, threads);
        r.line_ns[READ_CHASED][octave] = time_trial(trial, chase_lines, threads);
    }
    return r;
}

/* Of the member of each sweep that lies where `first` does in the first. */
static double median_across(const struct machine_rates *sweeps, const double *first) {
    double readings[SWEEPS];
    for (int i = 0; i < SWEEPS; i++)
        readings[i] = *(const double *)((const char *)first + i * sizeof *sweeps);
    return median(readings, SWEEPS);
}

static struct machine_rates settle(const struct machine_rates *sweeps) {
    struct machine_rates r = {.threads = sweeps->threads,
                              .entry_ns = median_across(sweeps, &sweeps->entry_ns),
                              .team_ns = median_across(sweeps, &sweeps->team_ns)};
    for (int kind = 0; kind < READ_KINDS; kind++)
        for (int octave = 0; octave < OCTAVES; octave++)
            r.line_ns[kind][octave] = fmax(median_across(sweeps, &sweeps->line_ns[kind][octave]),
                                           octave ? r.line_ns[kind][octave - 1] : 0);
    return r;
}

bool machine_measure(struct machine *machine, bool *was_busy) {
    SCOPED_POOL(scratch);
    int threads = (int)min64(omp_get_max_threads(), omp_get_thread_limit()), last = OCTAVES - 1;
    while (last > octave_of(1 << 20) && octave_bytes(last) > memory_limit() / 4) last--;
    struct machine_rates sweeps[2][SWEEPS];
    double running = 0, elapsed = 0;
    struct trial trial = {.running = &running,
                          .elapsed = &elapsed,
                          .lines = (uint64_t)octave_bytes(last) / LINE_BYTES,
                          .ns = pool_take_zeroed(&scratch, threads, sizeof *trial.ns)};
    uint64_t *words = pool_take(&scratch, trial.lines * WORDS, sizeof *words);
    if (scratch.failed) return false;
#pragma omp parallel for num_threads(threads) /* so that each thread's pages are near it */
    for (uint64_t i = 0; i < trial.lines * WORDS; i++) words[i] = 0;
    trial.words = words;
    for (int i = 0; i < SWEEPS; i++) {
        progress_show((double)i / SWEEPS, "measuring the machine");
        sweeps[0][i] = sweep(trial, 1);
        sweeps[1][i] = threads > 1 ? sweep(trial, threads) : sweeps[0][i];
    }
    progress_clear();
    *was_busy = running < LEAST_RUNNING * elapsed;
    if (*was_busy)
        progress_note("the machine is busy: its threads ran for only %.0f%% of the time, so the "
                      "rates are rough",
                      100 * running / elapsed);
    machine->alone = settle(sweeps[0]);
    machine->together = settle(sweeps[1]);
    return true;
}

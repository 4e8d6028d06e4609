#include "select/tune/usage.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"

/* What the shim adds to a build or a refresh, in passes of the baseline: it validates the matrix,
 * and checks a new plan against the library. */
static const double LOADING_PASSES = 4, REFRESHING_PASSES = 1;
/* More for each, to assemble a library's factors into one matrix. */
static const double ASSEMBLING_PASSES = 5;
/* The preparation is timed only once, so a time beyond this is taken for a stall. */
static const double MOST_PREPARING_PASSES = 20;
/* The calls that the library keeps, for the check and the race. */
static const double LIBRARYS_CALLS = 3;
/* Of the library's time. The race hands back a plan that saves less. */
static const double LEAST_GAIN = 0.03;
/* Of the library's time: the most that loading may waste, if a doubtful plan loses its race. */
static const double MOST_RISKED = 0.1;
/* Of a build, where new values are written in place. */
static const double REFRESH_SHARE = 1.0 / 3;

struct usage usage_of(const struct recorded_use *use, const struct plan_key *key, int64_t calls) {
    double loads = (double)use->loads, brief = (double)use->brief_changes / loads;
    struct usage usage = {.calls = calls ? calls : max64(use->calls / use->loads, 1),
                          .fewest_calls = calls ? calls : use->fewest_calls};
    /* A GPU's calls return before they are done, so its recorded time is not theirs. */
    bool is_on_cpu = strcmp(key->target, target_names[LARTUNE_TARGET_CPU]) == 0;
    bool has_ended = usage.fewest_calls > 0; /* a program that was killed made more calls */
    usage.steady_calls = fmax((double)usage.calls - (is_on_cpu ? brief : 0), 1);
    usage.passes =
        usage.steady_calls * (has_ended && use->passes > 0 ? use->passes / (double)use->calls : 1);
    usage.is_assembled = operation_of(&key->problem)->holds_factors;
    if (is_on_cpu) usage.refreshes = fmax((double)use->value_changes / loads - brief, 0);
    if (is_on_cpu && has_ended && plan_key_equal(key, &use->key))
        usage.library_seconds = fmax(ratio(use->seconds, use->passes), 0);
    return usage;
}

/* The first refresh in place lays the plan out anew. */
static double refreshes_as_builds(const struct usage *usage, bool writes_in_place) {
    if (!writes_in_place || usage->refreshes <= 1) return usage->refreshes;
    return 1 + REFRESH_SHARE * (usage->refreshes - 1);
}

int64_t usage_passes_per_build(const struct usage *usage, const struct problem *problem) {
    double builds = 1 + refreshes_as_builds(usage, operation_of(problem)->can_be_refreshed);
    return llround(fmin(fmax(usage->passes / builds, 1), 0x1p53));
}

/* The recording and the tuner may have had different machines, or different loads on one. So a pass
 * may gain the more of two estimates: by the plan's own time, and by its share of the baseline's,
 * as if the library were no better than that. Nothing would correct too little hope. The race
 * corrects too much, but does not give the loading back, so the second needs that to be cheap. */
double usage_break_even(const struct usage *usage, bool writes_in_place,
                        const struct plan_times *times) {
    double library = usage->library_seconds, baseline = fmin(times->csr_seconds, library);
    double assembling = usage->is_assembled ? ASSEMBLING_PASSES * baseline : 0;
    double refreshing = refreshes_as_builds(usage, writes_in_place) * times->load_seconds +
                        usage->refreshes * (REFRESHING_PASSES * baseline + assembling);
    double loading = times->load_seconds + LOADING_PASSES * baseline + assembling +
                     fmin(usage->preparing_seconds, MOST_PREPARING_PASSES * baseline);
    bool may_hope = loading <= MOST_RISKED * usage->passes * library;
    double plan = times->seconds * (may_hope ? baseline / times->csr_seconds : 1);
    double gain =
        (usage->passes * ((1 - LEAST_GAIN) * library - plan) - refreshing) / usage->steady_calls;
    return gain > 0 ? LIBRARYS_CALLS + ceil(loading / gain) : INFINITY;
}

/* Counts a matrix's calls, and what its plans save and cost. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/numeric.h"
#include "shim/costs.h"
#include "shim/report.h"

static _Thread_local int64_t counted_nanoseconds;
static _Atomic long long plan_bytes, most_plan_bytes;

const char *stats_note(struct call_stats *stats, const char *message, bool lacks_manifest) {
    stats->lacks_manifest = lacks_manifest;
    snprintf(stats->note, NOTE_LENGTH, "%s", message);
    return stats->note;
}

void stats_move(struct call_stats *to, const struct call_stats *from) {
    memcpy(to, from, sizeof *to);
    if (from->reason == from->note) to->reason = to->note;
}

void stats_count_call(struct call_stats *stats, enum operation_id operation, double seconds) {
    long long nanoseconds = (long long)(1e9 * seconds);
    stats->nanoseconds += nanoseconds;
    stats->work_nanoseconds[work_of(operation)] += nanoseconds;
    stats->work_calls[work_of(operation)]++;
    counted_nanoseconds += nanoseconds;
}

void stats_count_overhead(struct call_stats *stats, double seconds) {
    long long nanoseconds = (long long)(1e9 * seconds);
    stats->overhead_nanoseconds += nanoseconds;
    counted_nanoseconds += nanoseconds;
}

int64_t thread_counted_nanoseconds(void) {
    return counted_nanoseconds;
}

static void raise_to(_Atomic long long *most, long long bytes) {
    long long seen = *most;
    while (seen < bytes && !atomic_compare_exchange_weak(most, &seen, bytes)) continue;
}

void stats_hold_bytes(struct call_stats *stats, int64_t change) {
    raise_to(&stats->most_plan_bytes, atomic_fetch_add(&stats->plan_bytes, change) + change);
    raise_to(&most_plan_bytes, atomic_fetch_add(&plan_bytes, change) + change);
}

int64_t process_most_plan_bytes(void) {
    return most_plan_bytes;
}

void process_forget_plan_bytes(void) {
    plan_bytes = 0;
    most_plan_bytes = 0;
}

static bool is_in_use(const struct class_times *times) {
    return times->laps > 0 || times->plan_passes > 0;
}

/* The class's own place, or else a free one, or NULL. */
static struct class_times *times_of(struct call_stats *stats, int plan_class) {
    struct class_times *unused = NULL;
    for (struct class_times *t = stats->classes; t < stats->classes + MAX_TIMED_CLASSES; t++) {
        if (is_in_use(t) && t->plan_class == plan_class) return t;
        if (!is_in_use(t)) unused = t;
    }
    return unused;
}

void stats_time_class(struct call_stats *stats, int plan_class, const struct operands *operands,
                      bool by_plan, double seconds) {
    struct class_times *times = times_of(stats, plan_class);
    double passes = passes_of(operands) * (double)max64(operands->columns, 1);
    if (!times) return;
    times->plan_class = plan_class;
    if (by_plan) {
        times->plan_passes += passes;
        times->plan_seconds += seconds;
    } else {
        times->library_passes[times->laps++ % KEPT_LAPS] = (float)(seconds / passes);
    }
}

static int shortest_first(const void *a, const void *b) {
    float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

/* The library's few calls stand for many, so a slow one must not count: it is the lower median. */
static void settle(struct call_stats *stats, struct class_times *times) {
    size_t laps = times->laps < KEPT_LAPS ? times->laps : KEPT_LAPS;
    if (times->plan_passes > 0 && laps > 0) {
        qsort(times->library_passes, laps, sizeof(float), shortest_first);
        stats->gained_seconds +=
            times->plan_passes * times->library_passes[(laps - 1) / 2] - times->plan_seconds;
    }
    stats->is_gain_unknown |= times->plan_passes > 0 && laps == 0;
    *times = (struct class_times){0};
}

void stats_end_class(struct call_stats *stats, int plan_class) {
    struct class_times *times = times_of(stats, plan_class);
    if (times) settle(stats, times);
}

void stats_add(struct call_stats *sum, const struct call_stats *from) {
    sum->tuned_calls += from->tuned_calls;
    sum->forwarded_calls += from->forwarded_calls;
    sum->nanoseconds += from->nanoseconds;
    for (int work = 0; work < WORKS; work++) {
        sum->work_calls[work] += from->work_calls[work];
        sum->work_nanoseconds[work] += from->work_nanoseconds[work];
    }
    sum->overhead_nanoseconds += from->overhead_nanoseconds;
    raise_to(&sum->most_plan_bytes, from->most_plan_bytes);
    sum->refreshes += from->refreshes;
    sum->gained_seconds += from->gained_seconds;
    sum->is_gain_unknown |= from->is_gain_unknown || (from->is_on_gpu && from->tuned_calls > 0);
    if (from->is_on_gpu) sum->is_on_gpu = true;
    for (int i = 0; i < MAX_TIMED_CLASSES; i++) {
        struct class_times times = from->classes[i];
        settle(sum, &times);
    }
}

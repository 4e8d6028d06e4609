/* The few lines that a process prints at exit. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "core/plain_text.h"
#include "shim/report.h"
#include "shim/settings.h"

enum { SHOWN = 5 };

static int longest_first(const void *a, const void *b) {
    long long first = (*(struct call_stats *const *)a)->nanoseconds,
              second = (*(struct call_stats *const *)b)->nanoseconds;
    return (first < second) - (first > second);
}

static int kinds_of_work(const struct call_stats *a) {
    int count = 0;
    for (int work = 0; work < WORKS; work++) count += a->work_calls[work] > 0;
    return count;
}

/* Such as "40 products, 20 solves and 1 sweep". */
static void print_calls(FILE *out, const struct call_stats *a) {
    static const char *const nouns[WORKS] = {"product", "solve", "sweep"};
    int left = kinds_of_work(a);
    for (int work = 0; work < WORKS; work++) {
        long long calls = a->work_calls[work];
        if (calls == 0) continue;
        fprintf(out, "%lld %s%s", calls, nouns[work], calls == 1 ? "" : "s");
        if (--left > 0) fputs(left == 1 ? " and " : ", ", out);
    }
}

/* A recording's shares are of the run as it would have been without it. */
static void print_total(FILE *out, const struct call_stats *total, double run_seconds) {
    const char *rank = process_rank();
    double seconds = 1e-9 * (double)total->nanoseconds;
    if (settings()->record) run_seconds -= 1e-9 * (double)total->overhead_nanoseconds;
    fprintf(out, "lartune%s%s: ", rank ? ", rank " : "", rank ? rank : "");
    print_calls(out, total);
    fprintf(out, " took %.3g s", seconds);
    if (run_seconds > seconds) fprintf(out, ", %.0f%% of the run", 100 * seconds / run_seconds);
    if (!settings()->record) fprintf(out, "; %lld were tuned", (long long)total->tuned_calls);
    fputc('\n', out);
}

static void print_seconds(FILE *out, const char *before, double seconds, const char *after) {
    if (seconds < 0.0095)
        fprintf(out, "%s%.2g ms%s", before, 1e3 * seconds, after);
    else
        fprintf(out, "%s%.*f s%s", before, seconds < 10 ? 2 : seconds < 100, seconds, after);
}

static void print_savings(FILE *out, const struct call_stats *total) {
    double overhead = 1e-9 * (double)total->overhead_nanoseconds,
           saved = total->gained_seconds - overhead,
           mebibytes = (double)process_most_plan_bytes() / (1 << 20);
    if (total->tuned_calls == 0 && mebibytes == 0) {
        print_seconds(out, "  Saved nothing, and spent ", overhead, " looking for plans.\n");
        return;
    }
    if (total->is_gain_unknown) {
        print_seconds(out, "  The time saved is not known. Loading and checking took ", overhead,
                      ".");
    } else {
        print_seconds(out, saved > 0 ? "  Saved about " : "  Lost about ",
                      saved > 0 ? saved : -saved, "");
        print_seconds(out, ", counting ", overhead, " of loading and checking.");
    }
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    fprintf(out, "\n  Plans added %.*f MiB. With their loading, the process peaked at %ld MiB.\n",
            mebibytes < 10, mebibytes, usage.ru_maxrss >> 10);
}

static void print_reason(FILE *out, const struct call_stats *a) {
    const char *reason = a->reason;
    fputs(": ", out);
    if (reason) plain_text_write(out, reason, strlen(reason));
}

static void print_matrix(FILE *out, const struct call_stats *a) {
    long long tuned = a->tuned_calls, forwarded = a->forwarded_calls;
    fprintf(out, "  %s", a->library);
    if (a->rows > 0) fprintf(out, ", %" PRId64 " x %" PRId64, a->rows, a->cols);
    fputs(", ", out);
    print_calls(out, a);
    if (settings()->record) {
        fprintf(out, ": %srecorded", a->recorded ? "" : "not ");
        if (!a->recorded) print_reason(out, a);
        fputc('\n', out);
        return;
    }
    if (tuned > 0) fprintf(out, ": %lld tuned", tuned);
    if (tuned > 0 && kinds_of_work(a) == 1) { /* only the latest plan is described */
        fputs(", by ", out);
        plain_text_write(out, a->plan, strnlen(a->plan, a->kernel_length));
    }
    if (forwarded > 0) fprintf(out, "%s %lld forwarded", tuned > 0 ? ";" : ":", forwarded);
    if (forwarded > 2 || tuned == 0) print_reason(out, a);
    fputc('\n', out);
}

/* Small or little-used matrices are never recorded, so theirs is no reason to record again. */
static bool lacks_manifests(struct call_stats **all_stats, int count) {
    double work = 0, never_tuned = 0;
    for (int i = 0; i < count; i++) {
        const struct call_stats *a = all_stats[i];
        double rows = (double)a->rows * (double)(a->tuned_calls + a->forwarded_calls);
        work += rows;
        if (a->reason == a->note && a->lacks_manifest) never_tuned += rows;
    }
    return never_tuned > work / 4;
}

static void print_advice(FILE *out) {
    fputs("  To make manifests: lartune record -o seen -- ", out);
    plain_text_write_word(out, program_invocation_name);
    fputs(" ... && lartune tune seen -o ", out);
    plain_text_write_word(out, settings()->manifests ? settings()->manifests : "tuned");
    fputc('\n', out);
}

/* The text is written in one piece, so that MPI ranks do not interleave. */
void summary_print(struct call_stats **all_stats, int count, const struct call_stats *total,
                   double run_seconds) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return;
    qsort(all_stats, count, sizeof *all_stats, longest_first);
    print_total(out, total, run_seconds);
    if (!settings()->record) print_savings(out, total);
    for (int i = 0; i < count && i < SHOWN; i++) print_matrix(out, all_stats[i]);
    if (count > SHOWN) fprintf(out, "  and %d more, which took less time\n", count - SHOWN);
    if (lacks_manifests(all_stats, count)) print_advice(out);
    if (fclose(out) == 0) fputs(text, stderr);
    free(text);
}

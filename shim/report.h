/* The call statistics of a process's matrices, and what it says of them at exit. The caller of each
 * report_ function holds the lock of tracked.c's table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/problem.h"

struct operands;

enum { NOTE_LENGTH = 512, MAX_TIMED_CLASSES = 6, KEPT_LAPS = 9 };

/* The operations, as a user knows them. */
enum work { WORK_PRODUCTS, WORK_SOLVES, WORK_SWEEPS, WORKS };

static inline enum work work_of(enum operation_id operation) {
    if (operation == OPERATION_SPMV || operation == OPERATION_SPMM) return WORK_PRODUCTS;
    return operation == OPERATION_RELAX ? WORK_SWEEPS : WORK_SOLVES;
}

/* One plan class's calls since its structure last changed. A pass is as in passes_of, for one
 * vector. */
struct class_times {
    int plan_class;
    int64_t laps;                    /* 0, with plan_passes, if this is not in use */
    float library_passes[KEPT_LAPS]; /* the seconds of a pass, in the library's latest calls */
    double plan_passes, plan_seconds;
};

struct call_stats {
    const char *library;
    _Atomic int64_t rows, cols;
    _Atomic long long tuned_calls, forwarded_calls, nanoseconds;
    _Atomic long long work_calls[WORKS], work_nanoseconds[WORKS];
    _Atomic long long overhead_nanoseconds; /* in loading, checking and recording */
    _Atomic long long plan_bytes, most_plan_bytes;
    long long refreshes;
    double gained_seconds;  /* by the classes that have ended, before the overhead */
    bool is_gain_unknown;   /* a plan took calls that the library was never timed on */
    _Atomic bool is_on_gpu; /* so its times are only those of queueing calls */
    bool recorded;
    const char *_Atomic reason; /* the latest fallback reason: the note, or a literal */
    char plan[NOTE_LENGTH], note[NOTE_LENGTH];
    int kernel_length;   /* of the start of `plan`, which names the kernel and the ordering */
    bool lacks_manifest; /* is what the note says */
    struct class_times classes[MAX_TIMED_CLASSES];
};

/* These three may be called from any thread, with no lock. The first is for each of the program's
 * calls, whoever computed it. The second is for all other time that lartune takes. */
void stats_count_call(struct call_stats *stats, enum operation_id operation, double seconds);
void stats_count_overhead(struct call_stats *stats, double seconds);
/* Plans have taken so much more memory, or less. */
void stats_hold_bytes(struct call_stats *stats, int64_t change);

/* These two find what a plan saves, under the entry's lock. The second is for a new structure. */
void stats_time_class(struct call_stats *stats, int plan_class, const struct operands *operands,
                      bool by_plan, double seconds);
void stats_end_class(struct call_stats *stats, int plan_class);
/* Adds the counts and times of `from`, with its classes ended. `from` is left as it is. */
void stats_add(struct call_stats *sum, const struct call_stats *from);

/* All that this thread has counted, as calls or as overhead. */
int64_t thread_counted_nanoseconds(void);
/* The most that this process's plans have held at once. */
int64_t process_most_plan_bytes(void);
/* In a forked child, which has added no plans. */
void process_forget_plan_bytes(void);

/* Keeps a message that will not last, and returns the copy. */
const char *stats_note(struct call_stats *stats, const char *message, bool lacks_manifest);
void stats_move(struct call_stats *to, const struct call_stats *from);

bool report_is_wanted(void);
/* Tells `lartune record` that a library has been seen, in case the process is killed. */
void report_start(void);
void report_add(const struct call_stats *stats);
/* Time in something that lartune cannot take, such as "hypre" "preconditioner". */
void report_add_untaken(const char *name, const char *noun, int64_t nanoseconds);
void report_forget(void);
/* Writes the files and prints the summary, where they are wanted. */
void report_finish(void);

/* Prints the totals, and the few matrices that took longest. Reorders them. `run_seconds` is 0 if
 * it is not known. */
void summary_print(struct call_stats **all_stats, int count, const struct call_stats *total,
                   double run_seconds);

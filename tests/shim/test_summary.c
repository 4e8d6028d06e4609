/* What `run` says that it saved, on times that the test makes up. */
#include <stdio.h>
#include <string.h>

#include "kernel/kernel.h"
#include "shim/report.h"
#include "tests/support/support.h"

static const struct operands ONE_VECTOR = {.columns = 1};

static void make_calls(struct call_stats *stats, enum operation_id operation,
                       const struct operands *operands, bool by_plan, int count, double seconds) {
    for (int i = 0; i < count; i++) {
        stats_count_call(stats, operation, seconds);
        stats_time_class(stats, (int)operation, operands, by_plan, seconds);
        ++*(by_plan ? &stats->tuned_calls : &stats->forwarded_calls);
    }
}

static const char *summary_of(struct call_stats **all, int count) {
    static char text[4096];
    struct call_stats total = {0};
    for (int i = 0; i < count; i++) stats_add(&total, all[i]);
    FILE *terminal = stderr;
    stderr = fmemopen(text, sizeof text, "w");
    summary_print(all, count, &total, 100);
    fclose(stderr);
    stderr = terminal;
    process_forget_plan_bytes();
    return text;
}

static void assert_says(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("\"%s\" is not in:\n%s", part, text);
}

static void savings_are_of_each_class_less_the_overhead(void **state) {
    (void)state;
    struct call_stats a = {"PETSc", .rows = 10, .cols = 10};
    const struct operands once = {.beta = 1, .sweep = LARTUNE_SWEEP_FORWARD, .iterations = 1},
                          four_times = {.beta = 1, .sweep = LARTUNE_SWEEP_FORWARD, .iterations = 4};
    make_calls(&a, OPERATION_SPMV, &ONE_VECTOR, false, 1, 5); /* a cold call */
    make_calls(&a, OPERATION_SPMV, &ONE_VECTOR, false, 1, 0.25);
    make_calls(&a, OPERATION_SPMV, &ONE_VECTOR, true, 40, 0.125); /* saves 5 s */
    make_calls(&a, OPERATION_RELAX, &once, false, 3, 0.5);
    make_calls(&a, OPERATION_RELAX, &four_times, true, 2, 1); /* saves 2 s */
    make_calls(&a, OPERATION_LU, &ONE_VECTOR, false, 1, 1.25);
    stats_count_overhead(&a, 1.5);
    stats_hold_bytes(&a, 30 << 20);
    stats_hold_bytes(&a, -(30 << 20));
    stats_hold_bytes(&a, 20 << 20);
    const char *text = summary_of((struct call_stats *[]){&a}, 1);
    assert_says(text, "42 products, 1 solve and 5 sweeps took 15 s, 15% of the run; 42 were tuned");
    assert_says(text, "Saved about 5.50 s, counting 1.50 s of loading and checking.");
    assert_says(text, "Plans added 30 MiB.");
}

static void a_new_structure_has_its_own_times(void **state) {
    (void)state;
    struct call_stats a = {.library = "PETSc"};
    for (int size = 1; size <= 8; size *= 8) {
        make_calls(&a, OPERATION_SPMV, &ONE_VECTOR, false, 3, size);
        make_calls(&a, OPERATION_SPMV, &ONE_VECTOR, true, 2, size / 2.0);
        stats_end_class(&a, OPERATION_SPMV);
    }
    assert_says(summary_of((struct call_stats *[]){&a}, 1), "Saved about 9.00 s");
}

static void a_loss_is_called_one(void **state) {
    (void)state;
    struct call_stats a = {.library = "PETSc"};
    make_calls(&a, OPERATION_LU, &ONE_VECTOR, false, 3, 0.25);
    make_calls(&a, OPERATION_LU, &ONE_VECTOR, true, 3, 0.5);
    stats_count_overhead(&a, 2);
    assert_says(summary_of((struct call_stats *[]){&a}, 1), "Lost about 2.75 s, counting 2.00 s");
}

static void no_saving_is_claimed_without_the_librarys_time(void **state) {
    (void)state;
    struct call_stats untimed = {.library = "oneMKL"}, queued = {"cuSPARSE", .is_on_gpu = true};
    make_calls(&untimed, OPERATION_SPMV, &ONE_VECTOR, true, 3, 1);
    make_calls(&queued, OPERATION_SPMV, &ONE_VECTOR, false, 3, 2);
    make_calls(&queued, OPERATION_SPMV, &ONE_VECTOR, true, 3, 1);
    assert_says(summary_of((struct call_stats *[]){&untimed}, 1), "The time saved is not known");
    assert_says(summary_of((struct call_stats *[]){&queued}, 1), "The time saved is not known");
}

static void only_much_untuned_work_asks_for_a_recording(void **state) {
    (void)state;
    struct call_stats gainless = {"PETSc", .rows = 1000, .reason = "no plan would gain"},
                      unseen = {"PETSc", .rows = 10};
    unseen.reason = stats_note(&unseen, "no manifest", true);
    make_calls(&gainless, OPERATION_SPMV, &ONE_VECTOR, false, 20, 1);
    make_calls(&unseen, OPERATION_SPMV, &ONE_VECTOR, false, 20, 1);
    const char *text = summary_of((struct call_stats *[]){&gainless, &unseen}, 2);
    assert_says(text, "Saved nothing");
    assert_null(strstr(text, "lartune record"));
    unseen.rows = 1000;
    assert_says(summary_of((struct call_stats *[]){&gainless, &unseen}, 2), "lartune record");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(savings_are_of_each_class_less_the_overhead),
        cmocka_unit_test(a_new_structure_has_its_own_times),
        cmocka_unit_test(a_loss_is_called_one),
        cmocka_unit_test(no_saving_is_claimed_without_the_librarys_time),
        cmocka_unit_test(only_much_untuned_work_asks_for_a_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

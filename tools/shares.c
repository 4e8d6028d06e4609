#include "tools/shares.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "core/numeric.h"
#include "core/plain_text.h"
#include "shim/settings.h"

enum { MOST_NAMES = 5 };

static double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Returns its seconds if it was recorded, and otherwise 0. */
static double add_matrix(struct shares *s, const json_t *matrix) {
    double solves = number_in(matrix, "solve_seconds"), sweeps = number_in(matrix, "sweep_seconds");
    int64_t rows = json_integer_value(json_object_get(matrix, "rows"));
    s->work[WORK_PRODUCTS] += number_in(matrix, "product_seconds");
    s->work[WORK_SOLVES] += solves;
    s->work[WORK_SWEEPS] += sweeps;
    s->saw_gpu |= json_is_true(json_object_get(matrix, "on_gpu"));
    if (!json_is_true(json_object_get(matrix, "recorded"))) return 0;
    s->has_recorded = true;
    if (solves + sweeps > 0 && rows > s->solved_rows) {
        s->solved_rows = rows;
        s->petsc_solves = strcmp(text_in(matrix, "library"), "PETSc") == 0;
    }
    return number_in(matrix, "seconds");
}

static void add_untaken(struct shares *s, const json_t *untaken) {
    char name[128];
    snprintf(name, sizeof name, "%s %s", text_in(untaken, "name"), text_in(untaken, "work"));
    if (!s->untaken) s->untaken = json_object();
    json_object_set_new(s->untaken, name,
                        json_real(number_in(s->untaken, name) + number_in(untaken, "seconds")));
}

/* Threads' calls may overlap, and so take longer than the process did. */
static void add_process(struct shares *s, const json_t *report) {
    const json_t *matrices = json_object_get(report, "matrices"),
                 *untaken = json_object_get(report, "untaken"), *item = NULL;
    double recorded = 0, counted = 0;
    size_t i = 0;
    json_array_foreach(matrices, i, item) {
        recorded += add_matrix(s, item);
        counted += number_in(item, "seconds");
    }
    json_array_foreach(untaken, i, item) {
        add_untaken(s, item);
        counted += number_in(item, "seconds");
    }
    if (counted == 0) return;
    double run =
        fmax(number_in(report, "run_seconds") - number_in(report, "overhead_seconds"), counted);
    s->processes++;
    s->run += run;
    s->longest_run = fmax(s->longest_run, run);
    s->recorded += recorded;
    s->most_recorded = fmax(s->most_recorded, recorded);
}

void shares_collect(const char *folder, struct shares *s) {
    SCOPED_POOL(scratch);
    for (char **path = folder_list(folder, ".json", &scratch); path && *path; path++) {
        json_auto_t *report = json_load_file(*path, 0, NULL);
        s->saw_library = true;
        s->unfinished += !report;
        if (report) add_process(s, report);
        unlink(*path);
    }
    rmdir(folder);
}

void shares_release(struct shares *s) {
    json_decref(s->untaken);
}

/* Ranks wait for the busiest, while processes that run in turn add up. */
double shares_within_reach(const struct shares *s) {
    return fmax(ratio(s->recorded, s->run), ratio(s->most_recorded, s->longest_run));
}

void print_speaker(void) {
    const char *rank = process_rank();
    fprintf(stderr, "lartune%s%s: ", rank ? ", rank " : "", rank ? rank : "");
}

static void print_share(double share, const char *name, const char *remark) {
    if (share < 0.005)
        fputs("   <1%  ", stderr);
    else
        fprintf(stderr, "  %3.0f%%  ", 100 * share);
    plain_text_write(stderr, name, strlen(name));
    fprintf(stderr, "%s\n", remark);
}

/* Prints the longest, and returns their seconds. The very longest is named however short it is, if
 * the run has nothing else. */
static double print_untaken(const struct shares *s, bool has_work) {
    json_auto_t *left = json_copy(s->untaken);
    double printed = 0;
    for (int count = 0; count < MOST_NAMES; count++) {
        const char *name = NULL, *longest = NULL;
        const json_t *seconds = NULL;
        json_object_foreach(left, name, seconds) {
            if (!longest || json_number_value(seconds) > number_in(left, longest)) longest = name;
        }
        if (!longest || (number_in(left, longest) < 0.005 * s->run && (count > 0 || has_work)))
            break;
        print_share(number_in(left, longest) / s->run, longest, ", which lartune cannot take");
        printed += number_in(left, longest);
        json_object_del(left, longest);
    }
    return printed;
}

void shares_print(const struct shares *s) {
    static const char *const names[WORKS] = {"products", "solves", "sweeps"};
    double named = 0;
    print_speaker();
    if (s->processes == 1)
        fprintf(stderr, "the run took %.3g s, apart from recording:\n", s->run);
    else
        fprintf(stderr, "the %d processes took %.3g s on average, apart from recording:\n",
                s->processes, s->run / s->processes);
    for (int work = 0; work < WORKS; work++) {
        if (s->work[work] > 0) print_share(s->work[work] / s->run, names[work], "");
        named += s->work[work];
    }
    named += print_untaken(s, named > 0);
    print_share(1 - named / s->run, "everything else", "");
}

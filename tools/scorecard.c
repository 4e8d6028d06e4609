#include "tools/scorecard.h"

#include "core/error.h"
#include "core/numeric.h"
#include "core/progress.h"
#include "manifest/json.h"
#include "select/train/training.h"

enum { ENOUGH_TO_VALIDATE = 20 };

static bool add_ablation(const struct timings *timings, const int32_t *folds, int fold_count,
                         json_t *origin) {
    SCOPED_POOL(scratch);
    json_auto_t *ablation = json_object();
    for (enum feature_set set = 0; set < SET_ALL; set++) {
        if (set == SET_PHYSICS && !timings_suit_physics(timings->matrices, timings->count))
            continue;
        const struct guess *guesses = cross_validate(timings, folds, fold_count, set, &scratch);
        if (!guesses) return false;
        json_object_set_new(ablation, feature_set_names[set], scores_of_choices(timings, guesses));
    }
    return json_object_set(origin, "ablation", ablation) == 0 || fail_memory();
}

static void add_repeats(const struct timings *timings, json_t *origin) {
    json_auto_t *repeats = scores_of_repeats(timings);
    if (json_integer_value(json_object_get(repeats, "matrices")) == 0) return;
    json_object_update_new(repeats, scores_of_gate_repeats(timings, LARTUNE_VECTORS_ORIGINAL));
    json_object_set(origin, "self_agreement", repeats);
    json_object_set_new(origin, "permuted_self_agreement",
                        scores_of_gate_repeats(timings, LARTUNE_VECTORS_PERMUTED));
}

/* Folds that share a kind flatter the models, so each kind is also left out whole. */
static bool add_unseen_kinds(const struct timings *timings, const char *kinds_path,
                             json_t *origin) {
    SCOPED_POOL(scratch);
    struct kinds kinds;
    if (!kinds_assign(timings, kinds_path, &scratch, &kinds)) return false;
    if (!kinds_can_be_left_out(timings, &kinds)) return true;
    const struct guess *guesses = cross_validate(timings, kinds.of, kinds.count, SET_ALL, &scratch);
    json_auto_t *scores = guesses ? scores_by_kind(timings, guesses, &kinds) : NULL;
    if (!scores) return false;
    json_object_set_new(scores, "gate", scores_of_gate(timings, guesses, LARTUNE_VECTORS_ORIGINAL));
    json_object_set_new(scores, "permuted_gate",
                        scores_of_gate(timings, guesses, LARTUNE_VECTORS_PERMUTED));
    return json_object_set(origin, "unseen_kinds", scores) == 0 || fail_memory();
}

bool scorecard_fill(const struct timings *timings, struct validation v, json_t *origin) {
    SCOPED_POOL(scratch);
    json_t *overall = json_object_get(origin, "cross_validation");
    add_repeats(timings, origin);
    if (v.folds == 0) return true;
    int32_t *folds = pool_take(&scratch, timings->count, sizeof *folds);
    if (!folds) return false;
    int families = folds_assign(timings, (int)v.folds, folds);
    if (timings->count < ENOUGH_TO_VALIDATE || families < v.folds) {
        progress_note("there are no scores: they need %d matrices, and a family for each fold",
                      ENOUGH_TO_VALIDATE);
        return true;
    }
    const struct guess *guesses = cross_validate(timings, folds, (int)v.folds, SET_ALL, &scratch);
    if (!guesses) return false;
    json_object_set_new(origin, "families", json_integer(families));
    json_object_update_new(overall, scores_of_choices(timings, guesses));
    json_object_update_new(overall, scores_of_gate(timings, guesses, LARTUNE_VECTORS_ORIGINAL));
    json_object_set_new(origin, "permuted_gate",
                        scores_of_gate(timings, guesses, LARTUNE_VECTORS_PERMUTED));
    json_object_set_new(origin, "by_source", scores_by_source(timings, guesses));
    return add_unseen_kinds(timings, v.kinds_path, origin) &&
           (!v.ablation || add_ablation(timings, folds, (int)v.folds, origin));
}

static void print_choices(const char *label, const json_t *scores) {
    static const char *const keys[] = {"within_5_percent_of_best", "time_over_best",
                                       "speedup_over_csr", "5_percent_slower_than_csr",
                                       "worst_time_over_best"};
    double values[COUNT_OF(keys)];
    json_int_t matrices = json_integer_value(json_object_get(scores, "matrices"));
    if (matrices == 0) return;
    for (int i = 0; i < COUNT_OF(keys); i++)
        values[i] = json_number_or_nan(json_object_get(scores, keys[i]));
    printf("  %-24s %8lld %9.1f%% %12.3f %11.2f %10.1f%% %13.2f\n", label, matrices,
           100 * values[0], values[1], values[2], 100 * values[3], values[4]);
}

static void print_heading(const char *title) {
    printf("\n  %-24s %8s %10s %12s %11s %11s %13s\n", title, "matrices", "within 5%",
           "time / best", "CSR / time", "5% over CSR", "worst / best");
}

static void print_gates(json_t *origin) {
    const json_t *unseen = json_object_get(origin, "unseen_kinds");
    const json_t *const columns[] = {json_object_get(origin, "cross_validation"),
                                     json_object_get(unseen, "gate"),
                                     json_object_get(origin, "self_agreement"),
                                     json_object_get(origin, "permuted_gate"),
                                     json_object_get(unseen, "permuted_gate"),
                                     json_object_get(origin, "permuted_self_agreement")};
    const char *name = NULL;
    json_t *unused = NULL;
    printf("\n  %-24s %10s %10s %10s %10s %10s %10s\n", "by the vectors' order", "original",
           "new kind", "retimed", "permuted", "new kind", "retimed");
    json_object_foreach(json_object_get(origin, "permuted_gate"), name, unused) {
        printf("  %-24s", name);
        for (int i = 0; i < COUNT_OF(columns); i++) {
            const json_t *score = json_object_get(columns[i], name);
            if (json_is_number(score))
                printf(" %10.3f", json_number_value(score));
            else
                printf(" %10s", "-");
        }
        putchar('\n');
    }
}

static void print_unseen_kinds(json_t *unseen) {
    const char *name = NULL;
    json_t *score = NULL;
    if (!unseen) return;
    print_heading("with its kind left out");
    print_choices("all", json_object_get(unseen, "all"));
    print_choices("over 5 million nonzeros", json_object_get(unseen, "large"));
    print_choices("on one thread", json_object_get(unseen, "one_thread"));
    print_choices("on more threads", json_object_get(unseen, "more_threads"));
    json_object_foreach(json_object_get(unseen, "by_kind"), name, score) print_choices(name, score);
}

void scorecard_print(json_t *origin) {
    json_t *overall = json_object_get(origin, "cross_validation"), *score = NULL;
    const char *name = NULL;
    char label[64];
    if (json_object_size(overall) == 0) return;
    print_heading("static choice");
    print_choices("all", overall);
    json_object_foreach(json_object_get(origin, "by_source"), name, score)
        print_choices(name, score);
    json_object_foreach(json_object_get(origin, "ablation"), name, score) {
        snprintf(label, sizeof label, "features: %s", name);
        print_choices(label, score);
    }
    print_choices("retimed", json_object_get(origin, "self_agreement"));
    print_unseen_kinds(json_object_get(origin, "unseen_kinds"));
    print_gates(origin);
}

/* How good guesses were, by the timings. */
#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "manifest/json.h"
#include "select/train/corpus.h"
#include "select/train/training.h"

static const double NEAR = 1.05, FAR = 1.25, LARGE_NONZEROS = 5e6;

struct tally {
    double choices, near_best, far_from_best, slower_than_csr, log_over_best, log_speedup,
        most_over_best;
};

/* A share of nothing is null. */
static json_t *share(double part, double whole) {
    return json_number_or_null(whole > 0 ? part / whole : NAN);
}

static json_t *geometric_mean(double log_sum, double count) {
    return json_number_or_null(count > 0 ? exp(log_sum / count) : NAN);
}

static void add_choice(struct tally *t, const struct timed_matrix *m, const struct guess *guess) {
    const lartune_vectors vectors = LARTUNE_VECTORS_ORIGINAL;
    if (guess->ordering >= m->count) return;
    double chosen = m->by_ordering[guess->ordering].seconds[vectors][guess->kernel];
    double best = timed_best(m, 0, m->count, vectors);
    double plain = m->by_ordering->seconds[vectors][BASELINE_INDEX];
    if (isnan(chosen)) return; /* only the other of two timings had this candidate */
    t->choices++;
    t->near_best += chosen <= NEAR * best;
    t->far_from_best += chosen > FAR * best;
    t->slower_than_csr += chosen > NEAR * plain;
    t->log_over_best += log(chosen / best);
    t->most_over_best = fmax(t->most_over_best, chosen / best);
    t->log_speedup += log(plain / chosen);
}

static json_t *tally_to_json(const struct tally *t, int matrices) {
    // clang-format off
    return json_pack("{s:i, s:o, s:o, s:o, s:o, s:o, s:o}",
        "matrices", matrices,
        "within_5_percent_of_best", share(t->near_best, t->choices),
        "25_percent_over_best", share(t->far_from_best, t->choices),
        "time_over_best", geometric_mean(t->log_over_best, t->choices),
        "worst_time_over_best", json_number_or_null(t->choices > 0 ? t->most_over_best : NAN),
        "speedup_over_csr", geometric_mean(t->log_speedup, t->choices),
        "5_percent_slower_than_csr", share(t->slower_than_csr, t->choices));
    // clang-format on
}

json_t *scores_of_choices(const struct timings *timings, const struct guess *guesses) {
    struct tally t = {0};
    for (int i = 0; i < timings->count; i++) add_choice(&t, &timings->matrices[i], &guesses[i]);
    return tally_to_json(&t, timings->count);
}

static bool is_generated(const struct timed_matrix *m) {
    return strncmp(m->name, GENERATED_PREFIX, strlen(GENERATED_PREFIX)) == 0;
}

static bool is_relabelled(const struct timed_matrix *m) {
    return strstr(m->name, SWAPPED_SUFFIX) != NULL;
}

json_t *scores_by_source(const struct timings *timings, const struct guess *guesses) {
    static const char *const names[] = {"files", "files_relabelled", "generated",
                                        "generated_relabelled"};
    struct tally tallies[COUNT_OF(names)] = {0};
    for (int i = 0; i < timings->count; i++) {
        const struct timed_matrix *m = &timings->matrices[i];
        add_choice(&tallies[2 * is_generated(m) + is_relabelled(m)], m, &guesses[i]);
    }
    json_t *scores = json_object();
    for (int i = 0; i < COUNT_OF(names); i++)
        if (tallies[i].choices > 0)
            json_object_set_new(scores, names[i],
                                tally_to_json(&tallies[i], (int)tallies[i].choices));
    return scores;
}

json_t *scores_by_kind(const struct timings *timings, const struct guess *guesses,
                       const struct kinds *kinds) {
    struct tally large = {0}, by_threads[2] = {0}, tallies[MAX_KINDS] = {0};
    for (int i = 0; i < timings->count; i++) {
        const struct timed_matrix *m = &timings->matrices[i];
        add_choice(&tallies[kinds->of[i]], m, &guesses[i]);
        add_choice(&by_threads[m->machine.threads > 1], m, &guesses[i]);
        if (features_value(&m->by_ordering->features, "nnz") > LARGE_NONZEROS)
            add_choice(&large, m, &guesses[i]);
    }
    json_t *each = json_object();
    for (int k = 0; k < kinds->count; k++)
        json_object_set_new(each, kinds->names[k],
                            tally_to_json(&tallies[k], (int)tallies[k].choices));
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "all", scores_of_choices(timings, guesses),
                     "large", tally_to_json(&large, (int)large.choices), "one_thread",
                     tally_to_json(&by_threads[0], (int)by_threads[0].choices), "more_threads",
                     tally_to_json(&by_threads[1], (int)by_threads[1].choices), "by_kind", each);
}

static struct guess fastest(const struct timed_matrix *m) {
    const lartune_vectors vectors = LARTUNE_VECTORS_ORIGINAL;
    double best = timed_best(m, 0, m->count, vectors);
    struct guess guess = {0};
    for (int i = 0; i < m->count; i++)
        for (int k = 0; k < MAX_KERNELS; k++)
            if (m->by_ordering[i].seconds[vectors][k] == best)
                guess = (struct guess){.ordering = i, .kernel = k};
    return guess;
}

/* Each of a matrix's two timings chooses, and the other judges. */
json_t *scores_of_repeats(const struct timings *timings) {
    struct tally t = {0};
    int repeated = 0;
    for (const struct timed_matrix *m = timings->matrices; m < timings->matrices + timings->count;
         m++) {
        if (!m->again) continue;
        struct guess first = fastest(m), second = fastest(m->again);
        add_choice(&t, m->again, &first);
        add_choice(&t, m, &second);
        repeated++;
    }
    return tally_to_json(&t, repeated);
}

static double mean_rank(const double *values, int count, int own) {
    double rank = 0;
    for (int i = 0; i < count; i++)
        rank += (values[i] < values[own]) + 0.5 * (values[i] == values[own]);
    return rank;
}

double spearman(const double *a, const double *b, int count) {
    double ab = 0, aa = 0, bb = 0;
    for (int i = 0; i < count; i++) {
        double u = mean_rank(a, count, i) - count / 2.0, v = mean_rank(b, count, i) - count / 2.0;
        ab += u * v;
        aa += u * u;
        bb += v * v;
    }
    return aa > 0 && bb > 0 ? ab / sqrt(aa * bb) : NAN;
}

json_t *scores_of_gate(const struct timings *timings, const struct guess *guesses,
                       lartune_vectors vectors) {
    SCOPED_POOL(scratch);
    int counts[2] = {0}; /* by whether it is relabelled, as are the next two */
    double *predicted[2], *measured[2];
    double cases[3][2] = {{0}}; /* by verdict, and by whether reordering gained */
    for (int i = 0; i < 2; i++) {
        predicted[i] = pool_take(&scratch, timings->count, sizeof(double));
        measured[i] = pool_take(&scratch, timings->count, sizeof(double));
    }
    if (scratch.failed) return NULL;
    for (int i = 0; i < timings->count; i++) {
        const struct timed_matrix *m = &timings->matrices[i];
        double guessed = guesses[i].gate_speedups[vectors];
        if (isnan(guessed) || m->count < 2) continue;
        int side = is_relabelled(m), at = counts[side]++;
        predicted[side][at] = guessed;
        measured[side][at] = timed_speedup(m, vectors);
        cases[gate_verdict(guessed)][measured[side][at] > 1]++;
    }
    const double *reordered = cases[VERDICT_REORDER], *skipped = cases[VERDICT_SKIP];
    double decided = reordered[0] + reordered[1] + skipped[0] + skipped[1];
    // clang-format off
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}",
        "gate_spearman_relabelled", json_number_or_null(spearman(predicted[1], measured[1], counts[1])),
        "gate_spearman_original", json_number_or_null(spearman(predicted[0], measured[0], counts[0])),
        "gate_precision", share(reordered[1], reordered[0] + reordered[1]),
        "gate_recall", share(reordered[1], reordered[1] + skipped[1]),
        "gate_decided", share(decided, counts[0] + counts[1]),
        "gate_right_where_decided", share(reordered[1] + skipped[0], decided));
    // clang-format on
}

/* Over the matrices that were timed twice: the second timing's speed-up as the guess. */
json_t *scores_of_gate_repeats(const struct timings *timings, lartune_vectors vectors) {
    SCOPED_POOL(scratch);
    struct guess *guesses = pool_take(&scratch, timings->count, sizeof *guesses);
    for (int i = 0; guesses && i < timings->count; i++) {
        const struct timed_matrix *again = timings->matrices[i].again;
        guesses[i].gate_speedups[vectors] =
            again && timed_suits_gate(again) ? timed_speedup(again, vectors) : NAN;
    }
    return guesses ? scores_of_gate(timings, guesses, vectors) : NULL;
}

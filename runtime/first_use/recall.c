/* What the learner reads from the cache, and leaves there. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/clock.h"
#include "core/numeric.h"
#include "features/picture.h"
#include "manifest/cache.h"
#include "reorder/ordering.h"
#include "runtime/first_use/learner.h"
#include "runtime/settings.h"

/* Of a plan whose manifest has no times. */
static const double UNKNOWN_SHARE = 0.5;

/* Hashing the matrix takes as long as a call, so a history goes by a sample of it. The shares are
 * of one library's time on one kind of processor. */
static void name_history(struct learner *l, const struct first_use *use) {
    char key[KEY_TEXT_LENGTH], text[2 * KEY_TEXT_LENGTH];
    int length = snprintf(text, sizeof text, "%" PRId64 " %s %s %s", l->size.nnz,
                          plan_key_text(&l->key, key), isa_names[l->terms.setup.isa], l->library);
    uint64_t seed = XXH3_64bits(use->sample->structure, sizeof use->sample->structure);
    snprintf(l->history_name, sizeof l->history_name, "%" PRId64 "x%" PRId64 "-%016" PRIx64,
             l->size.rows, l->size.cols, (uint64_t)XXH3_64bits_withSeed(text, length, seed));
}

static struct history read_history(const struct learner *l) {
    struct history history = history_start(&l->size, &l->key);
    json_auto_t *root = l->cache ? cache_read_history(l->cache, l->history_name) : NULL;
    history_from_json(root, &l->key, &history);
    return history;
}

void learner_recall(struct learner *l, const char *cache, const struct first_use *use) {
    const struct operand_shape *shape = &l->terms.shape;
    bool transposed = l->key.problem.transposed;
    l->size = (struct matrix_identity){.rows = transposed ? shape->cols : shape->rows,
                                       .cols = transposed ? shape->rows : shape->cols,
                                       .nnz = l->terms.nnz};
    if (!cache || *cache) {
        l->cache = cache_open(cache, &l->pool);
        if (!l->cache) l->cache_fault = pool_print(&l->pool, "%s", error_message());
    }
    const int64_t distinct[] = {clock_nanoseconds(CLOCK_REALTIME), getpid(), (intptr_t)l};
    l->life_id = (int64_t)(XXH3_64bits(distinct, sizeof distinct) >> 12);
    name_history(l, use);
    l->history = read_history(l);
}

/* Other processes may have added to it since it was read. */
void learner_save_history(struct learner *l) {
    if (learner_is_inherited(l)) return;
    UNASKED_WORK(1);
    struct history latest = read_history(l);
    if (l->has_new_findings || !latest.findings.is_surveyed) latest.findings = l->history.findings;
    if (laps_pace(&l->baseline_laps) > 0 || latest.pass_seconds == 0)
        latest.pass_seconds = learner_baseline_seconds(l);
    latest.totals = totals_sum(latest.totals, l->unsaved);
    if (l->now.life.calls > 0)
        history_note_life(&latest, (struct life){l->life_id, (int64_t)l->now.life.calls});
    json_auto_t *root = l->cache ? history_to_json(&latest, &l->key) : NULL;
    if (root) cache_write_history(l->cache, l->history_name, root);
    l->unsaved = (struct totals){0};
    l->has_new_findings = false;
}

static const struct plan_entry *read_stored(const struct learner *l, struct manifest *manifest) {
    SCOPED_POOL(scratch);
    const struct matrix_identity *matrix = &l->history.findings.matrix;
    const char *path = l->cache ? cache_manifest_path(l->cache, matrix, &scratch) : NULL;
    if (!path || !manifest_read(path, manifest) ||
        !matrix_identity_equal(&manifest->matrix, matrix))
        return NULL;
    int index = manifest_find_plan(manifest, &l->key);
    if (index >= 0) cache_touch(path);
    return index < 0 ? NULL : &manifest->plans[index];
}

static double within_or(double number, double least, double most, double otherwise) {
    return number >= least && number <= most ? number : otherwise;
}

/* The manifest may be from another rank, or from a program with another library. */
static int note_stored(struct learner *l, const struct plan_entry *entry) {
    const struct plan_choice *winner = entry->choices;
    const struct plan_times *times = &entry->measured;
    struct noted_candidate c = {
        .kernel = kernel_named(l->terms.registry, winner->kernel),
        .ordering = ordering_index(winner->ordering),
        .predicted_share = within_or(times->seconds / times->csr_seconds, 1e-6, 1e6, UNKNOWN_SHARE),
        .load_seconds = within_or(times->load_seconds, 1e-9, 1e9, 0),
        .bytes = within_or((double)entry->memory_bytes, 0, 1e15, 0)};
    if (!c.kernel || c.ordering < 0 || entry->rewrites) return NONE_STORED;
    parameters_from_json(winner->parameters, c.kernel, c.parameters);
    return findings_note(&l->history.findings, &c);
}

bool learner_identify(struct learner *l, const struct csr *a) {
    SCOPED_MANIFEST(manifest);
    struct findings *f = &l->history.findings;
    struct matrix_identity matrix;
    if (l->is_identified) return true;
    if (!matrix_identify(a, &matrix) || !machine_describe(&l->terms.machine)) return false;
    cache_recall_rates(l->cache, &l->terms.machine);
    l->terms.machine.threads = l->terms.setup.threads;
    if (*f->matrix.fingerprint && !matrix_identity_equal(&f->matrix, &matrix))
        *f = history_start(&matrix, &l->key).findings; /* another pattern had the same sample */
    f->matrix = matrix;
    const struct plan_entry *entry = read_stored(l, &manifest);
    f->stored = entry ? note_stored(l, entry) : NONE_STORED;
    return l->is_identified = true;
}

const int32_t *learner_stored_order(struct learner *l, int ordering, struct pool *pool) {
    SCOPED_MANIFEST(manifest);
    const struct plan_entry *entry = read_stored(l, &manifest);
    const int32_t *old_index = NULL;
    if (!entry || ordering_index(entry->choices->ordering) != ordering) return NULL;
    if (manifest_permutation(&manifest, entry, pool, &old_index)) return old_index;
    l->history.findings.stored = NONE_STORED; /* so that the next winner mends it */
    return NULL;
}

/* An ordering that has not been computed is no choice. */
static void add_choice(const struct learner *l, int index, double pass_seconds, json_t *owner,
                       struct plan_entry *entry) {
    const struct noted_candidate *c = &l->history.findings.candidates[index];
    if (!c->kernel) return;
    json_t *parameters = parameters_to_json(c->kernel, c->parameters);
    if (json_array_append_new(owner, parameters) != 0) parameters = NULL;
    entry->choices[entry->choice_count++] = (struct plan_choice){
        c->kernel->name, orderings[c->ordering]->name, parameters,
        c->predicted_share * pass_seconds, c->trials ? c->measured_share * pass_seconds : NAN};
}

/* Those that were tried come first. The last place is plain CSR's. */
static void add_choices(const struct learner *l, int winner, double pass_seconds, json_t *owner,
                        struct plan_entry *entry) {
    const struct noted_candidate *all = l->history.findings.candidates;
    uint32_t listed = 1U << BASELINE_INDEX;
    for (int next = winner; next >= 0 && entry->choice_count < MAX_CHOICES - 1;) {
        add_choice(l, next, pass_seconds, owner, entry);
        listed |= 1U << next;
        next = -1;
        for (int i = 0; i < l->history.findings.count; i++) {
            if (listed >> i & 1) continue;
            bool is_alike = next >= 0 && !all[i].trials == !all[next].trials;
            if (next < 0 ||
                (is_alike ? noted_share(&all[i]) < noted_share(&all[next]) : all[i].trials > 0))
                next = i;
        }
    }
    if (winner == BASELINE_INDEX) return;
    add_choice(l, BASELINE_INDEX, *l->library ? NAN : pass_seconds, owner, entry);
}

static const char *verdict_on_ordering(const struct findings *f, int winner) {
    if (f->candidates[winner].ordering != ORDERING_NONE_INDEX) return "reorder";
    for (int i = 0; i < f->count; i++)
        if (f->candidates[i].ordering != ORDERING_NONE_INDEX) return "uncertain";
    return "skip";
}

/* Its JSON is added to `owner`. */
static struct new_plan plan_of(const struct learner *l, int winner, json_t *owner) {
    const struct noted_candidate *c = &l->history.findings.candidates[winner];
    double pass = learner_baseline_seconds(l);
    if (pass == 0) pass = NAN;
    json_t *machine = machine_to_json(&l->terms.machine);
    json_t *details = json_pack("{s:{s:I, s:s}}", "first_use", "calls",
                                (json_int_t)(l->history.totals.calls + l->now.life.calls),
                                "against", *l->library ? l->library : "plain CSR");
    struct plan_entry entry = {
        .key = l->key,
        .chosen_by = c->trials && !isnan(pass) ? "timing" : "model",
        .gate_verdict = verdict_on_ordering(&l->history.findings, winner),
        .gate_speedup = NAN,
        .predicted = {c->predicted_share * pass, pass, c->load_seconds},
        .measured = {c->trials ? c->measured_share * pass : NAN, pass, c->load_seconds},
        .memory_bytes = llround(c->bytes),
        .machine = json_array_append_new(owner, machine) == 0 ? machine : NULL,
        .model = "first-use",
        .details = json_array_append_new(owner, details) == 0 ? details : NULL};
    add_choices(l, winner, pass, owner, &entry);
    return (struct new_plan){
        .entry = entry, .old_index = l->holder->old_index, .pattern = l->pattern};
}

void learner_store(struct learner *l, int loser) {
    struct findings *f = &l->history.findings;
    int holder = l->now.holder;
    bool is_news =
        f->stored == NONE_STORED ||
        (loser ? f->stored == loser
               : !f->candidates[f->stored].trials ||
                     noted_share(&f->candidates[holder]) < noted_share(&f->candidates[f->stored]));
    if (!l->cache || !l->is_identified || !is_news) return;
    json_auto_t *owner = json_array();
    struct new_plan plan = plan_of(l, loser ? loser : holder, owner);
    plan.is_gainless = loser > 0;
    if (loser) {
        plan.entry.expected_calls = (int64_t)l->now.life.calls;
        plan.entry.recorded.library_seconds = plan.entry.measured.csr_seconds;
    }
    if (cache_store(l->cache, &f->matrix, &plan)) f->stored = loser ? NONE_STORED : holder;
    l->has_new_findings = true;
}

bool learner_save_manifest(struct learner *l, const struct csr *applied, const char *path) {
    if (!learner_identify(l, applied)) return false;
    if (!l->pattern) l->pattern = picture_take(applied, NULL, l->terms.is_given_transpose);
    json_auto_t *owner = json_array();
    struct new_plan plan = plan_of(l, l->now.holder, owner);
    return manifest_store(path, &l->history.findings.matrix, &plan);
}

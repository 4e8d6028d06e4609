#include "manifest/history.h"

#include <string.h>

#include "manifest/manifest.h"
#include "reorder/ordering.h"

/* Products and quotients of such numbers cannot overflow, in a program that traps on that. */
static const double LEAST_NUMBER = 1e-15, MOST_NUMBER = 1e15;

struct history history_start(const struct matrix_identity *size, const struct plan_key *key) {
    struct noted_candidate baseline = {.kernel = plan_key_registry(key)->kernels[BASELINE_INDEX],
                                       .trials = 1,
                                       .predicted_share = 1,
                                       .measured_share = 1};
    return (struct history){
        .findings = {.matrix = *size, .candidates = {baseline}, .count = 1, .stored = NONE_STORED}};
}

void history_note_life(struct history *h, struct life life) {
    int at = 0;
    while (at < h->life_count && h->lives[at].id != life.id) at++;
    if (at == KEPT_LIVES) memmove(h->lives, h->lives + 1, --at * sizeof *h->lives);
    h->life_count += at == h->life_count;
    h->lives[at] = life;
}

int findings_note(struct findings *f, const struct noted_candidate *c) {
    for (int i = 0; i < f->count; i++) {
        const struct noted_candidate *own = &f->candidates[i];
        if (own->kernel == c->kernel && own->ordering == c->ordering &&
            memcmp(own->parameters, c->parameters, sizeof c->parameters) == 0)
            return i;
    }
    if (f->count == MAX_NOTED) return -1;
    f->candidates[f->count] = *c;
    return f->count++;
}

static json_t *candidate_to_json(const struct noted_candidate *c) {
    return json_pack(
        "{s:s?, s:s, s:o, s:i, s:f, s:f, s:f, s:f, s:f}", "kernel",
        c->kernel ? c->kernel->name : NULL, "ordering", orderings[c->ordering]->name, "parameters",
        c->kernel ? parameters_to_json(c->kernel, c->parameters) : json_object(), "trials",
        c->trials, "predicted_share", c->predicted_share, "measured_share", c->measured_share,
        "load_seconds", c->load_seconds, "order_seconds", c->order_seconds, "bytes", c->bytes);
}

json_t *history_to_json(const struct history *h, const struct plan_key *key) {
    const struct findings *f = &h->findings;
    char use[KEY_TEXT_LENGTH];
    json_t *matrix = identity_to_json(&f->matrix), *candidates = json_array(),
           *lives = json_array();
    bool failed = false;
    if (!*f->matrix.fingerprint) json_object_del(matrix, "fingerprint");
    for (int i = 1; i < f->count; i++)
        failed |= json_array_append_new(candidates, candidate_to_json(&f->candidates[i])) != 0;
    for (const struct life *life = h->lives; life < h->lives + h->life_count; life++)
        failed |= json_array_append_new(lives, json_pack("{s:I, s:I}", "id", (json_int_t)life->id,
                                                         "calls", (json_int_t)life->calls)) != 0;
    json_t *root = json_pack(
        "{s:i, s:o, s:s, s:I, s:f, s:f, s:f, s:f, s:o, s:f, s:f, s:f, s:b, s:i, s:o}",
        "format_version", HISTORY_VERSION, "matrix", matrix, "use", plan_key_text(key, use),
        "calls", (json_int_t)h->totals.calls, "passes", h->totals.passes, "changes",
        h->totals.changes, "seconds", h->totals.seconds, "exploring_seconds",
        h->totals.exploring_seconds, "lives", lives, "pass_seconds", h->pass_seconds,
        "load_seconds", f->candidates->load_seconds, "preparing_seconds", f->preparing_seconds,
        "surveyed", f->is_surveyed, "stored", f->stored, "candidates", candidates);
    return failed ? json_decref(root), NULL : root;
}

static bool take_number(const json_t *object, const char *name, double *number) {
    const json_t *value = json_object_get(object, name);
    *number = json_number_value(value);
    return json_is_number(value) &&
           (*number == 0 || (*number >= LEAST_NUMBER && *number <= MOST_NUMBER));
}

static bool take_candidate(json_t *object, const struct plan_key *key, struct noted_candidate *c) {
    const char *ordering = NULL;
    json_t *kernel = NULL, *parameters = NULL;
    if (json_unpack(object, "{s:o, s:s, s:o, s:i}", "kernel", &kernel, "ordering", &ordering,
                    "parameters", &parameters, "trials", &c->trials))
        return false;
    if (json_is_string(kernel)) {
        c->kernel = kernel_named(plan_key_registry(key), json_string_value(kernel));
        if (!c->kernel) return false;
        parameters_from_json(parameters, c->kernel, c->parameters);
    }
    c->ordering = ordering_index(ordering);
    return c->ordering >= 0 && (c->kernel || (c->ordering != ORDERING_NONE_INDEX && !c->trials)) &&
           c->trials >= 0 && c->trials <= INT16_MAX &&
           take_number(object, "predicted_share", &c->predicted_share) &&
           take_number(object, "measured_share", &c->measured_share) &&
           take_number(object, "load_seconds", &c->load_seconds) &&
           take_number(object, "order_seconds", &c->order_seconds) &&
           take_number(object, "bytes", &c->bytes) && c->predicted_share > 0 && noted_share(c) > 0;
}

static bool take_findings(json_t *root, const struct plan_key *key, struct findings *f) {
    json_t *matrix = NULL, *candidates = NULL;
    int is_surveyed = 0;
    if (json_unpack(root, "{s:o, s:b, s:i, s:o}", "matrix", &matrix, "surveyed", &is_surveyed,
                    "stored", &f->stored, "candidates", &candidates) ||
        json_array_size(candidates) >= MAX_NOTED ||
        (json_object_get(matrix, "fingerprint") && !identity_from_json(root, &f->matrix)))
        return false;
    f->is_surveyed = is_surveyed;
    for (; f->count <= (int)json_array_size(candidates); f->count++)
        if (!take_candidate(json_array_get(candidates, f->count - 1), key,
                            &f->candidates[f->count]))
            return false;
    return f->stored >= NONE_STORED && f->stored < f->count &&
           take_number(root, "load_seconds", &f->candidates->load_seconds) &&
           take_number(root, "preparing_seconds", &f->preparing_seconds);
}

static bool take_lives(const json_t *lives, struct history *h) {
    for (size_t i = 0; i < json_array_size(lives); i++) {
        json_int_t id = 0, calls = 0;
        if (json_unpack(json_array_get(lives, i), "{s:I, s:I}", "id", &id, "calls", &calls) ||
            calls < 0 || (double)calls > MOST_NUMBER)
            return false;
        history_note_life(h, (struct life){id, calls});
    }
    return true;
}

void history_from_json(json_t *root, const struct plan_key *key, struct history *history) {
    struct history h = *history;
    if (root && json_check_version(root, HISTORY_VERSION) &&
        take_findings(root, key, &h.findings) && take_lives(json_object_get(root, "lives"), &h) &&
        take_number(root, "pass_seconds", &h.pass_seconds) &&
        take_number(root, "calls", &h.totals.calls) &&
        take_number(root, "passes", &h.totals.passes) &&
        take_number(root, "changes", &h.totals.changes) &&
        take_number(root, "seconds", &h.totals.seconds) &&
        take_number(root, "exploring_seconds", &h.totals.exploring_seconds))
        *history = h;
}

/* From a manifest's plan to a built product: the winner, else a runner-up, else the default. */
#include <stdlib.h>
#include <string.h>

#include "core/file.h"
#include "matrix/block_csr.h"
#include "runtime/first_use/self_tuning.h"
#include "runtime/lookup.h"

bool plan_build(const struct lartune_plan *plan, const struct kernel_setup *given, plan_input *a,
                struct built *built) {
    struct kernel_setup own = *given, *setup = &own;
    own.refusal = built->refusal;
    *own.refusal = '\0';
    if (plan->shape.on_gpu)
        return plan->operation->build_gpu(&built->gpu, a, plan->kernel, setup, plan->old_index,
                                          plan->vectors);
    SCOPED_POOL(scratch);
    struct csr applied = a->host;
    bool transposed = plan->setup.problem.transposed && !plan->is_given_transpose;
    bool needs_entries = !plan->kernel->reads_blocks || transposed || plan->old_index;
    return (!needs_entries || csr_expand(&applied, &scratch)) &&
           (!transposed || csr_transpose(&applied, &scratch, &applied)) &&
           plan->operation->build(&built->product, &applied, plan->kernel, setup, plan->old_index,
                                  plan->vectors);
}

static bool build(struct lartune_plan *plan, plan_input *a, const struct kernel *kernel,
                  const json_t *parameters, const int32_t *old_index) {
    plan->kernel = kernel;
    plan->old_index = old_index;
    parameters_from_json(parameters, kernel, plan->setup.parameters);
    return plan_build(plan, &plan->setup, a, &plan->built);
}

/* The winner's files. If one cannot be read, a runner-up that needs none may still be built. */
struct stored_files {
    const int32_t *old_index;
    struct rewrites rewrites;
    struct saved_error unread; /* its status is LARTUNE_OK if all were read */
};

/* Only the winner's permutation and rewrites are stored, and a caller with permuted vectors can use
 * no other permutation. */
static bool build_choice(struct lartune_plan *plan, plan_input *a, const struct plan_entry *entry,
                         const struct plan_choice *choice, const struct stored_files *stored) {
    const struct kernel *kernel = kernel_named(plan->registry, choice->kernel);
    if (kernel && choice == entry->choices) plan->facts.library_won = kernel->role != ROLE_OWN;
    if (!kernel || !kernel_may_be_chosen(kernel)) return false;
    enum strategy strategy =
        plan->operation->can_be_rewritten ? choice_strategy(choice) : STRATEGY_NONE;
    bool is_reordered = strcmp(choice->ordering, "none") != 0;
    bool has_winners_order = strcmp(choice->ordering, entry->choices[0].ordering) == 0;
    if ((strategy && strategy != choice_strategy(entry->choices)) ||
        (!has_winners_order && (is_reordered || plan->vectors != LARTUNE_VECTORS_ORIGINAL)))
        return fail("the permutation or the rewrites of a runner-up are not stored");
    if ((strategy || is_reordered) && stored->unread.status) return restore_error(&stored->unread);
    plan->setup.rewrites = strategy ? stored->rewrites : (struct rewrites){0};
    return build(plan, a, kernel, choice->parameters, is_reordered ? stored->old_index : NULL);
}

static void describe(struct lartune_plan *plan, const struct manifest *manifest,
                     const struct plan_entry *entry, const struct plan_key *wanted,
                     const char *winners_failure) {
    char key[KEY_TEXT_LENGTH], rewritten[32] = "";
    if (plan->setup.rewrites.count)
        snprintf(rewritten, sizeof rewritten, ", %d rewrites", plan->setup.rewrites.count);
    const char *hardware = plan_hardware(entry);
    const char *ordering = plan->old_index ? entry->choices[0].ordering : "none";
    bool other_key = !plan_key_equal(&entry->key, wanted);
    bool elsewhere = hardware && strcmp(hardware, machine_hardware(&plan->machine)) != 0;
    int length =
        snprintf(plan->description, sizeof plan->description, "kernel %s, ordering %.*s%s",
                 plan->kernel->name, (int)whole_characters(ordering, 32), ordering, rewritten);
    plan->facts.kernel_length = length;
    plan->facts.library_won |= plan->kernel->role != ROLE_OWN;
    snprintf(plan->description + length, sizeof plan->description - length,
             ", from %.*s%s%s%s%.*s%s%s", (int)whole_characters(manifest->path, 512),
             manifest->path, other_key ? "; tuned for " : "",
             other_key ? plan_key_text(&entry->key, key) : "", elsewhere ? "; tuned on " : "",
             elsewhere ? (int)whole_characters(hardware, 32) : 0, elsewhere ? hardware : "",
             *winners_failure ? "; not the first choice: " : "", winners_failure);
}

void plan_describe_refusal(struct lartune_plan *plan) {
    snprintf(plan->description + plan->choice_length,
             sizeof plan->description - plan->choice_length, "%s%s",
             *plan->built.refusal ? "; the rewrites are left out: " : "", plan->built.refusal);
}

static bool follow_manifest(struct lartune_plan *plan, plan_input *a,
                            const lartune_options *options) {
    SCOPED_MANIFEST(manifest);
    const struct plan_entry *entry = NULL;
    struct plan_key wanted =
        plan_key_of(plan->setup.problem, plan->machine.target, plan->shape.type,
                    plan->setup.threads, options->values, plan->vectors);
    const char *place = options->manifest ? options->manifest : getenv("LARTUNE_MANIFESTS");
    if (!lookup_plan(place, &a->host, &wanted, machine_hardware(&plan->machine), &manifest, &entry))
        return false;

    struct stored_files stored = {0};
    bool permuted = plan->vectors == LARTUNE_VECTORS_PERMUTED;
    if (!manifest_permutation(&manifest, entry, &plan->pool, &stored.old_index) ||
        !manifest_rewrites(&manifest, entry, &plan->pool, &stored.rewrites)) {
        if (permuted) return false;
        save_error(&stored.unread);
    }
    struct saved_error of_winner = {0};
    bool built = build_choice(plan, a, entry, entry->choices, &stored);
    if (!built) save_error(&of_winner);
    for (int i = 1; i < entry->choice_count && !built; i++)
        built = build_choice(plan, a, entry, &entry->choices[i], &stored);
    if (!built && permuted) built = build(plan, a, plan->registry->untuned, NULL, stored.old_index);
    if (!built) return restore_error(&of_winner) || fail_at("%s", manifest.path);
    describe(plan, &manifest, entry, &wanted, of_winner.message);
    if (options->tunes_on_use) {
        plan->followed = manifest;
        plan->followed_entry = entry;
        manifest = (struct manifest){0};
    }
    return true;
}

bool plan_choose(struct lartune_plan *plan, plan_input *a, const lartune_options *options) {
    if (follow_manifest(plan, a, options)) return true;
    plan->facts.lacks_manifest = error_status() == LARTUNE_NOT_TUNED;
    if (options->require_tuned || plan->vectors == LARTUNE_VECTORS_PERMUTED) {
        if (error_status() != LARTUNE_OUT_OF_MEMORY && error_status() != LARTUNE_DEVICE_ERROR)
            error_set(LARTUNE_NOT_TUNED, "%s", error_message());
        return false;
    }
    if (options->tunes_on_use) return self_tuning_start(plan, a, options);
    const struct kernel *untuned = plan->registry->untuned;
    snprintf(plan->description, sizeof plan->description,
             "kernel %s, ordering none, the default: %s", untuned->name, error_message());
    plan->setup.rewrites = (struct rewrites){0};
    return build(plan, a, untuned, NULL, NULL);
}

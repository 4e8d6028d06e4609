/* Writing a plan's choice to a manifest of the caller's. */
#include "runtime/first_use/self_tuning.h"
#include "runtime/settings.h"

/* An entry that was read has all of its JSON as details, where the files have their old names. */
static bool copy_followed(const lartune_plan *plan, const char *path) {
    SCOPED_POOL(scratch);
    const struct manifest *from = &plan->followed;
    const struct plan_entry *entry = plan->followed_entry;
    json_auto_t *details = json_copy(entry->details);
    struct new_plan copy = {*entry, .pattern = json_object_get(from->root, "pattern")};
    copy.entry.details = details;
    json_object_del(details, "permutation");
    json_object_del(details, "column_permutation");
    json_object_del(details, "rewrites");
    return (details || fail_memory()) &&
           manifest_permutation(from, entry, &scratch, &copy.old_index) &&
           manifest_rewrites(from, entry, &scratch, &copy.rewrites) &&
           manifest_store(path, &from->matrix, &copy);
}

lartune_status lartune_plan_save(lartune_plan *plan, const char *manifest) {
    if (!plan || !manifest) return status_of(fail("plan or manifest is NULL"));
    if (!plan->self_tuning && !plan->followed_entry)
        return status_of(fail("only a plan that was made with tunes_on_use can be saved"));
    HOLD_TRAPS(plan->setup.threads);
    lock_take(&plan->lock);
    bool ok = plan->self_tuning ? self_tuning_save(plan, manifest) : copy_followed(plan, manifest);
    lock_give(&plan->lock);
    return status_of(ok);
}

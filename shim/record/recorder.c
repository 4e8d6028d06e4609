#include "shim/record/recorder.h"

#include <inttypes.h>
#include <unistd.h>

#include "core/error.h"
#include "io/formats.h"
#include "manifest/label.h"
#include "manifest/recording.h"
#include "manifest/tally.h"

static bool add_matrix(const char *path, const struct csr *a, int64_t most_bytes,
                       struct tally *tally) {
    int64_t bytes = petsc_file_bytes(a);
    if (bytes > most_bytes - tally->bytes)
        return fail("it would take the folder to %" PRId64 " MiB, past --max-disk",
                    (tally->bytes >> 20) + (bytes >> 20) + 1);
    if (!file_replace(path, petsc_write, a)) return false;
    tally->bytes += bytes;
    tally->saves_left--;
    return true;
}

/* The recording is written last, so one that exists has its matrix. Factors are named apart, since
 * those without fill have their matrix's pattern, and the tuner needs the values of both. */
static bool save_matrix(const char *folder, const lartune_csr *view, const struct problem *problem,
                        bool replaces, int64_t most_bytes, char *name) {
    SCOPED_POOL(scratch);
    struct csr a;
    struct matrix_identity identity;
    if (!csr_from_view(view, &scratch, &a) || !matrix_identify(&a, &identity)) return false;
    char label[LABEL_TEXT_LENGTH], stem[RECORDING_NAME_LENGTH];
    snprintf(stem, sizeof stem, "%s%s", label_text(&identity, label),
             operation_of(problem)->holds_factors ? RECORDED_FACTORS_MARK : "");
    const char *matrix = pool_print(&scratch, "%s/%s" RECORDED_MATRIX_SUFFIX, folder, stem);
    const char *recording = matrix ? recording_path(matrix, &scratch) : NULL;
    SCOPED_FOLDER_LOCK(lock);
    if (!recording || !folder_lock(folder, &lock)) return false;
    struct tally tally;
    if (!tally_read(folder, &tally) && !tally_count(folder, &tally)) return false;
    bool saved = (access(matrix, F_OK) == 0 ? !replaces || file_replace(matrix, petsc_write, &a)
                                            : add_matrix(matrix, &a, most_bytes, &tally)) &&
                 (access(recording, F_OK) == 0 || recording_create(recording, &identity));
    tally_write(folder, &tally);
    if (saved) snprintf(name, RECORDING_NAME_LENGTH, "%s", stem);
    return saved;
}

static bool add_counts(const char *folder, const char *name, const struct recorded_counts *c) {
    SCOPED_POOL(scratch);
    SCOPED_FOLDER_LOCK(lock);
    const char *path = pool_print(&scratch, "%s/%s" RECORDING_SUFFIX, folder, name);
    struct plan_key key = plan_key_of(c->problem, c->target, c->type, c->threads, c->values,
                                      LARTUNE_VECTORS_ORIGINAL);
    struct recorded_use use = {key,
                               c->library,
                               c->calls,
                               c->loads,
                               c->value_changes,
                               c->brief_changes,
                               c->fewest_calls,
                               c->seconds,
                               c->passes};
    if (!path || !folder_lock(folder, &lock)) return false;
    struct tally tally;
    bool is_tallied = tally_read(folder, &tally), added = recording_add(path, &use);
    if (is_tallied) tally_write(folder, &tally);
    return added;
}

LARTUNE_API const struct recorder lartune_recorder_5 = {save_matrix, add_counts, error_message};

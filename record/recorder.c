#include "record/recorder.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "io/formats.h"
#include "manifest/recording.h"

static bool has_room(const char *folder, const struct csr *a, int64_t most_bytes) {
    SCOPED_POOL(scratch);
    int64_t bytes = petsc_file_bytes(a);
    char **paths = folder_list(folder, RECORDED_MATRIX_SUFFIX, &scratch);
    struct stat status;
    for (char **path = paths; path && *path; path++)
        bytes += stat(*path, &status) ? 0 : status.st_size;
    return paths && (bytes <= most_bytes ||
                     fail("it would take the folder to %" PRId64 " MiB, past --max-disk",
                          (bytes >> 20) + 1));
}

/* The recording is written last, so one that exists has its matrix. */
static bool save_matrix(const char *folder, const lartune_csr *view, int64_t most_bytes,
                        char *name) {
    SCOPED_POOL(scratch);
    struct csr a;
    struct matrix_identity identity;
    if (!csr_from_view(view, &scratch, &a) || !matrix_identify(&a, &identity)) return false;
    const char *stem = pool_print(&scratch, "%dx%d-%.16s", a.rows, a.cols, identity.fingerprint);
    const char *matrix =
        stem ? pool_print(&scratch, "%s/%s" RECORDED_MATRIX_SUFFIX, folder, stem) : NULL;
    const char *recording = matrix ? recording_path(matrix, &scratch) : NULL;
    SCOPED_FOLDER_LOCK(lock);
    if (!recording || !folder_lock(folder, &lock)) return false;
    if (access(matrix, F_OK) != 0 &&
        !(has_room(folder, &a, most_bytes) && file_replace(matrix, petsc_write, &a)))
        return false;
    if (access(recording, F_OK) != 0 && !recording_create(recording, &identity)) return false;
    snprintf(name, RECORDING_NAME_LENGTH, "%s", stem);
    return true;
}

static bool add_counts(const char *folder, const char *name, const struct recorded_counts *c) {
    SCOPED_POOL(scratch);
    SCOPED_FOLDER_LOCK(lock);
    const char *path = pool_print(&scratch, "%s/%s" RECORDING_SUFFIX, folder, name);
    struct recorded_use use = {
        plan_key_spmv(c->target, c->type, c->threads, c->values, LARTUNE_VECTORS_ORIGINAL),
        c->library,
        c->calls,
        c->loads,
        c->value_changes,
        c->seconds};
    use.key.transposed = c->transposed;
    plan_key_set_columns(&use.key, c->columns, c->layout);
    plan_key_set_form(&use.key, c->form);
    return path && folder_lock(folder, &lock) && recording_add(path, &use);
}

LARTUNE_API const struct recorder lartune_recorder_3 = {save_matrix, add_counts, error_message};

#include "shim/petsc/host.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "shim/petsc/internals.h"

const char *const sequential_types[] = {NULL, "seqaij", "seqbaij", "seqsbaij"};
const char *const parallel_types[] = {NULL, "mpiaij", "mpibaij", "mpisbaij"};

struct petsc_host petsc_hosts[MAX_PETSC_HOSTS];
static _Atomic int host_count;

/* Every object starts with two pointers to functions of the PETSc that made it; the second is never
 * NULL. Should that change, library_at finds no PETSc there. */
static struct library *maker_of(const struct library_kind *kind, const void *object) {
    return library_at(kind->anchor, ((const void *const *)object)[1]);
}

const struct library_kind petsc_kind = {"PETSc", "MatGetType", maker_of,
                                        sizeof(struct petsc_state)};

static int find_minor_version(const struct petsc_host *host) {
    int64_t major = 0, minor = 0;
    bool is_known = !PETSC_CALL(host, PetscGetVersionNumber, &major, &minor, NULL, NULL) &&
                    major == 3 && minor >= OLDEST_PETSC && minor <= NEWEST_PETSC;
    return is_known ? (int)minor : 0;
}

static struct petsc_host *find_host(const struct library *library) {
    for (int i = 0, count = host_count; i < count; i++)
        if (petsc_hosts[i].library == library) return &petsc_hosts[i];
    return NULL;
}

struct petsc_host *petsc_host(struct library *library) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct petsc_host *host = find_host(library);
    if (host || !library) return host;
    int minor_version = find_minor_version(&(struct petsc_host){.library = library});
    pthread_mutex_lock(&lock);
    host = find_host(library);
    if (!host && host_count < MAX_PETSC_HOSTS) {
        host = &petsc_hosts[host_count];
        host->library = library;
        host->minor_version = minor_version;
        host->is_embedded = strncmp(library->file_name, "libpetsc", strlen("libpetsc")) != 0;
        host_count++;
    }
    pthread_mutex_unlock(&lock);
    return host;
}

static size_t zero_bytes(const char *bytes, size_t length) {
    size_t count = 0;
    while (count < length && bytes[count] == 0) count++;
    return count;
}

/* No function says what a scalar is. Zeroing a vector of one shows its size, and the norm shows the
 * size of a real. */
static const char *probe_scalars(struct petsc_host *host, petsc_object sequential) {
    _Alignas(64) char scalar[64], norm[64];
    uintptr_t comm = 0;
    petsc_object v = NULL;
    memset(scalar, 1, sizeof scalar);
    memset(norm, 1, sizeof norm);
    if (PETSC_CALL(host, PetscObjectGetComm, sequential, &comm) ||
        PETSC_CALL(host, VecCreateSeqWithArray, comm, 1, 1, scalar, &v))
        return "PETSc's scalar type cannot be found";
    bool probed = !PETSC_CALL(host, VecZeroEntries, v) &&
                  !PETSC_CALL(host, VecNorm, v, PETSC_NORM_INFINITY, norm);
    size_t size = zero_bytes(scalar, sizeof scalar);
    PETSC_CALL(host, VecDestroy, &v);
    host->value_type = size == sizeof(float) ? LARTUNE_F32 : LARTUNE_F64;
    if (probed && size > zero_bytes(norm, sizeof norm)) return "this PETSc has complex scalars";
    return probed && size == value_size(host->value_type)
               ? NULL
               : "this PETSc's scalars are neither floats nor doubles";
}

static const char *probe(struct petsc_host *host, petsc_object sequential) {
    size_t index_width = 0;
    if (!host->minor_version ||
        PETSC_CALL(host, PetscDataTypeGetSize, PETSC_TYPE_INT, &index_width))
        return "this version of PETSc is not one of 3.18 to 3.26";
    host->index_type = index_width == sizeof(int64_t) ? LARTUNE_I64 : LARTUNE_I32;
    return probe_scalars(host, sequential);
}

const char *petsc_probe(struct petsc_host *host, petsc_object sequential) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (host->is_probed) return host->fallback_reason;
    pthread_mutex_lock(&lock);
    if (!host->is_probed) host->fallback_reason = probe(host, sequential);
    host->is_probed = true;
    pthread_mutex_unlock(&lock);
    return host->fallback_reason;
}

bool petsc_owns_code(const struct petsc_host *host, const void *address) {
    return library_holds(host->library, address);
}

/* Threads may multiply at once, and PETSc's own lock on its counts is private. */
static void add_atomically(double *counter, double amount) {
    _Atomic double *shared = (_Atomic double *)counter;
    double seen = *shared;
    while (!atomic_compare_exchange_weak(shared, &seen, seen + amount)) continue;
}

/* PetscLogFlops is inline. Since 3.19 each thread also has a count. */
void petsc_log_flops(const struct petsc_host *host, double flops) {
    static _Thread_local double *all_counters[MAX_PETSC_HOSTS][2];
    static _Thread_local bool found[MAX_PETSC_HOSTS];
    double **counters = all_counters[host - petsc_hosts];
    if (!found[host - petsc_hosts]) {
        counters[0] = library_variable(host->library, "petsc_TotalFlops");
        counters[1] = library_variable(host->library, "petsc_TotalFlops_th");
        found[host - petsc_hosts] = true;
    }
    for (int i = 0; i < 2; i++)
        if (counters[i]) add_atomically(counters[i], flops);
}

static int retire(void *container) {
    struct tracked *entry = tracked_find(&petsc_kind, container);
    if (entry) {
        const struct petsc_orderings *orderings = &petsc_state_of(entry)->orderings;
        stats_hold_bytes(&entry->stats, -(int64_t)orderings->work_bytes);
        free(orderings->work);
    }
    tracked_retire(&petsc_kind, container);
    return 0;
}

static int retire_by_reference(void **container) {
    return retire(*container);
}

/* PETSc moves a matrix's data between headers. What is composed with it moves too, or is destroyed,
 * so a container's address serves as the handle. */
static struct tracked *find_or_compose(const struct petsc_host *host, petsc_object block) {
    petsc_object container = NULL;
    uintptr_t comm = 0;
    if (PETSC_CALL(host, PetscObjectQuery, block, "lartune", &container)) return NULL;
    if (container) return tracked_find(&petsc_kind, container);
    if (PETSC_CALL(host, PetscObjectGetComm, block, &comm) ||
        PETSC_CALL(host, PetscContainerCreate, comm, &container))
        return NULL;
    bool failed =
        PETSC_CALL(host, PetscContainerSetPointer, container, container) ||
        (LIBRARY_FIND(host->library, void, PetscContainerSetCtxDestroy)
             ? PETSC_CALL(host, PetscContainerSetCtxDestroy, container, retire_by_reference)
             : PETSC_CALL(host, PetscContainerSetUserDestroy, container, retire)) ||
        PETSC_CALL(host, PetscObjectCompose, block, "lartune", container);
    struct tracked *entry = failed ? NULL : tracked_get(&petsc_kind, container);
    PETSC_CALL(host, PetscContainerDestroy, &container);
    return entry;
}

struct tracked *petsc_entry(struct petsc_host *host, petsc_object block) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (petsc_probe(host, block)) return tracked_get(&petsc_kind, host);
    pthread_mutex_lock(&lock);
    struct tracked *entry = find_or_compose(host, block);
    pthread_mutex_unlock(&lock);
    return entry;
}

enum petsc_format petsc_format_of(const struct petsc_host *host, petsc_object a,
                                  const char *const *types) {
    const char *own = NULL;
    if (!a || PETSC_CALL(host, MatGetType, a, &own) || !own) return FORMAT_OTHER;
    for (int format = FORMAT_AIJ; format < PETSC_FORMATS; format++)
        if (strcmp(own, types[format]) == 0) return format;
    return FORMAT_OTHER;
}

int petsc_blocks(struct petsc_host *host, petsc_object a, petsc_object blocks[2]) {
    blocks[0] = a;
    blocks[1] = NULL;
    if (petsc_format_of(host, a, sequential_types)) return 1;
    enum petsc_format format = petsc_format_of(host, a, parallel_types);
    if (format == FORMAT_AIJ) PETSC_CALL(host, MatMPIAIJGetSeqAIJ, a, &blocks[0], &blocks[1], NULL);
    if (format == FORMAT_BAIJ)
        PETSC_CALL(host, MatMPIBAIJGetSeqBAIJ, a, &blocks[0], &blocks[1], NULL);
    if (format == FORMAT_SBAIJ && host->minor_version &&
        !PETSC_CALL(host, MatGetDiagonalBlock, a, &blocks[0]) && blocks[0])
        blocks[1] = petsc_second_block(host, a, blocks[0]);
    return blocks[0] && blocks[1] ? 2 : 0;
}

void petsc_note_edit(struct petsc_host *host, petsc_object a) {
    petsc_object blocks[2];
    for (int count = petsc_blocks(host, a, blocks), b = 0; b < count; b++) {
        struct tracked *entry = petsc_entry(host, blocks[b]);
        if (!entry) continue;
        entry->value_edits++;
        petsc_state_of(entry)->quiet_edits++;
    }
}

static int preallocate(const struct petsc_host *host, petsc_object a, enum petsc_format format,
                       int64_t block_size) {
    if (format == FORMAT_AIJ) return PETSC_CALL(host, MatSeqAIJSetPreallocation, a, 1, NULL);
    return format == FORMAT_BAIJ
               ? PETSC_CALL(host, MatSeqBAIJSetPreallocation, a, block_size, 1, NULL)
               : PETSC_CALL(host, MatSeqSBAIJSetPreallocation, a, block_size, 1, NULL);
}

petsc_object petsc_new_matrix(const struct petsc_host *host, petsc_object sequential,
                              enum petsc_format format, int64_t block_size) {
    uintptr_t comm = 0;
    petsc_object a = NULL;
    if (PETSC_CALL(host, PetscObjectGetComm, sequential, &comm) ||
        PETSC_CALL(host, MatCreate, comm, &a))
        return NULL;
    if (!PETSC_CALL(host, MatSetSizes, a, block_size, block_size, block_size, block_size) &&
        !PETSC_CALL(host, MatSetType, a, sequential_types[format]) &&
        petsc_format_of(host, a, sequential_types) == format &&
        !preallocate(host, a, format, block_size))
        return a;
    PETSC_CALL(host, MatDestroy, &a);
    return NULL;
}

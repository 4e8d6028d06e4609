#include "shim/petsc_host.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#define LIBRARY "PETSc"

static struct petsc_host host;

static size_t zero_bytes(const char *bytes, size_t length) {
    size_t count = 0;
    while (count < length && bytes[count] == 0) count++;
    return count;
}

/* No function says what a scalar is. Zeroing a vector of one shows its size, and its norm a real's.
 */
static const char *probe_scalars(petsc_object sequential) {
    _Alignas(64) char scalar[64], norm[64];
    uintptr_t comm = 0;
    petsc_object v = NULL;
    memset(scalar, 1, sizeof scalar);
    memset(norm, 1, sizeof norm);
    if (PETSC_CALL(PetscObjectGetComm, sequential, &comm) ||
        PETSC_CALL(VecCreateSeqWithArray, comm, 1, 1, scalar, &v))
        return "PETSc's scalar type cannot be found";
    bool probed =
        !PETSC_CALL(VecZeroEntries, v) && !PETSC_CALL(VecNorm, v, PETSC_NORM_INFINITY, norm);
    size_t size = zero_bytes(scalar, sizeof scalar);
    PETSC_CALL(VecDestroy, &v);
    host.value_type = size == sizeof(float) ? LARTUNE_F32 : LARTUNE_F64;
    if (probed && size > zero_bytes(norm, sizeof norm)) return "this PETSc has complex scalars";
    return probed && size == value_size(host.value_type)
               ? NULL
               : "this PETSc's scalars are neither floats nor doubles";
}

static const char *probe(petsc_object sequential) {
    int64_t major = 0, minor = 0;
    size_t index_width = 0;
    if (PETSC_CALL(PetscGetVersionNumber, &major, &minor, NULL, NULL) || major != 3 ||
        minor < OLDEST_PETSC || minor > NEWEST_PETSC ||
        PETSC_CALL(PetscDataTypeGetSize, PETSC_TYPE_INT, &index_width))
        return "this version of PETSc is not one of 3.18 to 3.26";
    host.has_new_containers = HOST_FIND(void, "libpetsc", PetscContainerSetCtxDestroy) != NULL;
    host.index_type = index_width == sizeof(int64_t) ? LARTUNE_I64 : LARTUNE_I32;
    return probe_scalars(sequential);
}

const struct petsc_host *petsc_host(petsc_object sequential) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static _Atomic bool probed;
    if (probed) return &host;
    pthread_mutex_lock(&lock);
    if (!probed) host.obstacle = probe(sequential);
    probed = true;
    pthread_mutex_unlock(&lock);
    return &host;
}

static uintptr_t code_start, code_length;

static int find_segment(struct dl_phdr_info *info, size_t size, void *address) {
    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr,
                  length = info->dlpi_phdr[i].p_memsz;
        if (info->dlpi_phdr[i].p_type != PT_LOAD || (uintptr_t)address - start >= length) continue;
        code_start = start;
        code_length = length;
        return 1;
    }
    return 0;
}

static void find_code(void) {
    dl_iterate_phdr(find_segment, HOST_FIND(void, "libpetsc", MatMult));
}

bool petsc_owns_code(const void *address) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_code);
    return (uintptr_t)address - code_start < code_length;
}

/* A program that names a variable has its own copy, which the library uses too. */
static double *find_counter(const char *name) {
    void *_Atomic own = dlsym(RTLD_DEFAULT, name);
    return host_symbol(&own, "libpetsc", name);
}

/* PetscLogFlops is inline. Since 3.19 each thread also has a count. */
void petsc_log_flops(double flops) {
    static _Thread_local double *counters[2];
    static _Thread_local bool found;
    if (!found) {
        counters[0] = find_counter("petsc_TotalFlops");
        counters[1] = find_counter("petsc_TotalFlops_th");
        found = true;
    }
    for (int i = 0; i < 2; i++)
        if (counters[i]) *counters[i] += flops;
}

static int retire(void *container) {
    tracked_retire(container);
    return 0;
}

static int retire_by_reference(void **container) {
    return retire(*container);
}

/* PETSc moves a matrix's data between headers. What is composed with it moves too, or is destroyed,
 * so a container's address serves as the handle. */
static struct tracked *find_or_compose(petsc_object block) {
    petsc_object container = NULL;
    uintptr_t comm = 0;
    if (PETSC_CALL(PetscObjectQuery, block, "lartune", &container)) return NULL;
    if (container) return tracked_find(container);
    if (PETSC_CALL(PetscObjectGetComm, block, &comm) ||
        PETSC_CALL(PetscContainerCreate, comm, &container))
        return NULL;
    bool failed = PETSC_CALL(PetscContainerSetPointer, container, container) ||
                  (host.has_new_containers
                       ? PETSC_CALL(PetscContainerSetCtxDestroy, container, retire_by_reference)
                       : PETSC_CALL(PetscContainerSetUserDestroy, container, retire)) ||
                  PETSC_CALL(PetscObjectCompose, block, "lartune", container);
    struct tracked *entry = failed ? NULL : tracked_get(container, LIBRARY);
    PETSC_CALL(PetscContainerDestroy, &container);
    return entry;
}

struct tracked *petsc_entry(petsc_object block) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (petsc_host(block)->obstacle) return tracked_get(&host, LIBRARY);
    pthread_mutex_lock(&lock);
    struct tracked *entry = find_or_compose(block);
    pthread_mutex_unlock(&lock);
    return entry;
}

int petsc_blocks(petsc_object a, petsc_object blocks[2]) {
    const char *type = NULL;
    blocks[0] = a;
    if (!a || PETSC_CALL(MatGetType, a, &type) || !type) return 0;
    if (strcmp(type, "seqaij") == 0) return 1;
    if (strcmp(type, "mpiaij") != 0 ||
        PETSC_CALL(MatMPIAIJGetSeqAIJ, a, &blocks[0], &blocks[1], NULL))
        return 0;
    return blocks[0] && blocks[1] ? 2 : 0;
}

#include "shim/petsc/internals.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* How far each search goes, in words. */
enum { MATRIX_WORDS = 1024, HEADER_WORDS = 64, PARALLEL_WORDS = 16, INODE_WORDS = 25 };

bool is_mapped(const void *array, int64_t count, size_t size) {
    uintptr_t first = (uintptr_t)array, page = first & -(uintptr_t)getpagesize(), end = 0;
    if (count == 0) return true;
    if (!array || count < 0 || first % sizeof(int32_t) ||
        __builtin_mul_overflow(count, size, &end) || __builtin_add_overflow(end, first, &end))
        return false;
    int callers_error = errno;
    bool mapped = msync((void *)page, end - page, MS_ASYNC) == 0;
    errno = callers_error;
    return mapped;
}

/* The place of the first word that is `wanted`, from `first` on, or -1. */
static int find_word(void *const *words, int first, int end, const void *wanted) {
    for (int i = first; wanted && i < end && is_mapped(words + i, 1, sizeof *words); i++)
        if (words[i] == wanted) return i;
    return -1;
}

/* The one byte that the option changes. */
static int find_inode_option(const struct petsc_host *host, petsc_object a, void *const *data,
                             int values) {
    const char *bytes = (const char *)(data + values);
    char before[INODE_WORDS * sizeof *data];
    int place = 0, changes = 0;
    if (!is_mapped(bytes, 1, sizeof before) || PETSC_CALL(host, MatSetOption, a, MAT_USE_INODES, 0))
        return 0;
    memcpy(before, bytes, sizeof before);
    if (PETSC_CALL(host, MatSetOption, a, MAT_USE_INODES, 1)) return 0;
    for (int i = 0; i < (int)sizeof before; i++)
        if (bytes[i] != before[i]) {
            place = values * (int)sizeof *data + i;
            changes++;
        }
    return changes == 1 ? place : 0;
}

/* A matrix has its two layouts and then its data. The data has the offsets, indices and pivots
 * together, and later the values, a work vector and the two orderings. */
static struct petsc_places find_places(const struct petsc_host *host, petsc_object a) {
    petsc_csr_getter *get_csr =
        LIBRARY_FIND(host->library, petsc_csr_getter, MatSeqAIJGetCSRAndMemType);
    const int *index_set_class = library_variable(host->library, "IS_CLASSID");
    const void *offsets = NULL, *indices = NULL, *values = NULL;
    void *rows = NULL, *cols = NULL, *const *words = a;
    struct petsc_places places = {0};
    if (!get_csr || !index_set_class || get_csr(a, &offsets, &indices, &values, &(int){0}) ||
        PETSC_CALL(host, MatGetLayouts, a, &rows, &cols))
        return places;
    int layouts = find_word(words, 0, MATRIX_WORDS, rows);
    if (layouts < 0 || !is_mapped(words + layouts, 3, sizeof *words) || words[layouts + 1] != cols)
        return places;
    void *const *data = words[layouts + 2];
    places.offsets = find_word(data, 0, HEADER_WORDS, offsets);
    if (places.offsets < 0) return places;
    places.values = find_word(data, places.offsets + 3, HEADER_WORDS, values);
    if (places.values < 0 || data[places.offsets + 1] != indices) return places;
    places.data = layouts + 2;
    places.uses_inodes = find_inode_option(host, a, data, places.values);
    places.index_set_class = index_set_class;
    return places;
}

/* The private data of any matrix, or NULL. */
static void *const *data_of(struct petsc_host *host, petsc_object a, petsc_object sequential) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!host->has_sought_places) {
        pthread_mutex_lock(&lock);
        petsc_object fresh =
            host->has_sought_places ? NULL : petsc_new_matrix(host, sequential, FORMAT_AIJ, 1);
        if (fresh) {
            host->places = find_places(host, fresh);
            PETSC_CALL(host, MatDestroy, &fresh);
        }
        host->has_sought_places = true;
        pthread_mutex_unlock(&lock);
    }
    return host->places.data ? ((void *const *)a)[host->places.data] : NULL;
}

bool petsc_private_arrays(struct petsc_host *host, petsc_object block,
                          struct petsc_arrays *arrays) {
    void *const *data = data_of(host, block, block);
    if (!data) return false;
    void *const *structure = data + host->places.offsets, *const *rest = data + host->places.values;
    *arrays =
        (struct petsc_arrays){structure[0], structure[1], structure[2], rest[0], rest[2], rest[3]};
    return true;
}

bool petsc_inode_option(struct petsc_host *host, petsc_object block, bool *is_set) {
    const char *data = (const char *)data_of(host, block, block);
    if (!data || !host->places.uses_inodes) return false;
    *is_set = data[host->places.uses_inodes];
    return true;
}

/* The two blocks are neighbours. The data is far longer than the search. */
petsc_object petsc_second_block(struct petsc_host *host, petsc_object a, petsc_object diagonal) {
    void *const *data = data_of(host, a, diagonal);
    for (int i = 0; data && i < PARALLEL_WORDS; i++)
        if (data[i] == diagonal) return data[i + 1];
    return NULL;
}

bool petsc_is_index_set(const struct petsc_host *host, petsc_object object) {
    int id = 0;
    return is_mapped(object, HEADER_WORDS, sizeof object) &&
           !PETSC_CALL(host, PetscObjectGetClassId, object, &id) &&
           id == *host->places.index_set_class;
}

/* Preloaded, this refuses every aligned allocation of over 64 KiB, which is how lartune takes
 * memory. */
#include <errno.h>
#include <malloc.h>

__attribute__((visibility("default"))) int posix_memalign(void **memory, size_t alignment,
                                                          size_t size) {
    *memory = size > 1 << 16 ? NULL : memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

/* What crosses between lartune and its CUDA plugins: plain structs, status codes and opaque
 * streams. Unless a function says that it queues its work, the work is done when it returns. */
#pragma once

#include "gpu/layouts.h"
#include "matrix/csr.h"

/* Raise it with any change to this file or to gpu/layouts.h. */
enum { GPU_PLUGIN_VERSION = 5 };

/* Each plugin's one export. It returns the plugin's table, or NULL for another version. */
#define GPU_PLUGIN_ENTRY "lartune_plugin_table"
typedef const void *gpu_plugin_entry(int version);

enum gpu_status { GPU_OK, GPU_NO_DRIVER, GPU_NO_DEVICE, GPU_OUT_OF_MEMORY, GPU_FAILED };

struct gpu_result {
    enum gpu_status status;
    const char *cause; /* static text */
};

struct gpu_properties {
    char name[128];
    int multiprocessors;
    int64_t l1_bytes, l2_bytes, memory_bytes, bytes_per_second;
};

/* y = alpha A x + beta y, with x and y on the device. */
struct gpu_operands {
    double alpha, beta;
    const void *device_alpha, *device_beta; /* each, unless NULL, is read in place of its scalar */
    const void *x;
    void *y;
    int64_t columns, x_stride, y_stride; /* for SpMM */
    lartune_value_type type;
    void *stream;
    bool only_load; /* run nothing: CUDA loads code at first use, which may synchronise */
};

/* Queues its work, and allocates nothing. */
typedef struct gpu_result gpu_multiply(const void *layout, const struct gpu_operands *operands);

enum { GPU_SAMPLED_ARRAYS = 3, GPU_SAMPLES = 16 };

struct gpu_array {
    const void *start;
    int64_t count;
    size_t element_bytes; /* 4 or 8 */
};

struct gpu_turn;

/* liblartune_cuda.so */
struct gpu_plugin {
    struct gpu_result (*current_device)(int *device);
    struct gpu_result (*describe)(struct gpu_properties *properties);
    struct gpu_result (*allocate)(size_t bytes, void **memory);
    void (*release)(void *memory);
    /* Either end may be on the host or the device. */
    struct gpu_result (*copy)(void *to, const void *from, size_t bytes, void *stream);
    struct gpu_result (*reaches)(const void *memory, bool *from_device);
    /* Copies GPU_SAMPLES evenly spread elements of each array to the host, as 64 bits each, through
     * as much scratch space on the device. */
    struct gpu_result (*sample)(const struct gpu_array *arrays, uint64_t *scratch, void *sample,
                                void *stream);
    /* Sets *own if a build must not use the caller's stream, to one that is behind it. */
    struct gpu_result (*build_stream_open)(void *callers, void **own);
    void (*build_stream_close)(void *own);

    struct gpu_result (*event_create)(bool timed, void **event);
    /* Waits for the event first. */
    void (*event_destroy)(void *event);
    /* It queues its work. */
    struct gpu_result (*event_record)(void *event, void *stream);
    struct gpu_result (*event_seconds)(void *start, void *end, double *seconds);

    /* Work that is queued between begin and end runs after all earlier such work, on any stream.
     * Create may set *turn even if it fails. Destroy waits for the work. */
    struct gpu_result (*turn_create)(struct gpu_turn **turn);
    void (*turn_destroy)(struct gpu_turn *turn);
    struct gpu_result (*turn_begin)(struct gpu_turn *turn, void *stream);
    struct gpu_result (*turn_end)(struct gpu_turn *turn, void *stream);

    /* Fills the arrays of `permuted` with P A P^T. Every array is on the device. */
    struct gpu_result (*permute)(const struct csr *a, const int32_t *old_index,
                                 const int32_t *new_index, const struct csr *permuted,
                                 void *stream);
    /* Each fills its layout's descriptors from a's offsets. */
    struct gpu_result (*describe_merbit)(const struct csr *a, const struct merbit_layout *layout,
                                         void *stream);
    struct gpu_result (*describe_coo)(const struct csr *a, const struct coo_layout *layout,
                                      void *stream);
    gpu_multiply *gather, *csr, *merbit, *coo, *sliced, *hybrid, *dia, *bcsr, *tiled, *spmm;
    gpu_multiply *solve_levels, *solve_syncfree; /* x is the right-hand side, and may be y */
};

/* liblartune_cusparse.so */
struct gpu_library {
    /* Sets *state even if it fails, to something that destroy takes. Adds to *bytes. */
    struct gpu_result (*create)(const struct library_layout *layout, void *stream, void **state,
                                size_t *bytes);
    void (*destroy)(void *state);
    gpu_multiply *multiply; /* on the state */
    /* For timing: cuSPARSE's own call and nothing else, with alpha = 1 and beta = 0. The vectors
     * and the stream are those of the latest multiply, whose scalars must have been the host's. */
    struct gpu_result (*repeat)(const void *state, int calls);
};

/* liblartune_cuda_analysis.so. Every array is the host's. */
struct gpu_analysis {
    /* Adds sampled reuse distances to counts (edge_count + 1), in bins as features/rd/reuse.h. */
    struct gpu_result (*reuse)(const struct csr *a, int line_shift, const int64_t *edges,
                               int edge_count, int64_t *counts);
    /* The 2-D real FFT: height x (width / 2 + 1) complex numbers, as FFTW lays them out. */
    struct gpu_result (*transform)(const double *pixels, int height, int width, double *spectrum);

    /* pGOrder's first phase. Sets *state even if it fails, to something that batching_end takes. */
    struct gpu_result (*batching_start)(const struct csr *out, const struct csr *in, int32_t hub,
                                        void **state);
    /* Scores the unplaced rows against order[first..*placed).
     * Appends up to `limit` that score, best first and then by index. */
    struct gpu_result (*batching_round)(void *state, int32_t *order, int32_t first, int32_t *placed,
                                        int32_t limit);
    void (*batching_end)(void *state);
};

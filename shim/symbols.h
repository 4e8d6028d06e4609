/* Finds, at first use, the functions that the shim forwards to and those of lartune's libraries. */
#pragma once

#include <stdbool.h>

#include "lartune.h"
#include "record/recorder.h"

#define SHIM_EXPORT __attribute__((visibility("default")))

/* The host library's own definition of a name, kept in *cache. `library` is the start of that
 * library's file name. NULL if it is not loaded. */
void *host_symbol(void *_Atomic *cache, const char *library, const char *name);

#define SPELLED(name) #name
#define HOST_FIND(type, library, name)                                                             \
    __extension__({                                                                                \
        static void *_Atomic cache;                                                                \
        (type *)host_symbol(&cache, library, SPELLED(name));                                       \
    })
/* Calls the host's function of a declared name, or gives `missing`. */
#define HOST_CALL(library, missing, name, ...)                                                     \
    __extension__({                                                                                \
        __typeof__(name) *function = HOST_FIND(__typeof__(name), library, name);                   \
        function ? function(__VA_ARGS__) : (missing);                                              \
    })

struct runtime {
    __typeof__(lartune_plan_create) *plan_create;
    __typeof__(lartune_plan_update) *plan_update;
    __typeof__(lartune_plan_destroy) *plan_destroy;
    __typeof__(lartune_plan_description) *plan_description;
    __typeof__(lartune_spmv_f64) *spmv_f64;
    __typeof__(lartune_spmv_f32) *spmv_f32;
    __typeof__(lartune_spmv_stream_f64) *spmv_stream_f64;
    __typeof__(lartune_spmv_stream_f32) *spmv_stream_f32;
    __typeof__(lartune_spmm_f64) *spmm_f64;
    __typeof__(lartune_spmm_f32) *spmm_f32;
    __typeof__(lartune_spmm_stream_f64) *spmm_stream_f64;
    __typeof__(lartune_spmm_stream_f32) *spmm_stream_f32;
    __typeof__(lartune_sptrsv_f64) *sptrsv_f64;
    __typeof__(lartune_sptrsv_f32) *sptrsv_f32;
    __typeof__(lartune_sptrsv_stream_f64) *sptrsv_stream_f64;
    __typeof__(lartune_sptrsv_stream_f32) *sptrsv_stream_f32;
    __typeof__(lartune_last_error) *last_error;
};

/* Each is from the shim's own folder, or NULL if it cannot be opened. */
const struct runtime *runtime_open(void);
const struct recorder *recorder_open(void);

/* Finds, at first use, the functions that the shim forwards to and those of liblartune. */
#pragma once

#include <stdbool.h>

#include "lartune.h"

#define SHIM_EXPORT __attribute__((visibility("default")))

/* The host library's own definition of a name, kept in *cache. `library` is the start of that
 * library's file name. NULL if it is not loaded. */
void *host_symbol(void *_Atomic *cache, const char *library, const char *name);

struct runtime {
    __typeof__(lartune_plan_create) *plan_create;
    __typeof__(lartune_plan_destroy) *plan_destroy;
    __typeof__(lartune_plan_description) *plan_description;
    __typeof__(lartune_spmv_f64) *spmv_f64;
    __typeof__(lartune_last_error) *last_error;
};

#define RUNTIME_MISSING "liblartune.so cannot be opened from the shim's folder"

/* liblartune.so from the shim's own folder, or NULL if it cannot be opened. */
const struct runtime *runtime_open(void);

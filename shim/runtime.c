#include "shim/runtime.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const struct shim_support *_Atomic runtime;
static const struct recorder *recorder;

/* Opened this late, a library binds to the OpenMP runtime that the host has already loaded. */
static void *table_beside_shim(const char *name, const char *table) {
    char path[PATH_MAX];
    Dl_info shim;
    if (!dladdr(&recorder, &shim)) return NULL;
    int folder_length = (int)(basename(shim.dli_fname) - shim.dli_fname);
    snprintf(path, sizeof path, "%.*s%s", folder_length, shim.dli_fname, name);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return library ? dlsym(library, table) : NULL;
}

static void load_runtime(void) {
    runtime = table_beside_shim("liblartune.so.0", "lartune_shim_support_4");
}

const struct shim_support *runtime_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_runtime);
    return runtime;
}

bool runtime_is_open(void) {
    return runtime != NULL;
}

static void load_recorder(void) {
    recorder = table_beside_shim("liblartune_record.so", "lartune_recorder_5");
}

const struct recorder *recorder_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_recorder);
    return recorder;
}

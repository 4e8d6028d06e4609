/* What each oneMKL call means for a plan, whatever name it came under. */
#pragma once

#include "shim/call.h"
#include "shim/mkl/abi.h"

/* A product, a solve or a sweep, as a call or a hint gives it. */
struct mkl_product {
    enum operation_id kind;
    int operation; /* oneMKL's word for whether to transpose */
    struct mkl_descriptor descriptor;
    int layout;                      /* this and the rest are for SpMM */
    const void *columns, *ldx, *ldy; /* MKL_INTs; a hint has only the first */
    bool wide;                       /* they are MKL_INT64s */
};

/* Follows a call that succeeded. `wide` is for the _64 names. */
void mkl_created(struct library *library, mkl_handle handle, lartune_value_type type, bool wide);
/* These two take oneMKL's status for the hint, and return it. */
int mkl_hinted(int status, mkl_handle handle, struct mkl_product product);
int mkl_memory_hinted(int status, mkl_handle handle, int policy);

void mkl_values_edited(mkl_handle handle);
void mkl_ordered(mkl_handle handle);
void mkl_exported(mkl_handle handle);

/* The first gives what to pass to the second. */
const void *mkl_before_optimizing(mkl_handle handle);
int mkl_after_optimizing(int status, mkl_handle handle, const void *values_before);

/* As call_tuned. If `dot` is not NULL, it receives the dot product of x and the new y. */
bool mkl_tuned(struct call *call, mkl_handle handle, lartune_value_type type,
               struct mkl_product product, void *dot);

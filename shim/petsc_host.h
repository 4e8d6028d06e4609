/* What kind of PETSc the program has, and the shim's entry for each of its SeqAIJ matrices. */
#pragma once

#include "shim/petsc_abi.h"
#include "shim/tracked.h"

struct petsc_host {
    const char *obstacle; /* if set, lartune cannot serve this PETSc */
    bool has_new_containers;
    lartune_index_type index_type;
    lartune_value_type value_type;
};

/* The first call looks, with the help of any sequential matrix. */
const struct petsc_host *petsc_host(petsc_object sequential);
bool petsc_owns_code(const void *address);
void petsc_log_flops(double flops);

/* A SeqAIJ matrix's entry, made if need be. With an obstacle, one entry stands for all. */
struct tracked *petsc_entry(petsc_object block);
/* Fills an AIJ matrix's one or two SeqAIJ blocks, and returns how many; 0 for another type. */
int petsc_blocks(petsc_object a, petsc_object blocks[2]);

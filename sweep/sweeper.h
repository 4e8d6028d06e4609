/* What the sweep kernels share: the sides of a splitting, the vectors' ordering, and the passes
 * that make up a solve or a relaxation. They run on one thread. */
#pragma once

#include "kernel/product.h"
#include "sweep/pass.h"

struct sweeper {
    struct laid_side sides[SIDES]; /* with no loop, if the problem lacks that side */
    size_t vector_bytes;
    void *sums;  /* for a relaxation */
    void *b, *x; /* scratch in the plan's order, if it has one */
    struct shuffle to_plan, from_plan;
};

bool side_lay_out(const struct side_format *format, const struct side_job *job,
                  struct laid_side *laid);
/* A kernel's build, for one whose `format` is a struct side_format. */
void *sweeper_build(const struct csr *a, struct sweep_form form, const struct kernel_setup *setup,
                    struct pool *pool);
/* The ordering must leave every entry on its own side of the diagonal. */
product_builder sweeper_product_build;

/* Solves with each side that there is, the lower first. */
void sweeper_solve(const void *state, const struct operands *operands);
void sweeper_relax(const void *state, const struct operands *operands);

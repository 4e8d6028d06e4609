/* One intercepted product. An adapter calls call_tuned, and if that declines, the host's own
 * function and then call_forwarded. */
#pragma once

#include "shim/tracked.h"

struct call {
    struct tracked *entry; /* NULL if there was no memory for one */
    double alpha, beta;
    const void *x;
    void *y;
    int64_t ldx, ldy; /* if the claim's form has columns */
    /* If not NULL, it is run just before a tuned product. It may set the operands, or decline. */
    const char *(*finish_operands)(struct call *call);
    struct use *use;
    double start;
};

/* False leaves every input as it was. */
bool call_tuned(struct call *call, struct claim *claim);
/* Returns the host's status. */
int call_forwarded(const struct call *call, int status);

/* Builds a plan now, where the host has just fixed the values. */
void plan_at_once(struct tracked *entry, struct claim *claim);

/* Whether this thread is within lartune, whose own calls to a library go straight through. */
bool call_is_nested(void);

/* Measures a CPU's rates. */
#pragma once

#include "core/machine.h"

/* For one thread, and for as many as OpenMP gives. It takes a few seconds. If other programs took
 * the cores meanwhile, it prints a note and sets *was_busy. */
bool machine_measure(struct machine *machine, bool *was_busy);

/* Unless it has rates already, or is a GPU. */
static inline bool machine_measure_if_unrated(struct machine *machine) {
    return machine->target != LARTUNE_TARGET_CPU || machine->alone.threads ||
           machine_measure(machine, &(bool){0});
}

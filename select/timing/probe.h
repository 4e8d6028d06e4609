/* Measures a CPU's rates. */
#pragma once

#include "core/machine.h"

/* For one thread, and for as many as OpenMP gives. It takes a few seconds. */
bool machine_measure(struct machine *machine);

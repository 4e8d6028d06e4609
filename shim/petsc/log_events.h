/* Listens to the events of PETSc's profiling log, which come however PETSc binds its calls. Only
 * one copy of PETSc is heard, and only on the thread that first listened. */
#pragma once

#include "shim/petsc/host.h"

/* `object` is the event's first, or NULL. Events that began earlier may end, and an error leaves
 * events unended. */
typedef void log_listener(const struct petsc_host *host, int event, petsc_object object,
                          bool begins);

/* Starts, unless it is listening already or cannot. Nothing is collective. */
void log_events_listen(struct petsc_host *host, log_listener *wanted);

/* Until 3.19 PETSc has one pair of callbacks, so the shim's pass each event on to those that they
 * replaced. From 3.20 it has several handlers, and the shim adds one. */
#include "shim/petsc/log_events.h"

#include <stdatomic.h>

enum { FIRST_WITH_HANDLERS = 20 };

typedef int log_callback(int event, int unused, petsc_object o1, petsc_object o2, petsc_object o3,
                         petsc_object o4);
int PetscLogPushCurrentEvent_Internal(int event);
int PetscLogHandlerCreateLegacy(uintptr_t comm, log_callback *begin, log_callback *end,
                                void *on_create, void *on_destroy, petsc_object *handler);
int PetscLogHandlerStart(petsc_object handler);
int PetscLogHandlerStop(petsc_object handler);
int PetscLogHandlerDestroy(petsc_object *handler);

static struct petsc_host *_Atomic heard;
static _Thread_local bool is_listening_thread;
static log_listener *listener;
static bool is_started; /* until PetscFinalize */
static petsc_object handler;

static struct {
    log_callback **begin, **end; /* PETSc's variables */
    log_callback *earlier_begin, *earlier_end;
    int open_events;
    _Atomic bool has_met_threads;
} pair;

static int on_begin(int event, int unused, petsc_object o1, petsc_object o2, petsc_object o3,
                    petsc_object o4);

static bool holds_pair(void) {
    return pair.begin && *pair.begin == on_begin;
}

static void give_pair_back(void) {
    if (!holds_pair()) return;
    *pair.begin = pair.earlier_begin;
    *pair.end = pair.earlier_end;
}

/* While there are callbacks PETSc keeps a stack of events, which threads would corrupt. */
static bool hears_this_thread(void) {
    if (!is_listening_thread && !atomic_exchange(&pair.has_met_threads, true)) give_pair_back();
    return is_listening_thread;
}

/* The earlier callback may itself pass events on to the shim's. */
static int pass_on(log_callback *earlier, int event, int unused, petsc_object const o[4],
                   bool begins) {
    static _Thread_local bool is_within;
    if (is_within) return 0;
    if (hears_this_thread()) {
        listener(heard, event, o[0], begins);
        /* PETSc will pop its stack, and fail if the event began before there were callbacks. */
        if (begins || pair.open_events > 0)
            pair.open_events += begins ? 1 : -1;
        else if (pair.begin && !earlier)
            PETSC_CALL(heard, PetscLogPushCurrentEvent_Internal, event);
    }
    is_within = true;
    int status = earlier ? earlier(event, unused, o[0], o[1], o[2], o[3]) : 0;
    is_within = false;
    return status;
}

static int on_begin(int event, int unused, petsc_object o1, petsc_object o2, petsc_object o3,
                    petsc_object o4) {
    return pass_on(pair.earlier_begin, event, unused, (petsc_object[]){o1, o2, o3, o4}, true);
}

static int on_end(int event, int unused, petsc_object o1, petsc_object o2, petsc_object o3,
                  petsc_object o4) {
    return pass_on(pair.earlier_end, event, unused, (petsc_object[]){o1, o2, o3, o4}, false);
}

/* With -log_sync, callbacks bring barriers, and the ranks do not all start them at once. */
static void take_pair(const struct library *library) {
    if (holds_pair() || pair.has_met_threads) return;
    const char *has_barriers = library_variable(library, "PetscLogSyncOn");
    log_callback **begin = library_variable(library, "PetscLogPLB"),
                 **end = library_variable(library, "PetscLogPLE");
    if (!begin || !end || !has_barriers || (*has_barriers && !*begin)) return;
    pair.begin = begin;
    pair.end = end;
    pair.earlier_begin = *begin;
    pair.earlier_end = *end;
    pair.open_events = 0;
    *end = on_end;
    *begin = on_begin;
}

/* MPI_COMM_SELF in Open MPI, in MPICH and its kin, or in PETSc's stand-in for MPI; or 0. An object
 * on any other communicator would take a message tag that the other ranks do not. */
static uintptr_t own_communicator(const struct library *library) {
    enum { MPICH_SELF = 0x44000001, UNIPROCESSOR_SELF = 1 };
    if (symbol_find(library->handle, "Petsc_MPI_Comm_dup")) return UNIPROCESSOR_SELF;
    if (symbol_find(library->handle, "MPIR_Dup_fn")) return MPICH_SELF;
    return (uintptr_t)library_variable(library, "ompi_mpi_comm_self");
}

static void add_handler(const struct petsc_host *host) {
    uintptr_t comm = own_communicator(host->library);
    if (comm && !PETSC_CALL(host, PetscLogHandlerCreateLegacy, comm, on_begin, on_end, NULL, NULL,
                            &handler))
        PETSC_CALL(host, PetscLogHandlerStart, handler);
}

/* The program may initialize PETSc again. */
static int stop(void) {
    is_started = false;
    give_pair_back();
    if (!handler) return 0;
    PETSC_CALL(heard, PetscLogHandlerStop, handler);
    return PETSC_CALL(heard, PetscLogHandlerDestroy, &handler);
}

void log_events_listen(struct petsc_host *host, log_listener *wanted) {
    if (!host->minor_version) return;
    if (atomic_compare_exchange_strong(&heard, &(struct petsc_host *){NULL}, host))
        is_listening_thread = true;
    if (heard != host || !is_listening_thread) return;
    listener = wanted;
    if (!is_started && PETSC_CALL(host, PetscRegisterFinalize, stop)) return;
    if (host->minor_version < FIRST_WITH_HANDLERS)
        take_pair(host->library); /* again, if the program has since begun its own log */
    else if (!is_started)
        add_handler(host);
    is_started = true;
}

/* A program that is told of an active log may not begin its own, and then fail to view it. So the
 * shim stands aside for the question. Fortran's stub has a second argument, for the status. */
static int ask_if_active(struct route route, void *answer, void *status) {
    if (!route.function) return PETSC_ERROR_UNSUPPORTED;
    bool is_heard = is_listening_thread && is_started && heard->library == route.library;
    bool held_pair = is_heard && holds_pair();
    if (held_pair) give_pair_back();
    if (is_heard && handler) PETSC_CALL(heard, PetscLogHandlerStop, handler);
    int result = ((int (*)(void *, void *))route.function)(answer, status);
    if (is_heard && handler) PETSC_CALL(heard, PetscLogHandlerStart, handler);
    if (held_pair) take_pair(heard->library);
    return result;
}

SHIM_EXPORT int PetscLogIsActive(void *answer) {
    return ask_if_active(ROUTE(&petsc_kind, PetscLogIsActive, NULL), answer, NULL);
}

SHIM_EXPORT int petsclogisactive_(void *answer, void *status) {
    return ask_if_active(ROUTE(&petsc_kind, petsclogisactive_, NULL), answer, status);
}

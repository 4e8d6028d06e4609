/* Each of these events is a span of time. A span's own time is what is left after the spans within
 * it, and after the calls that the shim has counted, so nothing is counted twice. */
#include "shim/petsc/untaken.h"

#include <string.h>

#include "core/clock.h"
#include "core/numeric.h"
#include "shim/petsc/log_events.h"
#include "shim/settings.h"

int PetscObjectGetClassName(petsc_object object, const char **name);
int PetscObjectGetType(petsc_object object, const char **type);
int PCFactorGetMatSolverType(petsc_object pc, const char **package);

enum { MAX_DEPTH = 64 };
enum span_kind { SPAN_MATRIX, SPAN_PRECONDITIONER, SPAN_SET_UP };

static struct timed_event {
    const char *variable, *noun;
    enum span_kind kind;
    const int *id; /* 0 until the event's package is initialized */
} events[] = {
    {.variable = "MAT_Mult", "products", SPAN_MATRIX},
    {.variable = "MAT_MultAdd", "products", SPAN_MATRIX},
    {.variable = "MAT_MultTranspose", "transposed products", SPAN_MATRIX},
    {.variable = "MAT_MultTransposeAdd", "transposed products", SPAN_MATRIX},
    {.variable = "MAT_Solve", "solves", SPAN_MATRIX},
    {.variable = "MAT_SolveAdd", "solves", SPAN_MATRIX},
    {.variable = "MAT_SolveTranspose", "transposed solves", SPAN_MATRIX},
    {.variable = "MAT_SolveTransposeAdd", "transposed solves", SPAN_MATRIX},
    {.variable = "MAT_ForwardSolve", "half solves", SPAN_MATRIX},
    {.variable = "MAT_BackwardSolve", "half solves", SPAN_MATRIX},
    {.variable = "MAT_MatSolve", "solves of many vectors", SPAN_MATRIX},
    {.variable = "MAT_SOR", "sweeps", SPAN_MATRIX},
    {.variable = "PC_Apply", "preconditioner", SPAN_PRECONDITIONER},
    {.variable = "PC_ApplySymmetricLeft", "preconditioner", SPAN_PRECONDITIONER},
    {.variable = "PC_ApplySymmetricRight", "preconditioner", SPAN_PRECONDITIONER},
    {.variable = "PC_SetUp", "set-up", SPAN_SET_UP},
};

/* In nanoseconds. The last two are sums over the spans directly within it. */
static struct span {
    const struct timed_event *event;
    petsc_object object;
    int64_t start, counted_at_start;
    int64_t inner, inner_counted;
} spans[MAX_DEPTH];
static int depth;

/* The object's type, or an external package that factors for it. NULL if it is of another class, as
 * when PETSc has been initialized again and the events have new numbers. */
static const char *name_of(const struct petsc_host *host, const struct span *span) {
    const char *class = NULL, *type = NULL, *package = NULL;
    if (PETSC_CALL(host, PetscObjectGetClassName, span->object, &class) || !class ||
        strcmp(class, span->event->kind == SPAN_MATRIX ? "Mat" : "PC") != 0 ||
        PETSC_CALL(host, PetscObjectGetType, span->object, &type))
        return NULL;
    if (span->event->kind == SPAN_SET_UP)
        PETSC_CALL(host, PCFactorGetMatSolverType, span->object, &package);
    return package && strcmp(package, "petsc") != 0 ? package : type;
}

/* What is left of a product that lartune saw is communication, and what is left of a preconditioner
 * that works through others is mostly vector operations. Neither is named. */
static bool is_untaken(const struct span *span, const char *name, int64_t own_counted) {
    if (span->event->kind == SPAN_SET_UP || !strcmp(name, "shell") || !strcmp(name, "python"))
        return true;
    return own_counted == 0 && (span->event->kind == SPAN_MATRIX || span->inner == 0);
}

static void end_span(const struct petsc_host *host, const struct span *span) {
    int64_t whole = clock_nanoseconds(CLOCK_MONOTONIC) - span->start,
            counted = thread_counted_nanoseconds() - span->counted_at_start,
            own_counted = counted - span->inner_counted;
    const char *name = name_of(host, span);
    if (name && is_untaken(span, name, own_counted))
        tracked_add_untaken(name, span->event->noun, max64(whole - span->inner - own_counted, 0));
    if (depth == 0) return;
    spans[depth - 1].inner += whole;
    spans[depth - 1].inner_counted += counted;
}

static void on_event(const struct petsc_host *host, int id, petsc_object object, bool begins) {
    const struct timed_event *event = events, *end = events + COUNT_OF(events);
    while (event < end && !(event->id && *event->id == id)) event++;
    if (event == end || id <= 0 || !object) return;
    if (begins && depth < MAX_DEPTH)
        spans[depth++] = (struct span){event, object, clock_nanoseconds(CLOCK_MONOTONIC),
                                       .counted_at_start = thread_counted_nanoseconds()};
    if (begins) return;
    int at = depth - 1;
    while (at >= 0 && (spans[at].event != event || spans[at].object != object)) at--;
    if (at < 0) return;
    for (; depth > at + 1; depth--) { /* spans that an error left open */
        spans[depth - 2].inner += spans[depth - 1].inner;
        spans[depth - 2].inner_counted += spans[depth - 1].inner_counted;
    }
    end_span(host, &spans[--depth]);
}

static void find_events_then_hear(const struct petsc_host *host, int id, petsc_object object,
                                  bool begins) {
    static bool has_looked;
    for (int i = 0; !has_looked && i < COUNT_OF(events); i++)
        events[i].id = library_variable(host->library, events[i].variable);
    has_looked = true;
    on_event(host, id, object, begins);
}

void petsc_watch_untaken(struct petsc_host *host) {
    if (!settings()->record || !report_is_wanted()) return;
    tracked_start();
    log_events_listen(host, find_events_then_hear);
}

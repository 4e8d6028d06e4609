/* The driver's events, on a clock that the tests script. It ticks once at each record, so that a
 * plan's call takes one tick. These variables are read at each use.
 *
 * STANDIN_TICK           the seconds of a tick; 1 by default
 * STANDIN_LIBRARY_TICKS  what the library's own work adds
 * STANDIN_WAIT_TICKS     what each of the host's waits adds
 * STANDIN_NO_EVENTS      if 1, no event can be made
 * STANDIN_NO_TIMES       if 1, none can be read */
#include "device.h"

#include <cstdlib>
#include <memory>
#include <mutex>
#include <simt_queue.h>
#include <vector>

namespace {

enum { INVALID_HANDLE = 400, NOT_READY = 600 };

struct moment {
    bool has_come = false;
    double ticks = 0;
};

struct event {
    std::shared_ptr<moment> latest;
};

std::mutex lock;
double work_ticks = 0;

double variable(const char *name, double otherwise) {
    const char *value = std::getenv(name);
    return value ? std::strtod(value, nullptr) : otherwise;
}

} // namespace

int standin_queue(cudaStream_t stream, void (*work)(const void *arguments), const void *arguments,
                  size_t bytes) {
    const char *start = static_cast<const char *>(arguments);
    double ticks = variable("STANDIN_LIBRARY_TICKS", 0);
    return simt::enqueue(stream, [work, ticks, copy = std::vector<char>(start, start + bytes)] {
        work(copy.data());
        std::lock_guard guard(lock);
        work_ticks += ticks;
    });
}

#pragma GCC visibility push(default)
extern "C" {

int cuEventCreate(event **made, unsigned flags) {
    if (flags != cudaEventDefault || variable("STANDIN_NO_EVENTS", 0) == 1) return INVALID_HANDLE;
    *made = new event;
    return 0;
}

int cuEventDestroy_v2(event *e) {
    delete e;
    return 0;
}

int cuEventRecord(event *e, cudaStream_t stream) {
    double waited =
        variable("STANDIN_WAIT_TICKS", 0) * static_cast<double>(simt_count().synchronisations);
    e->latest = std::make_shared<moment>();
    return simt::enqueue(stream, [at = e->latest, waited] {
        std::lock_guard guard(lock);
        *at = {true, ++work_ticks + waited};
    });
}

/* Like a query, it is taken to be forbidden during a capture. */
int cuEventElapsedTime(float *milliseconds, const event *start, const event *end) {
    if (!start->latest || !end->latest || simt::permit_unsafe_call()) return INVALID_HANDLE;
    if (variable("STANDIN_NO_TIMES", 0) == 1) return INVALID_HANDLE;
    std::lock_guard guard(lock);
    if (!start->latest->has_come || !end->latest->has_come) return NOT_READY;
    *milliseconds = static_cast<float>(1e3 * variable("STANDIN_TICK", 1) *
                                       (end->latest->ticks - start->latest->ticks));
    return 0;
}
}
#pragma GCC visibility pop

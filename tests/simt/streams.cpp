/* Streams and events. Nothing runs until something waits for it, and then the streams take one step
 * each in turn, so work that lacks an ordering gets the wrong one. */
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <list>

#include "tests/simt/state.h"

namespace {

/* A point in a stream. */
struct mark {
    bool reached = false;
    std::chrono::steady_clock::time_point when;
};

struct step {
    std::function<void()> work;
    std::shared_ptr<mark> awaits;
};

long launches_to_failure = -1;

} // namespace

struct simt::queue {
    std::deque<step> steps;
    bool blocking = false;
};

struct simt_event {
    std::shared_ptr<mark> latest;
};

namespace {

simt_stream default_stream = {std::make_shared<simt::queue>(), nullptr, false, 1};
unsigned long long last_id = 1;
std::list<simt_stream> streams;
std::list<std::shared_ptr<simt::queue>> queues = {default_stream.queue};

simt_stream &resolve(cudaStream_t stream) {
    if (!stream || stream == cudaStreamLegacy) return default_stream;
    if (!stream->queue) simt::stop("a stream was used after it was destroyed");
    return *stream;
}

std::shared_ptr<mark> add_mark(simt::queue &queue) {
    auto added = std::make_shared<mark>();
    queue.steps.push_back({[added] {
                               *added = {true, std::chrono::steady_clock::now()};
                           },
                           nullptr});
    return added;
}

void follow(simt::queue &later, simt::queue &earlier) {
    if (!earlier.steps.empty()) later.steps.push_back({nullptr, add_mark(earlier)});
}

/* The stream's queue, once it has been put behind those that it implicitly waits for. */
simt::queue &ordered_queue(simt_stream &stream) {
    if (stream.blocking) follow(*stream.queue, *default_stream.queue);
    for (const auto &other : queues)
        if (&stream == &default_stream && other->blocking) follow(*stream.queue, *other);
    return *stream.queue;
}

cudaError_t run_until(const std::shared_ptr<mark> &target) {
    simt::counts.synchronisations++;
    simt::open_memory(true);
    while (target && !target->reached) {
        for (const auto &queue : queues) {
            if (queue->steps.empty()) continue;
            const step &next = queue->steps.front();
            if (next.awaits && !next.awaits->reached) continue;
            if (next.work) next.work();
            queue->steps.pop_front();
        }
    }
    simt::open_memory(false);
    queues.remove_if([](const auto &q) { return q.use_count() == 1 && q->steps.empty(); });
    return cudaSuccess;
}

cudaError_t submit_for_event(cudaStream_t stream, bool is_external, const simt::operation &op) {
    std::lock_guard guard(simt::lock);
    if (resolve(stream).capture && !is_external)
        simt::stop("the harness does not follow an event that joins streams within a capture");
    if (is_external && !resolve(stream).capture) return cudaErrorInvalidValue;
    simt::counts.event_operations++;
    return simt::submit(stream, op);
}

} // namespace

cudaError_t simt::submit(cudaStream_t stream, const operation &op) {
    std::lock_guard guard(lock);
    if (cudaError_t error = permit_use(stream)) return error;
    simt_stream &resolved = resolve(stream);
    if (resolved.capture)
        add_to_capture(*resolved.capture, op);
    else
        op(ordered_queue(resolved));
    return cudaSuccess;
}

cudaError_t simt::enqueue(cudaStream_t stream, std::function<void()> work) {
    return submit(stream, [work = std::move(work)](queue &q) {
        q.steps.push_back({work, nullptr});
    });
}

cudaError_t simt::launch(const cudaLaunchConfig_t &config, void *closure, closure_function *run,
                         closure_function *release) {
    std::shared_ptr<void> owned(closure, release);
    std::lock_guard guard(lock);
    if (config.gridDim.x == 0) return cudaErrorInvalidValue;
    if (fails_now(launches_to_failure)) return cudaErrorLaunchFailure;
    bool backwards = std::getenv("SIMT_BACKWARDS") != nullptr;
    return enqueue(config.stream, [config, backwards, owned, run] {
        run_grid(config.gridDim.x, config.blockDim.x, backwards, owned.get(), run);
    });
}

void simt_fail_launch(long successes) {
    launches_to_failure = successes;
}

/* As with pageable memory in CUDA, a copy that involves the host may wait. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
    if (cudaError_t error = simt::enqueue(stream, [=] { std::memcpy(to, from, bytes); }))
        return error;
    return simt::is_device(to) && simt::is_device(from) ? cudaSuccess
                                                        : cudaStreamSynchronize(stream);
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream) {
    simt::require_device(to, 1);
    return simt::enqueue(stream, [=] { std::memset(to, byte, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    std::lock_guard guard(simt::lock);
    auto unused = std::find_if(streams.begin(), streams.end(),
                               [](const simt_stream &other) { return !other.queue; });
    *stream = unused == streams.end() ? &streams.emplace_back() : &*unused;
    bool blocking = !(flags & cudaStreamNonBlocking);
    queues.push_back(std::make_shared<simt::queue>(simt::queue{{}, blocking}));
    **stream = {queues.back(), nullptr, blocking, ++last_id};
    simt::counts.live_streams++;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    std::lock_guard guard(simt::lock);
    if (&resolve(stream) == &default_stream || stream->capture) return cudaErrorInvalidValue;
    stream->queue = nullptr;
    simt::counts.live_streams--;
    return cudaSuccess;
}

/* CUDA does not say that a captured stream may be asked this, so the harness refuses. */
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id) {
    std::lock_guard guard(simt::lock);
    *id = resolve(stream).id;
    return resolve(stream).capture ? simt::permit_wait(stream) : cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    std::lock_guard guard(simt::lock);
    if (cudaError_t error = simt::permit_wait(stream)) return error;
    return run_until(add_mark(ordered_queue(resolve(stream))));
}

cudaError_t cudaDeviceSynchronize() {
    std::lock_guard guard(simt::lock);
    if (cudaError_t error = simt::permit_device_wait()) return error;
    for (const auto &other : queues)
        if (other != default_stream.queue) follow(*default_stream.queue, *other);
    return run_until(add_mark(*default_stream.queue));
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    std::lock_guard guard(simt::lock);
    if (cudaError_t error = simt::permit_wait(stream)) return error;
    return resolve(stream).queue->steps.empty() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return submit_for_event(stream, flags & cudaEventWaitExternal, [event](simt::queue &queue) {
        queue.steps.push_back({nullptr, event->latest});
    });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = new simt_event;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    return submit_for_event(stream, flags & cudaEventRecordExternal,
                            [event](simt::queue &queue) { event->latest = add_mark(queue); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    std::lock_guard guard(simt::lock);
    if (cudaError_t error = simt::permit_unsafe_call()) return error;
    return run_until(event->latest);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    std::lock_guard guard(simt::lock);
    if (cudaError_t error = simt::permit_unsafe_call()) return error;
    return !event->latest || event->latest->reached ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!start->latest || !end->latest) return cudaErrorInvalidValue;
    if (!start->latest->reached || !end->latest->reached) return cudaErrorNotReady;
    *milliseconds =
        std::chrono::duration<float, std::milli>(end->latest->when - start->latest->when).count();
    return cudaSuccess;
}

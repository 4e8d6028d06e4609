/* Streams and events. Nothing runs until something waits for it, and then the streams take one step
 * each in turn, so work that lacks an ordering gets the wrong one. */
#include <chrono>
#include <cstdlib>
#include <deque>
#include <list>
#include <memory>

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

struct simt_stream {
    std::deque<step> steps;
};

struct simt_event {
    std::shared_ptr<mark> latest;
};

namespace {

/* The first is the default. None waits for another, as with cudaStreamNonBlocking. */
std::list<simt_stream> streams(1);

simt_stream &resolve(cudaStream_t stream) {
    return stream ? *stream : streams.front();
}

std::shared_ptr<mark> add_mark(cudaStream_t stream) {
    auto added = std::make_shared<mark>();
    simt::enqueue(stream, [added] { *added = {true, std::chrono::steady_clock::now()}; });
    return added;
}

cudaError_t run_until(const std::shared_ptr<mark> &target) {
    std::lock_guard guard(simt::lock);
    simt::counts.synchronisations++;
    simt::open_memory(true);
    while (target && !target->reached) {
        for (simt_stream &stream : streams) {
            if (stream.steps.empty()) continue;
            const step &next = stream.steps.front();
            if (next.awaits && !next.awaits->reached) continue;
            if (next.work) next.work();
            stream.steps.pop_front();
        }
    }
    simt::open_memory(false);
    return cudaSuccess;
}

} // namespace

cudaError_t simt::enqueue(cudaStream_t stream, std::function<void()> work) {
    std::lock_guard guard(lock);
    resolve(stream).steps.push_back({std::move(work), nullptr});
    return cudaSuccess;
}

cudaError_t simt::launch(const cudaLaunchConfig_t &config, std::function<void()> thread) {
    std::lock_guard guard(lock);
    if (config.gridDim.x == 0) return cudaErrorInvalidValue;
    if (fails_now(launches_to_failure)) return cudaErrorLaunchFailure;
    bool backwards = std::getenv("SIMT_BACKWARDS") != nullptr;
    return enqueue(config.stream, [config, backwards, thread = std::move(thread)] {
        run_grid(config.gridDim.x, config.blockDim.x, backwards, thread);
    });
}

void simt_fail_launch(long successes) {
    launches_to_failure = successes;
}

/* As with pageable memory in CUDA, a copy that involves the host may wait. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
    simt::enqueue(stream, [=] { std::memcpy(to, from, bytes); });
    return simt::is_device(to) && simt::is_device(from) ? cudaSuccess
                                                        : cudaStreamSynchronize(stream);
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream) {
    simt::require_device(to, 1);
    return simt::enqueue(stream, [=] { std::memset(to, byte, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    std::lock_guard guard(simt::lock);
    *stream = &streams.emplace_back();
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    std::lock_guard guard(simt::lock);
    cudaStreamSynchronize(stream);
    streams.remove_if([stream](const simt_stream &other) { return &other == stream; });
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return run_until(add_mark(stream));
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    std::lock_guard guard(simt::lock);
    return resolve(stream).steps.empty() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) {
    *status = cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    std::lock_guard guard(simt::lock);
    resolve(stream).steps.push_back({nullptr, event->latest});
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = new simt_event;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
    event->latest = add_mark(stream);
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return run_until(event->latest);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!start->latest || !end->latest) return cudaErrorInvalidValue;
    if (!start->latest->reached || !end->latest->reached) return cudaErrorNotReady;
    *milliseconds =
        std::chrono::duration<float, std::milli>(end->latest->when - start->latest->when).count();
    return cudaSuccess;
}

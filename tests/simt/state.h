/* What the harness's memory, streams and captures share. */
#pragma once

#include <memory>
#include <mutex>

#include "simt_queue.h"

namespace simt {
struct queue;
struct capture;
} // namespace simt

/* Work outlives the stream that it was queued on, and a later stream takes the same address. */
struct simt_stream {
    std::shared_ptr<simt::queue> queue; /* none once destroyed */
    std::shared_ptr<simt::capture> capture;
    bool blocking; /* it and the default stream wait for each other */
    unsigned long long id;
};

namespace simt {

/* Over everything: the harness runs one piece of work at a time. */
extern std::recursive_mutex lock;
extern simt_counts counts;

bool is_device(const void *memory);
/* The start and the bytes of the allocation that holds this address of the device. */
std::pair<const void *, size_t> allocation_of(uintptr_t address);
/* Device memory is protected except while queued work runs, so the host cannot read it. */
void open_memory(bool open);

/* What a call does to a stream: at once, or at each launch of the graph that captures it. */
using operation = std::function<void(queue &)>;
cudaError_t submit(cudaStream_t stream, const operation &op);
void add_to_capture(capture &to, const operation &op);

/* CUDA's rules for calls during a capture. A call that breaks one fails, and spoils the capture. */
cudaError_t permit_use(cudaStream_t stream);
cudaError_t permit_wait(cudaStream_t stream);
cudaError_t permit_device_wait();

/* Counts down a failure that a test has asked for. */
inline bool fails_now(long &successes) {
    return successes >= 0 && successes-- == 0;
}

} // namespace simt

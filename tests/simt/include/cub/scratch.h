/* CUB's two-call protocol, for the stand-ins of its algorithms. */
#pragma once

#include "simt_queue.h"

namespace cub {

inline cudaError_t with_scratch(void *scratch, size_t &bytes, size_t needed, cudaStream_t stream,
                                const std::function<void()> &work) {
    if (!scratch) {
        bytes = needed;
        return cudaSuccess;
    }
    if (bytes < needed) return cudaErrorInvalidValue;
    return simt::enqueue(stream, [=] {
        simt::require_device(scratch, 1);
        std::memset(scratch, -1, needed);
        work();
    });
}

} // namespace cub

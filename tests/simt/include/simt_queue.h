/* The harness's streams, for the stand-ins of CUDA's libraries. */
#pragma once

#include <functional>

#include "cuda_runtime.h"

namespace simt {

/* Queues work, which alone may touch device memory. */
[[gnu::visibility("default")]] cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

} // namespace simt

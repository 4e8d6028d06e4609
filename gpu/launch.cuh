/* Launching kernels and checking calls, for every plugin. Device code is written without <<< >>>,
 * so that it also compiles as host C++ for the test harness. */
#pragma once

#include <cuda_runtime.h>

#include "gpu/plugin.h"

#define GPU_EXPORT extern "C" __attribute__((visibility("default")))

constexpr unsigned ALL_LANES = 0xffffffffU;
constexpr gpu_result DONE = {GPU_OK, ""};

inline gpu_result result_of(gpu_result result) {
    return result;
}

inline gpu_result result_of(cudaError_t error) {
    if (error == cudaSuccess) return DONE;
    cudaGetLastError(); /* or CUB would find it again, after the caller has recovered */
    return {error == cudaErrorMemoryAllocation ? GPU_OUT_OF_MEMORY : GPU_FAILED,
            cudaGetErrorString(error)};
}

#define GPU_TRY(...)                                                                               \
    do {                                                                                           \
        gpu_result tried = result_of(__VA_ARGS__);                                                 \
        if (tried.status != GPU_OK) return tried;                                                  \
    } while (0)

inline cudaStream_t stream_of(void *stream) {
    return static_cast<cudaStream_t>(stream);
}

/* Queues whole blocks, so a kernel checks its own index. */
template <class... Parameters, class... Arguments>
gpu_result launch(void (*kernel)(Parameters...), int64_t threads, void *stream,
                  Arguments... arguments) {
    if (threads == 0) return DONE;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(static_cast<unsigned>((threads + GPU_BLOCK - 1) / GPU_BLOCK));
    config.blockDim = dim3(GPU_BLOCK);
    config.stream = stream_of(stream);
    return result_of(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/* Waits even if the queueing failed part way, so that the caller may free what the work uses. */
inline gpu_result finish_stream(void *stream, gpu_result queued = DONE) {
    gpu_result finished = result_of(cudaStreamSynchronize(stream_of(stream)));
    return queued.status == GPU_OK ? finished : queued;
}

inline gpu_result copy_bytes(void *to, const void *from, size_t bytes, void *stream) {
    if (bytes == 0) return DONE;
    GPU_TRY(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(stream)));
    return finish_stream(stream);
}

/* Device memory that is freed with its owner, once the default stream is done with it. */
template <class T> struct device_array {
    T *data = nullptr;

    device_array() = default;
    device_array(const device_array &) = delete;
    device_array &operator=(const device_array &) = delete;
    ~device_array() {
        release();
    }

    void release() {
        if (!data) return;
        finish_stream(nullptr);
        cudaFree(data);
        data = nullptr;
    }
    gpu_result allocate(size_t count) {
        release();
        return result_of(cudaMalloc(reinterpret_cast<void **>(&data), count * sizeof(T) + !count));
    }
    /* These use the default stream. */
    gpu_result fill(size_t count, int byte) {
        GPU_TRY(allocate(count));
        return result_of(cudaMemsetAsync(data, byte, count * sizeof(T), nullptr));
    }
    gpu_result upload(const T *from, size_t count) {
        GPU_TRY(allocate(count));
        return copy_bytes(data, from, count * sizeof(T), nullptr);
    }
    gpu_result download(T *to, size_t count) const {
        return copy_bytes(to, data, count * sizeof(T), nullptr);
    }
};

__device__ inline int64_t thread_index() {
    return static_cast<int64_t>(blockIdx.x) * GPU_BLOCK + threadIdx.x;
}

__device__ inline int lane_index() {
    return static_cast<int>(threadIdx.x % GPU_WARP);
}

template <class T> __host__ __device__ T clamped(T value, T low, T high) {
    return value < low ? low : value > high ? high : value;
}

/* The sum over each aligned group of `lanes`, in all of them. The whole warp must call it. */
template <class T> __device__ T lanes_sum(T value, int lanes) {
    for (int apart = lanes / 2; apart > 0; apart /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, apart);
    return value;
}

/* The last row i of 0..rows with offsets[i] + slope i <= position. With slope 0 that is the row
 * of an entry, and with slope 1 the row open at a step of the merge path. */
__device__ inline int32_t row_at(const int64_t *offsets, int32_t rows, int64_t position,
                                 int64_t slope) {
    int32_t low = 0, high = rows;
    while (low < high) {
        int32_t middle = high - (high - low) / 2;
        if (__ldg(offsets + middle) + slope * middle <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

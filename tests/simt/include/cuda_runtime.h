/* CUDA's device language as host C++: one fibre for each thread, and one block at a time.
 * It keeps clear of C++'s large headers, which would take longer to compile and to lint than most
 * kernels do. */
#pragma once

#include <cstdint>
#include <cstring>
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS // NOLINT(bugprone-reserved-identifier): C's math.h alone
#include <math.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS

#include "cuda_runtime_api.h"

struct dim3 {
    unsigned x;
    constexpr dim3(unsigned x = 1) noexcept : x(x) {}
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

struct cudaFuncAttributes {};

#pragma GCC visibility push(default)
extern dim3 threadIdx, blockIdx, gridDim;

namespace simt {

[[noreturn]] void stop(const char *why);
/* For a call that CUDA counts as unsafe during a capture. If it fails, it has spoilt one. */
cudaError_t permit_unsafe_call();

/* A closure is a kernel with its arguments. It is released once no stream or graph needs it. */
using closure_function = void(void *closure);
cudaError_t launch(const cudaLaunchConfig_t &config, void *closure, closure_function *run,
                   closure_function *release);
void run_grid(unsigned blocks, unsigned threads, bool backwards, void *closure,
              closure_function *run);

/* Stops unless the memory is the device's, and aligned. */
void require_device(const void *memory, size_t alignment);
void barrier(bool whole_block, const char *file, int line);
/* The whole warp lets the block's others run. */
void nap();
/* Waits for the whole warp, and returns what each lane gave. */
const uint64_t *exchange(unsigned mask, uint64_t own);

} // namespace simt
#pragma GCC visibility pop

namespace simt {

template <class To, class From> To same_bits(From from) {
    To to{};
    std::memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <class T> T from_lane(unsigned mask, T own, unsigned lane) {
    return same_bits<T>(exchange(mask, same_bits<uint64_t>(own))[lane % 32]);
}

/* The tensor cores' instruction on doubles, by the fragment layouts in the PTX manual. */
inline void mma_m8n8k4(double a, double b, double (&sums)[2]) {
    size_t lane = threadIdx.x % 32;
    double row[4];
    std::memcpy(row, exchange(0xffffffffU, same_bits<uint64_t>(a)) + lane / 4 * 4, sizeof row);
    const uint64_t *columns = exchange(0xffffffffU, same_bits<uint64_t>(b)) + lane % 4 * 8;
    for (int i = 0; i < 8; i++) sums[i / 4] += row[i % 4] * same_bits<double>(columns[i]);
}

template <class T> T update(T *place, T value) {
    T old = *place;
    *place = value;
    return old;
}

} // namespace simt

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments &&...arguments) {
    auto bind = [kernel](Parameters... copied) { return [=] { kernel(copied...); }; };
    using closure = decltype(bind(arguments...));
    auto run = [](void *bound) { (*static_cast<closure *>(bound))(); };
    auto release = [](void *bound) { delete static_cast<closure *>(bound); };
    return simt::launch(*config, new closure(bind(arguments...)), run, release);
}

/* It may load the kernel's code, which allocates. */
template <class Kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, Kernel) {
    return simt::permit_unsafe_call();
}

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __global__
#define __device__
#define __host__
#define __shared__ static
#define __launch_bounds__(...)
#define __syncthreads() simt::barrier(true, __FILE__, __LINE__)
#define __syncwarp() simt::barrier(false, __FILE__, __LINE__)
#define __nanosleep(nanoseconds) simt::nap()

template <class T> T __ldg(const T *memory) {
    simt::require_device(memory, sizeof(T));
    return *memory;
}

template <class T> T __ldcs(const T *memory) {
    return __ldg(memory);
}

template <class T> T __shfl_sync(unsigned mask, T value, int lane) {
    return simt::from_lane(mask, value, lane);
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits) {
    return simt::from_lane(mask, value, threadIdx.x ^ bits);
}

template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned apart) {
    return simt::from_lane(mask, value,
                           threadIdx.x % 32 < apart ? threadIdx.x : threadIdx.x - apart);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
    const uint64_t *votes = simt::exchange(mask, vote);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++) bits |= static_cast<unsigned>(votes[lane]) << lane;
    return bits;
}

inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

inline int __clz(int bits) {
    return bits ? __builtin_clz(bits) : 32;
}

inline int __clzll(long long bits) {
    return bits ? __builtin_clzll(bits) : 64;
}

inline long long __double_as_longlong(double value) {
    return simt::same_bits<long long>(value);
}

inline unsigned __float_as_uint(float value) {
    return simt::same_bits<unsigned>(value);
}

inline float __uint_as_float(unsigned bits) {
    return simt::same_bits<float>(bits);
}
// NOLINTEND(bugprone-reserved-identifier)

template <class T> T atomicAdd(T *place, T value) {
    return simt::update<T>(place, *place + value);
}

template <class T> T atomicMax(T *place, T value) {
    return simt::update(place, value > *place ? value : *place);
}

template <class T> T atomicMin(T *place, T value) {
    return simt::update(place, value < *place ? value : *place);
}

/* Decoding and launching, for the packed formats. A Format has one function,
 *     template <class Real, class Values> multiply(layout, Values values, vectors<Real> v),
 * which is compiled for each coding of the values. */
#pragma once

#include "spmv/cuda/multiply.cuh"

template <class Real, coding CODING> struct coded_values {
    const void *stream;
    const Real *dictionary;

    __device__ Real operator[](int64_t i) const {
        if constexpr (CODING == CODING_DICTIONARY) {
            return __ldg(dictionary + __ldcs(static_cast<const uint8_t *>(stream) + i));
        } else if constexpr (CODING == CODING_HALF) {
            uint32_t half = __ldcs(static_cast<const uint16_t *>(stream) + i);
            return __uint_as_float((half & 0x8000) << 16 | (half & 0x7fff) << 13) * HALF_SCALE;
        } else if constexpr (CODING == CODING_FLOAT) {
            return __ldcs(static_cast<const float *>(stream) + i);
        } else {
            return __ldcs(static_cast<const Real *>(stream) + i);
        }
    }
};

template <class Format, class Real, coding CODING>
BATCHED_KERNEL multiply_packed(packed_layout a, vectors<Real> v) {
    Format::multiply(
        a, coded_values<Real, CODING>{a.values, static_cast<const Real *>(a.dictionary)}, v);
}

template <class Format, coding CODING>
gpu_result launch_coded(int64_t threads, const packed_layout &a, const gpu_operands *o) {
    return launch_product(multiply_packed<Format, double, CODING>,
                          multiply_packed<Format, float, CODING>, threads, a, o);
}

template <class Format>
gpu_result launch_packed(int64_t threads, const packed_layout &a, const gpu_operands *o) {
    switch (a.coding) {
    case CODING_DICTIONARY:
        return launch_coded<Format, CODING_DICTIONARY>(threads, a, o);
    case CODING_HALF:
        return launch_coded<Format, CODING_HALF>(threads, a, o);
    case CODING_FLOAT:
        return launch_coded<Format, CODING_FLOAT>(threads, a, o);
    default:
        return launch_typed(multiply_packed<Format, double, CODING_DOUBLE>, threads, a, o);
    }
}

/* The strips of a format that cuts the rows `height` at a time. */
__host__ __device__ inline int64_t strip_count(const packed_layout &a, int height) {
    return (int64_t{a.rows} + height - 1) / height;
}

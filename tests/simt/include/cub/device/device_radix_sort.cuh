#pragma once

#include <algorithm>

#include "cub/scratch.h"

namespace cub {

struct DeviceRadixSort {
    template <class T>
    static cudaError_t SortKeys(void *scratch, size_t &bytes, const T *in, T *out, int count) {
        return with_scratch(scratch, bytes, 1 + count * sizeof(T), nullptr, [=] {
            std::copy(in, in + count, out);
            std::sort(out, out + count);
        });
    }
};

} // namespace cub

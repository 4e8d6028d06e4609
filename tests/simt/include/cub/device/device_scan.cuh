#pragma once

#include "cub/scratch.h"

namespace cub {

struct DeviceScan {
    template <class T>
    static cudaError_t ExclusiveSum(void *scratch, size_t &bytes, T *items, int64_t count,
                                    cudaStream_t stream = nullptr) {
        return with_scratch(scratch, bytes, 1 + count / 8, stream, [=] {
            T sum = 0;
            for (int64_t i = 0; i < count; i++) sum += simt::update(items + i, sum);
        });
    }
};

} // namespace cub

#include "spmv/cuda/packed.cuh"

namespace {

/* A lane takes one column of a block, so that one load of x serves SIDE rows. */
template <int SIDE> struct bcsr {
    template <class Real, class Values>
    __device__ static void multiply(const packed_layout &a, Values values, vectors<Real> v) {
        int64_t block_row = thread_index() >> (__ffs(a.lanes) - 1), row = block_row * SIDE;
        int sub = lane_index() & (a.lanes - 1);
        const strip s = row < a.rows ? a.strips[block_row] : strip{};
        int width = s.count * SIDE;
        Real sums[SIDE] = {};
#pragma unroll 2
        for (int j = sub; j < width; j += a.lanes) {
            uint32_t column = __ldcs(a.words + s.word + j / SIDE) + j % SIDE;
            Real factor = column < static_cast<uint32_t>(a.cols) ? __ldg(v.x + column) : 0;
#pragma unroll
            for (int r = 0; r < SIDE; r++) {
                Real value = values[s.value + int64_t{r} * width + j];
                if (!is_padding(value)) sums[r] += value * factor;
            }
        }
        Real own = 0;
#pragma unroll
        for (int r = 0; r < SIDE; r++) {
            Real sum = lanes_sum(sums[r], a.lanes);
            if (sub == r) own = sum;
        }
        if (sub < SIDE && row + sub < a.rows) v.finish(row + sub, own);
    }
};

} // namespace

gpu_result multiply_bcsr(const void *layout, const gpu_operands *operands) {
    const auto &a = *static_cast<const packed_layout *>(layout);
    int64_t threads = strip_count(a, a.size) * a.lanes;
    return a.size == 2   ? launch_packed<bcsr<2>>(threads, a, operands)
           : a.size == 3 ? launch_packed<bcsr<3>>(threads, a, operands)
                         : launch_packed<bcsr<4>>(threads, a, operands);
}

#include "spmv/cuda/packed.cuh"

namespace {

struct tile {
    int32_t first_column;
    uint32_t format, count;
    const uint8_t *bytes;
    int64_t value;
};

/* A warp takes a row of tiles. Lanes i and i + TILE_SIDE share row i, and never differ in format.
 */
struct tiled {
    template <class Real, class Values>
    __device__ static Real sum_tile(const tile &t, int32_t cols, Values values, const Real *x) {
        uint32_t lane = lane_index(), row = lane % TILE_SIDE, half = lane / TILE_SIDE;
        auto in_column = [&](uint32_t i, uint32_t column) {
            column += t.first_column;
            return entry<Real>{column < static_cast<uint32_t>(cols) ? static_cast<int32_t>(column)
                                                                    : -1,
                               values[t.value + i]};
        };
        if (t.format == TILE_DENSE || t.format == TILE_ELL)
            return dot<BY_COLUMN_AND_VALUE>(x, lane, t.count, GPU_WARP, [&](uint32_t i) {
                return in_column(i, t.format == TILE_DENSE ? i / TILE_SIDE : __ldg(t.bytes + i));
            });
        if (t.format == TILE_CSR) {
            uint32_t first = row > 0 ? __ldg(t.bytes + row - 1) : 0;
            return dot<BY_COLUMN>(x, first + half, __ldg(t.bytes + row), 2, [&](uint32_t i) {
                return in_column(i, __ldg(t.bytes + TILE_SIDE + i));
            });
        }
        return dot<BY_COLUMN>(x, half, t.count, 2, [&](uint32_t i) {
            uint32_t cell = __ldg(t.bytes + i);
            return cell / TILE_SIDE == row ? in_column(i, cell % TILE_SIDE) : entry<Real>{-1, 0};
        });
    }

    template <class Real, class Values>
    __device__ static void multiply(const packed_layout &a, Values values, vectors<Real> v) {
        int64_t tile_row = thread_index() / GPU_WARP, row = tile_row * TILE_SIDE + lane_index();
        if (tile_row * TILE_SIDE >= a.rows) return;
        const strip s = a.strips[tile_row];
        const uint32_t *header = a.words + s.word, *end = header + 2L * s.count;
        tile t = {0, 0, 0, reinterpret_cast<const uint8_t *>(end), s.value};
        Real sum = 0;
        for (; header < end; header += 2) {
            t.first_column = static_cast<int32_t>(__ldg(header));
            t.format = __ldg(header + 1) >> 16;
            t.count = __ldg(header + 1) & 0xffff;
            sum += sum_tile(t, a.cols, values, v.x);
            t.bytes += t.format == TILE_DENSE ? 0 : t.count + (t.format == TILE_CSR) * TILE_SIDE;
            t.value += t.count;
        }
        sum += __shfl_xor_sync(ALL_LANES, sum, TILE_SIDE);
        if (lane_index() < TILE_SIDE && row < a.rows) v.finish(row, sum);
    }
};

} // namespace

gpu_result multiply_tiled(const void *layout, const gpu_operands *operands) {
    const auto &a = *static_cast<const packed_layout *>(layout);
    return launch_packed<tiled>(strip_count(a, TILE_SIDE) * GPU_WARP, a, operands);
}

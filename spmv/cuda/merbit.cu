/* MERBIT (Zhang, Zhang, Yao and Jiang, arXiv 2605.07391). The merge path has a step for each entry
 * and each row end. Its binary searches are done once, so a product reads no row offsets. */
#include "spmv/cuda/multiply.cuh"

namespace {

constexpr int PART_STEPS = GPU_WARPS * MERBIT_TILE;

/* A thread for each lane. */
__global__ void describe(csr a, merbit_layout m) {
    int64_t step = clamped<int64_t>(thread_index() * MERBIT_SIGMA, 0, m.steps);
    int32_t row = row_at(a.offsets, a.rows, step, 1);
    int32_t tile_row = __shfl_sync(ALL_LANES, row, 0);
    uint32_t word = static_cast<uint32_t>(row - tile_row) << MERBIT_SIGMA;
    for (int32_t r = row; r < a.rows && a.offsets[r + 1] + r < step + MERBIT_SIGMA; r++)
        word |= 1U << (a.offsets[r + 1] + r - step);
    m.lanes[thread_index()] = word;
    if (lane_index() == 0) m.first_row[thread_index() / GPU_WARP] = row;
    if (threadIdx.x != 0) return;
    if (blockIdx.x == 0) m.first_row[m.carries.parts * GPU_WARPS] = a.rows;
    bool ends_here = a.offsets[row + 1] + row < step + PART_STEPS;
    m.carries.row[blockIdx.x] = row;
    m.carries.first_part[blockIdx.x] =
        static_cast<int32_t>(ends_here ? (a.offsets[row] + row) / PART_STEPS : blockIdx.x);
}

/* Sums the tile's products into its rows, and returns what follows its last row end. */
template <class Real>
__device__ Real walk(uint32_t word, const Real *products, int entries, Real *row_sums) {
    int lane = lane_index(), first_row = static_cast<int>(word >> MERBIT_SIGMA);
    int row = first_row, at = lane * MERBIT_SIGMA - first_row;
    Real sum = 0;
#pragma unroll
    for (int step = 0; step < MERBIT_SIGMA; step++) {
        if (word >> step & 1) {
            row_sums[row++] = sum;
            sum = 0;
        } else if (at < entries) {
            sum += products[at++];
        }
    }
    sum = segmented_scan(sum, __ballot_sync(ALL_LANES, row > first_row));
    Real before = __shfl_up_sync(ALL_LANES, sum, 1);
    if (lane > 0 && row > first_row) row_sums[first_row] += before;
    return __shfl_sync(ALL_LANES, sum, GPU_WARP - 1);
}

template <class Real>
__global__ void __launch_bounds__(GPU_BLOCK, 4) multiply(merbit_layout m, vectors<Real> v) {
    __shared__ Real cells[GPU_WARPS][MERBIT_TILE]; /* a tile's products, and then its rows */
    __shared__ Real tails[GPU_WARPS];
    __shared__ bool ends_a_row[GPU_WARPS];
    int lane = lane_index(), warp = static_cast<int>(threadIdx.x / GPU_WARP);
    int64_t tile = thread_index() / GPU_WARP,
            step = clamped<int64_t>(tile * MERBIT_TILE, 0, m.steps);
    int32_t first_row = __ldg(m.first_row + tile), rows = __ldg(m.first_row + tile + 1) - first_row;
    int entries = static_cast<int>(clamped<int64_t>(m.steps - step, 0, MERBIT_TILE)) - rows;
    uint32_t word = rows > 0 ? __ldcs(m.lanes + thread_index()) : 0;
    Real products[MERBIT_SIGMA], *row_sums = cells[warp] + entries, tail = 0;
    load_products(m.indices, m.values, step - first_row, entries, v.x, products);

    if (rows == 0) { /* the tile lies inside one long row */
#pragma unroll
        for (int i = 0; i < MERBIT_SIGMA; i++) tail += products[i];
        tail = lanes_sum(tail, GPU_WARP);
    } else {
#pragma unroll
        for (int i = 0; i < MERBIT_SIGMA; i++)
            if (lane + GPU_WARP * i < entries) cells[warp][lane + GPU_WARP * i] = products[i];
        __syncwarp();
        tail = walk(word, cells[warp], entries, row_sums);
    }
    if (lane == 0) {
        tails[warp] = tail;
        ends_a_row[warp] = rows > 0;
    }
    __syncthreads();

    Real carry = 0;
    for (int other = warp - 1; lane == 0 && other >= 0; other--) {
        carry += tails[other];
        if (ends_a_row[other]) break;
    }
    for (int i = lane; i < rows; i += GPU_WARP)
        v.finish(first_row + i, i == 0 ? row_sums[i] + carry : row_sums[i]);
    if (lane == 0 && warp == GPU_WARPS - 1)
        static_cast<Real *>(m.carries.sums)[blockIdx.x] = rows > 0 ? tail : tail + carry;
}

} // namespace

gpu_result describe_merbit(const csr *a, const merbit_layout *layout, void *stream) {
    GPU_TRY(launch(describe, layout->carries.parts * GPU_BLOCK, stream, *a, *layout));
    return finish_stream(stream);
}

gpu_result multiply_merbit(const void *layout, const gpu_operands *operands) {
    const auto &m = *static_cast<const merbit_layout *>(layout);
    GPU_TRY(launch_product(multiply<double>, multiply<float>, m.carries.parts * GPU_BLOCK, m,
                           operands));
    return add_carries(m.carries, operands);
}

/* P A P^T on the device. Each row keeps the order of its entries, as in matrix/permute.c. */
#include <cub/device/device_scan.cuh>

#include "gpu/launch.cuh"

namespace {

__global__ void take_lengths(csr a, const int32_t *old_index, int64_t *lengths) {
    int64_t i = thread_index();
    if (i > a.rows) return;
    lengths[i] = i < a.rows ? a.offsets[old_index[i] + 1] - a.offsets[old_index[i]] : 0;
}

/* A thread for each entry, so that long rows cost no more than short ones. */
template <class Real>
__global__ void move_entries(csr a, const int32_t *old_index, const int32_t *new_index,
                             const int64_t *offsets, int32_t *indices, void *values) {
    int64_t k = thread_index();
    if (k >= a.nnz) return;
    int32_t row = row_at(offsets, a.rows, k, 0);
    int64_t from = a.offsets[__ldg(old_index + row)] + k - offsets[row];
    indices[k] = __ldg(new_index + __ldg(a.indices + from));
    static_cast<Real *>(values)[k] = __ldg(static_cast<const Real *>(a.values) + from);
}

gpu_result queue(const csr &a, const int32_t *old_index, const int32_t *new_index,
                 const csr &permuted, device_array<char> &scratch, void *stream) {
    auto *offsets = const_cast<int64_t *>(permuted.offsets);
    int64_t count = a.rows + INT64_C(1);
    size_t bytes = 0;
    GPU_TRY(cub::DeviceScan::ExclusiveSum(nullptr, bytes, offsets, count, stream_of(stream)));
    GPU_TRY(scratch.allocate(bytes));
    GPU_TRY(launch(take_lengths, count, stream, a, old_index, offsets));
    GPU_TRY(cub::DeviceScan::ExclusiveSum(scratch.data, bytes, offsets, count, stream_of(stream)));
    return launch(a.type == LARTUNE_F64 ? move_entries<double> : move_entries<float>, a.nnz, stream,
                  a, old_index, new_index, offsets, const_cast<int32_t *>(permuted.indices),
                  const_cast<void *>(permuted.values));
}

} // namespace

gpu_result permute_matrix(const csr *a, const int32_t *old_index, const int32_t *new_index,
                          const csr *permuted, void *stream) {
    device_array<char> scratch;
    return finish_stream(stream, queue(*a, old_index, new_index, *permuted, scratch, stream));
}

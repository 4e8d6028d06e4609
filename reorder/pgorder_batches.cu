/* One round of pGOrder's first phase: score the rows by A (A^T r), sort those that were reached,
 * and take the best. The scores are integers and the keys distinct, so the order is the CPU's
 * exactly.
 */
#include <cub/device/device_radix_sort.cuh>
#include <new>

#include "gpu/staged.cuh"
#include "reorder/pgorder_score.h"

namespace {

constexpr int32_t PLACED = -1;
constexpr int LIST_LANES = 8;

struct lists {
    staged_array<int64_t> offsets;
    staged_array<int32_t> indices;

    gpu_result upload(const csr &a) {
        GPU_TRY(offsets.upload(a.offsets, a.rows + size_t{1}));
        return indices.upload(a.indices, a.nnz);
    }
};

/* A vector that lists its nonzero positions. */
struct gpu_counts {
    staged_array<int32_t> count, reached;

    gpu_result allocate(int32_t n) {
        GPU_TRY(count.fill(n, 0));
        return reached.allocate(n);
    }
};

struct gpu_batching {
    int32_t n = 0, hub = 0, known = 0; /* order[..known) is marked on the device */
    lists out, in;
    gpu_counts columns, rows;
    staged_array<int32_t> order, reached_count;
    staged_array<uint64_t> keys, sorted;
    staged_array<char> sort_scratch;
    size_t sort_bytes = 0;
};

struct spreading {
    const int64_t *offsets;
    const int32_t *indices, *lists, *in_batch; /* in_batch is NULL if the lists are rows */
    int32_t list_count, hub;
    int32_t *count, *reached, *reached_count;
};

__device__ void add_to(const spreading &s, int32_t member, int32_t weight) {
    if (s.count[member] != PLACED && atomicAdd(s.count + member, weight) == 0)
        s.reached[atomicAdd(s.reached_count, 1)] = member;
}

/* Adds 1 to the count of each member of a row, or a column's weight to each of its own. */
__global__ void spread(spreading s) {
    int64_t i = thread_index() / LIST_LANES;
    if (i >= s.list_count) return;
    int32_t list = s.lists[i], lane = static_cast<int32_t>(threadIdx.x % LIST_LANES);
    int64_t first = __ldg(s.offsets + list), end = __ldg(s.offsets + list + 1);
    auto length = static_cast<int32_t>(end - first);
    int32_t weight = s.in_batch ? column_weight(s.in_batch[list], length, s.hub) : length < s.hub;
    if (s.in_batch && lane == 0) add_to(s, list, OWN_COLUMN_BONUS * s.in_batch[list]);
    if (weight == 0) return;
    for (int64_t k = first + lane; k < end; k += LIST_LANES)
        add_to(s, __ldg(s.indices + k), weight);
}

__global__ void set_counts(int32_t *count, const int32_t *where, int32_t length, int32_t value) {
    if (thread_index() < length) count[where[thread_index()]] = value;
}

/* Also clears the weights. */
__global__ void key_by_score(int32_t *weights, const int64_t *offsets, const int32_t *reached,
                             int32_t count, uint64_t *keys) {
    int64_t i = thread_index();
    if (i >= count) return;
    int32_t row = reached[i];
    keys[i] = row_key(row_score(weights[row], offsets[row + 1] - offsets[row]), row);
    weights[row] = 0;
}

__global__ void take_rows(const uint64_t *sorted, int32_t length, int32_t *count, int32_t *order) {
    int64_t i = thread_index();
    if (i >= length) return;
    order[i] = static_cast<int32_t>(sorted[i] & INT32_MAX);
    count[order[i]] = PLACED;
}

gpu_result run_spread(const gpu_batching &b, const lists &a, const int32_t *lists,
                      int32_t list_count, const int32_t *in_batch, const gpu_counts &into,
                      int32_t *reached) {
    GPU_TRY(cudaMemsetAsync(b.reached_count.data, 0, sizeof *reached, nullptr));
    GPU_TRY(launch(spread, int64_t{list_count} * LIST_LANES, nullptr,
                   spreading{a.offsets.data, a.indices.data, lists, in_batch, list_count, b.hub,
                             into.count.data, into.reached.data, b.reached_count.data}));
    return b.reached_count.download(reached, 1);
}

/* Fills the keys, and sets *count to how many. */
gpu_result score(const gpu_batching &b, int32_t first, int32_t *count) {
    int32_t columns = 0;
    GPU_TRY(
        run_spread(b, b.out, b.order.data + first, b.known - first, nullptr, b.columns, &columns));
    GPU_TRY(
        run_spread(b, b.in, b.columns.reached.data, columns, b.columns.count.data, b.rows, count));
    GPU_TRY(launch(set_counts, columns, nullptr, b.columns.count.data, b.columns.reached.data,
                   columns, 0));
    return launch(key_by_score, *count, nullptr, b.rows.count.data, b.out.offsets.data,
                  b.rows.reached.data, *count, b.keys.data);
}

/* CUB does not promise that fewer keys need less scratch space, so it is asked each time. */
gpu_result sort_keys(gpu_batching &b, int32_t count) {
    size_t bytes = 0;
    GPU_TRY(cub::DeviceRadixSort::SortKeys(nullptr, bytes, b.keys.data, b.sorted.data, count));
    if (bytes > b.sort_bytes) GPU_TRY(b.sort_scratch.allocate(b.sort_bytes = bytes));
    return result_of(cub::DeviceRadixSort::SortKeys(b.sort_scratch.data, bytes, b.keys.data,
                                                    b.sorted.data, count));
}

} // namespace

gpu_result batching_start(const csr *out, const csr *in, int32_t hub, void **state) {
    *state = new (std::nothrow) gpu_batching;
    if (!*state) return {GPU_OUT_OF_MEMORY, "on the host"};
    auto &b = *static_cast<gpu_batching *>(*state);
    b.n = out->rows;
    b.hub = hub;
    GPU_TRY(b.out.upload(*out));
    GPU_TRY(b.in.upload(*in));
    GPU_TRY(b.columns.allocate(b.n));
    GPU_TRY(b.rows.allocate(b.n));
    GPU_TRY(b.order.allocate(b.n));
    GPU_TRY(b.reached_count.allocate(1));
    GPU_TRY(b.keys.allocate(b.n));
    return b.sorted.allocate(b.n);
}

gpu_result batching_round(void *state, int32_t *order, int32_t first, int32_t *placed,
                          int32_t limit) {
    auto &b = *static_cast<gpu_batching *>(state);
    int32_t news = *placed - b.known, count = 0;
    GPU_TRY(copy_bytes(b.order.data + b.known, order + b.known, news * sizeof *order, nullptr));
    GPU_TRY(
        launch(set_counts, news, nullptr, b.rows.count.data, b.order.data + b.known, news, PLACED));
    b.known = *placed;
    GPU_TRY(score(b, first, &count));
    if (count == 0) return finish_stream(nullptr);
    GPU_TRY(sort_keys(b, count));
    int32_t taken = clamped(count, 0, limit), *added = b.order.data + b.known;
    GPU_TRY(launch(take_rows, taken, nullptr, b.sorted.data, taken, b.rows.count.data, added));
    GPU_TRY(copy_bytes(order + b.known, added, taken * sizeof *order, nullptr));
    *placed = b.known += taken;
    return DONE;
}

void batching_end(void *state) {
    delete static_cast<gpu_batching *>(state);
}

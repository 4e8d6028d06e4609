/* PageRank on a GPU, with liblartune on device pointers and a stream.
 *
 * usage: pagerank MATRIX.petsc [MANIFEST]
 *
 * Entry (i, j) is a link from page j to page i, and its value is ignored. The iteration is
 * x = damping A x + 1. Scaled to sum to 1, its limit is the rank, with a page that has no links
 * taken to link to all. */
#include <cuda_runtime_api.h>

#include <lartune.h>

#include "read_matrix.h"

enum { EXIT_NO_GPU = 3, ROUND = 10, MOST_ITERATIONS = 1000, SHOWN = 5 };
static const double DAMPING = 0.85, TOLERANCE = 1e-10;

static cudaStream_t stream;

static void check(cudaError_t error) {
    require(error == cudaSuccess, EXIT_NO_GPU, cudaGetErrorString(error));
}

static void copy(void *to, const void *from, size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

static void *to_device(const void *from, size_t bytes) {
    void *memory = NULL;
    check(cudaMalloc(&memory, bytes + 1));
    copy(memory, from, bytes);
    return memory;
}

/* Each page shares its rank evenly between its links. */
static void weigh_links(const lartune_csr *a, size_t nnz) {
    const uint32_t *indices = a->indices;
    double *links = allocate(a->cols, sizeof *links), *values = (double *)a->values;
    for (size_t k = 0; k < nnz; k++) {
        require(indices[k] < a->cols, EXIT_BAD_INPUT, "a column is out of range");
        links[indices[k]]++;
    }
    for (size_t k = 0; k < nnz; k++) values[k] = 1 / links[indices[k]];
    free(links);
}

/* The products of a round are queued together, and the host waits only to test convergence. */
static int iterate(lartune_plan *plan, int64_t n, double *rank) {
    size_t bytes = n * sizeof *rank;
    for (int64_t i = 0; i < n; i++) rank[i] = 1;
    double *ones = to_device(rank, bytes), *x = to_device(rank, bytes), *y = to_device(rank, bytes);
    double total = (double)n, before = 0;
    int iteration = 0;
    /* x only grows, so the change in its sum is the change in its 1-norm. */
    while (iteration < MOST_ITERATIONS && total - before > TOLERANCE * total) {
        for (int i = 0; i < ROUND; i++, iteration++) {
            double *next = y;
            copy(next, ones, bytes);
            lartune_status status = lartune_spmv_f64(plan, DAMPING, x, 1, next);
            require(status == LARTUNE_OK, EXIT_NO_GPU, lartune_last_error());
            y = x;
            x = next;
        }
        copy(rank, x, bytes);
        check(cudaStreamSynchronize(stream));
        before = total;
        total = 0;
        for (int64_t i = 0; i < n; i++) total += rank[i];
    }
    for (int64_t i = 0; i < n; i++) rank[i] /= total;
    check(cudaFree(ones));
    check(cudaFree(x));
    check(cudaFree(y));
    return iteration;
}

static void show_best(double *rank, int64_t n) {
    for (int shown = 0; shown < SHOWN && shown < n; shown++) {
        int64_t best = 0;
        for (int64_t i = 1; i < n; i++) best = rank[i] > rank[best] ? i : best;
        printf("page %lld: %.9e\n", (long long)best, rank[best]);
        rank[best] = 0;
    }
}

int main(int argc, char **argv) {
    require(argc == 2 || argc == 3, EXIT_BAD_INPUT, "usage: pagerank MATRIX.petsc [MANIFEST]");
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    lartune_csr host = read_matrix(argv[1]), a = host;
    require(a.rows == a.cols, EXIT_BAD_INPUT, "the matrix is not square");
    size_t nnz = ((const uint32_t *)host.offsets)[a.rows];
    weigh_links(&host, nnz);
    a.offsets = to_device(host.offsets, (a.rows + 1) * sizeof(int32_t));
    a.indices = to_device(host.indices, nnz * sizeof(int32_t));
    a.values = to_device(host.values, nnz * sizeof(double));

    lartune_options options = {.size = sizeof options,
                               .manifest = argc > 2 ? argv[2] : NULL,
                               .target = LARTUNE_TARGET_CUDA,
                               .stream = stream};
    lartune_plan *plan = NULL;
    lartune_status status = lartune_plan_create(&plan, &a, &options);
    require(status == LARTUNE_OK, status == LARTUNE_NO_DEVICE ? EXIT_NO_GPU : EXIT_BAD_INPUT,
            lartune_last_error());
    puts(lartune_plan_description(plan));

    /* The plan is a copy, so the matrix can go. */
    free_matrix(&host);
    check(cudaFree((void *)a.offsets));
    check(cudaFree((void *)a.indices));
    check(cudaFree((void *)a.values));
    double *rank = allocate(a.rows, sizeof *rank);
    printf("%d iterations\n", iterate(plan, a.rows, rank));
    show_best(rank, a.rows);
    free(rank);
    lartune_plan_destroy(plan);
    check(cudaStreamDestroy(stream));
    return 0;
}

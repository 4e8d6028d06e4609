/* An ordinary cuSPARSE program, which the shim's tests script. It is built on a stand-in, and on
 * the real library if there is one.
 *
 * usage: cusparse_host f64|f32 STEP...
 *
 * Each product is compared with one computed from the current entries. Exits 1 if any differs, and
 * 77 if there is no GPU. */
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/values.h"

enum { N = 300, LENGTH = 5, NNZ = N * LENGTH, K = 3, ROUNDS = 3, BUFFER_BYTES = 1 << 20 };
enum array { OFFSETS, INDICES, VALUES, OTHER_VALUES, X, Y, SCALARS, BUFFER, ARRAYS };

static lartune_value_type type;
static cudaDataType cuda_type;
static int32_t offsets[N + 1], indices[NNZ];
static double values[NNZ];
static void *device[ARRAYS];
static enum array current_values = VALUES;
static cusparseHandle_t handle;
static cusparseSpMatDescr_t a;
static cusparseDnVecDescr_t x, y;
static cusparseDnMatDescr_t x_block, y_block; /* once these exist, products are SpMM's */
static cusparseOperation_t x_operation;
static bool x_by_rows, y_by_rows;
static cusparseSpSVDescr_t analysis;
static bool is_upper, is_unit;
static cudaStream_t stream;
static bool scalars_on_device;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "cusparse_host: %s failed\n", what);
    exit(1);
}

#define OK(call) require((call) == 0, #call)

static void move(void *to, const void *from, size_t bytes) {
    OK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    OK(cudaStreamSynchronize(stream));
}

static void send_reals(enum array array, const double *reals, int count) {
    double typed[NNZ];
    for (int i = 0; i < count; i++) value_set(typed, type, i, reals[i]);
    move(device[array], typed, count * value_size(type));
}

static void fill(int stride) {
    for (int k = 0; k < NNZ; k++) {
        offsets[k / LENGTH + 1] = k + 1;
        indices[k] = k % LENGTH * (N / LENGTH) + k * stride % (N / LENGTH);
        values[k] = sin(k);
    }
    move(device[OFFSETS], offsets, sizeof offsets);
    move(device[INDICES], indices, sizeof indices);
    send_reals(current_values, values, NNZ);
}

static int place_of(bool by_rows, int row, int column) {
    return by_rows ? row * K + column : column * N + row;
}

static void multiply(cusparseOperation_t operation, double alpha, double beta) {
    const int columns = x_block ? K : 1;
    double in[N * K], out[N * K], expected[N * K], scalars[2];
    for (int i = 0; i < N * K; i++) {
        in[i] = cos(i);
        out[i] = (double)i / N;
        expected[i] = beta * out[i];
    }
    for (int c = 0; c < columns; c++)
        for (int k = 0; k < NNZ; k++)
            expected[place_of(y_by_rows, operation ? indices[k] : k / LENGTH, c)] +=
                alpha * values[k] * in[place_of(x_by_rows, operation ? k / LENGTH : indices[k], c)];
    send_reals(X, in, N * K);
    send_reals(Y, out, N * K);
    send_reals(SCALARS, (double[]){alpha, beta}, 2);
    move(scalars, device[SCALARS], 2 * value_size(type));
    const char *at = scalars_on_device ? device[SCALARS] : (void *)scalars;
    OK(x_block ? cusparseSpMM(handle, operation, x_operation, at, a, x_block, at + value_size(type),
                              y_block, cuda_type, CUSPARSE_SPMM_ALG_DEFAULT, device[BUFFER])
               : cusparseSpMV(handle, operation, at, a, x, at + value_size(type), y, cuda_type,
                              CUSPARSE_SPMV_ALG_DEFAULT, device[BUFFER]));
    move(out, device[Y], value_size(type) * N * K);
    for (int i = 0; i < N * columns; i++)
        require(fabs(value_get(out, type, i) - expected[i]) < (type == LARTUNE_F64 ? 1e-12 : 1e-4),
                "a product");
}

/* "rows", "columns", "mixed", or "transposed", which is X's transpose by columns and Y by rows. */
static void create_blocks(const char *how) {
    bool transposed = !strcmp(how, "transposed");
    y_by_rows = strcmp(how, "columns") != 0;
    x_by_rows = y_by_rows && strcmp(how, "mixed") != 0;
    x_operation = transposed ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE;
    OK(cusparseCreateDnMat(&x_block, transposed ? K : N, transposed ? N : K, x_by_rows ? K : N,
                           device[X], cuda_type,
                           x_by_rows && !transposed ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    OK(cusparseCreateDnMat(&y_block, N, K, y_by_rows ? K : N, device[Y], cuda_type,
                           y_by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
}

/* Row i has columns i - 2 to i + 2, in a ring. */
static void analyse(bool upper, bool unit) {
    cusparseFillMode_t fill_mode = upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
    cusparseDiagType_t diagonal = unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    const void *one = scalars_on_device ? device[SCALARS] : &(double){1};
    static int version;
    version++;
    for (int k = 0; k < NNZ; k++) {
        indices[k] = (k / LENGTH + k % LENGTH + N - 2) % N;
        values[k] = k % LENGTH == 2 ? 1 + version : sin(k) / 3;
    }
    move(device[INDICES], indices, sizeof indices);
    send_reals(current_values, values, NNZ);
    is_upper = upper, is_unit = unit;
    OK(cusparseSpMatSetAttribute(a, CUSPARSE_SPMAT_FILL_MODE, &fill_mode, sizeof fill_mode));
    OK(cusparseSpMatSetAttribute(a, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    if (!analysis) OK(cusparseSpSV_createDescr(&analysis));
    OK(cusparseSpSV_bufferSize(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, one, a, x, y, cuda_type,
                               CUSPARSE_SPSV_ALG_DEFAULT, analysis, &(size_t){0}));
    OK(cusparseSpSV_analysis(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, one, a, x, y, cuda_type,
                             CUSPARSE_SPSV_ALG_DEFAULT, analysis, device[BUFFER]));
}

static void solve(double alpha) {
    double b[N], out[N], scalar = 0;
    for (int i = 0; i < N; i++) b[i] = cos(i);
    send_reals(X, b, N);
    send_reals(SCALARS, &alpha, 1);
    value_set(&scalar, type, 0, alpha);
    OK(cusparseSpSV_solve(handle, CUSPARSE_OPERATION_NON_TRANSPOSE,
                          scalars_on_device ? device[SCALARS] : &scalar, a, x, y, cuda_type,
                          CUSPARSE_SPSV_ALG_DEFAULT, analysis));
    move(out, device[Y], value_size(type) * N);
    for (int i = 0; i < N; i++) {
        double sum = is_unit ? value_get(out, type, i) : 0;
        for (int k = i * LENGTH; k < (i + 1) * LENGTH; k++)
            if (indices[k] == i ? !is_unit : (indices[k] > i) == is_upper)
                sum += values[k] * value_get(out, type, indices[k]);
        require(fabs(sum - alpha * b[i]) < (type == LARTUNE_F64 ? 1e-12 : 1e-4), "a solve");
    }
}

/* "sv", "sv-update", or "sv-analyse" with any of "-upper" and "-unit". */
static void take_solve_step(const char *step) {
    if (strstr(step, "analyse")) {
        analyse(strstr(step, "upper"), strstr(step, "unit"));
    } else if (strstr(step, "update")) {
        values[7] += 1;
        send_reals(current_values, values, NNZ);
        OK(cusparseSpSV_updateMatrix(handle, analysis, device[current_values],
                                     CUSPARSE_SPSV_UPDATE_GENERAL));
    } else {
        for (int i = 0; i < ROUNDS; i++) solve(i - 2.5);
    }
}

static void create(void) {
    if (a) OK(cusparseDestroySpMat(a));
    OK(cusparseCreateCsr(&a, N, N, NNZ, device[OFFSETS], device[INDICES], device[current_values],
                         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                         cuda_type));
}

static void take_step(const char *step) {
    const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    if (!strcmp(step, "mv") || !strcmp(step, "mv-transposed") ||
        !strcmp(step, "mv-on-new-descriptors")) {
        for (int i = 0; i < 2 * ROUNDS; i++) {
            if (strstr(step, "new")) create();
            multiply(strstr(step, "transposed") ? CUSPARSE_OPERATION_TRANSPOSE : plain,
                     i % 2 ? -2.5 : 1, i % 2 * 0.5);
        }
    } else if (!strcmp(step, "preprocess")) {
        const void *scalar = scalars_on_device ? device[SCALARS] : &(double){0};
        OK(x_block ? cusparseSpMM_preprocess(handle, plain, x_operation, scalar, a, x_block, scalar,
                                             y_block, cuda_type, CUSPARSE_SPMM_ALG_DEFAULT,
                                             device[BUFFER])
                   : cusparseSpMV_preprocess(handle, plain, scalar, a, x, scalar, y, cuda_type,
                                             CUSPARSE_SPMV_ALG_DEFAULT, device[BUFFER]));
    } else if (!strncmp(step, "sv", 2)) {
        take_solve_step(step);
    } else if (!strncmp(step, "blocks-", strlen("blocks-"))) {
        create_blocks(step + strlen("blocks-"));
    } else if (!strcmp(step, "device-scalars")) {
        OK(cusparseSetPointerMode(handle, CUSPARSE_POINTER_MODE_DEVICE));
        scalars_on_device = true;
    } else if (!strcmp(step, "new-stream")) {
        if (stream) OK(cudaStreamDestroy(stream));
        OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        OK(cusparseSetStream(handle, stream));
    } else if (!strcmp(step, "edit") || !strcmp(step, "edit-elsewhere")) {
        values[7] += 1;
        if (strstr(step, "elsewhere"))
            OK(cusparseSpMatSetValues(a, device[current_values = OTHER_VALUES]));
        send_reals(current_values, values, NNZ);
    } else {
        require(!strcmp(step, "other-indices"), step);
        fill(13);
    }
}

int main(int argc, char **argv) {
    require(argc > 1, "reading the type");
    type = strcmp(argv[1], "f32") ? LARTUNE_F64 : LARTUNE_F32;
    cuda_type = type == LARTUNE_F64 ? CUDA_R_64F : CUDA_R_32F;
    if (cudaGetDevice(&(int){0})) return 77;
    for (int i = 0; i < ARRAYS; i++)
        OK(cudaMalloc(&device[i], i == BUFFER ? BUFFER_BYTES : sizeof values));
    fill(7);
    OK(cusparseCreate(&handle));
    OK(cusparseCreateDnVec(&x, N, device[X], cuda_type));
    OK(cusparseCreateDnVec(&y, N, device[Y], cuda_type));
    create();
    for (int i = 2; i < argc; i++) take_step(argv[i]);
    if (analysis) OK(cusparseSpSV_destroyDescr(analysis));
    if (x_block) OK(cusparseDestroyDnMat(x_block) || cusparseDestroyDnMat(y_block));
    return cusparseDestroySpMat(a) || cusparseDestroyDnVec(x) || cusparseDestroyDnVec(y) ||
           cusparseDestroy(handle);
}

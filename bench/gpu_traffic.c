/* usage: gpu_traffic MACHINE.json SCALE MATRIX... [--kernel NAME]
 *
 * Tunes each matrix statically, runs its plans in the SIMT harness, and prints a table of the
 * sectors that they ask for. The matrices stand for ones 1 / SCALE as large, so the GPU's L2 and
 * bandwidth are scaled too. docs/gpu-traffic.md explains the columns. The exit status is 1 if a
 * stream of a chosen plan wastes over a tenth of its sectors. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/file.h"
#include "core/numeric.h"
#include "io/matrix_file.h"
#include "manifest/json.h"
#include "select/operations.h"
#include "select/tune/tune.h"
#include "spmv/operation.h"
#include "tests/cuda/traffic/product.h"

static const double MOST_WASTE = 0.1;

struct row {
    const char *plan, *kernel, *ordering;
    const int32_t *old_index;
    bool live;
};

static bool print_row(const char *name, struct gpu_matrix *m, struct row row, double *waste) {
    const struct kernel *kernel = kernel_named(spmv_registry(LARTUNE_TARGET_CUDA), row.kernel);
    __attribute__((cleanup(gpu_product_release))) struct gpu_product product = {0};
    struct product_traffic t;
    if (!gpu_product_build(&product, m, kernel, &(struct kernel_setup){.live = row.live},
                           row.old_index, LARTUNE_VECTORS_ORIGINAL) ||
        !count_product(&product, &m->host, NULL, &t))
        return false;
    double unit = ratio(GPU_SECTOR, (double)m->host.nnz);
    printf("| %s | %s | `%s`%s%s | %.2f | %.2f | %.1f%% | %.1f%% | %.1f | %.2f |\n", name, row.plan,
           row.kernel, row.old_index ? " on " : "", row.old_index ? row.ordering : "",
           unit * (double)t.matrix.warp_sectors, unit * (double)t.matrix.request_sectors,
           100 * t.worst_waste, 100 * traffic_waste(&t.matrix),
           unit * (double)(t.vector_loads.warp_sectors + t.vector_stores.warp_sectors),
           ratio((double)t.shared.bank_conflicts, (double)t.shared.bank_passes));
    *waste = t.worst_waste;
    return fflush(stdout) == 0 || fail("cannot write the table");
}

static bool print_matrix(const char *path, const struct tune_request *request,
                         const struct predictor *predictor, bool *wasteful) {
    SCOPED_POOL(pool);
    SCOPED_GPU_MATRIX(m);
    struct csr a;
    SCOPED_TUNING(tuning) = tuning_start(&a, request, predictor, NULL);
    const char *file = path_name(path);
    const char *name = pool_print(&pool, "%.*s", (int)strcspn(file, "."), file);
    double waste = 0;
    if (!name || !matrix_read(path, &pool, &a) || !gpu_matrix_from_host(&a, &m) ||
        !print_row(name, &m, (struct row){.plan = "plain", .kernel = "csr"}, &waste))
        return false;
    for (int live = 0; live <= request_allows(request, LARTUNE_VALUES_LIVE); live++) {
        struct new_plan plan;
        if (!tune_plan(&tuning, live ? LARTUNE_VALUES_LIVE : LARTUNE_VALUES_COPY, &plan))
            return false;
        const struct plan_choice *chosen = plan.entry.choices;
        struct row row = {live ? "live" : "copy", chosen->kernel, chosen->ordering, plan.old_index,
                          live};
        if (!print_row("", &m, row, &waste)) return false;
        *wasteful |= waste > MOST_WASTE;
    }
    return true;
}

static bool read_machine(const char *path, double scale, struct machine *machine) {
    json_auto_t *description = json_file_read(path);
    if (!description || !machine_from_json(description, machine)) return false;
    if (machine->target != LARTUNE_TARGET_CUDA) return fail("%s does not describe a GPU", path);
    if (!(scale >= 1e-3 && scale <= 1)) return fail("the scale must be from 0.001 to 1");
    *machine =
        machine_gpu(machine->threads, machine->l1_bytes,
                    max64(machine->l1_bytes, (int64_t)(scale * (double)machine->l2_bytes)),
                    machine->memory_bytes, (int64_t)(scale * (double)machine->bytes_per_second));
    return true;
}

static bool force_kernel(const char *name, struct tune_request *request) {
    request->kernel = kernel_named(request_registry(request), name);
    return (request->kernel && request->kernel->role == ROLE_OWN) ||
           fail("%s is not one of lartune's own CUDA kernels", name);
}

int main(int argc, char **argv) {
    SCOPED_POOL(pool);
    SCOPED_PREDICTOR(predictor);
    struct tune_request request = {0};
    bool is_forced = argc > 2 && strcmp(argv[argc - 2], "--kernel") == 0, wasteful = false;
    int end = is_forced ? argc - 2 : argc;
    if (end < 4)
        return fputs("usage: gpu_traffic MACHINE.json SCALE MATRIX... [--kernel NAME]\n", stderr),
               2;
    bool ok = read_machine(argv[1], strtod(argv[2], NULL), &request.machine) &&
              (!is_forced || force_kernel(argv[argc - 1], &request)) &&
              predictor_load(&request, NULL, &pool, &predictor) && gpu_open(&(int){0});
    if (ok)
        puts("| Matrix | Plan | Kernel | Matrix bytes | By request | Worst stream | All waste | "
             "Vector bytes | Conflicts |\n|---|---|---|---|---|---|---|---|---|");
    for (int i = 3; ok && i < end; i++) ok = print_matrix(argv[i], &request, &predictor, &wasteful);
    if (!ok) return fprintf(stderr, "%s\n", lartune_last_error()), 2;
    return wasteful;
}

#include "select/spmv/physics.h"

#include <string.h>

#include "core/error.h"
#include "kernel/csr/csr.h"
#include "manifest/json.h"
#include "matrix/block_csr.h"
#include "select/model/factors.h"
#include "spmv/operation.h"

enum { FACTORS_VERSION = 1 };

extern const unsigned char shipped_spmv_factors[]; /* the text of models/cpu/spmv.json */

/* In the order that spmv_count_work fills them. */
static const struct term kernel_list[] = {{"indexed", RESOURCE_CORE, 1.3},
                                          {"contiguous", RESOURCE_CORE, 0.25},
                                          {"contiguous_words", RESOURCE_CORE, 0.2},
                                          {"pieces", RESOURCE_CORE, 2},
                                          {"rows", RESOURCE_CORE, 1},
                                          {"new_lengths", RESOURCE_CORE, 3},
                                          {"chained", RESOURCE_CORE, 0.2},
                                          {"lines", RESOURCE_CORE, 1},
                                          {"streamed", RESOURCE_STREAM, 1},
                                          {"written", RESOURCE_STREAM, 1},
                                          {"strided", RESOURCE_WAIT, 0.7},
                                          {"past_l1", RESOURCE_WAIT, 0.3},
                                          {"gathered", RESOURCE_WAIT, 0.3},
                                          {"chased", RESOURCE_WAIT, 0.03},
                                          {"isolated", RESOURCE_WAIT, 0.25},
                                          {"x_lines", RESOURCE_WAIT, 0.3},
                                          {"team", RESOURCE_EXTRA, 1},
                                          {"call", RESOURCE_EXTRA, 60}};

static const struct term shuffle_list[] = {{"elements", RESOURCE_EXTRA, 1},
                                           {"streamed", RESOURCE_EXTRA, 3},
                                           {"gathered", RESOURCE_EXTRA, 0.05},
                                           {"exchanged", RESOURCE_EXTRA, 0.005},
                                           {"team", RESOURCE_EXTRA, 2}};

const struct terms spmv_terms = {kernel_list, COUNT_OF(kernel_list)},
                   shuffle_terms = {shuffle_list, COUNT_OF(shuffle_list)};

void spmv_count_work(const struct spmv_job *job, const struct kernel_estimate *e, double *work) {
    const struct spmv_shape *s = &job->shape;
    double entry = job->prices.entry, byte = price_of_byte(&job->prices, e->moved_bytes);
    const double *gathered = job->prices.line[READ_GATHERED];
    const double counted[] = {
        entry * e->indexed,
        entry * e->contiguous,
        entry * e->contiguous * s->value_bytes / sizeof(double),
        entry * e->pieces,
        entry * s->rows,
        entry * s->new_lengths,
        entry * s->chained,
        entry * e->moved_bytes / LINE_BYTES,
        byte * e->moved_bytes,
        byte * s->rows * s->value_bytes,
        s->nnz * job->reads.strided,
        s->nnz * job->reads.past_l1,
        s->nnz * job->reads.gathered,
        s->nnz * job->reads.chased,
        s->nnz * job->reads.isolated,
        e->x_lines * fmax(curve_at(gathered, s->cols * s->value_bytes) - gathered[0], 0),
        job->prices.team,
        entry * job->prices.workers};
    _Static_assert(sizeof counted / sizeof *counted == sizeof kernel_list / sizeof *kernel_list,
                   "a count for each term");
    memcpy(work, counted, sizeof counted);
}

/* The whole matrix passes through the cache between two shuffles. A line that another core wrote
 * costs more the further apart the cores are, and so does starting a team. */
void spmv_count_shuffle(const struct spmv_job *job, double *work) {
    const struct spmv_shape *s = &job->shape;
    const struct prices *p = &job->prices;
    double elements = s->rows + s->cols, bytes = elements * s->value_bytes;
    double footprint = bytes + s->nnz * (s->value_bytes + sizeof(int32_t));
    const double counted[] = {p->entry * elements, price_of_byte(p, footprint) * bytes,
                              curve_at(p->line[READ_GATHERED], bytes) * elements,
                              ratio(p->team, log2(p->workers) * p->workers) * bytes / LINE_BYTES,
                              p->team};
    memcpy(work, counted, sizeof counted);
}

struct demand spmv_demand(const struct spmv_job *job, const struct kernel_estimate *e,
                          const double *factors) {
    double work[MAX_TERMS];
    spmv_count_work(job, e, work);
    return demand_of(spmv_terms, factors, work);
}

double spmv_shuffle_seconds(const struct spmv_job *job, const struct spmv_factors *factors) {
    double work[MAX_TERMS];
    spmv_count_shuffle(job, work);
    return demand_seconds(demand_of(shuffle_terms, factors->shuffle, work));
}

/* The caller's values lie by rows, so no vector takes them as they come. An entry that would have
 * been contiguous costs nearly what an indexed one does in plain CSR. */
struct demand spmv_demand_live(const struct spmv_job *job, struct kernel_estimate copy,
                               double held_bytes, const double *factors) {
    const double LIVE_ENTRY = 0.9;
    const struct spmv_shape *s = &job->shape;
    double by_rows = copy.contiguous;
    copy.moved_bytes =
        fmax(copy.moved_bytes, held_bytes + (s->nnz + s->rows + s->cols) * s->value_bytes);
    copy.contiguous = 0;
    struct demand demand = spmv_demand(job, &copy, factors);
    demand.ns[RESOURCE_CORE] += LIVE_ENTRY * job->prices.entry * by_rows;
    return demand;
}

/* A chained row is too long to overlap the next, and too short for vectors. */
struct spmv_shape spmv_shape_of(const struct csr *a) {
    enum { STRETCHES = 16, ROWS = 32, OVERLAPPED = 8, LEARNT_ROWS = 20000 };
    int64_t rows = csr_blocks(a) ? 0 : min64(a->rows / STRETCHES, ROWS), changes = 0, chained = 0;
    for (int64_t i = 0; i < STRETCHES; i++) {
        int32_t first = (int32_t)(a->rows * (2 * i + 1) / (2L * STRETCHES) - rows / 2);
        for (int32_t row = first + 1; row < first + rows; row++) {
            int32_t length = csr_row_length(a, row);
            changes += length != csr_row_length(a, row - 1);
            chained += length < CSR_VECTOR_ROW ? max64(length - OVERLAPPED, 0) : 0;
        }
    }
    double scale = rows > 1 ? a->rows / (double)(STRETCHES * (rows - 1)) : 0;
    double unlearnt = fmin(1, (double)a->rows / LEARNT_ROWS); /* by the branch predictor */
    return (struct spmv_shape){.rows = a->rows,
                               .cols = a->cols,
                               .nnz = (double)a->nnz,
                               .value_bytes = (double)value_size(a->type),
                               .new_lengths = unlearnt * scale * (double)changes,
                               .chained = scale * (double)chained};
}

struct spmv_job spmv_job_of(const struct spmv_shape *shape, const struct machine *machine) {
    int workers = split_work((int64_t)(shape->rows + shape->nnz), machine->threads).workers;
    struct spmv_job job = {.shape = *shape, .prices = prices_for(machine, workers)};
    job.reads = price_reads(&job.prices, &shape->reads);
    return job;
}

bool spmv_factors_from_json(json_t *root, struct spmv_factors *factors) {
    const struct registry *registry = spmv_registry(LARTUNE_TARGET_CPU);
    json_t *kernels = NULL, *shuffle = NULL;
    if (!json_check_version(root, FACTORS_VERSION) ||
        !json_take(root, "factors", "{s:o, s:o}", "kernels", &kernels, "shuffle", &shuffle))
        return false;
    for (int k = 0; k < registry->count; k++) {
        json_t *own = json_object_get(kernels, registry->kernels[k]->name);
        factors_set_usual(spmv_terms, factors->kernels[k]);
        if (own && !factors_from_json(spmv_terms, own, factors->kernels[k]))
            return fail_at("%s", registry->kernels[k]->name);
    }
    return factors_from_json(shuffle_terms, shuffle, factors->shuffle) || fail_at("shuffle");
}

json_t *spmv_factors_to_json(const struct spmv_factors *factors) {
    const struct registry *registry = spmv_registry(LARTUNE_TARGET_CPU);
    json_t *kernels = json_object();
    for (int k = 0; k < registry->count; k++)
        json_put(&kernels, registry->kernels[k]->name,
                 factors_to_json(spmv_terms, factors->kernels[k]));
    return json_pack("{s:i, s:o, s:o}", "format_version", FACTORS_VERSION, "kernels", kernels,
                     "shuffle", factors_to_json(shuffle_terms, factors->shuffle));
}

bool spmv_factors_shipped(struct spmv_factors *factors) {
    json_auto_t *root = json_loads((const char *)shipped_spmv_factors, 0, NULL);
    return root ? spmv_factors_from_json(root, factors) : fail_memory();
}

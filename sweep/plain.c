#include "sweep/plain.h"

#include <string.h>

static void copy_blocks(const struct splitting *s, struct pool *pool, struct plain_side *p) {
    if (s->starts) p->starts = pool_copy(pool, s->starts, s->blocks + 1L, sizeof *s->starts);
    if (!s->form.has_pivots[p->side]) return;
    if (s->starts)
        p->pivot_starts = pool_copy(pool, s->pivot_starts, s->blocks + 1L, sizeof *s->pivot_starts);
    p->pivots = pool_copy(pool, s->pivots, s->starts ? s->pivot_starts[s->blocks] : s->blocks,
                          value_size(s->a.type));
    p->must_divide = s->must_divide;
}

static bool lay_out(const struct side_job *job, struct laid_side *laid) {
    const struct splitting *s = job->splitting;
    const struct csr *a = &s->a;
    const int32_t *lengths = s->lengths[job->side];
    size_t size = value_size(a->type);
    struct plain_side p = {.side = job->side,
                           .blocks = s->blocks,
                           .offsets = pool_take(job->pool, a->rows + 1L, sizeof *p.offsets)};
    if (!p.offsets) return false;
    p.offsets[0] = 0;
    for (int32_t row = 0; row < a->rows; row++) p.offsets[row + 1] = p.offsets[row] + lengths[row];
    p.columns = pool_take(job->pool, p.offsets[a->rows], sizeof *p.columns);
    p.values = pool_take(job->pool, p.offsets[a->rows], size);
    copy_blocks(s, job->pool, &p);
    if (job->pool->failed) return false;
    for (int32_t row = 0; row < a->rows; row++) {
        if (lengths[row] == 0) continue;
        struct half_row h = half_row(s, job->side, row);
        memcpy(p.columns + p.offsets[row], h.columns, h.length * sizeof *h.columns);
        memcpy((char *)p.values + p.offsets[row] * size, (const char *)a->values + h.first * size,
               h.length * size);
        laid->pieces += row > 0 && lengths[row] != lengths[row - 1];
        laid->links += h.columns[h.length - 1] == row - 1 || h.columns[0] == row + 1;
    }
    laid->loop = LOOP_OF_TYPE(pass_loop, plain_pass, a->type, job->setup->isa);
    return (laid->layout = pool_copy(job->pool, &p, 1, sizeof p)) != NULL;
}

const struct side_format plain_format = {.lay_out = lay_out};

#include "runtime/arguments.h"

#include <string.h>

#include "core/error.h"
#include "operation/table.h"

#define END_OF(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Copies a struct that starts with its size. Fields that an older caller lacks become zero; fields
 * that only a newer caller knows must be zero. `least` is the size of the first release. */
static bool take_sized(const char *name, const void *given, size_t least, void *own, size_t size) {
    size_t given_size = *(const size_t *)given;
    if (given_size < least || given_size > 4096) return fail("set size to sizeof(%s)", name);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i]) return fail("%s sets a field of a newer lartune", name);
    memset(own, 0, size);
    memcpy(own, given, given_size < size ? given_size : size);
    return true;
}

bool take_description(const lartune_csr *given, lartune_csr *view) {
    if (!given) return fail("matrix is NULL");
    return take_sized("lartune_csr", given, END_OF(lartune_csr, values), view, sizeof *view);
}

static bool check_sweeps(const lartune_options *o) {
    bool has_factors = o->triangle == LARTUNE_TRIANGLE_BOTH;
    if ((unsigned)o->relaxation > LARTUNE_RELAX_INODES)
        return fail("relaxation is not a known kind");
    if (o->relaxation && (o->columns || o->triangle))
        return fail("a plan for relaxation cannot have columns or a triangle");
    if (o->block_size && !o->relaxation && !has_factors)
        return fail("block_size is set, but neither relaxation nor LARTUNE_TRIANGLE_BOTH is");
    if (o->block_size < 0) return fail("block_size is negative");
    if (o->inverted_pivots && !has_factors)
        return fail("inverted_pivots is set, but triangle is not LARTUNE_TRIANGLE_BOTH");
    return !(has_factors && o->unit_diagonal) ||
           fail("with both triangles the lower has a unit diagonal; leave unit_diagonal 0");
}

static bool check_problem(const lartune_options *o) {
    if (o->columns < 0) return fail("columns is negative");
    if ((unsigned)o->layout > LARTUNE_COLUMN_MAJOR) return fail("layout is not a known one");
    if (o->layout && !o->columns) return fail("layout is set, but columns is not");
    if ((unsigned)o->triangle > LARTUNE_TRIANGLE_BOTH) return fail("triangle is not a known one");
    if (o->unit_diagonal && !o->triangle) return fail("unit_diagonal is set, but triangle is not");
    if (o->columns && o->triangle) return fail("a plan cannot have both columns and a triangle");
    if (!check_sweeps(o)) return false;
    struct problem problem = problem_of_options(o);
    return problem_allows(&problem, o->target, o->values, o->vectors);
}

static bool check_first_use(const lartune_options *o) {
    if (o->expected_calls < 0) return fail("expected_calls is negative");
    if (!o->tunes_on_use) return true;
    if (o->target != LARTUNE_TARGET_CPU) return fail("tunes_on_use is only for a CPU");
    if (o->require_tuned) return fail("a plan cannot have both tunes_on_use and require_tuned");
    return o->vectors == LARTUNE_VECTORS_ORIGINAL ||
           fail("tunes_on_use may change the ordering, so the vectors cannot be permuted");
}

bool take_options(const lartune_options *given, lartune_options *options) {
    *options = (lartune_options){0};
    if (given && !take_sized("lartune_options", given, END_OF(lartune_options, require_tuned),
                             options, sizeof *options))
        return false;
    if (options->threads < 0 || options->threads > MAX_THREADS)
        return fail("threads is %d, not 0 to %d", options->threads, MAX_THREADS);
    if ((unsigned)options->values > LARTUNE_VALUES_LIVE) return fail("values is not a known kind");
    if ((unsigned)options->target > LARTUNE_TARGET_CUDA) return fail("target is not a known one");
    if (options->stream && options->target != LARTUNE_TARGET_CUDA)
        return fail("stream is set, but target is not LARTUNE_TARGET_CUDA");
    if ((unsigned)options->vectors > LARTUNE_VECTORS_PERMUTED)
        return fail("vectors is not a known kind");
    return check_problem(options) && check_first_use(options);
}

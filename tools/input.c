#include "select/progress.h"
#include "tools/command.h"

bool read_matrix_operand(const struct arguments *arguments, const char *path, struct pool *pool,
                         struct csr *a) {
    static const char *const kinds[] = {"metis", "directed", "undirected"};
    int kind = -1;
    int64_t base = 0;
    if (!flag_choice(arguments, "graph", kinds, 3, &kind) ||
        !flag_integer(arguments, "base", 0, 1, &base))
        return false;
    struct graph_reading graph = {.kind = GRAPH_METIS + kind,
                                  .has_base = flag_value(arguments, "base") != NULL,
                                  .base = (int)base};
    if (!matrix_read_as(path, &graph, pool, a)) return false;
    if (*graph.note) progress_note("%s: %s", path, graph.note);
    return true;
}

/* Edge lists: an edge from i to j is entry (i, j) of a square matrix. */
#include <inttypes.h>
#include <math.h>

#include "core/error.h"
#include "core/numeric.h"
#include "io/decimal.h"
#include "io/formats.h"
#include "io/numbers.h"
#include "io/table.h"
#include "matrix/triplets.h"

struct reader {
    struct table table;
    struct text text;
    int lowest_allowed;
    int64_t lowest, highest, highest_line;
    struct decimal_marks marks;
    struct triplets t;
};

/* NumPy writes a vertex as 1.000000000000000000e+00. With a shorter fraction, the point may part
 * thousands, and the exponent may hide rounding. */
static bool read_vertex(struct reader *r, struct word word, int64_t *vertex) {
    enum { PLAIN_ZERO = 2, FULL_PRECISION = 16 };
    double number = 0;
    bool is_exact = word_length(word) > FULL_PRECISION ||
                    (word_length(word) > PLAIN_ZERO &&
                     word_is((struct word){word.last - PLAIN_ZERO, word.last}, ".0"));
    if (is_exact && parse_double(word.first, word.last, &number) && number == floor(number) &&
        number >= r->lowest_allowed && number < INT32_MAX)
        *vertex = (int64_t)number;
    else if (!word_integer(word, "vertex", r->lowest_allowed, INT32_MAX - 1, vertex))
        return false;
    r->lowest = min64(r->lowest, *vertex);
    if (*vertex > r->highest) r->highest_line = r->text.line;
    r->highest = max64(r->highest, *vertex);
    return true;
}

static bool read_edges(struct reader *r) {
    const struct table *table = &r->table;
    const int *columns = table->columns;
    int64_t needed =
        1 + max64(max64(columns[ROLE_SOURCE], columns[ROLE_TARGET]), columns[ROLE_WEIGHT]);
    struct word fields[MAX_COLUMNS];
    for (int count = 0; (count = table_row(table, &r->text, fields));) {
        int64_t from = 0, to = 0;
        double weight = 1;
        if (count < needed || count > table->width)
            return fail("it has %d field%s, and the first line has %d", count,
                        count == 1 ? "" : "s", table->width);
        if (!read_vertex(r, fields[columns[ROLE_SOURCE]], &from) ||
            !read_vertex(r, fields[columns[ROLE_TARGET]], &to) ||
            (columns[ROLE_WEIGHT] >= 0 &&
             !decimal_read(fields[columns[ROLE_WEIGHT]], r->text.line, &r->marks, &weight)))
            return false;
        triplets_add(&r->t, from, to, weight);
    }
    return r->t.count > 0 || fail("there is no edge");
}

static int64_t line_of_edge(const struct reader *r, int64_t edge) {
    struct text text = r->table.body;
    struct word fields[MAX_COLUMNS];
    while (edge-- >= 0) table_row(&r->table, &text, fields);
    return text.line;
}

/* Such as "VERTICES EDGES", or the size line of a Matrix Market file that has lost its banner. */
static bool starts_with_counts(const struct triplets *t) {
    struct triplet first = t->entries[0];
    bool counts_edges = first.col == t->count - 1,
         counts_entries = first.value == (double)t->count - 1;
    for (int64_t k = 1; k < t->count && (counts_edges || counts_entries); k++) {
        struct triplet e = t->entries[k];
        counts_edges &= e.row <= first.row && e.col <= first.row;
        counts_entries &= e.row <= first.row && e.col <= first.col;
    }
    return t->count > 2 && (counts_edges || counts_entries);
}

/* Summing the two directions would double the edge, and keeping one would hide a second edge. */
static bool check_listed_once(const struct reader *r, int base) {
    SCOPED_POOL(scratch);
    struct csr listed;
    if (!csr_from_triplets(&r->t, &scratch, &listed)) return false;
    for (int64_t k = 0; k < r->t.count; k++) {
        struct triplet e = r->t.entries[k];
        if (e.row != e.col && csr_find_sorted(&listed, e.col, e.row) >= 0)
            return fail("line %" PRId64 ": the graph is undirected, but %d to %d is also listed "
                        "the other way; if every edge is, give --graph directed",
                        line_of_edge(r, k), e.row + base, e.col + base);
    }
    return true;
}

static bool settle(struct reader *r, struct graph_reading *graph, double memory) {
    if (graph->kind == GRAPH_UNSTATED && starts_with_counts(&r->t))
        return fail("line %" PRId64 ": it looks like a line of counts; remove it, or add a "
                    "%%%%MatrixMarket banner, or give --graph directed if it is an edge",
                    line_of_edge(r, 0));
    bool undirected =
        graph->kind == GRAPH_UNSTATED ? r->table.says_undirected : graph->kind == GRAPH_UNDIRECTED;
    int base = graph->has_base ? graph->base : r->lowest > 0;
    r->t.rows = r->t.cols = (int32_t)(r->highest + 1 - base);
    if (!triplets_check_room(r->t.rows, r->t.cols, (double)r->t.count, undirected, memory))
        return fail_at("line %" PRId64 ": vertex %" PRId64, r->highest_line, r->highest);
    for (int64_t k = 0; k < r->t.count; k++) {
        r->t.entries[k].row -= base;
        r->t.entries[k].col -= base;
    }
    if (undirected && !check_listed_once(r, base)) return false;
    r->t.mirror = undirected;
    char weights[32] = "no weights";
    if (r->table.columns[ROLE_WEIGHT] >= 0)
        snprintf(weights, sizeof weights, "weights in column %d",
                 r->table.columns[ROLE_WEIGHT] + 1);
    if (graph->kind == GRAPH_UNSTATED || !graph->has_base)
        snprintf(graph->note, sizeof graph->note,
                 "read as %s edge list, with vertices from %d and %s; see --graph and --base",
                 undirected ? "an undirected" : "a directed", base, weights);
    return true;
}

bool edges_read(struct source *source, struct graph_reading *graph, struct pool *pool,
                struct csr *a) {
    SCOPED_POOL(scratch);
    struct reader r = {.lowest_allowed = graph->has_base ? graph->base : 0, .lowest = INT32_MAX};
    int64_t lines = 0;
    if (!source_fill_all(source)) return false;
    if (!table_open(&source->held, &r.table)) return fail_at("line %" PRId64, r.table.body.line);
    for (struct text ahead = r.table.body; text_data_line(&ahead, "", &(struct word){0});) lines++;
    if (!triplets_check_room(1, 1, (double)lines, false, source->memory))
        return fail("its %" PRId64 " lines cannot fit in memory", lines);
    r.text = r.table.body;
    r.t = triplets_new(0, 0, lines, &scratch);
    if (!r.t.entries) return false;
    if (!read_edges(&r)) return fail_at("line %" PRId64, r.text.line);
    if (!decimal_marks_check(&r.marks) || !settle(&r, graph, source->memory)) return false;
    source_release(source);
    return csr_from_triplets(&r.t, pool, a);
}

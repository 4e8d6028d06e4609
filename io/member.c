/* Knows one file's format by its content, and hands it to that reader. */
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "io/formats.h"
#include "io/text.h"

enum { FIRST_BYTES = 1 << 16, HEADER_LINES = 8 };

static const struct {
    const char *name;
    bool (*recognises)(const struct bytes *start);
    matrix_reader *read;
} marked_formats[] = {
    {"PETSc", petsc_recognises, petsc_read},
    {"Matrix Market", market_recognises, market_read},
    {"Rutherford-Boeing", boeing_recognises, boeing_read},
};

static bool is_text(const struct bytes *start) {
    return !memchr(start->data, '\0', start->size);
}

static bool fill_header(struct source *source) {
    for (size_t size = FIRST_BYTES;; size *= 2) {
        if (!source_fill(source, size)) return false;
        if (!source->archive || !is_text(&source->held)) return true;
        struct text text = text_start(&source->held);
        int lines = 0;
        while (lines < HEADER_LINES && text_data_line(&text, "#%", &(struct word){0})) lines++;
        if (lines == HEADER_LINES) return true;
    }
}

/* Its entries would pass for edges. */
static bool has_damaged_banner(const struct bytes *start) {
    struct text text = text_start(start);
    struct word line;
    return text_data_line(&text, "", &line) &&
           (word_contains(line, "matrixmarket") || word_contains(line, "matrix coordinate") ||
            (word_length(line) > 2 && strncmp(line.first, "%%", 2) == 0 && line.first[2] != '%'));
}

static bool refuse_unknown(const struct bytes *start) {
    if (strncmp(start->data, "\xFF\xFE", 2) == 0 || strncmp(start->data, "\xFE\xFF", 2) == 0)
        return fail("the text is UTF-16; save it as UTF-8");
    return fail(
        "unknown format: not Matrix Market, Rutherford-Boeing, PETSc, SciPy's .npz, a METIS "
        "graph, or a list of edges between numbered vertices");
}

static bool read_graph(struct source *source, struct graph_reading *graph, struct pool *pool,
                       struct csr *a) {
    enum graph_kind kind = graph->kind;
    if (!is_text(&source->held) || (kind == GRAPH_UNSTATED && !edges_recognises(&source->held)))
        return refuse_unknown(&source->held);
    if (kind == GRAPH_UNSTATED && has_damaged_banner(&source->held))
        return fail("line 1: unknown banner; Matrix Market's starts with %%%%MatrixMarket");
    if (kind == GRAPH_UNSTATED && !graph->has_base) {
        if (!source_fill_all(source)) return false;
        bool fits_metis = metis_recognises(&source->held);
        bool fits_edges = edges_are_regular(&source->held);
        if (fits_metis || (!fits_edges && metis_has_header(&source->held))) kind = GRAPH_METIS;
        if (fits_metis && fits_edges)
            snprintf(graph->note, sizeof graph->note,
                     "read as a METIS graph; if it is an edge list, give --graph");
    }
    if (kind != GRAPH_METIS)
        return edges_read(source, graph, pool, a) || fail_at("as an edge list");
    if (graph->has_base) return fail("--base does not apply to a METIS graph");
    return metis_read(source, pool, a) ||
           fail_at("as a METIS graph%s", graph->kind == kind ? "" : " (see --graph)");
}

bool graph_flags_absent(const struct graph_reading *graph, const char *format) {
    return (graph->kind == GRAPH_UNSTATED && !graph->has_base) ||
           fail("--graph and --base do not apply to a %s file", format);
}

bool member_read(struct source *source, struct graph_reading *graph, struct pool *pool,
                 struct csr *a) {
    if (!fill_header(source)) return false;
    if (source->held.size == 0) return fail("the file is empty");
    for (int i = 0; i < COUNT_OF(marked_formats); i++)
        if (marked_formats[i].recognises(&source->held))
            return graph_flags_absent(graph, marked_formats[i].name) &&
                   marked_formats[i].read(source, pool, a);
    return read_graph(source, graph, pool, a);
}

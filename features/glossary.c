#include "features/glossary.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "core/numeric.h"

/* The first match counts. A term with a subject takes it from the start of the name. */
static const struct term {
    const char *pattern;
    enum feature_family family;
    const char *meaning, *after_subject;
} terms[] = {
    // clang-format off
    {"rows", FAMILY_SIZE, "the number of rows", NULL},
    {"cols", FAMILY_SIZE, "the number of columns", NULL},
    {"nnz", FAMILY_SIZE, "the number of nonzeros", NULL},
    {"density", FAMILY_SIZE, "the density", NULL},
    {"row_share", FAMILY_OTHER, "the shortness of the rows", NULL},
    {"row_overlap", FAMILY_OTHER, "the columns that linked rows share", NULL},
    {"length_changes", FAMILY_OTHER, "how often the row length changes", NULL},
    {"longest_row_load", FAMILY_OTHER, "the longest row, against a thread's work", NULL},
    {"steps_per_thread", FAMILY_OTHER, "the work for each thread", NULL},
    {"x_over_l?", FAMILY_OTHER, "the size of x, against the cache", NULL},
    {"csr_over_l?", FAMILY_OTHER, "the size of the matrix, against the cache", NULL},
    {"*_bytes_per_step", FAMILY_OTHER, "the bytes that ", " moves for an entry"},
    {"*_indexed_per_step", FAMILY_OTHER, "the entries for which ", " finds x by an index"},
    {"*_contiguous_per_step", FAMILY_OTHER, "the entries for which ", " reads x by vectors"},
    {"*_pieces_per_step", FAMILY_OTHER, "the pieces that ", " takes its entries in"},
    {"new_lengths_per_step", FAMILY_OTHER, "how often the row length changes", NULL},
    {"chained_per_step", FAMILY_OTHER, "the entries that wait for their row's sum", NULL},
    {"value_bytes", FAMILY_OTHER, "the size of a value", NULL},
    {"threads", FAMILY_OTHER, "the number of threads", NULL},
    {"strided_reads_*", FAMILY_OTHER, "the reads of x that follow a stream", NULL},
    {"random_reads_*", FAMILY_OTHER, "the reads of x that jump", NULL},
    {"log_least_bytes", FAMILY_OTHER, "the size of the most compact format", NULL},
    {"*rd_[012]", FAMILY_OTHER, "the reuses of x that come soon", NULL},
    {"*rd_[3456]", FAMILY_OTHER, "the reuses of x that come late", NULL},
    {"*rd_[789]", FAMILY_OTHER, "the reuses of x that come very late", NULL},
    {"beyond_l1", FAMILY_OTHER, "the reads of x that miss L1", NULL},
    {"beyond_l2", FAMILY_OTHER, "the reads of x that miss L2", NULL},
    {"beyond_l3", FAMILY_OTHER, "the reads of x that miss L3", NULL},
    {"beyond_tlb", FAMILY_OTHER, "the reads of x that miss the TLB", NULL},
    {"*compactness", FAMILY_OTHER, "the graph's likeness to a mesh", NULL},
    {"*ball_spread", FAMILY_OTHER, "how far apart neighbours are numbered", NULL},
    {"headroom_symmetry", FAMILY_OTHER, "the symmetric pairs that an ordering could bring together", NULL},
    {"headroom_*", FAMILY_OTHER, "the cache misses that an ordering could remove", NULL},
    {"symmetric_share", FAMILY_OTHER, "the entries that equal their mirror images", NULL},
    {"far_symmetric_share", FAMILY_OTHER, "the symmetric pairs far from the diagonal", NULL},
    {"row_mean", FAMILY_SPATIAL, "the mean length of a row", NULL},
    {"row_max", FAMILY_SPATIAL, "the longest row", NULL},
    {"row_min", FAMILY_SPATIAL, "the shortest row", NULL},
    {"row_nonempty", FAMILY_SPATIAL, "the number of rows in use", NULL},
    {"row_*", FAMILY_SPATIAL, "the evenness of the row lengths", NULL},
    {"col_mean", FAMILY_SPATIAL, "the mean length of a column", NULL},
    {"col_max", FAMILY_SPATIAL, "the longest column", NULL},
    {"col_min", FAMILY_SPATIAL, "the shortest column", NULL},
    {"col_nonempty", FAMILY_SPATIAL, "the number of columns in use", NULL},
    {"col_*", FAMILY_SPATIAL, "the evenness of the column lengths", NULL},
    {"tile_row_*", FAMILY_SPATIAL, "the nonzeros in each band of rows", NULL},
    {"tile_col_*", FAMILY_SPATIAL, "the nonzeros in each band of columns", NULL},
    {"tile_*", FAMILY_SPATIAL, "how the nonzeros cluster in tiles", NULL},
    {"uniq_row_*", FAMILY_SPATIAL, "how far adjacent rows scatter", NULL},
    {"uniq_col_*", FAMILY_SPATIAL, "how far adjacent columns scatter", NULL},
    {"pot_reuse_row_*", FAMILY_SPATIAL, "the number of tiles that a row crosses", NULL},
    {"pot_reuse_col_*", FAMILY_SPATIAL, "the number of tiles that a column crosses", NULL},
    {"fft_*_direction_*", FAMILY_SPECTRAL, "the direction of the pattern's stripes", NULL},
    {"fft_*_quadrant_*", FAMILY_SPECTRAL, "the direction of the pattern's stripes", NULL},
    {"fft_*_entropy", FAMILY_SPECTRAL, "the pattern's likeness to noise", NULL},
    {"fft_*_flatness", FAMILY_SPECTRAL, "the pattern's likeness to noise", NULL},
    {"fft_*_energy_*", FAMILY_SPECTRAL, "the pattern's contrast", NULL},
    {"fft_*", FAMILY_SPECTRAL, "the pattern's mix of coarse and fine detail", NULL},
    // clang-format on
};

static const struct term *term_of(const char *name) {
    for (int i = 0; i < COUNT_OF(terms); i++)
        if (fnmatch(terms[i].pattern, name, 0) == 0) return &terms[i];
    return NULL;
}

enum feature_family feature_family(const char *name) {
    const struct term *term = term_of(name);
    return term ? term->family : FAMILY_OTHER;
}

const char *feature_meaning(const char *name, char *text) {
    const struct term *term = term_of(name);
    if (term && term->after_subject)
        snprintf(text, MEANING_LENGTH, "%s%.*s%s", term->meaning,
                 (int)(strlen(name) - strlen(term->pattern + 1)), name, term->after_subject);
    else
        snprintf(text, MEANING_LENGTH, "%s", term ? term->meaning : name);
    return text;
}

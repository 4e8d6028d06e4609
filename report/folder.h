/* Folders of manifests or recordings, with a line for each matrix. */
#pragma once

#include "manifest/recording.h"
#include "report/changes.h"

struct listed_matrix {
    const char *path;
    struct matrix_identity matrix;
};

struct listing {
    struct listed_matrix *matrices; /* those with the most nonzeros first */
    int count;
    int name_width; /* of the column of names */
};

/* `suffix` is that of manifests or of recordings. */
bool listing_read(const char *folder, const char *suffix, struct pool *pool,
                  struct listing *listing);
/* For each of a's, the index of its like in b, or -1. That is the same matrix's manifest, or
 * failing that, the one of the same name. NULL on failure. */
int *listing_match(const struct listing *a, const struct listing *b, struct pool *pool);

/* A line is a matrix's name and size, and then one of the three endings. */
void print_heading(int name_width, const char *last_column);
void print_line_start(int name_width, const struct listed_matrix *listed);
void print_plans_briefly(const struct manifest *manifest);
void print_uses_briefly(const struct recording *recording);
void print_changes_briefly(const struct comparison *comparison);

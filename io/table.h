/* An edge list as a table: what parts its fields, and which of them hold an edge. */
#pragma once

#include "io/text.h"

enum { MAX_COLUMNS = 32 };
enum role { ROLE_SOURCE, ROLE_TARGET, ROLE_WEIGHT, ROLES };

struct table {
    struct text body;     /* after any header */
    char separator;       /* ' ' for any run of blanks */
    int width;            /* the fields of a row */
    int columns[ROLES];   /* -1 for the weight, if there is none */
    bool says_undirected; /* in a leading comment */
};

/* A failure is at the body's line. */
bool table_open(const struct bytes *content, struct table *table);
/* Fills `fields` with the next row's, unquoted. Returns their count, less any empty ones at the
 * end, or 0 at the end of the text. Past MAX_COLUMNS, a row's fields are not counted. */
int table_row(const struct table *table, struct text *text, struct word *fields);

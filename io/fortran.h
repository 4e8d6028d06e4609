/* Numbers laid out by a Fortran format, such as (16I5) or (1P,5D16.9). */
#pragma once

#include "io/text.h"

enum { MAX_FIELDS = 256 };

struct fortran_format {
    int fields, width; /* of a line, and of a field */
    int decimals, scale;
};

/* Takes the first parenthesised format from *rest. */
bool fortran_take_format(struct word *rest, struct fortran_format *format);
/* Reads a line of `count` numbers, at most the format's fields. */
bool fortran_read_line(const struct fortran_format *format, struct word line, int count,
                       double *values);

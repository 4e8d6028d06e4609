#include "core/npy.h"

#include <stdio.h>
#include <string.h>

enum { PREAMBLE_BYTES = 10 };

void npy_header(const char *type, long long count, char *header) {
    static const char preamble[PREAMBLE_BYTES] = {
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - PREAMBLE_BYTES, 0};
    char shape[24] = "", *text = header + PREAMBLE_BYTES;
    if (count >= 0) snprintf(shape, sizeof shape, "%lld,", count);
    memcpy(header, preamble, PREAMBLE_BYTES);
    text += snprintf(text, NPY_HEADER_BYTES - PREAMBLE_BYTES,
                     "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", type, shape);
    memset(text, ' ', header + NPY_HEADER_BYTES - text);
    header[NPY_HEADER_BYTES - 1] = '\n';
}

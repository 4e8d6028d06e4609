/* Plain CSR on a column-major X and Y, which stay where they are. Several columns share each entry
 * and each row's end. Where rows are short, that beats copying X into rows and Y out of them. Its
 * state is a struct csr_state. */
#pragma once

#include "kernel/csr/csr.h"

/* At a time. More would make too many streams for the processor to follow. */
enum { DIRECT_COLUMNS = 4 };

part_loop LOOP_VARIANTS(direct_loop);

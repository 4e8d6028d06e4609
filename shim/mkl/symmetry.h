#pragma once

#include <stdbool.h>

#include "lartune.h"

/* Whether each entry has a mirror with the same bits. Rows may be unsorted; it needs no memory. */
bool entries_are_symmetric(const lartune_csr *a);

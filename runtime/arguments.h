/* The public structs, checked and brought to this release's size. */
#pragma once

#include <stdbool.h>

#include "lartune.h"

/* `given` may be NULL, for the defaults. */
bool take_options(const lartune_options *given, lartune_options *options);
/* It leaves the arrays unread. */
bool take_description(const lartune_csr *given, lartune_csr *view);

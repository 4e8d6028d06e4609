/* Plans made through the public API. */
#pragma once

#include "lartune.h"
#include "matrix/csr.h"

lartune_plan *plan_of(const struct csr *a, lartune_options options);
/* The input must be refused as invalid, with this in the message. */
void assert_no_plan(struct csr a, lartune_options options, const char *cause);

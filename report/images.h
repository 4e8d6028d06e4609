#pragma once

#include "manifest/manifest.h"

/* Figures of the sparsity pattern and its spectrum, as stored and in the plan's order. */
bool draw_images(FILE *file, const struct manifest *manifest, const struct plan_entry *plan);

/* What storing a plan comes to: the files beside the manifest, and the manifest's new content. */
#pragma once

#include "manifest/index_file.h"
#include "manifest/manifest.h"

enum { ROW_ORDER_FILE, COLUMN_ORDER_FILE, REWRITES_FILE, PLAN_FILES };

struct addition {
    const struct matrix_identity *matrix;
    const struct new_plan *plan;
    struct index_file files[PLAN_FILES];
};

struct addition addition_of(const struct matrix_identity *matrix, const struct new_plan *plan);
/* `earlier` may be empty. NULL if memory runs out. */
json_t *addition_apply(const struct addition *addition, const struct manifest *earlier);

/* Fitted factors, as an object with a number for each term. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "select/model/demand.h"

void factors_set_usual(struct terms terms, double *factors);
/* Those of 0 are left out. */
json_t *factors_to_json(struct terms terms, const double *factors);
bool factors_from_json(struct terms terms, json_t *object, double *factors);

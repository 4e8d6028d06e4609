/* What every JSON file here needs from Jansson, with lartune's errors. */
#pragma once

#include <jansson.h>

#include "core/machine.h"

#define JSON_FILE_FORMAT (JSON_INDENT(2) | JSON_REAL_PRECISION(6))

/* NULL on failure, with a message that names the file and the line. */
json_t *json_file_read(const char *path);
/* Only the root's members up to the first that is an object, which must be flat and near the start.
 * The rest of the file is neither read nor checked. */
json_t *json_file_read_opening(const char *path);
/* Indented, with six significant digits. A NULL root counts as out of memory. */
bool json_file_write(const char *path, const json_t *root);
bool json_print(FILE *file, const json_t *root);

/* json_unpack. An error names `what`. */
bool json_take(json_t *object, const char *what, const char *format, ...);
/* Fails unless the root has a format_version from 1 to `newest`. */
bool json_check_version(json_t *root, int newest);

/* JSON has null where C has NaN or infinity. */
json_t *json_number_or_null(double value);
double json_number_or_nan(const json_t *value);

/* Sets *index to the position of `name` among `count` names. */
bool name_find(const char *what, const char *name, const char *const *names, int count, int *index);

json_t *machine_to_json(const struct machine *machine);
json_t *machine_and_rates_to_json(const struct machine *machine);
bool machine_from_json(json_t *object, struct machine *machine);

/* Jansson's own message for a wrong type does not name the key, so each is taken alone. */
static inline bool json_take_string(json_t *object, const char *name, const char **text) {
    return json_take(object, name, "{s:s}", name, text);
}

/* Gives the value to *object. If either is NULL, or memory runs out, *object is freed and becomes
 * NULL, so a run of these needs one check at its end. */
static inline void json_put(json_t **object, const char *name, json_t *value) {
    if (json_object_set_new(*object, name, value) == 0) return;
    json_decref(*object);
    *object = NULL;
}

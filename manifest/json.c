#include "manifest/json.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/file.h"

bool json_print(FILE *file, const json_t *root) {
    if (json_dumpf(root, file, JSON_FILE_FORMAT) && !ferror(file))
        return fail_as(LARTUNE_OUT_OF_MEMORY, "out of memory while writing JSON");
    fputc('\n', file);
    return true;
}

static bool write_root(FILE *file, const void *root) {
    return json_print(file, root);
}

bool json_file_write(const char *path, const json_t *root) {
    return file_replace(path, write_root, root);
}

bool json_take(json_t *object, const char *what, const char *format, ...) {
    json_error_t error;
    va_list arguments;
    va_start(arguments, format);
    int status = json_vunpack_ex(object, &error, 0, format, arguments);
    va_end(arguments);
    if (status != 0 && json_error_code(&error) == json_error_out_of_memory) return fail_memory();
    return status == 0 || fail("%s: %s", what, error.text);
}

bool json_check_version(json_t *root, int newest) {
    json_int_t version = json_integer_value(json_object_get(root, "format_version"));
    if (version < 1) return fail("format_version is missing, or not a positive whole number");
    return version <= newest ||
           fail("format_version %lld is from a newer lartune; this one reads up to %d", version,
                newest);
}

json_t *json_number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

double json_number_or_nan(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool name_find(const char *what, const char *name, const char *const *names, int count,
               int *index) {
    char known[ERROR_LENGTH / 2] = "";
    for (*index = 0; *index < count; ++*index) {
        if (strcmp(names[*index], name) == 0) return true;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", names[*index]);
    }
    return fail("%s is \"%s\", which is not one of: %s", what, name, known);
}

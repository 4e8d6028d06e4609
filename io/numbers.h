/* Numbers in text, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_LENGTH = 32 };

/* Each is true when all of [first, last) is one number. */
bool parse_double(const char *first, const char *last, double *value);
bool parse_integer(const char *first, const char *last, int64_t *value);

/* Reads a row and a column unless `row` is NULL, and then a value unless that is NULL, with blanks
 * around them. Returns where it stopped, or NULL if one is missing. */
const char *scan_numbers(const char *first, const char *last, uint32_t *row, uint32_t *col,
                         double *value);

/* Each writes at most NUMBER_LENGTH characters, with no terminator, and returns their end.
 * A double gets the shortest text that reads back exactly. */
char *print_double(char *text, double value);
char *print_integer(char *text, int64_t value);

#ifdef __cplusplus
}
#endif

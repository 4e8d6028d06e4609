#include "io/numbers.h"

#include <charconv>
#include <fast_float/fast_float.h>

// from_chars takes no plus sign.
static const char *skip_plus(const char *first, const char *last) {
    return last - first > 1 && first[0] == '+' && first[1] != '-' ? first + 1 : first;
}

bool parse_double(const char *first, const char *last, double *value) {
    auto result = fast_float::from_chars(skip_plus(first, last), last, *value);
    // Out of range still sets the value, to zero or infinity.
    return result.ec != std::errc::invalid_argument && result.ptr == last;
}

bool parse_integer(const char *first, const char *last, int64_t *value) {
    auto result = std::from_chars(skip_plus(first, last), last, *value);
    return result.ec == std::errc() && result.ptr == last;
}

static const char *skip_blanks(const char *at, const char *last) {
    while (at < last && (*at == ' ' || *at == '\t')) at++;
    return at;
}

[[gnu::flatten]] const char *scan_numbers(const char *first, const char *last, uint32_t *row,
                                          uint32_t *col, double *value) {
    const char *at = skip_blanks(first, last);
    if (row) {
        auto result = std::from_chars(at, last, *row);
        if (result.ec != std::errc()) return nullptr;
        result = std::from_chars(skip_blanks(result.ptr, last), last, *col);
        at = skip_blanks(result.ptr, last);
        if (result.ec != std::errc() || (value && at == result.ptr)) return nullptr;
    }
    if (!value) return at;
    auto result = fast_float::from_chars(at, last, *value);
    return result.ec == std::errc() ? skip_blanks(result.ptr, last) : nullptr;
}

char *print_double(char *text, double value) {
    return std::to_chars(text, text + NUMBER_LENGTH, value).ptr;
}

char *print_integer(char *text, int64_t value) {
    return std::to_chars(text, text + NUMBER_LENGTH, value).ptr;
}

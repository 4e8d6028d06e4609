#include "io/fortran.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/numbers.h"

enum { LONGEST = 80, CARD_COLUMNS = 72 };

/* The groups of the pattern below that hold a number. */
enum { SCALE = 1, REPEAT, INNER_SCALE, GAP, WIDTH = 6, DECIMALS = 8, GROUPS };
static const char pattern[] = "^\\(([-+]?[0-9]{1,2}P,?)?([0-9]{1,3})?\\(?([0-9]{1,2}P,?)?"
                              "([0-9]{1,2}X,)?(I|F|D|G|E[SN]?)([0-9]{1,2})(\\.([0-9]{1,2}))?"
                              "(E[0-9])?\\)+$";

static int group_number(const char *text, regmatch_t group, int if_absent) {
    return group.rm_so < 0 ? if_absent : (int)strtol(text + group.rm_so, NULL, 10);
}

bool fortran_take_format(struct word *rest, struct fortran_format *format) {
    char text[LONGEST + 1] = "";
    for (int length = 0, depth = 0; rest->first < rest->last && length < LONGEST;) {
        char c = *rest->first++;
        if (!is_blank(c)) text[length++] = (char)toupper((unsigned char)c);
        depth += (c == '(') - (c == ')');
        if (c == ')' && depth == 0) break;
    }
    if (!*text) return fail("a Fortran format is missing");
    regex_t expression;
    regmatch_t groups[GROUPS];
    if (regcomp(&expression, pattern, REG_EXTENDED)) return fail("out of memory");
    bool matches = regexec(&expression, text, GROUPS, groups, 0) == 0;
    regfree(&expression);
    if (matches)
        *format = (struct fortran_format){
            group_number(text, groups[REPEAT], 1),
            group_number(text, groups[GAP], 0) + group_number(text, groups[WIDTH], 0),
            strchr(text, 'I') ? 0 : group_number(text, groups[DECIMALS], 0),
            group_number(text, groups[SCALE], group_number(text, groups[INNER_SCALE], 0))};
    return (matches && format->fields > 0 && format->fields <= MAX_FIELDS && format->width > 0) ||
           fail("the Fortran format \"%s\" is not one repeated I, F, E, D or G field", text);
}

/* An exponent may start with D, or with its sign alone, and a blank may stand for its plus sign.
 * The scale factor applies only to a number that has none. */
static bool read_field(const struct fortran_format *format, struct word field, double *value) {
    char plain[LONGEST + 16], *end = plain;
    bool has_exponent = false;
    field = word_trimmed(field);
    if (word_length(field) > LONGEST) return fail("the value \"%.*s\" is too long", QUOTED(field));
    for (const char *at = field.first; at < field.last; at++) {
        bool is_letter = toupper((unsigned char)*at) == 'E' || toupper((unsigned char)*at) == 'D';
        bool is_sign = *at == '+' || *at == '-';
        if (!has_exponent && at > field.first && (is_letter || is_sign)) {
            *end++ = 'e';
            has_exponent = true;
            if (is_letter) continue;
        }
        bool is_plus = *at == ' ' && has_exponent && end[-1] == 'e';
        *end++ = (char)(is_plus ? '+' : *at);
    }
    bool has_point = memchr(field.first, '.', word_length(field)) != NULL;
    if (!has_exponent && has_point && format->scale)
        end += snprintf(end, 16, "e%d", -format->scale);
    if (!parse_double(plain, end, value))
        return fail("the field \"%.*s\" is not a number", QUOTED(field));
    return has_point || format->decimals == 0 || *value == 0 || !isfinite(*value) ||
           fail("the value \"%.*s\" has no point, so Fortran would take its last %d digits for "
                "decimals and other programs would not; write the point",
                QUOTED(field), format->decimals);
}

static bool read_fields(const struct fortran_format *format, const struct word *fields, int count,
                        double *values) {
    for (int i = 0; i < count; i++)
        if (!read_field(format, fields[i], &values[i])) return false;
    return true;
}

/* Fields may touch, so then only their columns part them. But editors change blanks, and some
 * writers do not keep to the widths that they declare, so words come first. */
bool fortran_read_line(const struct fortran_format *format, struct word line, int count,
                       double *values) {
    struct word fields[MAX_FIELDS];
    int64_t words = words_split(line, fields, MAX_FIELDS);
    if (words == count && read_fields(format, fields, count, values)) return true;
    int64_t length = (int64_t)count * format->width;
    /* Fortran reads no further than it needs, and old files have scraps and card numbers there. */
    if (word_length(line) < length ||
        (word_length(line) > length && !is_blank(line.first[length]) && length != CARD_COLUMNS))
        return words != count &&
               fail("truncated, or not in its format: the line should have %d numbers of %d "
                    "characters",
                    count, format->width);
    for (int i = 0; i < count; i++, line.first += format->width)
        fields[i] = (struct word){line.first, line.first + format->width};
    return read_fields(format, fields, count, values);
}

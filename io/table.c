#include "io/table.h"

#include <string.h>

#include "core/error.h"
#include "io/formats.h"
#include "io/numbers.h"

#define COMMENTS "#%"
#define TITLE_HINT "only one header may come before the edges, so start a title with #"

enum { MOST_TITLE_LINES = 6 };

static const char *const role_names[ROLES] = {
    "source src from fromnodeid row head u",
    "target dst dest destination to tonodeid col column tail v",
    "weight weights value values val data w"};
static const char not_weights[] = "time timestamp ts date year type label id name key";

static struct word unquoted(struct word field) {
    field = word_trimmed(field);
    if (word_length(field) < 2 || *field.first != '"' || field.last[-1] != '"') return field;
    return word_trimmed((struct word){field.first + 1, field.last - 1});
}

static int split(struct word line, char separator, struct word *fields) {
    int count = 0, filled = 0;
    for (bool more = true; more && count < MAX_COLUMNS; count++) {
        struct word field = {line.first, line.first};
        if (separator == ' ') {
            more = word_take(&line, &field);
        } else {
            for (bool quoted = false;
                 field.last < line.last && (quoted || *field.last != separator);)
                quoted ^= *field.last++ == '"';
            more = field.last < line.last;
            line.first = field.last + more;
        }
        fields[count] = unquoted(field);
        if (word_length(fields[count]) > 0) filled = count + 1;
    }
    return filled;
}

int table_row(const struct table *table, struct text *text, struct word *fields) {
    int count = 0;
    for (struct word line; count == 0 && text_data_line(text, COMMENTS, &line);)
        count = split(line, table->separator, fields);
    return count;
}

/* In a row of numbers it follows the first, since a later comma may be a decimal one. */
static char find_separator(struct word line) {
    const char *at = word_trimmed(line).first, *first = at;
    while (at < line.last && *at && strchr("0123456789.eE+-\"", *at)) at++;
    if (at > first && parse_double(first + (*first == '"'), at - (at[-1] == '"' && at - first > 1),
                                   &(double){0})) {
        while (at < line.last && is_blank(*at)) at++;
        return (char)(at < line.last && *at && strchr(",;|", *at) ? *at : ' ');
    }
    for (const char *separator = ";,|\t"; *separator; separator++)
        if (memchr(line.first, *separator, word_length(line))) return *separator;
    return ' ';
}

static int count_numbers(const struct word *fields, int count) {
    int numbers = 0;
    for (int i = 0; i < count; i++)
        numbers += parse_double(fields[i].first, fields[i].last, &(double){0});
    return numbers;
}

static bool is_among(struct word name, const char *names) {
    struct word rest = {names, names + strlen(names)};
    for (struct word known; word_take(&rest, &known);)
        if (word_length(known) == word_length(name) &&
            strncasecmp(known.first, name.first, word_length(name)) == 0)
            return true;
    return false;
}

/* By their names, or else in order, after any column of row numbers, which has no name. `names` is
 * NULL if there is no header. */
static bool choose_columns(struct table *t, const struct word *names) {
    int *columns = t->columns, first = names && word_length(names[0]) == 0;
    for (int role = 0; role < ROLES; role++) {
        columns[role] = -1;
        for (int i = 0; names && i < t->width && columns[role] < 0; i++)
            if (is_among(names[i], role_names[role])) columns[role] = i;
    }
    int width = t->width - first;
    if (width < 2) return fail("it has one column, and an edge needs two; " TITLE_HINT);
    if (columns[ROLE_SOURCE] < 0 || columns[ROLE_TARGET] < 0) {
        if (width > 3 || columns[ROLE_SOURCE] > first || columns[ROLE_TARGET] == first ||
            (columns[ROLE_WEIGHT] >= 0 && columns[ROLE_WEIGHT] < first + 2))
            return fail("which of the %d columns hold the edges is unclear; name them source, "
                        "target and weight in a header",
                        t->width);
        columns[ROLE_SOURCE] = first;
        columns[ROLE_TARGET] = first + 1;
    }
    int third = 3 * first + 3 - columns[ROLE_SOURCE] - columns[ROLE_TARGET];
    if (width == 3 && !(names && is_among(names[third], not_weights))) columns[ROLE_WEIGHT] = third;
    return true;
}

/* SNAP writes "# Undirected graph: ...", and KONECT "% sym ...". */
static bool says_undirected(struct text text) {
    struct word line, words[2];
    while (text_data_line(&text, "", &line) && strchr(COMMENTS, *word_trimmed(line).first))
        if (words_split(line, words, 2) > 1 &&
            (word_is(words[1], "undirected") || word_is(words[1], "sym")))
            return true;
    return false;
}

/* Returns the count of the first row's fields, and leaves the body after it. */
static int start_table(const struct bytes *content, struct table *t, struct word *fields) {
    struct word line = {content->data, content->data};
    struct text ahead = t->body = text_start(content);
    text_data_line(&ahead, COMMENTS, &line);
    t->separator = find_separator(line);
    return t->width = table_row(t, &t->body, fields);
}

bool table_open(const struct bytes *content, struct table *t) {
    struct word fields[MAX_COLUMNS];
    if (start_table(content, t, fields) == 0) return fail("there is no edge");
    bool has_header = count_numbers(fields, t->width) == 0;
    if (!choose_columns(t, has_header ? fields : NULL)) return false;
    if (!has_header) t->body = text_start(content);
    struct text ahead = t->body;
    int count = table_row(t, &ahead, fields);
    if (count > 0 && count_numbers(fields, count) == 0) return fail(TITLE_HINT);
    t->says_undirected = says_undirected(text_start(content));
    return true;
}

bool edges_recognises(const struct bytes *start) {
    struct text text = text_start(start);
    struct word line, fields[MAX_COLUMNS];
    for (int i = 0; i < MOST_TITLE_LINES && text_data_line(&text, COMMENTS, &line); i++)
        if (count_numbers(fields, split(line, find_separator(line), fields)) >= 2) return true;
    return false;
}

bool edges_are_regular(const struct bytes *content) {
    struct table t;
    struct word fields[MAX_COLUMNS];
    int64_t like_first = 1, others = 0;
    int width = start_table(content, &t, fields);
    if (t.separator != ' ' || count_numbers(fields, width) < width) return true;
    for (int count = 0; (count = table_row(&t, &t.body, fields));)
        *(count == width ? &like_first : &others) += 1;
    return others <= 1 + like_first / 100;
}

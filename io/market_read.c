/* Matrix Market: coordinate and array; real, integer and pattern; any real symmetry. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/numeric.h"
#include "io/formats.h"
#include "io/numbers.h"
#include "matrix/triplets.h"

enum { MAX_WORDS = 6, QUOTED_LENGTH = 40 };

struct word {
    const char *first, *last;
};

struct reader {
    const char *next, *end;
    int64_t line;
    struct word words[MAX_WORDS]; /* of the current line */
    int word_count;
};

struct header {
    bool dense, pattern;
    int mirror; /* the factor on an entry's mirror image; 0 for a general matrix */
    int64_t rows, cols, entries;
};

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static void split_line(struct reader *r) {
    const char *at = r->next;
    r->line++;
    r->word_count = 0;
    for (;;) {
        while (at < r->end && is_blank(*at)) at++;
        if (at == r->end || ends_line(*at)) break;
        const char *first = at;
        while (at < r->end && !is_blank(*at) && !ends_line(*at)) at++;
        if (r->word_count < MAX_WORDS) r->words[r->word_count++] = (struct word){first, at};
    }
    if (at[0] == '\r' && at[1] == '\n') at++;
    r->next = at + (at < r->end);
}

/* Skips blank lines and comments. False at the end of the file. */
static bool next_line(struct reader *r) {
    while (r->next < r->end) {
        split_line(r);
        if (r->word_count > 0 && *r->words[0].first != '%') return true;
    }
    return false;
}

static bool word_is(struct word word, const char *text) {
    size_t length = strlen(text);
    return (size_t)(word.last - word.first) == length && !strncasecmp(word.first, text, length);
}

/* The arguments for a "%.*s". */
#define QUOTED(word) (int)min64((word).last - (word).first, QUOTED_LENGTH), (word).first

static struct reader start_at_banner(const struct bytes *content) {
    struct reader r = {.next = content->data, .end = content->data + content->size};
    if (strncmp(r.next, "\xEF\xBB\xBF", 3) == 0) r.next += 3;
    while (r.word_count == 0 && r.next < r.end) split_line(&r);
    return r;
}

bool market_recognises(const struct bytes *content) {
    struct reader r = start_at_banner(content);
    return r.word_count > 0 &&
           (word_is(r.words[0], "%%MatrixMarket") || word_is(r.words[0], "%MatrixMarket"));
}

static bool read_banner(const struct reader *r, struct header *h) {
    if (r->word_count != 5)
        return fail("the banner must be \"%%%%MatrixMarket matrix FORMAT FIELD SYMMETRY\"");
    struct word object = r->words[1], format = r->words[2], field = r->words[3];
    struct word symmetry = r->words[4];
    if (!word_is(object, "matrix")) return fail("holds a \"%.*s\", not a matrix", QUOTED(object));
    h->dense = word_is(format, "array");
    if (!h->dense && !word_is(format, "coordinate"))
        return fail("unknown format \"%.*s\"", QUOTED(format));
    if (word_is(field, "complex")) return fail("complex matrices are not supported");
    h->pattern = word_is(field, "pattern");
    if (h->pattern && h->dense) return fail("an array cannot be a pattern");
    if (!h->pattern && !word_is(field, "real") && !word_is(field, "double") &&
        !word_is(field, "integer"))
        return fail("unknown field \"%.*s\"", QUOTED(field));
    if (word_is(symmetry, "symmetric") || word_is(symmetry, "hermitian"))
        h->mirror = 1;
    else if (word_is(symmetry, "skew-symmetric"))
        h->mirror = -1;
    else if (!word_is(symmetry, "general"))
        return fail("unknown symmetry \"%.*s\"", QUOTED(symmetry));
    return true;
}

static bool read_integer(struct word word, const char *what, int64_t low, int64_t high,
                         int64_t *value) {
    if (!parse_integer(word.first, word.last, value))
        return fail("the %s \"%.*s\" is not a whole number", what, QUOTED(word));
    if (*value >= low && *value <= high) return true;
    return fail("the %s %" PRId64 " is outside %" PRId64 " to %" PRId64 "%s", what, *value, low,
                high, *value == 0 ? " (Matrix Market counts from 1)" : "");
}

static bool read_size(struct reader *r, struct header *h) {
    if (!next_line(r)) return fail("truncated: the size line is missing");
    if (r->word_count != (h->dense ? 2 : 3))
        return fail("the size line must be \"ROWS COLUMNS%s\"", h->dense ? "" : " ENTRIES");
    if (!read_integer(r->words[0], "row count", 0, INT32_MAX, &h->rows) ||
        !read_integer(r->words[1], "column count", 0, INT32_MAX, &h->cols))
        return false;
    if (h->mirror && h->rows != h->cols) return fail("a symmetric matrix must be square");
    if (!h->dense) return read_integer(r->words[2], "entry count", 0, INT64_MAX, &h->entries);
    h->entries = h->mirror ? h->rows * (h->rows + h->mirror) / 2 : h->rows * h->cols;
    return true;
}

/* An array runs down each column, from the top or else from its stored triangle's edge. */
static int64_t first_stored_row(const struct header *h, int64_t col) {
    return h->mirror ? col + (h->mirror < 0) : 1;
}

/* On entry *row and *col are the previous entry's, from 1. */
static bool read_entry(const struct reader *r, const struct header *h, int64_t *row, int64_t *col,
                       double *value) {
    int expected = (h->dense ? 0 : 2) + !h->pattern;
    if (r->word_count != expected)
        return fail("an entry must have %d number%s, and this line has %s", expected,
                    expected == 1 ? "" : "s", r->word_count < expected ? "fewer" : "more");
    if (h->dense) {
        if (++*row > h->rows) *row = first_stored_row(h, ++*col);
    } else if (!read_integer(r->words[0], "row", 1, h->rows, row) ||
               !read_integer(r->words[1], "column", 1, h->cols, col)) {
        return false;
    }
    struct word last = r->words[expected - 1];
    *value = 1;
    return h->pattern || parse_double(last.first, last.last, value) ||
           fail("the value \"%.*s\" is not a number", QUOTED(last));
}

static bool read_entries(struct reader *r, const struct header *h, struct triplets *t) {
    int64_t col = 1, row = first_stored_row(h, col) - 1;
    bool lower = false, upper = false;
    for (int64_t k = 0; k < h->entries; k++) {
        double value = 0;
        if (!next_line(r))
            return fail("truncated: it ends after %" PRId64 " of %" PRId64 " entries", k,
                        h->entries);
        if (!read_entry(r, h, &row, &col, &value)) return false;
        triplets_add(t, row - 1, col - 1, value);
        if (h->mirror < 0 && row == col && value != 0)
            return fail("a skew-symmetric matrix cannot have a nonzero on its diagonal");
        if (!h->mirror || row == col) continue;
        lower |= row > col;
        upper |= row < col;
        if (lower && upper)
            return fail("a symmetric file must store one triangle, and this one has entries in "
                        "both; if it is the whole matrix, declare it general");
        triplets_add(t, col - 1, row - 1, h->mirror * value);
    }
    return !next_line(r) || fail("more entries than the %" PRId64 " declared", h->entries);
}

bool market_read(const struct bytes *content, struct pool *pool, struct csr *a) {
    SCOPED_POOL(scratch);
    struct reader r = start_at_banner(content);
    struct header h = {0};
    if (!read_banner(&r, &h) || !read_size(&r, &h)) return fail_at("line %" PRId64, r.line);
    /* An entry takes two bytes or more, so a false count cannot claim much memory. */
    int64_t room = min64(h.entries, (r.end - r.next) / 2 + 1) * (h.mirror ? 2 : 1);
    struct triplets t = {(int32_t)h.rows, (int32_t)h.cols, 0,
                         pool_take(&scratch, room, sizeof *t.entries)};
    if (!t.entries) return false;
    if (!read_entries(&r, &h, &t)) return fail_at("line %" PRId64, r.line);
    return csr_from_triplets(&t, pool, a);
}

#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "io/formats.h"
#include "io/market.h"
#include "io/numbers.h"

/* The usual line, in one pass. It takes nothing from a line that is odd in any way. */
static inline bool take_plain_line(const struct market_header *h, struct market_piece *p,
                                   struct triplet *entry) {
    uint32_t row = 1, col = 1;
    const char *first = p->text.next, *end = p->text.end;
    const char *at =
        scan_numbers(first, end, h->dense ? NULL : &row, &col, h->pattern ? NULL : &entry->value);
    if (!at || at == end || row - 1 >= h->rows || col - 1 >= h->cols) return false;
    if (*at == '\r' && at + 1 < end) at++;
    if (*at != '\n') return false;
    entry->row = (int32_t)row - 1;
    entry->col = (int32_t)col - 1;
    p->text.next = at + 1;
    p->text.line++;
    if (!p->marks.point && !h->pattern && memchr(first, '.', at - first))
        p->marks.point = p->text.line;
    return true;
}

static bool read_index(struct word word, const char *what, int64_t count, int32_t *index) {
    int64_t value = -1;
    if (!word_integer(word, what, 1, count, &value))
        return value == 0 && word_is(word, "0") &&
               fail("%s: Matrix Market counts from 1, and this file may count from 0",
                    error_message());
    *index = (int32_t)(value - 1);
    return true;
}

static bool read_line(const struct market_header *h, struct market_piece *p, struct word line,
                      struct triplet *entry) {
    struct word words[3];
    int expected = (h->dense ? 0 : 2) + !h->pattern;
    int64_t count = words_split(line, words, 3);
    if (count != expected)
        return fail("an entry must have %d number%s, and this line has %s", expected,
                    expected == 1 ? "" : "s", count < expected ? "fewer" : "more");
    return (h->dense || (read_index(words[0], "row", h->rows, &entry->row) &&
                         read_index(words[1], "column", h->cols, &entry->col))) &&
           (h->pattern ||
            decimal_read(words[expected - 1], p->text.line, &p->marks, &entry->value));
}

static bool read_entries(const struct market_header *h, struct market_piece *p) {
    struct word line;
    while (p->count < p->room) {
        struct triplet *entry = &p->entries[p->count];
        entry->value = 1;
        if (!take_plain_line(h, p, entry)) {
            if (!text_data_line(&p->text, "%", &line)) return true;
            if (!read_line(h, p, line, entry)) return false;
        }
        p->count++;
        if (!h->mirror || h->dense) continue;
        if (!p->lower && entry->row > entry->col) p->lower = p->text.line;
        if (!p->upper && entry->row < entry->col) p->upper = p->text.line;
        if (h->mirror < 0 && entry->row == entry->col && entry->value != 0)
            return fail(SKEW_DIAGONAL_REFUSAL);
    }
    return !text_data_line(&p->text, "%", &line) ||
           fail("more entries than the %" PRId64 " declared", h->entries);
}

bool market_read_piece(const struct market_header *header, struct market_piece *piece) {
    struct market_piece own = *piece; /* neighbouring pieces share cache lines */
    own.failed = !read_entries(header, &own);
    *piece = own;
    return !own.failed;
}

/* Whether a part's square of the matrix equals its transpose, bit for bit. Each entry left of the
 * diagonal must have a mirror of its own, and none right of it may be left over. */
#include "spmv/strips/strips_build.h"

/* Sorted rows never need this. Returns -1 for none. */
static int32_t place_of(const int32_t *columns, int64_t length, int32_t column) {
    int32_t found = 0;
    if (length > LONGEST_MIRROR_SEARCH) return -1;
    for (int32_t i = 0; i < length; i++) /* with no exit, so that it vectorises */
        found |= -(columns[i] == column) & (i + 1);
    return found <= length && found > 0 && columns[found - 1] == column ? found - 1 : -1;
}

ALWAYS_INLINE bool is_symmetric(const struct csr a, int32_t first, int32_t last,
                                struct match *matches, int64_t size) {
    int64_t unmatched = 0;
    for (int32_t row = first; row < last; row++) {
        const int64_t start = a.offsets[row], end = a.offsets[row + 1];
        int32_t not_right = 0;
        for (int64_t k = start; k < end; k++) {
            int32_t column = a.indices[k];
            not_right += column <= row;
            unmatched += is_between(column, row + 1, last);
            if (!is_between(column, first, row)) continue;
            struct match latest = matches[column];
            int64_t theirs = a.offsets[column], length = a.offsets[column + 1] - theirs;
            int32_t place = latest.next_place;
            if (place >= length || a.indices[theirs + place] != row)
                place = place_of(a.indices + theirs, length, row);
            if (place < 0 || latest.row == row ||
                bits_at(a.values, theirs + place, size) != bits_at(a.values, k, size))
                return false;
            matches[column] = (struct match){row, place + 1};
            unmatched--;
        }
        matches[row] = (struct match){row, not_right};
    }
    return unmatched == 0;
}

bool strips_is_symmetric(const struct csr *a, const struct strips_part *part,
                         struct match *matches) {
    return a->type == LARTUNE_F64
               ? is_symmetric(*a, part->first_row, part->last_row, matches, sizeof(double))
               : is_symmetric(*a, part->first_row, part->last_row, matches, sizeof(float));
}

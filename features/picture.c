#include "features/picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "core/random.h"
#include "matrix/permute.h"

static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

double picture_count(int level) {
    return level ? exp2((level - 1) / 2.0) : 0;
}

static uint8_t level_of(int64_t count) {
    return count ? (uint8_t)min64(1 + lround(2 * log2((double)count)), PICTURE_LEVELS - 1) : 0;
}

static json_t *picture_to_json(const struct picture *picture) {
    char text[sizeof picture->levels + 1]; /* no run is longer written than spelled out */
    int size = picture->height * picture->width, used = 0;
    for (int start = 0, end = 0; start < size; start = end) {
        while (end < size && picture->levels[end] == picture->levels[start]) end++;
        text[used++] = letters[picture->levels[start]];
        if (end - start > 1) used += snprintf(text + used, sizeof text - used, "%d", end - start);
    }
    return json_pack("{s:i, s:i, s:s#}", "height", picture->height, "width", picture->width,
                     "pixels", text, used);
}

/* Of many entries it counts a few runs, at random gaps, since even ones could keep in step with the
 * rows. Each stands for its gap too. */
static void count_pixels(const struct csr *a, const int32_t *old_index, int64_t first, int64_t last,
                         const uint8_t *pixel_of_column, int64_t *counts) {
    enum { SAMPLED_ENTRIES = 1 << 20, RUN = 32 };
    int64_t weight = max64(a->nnz / SAMPLED_ENTRIES, 1), skipped = 0, counted = 0;
    uint64_t seed = first;
    for (int64_t i = first; i < last; i++) {
        int64_t row = old_index ? old_index[i] : i, k = a->offsets[row] + skipped;
        for (; k < a->offsets[row + 1]; k++) {
            counts[pixel_of_column[a->indices[k]]] += weight;
            if (++counted % RUN == 0) k += random_below(&seed, 2L * RUN * (weight - 1) + 1);
        }
        skipped = k - a->offsets[row + 1];
    }
}

json_t *picture_take(const struct csr *a, const int32_t *old_index, bool transposed) {
    SCOPED_POOL(scratch);
    int height = (int)max64(1, min64(a->rows, PICTURE_SIDE));
    int width = (int)max64(1, min64(a->cols, PICTURE_SIDE));
    struct picture picture = {transposed ? width : height, transposed ? height : width, {0}};
    const int32_t *old_column = column_order(a, old_index);
    uint8_t *pixel_of_column = pool_take(&scratch, a->cols, 1);
    if (!pixel_of_column) return NULL;
    for (int64_t v = 0, j = 0; v < width; v++)
        for (int64_t end = divide_up((v + 1) * a->cols, width); j < end; j++)
            pixel_of_column[old_column ? old_column[j] : j] = (uint8_t)v;
#pragma omp parallel for schedule(dynamic)
    for (int64_t u = 0; u < height; u++) {
        int64_t counts[PICTURE_SIDE] = {0};
        count_pixels(a, old_index, divide_up(u * a->rows, height),
                     divide_up((u + 1) * a->rows, height), pixel_of_column, counts);
        for (int64_t v = 0; v < width; v++)
            picture.levels[transposed ? v * height + u : u * width + v] = level_of(counts[v]);
    }
    json_t *object = picture_to_json(&picture);
    return object || fail_memory() ? object : NULL;
}

bool picture_from_json(const json_t *object, struct picture *picture) {
    json_int_t height = json_integer_value(json_object_get(object, "height"));
    json_int_t width = json_integer_value(json_object_get(object, "width")), filled = 0;
    const char *text = json_string_value(json_object_get(object, "pixels"));
    if (!text || min64(height, width) < 1 || max64(height, width) > PICTURE_SIDE) return false;
    *picture = (struct picture){(int)height, (int)width, {0}};
    while (*text) {
        const char *letter = strchr(letters, *text++);
        size_t digits = strspn(text, "0123456789");
        long run = digits ? strtol(text, NULL, 10) : 1;
        if (!letter || run > height * width - filled) return false;
        memset(picture->levels + filled, (int)(letter - letters), run);
        filled += run;
        text += digits;
    }
    return filled == height * width;
}

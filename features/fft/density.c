#include "features/fft/density.h"

#include <omp.h>
#include <string.h>

#include "core/numeric.h"

/* Rows are an odd number of cache lines apart, so that a column spreads over the cache's sets. */
static bool take_image(int height, int width, struct pool *pool, struct image *image) {
    enum { LINE_PIXELS = 8 };
    int64_t stride = (divide_up(width + 2, LINE_PIXELS) | 1) * LINE_PIXELS;
    *image =
        (struct image){height, width, stride, pool_take(pool, height * stride, sizeof(double))};
    return image->pixels;
}

/* Index i belongs to pixel floor(i pixels / length); this is the first index of a pixel. */
static int64_t pixel_start(int64_t pixel, int64_t pixels, int64_t length) {
    return divide_up(pixel * length, pixels);
}

static int side_within(int32_t length, int limit) {
    return (int)max64(1, min64(length, limit));
}

/* The columns of the matrix in each of a row's pixels. */
static double *pixel_widths(const struct csr *a, int width, struct pool *pool) {
    double *widths = pool_take(pool, width, sizeof *widths);
    for (int v = 0; widths && v < width; v++)
        widths[v] = (double)(pixel_start(v + 1, width, a->cols) - pixel_start(v, width, a->cols));
    return widths;
}

/* Adds the weight to a line of pixels, for each entry of the rows from first to last. */
static void add_entries(const struct csr *a, int64_t first, int64_t last, double weight, int width,
                        double *line) {
    double per_column = ratio(1, a->cols);
    /* The half keeps the quotient further from a whole number than rounding can move it. */
    for (int64_t k = a->offsets[first], end = a->offsets[last]; k < end; k++)
        line[(int)(((double)a->indices[k] * width + 0.5) * per_column)] += weight;
}

bool density_map(const struct csr *a, int limit, struct pool *pool, struct image *map) {
    SCOPED_POOL(scratch);
    int height = side_within(a->rows, limit), width = side_within(a->cols, limit);
    const double *widths = pixel_widths(a, width, &scratch);
    if (!widths || !take_image(height, width, pool, map)) return false;
#pragma omp parallel for schedule(dynamic, 8)
    for (int u = 0; u < height; u++) {
        double *row = memset(map->pixels + u * map->stride, 0, width * sizeof *row);
        int64_t first = pixel_start(u, height, a->rows), last = pixel_start(u + 1, height, a->rows);
        add_entries(a, first, last, 1, width, row);
        for (int v = 0; v < width; v++)
            if (row[v] > 0) row[v] /= widths[v] * (double)(last - first);
    }
    return true;
}

/* How much of pixel i lies in a part, of `parts` in a line of `length` pixels. The unit is 1 /
 * parts of a pixel, so a part's weights add up to `length`. */
static inline double overlap(int64_t i, int64_t length, int64_t part, int64_t parts) {
    return (double)(min64((part + 1) * length, (i + 1) * parts) - max64(part * length, i * parts));
}

/* Spreads each pixel over the parts that it overlaps. Most pixels of a sparse matrix are 0. */
static void resize_line(const double *line, int64_t length, int64_t side, double *sums) {
    memset(sums, 0, side * sizeof *sums);
    for (int64_t i = 0; i < length; i++) {
        if (line[i] == 0) continue;
        for (int64_t v = (int32_t)(i * side) / (int32_t)length; v * length < (i + 1) * side; v++)
            sums[v] += line[i] * overlap(i, length, v, side);
    }
}

bool image_resize(const struct image *image, int side, struct pool *pool, struct image *resized) {
    SCOPED_POOL(scratch);
    int64_t height = image->height, width = image->width;
    double *lines = pool_take(&scratch, (size_t)omp_get_max_threads() * side, sizeof *lines);
    if (!lines || !take_image(side, side, pool, resized)) return false;
#pragma omp parallel
    {
        double *line = lines + (size_t)omp_get_thread_num() * side;
        int64_t in_line = -1; /* the image's row that it holds */
#pragma omp for schedule(static)
        for (int64_t u = 0; u < side; u++) {
            double *row = memset(resized->pixels + u * resized->stride, 0, side * sizeof *row);
            for (int64_t i = u * height / side; i * side < (u + 1) * height; in_line = i++) {
                if (i != in_line) resize_line(image->pixels + i * image->stride, width, side, line);
                double weight = overlap(i, height, u, side) / (double)(height * width);
                for (int v = 0; v < side; v++) row[v] += weight * line[v];
            }
        }
    }
    return true;
}

bool density_map_resized(const struct csr *a, int limit, int side, struct pool *pool,
                         struct image *resized) {
    SCOPED_POOL(scratch);
    int height = side_within(a->rows, limit), width = side_within(a->cols, limit);
    struct image map;
    if (height < side) /* the map is small, and each row would be read many times */
        return density_map(a, limit, &scratch, &map) && image_resize(&map, side, pool, resized);
    const double *widths = pixel_widths(a, width, &scratch);
    double *lines = pool_take(&scratch, (size_t)omp_get_max_threads() * width, sizeof *lines);
    if (scratch.failed || !take_image(side, side, pool, resized)) return false;
#pragma omp parallel for schedule(dynamic, 4)
    for (int64_t u = 0; u < side; u++) {
        double *line =
            memset(lines + (size_t)omp_get_thread_num() * width, 0, width * sizeof *line);
        for (int64_t i = u * height / side; i * side < (u + 1) * height; i++) {
            int64_t first = pixel_start(i, height, a->rows);
            int64_t last = pixel_start(i + 1, height, a->rows);
            double weight = overlap(i, height, u, side) / (double)((last - first) * height * width);
            add_entries(a, first, last, weight, width, line);
        }
        for (int v = 0; v < width; v++)
            if (line[v] > 0) line[v] /= widths[v];
        resize_line(line, width, side, resized->pixels + u * resized->stride);
    }
    return true;
}

#include "core/numeric.h"
#include "features/fft/spectral.h"

/* Index i belongs to pixel floor(i pixels / length); this is the first index of a pixel. */
static int64_t pixel_start(int64_t pixel, int64_t pixels, int64_t length) {
    return divide_up(pixel * length, pixels);
}

bool density_map(const struct csr *a, int limit, struct pool *pool, struct image *map) {
    SCOPED_POOL(scratch);
    int height = (int)max64(1, min64(a->rows, limit)), width = (int)max64(1, min64(a->cols, limit));
    double *pixels = pool_take_zeroed(pool, (size_t)height * width, sizeof *pixels);
    double *widths = pool_take(&scratch, width, sizeof *widths);
    if (!pixels || !widths) return false;
    for (int v = 0; v < width; v++)
        widths[v] = (double)(pixel_start(v + 1, width, a->cols) - pixel_start(v, width, a->cols));
#pragma omp parallel for schedule(dynamic, 8)
    for (int u = 0; u < height; u++) {
        double *row = pixels + (size_t)u * width;
        int64_t first = pixel_start(u, height, a->rows), last = pixel_start(u + 1, height, a->rows);
        for (int64_t k = a->offsets[first]; k < a->offsets[last]; k++)
            row[(int64_t)a->indices[k] * width / a->cols]++;
        for (int v = 0; v < width; v++) row[v] = ratio(row[v], widths[v] * (double)(last - first));
    }
    *map = (struct image){height, width, pixels};
    return true;
}

/* The mean over part `part` of `parts` of a line of `length` pixels, `stride` apart. */
static double mean_of_part(const double *line, int64_t length, int64_t stride, int64_t part,
                           int64_t parts) {
    int64_t start = part * length, end = start + length; /* in units of 1 / parts of a pixel */
    double sum = 0;
    for (int64_t i = start / parts; i * parts < end; i++)
        sum += line[i * stride] * (double)(min64(end, (i + 1) * parts) - max64(start, i * parts));
    return sum / (double)length;
}

bool image_resize(const struct image *image, int side, struct pool *pool, struct image *resized) {
    SCOPED_POOL(scratch);
    double *narrowed = pool_take(&scratch, (size_t)image->height * side, sizeof *narrowed);
    double *pixels = pool_take(pool, (size_t)side * side, sizeof *pixels);
    if (!narrowed || !pixels) return false;
#pragma omp parallel for
    for (int64_t u = 0; u < image->height; u++)
        for (int v = 0; v < side; v++)
            narrowed[u * side + v] =
                mean_of_part(image->pixels + u * image->width, image->width, 1, v, side);
#pragma omp parallel for
    for (int64_t u = 0; u < side; u++)
        for (int v = 0; v < side; v++)
            pixels[u * side + v] = mean_of_part(narrowed + v, image->height, side, u, side);
    *resized = (struct image){side, side, pixels};
    return true;
}

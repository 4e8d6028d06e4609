#include "report/spectrum.h"

#include <complex.h>
#include <math.h>

#include "core/pool.h"

/* Transforms each of `lines` lines of n elements. The result is transposed, so a second call takes
 * the other direction. `roots` is room for n. */
static void transform_lines(const double complex *from, int lines, int n, double complex *roots,
                            double complex *to) {
    for (int j = 0; j < n; j++) roots[j] = cexp(-2 * M_PI * I * j / n);
    for (int k = 0; k < n; k++) {
        int centred = (k + n / 2) % n;
        for (int line = 0; line < lines; line++) {
            double complex sum = 0;
            for (int j = 0; j < n; j++) sum += from[line * n + j] * roots[j * k % n];
            to[centred * lines + line] = sum;
        }
    }
}

bool spectrum_of_pixels(double *pixels, int height, int width) {
    SCOPED_POOL(scratch);
    int size = height * width;
    double complex *by_rows = pool_take(&scratch, size, sizeof *by_rows);
    double complex *by_columns = pool_take(&scratch, size, sizeof *by_columns);
    double complex *roots = pool_take(&scratch, (size_t)height + width, sizeof *roots);
    if (!by_rows || !by_columns || !roots) return false;
    for (int i = 0; i < size; i++) by_rows[i] = pixels[i];
    transform_lines(by_rows, height, width, roots, by_columns);
    transform_lines(by_columns, width, height, roots, by_rows);
    for (int i = 0; i < size; i++) pixels[i] = cabs(by_rows[i]);
    return true;
}

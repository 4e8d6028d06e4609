#include "features/fft/spectrum.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "gpu/device.h"

static bool transform_on_gpu(struct image *image, struct spectrum *spectrum) {
    double *pixels = image->pixels;
    for (int64_t i = 1; i < image->height; i++) /* it takes and gives rows with no gaps */
        memmove(pixels + i * image->width, pixels + i * image->stride,
                image->width * sizeof *pixels);
    spectrum->stride = image->width / 2 + 1;
    return gpu_ok(gpu_analysis()->transform(pixels, image->height, image->width, pixels));
}

/* An estimated plan times nothing, so the result repeats. */
static bool transform_rows(struct image *image, struct spectrum *spectrum) {
    fftw_plan plan =
        fftw_plan_dft_r2c_1d(image->width, image->pixels, spectrum->points, FFTW_ESTIMATE);
    if (!plan) return fail("FFTW cannot transform a row of %d", image->width);
#pragma omp parallel for
    for (int i = 0; i < image->height; i++)
        fftw_execute_dft_r2c(plan, image->pixels + i * image->stride,
                             spectrum->points + i * spectrum->stride);
    fftw_destroy_plan(plan);
    return true;
}

static bool plan_columns(struct spectrum *spectrum) {
    SCOPED_POOL(scratch);
    fftw_complex *column = pool_take(&scratch, spectrum->height, sizeof *column);
    if (!column) return false;
    fftw_iodim shape = {.n = spectrum->height, .is = (int)spectrum->stride, .os = 1};
    spectrum->column_plan = fftw_plan_guru_dft(1, &shape, 0, NULL, spectrum->points, column,
                                               FFTW_FORWARD, FFTW_ESTIMATE);
    return spectrum->column_plan || fail("FFTW cannot transform a column of %d", spectrum->height);
}

bool spectrum_of(struct image *image, struct spectrum *spectrum) {
    *spectrum =
        (struct spectrum){image->height, image->stride / 2, (fftw_complex *)image->pixels, NULL};
    /* A single line is no 2-D transform to cuFFT, and is no work. */
    if (gpu_analysis() && image->height > 1 && image->width > 1)
        return transform_on_gpu(image, spectrum);
    return transform_rows(image, spectrum) && plan_columns(spectrum);
}

void spectrum_magnitudes(const struct spectrum *spectrum, int column, fftw_complex *scratch,
                         double *magnitudes) {
    fftw_complex *points = spectrum->points + column;
    int64_t stride = spectrum->stride;
    if (spectrum->column_plan) {
        fftw_execute_dft(spectrum->column_plan, points, scratch);
        points = scratch;
        stride = 1;
    }
    for (int64_t i = 0, height = spectrum->height; i < height; i++) {
        const double *z = points[i * stride];
        magnitudes[i] = sqrt(z[0] * z[0] + z[1] * z[1]);
    }
}

void spectrum_release(struct spectrum *spectrum) {
    if (spectrum->column_plan) fftw_destroy_plan(spectrum->column_plan);
}

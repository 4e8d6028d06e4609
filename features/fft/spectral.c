#include "features/fft/spectral.h"

#include <fnmatch.h>
#include <math.h>
#include <omp.h>

#include "core/numeric.h"
#include "features/fft/logarithms.h"
#include "features/fft/spectrum.h"

enum { RINGS = 16, SECTORS = 4, QUADRANTS = 4, FULL_SIDE = 2048 };

/* Added inside logarithms, so that the FFT's rounding noise around zero does not decide them. */
static const double FLOOR = 1e-9;

/* Sums of the log-magnitude L. r is the distance from zero frequency: 0 there, 1 in a corner. */
enum {
    SUM_RING,
    SUM_SECTOR = SUM_RING + RINGS,
    SUM_QUADRANT = SUM_SECTOR + SECTORS,
    SUM_L = SUM_QUADRANT + QUADRANTS,
    SUM_L_SQUARED,
    SUM_LOG_L,
    SUM_L_LOG_L,
    SUM_L_R,
    SUM_L_R_SQUARED,
    SUMS
};

/* Index i of n as a signed frequency in [-1/2, 1/2), as after an FFT shift. */
static double frequency(int i, int n) {
    return (double)(2 * i < n ? i : i - n) / n;
}

/* The nearest of 0, 45, 90 and 135 degrees, with u pointing down the image and v across it. */
static int sector_of(double u, double v) {
    const double tan_22_5 = M_SQRT2 - 1;
    if (fabs(u) <= tan_22_5 * fabs(v)) return 0;
    if (fabs(v) <= tan_22_5 * fabs(u)) return 2;
    return u * v < 0 ? 1 : 3;
}

/* A column of the spectrum. Unless it is its own mirror image, it also stands for that. */
struct column {
    int height;
    double v;
    int copies;
    const double *levels, *log_levels; /* L, and log(L + FLOOR) */
};

static int ring_at(double r) {
    return (int)min64((int64_t)(r * RINGS), RINGS - 1);
}

static double radius(double u, double v) {
    return sqrt(2 * (u * u + v * v));
}

/* Adds a sum of L to the bins of the column's point i, and to those of its mirror image. */
static void add_to_bins(struct column c, int i, double level, double *sums) {
    for (int copy = 0; copy < c.copies; copy++) {
        double u = frequency(copy ? (c.height - i) % c.height : i, c.height), v = copy ? -c.v : c.v;
        sums[SUM_RING + ring_at(radius(u, v))] += level;
        sums[SUM_SECTOR + sector_of(u, v)] += level;
        sums[SUM_QUADRANT + 2 * (u >= 0) + (v >= 0)] += level;
    }
}

static bool share_bins(struct column c, int i, int j) {
    double u = frequency(i, c.height), other = frequency(j, c.height);
    return ring_at(radius(u, c.v)) == ring_at(radius(other, c.v)) &&
           sector_of(u, c.v) == sector_of(other, c.v);
}

/* The end of the run of points that share the bins of `first`, by bisection. The frequencies 0 and
 * -1/2 are their own mirror images, so each is a run. */
static int end_of_run(struct column c, int first) {
    if (first == 0 || 2 * first == c.height) return first + 1;
    int end = 2 * first < c.height ? (c.height + 1) / 2 : c.height;
    for (int last = first; end - last > 1;) {
        int middle = (last + end) / 2;
        if (share_bins(c, first, middle))
            last = middle;
        else
            end = middle;
    }
    return end;
}

static void sum_column(struct column c, double *sums) {
    double l = 0, l_squared = 0, log_l = 0, l_log_l = 0, l_r = 0, l_r_squared = 0;
    const double step = 1.0 / c.height;
    for (int first = 0, end = 0; first < c.height; first = end) {
        double run = 0, u = frequency(first, c.height);
        end = end_of_run(c, first);
        for (int i = first; i < end; i++, u += step) {
            double level = c.levels[i], log_level = c.log_levels[i], r = radius(u, c.v);
            run += level;
            l_squared += level * level;
            log_l += log_level;
            l_log_l += level * log_level;
            l_r += level * r;
            l_r_squared += level * r * r;
        }
        add_to_bins(c, first, run, sums);
        l += run;
    }
    const double scalars[SUMS - SUM_L] = {l, l_squared, log_l, l_log_l, l_r, l_r_squared};
    for (int i = SUM_L; i < SUMS; i++) sums[i] = c.copies * scalars[i - SUM_L];
}

static void add_features(const double *sums, double points, const char *scale, struct features *f) {
    static const char *const bands[] = {"low", "mid", "high"};
    static const int band_rings[] = {0, 4, 8, RINGS};
    double total = sums[SUM_L], mean = total / points, centroid = ratio(sums[SUM_L_R], total);
    for (int i = 0; i < RINGS; i++)
        features_add(f, ratio(sums[SUM_RING + i], total), "fft_%s_radial_%d", scale, i);
    for (int band = 0; band < COUNT_OF(bands); band++) {
        double sum = 0;
        for (int i = band_rings[band]; i < band_rings[band + 1]; i++) sum += sums[SUM_RING + i];
        features_add(f, ratio(sum, total), "fft_%s_%s", scale, bands[band]);
    }
    for (int i = 0; i < SECTORS; i++)
        features_add(f, ratio(sums[SUM_SECTOR + i], total), "fft_%s_direction_%d", scale, 45 * i);
    for (int i = 0; i < QUADRANTS; i++)
        features_add(f, ratio(sums[SUM_QUADRANT + i], total), "fft_%s_quadrant_%d", scale, i);
    double entropy = total > 0 ? log(total) - sums[SUM_L_LOG_L] / total : 0;
    double spread = ratio(sums[SUM_L_R_SQUARED], total) - centroid * centroid;
    double variance = sums[SUM_L_SQUARED] / points - mean * mean;
    features_add(f, fmax(entropy, 0), "fft_%s_entropy", scale);
    features_add(f, exp(sums[SUM_LOG_L] / points) / (mean + FLOOR), "fft_%s_flatness", scale);
    features_add(f, centroid, "fft_%s_centroid", scale);
    features_add(f, sqrt(fmax(spread, 0)), "fft_%s_bandwidth", scale);
    features_add(f, mean, "fft_%s_energy_mean", scale);
    features_add(f, sqrt(fmax(variance, 0)), "fft_%s_energy_deviation", scale);
}

/* Each column has its own sums, so that the result does not depend on the number of threads. */
static bool spectrum_features(struct image *image, const char *scale, struct features *features) {
    SCOPED_POOL(scratch);
    int height = image->height, width = image->width, columns = width / 2 + 1;
    int64_t room = divide_up(height, LOGARITHM_BATCH) * LOGARITHM_BATCH;
    int64_t all_room = omp_get_max_threads() * room;
    double(*sums)[SUMS] = pool_take_zeroed(&scratch, columns, sizeof *sums);
    fftw_complex *points = pool_take(&scratch, all_room, sizeof *points);
    double *levels = pool_take_zeroed(&scratch, all_room, sizeof *levels);
    double *log_levels = pool_take(&scratch, all_room, sizeof *log_levels);
    struct spectrum spectrum;
    if (scratch.failed || !spectrum_of(image, &spectrum)) return false;
#pragma omp parallel for
    for (int j = 0; j < columns; j++) {
        int64_t own = omp_get_thread_num() * room;
        spectrum_magnitudes(&spectrum, j, points + own, levels + own);
        logarithms(1, levels + own, room, levels + own);
        logarithms(FLOOR, levels + own, room, log_levels + own);
        int copies = j > 0 && 2 * j < width ? 2 : 1;
        sum_column(
            (struct column){height, frequency(j, width), copies, levels + own, log_levels + own},
            sums[j]);
    }
    spectrum_release(&spectrum);
    for (int j = 1; j < columns; j++)
        for (int sum = 0; sum < SUMS; sum++) sums[0][sum] += sums[j][sum];
    add_features(sums[0], (double)height * width, scale, features);
    return true;
}

static bool add_fine_scales(const struct csr *a, struct features *features) {
    SCOPED_POOL(scratch);
    struct image full, medium;
    return density_map(a, FULL_SIDE, &scratch, &full) &&
           image_resize(&full, 1024, &scratch, &medium) &&
           spectrum_features(&full, "full", features) &&
           spectrum_features(&medium, "1024", features);
}

bool spectral_features(const struct csr *a, enum spectra spectra, struct features *features) {
    SCOPED_POOL(scratch);
    struct image coarse;
    return (spectra == SPECTRA_COARSE || add_fine_scales(a, features)) &&
           density_map_resized(a, FULL_SIDE, 256, &scratch, &coarse) &&
           spectrum_features(&coarse, "256", features);
}

bool is_of_fine_spectrum(const char *feature) {
    return fnmatch("fft_*", feature, 0) == 0 && fnmatch("fft_256_*", feature, 0) != 0;
}

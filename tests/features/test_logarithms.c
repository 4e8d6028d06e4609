#include <float.h>
#include <math.h>

#include "features/fft/logarithms.h"

#include "tests/support/support.h"

enum { COUNT = 500 * LOGARITHM_BATCH };

/* 0, and then a geometric series from far below the rounding noise to above any magnitude. */
static void fill(double *x) {
    x[0] = 0;
    for (int i = 1; i < COUNT; i++) x[i] = 1e-30 * pow(1e40, (double)i / COUNT);
}

static void an_offset_of_1_keeps_a_small_terms_digits(void **state) {
    (void)state;
    double x[COUNT], logs[COUNT];
    fill(x);
    logarithms(1, x, COUNT, logs);
    for (int i = 0; i < COUNT; i++)
        assert_near(logs[i], log1p(x[i]), 4 * DBL_EPSILON * log1p(x[i]));
}

static void they_match_the_c_librarys_in_place(void **state) {
    (void)state;
    const double offset = 1e-9;
    double x[COUNT], logs[COUNT];
    fill(x);
    fill(logs);
    logarithms(offset, logs, COUNT, logs);
    for (int i = 0; i < COUNT; i++) {
        double expected = log(offset + x[i]);
        assert_near(logs[i], expected, 4 * DBL_EPSILON * fmax(fabs(expected), 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_offset_of_1_keeps_a_small_terms_digits),
        cmocka_unit_test(they_match_the_c_librarys_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "report/units.h"

#include <math.h>
#include <stdio.h>

static struct short_text scaled(double value, double step, const char *const *units, int count) {
    struct short_text result = {"-"};
    int unit = 0;
    for (; unit < count - 1 && value >= 999.5; unit++) value /= step;
    if (!isnan(value)) snprintf(result.text, sizeof result.text, "%.3g %s", value, units[unit]);
    return result;
}

struct short_text seconds_text(double seconds) {
    return scaled(1e9 * seconds, 1000, (const char *[]){"ns", "us", "ms", "s"}, 4);
}

struct short_text bytes_text(double bytes) {
    return scaled(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB"}, 5);
}

struct short_text count_text(double count) {
    struct short_text result = {""};
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%.0f", fmin(fmax(count, 0), 1e19)), used = 0;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) result.text[used++] = ',';
        result.text[used++] = digits[i];
    }
    return result;
}

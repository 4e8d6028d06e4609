#include "report/figures.h"

#include <math.h>

#include "core/numeric.h"
#include "features/picture.h"
#include "report/html.h"
#include "report/spectrum.h"
#include "report/units.h"

enum { SHADES = 12, SPECTRUM_DECADES = 3 };

/* A picture of shades, from 0 for blank to SHADES, stretched to a square. Each shade is one path,
 * of a stroke for each run of pixels. */
static void draw_shades(FILE *file, const struct picture *p) {
    fprintf(file, "<g transform=\"scale(%.4f %.4f) translate(0 .5)\">\n",
            (double)PICTURE_SIDE / p->width, (double)PICTURE_SIDE / p->height);
    for (int shade = 1; shade <= SHADES; shade++) {
        fprintf(file, "<path opacity=\"%.2f\" d=\"", (double)shade / SHADES);
        for (int64_t u = 0; u < p->height; u++) {
            const uint8_t *row = p->levels + u * p->width;
            for (int start = 0, end = 0; start < p->width; start = end) {
                while (end < p->width && row[end] == row[start]) end++;
                if (row[start] == shade) fprintf(file, "M%d %dh%d", start, (int)u, end - start);
            }
        }
        fputs("\"/>\n", file);
    }
    fputs("</g>\n", file);
}

static int top_level(const struct picture *p) {
    int top = 0;
    for (int i = 0; i < p->height * p->width; i++) top = (int)max64(top, p->levels[i]);
    return top;
}

/* One nonzero is already plain to see. */
static void draw_pattern(FILE *file, const char *title, struct picture p, const char *order) {
    int top = top_level(&p);
    double most = picture_count(top), unit = pow(10, floor(log10(fmax(most, 10))) - 1);
    for (int i = 0; i < p.height * p.width; i++)
        if (p.levels[i]) p.levels[i] = (uint8_t)(2 + (SHADES - 2L) * p.levels[i] / max64(top, 1));
    html_begin_figure(file, "pattern", title, PICTURE_SIDE, PICTURE_SIDE);
    draw_shades(file, &p);
    html_end_figure(file, "Ordering %s. A log scale, up to about %s nonzeros a pixel.", order,
                    count_text(round(most / unit) * unit).text);
}

static bool draw_spectrum(FILE *file, const char *title, struct picture p) {
    SCOPED_POOL(scratch);
    int size = p.height * p.width;
    double *pixels = pool_take(&scratch, size, sizeof *pixels);
    if (!pixels) return false;
    double total = 0; /* the magnitude at zero frequency, which no other exceeds */
    for (int i = 0; i < size; i++) total += pixels[i] = picture_count(p.levels[i]);
    if (!spectrum_of_pixels(pixels, p.height, p.width)) return false;
    for (int i = 0; i < size; i++) {
        double strength = 1 + log10(ratio(pixels[i], total)) / SPECTRUM_DECADES;
        p.levels[i] = (uint8_t)lround(SHADES * fmax(strength, 0));
    }
    html_begin_figure(file, "spectrum", title, PICTURE_SIDE, PICTURE_SIDE);
    draw_shades(file, &p);
    html_end_figure(file,
                    "The pattern's FFT, coarsest at the centre. A band shows as a line across it.");
    return true;
}

bool draw_images(FILE *file, const struct manifest *manifest, const struct plan_entry *plan) {
    struct picture before, after;
    if (!picture_from_json(json_object_get(manifest->root, "pattern"), &before)) return true;
    bool has_after =
        picture_from_json(json_object_get(plan_detail(plan, "locality"), "pattern_after"), &after);
    fputs("<div class=\"images\">\n", file);
    draw_pattern(file, has_after ? "Pattern before" : "Pattern", before, "none");
    if (has_after) draw_pattern(file, "Pattern after", after, plan->choices[0].ordering);
    if (!draw_spectrum(file, has_after ? "Spectrum before" : "Spectrum", before) ||
        (has_after && !draw_spectrum(file, "Spectrum after", after)))
        return false;
    fputs("</div>\n", file);
    return true;
}

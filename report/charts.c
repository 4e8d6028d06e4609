#include "report/figures.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "features/rd/reuse.h"
#include "report/explain.h"
#include "report/html.h"

enum { WIDTH = 380, HEIGHT = 230, LEFT = 36, RIGHT = WIDTH - 14, TOP = 36, BOTTOM = HEIGHT - 34 };

/* Where a value falls on an axis. Any number at all, or NaN, stays on it. */
static double along(double from, double to, double value, double most) {
    return from + (to - from) * fmin(fmax(value / most, 0), 1);
}

/* `other` may be NULL. */
static void draw_legend(FILE *file, const char *other, const char *main) {
    const char *const names[] = {main, other}, *const classes[] = {"main", "other"};
    for (int i = 0; i < 2 && names[i]; i++) {
        svg_box(file, RIGHT - 70 - 85 * i, 3, 9, 9, classes[i]);
        svg_label(file, RIGHT - 57 - 85 * i, 11, "start", "%s", names[i]);
    }
}

static void draw_rule(FILE *file, double y, double value, const char *unit) {
    svg_line(file, LEFT, y, RIGHT, y, "");
    svg_label(file, LEFT - 4, y + 4, "end", "%g%s", value, unit);
}

/* Such as 512K, to fit between two bars. */
static struct short_text tick_text(double bytes) {
    struct short_text result = bytes_text(bytes);
    char *space = strchr(result.text, ' ');
    if (space) memcpy(space, (char[]){space[1], '\0'}, 2);
    return result;
}

static void draw_edge(FILE *file, double x, const struct machine *m, int64_t lines) {
    const int64_t sizes[] = {m->l1_bytes, m->l2_bytes, m->l3_bytes};
    svg_label(file, x, BOTTOM + 14, "", "%s", tick_text((double)(lines * m->line_bytes)).text);
    for (int level = 0; level < COUNT_OF(sizes); level++) {
        if (sizes[level] / m->line_bytes != lines) continue;
        svg_line(file, x, TOP - 4, x, BOTTOM, "mark");
        svg_label(file, x, TOP - 8, "mark", "L%d", level + 1);
        return;
    }
}

static void draw_reuse(FILE *file, const struct plan_entry *plan) {
    const json_t *before = json_object_get(plan_detail(plan, "locality"), "reuse_before");
    const json_t *after = json_object_get(plan_detail(plan, "locality"), "reuse_after");
    struct machine machine;
    if (json_array_size(before) != REUSE_BINS || !machine_from_json(plan->machine, &machine))
        return;
    struct reuse_bins bins = reuse_bins_for(&machine, plan->key.type);
    int shown[REUSE_BINS], count = 0; /* two equal edges leave a bin of no width */
    for (int bin = 0; bin < REUSE_BINS; bin++)
        if (bin == 0 || bin == REUSE_BINS - 1 || bins.edges[bin] > bins.edges[bin - 1])
            shown[count++] = bin;
    html_begin_figure(file, "reuse", "Reuse distance of x", WIDTH, HEIGHT);
    if (after) draw_legend(file, "before", "after");
    for (int percent = 0; percent <= 100; percent += 25)
        draw_rule(file, along(BOTTOM, TOP, percent, 100), percent, "%");
    double step = (double)(RIGHT - LEFT) / count, width = (step - 6) / (after ? 2 : 1);
    for (int i = 0; i < count; i++) {
        for (int side = 0; side < (after ? 2 : 1); side++) {
            double share = json_number_value(json_array_get(side ? after : before, shown[i]));
            double y = along(BOTTOM, TOP, share, 1);
            svg_box(file, LEFT + i * step + 3 + side * width, y, width, BOTTOM - y,
                    after && !side ? "other" : "main");
        }
        if (i + 1 < count) draw_edge(file, LEFT + (i + 1) * step, &machine, bins.edges[shown[i]]);
    }
    svg_label(file, (LEFT + RIGHT) / 2.0, HEIGHT - 4, "", "bytes of x between two reads of a line");
    html_end_figure(file, "A read to the right of a cache's mark misses that cache.");
}

/* The choices, and the baseline if it is not among them. Returns the count. A library has no
 * ordering, which is NULL. */
static int list_candidates(const struct plan_entry *plan, struct plan_choice *list) {
    bool has_plain = false;
    const struct kernel *baseline = plan_key_registry(&plan->key)->kernels[BASELINE_INDEX];
    const char *plain = baseline->name;
    /* The baseline's kernel may also be tried with other parameters than the baseline's. */
    bool has_variants = plan_detail(plan, "tiles") != NULL;
    for (int i = 0; i < plan->choice_count; i++) {
        list[i] = plan->choices[i];
        has_plain |= strcmp(list[i].kernel, plain) == 0 &&
                     strcmp(variant_name(plan, &list[i]), "none") == 0 &&
                     (!has_variants || list[i].predicted_seconds == plan->predicted.csr_seconds);
    }
    const char *library = rival_library(plan);
    list[plan->choice_count] =
        library ? (struct plan_choice){library, NULL, NULL, NAN, plan->measured.csr_seconds}
                : (struct plan_choice){has_variants ? "plain csr" : plain, "none", NULL,
                                       plan->predicted.csr_seconds, plan->measured.csr_seconds};
    return plan->choice_count + (library || !has_plain);
}

static double longest_time(const struct plan_entry *plan) {
    struct plan_choice list[MAX_CHOICES + 1];
    double longest = 0;
    for (int i = list_candidates(plan, list) - 1; i >= 0; i--)
        longest = fmax(longest, fmax(list[i].predicted_seconds, list[i].measured_seconds));
    return longest;
}

static void draw_candidates(FILE *file, const struct plan_entry *plan, double longest) {
    enum { START = 128, END = WIDTH - 56, ROW = 34, BAR = 12 };
    struct plan_choice list[MAX_CHOICES + 1];
    int count = list_candidates(plan, list);
    bool is_timed = !isnan(plan->measured.seconds);
    char title[32];
    snprintf(title, sizeof title, "Time of a %s", call_name(plan));
    html_begin_figure(file, "candidates", title, WIDTH, HEIGHT);
    draw_legend(file, is_timed ? "predicted" : NULL, is_timed ? "measured" : "predicted");
    for (int i = 0; i < count; i++) {
        double y = 24 + i * ROW, times[] = {list[i].predicted_seconds, list[i].measured_seconds};
        bool is_ours = list[i].ordering != NULL;
        svg_label(file, START - 6, y + (is_timed ? 16 : 10), i ? "end" : "end strong", "%s%s%s",
                  kernel_title(plan, &list[i]), is_ours ? ", " : "",
                  is_ours ? variant_name(plan, &list[i]) : "");
        for (int side = 0; side < 2; side++) {
            if (isnan(times[side])) continue;
            double end = along(START, END, times[side], longest), top = y + side * (BAR + 1);
            svg_box(file, START, top, end - START, BAR, is_timed && !side ? "other" : "main");
            svg_label(file, end + 4, top + 10, "start", "%s", seconds_text(times[side]).text);
        }
    }
    html_end_figure(file, "Each is a kernel and its %s. The first was chosen.", variant_kind(plan));
}

static double gain_after(const struct plan_entry *plan, double calls) {
    const struct plan_times *t = best_known_times(plan);
    return t->csr_seconds / (t->seconds + t->load_seconds / calls);
}

/* Enough to pass the expected calls, and for the curve to level off. */
static int decades_for(const struct plan_entry *plan) {
    const struct plan_times *t = best_known_times(plan);
    double calls = fmax(30 * t->load_seconds / t->seconds, (double)plan->expected_calls);
    double even = plan_break_even(t);
    return (int)fmin(fmax(ceil(log10(fmax(calls, isfinite(even) ? even : 0))), 3), 9);
}

static void draw_break_even(FILE *file, const struct plan_entry *plan, int decades, double best) {
    enum { POINTS = 60 };
    static const char *const ticks[] = {"1",    "10", "100", "1k",   "10k",
                                        "100k", "1M", "10M", "100M", "1G"};
    best = fmin(fmax(best, 1), 1e4);
    double step = ceil(best / 5), most = step * (floor(best / step) + 1);
    html_begin_figure(file, "break-even", "Gain, with the loading", WIDTH, HEIGHT);
    for (int i = 0; i * step <= most; i++)
        draw_rule(file, along(BOTTOM, TOP, i * step, most), i * step, "x");
    for (int i = 0; i <= decades; i++)
        svg_label(file, along(LEFT, RIGHT, i, decades), BOTTOM + 14, "", "%s", ticks[i]);
    svg_label(file, (LEFT + RIGHT) / 2.0, HEIGHT - 4, "", "%ss", call_name(plan));
    double level = along(BOTTOM, TOP, 1, most), even = plan_break_even(best_known_times(plan));
    svg_line(file, LEFT, level, RIGHT, level, "mark");
    svg_label(file, LEFT + 2, level - 4, "start mark", "%s", baseline_name(plan));
    fputs("<polyline points=\"", file);
    for (int i = 0; i <= POINTS; i++)
        fprintf(file, "%.1f,%.1f ", along(LEFT, RIGHT, i, POINTS),
                along(BOTTOM, TOP, gain_after(plan, pow(10, (double)decades * i / POINTS)), most));
    fputs("\"/>\n", file);
    if (!isfinite(even)) {
        html_end_figure(file, "The plan is no faster than %s, so it never breaks even.",
                        baseline_name(plan));
        return;
    }
    fprintf(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\"/>\n",
            along(LEFT, RIGHT, log10(even), decades), level);
    html_end_figure(file, "It breaks even after %s %s%s.", count_text(even).text, call_name(plan),
                    even == 1 ? "" : "s");
}

void draw_charts(FILE *file, const struct plan_entry *plan, const struct plan_entry *peer) {
    if (!peer) peer = plan;
    fputs("<div class=\"charts\">\n", file);
    draw_reuse(file, plan);
    if (!isnan(best_known_times(plan)->seconds))
        draw_candidates(file, plan, fmax(longest_time(plan), longest_time(peer)));
    if (best_known_times(plan)->seconds > 0)
        draw_break_even(file, plan, (int)max64(decades_for(plan), decades_for(peer)),
                        fmax(gain_after(plan, INFINITY), gain_after(peer, INFINITY)));
    fputs("</div>\n", file);
}

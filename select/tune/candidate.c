#include "select/tune/candidate.h"

#include <math.h>

#include "core/numeric.h"

/* The margin for each of a candidate's penalties. */
static const double MEASURED_MARGIN = 1.05, PREDICTED_MARGIN = 1.2;
/* The least for an ordering, and for a kernel other than the baseline's, so that neither wins a
 * tie. */
static const double ORDERING_MARGIN = 1.02, KERNEL_MARGIN = 1.01;

bool candidates_admit(struct candidates *all, struct candidate *c, const struct csr *a) {
    if (!kernel_accepts(c->kernel, a, &c->setup)) return save_error(&all->declined), false;
    all->list[all->count++] = c;
    return true;
}

static double measured_margin(const struct candidate *c) {
    if (c->penalties) return pow(MEASURED_MARGIN, c->penalties);
    return (c->reordered->old_index ? ORDERING_MARGIN : 1) *
           (c->index == BASELINE_INDEX ? 1 : KERNEL_MARGIN);
}

double candidate_cost(const struct candidate *c, int64_t calls) {
    if (!isnan(c->measured))
        return measured_margin(c) * c->measured + ratio(c->measured_load, (double)calls);
    return pow(PREDICTED_MARGIN, c->penalties) *
               predicted_cost(c->predicted, c->risk, c->reordered->old_index != NULL) +
           ratio(c->predicted_load, (double)calls);
}

bool ranks_before(const struct candidate *a, const struct candidate *b, int64_t calls) {
    if (isnan(a->measured) != isnan(b->measured)) return isnan(b->measured);
    return candidate_cost(a, calls) < candidate_cost(b, calls);
}

void candidates_rank(struct candidate **list, int count, int64_t calls) {
    for (int i = 1; i < count; i++) {
        struct candidate *c = list[i];
        int at = i;
        for (; at > 0 && ranks_before(c, list[at - 1], calls); at--) list[at] = list[at - 1];
        list[at] = c;
    }
}

#include "select/tune/candidate.h"

#include <math.h>

#include "core/numeric.h"

/* The margin for each of a candidate's penalties. */
static const double MEASURED_MARGIN = 1.05, PREDICTED_MARGIN = 1.2;

bool candidates_admit(struct candidates *all, struct candidate *c, const struct csr *a) {
    if (!kernel_accepts(c->kernel, a, &c->setup)) return save_error(&all->declined), false;
    all->list[all->count++] = c;
    return true;
}

static double cost_of(const struct candidate *c, int64_t calls) {
    if (!isnan(c->measured))
        return pow(MEASURED_MARGIN, c->penalties) * c->measured +
               ratio(c->measured_load, (double)calls);
    return pow(PREDICTED_MARGIN, c->penalties) *
               with_ordering_penalty(c->predicted, c->reordered->old_index != NULL) +
           ratio(c->predicted_load, (double)calls);
}

bool ranks_before(const struct candidate *a, const struct candidate *b, int64_t calls) {
    if (isnan(a->measured) != isnan(b->measured)) return isnan(b->measured);
    return cost_of(a, calls) < cost_of(b, calls);
}

void candidates_rank(struct candidate **list, int count, int64_t calls) {
    for (int i = 1; i < count; i++) {
        struct candidate *c = list[i];
        int at = i;
        for (; at > 0 && ranks_before(c, list[at - 1], calls); at--) list[at] = list[at - 1];
        list[at] = c;
    }
}

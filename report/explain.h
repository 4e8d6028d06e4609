/* Plans in words. */
#pragma once

#include "manifest/manifest.h"
#include "report/remarks.h"
#include "report/units.h"

/* Whether it was tuned inside a program, on that program's own calls. */
bool is_from_first_use(const struct plan_entry *plan);
/* The library that its gain is over; NULL if that is lartune's own baseline. A file names it. */
const char *rival_library(const struct plan_entry *plan);

/* The measured times, or else the predicted; and which those are, in words. */
const struct plan_times *best_known_times(const struct plan_entry *plan);
const char *times_source(const struct plan_entry *plan);
/* The words that differ between products and solves. A choice's variant is its ordering, or its way
 * of rewriting. */
const char *call_name(const struct plan_entry *plan);
const char *baseline_name(const struct plan_entry *plan);
const char *variant_kind(const struct plan_entry *plan);
const char *variant_name(const struct plan_entry *plan, const struct plan_choice *choice);
/* Its name; but on first use the baseline has its title, if its kernel ran with other parameters.
 */
const char *kernel_title(const struct plan_entry *plan, const struct plan_choice *choice);
/* Such as "2.31x plain CSR". */
struct short_text gain_text(const struct plan_entry *plan);

void explain_matrix(struct remarks *remarks, enum urgency urgency,
                    const struct matrix_identity *matrix);
/* Two lines: the choice with its gain, and the key. */
void explain_decision(struct remarks *remarks, const struct plan_entry *plan);
/* Two lines for each use that tuning left with no plan. */
void explain_gainless_uses(struct remarks *remarks, const struct manifest *manifest);
/* How the matrix or the machine lies outside what the models saw, if it does. */
void explain_warnings(struct remarks *remarks, const struct plan_entry *plan);
/* The cost, the warnings, the models' reasons, and where the plan came from. */
void explain_reasons(struct remarks *remarks, const struct plan_entry *plan);
/* A table of the winner and the runners-up. */
void explain_candidates(struct remarks *remarks, const struct plan_entry *plan);

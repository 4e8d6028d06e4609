/* Plans in words, on standard output. */
#pragma once

#include "manifest/plan_entry.h"

/* A value that holds its own text, so that several can go in one printf. */
struct short_text {
    char text[24];
};

/* With a unit that suits; "-" for NaN. */
struct short_text seconds_text(double seconds);
struct short_text bytes_text(double bytes);

/* Two lines: the key, and the choice with its gain. */
void explain_decision(const struct plan_entry *plan);
/* How the matrix or the machine lies outside what the models saw, if it does. */
void explain_warnings(const struct plan_entry *plan);
/* What follows the decision in `inspect`, the warnings included. */
void explain_reasons(const struct plan_entry *plan);

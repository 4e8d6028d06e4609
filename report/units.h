/* Quantities for people. */
#pragma once

/* A value that holds its own text, so that several can go in one printf. */
struct short_text {
    char text[32];
};

/* With a unit that suits; "-" for NaN. */
struct short_text seconds_text(double seconds);
struct short_text bytes_text(double bytes);
/* A whole number, with commas. */
struct short_text count_text(double count);

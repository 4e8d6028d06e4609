#pragma once

/* The width of a vector in every layout, whatever the value type and instruction set. */
enum { LANES = 8 };
/* The same for pieces that are too short for that (kernel/lanes/quads.h). */
enum { QUAD = 4 };
/* The most in a `wide` vector (kernel/wide.h), for sizing the space that such loops use. */
enum { MOST_WIDE_LANES = 16 };

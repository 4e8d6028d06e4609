#pragma once

/* The most bytes that this process can use: the least of the machine's memory, its resource limits
 * and its control groups'. Linux grants more than the first and last, and kills it later. */
double memory_limit(void);

/* What each feature is about, in plain words. */
#pragma once

/* The first three are the spectral paper's sets. */
enum feature_family { FAMILY_SIZE, FAMILY_SPECTRAL, FAMILY_SPATIAL, FAMILY_OTHER };
enum feature_family feature_family(const char *name);

enum { MEANING_LENGTH = 128 };
/* Fills and returns text, of MEANING_LENGTH, with a noun phrase. An unknown name stands for itself.
 * Features that differ only in scale or statistic have the same phrase. */
const char *feature_meaning(const char *name, char *text);

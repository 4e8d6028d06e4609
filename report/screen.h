/* Remarks on standard output. */
#pragma once

#include "report/remarks.h"

/* Fits them to the terminal, or else to 80 x 24, by leaving out the least urgent. With `is_whole`
 * none is left out, and only a terminal's lines are wrapped. */
bool screen_print(struct remarks *remarks, bool is_whole);

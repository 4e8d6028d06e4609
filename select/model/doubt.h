/* Choosing by predictions that may be wrong. Doubt runs from 0, among what the models saw, to 1. */
#pragma once

#include "select/model/demand.h"

/* Each resource in turn may be 2^doubt times dearer or cheaper than predicted. A candidate's regret
 * is the most by which it would then trail the best. Its risk is the share by which that exceeds
 * its predicted lag, so ranking by predicted time times (1 + risk) is ranking by regret. */
void doubt_weigh_risks(double doubt, const struct demand *demands, int count, double *risks);

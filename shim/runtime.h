/* Opens lartune's own libraries, at first use. */
#pragma once

#include "runtime/shim_support.h"
#include "shim/record/recorder.h"

/* Each is from the shim's own folder, or NULL if it cannot be opened. */
const struct shim_support *runtime_open(void);
const struct recorder *recorder_open(void);
bool runtime_is_open(void);

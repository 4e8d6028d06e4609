/* What the harness's memory and streams share. */
#pragma once

#include <mutex>

#include "cuda_runtime.h"

namespace simt {

/* Over everything: the harness runs one piece of work at a time. */
extern std::recursive_mutex lock;
extern simt_counts counts;

bool is_device(const void *memory);
/* Device memory is protected except while queued work runs, so the host cannot read it. */
void open_memory(bool open);

/* Counts down a failure that a test has asked for. */
inline bool fails_now(long &successes) {
    return successes >= 0 && successes-- == 0;
}

} // namespace simt

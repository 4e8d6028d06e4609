/* The flags of `tune` that a recorded use stands for. */
#pragma once

#include "manifest/recording.h"
#include "tools/command.h"

/* The values of the flags that are numbers. */
struct flag_texts {
    char threads[32], counts[MAX_PROBLEM_PARAMETERS][32];
};

/* Supplies each flag that was not given. The arguments then borrow from `texts`. */
void flags_follow_use(struct arguments *arguments, const struct recorded_use *use,
                      struct flag_texts *texts);

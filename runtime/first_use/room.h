/* The memory that tuning on first use may take, for all of a process's matrices. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Its plans now hold so many more bytes, or fewer. */
void room_hold(int64_t change);
/* It fails if the user's limit is not a number. */
bool room_left(double *bytes);

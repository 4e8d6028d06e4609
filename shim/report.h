/* The accounts of a process's matrices, and what it says of them at exit. The caller of each
 * report_ function holds the table's lock. */
#pragma once

#include "shim/tracked.h"

/* Keeps a message that will not last, and returns the copy. */
const char *account_note(struct account *account, const char *message);
void account_move(struct account *to, const struct account *from);

bool report_is_wanted(void);
void report_add(const struct account *account);
void report_forget(void);
/* Writes the file and prints the summary, where they are wanted. */
void report_finish(void);

/* Prints the few accounts that took longest. Reorders them. */
void summary_print(struct account **accounts, int count);

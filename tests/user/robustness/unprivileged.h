/* SPDX-License-Identifier: GPL-2.0 */
/* A second user, who has no privileges, and what the kernel logs about them. */
#ifndef ROBUSTNESS_UNPRIVILEGED_H
#define ROBUSTNESS_UNPRIVILEGED_H

#include "lib/fixture.h"

/* Runs @action in a process with its own user and context, and waits for it. */
void run_unprivileged(void (*action)(void));

/* Only what the kernel logs from now on is read. An unprivileged user inherits the right. */
void log_open(void);
/* Counts the new lines that have both texts. */
int log_count(const char *text, const char *more);

#endif

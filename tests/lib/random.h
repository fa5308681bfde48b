/* SPDX-License-Identifier: GPL-2.0 */
/* The seeded random generator of all test programs. Each thread has a sequence of its own. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* The harness seeds each test from --seed and its name, so other tests do not affect it. */
void random_seed(uint64_t seed);
uint64_t random_word(void);
size_t random_below(size_t bound);

#endif

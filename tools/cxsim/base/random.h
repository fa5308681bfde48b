/* SPDX-License-Identifier: GPL-2.0 */
/* A small PRNG whose sequence depends on its seed alone (SplitMix64). */
#ifndef CXSIM_BASE_RANDOM_H
#define CXSIM_BASE_RANDOM_H

#include "base/util.h"

/* Any state will do as a seed: struct prng prng = { seed }; */
struct prng {
	u64 state;
};

u64 prng_next(struct prng *prng);
/* A number from 0 to @limit - 1. */
u32 prng_below(struct prng *prng, u32 limit);
/* True in @percent of calls. */
bool prng_chance(struct prng *prng, double percent);
void prng_fill(struct prng *prng, void *buffer, size_t length);

#endif

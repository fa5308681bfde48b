// SPDX-License-Identifier: GPL-2.0
/* Knuth's MMIX linear congruential generator. */
#include "random.h"

static _Thread_local uint64_t state;

void random_seed(uint64_t seed)
{
	state = seed;
}

/* The low bits of an LCG have short periods, so the high half is folded over them. */
uint64_t random_word(void)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state ^ (state >> 32);
}

size_t random_below(size_t bound)
{
	return random_word() % bound;
}

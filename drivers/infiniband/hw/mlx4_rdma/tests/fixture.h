/* SPDX-License-Identifier: GPL-2.0 */
/* What the suites share. Their expected values are literals, never the driver's own names. */
#ifndef MLX4R_FIXTURE_H
#define MLX4R_FIXTURE_H

#include <kunit/test.h>
#include <linux/mlx4/device.h>
#include <linux/prandom.h>
#include <rdma/ib_verbs.h>

#define POISON		0xa5
#define POISON_WORD	0xa5a5a5a5
#define SEED		0x6d6c7834

/* The limits of a ConnectX-3 with firmware 2.42 */
extern const struct mlx4_caps cx3;
/* Has a different value in each field, and a GRH. */
extern const struct rdma_ah_attr far_address;

/* Memory that lasts for the case. A power of two is aligned to its size. */
void *poisoned(struct kunit *test, size_t bytes);
void expect_words(struct kunit *test, int line, const void *got, const u32 *want, size_t bytes);

/* The first @bytes at @got are these big-endian words, and zero where none is given. */
#define EXPECT_WORDS(test, got, bytes, ...) \
	expect_words(test, __LINE__, got, (const u32[64]) { __VA_ARGS__ }, bytes)

static inline u32 draw(struct rnd_state *random, u32 least, u32 most)
{
	return least + prandom_u32_state(random) % (most - least + 1);
}

#endif

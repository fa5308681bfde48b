// SPDX-License-Identifier: GPL-2.0
/* When the port cache may answer in place of the firmware. */
#include "port/port_cache.c"
#include "fixture.h"

#define AT(generation, jiffies)	((struct mlx4r_cache_time) { generation, jiffies })
#define BLOCK			3

static const u8 attribute[64] = { 1, 2, [63] = 3 };

/* The module has no cmd.c, and no test reaches these two. */
int mlx4r_cmd_query_port(struct mlx4r_dev *dev, u32 port, void *out, size_t bytes)
{
	return -EIO;
}

int mlx4r_cmd_get_smp_attr(struct mlx4r_dev *dev, u32 port, __be16 attr_id, u32 attr_mod,
			   void *out, size_t bytes)
{
	return -EIO;
}

static struct mlx4r_cache_entry *stored_at(struct kunit *test, struct mlx4r_cache_time timestamp)
{
	struct mlx4r_cache_entry *entry = poisoned(test, sizeof(*entry));

	spin_lock_init(&entry->lock);
	cache_store(entry, timestamp, BLOCK, attribute);
	return entry;
}

static bool hits(struct kunit *test, struct mlx4r_cache_entry *entry, struct mlx4r_cache_time now,
		 u32 block)
{
	u8 *data = poisoned(test, sizeof(attribute));

	if (!cache_lookup(entry, now, block, data))
		return false;
	KUNIT_EXPECT_MEMEQ(test, data, attribute, sizeof(attribute));
	return true;
}

static void a_new_cache_is_empty(struct kunit *test)
{
	struct mlx4r_port *port = kunit_kzalloc(test, sizeof(*port), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, port);
	mlx4r_port_cache_init(port);
	KUNIT_EXPECT_FALSE(test, hits(test, &port->cache[0], AT(0, 0), 0));
}

static void an_entry_serves_only_its_own_block(struct kunit *test)
{
	struct mlx4r_cache_entry *entry = stored_at(test, AT(7, 100));

	KUNIT_EXPECT_TRUE(test, hits(test, entry, AT(7, 100), BLOCK));
	KUNIT_EXPECT_FALSE(test, hits(test, entry, AT(7, 100), BLOCK + 1));
}

static void a_new_generation_invalidates_an_entry(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, hits(test, stored_at(test, AT(7, 100)), AT(8, 100), BLOCK));
}

static void an_entry_lasts_less_than_a_second_also_when_jiffies_wraps(struct kunit *test)
{
	static const unsigned long starts[] = { 100, ULONG_MAX - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		struct mlx4r_cache_entry *entry = stored_at(test, AT(7, starts[i]));

		KUNIT_EXPECT_TRUE(test, hits(test, entry, AT(7, starts[i] + HZ - 1), BLOCK));
		KUNIT_EXPECT_FALSE(test, hits(test, entry, AT(7, starts[i] + HZ), BLOCK));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_new_cache_is_empty),
	KUNIT_CASE(an_entry_serves_only_its_own_block),
	KUNIT_CASE(a_new_generation_invalidates_an_entry),
	KUNIT_CASE(an_entry_lasts_less_than_a_second_also_when_jiffies_wraps),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_port_cache", .test_cases = cases };
kunit_test_suite(suite);

// SPDX-License-Identifier: GPL-2.0
/* The hardware GID table, as the RDMA core adds and deletes GIDs. */
#include "hw/gid_table.c"
#include "fixture.h"

static struct mlx4r_gid_table *empty_table(struct kunit *test)
{
	return memset(poisoned(test, sizeof(struct mlx4r_gid_table)), 0,
		      sizeof(struct mlx4r_gid_table));
}

static struct mlx4r_gid ipv4(u8 host, u16 vlan, bool roce_v2)
{
	return (struct mlx4r_gid) {
		.gid.raw = { [10] = 0xff, 0xff, 10, 0, 0, host },
		.vlan = vlan, .roce_v2 = roce_v2,
	};
}

static bool add(struct mlx4r_gid_table *table, u32 index, struct mlx4r_gid gid)
{
	return mlx4r_gid_table_add(table, MLX4_MAX_PORT_GIDS, index, &gid);
}

static const u8 *encode(struct kunit *test, const struct mlx4r_gid_table *table, bool with_types)
{
	u8 *mailbox = memset(poisoned(test, SZ_4K), 0, SZ_4K);

	mlx4r_gid_table_encode(table, with_types, mailbox);
	return mailbox;
}

static void only_an_exact_duplicate_shares_an_entry(struct kunit *test)
{
	struct mlx4r_gid_table *table = empty_table(test);
	const u8 hw_indices[] = { 0, 1, 2, 0 };

	KUNIT_EXPECT_TRUE(test, add(table, 0, ipv4(1, 0, false)));
	KUNIT_EXPECT_TRUE(test, add(table, 1, ipv4(1, 0, true)));
	KUNIT_EXPECT_TRUE(test, add(table, 2, ipv4(1, 7, false)));
	KUNIT_EXPECT_FALSE(test, add(table, 3, ipv4(1, 0, false)));
	KUNIT_EXPECT_MEMEQ(test, table->hw_index, hw_indices, sizeof(hw_indices));

	KUNIT_EXPECT_FALSE(test, mlx4r_gid_table_remove(table, 0));
	KUNIT_EXPECT_TRUE(test, add(table, 0, ipv4(2, 0, false)));
	KUNIT_EXPECT_EQ(test, table->hw_index[0], 127);
	KUNIT_EXPECT_TRUE(test, mlx4r_gid_table_remove(table, 3));
}

/* As at a bond's failover: the GID leaves, another takes its index, and it returns. */
static void a_connection_keeps_its_entry_for_the_gids_return(struct kunit *test)
{
	struct mlx4r_gid_table *table = empty_table(test);

	add(table, 2, ipv4(1, 0, false));
	atomic_inc(&table->connections[2]);
	KUNIT_EXPECT_TRUE(test, mlx4r_gid_table_remove(table, 2));
	EXPECT_WORDS(test, encode(test, table, false), 64, 0);

	KUNIT_EXPECT_TRUE(test, add(table, 2, ipv4(2, 0, false)));
	KUNIT_EXPECT_EQ(test, table->hw_index[2], 127);
	KUNIT_EXPECT_TRUE(test, add(table, 5, ipv4(1, 0, false)));
	KUNIT_EXPECT_EQ(test, table->hw_index[5], 2);
	EXPECT_WORDS(test, encode(test, table, false), 96, [10] = 0xffff, 0x0a000001);

	mlx4r_gid_table_remove(table, 5);
	mlx4r_gid_table_remove(table, 2);
	atomic_dec(&table->connections[2]);
	add(table, 2, ipv4(3, 0, false));
	KUNIT_EXPECT_EQ(test, table->hw_index[2], 2);
}

static void a_gid_whose_entry_is_taken_stays_within_a_small_table(struct kunit *test)
{
	struct mlx4r_gid_table *table = empty_table(test);
	const struct mlx4r_gid gid = ipv4(2, 0, false);

	atomic_inc(&table->connections[2]);
	KUNIT_EXPECT_TRUE(test, mlx4r_gid_table_add(table, 16, 2, &gid));
	KUNIT_EXPECT_EQ(test, table->hw_index[2], 15);
}

static void the_pro_is_told_each_gids_version(struct kunit *test)
{
	struct mlx4r_gid_table *table = empty_table(test);

	add(table, 0, ipv4(1, 0, false));
	add(table, 1, ipv4(2, 0, false));
	add(table, 2, ipv4(3, 0, true));
	add(table, 3, (struct mlx4r_gid) { .gid.raw = { 0xfe, 0x80 }, .roce_v2 = true });
	mlx4r_gid_table_remove(table, 1);
	EXPECT_WORDS(test, encode(test, table, true), 160, [2] = 0xffff, 0x0a000001,
		     [18] = 0xffff, 0x0a000003, [22] = 2, [24] = 0xfe800000, [30] = 0x0102);
	EXPECT_WORDS(test, encode(test, table, false), 80, [2] = 0xffff, 0x0a000001,
		     [10] = 0xffff, 0x0a000003, 0xfe800000);
}

static void each_entry_keeps_its_gid_whatever_comes_and_goes(struct kunit *test)
{
	struct mlx4r_gid_table *table = empty_table(test);
	struct rnd_state random;
	u8 hosts[128] = {};
	size_t round, i;

	prandom_seed_state(&random, SEED);
	for (round = 0; round < 2000; round++) {
		u32 index = draw(&random, 0, 127);

		if (hosts[index])
			mlx4r_gid_table_remove(table, index);
		hosts[index] = draw(&random, 0, 200);
		if (hosts[index])
			add(table, index, ipv4(hosts[index], 0, false));

		for (i = 0; i < ARRAY_SIZE(hosts); i++) {
			const struct mlx4r_gid *entry = &table->entries[table->hw_index[i]];

			if (hosts[i] && (!entry->users || entry->gid.raw[15] != hosts[i]))
				KUNIT_FAIL_AND_ABORT(test, "round %zu lost entry %zu", round, i);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(only_an_exact_duplicate_shares_an_entry),
	KUNIT_CASE(a_connection_keeps_its_entry_for_the_gids_return),
	KUNIT_CASE(a_gid_whose_entry_is_taken_stays_within_a_small_table),
	KUNIT_CASE(the_pro_is_told_each_gids_version),
	KUNIT_CASE(each_entry_keeps_its_gid_whatever_comes_and_goes),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_gid_table", .test_cases = cases };
kunit_test_suite(suite);

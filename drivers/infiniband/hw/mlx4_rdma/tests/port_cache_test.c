// SPDX-License-Identifier: GPL-2.0
/* When a kept reply may stand in for the card's. */
#include "port/memo.c"
#include "fixture.h"

#define AT(epoch, jiffies)	((struct mlx4r_moment) { epoch, jiffies })
#define BLOCK			3

static const u8 reply[64] = { 1, 2, [63] = 3 };

static struct mlx4r_memo *memo_from(struct kunit *test, struct mlx4r_moment asked)
{
	struct mlx4r_memo *memo = poisoned(test, sizeof(*memo));

	mlx4r_memo_init(memo);
	mlx4r_memo_keep(memo, asked, BLOCK, reply);
	return memo;
}

static bool recalls(struct kunit *test, struct mlx4r_memo *memo, struct mlx4r_moment now, u32 block)
{
	u8 *data = poisoned(test, sizeof(reply));

	if (!mlx4r_memo_recall(memo, now, block, data))
		return false;
	KUNIT_EXPECT_MEMEQ(test, data, reply, sizeof(reply));
	return true;
}

static void a_new_memo_holds_nothing(struct kunit *test)
{
	struct mlx4r_memo memo = {};

	mlx4r_memo_init(&memo);
	KUNIT_EXPECT_FALSE(test, recalls(test, &memo, AT(0, 0), 0));
}

static void a_reply_serves_only_its_own_block(struct kunit *test)
{
	struct mlx4r_memo *memo = memo_from(test, AT(7, 100));

	KUNIT_EXPECT_TRUE(test, recalls(test, memo, AT(7, 100), BLOCK));
	KUNIT_EXPECT_FALSE(test, recalls(test, memo, AT(7, 100), BLOCK + 1));
}

static void a_change_since_the_question_outdates_the_reply(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, recalls(test, memo_from(test, AT(7, 100)), AT(8, 100), BLOCK));
}

static void a_reply_lasts_less_than_a_second_also_when_time_wraps(struct kunit *test)
{
	static const unsigned long starts[] = { 100, ULONG_MAX - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		struct mlx4r_memo *memo = memo_from(test, AT(7, starts[i]));

		KUNIT_EXPECT_TRUE(test, recalls(test, memo, AT(7, starts[i] + HZ - 1), BLOCK));
		KUNIT_EXPECT_FALSE(test, recalls(test, memo, AT(7, starts[i] + HZ), BLOCK));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_new_memo_holds_nothing),
	KUNIT_CASE(a_reply_serves_only_its_own_block),
	KUNIT_CASE(a_change_since_the_question_outdates_the_reply),
	KUNIT_CASE(a_reply_lasts_less_than_a_second_also_when_time_wraps),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_memo", .test_cases = cases };
kunit_test_suite(suite);

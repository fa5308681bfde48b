// SPDX-License-Identifier: GPL-2.0
/* The sizes and layout of queues. */
#include "hw/queue_size.c"
#include "fixture.h"

/* Returns the field that was refused, or "". */
static const char *size_of(enum mlx4r_qp_kind kind, struct ib_qp_cap cap,
			   const struct mlx4r_qp_request *request, struct mlx4r_qp_size *size)
{
	const struct ib_qp_init_attr init = { .cap = cap };
	struct mlx4r_refusal why = {};

	memset(size, POISON, sizeof(*size));
	return mlx4r_calc_qp_size(&cx3, kind, &init, request, size, &why) ? why.field : "";
}

static void limits_are_those_of_a_real_card(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, mlx4r_max_qp_wr(&cx3), 16351);
	KUNIT_EXPECT_EQ(test, mlx4r_max_sge(&cx3), 32);
}

static void kernel_send_queues_have_the_sizes_that_the_hca_needs(struct kunit *test)
{
	static const struct {
		enum mlx4r_qp_kind kind;
		u32 wrs, sges, log_stride, count, capacity, max_sge;
	} rows[] = {
		{ MLX4R_QP_UC, 31, 2, 6, 64, 31, 2 },
		{ MLX4R_QP_UC, 32, 2, 6, 128, 95, 2 },
		{ MLX4R_QP_RC, 1, 1, 7, 32, 15, 4 },
		{ MLX4R_QP_RC, 100, 5, 8, 128, 119, 12 },
		{ MLX4R_QP_RC, 16351, 32, 10, 16384, 16381, 32 },
		{ MLX4R_QP_UD, 256, 4, 7, 512, 495, 4 },
		{ MLX4R_QP_RAW_PACKET, 31, 1, 6, 64, 31, 3 },
		{ MLX4R_QP_GSI, 128, 2, 8, 256, 247, 8 },
	};
	struct mlx4r_qp_size size;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ib_qp_cap cap = { .max_send_wr = rows[i].wrs, .max_send_sge = rows[i].sges };

		KUNIT_ASSERT_STREQ(test, size_of(rows[i].kind, cap, NULL, &size), "");
		KUNIT_EXPECT_EQ(test, size.sq.log_stride, rows[i].log_stride);
		KUNIT_EXPECT_EQ(test, size.sq.wqe_cnt, rows[i].count);
		KUNIT_EXPECT_EQ(test, size.sq.max_wr, rows[i].capacity);
		KUNIT_EXPECT_EQ(test, size.sq.max_sge, rows[i].max_sge);
	}
}

static void capacities_hold_at_the_limit_and_not_past_it(struct kunit *test)
{
	static const struct {
		struct ib_qp_cap cap;
		const char *refused;
	} rows[] = {
		{ { 16351, 16351, 32, 32, 940 }, "" },
		{ { .max_send_wr = 16352 }, "max_send_wr" },
		{ { .max_recv_wr = 16352 }, "max_recv_wr" },
		{ { .max_send_sge = 33 }, "max_send_sge" },
		{ { .max_recv_sge = 33 }, "max_recv_sge" },
		{ { .max_inline_data = 941 }, "bytes in a send WQE" },
		{ { .max_inline_data = U32_MAX }, "bytes in a send WQE" },
		{ { .max_send_wr = U32_MAX }, "max_send_wr" },
		{ { .max_recv_sge = U32_MAX }, "max_recv_sge" },
	};
	struct mlx4r_qp_size size;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++)
		KUNIT_EXPECT_STREQ(test, size_of(MLX4R_QP_RC, rows[i].cap, NULL, &size),
				   rows[i].refused);
}

static void user_queue_sizes_are_checked(struct kunit *test)
{
	static const struct {
		u8 log_slots, log_stride;
		u32 inline_receive;
		const char *refused;
	} rows[] = {
		{ 14, 10, 512, "" },
		{ 0, 6, 0, "" },
		{ 15, 6, 0, "log_send_slots" },
		{ 255, 6, 0, "log_send_slots" },
		{ 6, 5, 0, "log_send_stride" },
		{ 6, 11, 0, "log_send_stride" },
		{ 6, 6, 1024, "inline_receive" },
		{ 6, 6, 48, "" },
	};
	const struct ib_qp_cap cap = { 1, 1, 1, 1 };
	struct mlx4r_qp_size size;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct mlx4r_qp_request request = {
			.log_send_slots = rows[i].log_slots,
			.log_send_stride = rows[i].log_stride,
			.inline_receive = rows[i].inline_receive,
		};

		KUNIT_EXPECT_STREQ(test, size_of(MLX4R_QP_RC, cap, &request, &size),
				   rows[i].refused);
	}
}

static void user_queues_lie_where_the_provider_puts_them(struct kunit *test)
{
	struct mlx4r_qp_request request = { .log_send_slots = 7, .log_send_stride = 6 };
	const struct ib_qp_cap cap = { .max_recv_wr = 500, .max_recv_sge = 3 };
	struct mlx4r_qp_size size;

	KUNIT_ASSERT_STREQ(test, size_of(MLX4R_QP_RC, cap, &request, &size), "");
	KUNIT_EXPECT_EQ(test, size.rq.max_wr, 512);
	KUNIT_EXPECT_EQ(test, size.rq.max_sge, 4);
	KUNIT_EXPECT_EQ(test, size.sq.offset, 0);
	KUNIT_EXPECT_EQ(test, size.rq.offset, 8192);
	KUNIT_EXPECT_EQ(test, size.bytes, 40960);

	request.inline_receive = 128;
	KUNIT_ASSERT_STREQ(test, size_of(MLX4R_QP_RC, cap, &request, &size), "");
	KUNIT_EXPECT_EQ(test, size.rq.offset, 0);
	KUNIT_EXPECT_EQ(test, size.sq.offset, 65536);

	request.inline_receive = 0;
	KUNIT_EXPECT_STREQ(test, size_of(MLX4R_QP_XRC_INI, cap, &request, &size), "max_recv_wr");
	KUNIT_ASSERT_STREQ(test, size_of(MLX4R_QP_XRC_INI, (struct ib_qp_cap) {}, &request, &size),
			   "");
	KUNIT_EXPECT_EQ(test, size.bytes, 8192);
}

static void check_queue(struct kunit *test, const struct mlx4r_queue_size *queue, u32 wrs, u32 sges)
{
	KUNIT_ASSERT_TRUE(test, is_power_of_2(queue->wqe_cnt));
	KUNIT_ASSERT_GE(test, queue->max_wr, wrs);
	KUNIT_ASSERT_LE(test, queue->max_wr, queue->wqe_cnt);
	KUNIT_ASSERT_GE(test, queue->max_sge, sges);
	KUNIT_ASSERT_LE(test, queue->max_sge * 16, 1U << queue->log_stride);
	/* So no WQE crosses a page, of 4 KiB or of 64. */
	KUNIT_ASSERT_LE(test, queue->log_stride, 12);
	KUNIT_ASSERT_TRUE(test, IS_ALIGNED(queue->offset, 1U << queue->log_stride));
}

static void queues_never_overlap_and_leave_room_to_prefetch(struct kunit *test)
{
	static const enum mlx4r_qp_kind kinds[] = { MLX4R_QP_RC, MLX4R_QP_UC, MLX4R_QP_UD };
	struct mlx4r_qp_size size;
	struct rnd_state random;
	int round;

	prandom_seed_state(&random, SEED);
	for (round = 0; round < 2000; round++) {
		const struct mlx4r_queue_size *send = &size.sq, *recv = &size.rq;
		u32 most = 16351 >> draw(&random, 0, 13);
		const struct ib_qp_cap cap = {
			draw(&random, 0, most), draw(&random, 0, most),
			draw(&random, 0, 32), draw(&random, 0, 32),
		};
		u32 send_end, recv_end;

		KUNIT_ASSERT_STREQ(test, size_of(kinds[round % 3], cap, NULL, &size), "");
		check_queue(test, send, cap.max_send_wr, cap.max_send_sge);
		check_queue(test, recv, cap.max_recv_wr, cap.max_recv_sge);
		send_end = send->offset + (send->wqe_cnt << send->log_stride);
		recv_end = recv->offset + (recv->wqe_cnt << recv->log_stride);
		KUNIT_ASSERT_TRUE(test, send_end == recv->offset || recv_end == send->offset);
		KUNIT_ASSERT_EQ(test, size.bytes, max(send_end, recv_end));
		KUNIT_ASSERT_GT(test, (send->wqe_cnt - send->max_wr) << send->log_stride, 2048);
	}
}

static void an_srq_keeps_one_wqe_free(struct kunit *test)
{
	static const struct { u32 wrs, sges, count, log_stride; } rows[] = {
		{ 1, 0, 2, 5 }, { 15, 1, 16, 5 }, { 16, 2, 32, 6 }, { 16, 4, 32, 7 },
		{ 16383, 31, 16384, 9 }, { 16384, 1 }, { 1, 32 }, { U32_MAX, 1 },
	};
	struct mlx4r_refusal why;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct mlx4r_queue_size *size = poisoned(test, sizeof(*size));
		const struct ib_srq_attr attr = { rows[i].wrs, rows[i].sges };

		KUNIT_ASSERT_EQ(test, mlx4r_calc_srq_size(&cx3, &attr, size, &why),
				rows[i].count ? 0 : -EINVAL);
		if (!rows[i].count)
			continue;
		KUNIT_EXPECT_EQ(test, size->wqe_cnt, rows[i].count);
		KUNIT_EXPECT_EQ(test, size->max_wr, rows[i].count - 1);
		KUNIT_EXPECT_EQ(test, size->log_stride, rows[i].log_stride);
		KUNIT_EXPECT_EQ(test, size->offset, 0);
	}
}

static void a_cq_keeps_one_cqe_free(struct kunit *test)
{
	static const struct { s64 entries, count; } rows[] = {
		{ 1, 2 }, { 255, 256 }, { 256, 512 }, { 4194303, 4194304 },
		{ 4194304 }, { 0 }, { -1 }, { U32_MAX },
	};
	struct mlx4r_refusal why;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		u32 count = 0;

		KUNIT_EXPECT_EQ(test, mlx4r_calc_cq_size(&cx3, rows[i].entries, &count, &why),
				rows[i].count ? 0 : -EINVAL);
		KUNIT_EXPECT_EQ(test, count, rows[i].count);
	}
}

static void user_space_cannot_size_the_kernel_queue_of_a_target_qp(struct kunit *test)
{
	const struct ib_qp_cap cap = { .max_send_wr = 16351, .max_send_sge = 32 };
	struct mlx4r_qp_size size;

	KUNIT_ASSERT_STREQ(test, size_of(MLX4R_QP_XRC_TGT, cap, NULL, &size), "");
	KUNIT_EXPECT_LE(test, size.bytes, 4096);
}

static void the_advice_on_mtts_doubles_the_table(struct kunit *test)
{
	/* 2^20 MTTs is the least, and a host of 64 GiB has 2^25 whatever the parameter is. */
	static const struct { int log_mtts, advice; } rows[] = {
		{ 20, 1 }, { 23, 4 }, { 25, 6 }, { 26, 7 }, { 27, 0 }, { 31, 0 },
	};
	struct mlx4_caps *caps = poisoned(test, sizeof(*caps));
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		caps->num_mtts = BIT(rows[i].log_mtts);
		KUNIT_EXPECT_EQ(test, mlx4r_log_mtts_per_seg_to_double(caps), rows[i].advice);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(limits_are_those_of_a_real_card),
	KUNIT_CASE(kernel_send_queues_have_the_sizes_that_the_hca_needs),
	KUNIT_CASE(capacities_hold_at_the_limit_and_not_past_it),
	KUNIT_CASE(user_queue_sizes_are_checked),
	KUNIT_CASE(user_queues_lie_where_the_provider_puts_them),
	KUNIT_CASE(queues_never_overlap_and_leave_room_to_prefetch),
	KUNIT_CASE(an_srq_keeps_one_wqe_free),
	KUNIT_CASE(a_cq_keeps_one_cqe_free),
	KUNIT_CASE(user_space_cannot_size_the_kernel_queue_of_a_target_qp),
	KUNIT_CASE(the_advice_on_mtts_doubles_the_table),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_queue_size", .test_cases = cases };
kunit_test_suite(suite);

// SPDX-License-Identifier: GPL-2.0
/* The sizes and layout of queues. */
#include "hw/queue_size.c"
#include "fixture.h"

/* Returns the field that was refused, or "". */
static const char *shape_of(enum ib_qp_type type, struct ib_qp_cap cap,
			    const struct mlx4r_qp_request *request, struct mlx4r_qp_shape *shape)
{
	const struct ib_qp_init_attr init = { .qp_type = type, .cap = cap };
	struct mlx4r_refusal why = {};

	memset(shape, POISON, sizeof(*shape));
	return mlx4r_qp_shape(&cx3, &init, request, shape, &why) ? why.field : "";
}

static void limits_are_those_of_a_real_card(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, mlx4r_max_qp_wr(&cx3), 16351);
	KUNIT_EXPECT_EQ(test, mlx4r_max_sge(&cx3), 32);
}

static void kernel_send_rings_have_the_sizes_that_the_card_needs(struct kunit *test)
{
	static const struct {
		enum ib_qp_type type;
		u32 wrs, sges, log_stride, slots, capacity, max_sge;
	} rows[] = {
		{ IB_QPT_UC, 31, 2, 6, 64, 31, 2 },
		{ IB_QPT_UC, 32, 2, 6, 128, 95, 2 },
		{ IB_QPT_RC, 1, 1, 7, 32, 15, 4 },
		{ IB_QPT_RC, 100, 5, 8, 128, 119, 12 },
		{ IB_QPT_RC, 16351, 32, 10, 16384, 16381, 32 },
		{ IB_QPT_UD, 256, 4, 7, 512, 495, 4 },
		{ IB_QPT_RAW_PACKET, 31, 1, 6, 64, 31, 3 },
		{ IB_QPT_GSI, 128, 2, 8, 256, 247, 8 },
	};
	struct mlx4r_qp_shape shape;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ib_qp_cap cap = { .max_send_wr = rows[i].wrs, .max_send_sge = rows[i].sges };

		KUNIT_ASSERT_STREQ(test, shape_of(rows[i].type, cap, NULL, &shape), "");
		KUNIT_EXPECT_EQ(test, shape.send.log_stride, rows[i].log_stride);
		KUNIT_EXPECT_EQ(test, shape.send.slots, rows[i].slots);
		KUNIT_EXPECT_EQ(test, shape.send.capacity, rows[i].capacity);
		KUNIT_EXPECT_EQ(test, shape.send.max_sge, rows[i].max_sge);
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
	struct mlx4r_qp_shape shape;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++)
		KUNIT_EXPECT_STREQ(test, shape_of(IB_QPT_RC, rows[i].cap, NULL, &shape),
				   rows[i].refused);
}

static void a_programs_ring_sizes_are_checked(struct kunit *test)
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
	struct mlx4r_qp_shape shape;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct mlx4r_qp_request request = {
			.log_send_slots = rows[i].log_slots,
			.log_send_stride = rows[i].log_stride,
			.inline_receive = rows[i].inline_receive,
		};

		KUNIT_EXPECT_STREQ(test, shape_of(IB_QPT_RC, cap, &request, &shape),
				   rows[i].refused);
	}
}

static void a_programs_rings_lie_where_the_provider_puts_them(struct kunit *test)
{
	struct mlx4r_qp_request request = { .log_send_slots = 7, .log_send_stride = 6 };
	const struct ib_qp_cap cap = { .max_recv_wr = 500, .max_recv_sge = 3 };
	struct mlx4r_qp_shape shape;

	KUNIT_ASSERT_STREQ(test, shape_of(IB_QPT_RC, cap, &request, &shape), "");
	KUNIT_EXPECT_EQ(test, shape.recv.capacity, 512);
	KUNIT_EXPECT_EQ(test, shape.recv.max_sge, 4);
	KUNIT_EXPECT_EQ(test, shape.send.offset, 0);
	KUNIT_EXPECT_EQ(test, shape.recv.offset, 8192);
	KUNIT_EXPECT_EQ(test, shape.bytes, 40960);

	request.inline_receive = 128;
	KUNIT_ASSERT_STREQ(test, shape_of(IB_QPT_RC, cap, &request, &shape), "");
	KUNIT_EXPECT_EQ(test, shape.recv.offset, 0);
	KUNIT_EXPECT_EQ(test, shape.send.offset, 65536);

	request.inline_receive = 0;
	KUNIT_EXPECT_STREQ(test, shape_of(IB_QPT_XRC_INI, cap, &request, &shape), "max_recv_wr");
	KUNIT_ASSERT_STREQ(test, shape_of(IB_QPT_XRC_INI, (struct ib_qp_cap) {}, &request, &shape),
			   "");
	KUNIT_EXPECT_EQ(test, shape.bytes, 8192);
}

static void check_ring(struct kunit *test, const struct mlx4r_ring_shape *ring, u32 wrs, u32 sges)
{
	KUNIT_ASSERT_TRUE(test, is_power_of_2(ring->slots));
	KUNIT_ASSERT_GE(test, ring->capacity, wrs);
	KUNIT_ASSERT_LE(test, ring->capacity, ring->slots);
	KUNIT_ASSERT_GE(test, ring->max_sge, sges);
	KUNIT_ASSERT_LE(test, ring->max_sge * 16, 1U << ring->log_stride);
	/* So no WQE crosses a page, of 4 KiB or of 64. */
	KUNIT_ASSERT_LE(test, ring->log_stride, 12);
	KUNIT_ASSERT_TRUE(test, IS_ALIGNED(ring->offset, 1U << ring->log_stride));
}

static void rings_never_overlap_and_leave_room_to_prefetch(struct kunit *test)
{
	static const enum ib_qp_type types[] = { IB_QPT_RC, IB_QPT_UC, IB_QPT_UD };
	struct mlx4r_qp_shape shape;
	struct rnd_state random;
	int round;

	prandom_seed_state(&random, SEED);
	for (round = 0; round < 2000; round++) {
		const struct mlx4r_ring_shape *send = &shape.send, *recv = &shape.recv;
		u32 most = 16351 >> draw(&random, 0, 13);
		const struct ib_qp_cap cap = {
			draw(&random, 0, most), draw(&random, 0, most),
			draw(&random, 0, 32), draw(&random, 0, 32),
		};
		u32 send_end, recv_end;

		KUNIT_ASSERT_STREQ(test, shape_of(types[round % 3], cap, NULL, &shape), "");
		check_ring(test, send, cap.max_send_wr, cap.max_send_sge);
		check_ring(test, recv, cap.max_recv_wr, cap.max_recv_sge);
		send_end = send->offset + (send->slots << send->log_stride);
		recv_end = recv->offset + (recv->slots << recv->log_stride);
		KUNIT_ASSERT_TRUE(test, send_end == recv->offset || recv_end == send->offset);
		KUNIT_ASSERT_EQ(test, shape.bytes, max(send_end, recv_end));
		KUNIT_ASSERT_GT(test, (send->slots - send->capacity) << send->log_stride, 2048);
	}
}

static void an_srq_keeps_one_wqe_free(struct kunit *test)
{
	static const struct { u32 wrs, sges, slots, log_stride; } rows[] = {
		{ 1, 0, 2, 5 }, { 15, 1, 16, 5 }, { 16, 2, 32, 6 }, { 16, 4, 32, 7 },
		{ 16383, 31, 16384, 9 }, { 16384, 1 }, { 1, 32 }, { U32_MAX, 1 },
	};
	struct mlx4r_refusal why;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct mlx4r_ring_shape *shape = poisoned(test, sizeof(*shape));
		const struct ib_srq_attr attr = { rows[i].wrs, rows[i].sges };

		KUNIT_ASSERT_EQ(test, mlx4r_srq_shape(&cx3, &attr, shape, &why),
				rows[i].slots ? 0 : -EINVAL);
		if (!rows[i].slots)
			continue;
		KUNIT_EXPECT_EQ(test, shape->slots, rows[i].slots);
		KUNIT_EXPECT_EQ(test, shape->capacity, rows[i].slots - 1);
		KUNIT_EXPECT_EQ(test, shape->log_stride, rows[i].log_stride);
		KUNIT_EXPECT_EQ(test, shape->offset, 0);
	}
}

static void a_cq_keeps_one_slot_free(struct kunit *test)
{
	static const struct { s64 entries, slots; } rows[] = {
		{ 1, 2 }, { 255, 256 }, { 256, 512 }, { 4194303, 4194304 },
		{ 4194304 }, { 0 }, { -1 }, { U32_MAX },
	};
	struct mlx4r_refusal why;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		u32 slots = 0;

		KUNIT_EXPECT_EQ(test, mlx4r_cq_slots(&cx3, rows[i].entries, &slots, &why),
				rows[i].slots ? 0 : -EINVAL);
		KUNIT_EXPECT_EQ(test, slots, rows[i].slots);
	}
}

static void a_program_cannot_size_the_kernel_ring_of_a_target_qp(struct kunit *test)
{
	const struct ib_qp_cap cap = { .max_send_wr = 16351, .max_send_sge = 32 };
	struct mlx4r_qp_shape shape;

	KUNIT_ASSERT_STREQ(test, shape_of(IB_QPT_XRC_TGT, cap, NULL, &shape), "");
	KUNIT_EXPECT_LE(test, shape.bytes, 4096);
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
	KUNIT_CASE(kernel_send_rings_have_the_sizes_that_the_card_needs),
	KUNIT_CASE(capacities_hold_at_the_limit_and_not_past_it),
	KUNIT_CASE(a_programs_ring_sizes_are_checked),
	KUNIT_CASE(a_programs_rings_lie_where_the_provider_puts_them),
	KUNIT_CASE(rings_never_overlap_and_leave_room_to_prefetch),
	KUNIT_CASE(an_srq_keeps_one_wqe_free),
	KUNIT_CASE(a_cq_keeps_one_slot_free),
	KUNIT_CASE(a_program_cannot_size_the_kernel_ring_of_a_target_qp),
	KUNIT_CASE(the_advice_on_mtts_doubles_the_table),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_geometry", .test_cases = cases };
kunit_test_suite(suite);

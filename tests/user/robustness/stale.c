// SPDX-License-Identifier: GPL-2.0
/* A new object shows nothing that its maker did not put there. */
#include "lib/raw.h"

#define PAINT		0x5a
#define PAINTED_BYTES	(32 * KIB)
/* What mlx4_core, or else the firmware, clears a CQ with */
#define CLEARED		0xcc
#define CQE_OWNER	0x80

static uint8_t *paint_a_ring(struct raw *raw)
{
	uint8_t *ring = memset(pages_new(PAINTED_BYTES), PAINT, PAINTED_BYTES);

	raw->ring = (uintptr_t)ring;
	return ring;
}

static void expect_only(const void *start, size_t len, const char *allowed, size_t count)
{
	const uint8_t *bytes = start;

	for (size_t i = 0; i < len; i++)
		if (!memchr(allowed, bytes[i], count))
			fail("byte %zu of %zu is %#x", i, len, bytes[i]);
}

#define EXPECT_ONLY(start, len, ...) \
	expect_only(start, len, (const char[]){ __VA_ARGS__ }, sizeof((char[]){ __VA_ARGS__ }))

TEST(isolation_puts_nothing_stale_into_a_new_ring)
{
	struct raw *raw = raw_new();
	uint8_t *ring = paint_a_ring(raw);
	struct raw_qp qp = raw_qp_request(raw);

	CHECK_EQ(raw_create_qp(raw, &qp), 0);
	EXPECT_ONLY(ring, PAINTED_BYTES, PAINT);
	ring = paint_a_ring(raw);
	CHECK_EQ(raw_create_srq(raw, 100, 1), 0);
	EXPECT_ONLY(ring, PAINTED_BYTES, PAINT);
	ring = paint_a_ring(raw);
	CHECK_EQ(raw_create_cq(raw, 100), 0);
	EXPECT_ONLY(ring, PAINTED_BYTES, PAINT, CLEARED, CQE_OWNER, 0);
	EXPECT_ONLY((void *)(uintptr_t)raw->doorbell, dev.page_size, 0);
}

/* The core gives the driver attributes that it has not cleared, and copies each one out. */
TEST(isolation_puts_nothing_stale_into_the_query_of_a_new_qp)
{
	struct ib_uverbs_query_qp_resp reply;
	struct ib_uverbs_query_qp command = { };
	struct raw_part in = { .core = &command, .core_len = sizeof(command) };
	struct raw_part out = { .core = &reply, .core_len = sizeof(reply) };
	struct end *used = pair_connected(SHAPE());
	struct raw *raw = raw_new();
	struct raw_qp qp = raw_qp_request(raw);

	CHECK_EQ(raw_create_qp(raw, &qp), 0);
	command.qp_handle = qp.reply.qp_handle;
	/* This leaves a connection's attributes in the memory that the next query gets. */
	query(used);
	CHECK_EQ(raw_command(raw, IB_USER_VERBS_CMD_QUERY_QP, in, out), 0);

	CHECK_EQ(reply.max_recv_wr, qp.reply.max_recv_wr);
	CHECK_EQ(reply.max_recv_sge, qp.reply.max_recv_sge);
	CHECK_EQ(reply.max_send_wr, qp.reply.max_send_wr);
	CHECK_EQ(reply.max_send_sge, qp.reply.max_send_sge);
	EXPECT_ONLY(&reply, offsetof(typeof(reply), max_send_wr), 0);
	EXPECT_ONLY(&reply.max_inline_data,
		    sizeof(reply) - offsetof(typeof(reply), max_inline_data), 0);
}

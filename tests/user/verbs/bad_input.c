// SPDX-License-Identifier: GPL-2.0
/* Malformed requests, which the driver must refuse before the card sees them. */
#include "lib/raw.h"

#define UNKNOWN_BIT	0x80000000

static int create_default_qp(struct raw *raw)
{
	struct raw_qp qp = raw_qp_request(raw);

	return raw_create_qp(raw, &qp);
}

static int create_default_cq(struct raw *raw)
{
	return raw_create_cq(raw, 1);
}

static int create_default_srq(struct raw *raw)
{
	return raw_create_srq(raw, 1, 1);
}

static const struct {
	const char *name;
	int (*create)(struct raw *raw);
	size_t record_bytes;
} queues[] = {
	{ "CQ", create_default_cq, 8 },
	{ "SRQ", create_default_srq, 4 },
	{ "QP", create_default_qp, 4 },
};

TEST(input_with_an_unmapped_ring_or_doorbell_record_is_refused)
{
	struct raw *raw = raw_new();

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		struct raw no_ring = *raw, no_record = *raw;

		step("%s", queues[i].name);
		no_ring.ring = dev.page_size;
		no_record.doorbell = dev.page_size;
		CHECK_EQ(queues[i].create(&no_ring), EFAULT);
		CHECK_EQ(queues[i].create(&no_record), EFAULT);
		CHECK_EQ(queues[i].create(raw), 0);
	}
}

TEST(input_may_put_a_doorbell_record_at_the_end_of_a_page)
{
	struct raw *raw = raw_new();
	uint64_t page_end = raw->doorbell + dev.page_size;

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		step("%s", queues[i].name);
		raw->doorbell = page_end - queues[i].record_bytes;
		CHECK_EQ(queues[i].create(raw), 0);
	}
}

TEST(strict_input_with_a_misaligned_doorbell_record_is_refused)
{
	struct raw *raw = raw_new();
	uint64_t page = raw->doorbell;

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		step("%s", queues[i].name);
		raw->doorbell = page + 1;
		CHECK_EQ(queues[i].create(raw), EINVAL);
		/* This one would also cross into the next page. */
		raw->doorbell = page + dev.page_size - queues[i].record_bytes / 2;
		CHECK_EQ(queues[i].create(raw), EINVAL);
	}
}

/* The missing bytes are there in memory, and valid: only the length tells. */
TEST(strict_input_with_short_user_data_is_refused)
{
	struct raw *raw = raw_new();

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		step("%s", queues[i].name);
		raw->shorten_request = sizeof(uint64_t);
		CHECK(queues[i].create(raw));
	}
	step("resizing");
	raw->shorten_request = sizeof(uint32_t);
	CHECK(raw_resize_cq(raw, 100));
}

TEST(input_with_no_user_data_is_refused)
{
	struct raw *raw = raw_new();

	raw->shorten_request = sizeof(struct mlx4_ib_create_cq);
	CHECK(create_default_cq(raw));
	raw->shorten_request = sizeof(struct mlx4_ib_create_srq);
	CHECK(create_default_srq(raw));
	raw->shorten_request = sizeof(struct mlx4_ib_create_qp);
	CHECK(create_default_qp(raw));
}

/* The driver's part of the extended query: a mask, a reserved word, then whatever follows. */
static int query_extended(struct raw *raw, uint32_t comp_mask, uint32_t reserved, uint64_t tail)
{
	struct ib_uverbs_ex_query_device_resp reply;
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_ex_cmd_hdr extension;
		struct ib_uverbs_ex_query_device core;
		struct {
			uint32_t comp_mask, reserved;
			uint64_t tail;
		} driver;
	} command = { .driver = { comp_mask, reserved, tail } };

	command.header.command = IB_USER_VERBS_CMD_FLAG_EXTENDED |
				 IB_USER_VERBS_EX_CMD_QUERY_DEVICE;
	command.header.in_words = sizeof(command.core) / sizeof(uint64_t);
	command.header.out_words = sizeof(reply) / sizeof(uint64_t);
	command.extension.response = (uintptr_t)&reply;
	command.extension.provider_in_words = sizeof(command.driver) / sizeof(uint64_t);
	return write(raw->fd, &command, sizeof(command)) < 0 ? errno : 0;
}

TEST(input_with_an_unknown_mask_bit_is_refused_but_a_tail_of_zeros_is_not)
{
	struct raw *raw = raw_new();

	CHECK_EQ(query_extended(raw, 0, 0, 0), 0);
	CHECK(query_extended(raw, UNKNOWN_BIT, 0, 0));
	CHECK(query_extended(raw, 0, 1, 0));
}

/* Newer kernels' mlx4_ib refuses the tails of these two tests. */
TEST(strict_input_for_a_query_may_have_any_tail)
{
	CHECK_EQ(query_extended(raw_new(), 0, 0, 1), 0);
}

static int create_cq_with_tail(struct raw *raw, uint64_t tail)
{
	struct ib_uverbs_create_cq core = { .cqe = 1, .comp_channel = -1 };
	uint64_t driver[] = { raw->ring, raw->doorbell, tail };
	struct ib_uverbs_create_cq_resp reply;
	struct mlx4_ib_create_cq_resp number;

	return raw_command(raw, IB_USER_VERBS_CMD_CREATE_CQ,
			   (struct raw_part){ &core, sizeof(core), driver, sizeof(driver) },
			   (struct raw_part){ &reply, sizeof(reply), &number, sizeof(number) });
}

TEST(strict_input_for_a_queue_may_have_any_tail)
{
	CHECK_EQ(create_cq_with_tail(raw_new(), 1), 0);
}

/* The card would write at the start of the page, over what the program keeps there. */
TEST(strict_input_with_a_ring_that_does_not_start_a_page_is_refused)
{
	struct raw *raw = raw_new();

	raw->ring += KIB;
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		step("%s", queues[i].name);
		CHECK_EQ(queues[i].create(raw), EINVAL);
	}
}

TEST(input_with_an_unknown_mtu_or_port_is_refused)
{
	struct end *a = pair_new(SHAPE());

	a->attr.port_num = dev.attr.phys_port_cnt + 1;
	CHECK_EQ(try_move(a, IBV_QPS_INIT, 0), EINVAL);
	a->attr.port_num = dev.port;
	move_to(a, IBV_QPS_INIT);
	a->attr.path_mtu = IBV_MTU_256 - 1;
	CHECK_EQ(try_move(a, IBV_QPS_RTR, 0), EINVAL);
	a->attr.path_mtu = IBV_MTU_4096 + 1;
	CHECK_EQ(try_move(a, IBV_QPS_RTR, 0), EINVAL);
}

// SPDX-License-Identifier: GPL-2.0
/* A caller that knows only write(), with buffers no larger than its ABI says. */
#include <sys/mman.h>

#include "lib/raw.h"

/* The library spreads QP numbers over this many tables. */
#define QP_TABLES	256

TEST(old_library_gets_a_context_reply_that_fits_its_buffer)
{
	const struct mlx4_ib_alloc_ucontext_resp *reply = &raw_new()->context;
	int version = abi_version();

	CHECK(version == 3 || version == 4);
	CHECK(powerof2(reply->qp_tab_size) && reply->qp_tab_size >= QP_TABLES);
	CHECK(reply->qp_tab_size >= (uint32_t)dev.attr.max_qp);
	CHECK(powerof2(reply->bf_reg_size));
	CHECK((size_t)reply->bf_reg_size * reply->bf_regs_per_page <= dev.page_size);
	CHECK_EQ(!reply->bf_reg_size, !reply->bf_regs_per_page);
	/* Version 4 exists to announce entries of more than 32 bytes. */
	if (version == 4) {
		CHECK_EQ(reply->dev_caps, MLX4_USER_DEV_CAP_LARGE_CQE);
		CHECK(reply->cqe_size > 32 && powerof2(reply->cqe_size));
	}
}

TEST(old_library_queries_the_device_and_a_port)
{
	struct ib_uverbs_query_port port = { .port_num = dev.port };
	struct ib_uverbs_query_device_resp device_reply;
	struct ib_uverbs_query_port_resp port_reply;
	struct ib_uverbs_query_device device;
	struct raw *raw = raw_new();

	CHECK_EQ(raw_command(raw, IB_USER_VERBS_CMD_QUERY_DEVICE,
			     (struct raw_part){ &device, sizeof(device), NULL, 0 },
			     (struct raw_part){ &device_reply, sizeof(device_reply), NULL, 0 }), 0);
	CHECK_EQ(device_reply.node_guid, dev.attr.node_guid);
	CHECK_EQ(device_reply.max_qp_wr, dev.attr.max_qp_wr);
	CHECK_EQ(raw_command(raw, IB_USER_VERBS_CMD_QUERY_PORT,
			     (struct raw_part){ &port, sizeof(port), NULL, 0 },
			     (struct raw_part){ &port_reply, sizeof(port_reply), NULL, 0 }), 0);
	CHECK_EQ(port_reply.lid, port_attr(dev.port)->lid);
}

/* The objects are left for the kernel to destroy when the process ends. */
TEST(old_library_makes_each_object_with_replies_that_fit)
{
	struct raw *raw = raw_new();
	struct raw_qp qp;

	CHECK(mmap(NULL, dev.page_size, PROT_WRITE, MAP_SHARED, raw->fd, 0) != MAP_FAILED);
	CHECK_EQ(raw_resize_cq(raw, 100), 0);
	CHECK_EQ(raw_create_srq(raw, 10, 2), 0);
	qp = raw_qp_request(raw);
	qp.core.max_recv_wr = 5;
	qp.core.max_recv_sge = 3;
	CHECK_EQ(raw_create_qp(raw, &qp), 0);
	CHECK(qp.reply.qpn > 1);
	CHECK_EQ(qp.reply.max_recv_wr, 8);
	CHECK_EQ(qp.reply.max_recv_sge, 4);
}

TEST(strict_old_library_with_too_small_a_context_buffer_is_refused)
{
	struct raw *raw = raw_open();

	/* On a v4 device this leaves the buffer of a v3 caller. */
	raw->shorten_reply = sizeof(struct mlx4_ib_alloc_ucontext_resp_v3);
	CHECK(raw_get_context(raw));
	CHECK_EQ(raw_get_context(raw), 0);
}

// SPDX-License-Identifier: GPL-2.0
/* Commands written straight to the device file. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "raw.h"
#include "uverbs.h"

#define COMMAND_BYTES	512
#define REPLY_GUARD	0xa5
/* Room for the largest QP or SRQ; only the pages that a queue pins become real. */
#define RING_BYTES	(64 * MIB)
#define SMALL_CQE	32
#define LOG_CHUNK	6

#define PART(core_type, core_at, driver_type, driver_at) \
	((struct raw_part){ core_at, sizeof(core_type), driver_at, sizeof(driver_type) })

int abi_version(void)
{
	char line[16];

	read_line(dev.device->dev_path, "abi_version", line, sizeof(line));
	return atoi(line);
}

struct raw *raw_open(void)
{
	struct raw *raw = zalloc(sizeof(*raw));
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/dev/infiniband/%s", dev.device->dev_name);
	raw->fd = open(path, O_RDWR);
	CHECK(raw->fd >= 0);
	raw->ring = (uintptr_t)pages_new(RING_BYTES);
	raw->doorbell = (uintptr_t)pages_new(2 * dev.page_size);
	return raw;
}

struct raw *raw_new(void)
{
	struct raw *raw = raw_open();

	CHECK_EQ(raw_get_context(raw), 0);
	CHECK_EQ(raw_alloc_pd(raw), 0);
	CHECK_EQ(raw_create_cq(raw, 1), 0);
	return raw;
}

static void copy_out(void *to, const void *from, size_t len)
{
	if (len)
		memcpy(to, from, len);
}

int raw_command(struct raw *raw, uint32_t command, struct raw_part in, struct raw_part out)
{
	/* mlx4_ib reads past the end of a short request, so what follows must be zero. */
	uint8_t message[COMMAND_BYTES] = { 0 }, reply[COMMAND_BYTES];
	const struct uverbs_command encoded = {
		.number = command,
		.core = in.core,
		.core_len = in.core_len,
		.driver = in.driver,
		.driver_len = in.driver_len - raw->shorten_request,
		.response = (uintptr_t)reply,
		.core_reply_len = out.core_len,
		.driver_reply_len = out.driver_len - raw->shorten_reply,
	};
	size_t reply_len = encoded.core_reply_len + encoded.driver_reply_len;
	int error;

	CHECK(raw->shorten_request <= in.driver_len && raw->shorten_reply <= out.driver_len);
	raw->shorten_request = 0;
	raw->shorten_reply = 0;
	memset(reply, REPLY_GUARD, sizeof(reply));

	error = write(raw->fd, message, uverbs_encode(message, &encoded)) < 0 ? errno : 0;
	for (size_t i = reply_len; i < sizeof(reply); i++)
		if (reply[i] != REPLY_GUARD)
			fail("command %u wrote byte %zu of a reply of %zu", command, i, reply_len);
	if (!error) {
		copy_out(out.core, reply, out.core_len);
		copy_out(out.driver, reply + out.core_len, out.driver_len);
	}
	return error;
}

int raw_get_context(struct raw *raw)
{
	struct mlx4_ib_alloc_ucontext_resp_v3 v3 = { };
	struct ib_uverbs_get_context_resp reply;
	struct ib_uverbs_get_context core;
	struct raw_part in = { .core = &core, .core_len = sizeof(core) };
	int error;

	if (abi_version() > MLX4_IB_UVERBS_NO_DEV_CAPS_ABI_VERSION)
		return raw_command(raw, IB_USER_VERBS_CMD_GET_CONTEXT, in,
				   PART(reply, &reply, raw->context, &raw->context));

	error = raw_command(raw, IB_USER_VERBS_CMD_GET_CONTEXT, in, PART(reply, &reply, v3, &v3));
	raw->context.qp_tab_size = v3.qp_tab_size;
	raw->context.bf_reg_size = v3.bf_reg_size;
	raw->context.bf_regs_per_page = v3.bf_regs_per_page;
	raw->context.cqe_size = SMALL_CQE;
	return error;
}

int raw_alloc_pd(struct raw *raw)
{
	struct ib_uverbs_alloc_pd_resp reply = { raw->pd };
	struct mlx4_ib_alloc_pd_resp number;
	struct ib_uverbs_alloc_pd core;
	struct raw_part in = { .core = &core, .core_len = sizeof(core) };
	int error;

	error = raw_command(raw, IB_USER_VERBS_CMD_ALLOC_PD, in,
			    PART(reply, &reply, number, &number));
	raw->pd = reply.pd_handle;
	return error;
}

static int queue_command(struct raw *raw, uint32_t command, struct raw_part in, struct raw_part out)
{
	int error = raw_command(raw, command, in, out);

	if (!error && !raw->reuses_ring)
		raw->ring = (uintptr_t)pages_new(RING_BYTES);
	return error;
}

int raw_create_cq(struct raw *raw, uint32_t entries)
{
	struct ib_uverbs_create_cq core = { .cqe = entries, .comp_channel = -1 };
	struct mlx4_ib_create_cq driver = { raw->ring, raw->doorbell };
	struct ib_uverbs_create_cq_resp reply = { .cq_handle = raw->cq };
	struct mlx4_ib_create_cq_resp number;
	int error;

	error = queue_command(raw, IB_USER_VERBS_CMD_CREATE_CQ, PART(core, &core, driver, &driver),
			      PART(reply, &reply, number, &number));
	raw->cq = reply.cq_handle;
	return error;
}

int raw_resize_cq(struct raw *raw, uint32_t entries)
{
	struct ib_uverbs_resize_cq core = { .cq_handle = raw->cq, .cqe = entries };
	struct mlx4_ib_resize_cq driver = { raw->ring };
	struct ib_uverbs_resize_cq_resp reply;
	struct raw_part out = { .core = &reply, .core_len = sizeof(reply) };

	return queue_command(raw, IB_USER_VERBS_CMD_RESIZE_CQ, PART(core, &core, driver, &driver),
			     out);
}

int raw_create_srq(struct raw *raw, uint32_t max_wr, uint32_t max_sge)
{
	struct ib_uverbs_create_srq core = {
		.pd_handle = raw->pd, .max_wr = max_wr, .max_sge = max_sge,
	};
	struct mlx4_ib_create_srq driver = { raw->ring, raw->doorbell };
	struct ib_uverbs_create_srq_resp reply;
	struct mlx4_ib_create_srq_resp number = { };
	int error;

	error = queue_command(raw, IB_USER_VERBS_CMD_CREATE_SRQ, PART(core, &core, driver, &driver),
			      PART(reply, &reply, number, &number));
	raw->srq_number = number.srqn;
	return error;
}

struct raw_qp raw_qp_request(const struct raw *raw)
{
	return (struct raw_qp){
		.core = {
			.pd_handle = raw->pd,
			.send_cq_handle = raw->cq,
			.recv_cq_handle = raw->cq,
			.max_send_wr = 1,
			.max_recv_wr = 1,
			.max_send_sge = 1,
			.max_recv_sge = 1,
			.qp_type = IBV_QPT_RC,
		},
		.driver = {
			.buf_addr = raw->ring,
			.db_addr = raw->doorbell,
			/* The smallest ring with 2 KiB and a WQE to spare. */
			.log_sq_bb_count = 6,
			.log_sq_stride = LOG_CHUNK,
		},
	};
}

int raw_create_qp(struct raw *raw, struct raw_qp *qp)
{
	struct raw_part out = { .core = &qp->reply, .core_len = sizeof(qp->reply) };

	return queue_command(raw, IB_USER_VERBS_CMD_CREATE_QP,
			     PART(qp->core, &qp->core, qp->driver, &qp->driver), out);
}

// SPDX-License-Identifier: GPL-2.0
/* Loose values for the creation of QPs, and for multicast. */
#include "qp.h"

#define KNOWN_CREATE_FLAGS	12
#define LOG_MAX_WQES		14
#define QP_TYPE_DRIVER		0xff
#define MULTICAST_LID		0xc123

void describe_type(enum ibv_qp_type type)
{
	static const char *const names[] = {
		[IBV_QPT_RC] = "rc",
		[IBV_QPT_UC] = "uc",
		[IBV_QPT_UD] = "ud",
		[IBV_QPT_RAW_PACKET] = "raw",
		[IBV_QPT_XRC_SEND] = "xrc_initiator",
		[IBV_QPT_XRC_RECV] = "xrc_target",
	};

	describe(names[type]);
}

uint32_t start_xrc_target(uint32_t xrcd)
{
	struct qp_request request = { .core = { .pd_handle = xrcd, .qp_type = IBV_QPT_XRC_RECV } };
	struct qp target = qp_new(request);

	qp_start(&target);
	return target.number;
}

/* The card first hears of a QP in INIT, and of some creation flags in RTR. */
static void start_and_destroy(enum ibv_qp_type type, uint32_t handle)
{
	struct ib_uverbs_destroy_qp destroy = { .qp_handle = handle };
	struct ib_uverbs_destroy_qp_resp reply;
	struct qp qp = { type, handle };

	if (!try_transition(&qp, &transitions[RESET_TO_INIT]))
		try_transition(&qp, &transitions[INIT_TO_RTR]);
	try_query(&qp);
	TRY(COMMAND(DESTROY_QP), PART(destroy), .reply = PART(reply));
}

static void try_creation(struct qp_request *request)
{
	size_t driver_bytes = request->core.qp_type == IBV_QPT_XRC_RECV ? 0 :
			      sizeof(request->driver);
	struct ib_uverbs_ex_create_qp_resp reply;

	if (!TRY(EXTENDED(CREATE_QP), PART(request->core), { &request->driver, driver_bytes },
		 PART(reply)))
		start_and_destroy(request->core.qp_type, reply.base.qp_handle);
}

/* The smallest strides leave room in the small pages for rings at the limits. */
static struct qp_request narrow_request(enum ibv_qp_type type)
{
	struct qp_request request = qp_request(type);

	request.driver.log_sq_stride = 6;
	request.driver.log_sq_bb_count = 6;
	if (request.core.max_recv_sge)
		request.core.max_recv_sge = draw(1, 2);
	return request;
}

static enum ibv_qp_type rotate_type(void)
{
	static const enum ibv_qp_type types[] = {
		IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD, IBV_QPT_RAW_PACKET,
	};
	enum ibv_qp_type type = types[rotate(ARRAY_SIZE(types) - !ethernet)];

	describe_type(type);
	return type;
}

static void loosen_capacities(struct ib_uverbs_ex_create_qp *core)
{
	LOOSE(core->max_send_wr, 0, limits.max_qp_wr, limits.max_qp_wr + 1, ALL_ONES);
	LOOSE(core->max_send_sge, 0, limits.max_sge, limits.max_sge + 1, ALL_ONES);
	LOOSE(core->max_recv_wr, 0, limits.max_qp_wr, limits.max_qp_wr + 1, ALL_ONES);
	LOOSE(core->max_recv_sge, 0, limits.max_sge, limits.max_sge + 1, ALL_ONES);
	LOOSE(core->max_inline_data, 1, draw_wide(1024, 32));
}

static void loosen_driver_data(struct mlx4_ib_create_qp *driver)
{
	LOOSE(driver->log_sq_bb_count, 0, LOG_MAX_WQES, LOG_MAX_WQES + 1, 32, ALL_ONES);
	LOOSE(driver->log_sq_stride, 0, 5, 10, 11, draw_wide(12, 8));
	LOOSE(driver->sq_no_prefetch, 2 * draw(1, 127));
	LOOSE(driver->reserved, draw_wide(1, 8));
	LOOSE(driver->inl_recv_sz, 1, 48, 2 * draw(32, 255) + 1, 512, 513, ALL_ONES);
	LOOSE_ADDRESS(driver->buf_addr);
	LOOSE_ADDRESS(driver->db_addr);
}

static void create_qp(int unused)
{
	struct qp_request request = narrow_request(rotate_type());

	loosen_capacities(&request.core);
	loosen_driver_data(&request.driver);
	LOOSE(request.core.sq_sig_all, 2 * draw(1, 127));
	LOOSE(request.core.srq_handle, draw_wide(1, 32));
	LOOSE(request.core.source_qpn, draw_wide(1, 32));
	LOOSE(request.core.qp_type, 0, 1, 5, IBV_QPT_RAW_PACKET, QP_TYPE_DRIVER);
	try_creation(&request);
}

static void datagram_flags(int unused)
{
	enum ibv_qp_type type = ethernet && rotate(2) ? IBV_QPT_RAW_PACKET : IBV_QPT_UD;
	struct qp_request request = narrow_request(type);

	describe_type(type);
	LOOSE_FLAGS(request.core.create_flags, KNOWN_CREATE_FLAGS);
	try_creation(&request);
}

static void connected_flags(int type)
{
	struct qp_request request = narrow_request(type);

	LOOSE(request.core.create_flags, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB,
	      1 << draw(2, KNOWN_CREATE_FLAGS - 1));
	try_creation(&request);
}

/* The command that libraries use when they need no creation flags. */
static void create_qp_plain(int unused)
{
	struct qp_request request = narrow_request(rotate_type());
	struct ib_uverbs_create_qp_resp reply;
	struct ib_uverbs_create_qp core = {
		.pd_handle = request.core.pd_handle,
		.send_cq_handle = request.core.send_cq_handle,
		.recv_cq_handle = request.core.recv_cq_handle,
		.max_send_wr = request.core.max_send_wr,
		.max_recv_wr = request.core.max_recv_wr,
		.max_send_sge = request.core.max_send_sge,
		.max_recv_sge = request.core.max_recv_sge,
		.qp_type = request.core.qp_type,
	};

	LOOSE(core.reserved, draw_wide(1, 8));
	if (!TRY_LENGTHS(COMMAND(CREATE_QP), PART(core), PART(request.driver), PART(reply)))
		start_and_destroy(core.qp_type, reply.qp_handle);
}

static void loosen_absent_receive_queue(struct qp_request *request)
{
	LOOSE(request->core.max_recv_wr, 1, ALL_ONES);
	LOOSE(request->core.max_recv_sge, 1, limits.max_sge + 1);
	LOOSE(request->driver.inl_recv_sz, 64);
	LOOSE(request->driver.db_addr, 1, draw_wide(1, 64));
}

static void create_qp_with_srq(int unused)
{
	struct qp_request request = narrow_request(rotate_type());

	request.core.is_srq = draw_wide(1, 8);
	request.core.srq_handle = srq_new(request.core.pd_handle, NO_XRCD, 0);
	request.core.max_recv_wr = 0;
	request.core.max_recv_sge = 0;
	loosen_absent_receive_queue(&request);
	try_creation(&request);
}

static void create_xrc_initiator(int unused)
{
	struct qp_request request = narrow_request(IBV_QPT_XRC_SEND);

	loosen_absent_receive_queue(&request);
	LOOSE(request.core.max_send_wr, 0, ALL_ONES);
	LOOSE(request.core.recv_cq_handle, draw_wide(1, 32));
	try_creation(&request);
}

static void create_xrc_target(int unused)
{
	struct qp_request request = qp_request(IBV_QPT_XRC_RECV);

	loosen_capacities(&request.core);
	LOOSE(request.core.send_cq_handle, draw_wide(1, 32));
	try_creation(&request);
}

static void open_qp(int unused)
{
	struct ib_uverbs_open_qp core = { .pd_handle = xrcd_new(), .qp_type = IBV_QPT_XRC_RECV };
	struct ib_uverbs_create_qp_resp reply;

	core.qpn = start_xrc_target(core.pd_handle);
	LOOSE(core.qpn, 0);
	LOOSE(core.qp_type, IBV_QPT_RC);
	TRY(COMMAND(OPEN_QP), PART(core), .reply = PART(reply));
}

static void multicast(int unused)
{
	struct qp qp = qp_new(qp_request(IBV_QPT_UD));
	struct ib_uverbs_attach_mcast core = { .qp_handle = qp.handle, .mlid = MULTICAST_LID };

	draw_bytes(core.gid, sizeof(core.gid));
	core.gid[0] = 0xff;
	if (!loose_case("in_reset"))
		qp_start(&qp);
	LOOSE(core.mlid, 0, ALL_ONES, draw(0xc000, 0xfffe));
	LOOSE(core.gid[0], 0);
	LOOSE(core.reserved, draw_wide(1, 16));
	if (!loose_case("never_attached"))
		TRY(COMMAND(ATTACH_MCAST), PART(core));
	if (loose_case("attached_twice"))
		TRY(COMMAND(ATTACH_MCAST), PART(core));
	if (loose_case("reset_while_attached"))
		try_transition(&qp, &(struct transition){ IBV_QPS_RESET });
	if (loose_case("detached_with_another_lid"))
		core.mlid++;
	TRY(COMMAND(DETACH_MCAST), PART(core));
}

const struct step create_qp_steps[] = {
	{ "create_qp", create_qp },
	{ "datagram_qp_flags", datagram_flags },
	{ "connected_qp_flags/rc", connected_flags, IBV_QPT_RC },
	{ "connected_qp_flags/uc", connected_flags, IBV_QPT_UC },
	{ "connected_qp_flags/xrc_initiator", connected_flags, IBV_QPT_XRC_SEND },
	{ "connected_qp_flags/xrc_target", connected_flags, IBV_QPT_XRC_RECV },
	{ "create_qp_plain", create_qp_plain },
	{ "create_qp_with_srq", create_qp_with_srq },
	{ "create_xrc_initiator", create_xrc_initiator },
	{ "create_xrc_target", create_xrc_target },
	{ "open_qp", open_qp },
	{ "multicast", multicast },
	{}
};

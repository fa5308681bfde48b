// SPDX-License-Identifier: GPL-2.0
/* The steps for QPs. */
#include "transitions.h"

#define RING_BYTES	(32 * PAGE)
#define CQ_ENTRIES	30
#define MULTICAST_LID	0xc123

/* No two QPs, nor the two sides of one, share a PD or a CQ. */
struct qp_request qp_request(enum ibv_qp_type type)
{
	struct qp_request request = { .core.qp_type = type };

	if (type == IBV_QPT_XRC_RECV) {
		request.core.pd_handle = xrcd_new();
		return request;
	}

	request.core.pd_handle = pd_new();
	request.core.send_cq_handle = cq_new(CQ_ENTRIES, 0);
	request.core.max_send_wr = draw(1, 16);
	request.core.max_send_sge = draw(1, 3);
	request.driver.buf_addr = small_pages(RING_BYTES);
	request.driver.log_sq_bb_count = draw(5, 6);
	request.driver.log_sq_stride = draw(7, 10);
	if (type != IBV_QPT_XRC_SEND) {
		request.core.recv_cq_handle = cq_new(CQ_ENTRIES, 0);
		request.core.max_recv_wr = draw(1, 128);
		request.core.max_recv_sge = draw(1, 32);
		request.driver.db_addr = doorbell_record();
	}
	return request;
}

struct qp qp_new(struct qp_request request)
{
	struct ib_uverbs_ex_create_qp_resp reply;

	CALL(EXTENDED(CREATE_QP), PART(request.core),
	     { &request.driver, request.driver.buf_addr ? sizeof(request.driver) : 0 },
	     PART(reply), .names_qp = true);
	return (struct qp) {
		.type = request.core.qp_type,
		.handle = reply.base.qp_handle,
		.number = reply.base.qpn,
	};
}

static void walk_new(struct qp_request request)
{
	struct qp qp = qp_new(request);

	qp_walk(&qp);
}

static void every_transition(int type)
{
	struct qp qp = qp_new(qp_request(type));

	qp_walk_every_way(&qp);
}

static void with_srq(int type)
{
	struct qp_request request = qp_request(type);

	request.core.is_srq = true;
	request.core.srq_handle = srq_new(pd_new(), NO_XRCD, 0);
	request.core.max_recv_wr = 0;
	request.core.max_recv_sge = 0;
	request.driver.db_addr = 0;
	walk_new(request);
}

static void creation_options(int unused)
{
	struct qp_request request = qp_request(IBV_QPT_RC);

	request.core.sq_sig_all = true;
	request.driver.sq_no_prefetch = true;
	walk_new(request);

	request = qp_request(IBV_QPT_UC);
	request.core.max_recv_sge = 1;
	request.driver.inl_recv_sz = 128;
	walk_new(request);

	request = qp_request(IBV_QPT_RC);
	request.core.recv_cq_handle = request.core.send_cq_handle;
	request.driver.buf_addr = huge_pages();
	request.driver.log_sq_bb_count = 13;
	request.driver.log_sq_stride = 8;
	walk_new(request);

	/* One that the card never hears of */
	qp_new(qp_request(IBV_QPT_UD));
}

static void xrc_domains(int unused)
{
	uint32_t pd = pd_new();

	for (int domain = 0; domain < 2; domain++) {
		struct qp_request request = qp_request(IBV_QPT_XRC_RECV);
		struct qp target = qp_new(request);
		struct ib_uverbs_open_qp open = {
			.pd_handle = request.core.pd_handle,
			.qpn = target.number,
			.qp_type = IBV_QPT_XRC_RECV,
		};
		struct ib_uverbs_create_qp_resp reply;

		/* The comparison learns a domain's number from its target QP. */
		qp_start(&target);
		CALL(COMMAND(OPEN_QP), PART(open), .reply = PART(reply));
		for (int srq = 0; srq < 2; srq++)
			srq_new(pd, request.core.pd_handle, cq_new(CQ_ENTRIES, 0));
	}
}

static void multicast(int unused)
{
	struct ib_uverbs_attach_mcast member = {
		.gid = { 0xff, 0x12, 0x40, 0x1b, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
		.mlid = MULTICAST_LID,
	};
	struct qp qps[3];

	for (size_t i = 0; i < ARRAY_SIZE(qps); i++) {
		struct qp_request request = qp_request(IBV_QPT_UD);

		if (i == 1)
			request.core.create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB;
		qps[i] = qp_new(request);
		qp_start(&qps[i]);
		member.qp_handle = qps[i].handle;
		CALL(COMMAND(ATTACH_MCAST), PART(member));
	}
	member.qp_handle = qps[0].handle;
	CALL(COMMAND(DETACH_MCAST), PART(member));
	member.gid[sizeof(member.gid) - 1]++;
	CALL(COMMAND(ATTACH_MCAST), PART(member));
}

/* The library makes its own, and neither driver takes this command. */
static void address_handle(int unused)
{
	struct ib_uverbs_create_ah request = { .pd_handle = pd_new(), .attr.port_num = 1 };
	struct ib_uverbs_create_ah_resp reply;

	request.attr.is_global = true;
	if (ethernet)
		draw_gids(1, &request.attr.grh.sgid_index, request.attr.grh.dgid);
	CALL(COMMAND(CREATE_AH), PART(request), .reply = PART(reply), .may_fail = true);
}

const struct step qp_steps[] = {
	{ "rc", every_transition, IBV_QPT_RC },
	{ "uc", every_transition, IBV_QPT_UC },
	{ "ud", every_transition, IBV_QPT_UD },
	{ "xrc_initiator", every_transition, IBV_QPT_XRC_SEND },
	{ "xrc_target", every_transition, IBV_QPT_XRC_RECV },
	{ "rc_with_srq", with_srq, IBV_QPT_RC },
	{ "uc_with_srq", with_srq, IBV_QPT_UC },
	{ "ud_with_srq", with_srq, IBV_QPT_UD },
	{ "creation_options", creation_options, 0 },
	{ "xrc_domains", xrc_domains, 0 },
	{ "multicast", multicast, 0 },
	{ "address_handle", address_handle, 0 },
	{}
};

// SPDX-License-Identifier: GPL-2.0
/* MADs through QP0 and QP1, whose packet headers the driver writes. */
#include <linux/io.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#include "fixture.h"

/* A vendor's class that the card's own agents leave alone. */
#define TEST_CLASS	0x0f
#define NODE_TYPE_AT	2

struct exchange {
	struct ib_mad_send_buf *message;
	bool sent;
	bool received;
	enum ib_wc_status send_status;
	struct ib_wc wc;
	struct ib_grh grh;
	union {
		struct ib_mad mad;
		struct ib_smp smp;
	};
};

static void note_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct exchange *exchange = agent->context;

	exchange->send_status = wc->status;
	smp_store_release(&exchange->sent, true); /* after the status */
}

static void note_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			  struct ib_mad_recv_wc *wc)
{
	struct exchange *exchange = agent->context;

	exchange->wc = *wc->wc;
	exchange->mad = *wc->recv_buf.mad;
	if (wc->wc->wc_flags & IB_WC_GRH)
		exchange->grh = *wc->recv_buf.grh;
	ib_free_recv_mad(wc);
	smp_store_release(&exchange->received, true); /* after the copies */
}

static int unregister_agent(void *agent)
{
	ib_unregister_mad_agent(agent);
	return 0;
}

/* A send that is still out must be cancelled before its buffer goes. */
static int free_message(void *data)
{
	struct exchange *exchange = data;

	if (!ib_modify_mad(exchange->message, 0))
		while (!READ_ONCE(exchange->sent))
			msleep(20);
	ib_free_send_mad(exchange->message);
	return 0;
}

static struct exchange *exchange_new(enum ib_qp_type type, struct ib_mad_reg_req *wanted,
				     struct rdma_ah_attr address)
{
	struct exchange *exchange = test_alloc(sizeof(*exchange));
	struct ib_mad_send_buf *message;
	struct ib_mad_agent *agent;
	struct ib_mad_hdr *header;
	struct ib_ah *ah;

	agent = ib_register_mad_agent(fixture.device, PORT, type, wanted, 0, note_sent,
				      note_received, exchange, 0);
	defer(unregister_agent, CHECK_PTR(agent));
	ah = ah_new(agent->qp->pd, address);
	message = ib_create_send_mad(agent, agent->qp->qp_num, 0, 0, IB_MGMT_MAD_HDR,
				     IB_MGMT_MAD_DATA, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	exchange->message = CHECK_PTR(message);
	defer(free_message, exchange);
	message->ah = ah;
	/* ib_mad maps it later; without an IOMMU, to this address. */
	name_memory("mad", virt_to_phys(message->mad), sizeof(struct ib_mad));

	header = message->mad;
	header->base_version = IB_MGMT_BASE_VERSION;
	header->class_version = 1;
	header->tid = cpu_to_be64((u64)agent->hi_tid << BITS_PER_TYPE(u32));
	return exchange;
}

static void exchange_run(struct exchange *exchange)
{
	CHECK_OK(ib_post_send_mad(exchange->message, NULL));
	AWAIT(smp_load_acquire(&exchange->sent)); /* see note_sent() */
	CHECK_EQ(exchange->send_status, IB_WC_SUCCESS);
	AWAIT(smp_load_acquire(&exchange->received)); /* see note_received() */
}

static void gsi_mad_comes_back(int with_grh)
{
	struct ib_mad_reg_req wanted = { .mgmt_class = TEST_CLASS, .mgmt_class_version = 1 };
	struct rdma_ah_attr address = own_address(with_grh);
	struct exchange *exchange;
	struct ib_mad *mad;

	__set_bit(IB_MGMT_METHOD_SEND, wanted.method_mask);
	exchange = exchange_new(IB_QPT_GSI, &wanted, address);
	mad = exchange->message->mad;
	mad->mad_hdr.mgmt_class = TEST_CLASS;
	mad->mad_hdr.method = IB_MGMT_METHOD_SEND;
	memcpy(mad->data, fixture.arena + SOURCE, sizeof(mad->data));
	exchange_run(exchange);

	CHECK(!memcmp(&exchange->mad, mad, sizeof(*mad)));
	/* On RoCE v2 another QP sends for QP1, under its own number. */
	if (!fixture.over_udp)
		CHECK_EQ(exchange->wc.src_qp, 1);
	if (fixture.ethernet)
		CHECK(!memcmp(exchange->wc.smac, fixture.mac, ETH_ALEN));
	check_sender(&exchange->wc, address.sl);
	CHECK_EQ(exchange->wc.wc_flags, link_flags(exchange->wc.qp) | (with_grh ? IB_WC_GRH : 0));
	if (with_grh)
		check_grh(&exchange->grh, &address.grh);
}

/* By LID it reaches our own port; by a directed route of one hop, the switch. */
static void smp_is_answered(int directed)
{
	struct rdma_ah_attr address = own_address(false);
	struct exchange *exchange;
	struct ib_smp *smp;

	rdma_ah_set_sl(&address, 0);
	if (directed)
		rdma_ah_set_dlid(&address, be16_to_cpu(IB_LID_PERMISSIVE));
	exchange = exchange_new(IB_QPT_SMI, NULL, address);
	exchange->message->timeout_ms = jiffies_to_msecs(TIMEOUT);
	smp = exchange->message->mad;
	smp->mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	smp->method = IB_MGMT_METHOD_GET;
	smp->attr_id = IB_SMP_ATTR_NODE_INFO;
	if (directed) {
		smp->mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
		smp->dr_slid = IB_LID_PERMISSIVE;
		smp->dr_dlid = IB_LID_PERMISSIVE;
		smp->initial_path[++smp->hop_cnt] = PORT;
	}
	exchange_run(exchange);

	CHECK_EQ(exchange->smp.method, IB_MGMT_METHOD_GET_RESP);
	CHECK_EQ(be16_to_cpu(exchange->smp.status & ~IB_SMP_DIRECTION), 0);
	CHECK_EQ(exchange->smp.data[NODE_TYPE_AT],
		 directed ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA);
}

const struct test_case mad_tests[] = {
	IB_VARIANT(gsi_mad_comes_back, "without_grh", false),
	VARIANT(gsi_mad_comes_back, "with_grh", true),
	IB_VARIANT(smp_is_answered, "by_lid", false),
	IB_VARIANT(smp_is_answered, "by_directed_route", true),
	{}
};

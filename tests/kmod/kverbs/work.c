// SPDX-License-Identifier: GPL-2.0
/* Posting work, and checking what comes of it. */
#include <linux/bitfield.h>
#include <linux/if_vlan.h>

#include "fixture.h"

#define GRH_TRAFFIC_CLASS	GENMASK(27, 20)
#define GRH_FLOW_LABEL		GENMASK(19, 0)

struct ib_sge sge_at(u32 offset, u32 length)
{
	return (struct ib_sge) {
		.addr = fixture.arena_dma + offset,
		.length = length,
		.lkey = fixture.pd->local_dma_lkey,
	};
}

void request_init(struct request *request, const struct link *link, enum ib_wr_opcode opcode,
		  u32 offset, u32 length)
{
	static u64 next_id = 0xfeed000000000000;

	memset(request, 0, sizeof(*request));
	request->wr.wr_id = next_id++;
	request->wr.opcode = opcode;
	request->wr.send_flags = IB_SEND_SIGNALED;
	request->wr.sg_list = request->sges;
	request->wr.num_sge = length ? 1 : 0;
	request->sges[0] = sge_at(offset, length);
	if (link && link->ah) {
		request->ud.ah = link->ah;
		request->ud.remote_qpn = link->receiver->qp_num;
		request->ud.remote_qkey = QKEY;
	}
}

void post(struct ib_qp *qp, struct request *request)
{
	CHECK_OK(ib_post_send(qp, &request->wr, NULL));
}

void post_receive_list(struct ib_qp *qp, u64 id, struct ib_sge *sges, int count)
{
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = sges, .num_sge = count };

	if (qp->srq)
		CHECK_OK(ib_post_srq_recv(qp->srq, &wr, NULL));
	else
		CHECK_OK(ib_post_recv(qp, &wr, NULL));
}

void post_receive(struct ib_qp *qp, u64 id, u32 offset, u32 length)
{
	struct ib_sge sge = sge_at(offset, length);

	post_receive_list(qp, id, &sge, length ? 1 : 0);
}

struct ib_wc expect_status(struct ib_cq *cq, u64 id, enum ib_wc_status status)
{
	struct ib_wc wc;
	int polled;

	/* A field that the driver forgets must not pass for zero. */
	memset(&wc, BLANK, sizeof(wc));
	AWAIT((polled = ib_poll_cq(cq, 1, &wc)));
	CHECK_EQ(polled, 1);
	CHECK_EQ(wc.status, status);
	CHECK_EQ(wc.wr_id, id);
	return wc;
}

struct ib_wc expect(struct ib_cq *cq, u64 id, enum ib_wc_opcode opcode)
{
	struct ib_wc wc = expect_status(cq, id, IB_WC_SUCCESS);

	CHECK_EQ(wc.opcode, opcode);
	return wc;
}

void expect_empty(struct ib_cq *cq)
{
	struct ib_wc wc;

	CHECK_EQ(ib_poll_cq(cq, 1, &wc), 0);
}

static void count_flushed(struct ib_cq *cq, struct ib_wc *wc)
{
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		atomic_inc(&container_of(wc->wr_cqe, struct tally, cqe)->flushed);
}

struct tally *tally_new(void)
{
	struct tally *tally = test_alloc(sizeof(*tally));

	tally->cqe.done = count_flushed;
	return tally;
}

struct ib_wc perform_request(struct link *link, struct request *request, enum ib_wc_opcode opcode)
{
	struct ib_wc wc;

	post(link->sender, request);
	wc = expect(link->sender->send_cq, request->wr.wr_id, opcode);
	CHECK(wc.qp == link->sender);
	return wc;
}

void send_bytes(struct link *link, u32 offset, u32 length)
{
	struct request request;

	request_init(&request, link, IB_WR_SEND, offset, length);
	perform_request(link, &request, IB_WC_SEND);
}

void register_region(struct ib_qp *qp, struct ib_mr *mr, int access)
{
	struct request request;

	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	/* As NFS does, give it an address of our own that has the same offset in a page. */
	mr->iova = REGION_IOVA + (mr->iova & (mr->page_size - 1));

	request_init(&request, NULL, IB_WR_REG_MR, 0, 0);
	request.reg.mr = mr;
	request.reg.key = mr->rkey;
	request.reg.access = access;
	post(qp, &request);
	expect(qp->send_cq, request.wr.wr_id, IB_WC_REG_MR);
}

struct ib_mr *expose_target(struct link *link, int access)
{
	struct ib_mr *mr = mr_new((ARENA_BYTES - TARGET) / REGION_PAGE);
	struct scatterlist sg;

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = fixture.arena_dma + TARGET;
	sg_dma_len(&sg) = ARENA_BYTES - TARGET;
	CHECK_EQ(ib_map_mr_sg(mr, &sg, 1, NULL, REGION_PAGE), 1);
	register_region(link->receiver, mr, access);
	return mr;
}

bool is_copy(u32 offset, u32 original, u32 length)
{
	return !memcmp(fixture.arena + offset, fixture.arena + original, length);
}

bool is_blank(u32 offset, u32 length)
{
	return !memchr_inv(fixture.arena + offset, BLANK, length);
}

int link_flags(const struct ib_qp *qp)
{
	bool datagram = qp->qp_type == IB_QPT_UD || qp->qp_type == IB_QPT_GSI;

	if (!fixture.ethernet)
		return 0;
	return IB_WC_WITH_SMAC | IB_WC_WITH_VLAN | (datagram ? IB_WC_GRH : 0);
}

void check_sender(const struct ib_wc *wc, u8 sl)
{
	CHECK_EQ(wc->slid, fixture.lid);
	/* On Ethernet only a VLAN tag carries the SL. */
	CHECK_EQ(wc->sl, fixture.ethernet && wc->vlan_id >= VLAN_N_VID ? 0 : sl);
}

/* An IPv4 header fills the second half of a GRH's room. */
static void check_ipv4(const union rdma_network_hdr *header, const struct ib_global_route *route)
{
	__be32 address = ((const struct in6_addr *)&fixture.gid)->s6_addr32[3];

	CHECK_EQ(header->roce4grh.tos, route->traffic_class);
	CHECK_EQ(header->roce4grh.ttl, route->hop_limit);
	CHECK(header->roce4grh.saddr == address);
	CHECK(header->roce4grh.daddr == address);
}

void check_grh(const struct ib_grh *grh, const struct ib_global_route *route)
{
	u32 first_word = be32_to_cpu(grh->version_tclass_flow);

	if (fixture.over_ipv4) {
		check_ipv4((const void *)grh, route);
		return;
	}
	CHECK_EQ(FIELD_GET(GRH_TRAFFIC_CLASS, first_word), route->traffic_class);
	CHECK_EQ(FIELD_GET(GRH_FLOW_LABEL, first_word), route->flow_label);
	CHECK_EQ(grh->hop_limit, route->hop_limit);
	CHECK(!memcmp(&grh->sgid, &fixture.gid, sizeof(fixture.gid)));
	CHECK(!memcmp(&grh->dgid, &fixture.gid, sizeof(fixture.gid)));
}

// SPDX-License-Identifier: GPL-2.0
/* What UC and UD drop in silence, and what a datagram's completion says. */
#include "lib/fixture.h"

#define GRH_VERSION		6
#define GRH_VERSION_SHIFT	28
#define GRH_CLASS_SHIFT		20
#define GRH_NEXT_IS_BTH		0x1b
/* BTH, DETH and the invariant CRC. */
#define UD_OVERHEAD		(12 + 8 + 4)
#define QKEY_USE_OWN		0x80000000

/*
 * A second message follows the one that should vanish. It arrives later by the
 * same path, so the receive that it finds tells whether the first took one.
 */
static void expect_dropped(struct end *a, struct ibv_send_wr *wr)
{
	uint64_t id = post_receive(a->peer, 4 * KIB, KIB);

	post_and_wait(a, wr);
	post_and_wait(a, request(a, IBV_WR_SEND, 4 * KIB, 33));
	expect_received(a->peer, id, 4 * KIB, 33);
	verify(a->peer->buffer);
}

static void send_to_nobody(enum ibv_qp_type type, size_t len)
{
	struct end *a = pair_connected(SHAPE(.type = type));

	post_and_wait(a, request(a, IBV_WR_SEND, 4 * KIB, len));
	settle();
	send_message(a, 100);
}

TEST(uc_send_without_a_receive_is_dropped)
{
	send_to_nobody(IBV_QPT_UC, 3 * KIB);
}

TEST(ud_send_without_a_receive_is_dropped)
{
	send_to_nobody(IBV_QPT_UD, 200);
}

TEST(uc_write_with_a_bad_key_is_dropped)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UC));
	struct ibv_send_wr *wr = request(a, IBV_WR_RDMA_WRITE, 0, 3 * KIB);

	wr->wr.rdma.rkey = ibv_inc_rkey(wr->wr.rdma.rkey);
	expect_dropped(a, wr);
}

TEST(uc_takes_up_a_new_message_whatever_its_psn)
{
	struct end *a = pair_new(SHAPE(.type = IBV_QPT_UC));

	a->peer->attr.rq_psn = (a->attr.sq_psn + 1000) & PSN_MASK;
	connect_pair(a);
	send_message(a, 3 * KIB);
}

TEST(ud_send_with_the_wrong_qkey_is_dropped)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD));
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 100);

	wr->wr.ud.remote_qkey++;
	expect_dropped(a, wr);
}

TEST(ud_qkey_with_the_top_bit_stands_for_the_senders_own)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD));
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, KIB, 100);
	uint64_t id = post_receive(a->peer, KIB, 100);

	wr->wr.ud.remote_qkey = QKEY_USE_OWN;
	post_and_wait(a, wr);
	expect_received(a->peer, id, KIB, 100);
}

TEST(ud_qkey_can_change_in_rts)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD));
	struct ibv_send_wr *with_old_key = request(a, IBV_WR_SEND, 0, 100);

	a->peer->attr.qkey++;
	move_with(a->peer, IBV_QPS_RTS, IBV_QP_QKEY);
	expect_dropped(a, with_old_key);
}

IB_TEST(ud_completion_names_the_sender)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD));
	struct ibv_wc wc;

	a->attr.ah_attr.sl = 3;
	wc = send_message(a, 100);
	CHECK_EQ(wc.src_qp, a->qp->qp_num);
	CHECK_EQ(wc.slid, port_attr(dev.port)->lid);
	CHECK_EQ(wc.sl, 3);
	CHECK_EQ(wc.dlid_path_bits, 0);
	CHECK(!(wc.wc_flags & IBV_WC_GRH));
}

IB_TEST(ud_grh_arrives_before_the_payload_and_serves_for_a_reply)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD)), *b = a->peer;
	const uint32_t class = 0xa4, flow = 0x9bcde;
	union ibv_gid gid = port_gid(dev.port);
	struct ibv_grh grh;
	struct ibv_wc wc;

	add_grh(&a->attr.ah_attr, gid);
	a->attr.ah_attr.grh.traffic_class = class;
	a->attr.ah_attr.grh.flow_label = flow;
	a->attr.ah_attr.grh.hop_limit = 9;
	wc = send_message(a, 101);
	CHECK(wc.wc_flags & IBV_WC_GRH);
	memcpy(&grh, b->buffer->data + MESSAGE_OFFSET - GRH_BYTES, GRH_BYTES);
	CHECK_EQ(be32toh(grh.version_tclass_flow),
		 GRH_VERSION << GRH_VERSION_SHIFT | class << GRH_CLASS_SHIFT | flow);
	CHECK_EQ(be16toh(grh.paylen), UD_OVERHEAD + roundup(101, 4));
	CHECK_EQ(grh.next_hdr, GRH_NEXT_IS_BTH);
	CHECK_EQ(grh.hop_limit, 9);
	CHECK(!memcmp(&grh.sgid, &gid, sizeof(gid)));
	CHECK(!memcmp(&grh.dgid, &gid, sizeof(gid)));

	b->ah = keep(AH, ibv_create_ah_from_wc(dev.pd, &wc, &grh, dev.port));
	CHECK(send_message(b, 50).wc_flags & IBV_WC_GRH);
}

IB_TEST(ud_send_to_a_gid_that_the_port_lacks_is_dropped)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD));
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 100);
	struct ibv_ah_attr path = a->attr.ah_attr;

	add_grh(&path, port_gid(dev.port));
	path.grh.dgid.global.interface_id = ~path.grh.dgid.global.interface_id;
	wr->wr.ud.ah = keep(AH, ibv_create_ah(dev.pd, &path));
	expect_dropped(a, wr);
}

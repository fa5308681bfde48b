// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "fixture.h"

#define SLOT		SZ_256
#define PIECE		50
#define SGES		3

struct shared {
	struct ib_srq_attr attr;
	struct ib_srq *srq;
	struct ib_cq *cq;
	struct link *links[2];
};

static struct shared shared_new(enum ib_qp_type type)
{
	struct shared shared = { .attr = { .max_wr = DEPTH, .max_sge = SGES } };
	struct qp_options sender = { .type = type }, receiver = sender;

	shared.srq = srq_new(&shared.attr);
	shared.cq = cq_new(shared.attr.max_wr, 0);
	receiver.srq = shared.srq;
	receiver.recv_cq = shared.cq;
	for (size_t i = 0; i < ARRAY_SIZE(shared.links); i++)
		shared.links[i] = link_between(&sender, &receiver);
	return shared;
}

/* Posts empty receives, numbered from @id, until the SRQ is full. Returns how many. */
static u32 fill(const struct shared *shared, u64 id)
{
	struct ib_recv_wr wr = { .wr_id = id };
	const struct ib_recv_wr *refused = NULL;
	int err;

	while (!(err = ib_post_srq_recv(shared->srq, &wr, &refused)))
		CHECK(++wr.wr_id - id <= shared->attr.max_wr);
	CHECK_EQ(err, -ENOMEM);
	CHECK(refused == &wr);
	return wr.wr_id - id;
}

static void srq_feeds_two_qps(int type)
{
	struct shared shared = shared_new(type);

	for (u32 message = 0; message < 2 * shared.attr.max_wr + 3; message++) {
		struct link *link = shared.links[message % 2];
		u32 slot = TARGET + message * SLOT;
		u32 pieces = SGES - message % SGES;
		struct ib_sge sges[SGES];
		struct ib_wc wc;

		for (u32 i = 0; i < pieces; i++)
			sges[i] = sge_at(slot + i * PIECE, PIECE);
		post_receive_list(link->receiver, message, sges, pieces);
		send_bytes(link, SOURCE + message, pieces * PIECE - link->lead);
		wc = expect(shared.cq, message, IB_WC_RECV);
		CHECK(wc.qp == link->receiver);
		CHECK_EQ(wc.byte_len, pieces * PIECE);
		CHECK(is_copy(slot + link->lead, SOURCE + message, wc.byte_len - link->lead));
	}
}

static void srq_refuses_what_it_has_no_room_for(int unused)
{
	struct shared shared = shared_new(IB_QPT_RC);
	struct ib_recv_wr wide = { .num_sge = shared.attr.max_sge + 1 };
	const struct ib_recv_wr *refused = NULL;

	wide.sg_list = test_alloc(wide.num_sge * sizeof(*wide.sg_list));
	CHECK_EQ(ib_post_srq_recv(shared.srq, &wide, &refused), -EINVAL);
	CHECK(refused == &wide);

	CHECK_EQ(fill(&shared, 0), shared.attr.max_wr);
	send_bytes(shared.links[0], 0, 0);
	expect(shared.cq, 0, IB_WC_RECV);
	CHECK_EQ(fill(&shared, 0), 1);
}

static u32 armed_limit(const struct shared *shared)
{
	struct ib_srq_attr attr = {};

	CHECK_OK(ib_query_srq(shared->srq, &attr));
	CHECK_EQ(attr.max_wr, shared->attr.max_wr);
	CHECK_EQ(attr.max_sge, shared->attr.max_sge);
	return attr.srq_limit;
}

static void srq_reports_falling_below_its_limit(int unused)
{
	struct shared shared = shared_new(IB_QPT_RC);
	struct ib_srq_attr attr = { .srq_limit = shared.attr.max_wr - 1 };

	fill(&shared, 0);
	CHECK_OK(ib_modify_srq(shared.srq, &attr, IB_SRQ_LIMIT));
	send_bytes(shared.links[0], 0, 0);
	CHECK_EQ(armed_limit(&shared), attr.srq_limit);
	CHECK(!has_seen(shared.srq->srq_context, IB_EVENT_SRQ_LIMIT_REACHED));

	send_bytes(shared.links[1], 0, 0);
	AWAIT(has_seen(shared.srq->srq_context, IB_EVENT_SRQ_LIMIT_REACHED));
	CHECK_EQ(armed_limit(&shared), 0);
}

static void failed_qp_reports_its_last_wqe_and_leaves_the_rest(int unused)
{
	struct shared shared = shared_new(IB_QPT_RC);
	struct ib_qp *failed = shared.links[0]->receiver;

	fill(&shared, 0);
	qp_move(failed, IB_QPS_ERR);
	AWAIT(has_seen(failed->qp_context, IB_EVENT_QP_LAST_WQE_REACHED));
	send_bytes(shared.links[1], 0, 0);
	CHECK(expect(shared.cq, 0, IB_WC_RECV).qp == shared.links[1]->receiver);
}

static void srq_gets_back_the_wqes_of_a_qp(int destroyed)
{
	struct shared shared = shared_new(IB_QPT_RC);
	const u32 each = 3, depth = shared.attr.max_wr;

	fill(&shared, 0);
	for (u32 i = 0; i < 2 * each; i++)
		send_bytes(shared.links[i % 2], 0, 0);
	if (destroyed)
		release(shared.links[0]->receiver);
	else
		qp_move(shared.links[0]->receiver, IB_QPS_RESET);

	CHECK_EQ(fill(&shared, depth), each);
	for (u32 i = 1; i < 2 * each; i += 2)
		expect(shared.cq, i, IB_WC_RECV);
	expect_empty(shared.cq);
	CHECK_EQ(fill(&shared, depth + each), each);

	/* The list that the card follows is still whole. */
	for (u32 id = 2 * each; id < 2 * each + depth; id++) {
		send_bytes(shared.links[1], 0, 0);
		expect(shared.cq, id, IB_WC_RECV);
	}
}

const struct test_case srq_tests[] = {
	VARIANT(srq_feeds_two_qps, "rc", IB_QPT_RC),
	VARIANT(srq_feeds_two_qps, "ud", IB_QPT_UD),
	TEST(srq_refuses_what_it_has_no_room_for),
	TEST(srq_reports_falling_below_its_limit),
	TEST(failed_qp_reports_its_last_wqe_and_leaves_the_rest),
	VARIANT(srq_gets_back_the_wqes_of_a_qp, "that_is_reset", false),
	VARIANT(srq_gets_back_the_wqes_of_a_qp, "that_is_destroyed", true),
	{}
};

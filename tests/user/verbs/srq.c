// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "lib/fixture.h"

static struct end *pair_on_srq(enum ibv_qp_type type, struct ibv_srq *srq)
{
	struct end *a = pair_of(end_new(SHAPE(.type = type)),
				end_new(SHAPE(.type = type, .srq = srq)));

	connect_pair(a);
	return a;
}

static struct ibv_srq_attr query_srq(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	CHECK_EQ(ibv_query_srq(srq, &attr), 0);
	return attr;
}

static int set_limit(struct ibv_srq *srq, uint32_t limit)
{
	struct ibv_srq_attr attr = { .srq_limit = limit };

	return ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT);
}

TEST(srq_feeds_rc_uc_and_ud_qps_while_its_ring_wraps)
{
	struct ibv_srq *srq = srq_new(3, 1);
	struct end *senders[] = {
		pair_on_srq(IBV_QPT_RC, srq),
		pair_on_srq(IBV_QPT_UC, srq),
		pair_on_srq(IBV_QPT_UD, srq),
	};

	for (int i = 0; i < 40; i++) {
		struct end *a = senders[random_below(ARRAY_SIZE(senders))];

		step("message %d", i);
		send_message(a, random_below(a->qp->qp_type == IBV_QPT_UD ? 256 : 3 * KIB));
	}
}

/* Polling the CQs in another order than the card filled them reorders the free list. */
TEST(srq_follows_its_list_when_entries_come_back_out_of_order)
{
	struct ibv_srq *srq = srq_new(3, 1);
	struct end *senders[3];
	uint64_t ids[3];

	for (int i = 0; i < 3; i++)
		senders[i] = pair_on_srq(IBV_QPT_RC, srq);
	for (int round = 0; round < 12; round++) {
		size_t offset = 100 * round, first = random_below(3);

		step("round %d", round);
		for (int i = 0; i < 3; i++)
			ids[i] = post_receive(senders[i]->peer, offset, 100);
		for (int i = 0; i < 3; i++)
			post_and_wait(senders[i], request(senders[i], IBV_WR_SEND, offset, 100));
		for (int i = 3; i > 0; i--) {
			int turn = (first + i) % 3;

			expect_received(senders[turn]->peer, ids[turn], offset, 100);
		}
	}
}

TEST(srq_that_is_empty_makes_the_sender_wait)
{
	struct end *a = pair_on_srq(IBV_QPT_RC, srq_new(4, 1));
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 100);

	post(a, wr);
	settle();
	expect_empty(a->send_cq);
	expect_received(a->peer, post_receive(a->peer, 0, 100), 0, 100);
	expect_sent(a, wr);
}

TEST(srq_query_gives_its_size_and_limit)
{
	struct ibv_srq *srq = srq_new(100, 3);
	struct end *b = end_new(SHAPE(.srq = srq));
	struct ibv_srq_attr attr = query_srq(srq);

	/* A ring of 128, of which one entry stays free. */
	CHECK_EQ(attr.max_wr, 127);
	CHECK_EQ(attr.max_sge, 3);
	CHECK_EQ(attr.srq_limit, 0);
	for (int i = 0; i < 127; i++)
		post_receive(b, 0, 1);
	CHECK_EQ(set_limit(srq, 37), 0);
	CHECK_EQ(query_srq(srq).srq_limit, 37);
	CHECK_EQ(set_limit(srq, 128), EINVAL);
	CHECK_EQ(query_srq(srq).srq_limit, 37);
	if (!(dev.attr.device_cap_flags & IBV_DEVICE_SRQ_RESIZE))
		CHECK(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR));
}

static void consume(struct end *a, int count)
{
	while (count--) {
		post_and_wait(a, request(a, IBV_WR_SEND, 0, 0));
		CHECK_EQ(next_completion(a->peer->recv_cq).status, IBV_WC_SUCCESS);
	}
	settle();
}

TEST(srq_limit_event_comes_once_for_each_arming)
{
	struct ibv_srq *srq = srq_new(31, 1);
	struct end *a = pair_on_srq(IBV_QPT_RC, srq);

	for (int round = 0; round < 2; round++) {
		step("round %d", round);
		for (int i = 0; i < 20; i++)
			post_receive(a->peer, 0, 1);
		CHECK_EQ(set_limit(srq, 10), 0);
		consume(a, 9);
		expect_no_event();
		consume(a, 2);
		expect_event(IBV_EVENT_SRQ_LIMIT_REACHED, srq);
		CHECK_EQ(query_srq(srq).srq_limit, 0);
		consume(a, 9);
		expect_no_event();
	}
}

TEST(srq_keeps_its_receives_when_a_qp_fails_with_the_last_wqe_event)
{
	struct ibv_srq *srq = srq_new(4, 1);
	struct end *failing = pair_on_srq(IBV_QPT_RC, srq)->peer;
	struct end *a = pair_on_srq(IBV_QPT_RC, srq);
	uint64_t id = post_receive(a->peer, 0, 100);

	move_to(failing, IBV_QPS_ERR);
	expect_event(IBV_EVENT_QP_LAST_WQE_REACHED, failing->qp);
	expect_empty(failing->recv_cq);
	post_and_wait(a, request(a, IBV_WR_SEND, 0, 100));
	expect_received(a->peer, id, 0, 100);
	CHECK_EQ(ibv_destroy_srq(srq), EBUSY);
}

TEST(srq_checks_keys_against_its_own_pd_not_the_qps)
{
	struct ibv_srq *srq = srq_new(4, 1);
	struct end *b = end_new(SHAPE(.srq = srq, .pd = pd_new()));
	struct end *a = pair_of(end_new(SHAPE()), b);
	struct buffer *of_the_qp = b->buffer;
	uint64_t id;

	connect_pair(a);
	b->buffer = buffer_new(srq->pd, KIB, IBV_ACCESS_LOCAL_WRITE);
	send_message(a, 100);

	b->buffer = of_the_qp;
	id = post_receive(b, 0, 100);
	post_and_fail(a, request(a, IBV_WR_SEND, 0, 100), IBV_WC_REM_OP_ERR);
	expect_completion(b->recv_cq, id, IBV_WC_LOC_PROT_ERR);
	expect_event(IBV_EVENT_QP_LAST_WQE_REACHED, b->qp);
}

// SPDX-License-Identifier: GPL-2.0
/* Work queues as rings: wrapping, filling up, and sends that ask for no completion. */
#include "fixture.h"

#define PIECE		11
#define PIECE_SPACING	16
#define SLOT		SZ_256
#define BATCH		5
/* Over two laps of a ring of 32, in which no slot gets the same size twice running */
#define BATCHES		14

static u32 pieces_in(u32 message)
{
	static const u8 pieces[] = { MOST_SGES, 1, 0, 5, 2, MOST_SGES - 1, 4 };

	return pieces[message % ARRAY_SIZE(pieces)];
}

/* Each piece comes from, and goes to, a place of its own. */
static void prepare_message(struct link *link, struct request *request, u32 message)
{
	u32 slot = TARGET + message * SLOT;
	struct ib_sge scatter[MOST_SGES + 1];
	int count = 0;

	request_init(request, link, IB_WR_SEND, 0, 0);
	request->wr.wr_id = message;
	request->wr.num_sge = pieces_in(message);
	if (link->lead)
		scatter[count++] = sge_at(slot + SLOT - link->lead, link->lead);
	for (u32 i = 0; i < pieces_in(message); i++) {
		request->sges[i] = sge_at(SOURCE + message + i * SLOT, PIECE);
		scatter[count++] = sge_at(slot + i * PIECE_SPACING, PIECE);
	}
	post_receive_list(link->receiver, message, scatter, count);
}

static void check_message(struct link *link, u32 message)
{
	struct ib_wc wc = expect(link->receiver->recv_cq, message, IB_WC_RECV);

	expect(link->sender->send_cq, message, IB_WC_SEND);
	CHECK_EQ(wc.byte_len, link->lead + pieces_in(message) * PIECE);
	for (u32 i = 0; i < pieces_in(message); i++) {
		u32 at = TARGET + message * SLOT + i * PIECE_SPACING;

		CHECK(is_copy(at, SOURCE + message + i * SLOT, PIECE));
		CHECK(is_blank(at + PIECE, PIECE_SPACING - PIECE));
	}
}

/* The card prefetches, so what an earlier lap left in a slot must never be taken for new. */
static void long_and_short_wqes_wrap(int type)
{
	struct qp_options sender = { .type = type, .sges = MOST_SGES };
	struct qp_options receiver = { .type = type, .sges = MOST_SGES + 1 };
	struct request *batch = test_alloc(BATCH * sizeof(*batch));
	struct link *link = link_between(&sender, &receiver);

	for (u32 first = 0; first < BATCHES * BATCH; first += BATCH) {
		for (u32 i = 0; i < BATCH; i++)
			prepare_message(link, &batch[i], first + i);
		/* One alone, then the rest as a chain. */
		for (u32 i = 2; i < BATCH; i++)
			batch[i - 1].wr.next = &batch[i].wr;
		post(link->sender, &batch[0]);
		post(link->sender, &batch[1]);
		for (u32 i = 0; i < BATCH; i++)
			check_message(link, first + i);
	}
}

/* Chains @count writes of one byte each, of which only the last is signalled. */
static void chain_writes(struct request *writes, u32 count, const struct ib_mr *mr, u32 first)
{
	for (u32 i = 0; i < count; i++) {
		request_init(&writes[i], NULL, IB_WR_RDMA_WRITE, SOURCE + first + i, 1);
		writes[i].rdma.remote_addr = mr->iova + first + i;
		writes[i].rdma.rkey = mr->rkey;
		if (i) {
			writes[i - 1].wr.send_flags = 0;
			writes[i - 1].wr.next = &writes[i].wr;
		}
	}
}

static void one_completion_frees_the_unsignalled_sends_before_it(int unused)
{
	struct link *link = link_new(IB_QPT_RC);
	struct ib_mr *mr = expose_target(link, ALL_ACCESS);
	u32 depth = link->sender_cap.max_send_wr;
	struct request *writes = test_alloc(depth * sizeof(*writes));
	const u32 rounds = 3;

	for (u32 round = 0; round < rounds; round++) {
		chain_writes(writes, depth, mr, round * depth);
		post(link->sender, writes);
		expect(link->sender->send_cq, writes[depth - 1].wr.wr_id, IB_WC_RDMA_WRITE);
	}
	expect_empty(link->sender->send_cq);
	CHECK(is_copy(TARGET, SOURCE, rounds * depth));
}

static void qp_that_signals_all_completes_every_send(int unused)
{
	struct qp_options options = { .type = IB_QPT_RC, .signal_all = true };
	struct request *writes = test_alloc(DEPTH * sizeof(*writes));
	struct link *link = link_between(&options, &options);

	chain_writes(writes, DEPTH, expose_target(link, ALL_ACCESS), 0);
	post(link->sender, writes);
	for (u32 i = 0; i < DEPTH; i++)
		expect(link->sender->send_cq, writes[i].wr.wr_id, IB_WC_RDMA_WRITE);
}

static void full_send_queue_refuses_until_polled(int unused)
{
	struct link *link = link_new(IB_QPT_RC);
	struct ib_mr *mr = expose_target(link, ALL_ACCESS);
	u32 depth = link->sender_cap.max_send_wr;
	struct request *writes = test_alloc((depth + 1) * sizeof(*writes));
	const struct ib_send_wr *refused = NULL;

	chain_writes(writes, depth + 1, mr, 0);
	writes[depth - 1].wr.send_flags = IB_SEND_SIGNALED;
	CHECK_EQ(ib_post_send(link->sender, &writes->wr, &refused), -ENOMEM);
	CHECK(refused == &writes[depth].wr);
	CHECK_EQ(ib_post_send(link->sender, &writes[depth].wr, &refused), -ENOMEM);

	expect(link->sender->send_cq, writes[depth - 1].wr.wr_id, IB_WC_RDMA_WRITE);
	CHECK(is_copy(TARGET, SOURCE, depth));
	CHECK(is_blank(TARGET + depth, 1));
	perform_request(link, &writes[depth], IB_WC_RDMA_WRITE);
	CHECK(is_copy(TARGET, SOURCE, depth + 1));
}

static void full_receive_queue_refuses_until_polled(int unused)
{
	struct link *link = link_new(IB_QPT_RC);
	u32 depth = link->receiver_cap.max_recv_wr;
	struct ib_recv_wr *receives = test_alloc((depth + 1) * sizeof(*receives));
	const struct ib_recv_wr *refused = NULL;

	for (u32 i = 1; i <= depth; i++) {
		receives[i].wr_id = i;
		receives[i - 1].next = &receives[i];
	}
	CHECK_EQ(ib_post_recv(link->receiver, receives, &refused), -ENOMEM);
	CHECK(refused == &receives[depth]);

	for (u32 i = 0; i <= depth; i++) {
		send_bytes(link, 0, 0);
		expect(link->receiver->recv_cq, i, IB_WC_RECV);
		if (!i)
			CHECK_OK(ib_post_recv(link->receiver, &receives[depth], NULL));
	}
}

static void receive_with_too_many_sges_is_refused(int unused)
{
	struct link *link = link_new(IB_QPT_RC);
	struct ib_recv_wr bad = { .num_sge = link->receiver_cap.max_recv_sge + 1 };
	struct ib_recv_wr good = { .wr_id = 1, .next = &bad };
	const struct ib_recv_wr *refused = NULL;

	bad.sg_list = test_alloc(bad.num_sge * sizeof(*bad.sg_list));
	CHECK_EQ(ib_post_recv(link->receiver, &good, &refused), -EINVAL);
	CHECK(refused == &bad);
	send_bytes(link, 0, 0);
	expect(link->receiver->recv_cq, 1, IB_WC_RECV);
}

const struct test_case ring_tests[] = {
	VARIANT(long_and_short_wqes_wrap, "rc", IB_QPT_RC),
	VARIANT(long_and_short_wqes_wrap, "uc", IB_QPT_UC),
	VARIANT(long_and_short_wqes_wrap, "ud", IB_QPT_UD),
	TEST(one_completion_frees_the_unsignalled_sends_before_it),
	TEST(qp_that_signals_all_completes_every_send),
	TEST(full_send_queue_refuses_until_polled),
	TEST(full_receive_queue_refuses_until_polled),
	TEST(receive_with_too_many_sges_is_refused),
	{}
};

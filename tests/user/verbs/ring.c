// SPDX-License-Identifier: GPL-2.0
/* Rings and counters that wrap, and WQEs that follow others of another size. */
#include "lib/fixture.h"

#define SLOT_BYTES	512
#define MAX_BATCH	8
#define MAX_PIECES	12
#define WQE_INDEX_SPAN	0x10000

static size_t slot_offset(int slot)
{
	return GRH_BYTES + slot * (SLOT_BYTES + GRH_BYTES);
}

/* One entry makes a WQE of one 64-byte chunk; MAX_PIECES or long inline data, several. */
static struct ibv_send_wr *random_send(struct end *a, int slot, size_t *len)
{
	int pieces = random_below(2) ? 1 : 1 + random_below(MAX_PIECES);
	size_t piece = 1 + random_below(random_below(2) ? 8 : SLOT_BYTES / pieces);
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 0);

	*len = pieces * piece;
	scramble(a->buffer, slot_offset(slot), *len);
	for (int i = 0; i < pieces; i++)
		wr->sg_list[i] = buffer_sge(a->buffer, slot_offset(slot) + i * piece, piece);
	wr->num_sge = pieces;
	if (*len <= a->cap.max_inline_data && random_below(2))
		wr->send_flags |= IBV_SEND_INLINE;
	return wr;
}

static void send_batch(struct end *a, int count, bool chained)
{
	struct ibv_send_wr *wrs[MAX_BATCH];
	uint64_t ids[MAX_BATCH];
	size_t lens[MAX_BATCH];

	for (int i = 0; i < count; i++) {
		ids[i] = post_receive(a->peer, slot_offset(i), SLOT_BYTES);
		wrs[i] = random_send(a, i, &lens[i]);
		if (chained && i)
			wrs[i - 1]->next = wrs[i];
	}
	for (int i = 0; i < (chained ? 1 : count); i++)
		post(a, wrs[i]);
	for (int i = 0; i < count; i++) {
		expect_sent(a, wrs[i]);
		expect_received(a->peer, ids[i], slot_offset(i), lens[i]);
	}
	verify(a->peer->buffer);
}

/* Every ring here has at most 32 entries, so each goes round many times. */
static void wrap_small_rings(enum ibv_qp_type type)
{
	struct end *a = pair_connected(SHAPE(.type = type,
					     .cap.max_send_wr = MAX_BATCH,
					     .cap.max_recv_wr = MAX_BATCH,
					     .cap.max_send_sge = MAX_PIECES,
					     .send_cq = cq_new(MAX_BATCH),
					     .recv_cq = cq_new(MAX_BATCH)));

	for (int batch = 0; batch < 100; batch++) {
		step("batch %d", batch);
		send_batch(a, 1 + random_below(MAX_BATCH), random_below(2));
	}
}

TEST(ring_rc_wraps_with_long_and_short_wqes_mixed)
{
	wrap_small_rings(IBV_QPT_RC);
}

TEST(ring_uc_wraps_with_long_and_short_wqes_mixed)
{
	wrap_small_rings(IBV_QPT_UC);
}

TEST(ring_ud_wraps_with_long_and_short_wqes_mixed)
{
	wrap_small_rings(IBV_QPT_UD);
}

TEST(ring_of_one_receive_and_one_completion_wraps)
{
	struct end *a = pair_connected(SHAPE(.cap.max_send_wr = 1, .cap.max_recv_wr = 1,
					     .send_cq = cq_new(1), .recv_cq = cq_new(1)));

	for (int i = 0; i < 70; i++)
		send_message(a, 1 + i);
}

/* The wider stride comes first in the QP's buffer. */
TEST(ring_of_receives_may_be_wider_than_that_of_sends)
{
	struct end *a = pair_connected(SHAPE(.cap.max_recv_wr = 4, .cap.max_recv_sge = 16));

	for (int i = 0; i < 10; i++) {
		send_message(a, 100 + i);
		send_message(a->peer, 200 + i);
	}
}

static struct end *pair_before_psn_wrap(enum ibv_qp_type type)
{
	struct end *a = end_new(SHAPE(.type = type));

	a->attr.sq_psn = PSN_MASK - 1;
	connect_pair(pair_of(a, end_new(SHAPE(.type = type))));
	return a;
}

static void wrap_psn_inside_a_send(enum ibv_qp_type type)
{
	struct end *a = pair_before_psn_wrap(type);

	send_message(a, 4 * mtu_bytes(a->attr.path_mtu));
	send_message(a, 1);
	/* Five packets: 0xfffffe, 0xffffff, 0, 1, 2. */
	CHECK_EQ(query(a).sq_psn, 3);
	CHECK_EQ(query(a->peer).rq_psn, 3);
}

TEST(psn_wraps_inside_an_rc_send)
{
	wrap_psn_inside_a_send(IBV_QPT_RC);
}

TEST(psn_wraps_inside_a_uc_send)
{
	wrap_psn_inside_a_send(IBV_QPT_UC);
}

TEST(psn_wraps_inside_a_read_response)
{
	struct end *a = pair_before_psn_wrap(IBV_QPT_RC);

	rdma(a, IBV_WR_RDMA_READ, 0, 4 * mtu_bytes(a->attr.path_mtu));
	send_message(a, 1);
	CHECK_EQ(query(a->peer).rq_psn, 3);
}

TEST(psn_wraps_between_datagrams)
{
	struct end *a = pair_before_psn_wrap(IBV_QPT_UD);

	for (int i = 0; i < 5; i++)
		send_message(a, 10);
	CHECK_EQ(query(a).sq_psn, 3);
}

/* Doorbell records, CQEs and BlueFlame WQEs count WQEs in 16 bits. */
static void pass_the_wqe_counter(struct end *a)
{
	const int batch = LIVE_REQUESTS / 2;

	for (int sent = 0; sent < WQE_INDEX_SPAN - batch; sent += batch) {
		struct ibv_send_wr *last = request(a, IBV_WR_SEND, 0, 0), *first = last;
		uint64_t id = post_receive(a->peer, 0, 0);

		for (int i = 1; i < batch; i++)
			post_receive(a->peer, 0, 0);
		for (int i = 1; i < batch; i++) {
			struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 0);

			wr->send_flags = 0;
			wr->next = first;
			first = wr;
		}
		post(a, first);
		expect_sent(a, last);
		for (int i = 0; i < batch; i++)
			expect_completion(a->peer->recv_cq, id + i, IBV_WC_SUCCESS);
	}
	for (int i = 0; i < 2 * batch; i++)
		send_with(a, 16, IBV_SEND_INLINE);
}

TEST(ring_counters_of_16_bits_wrap)
{
	pass_the_wqe_counter(pair_connected(SHAPE(.cap.max_send_wr = LIVE_REQUESTS,
						  .cap.max_recv_wr = LIVE_REQUESTS)));
}

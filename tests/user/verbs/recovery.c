// SPDX-License-Identifier: GPL-2.0
/* Retries and their limits, draining, the send queue's error state, and flushing. */
#include "lib/fixture.h"

#define ACK_TIMEOUT_4_MS	10
#define ACK_TIMEOUT_67_MS	14
#define ACK_TIMEOUT_1_S		18
/* More than any MTU, with or without headers. */
#define OVERLONG_DATAGRAM	(8 * KIB + 1)

TEST(retry_after_rnr_goes_on_until_a_receive_is_posted)
{
	struct end *a = pair_connected(SHAPE());
	struct ibv_send_wr *first = request(a, IBV_WR_SEND, 0, 3 * KIB);
	struct ibv_send_wr *second = request(a, IBV_WR_RDMA_WRITE_WITH_IMM, 4 * KIB, 3 * KIB);

	post(a, first);
	post(a, second);
	settle();
	expect_empty(a->send_cq);
	expect_received(a->peer, post_receive(a->peer, 0, 3 * KIB), 0, 3 * KIB);
	expect_sent(a, first);
	settle();
	expect_empty(a->send_cq);
	expect_received(a->peer, post_receive(a->peer, 0, 0), 4 * KIB, 3 * KIB);
	expect_sent(a, second);
}

TEST(retry_after_rnr_ends_at_its_limit)
{
	static const uint8_t limits[] = { 0, 6 };
	struct end *a = pair_new(SHAPE());

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		step("%d retries", limits[i]);
		a->attr.rnr_retry = limits[i];
		reconnect(a);
		post_and_fail(a, request(a, IBV_WR_SEND, 0, 100), IBV_WC_RNR_RETRY_EXC_ERR);
		await_state(a, IBV_QPS_ERR);
		CHECK_EQ(query(a->peer).qp_state, IBV_QPS_RTS);
	}
}

TEST(retry_after_silence_ends_at_its_limit_and_flushes_the_rest)
{
	struct end *a = pair_new(SHAPE());
	uint64_t first, second;

	a->attr.timeout = ACK_TIMEOUT_4_MS;
	a->attr.retry_cnt = 2;
	raise_to(a, IBV_QPS_RTS);
	first = post(a, request(a, IBV_WR_RDMA_WRITE, 0, 100));
	second = post(a, request(a, IBV_WR_SEND, 0, 100));
	expect_completion(a->send_cq, first, IBV_WC_RETRY_EXC_ERR);
	expect_completion(a->send_cq, second, IBV_WC_WR_FLUSH_ERR);
	await_state(a, IBV_QPS_ERR);
}

TEST(retry_after_silence_reaches_a_peer_that_comes_up_late)
{
	struct end *a = pair_new(SHAPE()), *b = a->peer;
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 3 * KIB);
	uint64_t id;

	a->attr.timeout = ACK_TIMEOUT_1_S;
	raise_to(a, IBV_QPS_RTS);
	move_to(b, IBV_QPS_INIT);
	id = post_receive(b, 0, 3 * KIB);
	settle();
	post(a, wr);
	settle();
	expect_empty(b->recv_cq);
	move_to(b, IBV_QPS_RTR);
	/* The retry may find the peer still in RTR. */
	tolerate_events();
	expect_sent(a, wr);
	expect_received(b, id, 0, 3 * KIB);
}

TEST(retry_cannot_mend_a_psn_from_the_future)
{
	struct end *a = pair_new(SHAPE());

	a->attr.sq_psn = (a->attr.sq_psn + 100) & PSN_MASK;
	a->attr.timeout = ACK_TIMEOUT_4_MS;
	connect_pair(a);
	post_and_fail(a, request(a, IBV_WR_RDMA_WRITE, 0, 100), IBV_WC_RETRY_EXC_ERR);
}

/* Each message has its own part of the buffer, so that a whole window can be on its way. */
#define STREAM_WINDOW	24
#define STREAM_ROUNDS	8
#define STREAM_SLOT	(4 * KIB)

struct message {
	struct ibv_send_wr *wr;
	uint64_t receive;
	size_t offset, len;
};

static struct message post_message(struct end *end, size_t slot, uint32_t number)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
	};
	enum ibv_wr_opcode opcode = opcodes[random_below(ARRAY_SIZE(opcodes))];
	struct message m = { .offset = slot * STREAM_SLOT, .len = 1 + random_below(STREAM_SLOT) };

	m.wr = request(end, opcode, m.offset, m.len);
	m.wr->imm_data = number;
	scramble(opcode == IBV_WR_RDMA_READ ? end->peer->buffer : end->buffer, m.offset, m.len);
	if (opcode != IBV_WR_RDMA_READ)
		m.receive = post_receive(end->peer, m.offset, m.len);
	post(end, m.wr);
	return m;
}

static void expect_message(struct end *end, const struct message *m)
{
	expect_sent(end, m->wr);
	if (m->wr->opcode == IBV_WR_RDMA_READ)
		expect_copy(end->buffer, end->peer->buffer, m->offset, m->len);
	else
		CHECK_EQ(expect_received(end->peer, m->receive, m->offset, m->len).imm_data,
			 m->wr->imm_data);
}

/* An addition that the card made twice would show in all later ones. */
static void count_remotely(struct end *end, size_t offset, int times)
{
	uint64_t count;

	memcpy(&count, end->peer->buffer->data + offset, sizeof(count));
	while (times--) {
		struct ibv_send_wr *wr = request(end, IBV_WR_ATOMIC_FETCH_AND_ADD, offset,
						 sizeof(count));

		wr->wr.atomic.compare_add = 1;
		post_and_wait(end, wr);
		expect_bytes(end->buffer, offset, &count, sizeof(count));
		count++;
		expect_bytes(end->peer->buffer, offset, &count, sizeof(count));
		CHECK(!memcmp(end->buffer->data + offset, end->buffer->expected + offset,
			      sizeof(count)));
	}
}

/* tests/scenarios/bad-wire.sh runs this again while packets are lost, repeated and reordered. */
TEST(retry_delivers_each_message_once_and_in_order)
{
	struct end *a = pair_new(SHAPE(.buffer_len = STREAM_WINDOW * STREAM_SLOT));
	struct message window[STREAM_WINDOW];

	a->attr.timeout = ACK_TIMEOUT_67_MS;
	connect_pair(a);
	for (int round = 0; round < STREAM_ROUNDS; round++) {
		step("round %d", round);
		for (int i = 0; i < STREAM_WINDOW; i++)
			window[i] = post_message(a, i, round * STREAM_WINDOW + i);
		for (int i = 0; i < STREAM_WINDOW; i++)
			expect_message(a, &window[i]);
		count_remotely(a, 0, STREAM_WINDOW / 2);
		verify_all();
	}

	/* A message that came twice would take this. */
	post_receive(a->peer, 0, STREAM_SLOT);
	count_remotely(a, 0, 1);
	expect_empty(a->peer->recv_cq);
}

static void hold_a_send_in_sqd(enum ibv_qp_type type)
{
	struct end *a = pair_connected(SHAPE(.type = type));
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, KIB, 16);
	uint64_t id = post_receive(a->peer, KIB, 16);

	drain(a);
	CHECK(!query(a).sq_draining);
	wr->send_flags |= IBV_SEND_INLINE;
	post(a, wr);
	send_message(a->peer, 100);
	expect_empty(a->send_cq);
	expect_empty(a->peer->recv_cq);
	move_to(a, IBV_QPS_RTS);
	expect_sent(a, wr);
	expect_received(a->peer, id, KIB, 16);
}

TEST(sqd_holds_rc_sends_but_not_receives)
{
	hold_a_send_in_sqd(IBV_QPT_RC);
}

TEST(sqd_holds_ud_sends_but_not_receives)
{
	hold_a_send_in_sqd(IBV_QPT_UD);
}

TEST(sqd_event_waits_for_the_send_that_has_begun)
{
	struct end *a = pair_connected(SHAPE());
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 100);

	post(a, wr);
	settle();
	a->attr.en_sqd_async_notify = 1;
	move_with(a, IBV_QPS_SQD, IBV_QP_EN_SQD_ASYNC_NOTIFY);
	settle();
	expect_no_event();
	CHECK(query(a).sq_draining);
	expect_received(a->peer, post_receive(a->peer, 0, 100), 0, 100);
	expect_sent(a, wr);
	expect_event(IBV_EVENT_SQ_DRAINED, a->qp);
	CHECK(!query(a).sq_draining);
}

TEST(sqd_lets_the_timers_and_depths_change)
{
	struct end *a = pair_connected(SHAPE());
	struct ibv_qp_attr got;

	drain(a);
	a->attr.timeout = 22;
	a->attr.retry_cnt = 3;
	a->attr.rnr_retry = 0;
	a->attr.max_rd_atomic = 2;
	a->attr.max_dest_rd_atomic = 8;
	move_with(a, IBV_QPS_SQD, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		  IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC);
	move_to(a, IBV_QPS_RTS);
	got = query(a);
	CHECK_EQ(got.timeout, 22);
	CHECK_EQ(got.retry_cnt, 3);
	CHECK_EQ(got.max_rd_atomic, 2);
	CHECK_EQ(got.max_dest_rd_atomic, 8);
	CHECK_EQ(got.qp_access_flags, REMOTE_RIGHTS);
	post_and_fail(a, request(a, IBV_WR_SEND, 0, 1), IBV_WC_RNR_RETRY_EXC_ERR);
}

static void recover_from_sqe(struct end *a, struct ibv_send_wr *wr, enum ibv_wc_status status)
{
	wr->next = request(a, IBV_WR_SEND, 0, 1);
	post_and_fail(a, wr, status);
	expect_completion(a->send_cq, wr->next->wr_id, IBV_WC_WR_FLUSH_ERR);
	await_state(a, IBV_QPS_SQE);
	send_message(a->peer, 100);
	CHECK_EQ(try_move(a, IBV_QPS_SQD, 0), EINVAL);
	move_to(a, IBV_QPS_RTS);
	send_message(a, 100);
}

TEST(sqe_after_an_overlong_datagram_stops_only_sends_until_rts)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD, .buffer_len = OVERLONG_DATAGRAM));

	recover_from_sqe(a, request(a, IBV_WR_SEND, 0, OVERLONG_DATAGRAM), IBV_WC_LOC_LEN_ERR);
}

TEST(sqe_after_a_bad_key_on_uc_stops_only_sends_until_rts)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UC));
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 100);

	wr->sg_list->lkey = ibv_inc_rkey(wr->sg_list->lkey);
	recover_from_sqe(a, wr, IBV_WC_LOC_PROT_ERR);
}

TEST(sqe_follows_a_read_on_uc)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UC));

	/* The library prints a line about this error on standard output. */
	close(STDOUT_FILENO);
	recover_from_sqe(a, request(a, IBV_WR_RDMA_READ, 0, 100), IBV_WC_LOC_QP_OP_ERR);
}

TEST(flush_completes_all_work_in_order_signalled_or_not)
{
	struct end *a = pair_connected(SHAPE());
	uint64_t sends[10], receives[10];

	for (size_t i = 0; i < ARRAY_SIZE(sends); i++) {
		struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 100);

		wr->send_flags = i % 2 ? IBV_SEND_SIGNALED : 0;
		sends[i] = post(a, wr);
		receives[i] = post_receive(a, 0, 100);
	}
	move_to(a, IBV_QPS_ERR);
	for (size_t i = 0; i < ARRAY_SIZE(sends); i++) {
		expect_completion(a->send_cq, sends[i], IBV_WC_WR_FLUSH_ERR);
		expect_completion(a->recv_cq, receives[i], IBV_WC_WR_FLUSH_ERR);
	}
	expect_empty(a->send_cq);
	expect_empty(a->recv_cq);
	expect_no_event();
}

/* The kernel drains a QP this way. A receive rings no doorbell, yet must be flushed. */
TEST(flush_also_takes_work_that_is_posted_after_the_error)
{
	struct end *a = pair_connected(SHAPE());

	move_to(a, IBV_QPS_ERR);
	for (int round = 0; round < 3; round++) {
		expect_completion(a->recv_cq, post_receive(a, 0, 100), IBV_WC_WR_FLUSH_ERR);
		post_and_fail(a, request(a, IBV_WR_SEND, 0, 100), IBV_WC_WR_FLUSH_ERR);
	}
	reconnect(a);
	send_message(a, 100);
}

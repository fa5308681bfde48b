// SPDX-License-Identifier: GPL-2.0
/* Completion queues: sharing, resizing, overrun and timestamps. */
#include "lib/fixture.h"

/* Makes @count completions on @a's send CQ, and returns the first one's id. */
static uint64_t complete(struct end *a, int count)
{
	uint64_t first = 0;

	for (int i = 0; i < count; i++) {
		uint64_t id = post(a, request(a, IBV_WR_RDMA_WRITE, 0, 0));

		first = first ?: id;
	}
	return first;
}

static void collect(struct end *a, uint64_t first, int count)
{
	for (int i = 0; i < count; i++)
		expect_completion(a->send_cq, first + i, IBV_WC_SUCCESS);
}

/* Returns once the send queue is idle, so all its completions are in the CQ. */
static void await_idle(struct end *a)
{
	struct ibv_send_wr *wr = request(a, IBV_WR_SEND, 0, 0);
	uint64_t id = post_receive(a->peer, 0, 0);

	wr->send_flags = 0;
	post(a, wr);
	expect_completion(a->peer->recv_cq, id, IBV_WC_SUCCESS);
	drain(a);
	move_to(a, IBV_QPS_RTS);
}

static struct end *pair_sending_to(struct ibv_cq *cq)
{
	struct end *a = pair_of(end_new(SHAPE(.send_cq = cq, .cap.max_send_wr = 90)),
				end_new(SHAPE()));

	connect_pair(a);
	return a;
}

TEST(cq_holds_as_many_entries_as_it_says)
{
	struct end *a = pair_sending_to(cq_new(20));
	int size = a->send_cq->cqe;

	/* A ring of 32, of which one entry is kept for resizing. */
	CHECK_EQ(size, 31);
	for (int round = 0; round < 3; round++) {
		uint64_t first = complete(a, size);

		await_idle(a);
		collect(a, first, size);
	}
}

TEST(cq_keeps_the_entries_of_other_qps_when_one_is_destroyed)
{
	struct ibv_cq *cq = cq_new(31);
	struct end *stays = pair_sending_to(cq), *goes = pair_sending_to(cq);
	uint64_t ids[5];

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		ids[i] = complete(stays, 1);
		complete(goes, 1);
	}
	await_idle(goes);
	await_idle(stays);
	destroy(goes->qp);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		collect(stays, ids[i], 1);
	for (int round = 0; round < 2; round++)
		collect(stays, complete(stays, 31), 31);
}

/* Each resize finds the ring wrapped, with its unpolled entries in a new place. */
TEST(cq_resize_keeps_unpolled_entries_in_order)
{
	static const int sizes[] = { 63, 15, 255, 31, 15, 127, 15 };
	struct end *a = pair_sending_to(cq_new(15));
	struct ibv_cq *cq = a->send_cq;

	collect(a, complete(a, 10), 10);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		int unpolled = 7 + random_below(8);
		uint64_t first = complete(a, unpolled);

		step("to %d entries with %d unpolled", sizes[i], unpolled);
		await_idle(a);
		CHECK_EQ(ibv_resize_cq(cq, sizes[i]), 0);
		CHECK_EQ(cq->cqe, sizes[i]);
		collect(a, first, unpolled);
		expect_empty(cq);
		for (int done = 0; done <= sizes[i]; done += 13)
			collect(a, complete(a, 13), 13);
	}
}

TEST(cq_resize_loses_nothing_while_completions_arrive)
{
	struct end *a = pair_sending_to(cq_new(127));

	for (int round = 0; round < 10; round++) {
		uint64_t first = complete(a, 60);

		step("round %d", round);
		CHECK_EQ(ibv_resize_cq(a->send_cq, round % 2 ? 127 : 511), 0);
		collect(a, first, 60);
		expect_empty(a->send_cq);
	}
}

TEST(cq_resize_below_the_unpolled_entries_is_refused)
{
	struct end *a = pair_sending_to(cq_new(31));
	uint64_t first = complete(a, 20);

	await_idle(a);
	CHECK_EQ(ibv_resize_cq(a->send_cq, 15), EINVAL);
	collect(a, first, 20);
}

TEST(cq_resize_keeps_events_working)
{
	struct end *a = pair_sending_to(cq_with_events(channel_new(), 15, 0));

	CHECK_EQ(ibv_resize_cq(a->send_cq, 63), 0);
	CHECK_EQ(ibv_req_notify_cq(a->send_cq, 0), 0);
	expect_no_cq_event(a->send_cq->channel);
	send_message(a, 1);
	expect_cq_event(a->send_cq);
}

TEST(cq_overrun_fails_the_cq_and_its_qp_and_nothing_else)
{
	struct end *a = pair_sending_to(cq_new(3));

	complete(a, 20);
	expect_event(IBV_EVENT_CQ_ERR, a->send_cq);
	expect_event(IBV_EVENT_QP_FATAL, a->qp);
	await_state(a, IBV_QPS_ERR);
	tolerate_events();
	send_message(pair_connected(SHAPE()), 100);
}

static struct ibv_cq_ex *extended_cq_new(uint64_t fields)
{
	struct ibv_cq_init_attr_ex init = { .cqe = 15, .wc_flags = fields };
	struct ibv_cq_ex *cq = ibv_create_cq_ex(dev.context, &init);

	keep(CQ, cq ? ibv_cq_ex_to_cq(cq) : NULL);
	return cq;
}

static void start_poll(struct ibv_cq_ex *cq, uint64_t id)
{
	struct ibv_poll_cq_attr attr = { };
	uint64_t deadline = wait_begin();
	int error;

	while ((error = ibv_start_poll(cq, &attr)) == ENOENT)
		wait_more(deadline, "a completion");
	CHECK_EQ(error, 0);
	CHECK_EQ(cq->status, IBV_WC_SUCCESS);
	CHECK_EQ(cq->wr_id, id);
}

TEST(cq_extended_gives_the_standard_fields)
{
	struct ibv_cq_ex *cq = extended_cq_new(IBV_WC_STANDARD_FLAGS);
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD, .recv_cq = ibv_cq_ex_to_cq(cq)));
	uint64_t id = post_receive(a->peer, KIB, 100);

	post_and_wait(a, request(a, IBV_WR_SEND, KIB, 100));
	start_poll(cq, id);
	CHECK_EQ(ibv_wc_read_opcode(cq), IBV_WC_RECV);
	CHECK_EQ(ibv_wc_read_byte_len(cq), GRH_BYTES + 100);
	CHECK_EQ(ibv_wc_read_qp_num(cq), a->peer->qp->qp_num);
	CHECK_EQ(ibv_wc_read_src_qp(cq), a->qp->qp_num);
	CHECK(on_ethernet() || ibv_wc_read_slid(cq) == port_attr(dev.port)->lid);
	ibv_end_poll(cq);
	accept_bytes(a->peer->buffer, KIB - GRH_BYTES, GRH_BYTES);
	expect_copy(a->peer->buffer, a->buffer, KIB, 100);
}

static uint64_t read_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	CHECK_EQ(ibv_query_rt_values_ex(dev.context, &values), 0);
	return values.raw_clock.tv_nsec;
}

TEST(cq_timestamp_lies_between_two_readings_of_the_clock)
{
	uint64_t mask = require_clock();
	struct ibv_cq_ex *cq = extended_cq_new(IBV_WC_EX_WITH_COMPLETION_TIMESTAMP);
	struct end *a = pair_of(end_new(SHAPE(.send_cq = ibv_cq_ex_to_cq(cq))),
				end_new(SHAPE(.recv_cq = ibv_cq_ex_to_cq(cq))));

	connect_pair(a);
	for (int i = 0; i < 20; i++) {
		struct ibv_send_wr *wr = request(a, IBV_WR_RDMA_WRITE, 0, 0);
		uint64_t before = read_clock(), id = wr->wr_id, stamp;

		/* Odd rounds stamp a receive. */
		if (i % 2) {
			id = post_receive(a->peer, 0, 0);
			wr->opcode = IBV_WR_SEND;
			wr->send_flags = 0;
		}
		post(a, wr);
		start_poll(cq, id);
		stamp = ibv_wc_read_completion_ts(cq);
		ibv_end_poll(cq);
		/* The card carries into the high part late; mlx4_en allows for that too. */
		if (!(uint16_t)stamp)
			continue;
		CHECK(((stamp - before) & mask) <= ((read_clock() - before) & mask));
		CHECK(stamp != (before & mask));
	}
}

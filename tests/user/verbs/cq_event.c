// SPDX-License-Identifier: GPL-2.0
/* Completion events: arming, solicitation, vectors and moderation. */
#include "lib/fixture.h"

#define ENTRIES	64

/* Receives at the returned end's peer complete on a CQ with a channel. */
static struct end *pair_with_events(enum ibv_qp_type type, int vector)
{
	struct ibv_cq *cq = cq_with_events(channel_new(), ENTRIES, vector);
	struct end *a = pair_of(end_new(SHAPE(.type = type)),
				end_new(SHAPE(.type = type, .recv_cq = cq)));

	connect_pair(a);
	return a;
}

static void arm(struct ibv_cq *cq, bool solicited_only)
{
	CHECK_EQ(ibv_req_notify_cq(cq, solicited_only), 0);
	/* The doorbell is a posted write: let it arrive before the completion does. */
	settle();
}

TEST(cq_event_comes_once_for_each_arming)
{
	struct end *a = pair_with_events(IBV_QPT_RC, 0);
	struct ibv_cq *cq = a->peer->recv_cq;

	send_message(a, 1);
	expect_no_cq_event(cq->channel);
	/* More rounds than the doorbell's sequence number of two bits counts. */
	for (int round = 0; round < 10; round++) {
		step("round %d", round);
		arm(cq, false);
		expect_no_cq_event(cq->channel);
		send_message(a, 1);
		expect_cq_event(cq);
		send_message(a, 1);
		expect_no_cq_event(cq->channel);
	}
}

/* The kernel relies on this of mlx4: its arming never reports missed events. */
TEST(cq_event_comes_for_an_entry_that_was_unpolled_at_arming)
{
	struct end *a = pair_with_events(IBV_QPT_RC, 0);
	uint64_t id = post_receive(a->peer, 0, 1);

	post_and_wait(a, request(a, IBV_WR_SEND, 0, 1));
	arm(a->peer->recv_cq, false);
	expect_cq_event(a->peer->recv_cq);
	expect_received(a->peer, id, 0, 1);
}

TEST(cq_event_names_its_cq_on_a_shared_channel)
{
	struct ibv_comp_channel *channel = channel_new();
	struct end *a = pair_connected(SHAPE(.send_cq = cq_with_events(channel, ENTRIES, 0),
					     .recv_cq = cq_with_events(channel, ENTRIES, 0)));

	arm(a->send_cq, false);
	send_message(a, 1);
	expect_cq_event(a->send_cq);
	arm(a->recv_cq, false);
	send_message(a, 1);
	expect_cq_event(a->recv_cq);
	expect_no_cq_event(channel);
}

static void wait_for_a_solicited_send(enum ibv_qp_type type, size_t len)
{
	struct end *a = pair_with_events(type, 0);
	struct ibv_cq *cq = a->peer->recv_cq;

	arm(cq, true);
	send_message(a, len);
	expect_no_cq_event(cq->channel);
	send_with(a, len, IBV_SEND_SOLICITED);
	expect_cq_event(cq);
}

TEST(cq_event_for_solicited_only_ignores_other_rc_sends)
{
	wait_for_a_solicited_send(IBV_QPT_RC, 3 * KIB);
}

TEST(cq_event_for_solicited_only_ignores_other_datagrams)
{
	wait_for_a_solicited_send(IBV_QPT_UD, 100);
}

TEST(cq_event_for_solicited_only_comes_for_an_error)
{
	struct end *b = pair_with_events(IBV_QPT_RC, 0)->peer;
	uint64_t id = post_receive(b, 0, 1);

	arm(b->recv_cq, true);
	move_to(b, IBV_QPS_ERR);
	expect_cq_event(b->recv_cq);
	expect_completion(b->recv_cq, id, IBV_WC_WR_FLUSH_ERR);
}

TEST(cq_event_for_any_entry_overrides_solicited_only)
{
	struct end *a = pair_with_events(IBV_QPT_RC, 0);

	arm(a->peer->recv_cq, true);
	arm(a->peer->recv_cq, false);
	send_message(a, 1);
	expect_cq_event(a->peer->recv_cq);
}

TEST(cq_event_comes_on_every_vector)
{
	int vectors = dev.context->num_comp_vectors;

	CHECK(vectors >= 1);
	for (int vector = 0; vector < vectors; vector++) {
		struct end *a = pair_with_events(IBV_QPT_RC, vector);

		step("vector %d", vector);
		arm(a->peer->recv_cq, false);
		send_message(a, 1);
		expect_cq_event(a->peer->recv_cq);
	}
	CHECK(!ibv_create_cq(dev.context, 1, NULL, NULL, vectors));
}

static void moderate(struct ibv_cq *cq, uint16_t count, uint16_t period_us)
{
	struct ibv_modify_cq_attr attr = {
		.attr_mask = IBV_CQ_ATTR_MODERATE,
		.moderate = { .cq_count = count, .cq_period = period_us },
	};

	CHECK_EQ(ibv_modify_cq(cq, &attr), 0);
}

/* That moderation delays an event is a matter of time, and is not asserted. */
TEST(cq_event_is_not_lost_under_moderation)
{
	static const struct {
		uint16_t count, period_us;
		int messages;
	} cases[] = {
		{ 4, UINT16_MAX, 4 },	/* the count ends the wait */
		{ UINT16_MAX, 500, 1 },	/* the period does */
		{ 0, 0, 1 },		/* off again */
	};
	struct end *a = pair_with_events(IBV_QPT_RC, 0);
	struct ibv_cq *cq = a->peer->recv_cq;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		step("count %d, period %d", cases[i].count, cases[i].period_us);
		moderate(cq, cases[i].count, cases[i].period_us);
		arm(cq, false);
		for (int sent = 0; sent < cases[i].messages; sent++)
			send_message(a, 1);
		expect_cq_event(cq);
		expect_no_cq_event(cq->channel);
	}
}

// SPDX-License-Identifier: GPL-2.0
/* Completion queues: events, resizing, and the entries of QPs that go away. */
#include "fixture.h"
#include "probed.h"

#define ENTRIES		15
#define MOST_ENTRIES	31

static struct link *link_into(struct ib_cq *cq)
{
	struct qp_options sender = { .type = IB_QPT_RC };
	struct qp_options receiver = { .type = IB_QPT_RC, .recv_cq = cq, .depth = MOST_ENTRIES };

	return link_between(&sender, &receiver);
}

/* On RC the receiver's entry is written by the time that the send completes. */
static void add_entries(struct link *link, u32 first, u32 count)
{
	for (u32 id = first; id < first + count; id++) {
		post_receive(link->receiver, id, TARGET, id + 1);
		send_bytes(link, SOURCE, id + 1);
	}
}

static void take_entries(struct ib_cq *cq, u32 first, u32 count)
{
	for (u32 id = first; id < first + count; id++)
		CHECK_EQ(expect(cq, id, IB_WC_RECV).byte_len, id + 1);
}

/* Brings the next entry close to the end of the ring, in its second lap. */
static u32 approach_the_end(struct link *link, struct ib_cq *cq)
{
	u32 count = 2 * cq->cqe - 1;

	for (u32 id = 0; id < count; id++) {
		add_entries(link, id, 1);
		take_entries(cq, id, 1);
	}
	return count;
}

static int events_of(struct ib_cq *cq)
{
	struct events *events = cq->cq_context;

	return atomic_read(&events->completions);
}

/* Newer kernels let only programs resize a CQ. */
#ifndef HAVE_RESIZE_USER_CQ
static void resize_keeps_wrapped_entries(int entries)
{
	const u32 unpolled = 6;
	struct ib_cq *cq = cq_new(ENTRIES, 0);
	struct link *link = link_into(cq);
	u32 id = approach_the_end(link, cq);

	add_entries(link, id, unpolled);
	CHECK_OK(ib_resize_cq(cq, entries));
	CHECK_EQ(cq->cqe, entries);
	add_entries(link, id + unpolled, entries - unpolled);
	take_entries(cq, id, entries);
	expect_empty(cq);

	add_entries(link, 0, unpolled);
	take_entries(cq, 0, unpolled);
	expect_empty(cq);
}

static void resize_below_the_unpolled_entries_is_refused(int unused)
{
	struct ib_cq *cq = cq_new(ENTRIES, 0);

	add_entries(link_into(cq), 0, DEPTH);
	CHECK_EQ(ib_resize_cq(cq, DEPTH - 1), -EINVAL);
	CHECK_EQ(cq->cqe, ENTRIES);
	take_entries(cq, 0, DEPTH);
}
#endif

static void poll_returns_a_batch_in_order(int unused)
{
	struct ib_wc *wcs = test_alloc(DEPTH * sizeof(*wcs));
	struct ib_cq *cq = cq_new(ENTRIES, 0);
	struct link *links[] = { link_into(cq), NULL };

	links[1] = link_into(cq);
	for (u32 id = 0; id < DEPTH; id++)
		add_entries(links[id % 2], id, 1);
	CHECK_EQ(ib_poll_cq(cq, 3, wcs), 3);
	CHECK_EQ(ib_poll_cq(cq, DEPTH, wcs + 3), DEPTH - 3);
	for (u32 id = 0; id < DEPTH; id++) {
		CHECK_EQ(wcs[id].wr_id, id);
		CHECK(wcs[id].qp == links[id % 2]->receiver);
	}
}

static void entry_that_came_before_arming_is_not_missed(int unused)
{
	const enum ib_cq_notify_flags flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct ib_cq *cq = cq_new(ENTRIES, 0);
	int missed;

	add_entries(link_into(cq), 0, 1);
	missed = ib_req_notify_cq(cq, flags);
	CHECK(missed >= 0);
	AWAIT(missed || events_of(cq));
	take_entries(cq, 0, 1);
	CHECK_EQ(ib_req_notify_cq(cq, flags), 0);
}

static void every_vector_delivers(int unused)
{
	CHECK(fixture.device->num_comp_vectors > 0);
	for (int vector = 0; vector < fixture.device->num_comp_vectors; vector++) {
		struct ib_cq *cq = cq_new(ENTRIES, vector);
		struct link *link = link_into(cq);

		/* The card counts armings in two bits. */
		for (int round = 1; round <= 5; round++) {
			CHECK_OK(ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
			add_entries(link, round, 1);
			AWAIT(events_of(cq) == round);
			take_entries(cq, round, 1);
		}
	}
}

static void only_a_solicited_send_wakes_a_cq_armed_for_it(int unused)
{
	struct ib_cq *cq = cq_new(ENTRIES, 0);
	struct link *link = link_into(cq);
	struct request request;

	/* An event of @cq would pass through the EQ before that of the sender's CQ. */
	CHECK_OK(ib_req_notify_cq(cq, IB_CQ_SOLICITED));
	CHECK_OK(ib_req_notify_cq(link->sender->send_cq, IB_CQ_NEXT_COMP));
	post_receive(link->receiver, 1, 0, 0);
	request_init(&request, link, IB_WR_SEND, 0, 0);
	post(link->sender, &request);
	AWAIT(events_of(link->sender->send_cq));
	CHECK_EQ(events_of(cq), 0);

	post_receive(link->receiver, 2, 0, 0);
	request.wr.send_flags = IB_SEND_SOLICITED;
	post(link->sender, &request);
	AWAIT(events_of(cq));
}

static void moderated_cq_still_delivers(int unused)
{
	struct ib_cq *cq = cq_new(ENTRIES, 0);

	CHECK_OK(rdma_set_cq_moderation(cq, DEPTH, 300));
	CHECK_OK(ib_req_notify_cq(cq, IB_CQ_NEXT_COMP));
	add_entries(link_into(cq), 0, 1);
	AWAIT(events_of(cq));
}

static void cq_loses_only_the_entries_of_a_qp(int destroyed)
{
	struct ib_cq *cq = cq_new(ENTRIES, 0);
	struct link *leaving = link_into(cq);
	struct link *staying = link_into(cq);

	approach_the_end(staying, cq);
	for (u32 id = 0; id < 4; id++) {
		add_entries(staying, id, 1);
		add_entries(leaving, 100 + id, 1 + id % 2);
	}
	if (destroyed)
		release(leaving->receiver);
	else
		qp_move(leaving->receiver, IB_QPS_RESET);

	/* These overrun the CQ unless the card was told of the room. */
	add_entries(staying, 4, ENTRIES - 4);
	take_entries(cq, 0, ENTRIES);
	expect_empty(cq);
	CHECK(!has_seen(cq->cq_context, IB_EVENT_CQ_ERR));
}

static void overrun_is_reported(int unused)
{
	struct ib_cq *cq = cq_new(1, 0);
	struct link *link = link_into(cq);

	for (u32 id = 0; id < DEPTH; id++)
		post_receive(link->receiver, id, 0, 0);
	qp_move(link->receiver, IB_QPS_ERR);
	AWAIT(has_seen(cq->cq_context, IB_EVENT_CQ_ERR));
}

const struct test_case cq_tests[] = {
#ifndef HAVE_RESIZE_USER_CQ
	VARIANT(resize_keeps_wrapped_entries, "growing", MOST_ENTRIES),
	VARIANT(resize_keeps_wrapped_entries, "shrinking", 7),
	TEST(resize_below_the_unpolled_entries_is_refused),
#endif
	TEST(poll_returns_a_batch_in_order),
	TEST(entry_that_came_before_arming_is_not_missed),
	TEST(every_vector_delivers),
	TEST(only_a_solicited_send_wakes_a_cq_armed_for_it),
	TEST(moderated_cq_still_delivers),
	VARIANT(cq_loses_only_the_entries_of_a_qp, "that_is_reset", false),
	VARIANT(cq_loses_only_the_entries_of_a_qp, "that_is_destroyed", true),
	TEST(overrun_is_reported),
	{}
};

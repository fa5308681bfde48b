// SPDX-License-Identifier: GPL-2.0
/*
 * The card dies under the kernel's traffic. The device cannot leave while a
 * test runs, so the test has all the time that it needs with a dead card.
 */
#include "fixture.h"

#define MESSAGE		100
#define PENDING		3
/* mlx4_core gives a command 60 s. */
#define DEATH_TIMEOUT	(300 * HZ)
#define PACE_MS		10

/* A connection whose sends wait for ever, since the peer has no receives. */
struct stuck {
	struct link *link;
	struct tally *tally;
};

struct scene {
	struct ib_event_handler handler;
	bool is_fatal;

	/* Messages are numbered, and one is on its way at a time. */
	struct link *busy;
	u64 posted, sent, received;

	struct stuck softirq, workqueue;
	/* What only the strict test has */
	struct stuck direct, shared;
	struct link *finished, *datagrams;
};

static void note_fatal(struct ib_event_handler *handler, struct ib_event *event)
{
	if (event->event == IB_EVENT_DEVICE_FATAL)
		WRITE_ONCE(container_of(handler, struct scene, handler)->is_fatal, true);
}

static int stop_listening(void *handler)
{
	ib_unregister_event_handler(handler);
	return 0;
}

static struct stuck stuck_new(enum ib_poll_context context, struct ib_srq *srq)
{
	struct qp_options own = { .type = IB_QPT_RC }, peer = own;
	struct stuck stuck = { .tally = tally_new() };
	struct ib_recv_wr receive = { .wr_cqe = &stuck.tally->cqe };
	struct request send;

	own.send_cq = polled_cq_new(context);
	own.recv_cq = polled_cq_new(context);
	own.srq = srq;
	stuck.link = link_between(&own, &peer);

	request_init(&send, stuck.link, IB_WR_SEND, SOURCE, MESSAGE);
	send.wr.wr_cqe = &stuck.tally->cqe;
	for (u32 i = 0; i < PENDING; i++) {
		send.wr.send_flags ^= IB_SEND_SIGNALED;
		post(stuck.link->sender, &send);
		if (!srq)
			CHECK_OK(ib_post_recv(stuck.link->sender, &receive, NULL));
	}
	return stuck;
}

static struct scene *scene_new(void)
{
	struct scene *scene = test_alloc(sizeof(*scene));

	INIT_IB_EVENT_HANDLER(&scene->handler, fixture.device, note_fatal);
	ib_register_event_handler(&scene->handler);
	defer(stop_listening, &scene->handler);

	scene->busy = link_new(IB_QPT_RC);
	scene->softirq = stuck_new(IB_POLL_SOFTIRQ, NULL);
	scene->workqueue = stuck_new(IB_POLL_WORKQUEUE, NULL);
	mr_new(1);
	return scene;
}

/* Tells whether all @posted requests have completed. Each must do so once, and in order. */
static bool collect(struct ib_cq *cq, u64 *completed, u64 posted)
{
	struct ib_wc wc;

	while (ib_poll_cq(cq, 1, &wc) == 1) {
		CHECK_EQ(wc.wr_id, (*completed)++);
		CHECK(wc.status == IB_WC_SUCCESS || wc.status == IB_WC_WR_FLUSH_ERR);
	}
	CHECK(*completed <= posted);
	return *completed == posted;
}

static bool is_idle(struct scene *scene)
{
	return collect(scene->busy->sender->send_cq, &scene->sent, scene->posted) &&
	       collect(scene->busy->receiver->recv_cq, &scene->received, scene->posted);
}

/* A dead card's driver may refuse a request, or flush it. */
static void send_next(struct scene *scene)
{
	struct ib_recv_wr receive = { .wr_id = scene->posted };
	const struct ib_send_wr *bad_send;
	const struct ib_recv_wr *bad_receive;
	struct request send;

	request_init(&send, scene->busy, IB_WR_SEND, SOURCE, 0);
	send.wr.wr_id = scene->posted;
	if (ib_post_recv(scene->busy->receiver, &receive, &bad_receive))
		return;
	scene->posted++;
	if (ib_post_send(scene->busy->sender, &send.wr, &bad_send))
		scene->sent++;
}

static void work_until_the_card_dies(struct scene *scene)
{
	unsigned long deadline = jiffies + DEATH_TIMEOUT;

	while (!READ_ONCE(scene->is_fatal)) {
		CHECK(time_before(jiffies, deadline));
		if (is_idle(scene))
			send_next(scene);
		if (scene->received)
			WRITE_ONCE(awaits_fault, true);
		msleep(PACE_MS);
	}
	CHECK(awaits_fault);
	AWAIT(is_idle(scene));
}

static void outlive_the_card(struct scene *scene)
{
	struct ib_cq_init_attr attr = { .cqe = 1 };

	work_until_the_card_dies(scene);
	/* Nothing but the driver's call of the handlers makes the core poll these CQs. */
	AWAIT(atomic_read(&scene->softirq.tally->flushed) == 2 * PENDING);
	AWAIT(atomic_read(&scene->workqueue.tally->flushed) == 2 * PENDING);
	CHECK_EQ(PTR_ERR_OR_ZERO(ib_create_cq(fixture.device, NULL, NULL, NULL, &attr)), -EIO);
}

static void dead_card_flushes_all_requests(int unused)
{
	outlive_the_card(scene_new());
}

static void check_late_requests_are_flushed(struct link *link)
{
	struct events *events = link->sender->send_cq->cq_context;
	struct request send;

	CHECK_EQ(atomic_read(&events->completions), 0);
	CHECK_OK(ib_req_notify_cq(link->sender->send_cq, IB_CQ_NEXT_COMP));
	request_init(&send, link, IB_WR_SEND, SOURCE, MESSAGE);
	post(link->sender, &send);
	AWAIT(atomic_read(&events->completions) == 1);
	expect_status(link->sender->send_cq, send.wr.wr_id, IB_WC_WR_FLUSH_ERR);

	post_receive(link->receiver, 1, TARGET, MESSAGE);
	expect_status(link->receiver->recv_cq, 1, IB_WC_WR_FLUSH_ERR);
}

static void check_drain(const struct stuck *stuck, int requests)
{
	ib_drain_qp(stuck->link->sender);
	CHECK_EQ(atomic_read(&stuck->tally->flushed), requests);
}

static void strict_dead_card_behaves_as_its_qps_do_in_error(int unused)
{
	struct ib_srq_attr srq = { .max_wr = DEPTH, .max_sge = 1 };
	struct scene *scene = scene_new();

	scene->direct = stuck_new(IB_POLL_DIRECT, NULL);
	scene->shared = stuck_new(IB_POLL_SOFTIRQ, srq_new(&srq));
	scene->datagrams = link_new(IB_QPT_UD);
	scene->finished = link_new(IB_QPT_RC);
	post_receive(scene->finished->receiver, 1, TARGET, MESSAGE);
	post_receive(scene->finished->receiver, 2, TARGET, MESSAGE);
	send_bytes(scene->finished, SOURCE, MESSAGE);
	outlive_the_card(scene);

	expect(scene->finished->receiver->recv_cq, 1, IB_WC_RECV);
	expect_status(scene->finished->receiver->recv_cq, 2, IB_WC_WR_FLUSH_ERR);
	check_late_requests_are_flushed(scene->datagrams);

	check_drain(&scene->softirq, 2 * PENDING);
	check_drain(&scene->workqueue, 2 * PENDING);
	check_drain(&scene->direct, 2 * PENDING);
	AWAIT(has_seen(scene->shared.link->sender->qp_context, IB_EVENT_QP_LAST_WQE_REACHED));
	check_drain(&scene->shared, PENDING);
}

const struct test_case fatal_tests[] = {
	TEST(dead_card_flushes_all_requests),
	TEST(strict_dead_card_behaves_as_its_qps_do_in_error),
	{}
};

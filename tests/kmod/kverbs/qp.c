// SPDX-License-Identifier: GPL-2.0
/* The states of a kernel QP: errors, draining, reuse after a reset, and queries. */
#include "fixture.h"

#define MESSAGE		100
#define PENDING		3
#define UNKNOWN_KEY	0x00dead00

static void check_traffic(struct link *link, u32 offset)
{
	post_receive(link->receiver, offset, TARGET, link->lead + MESSAGE);
	send_bytes(link, SOURCE + offset, MESSAGE);
	expect(link->receiver->recv_cq, offset, IB_WC_RECV);
	CHECK(is_copy(TARGET + link->lead, SOURCE + offset, MESSAGE));
}

static void reset_qp_starts_afresh(int type)
{
	struct qp_options options = { .type = type, .sges = MOST_SGES };
	struct link *link = link_between(&options, &options);
	struct request request;

	/* Leave entries in both CQs, long WQEs in the ring, and a receive unused. */
	request_init(&request, link, IB_WR_SEND, SOURCE, 1);
	for (; request.wr.num_sge < MOST_SGES; request.wr.num_sge++)
		request.sges[request.wr.num_sge] = request.sges[0];
	for (u32 i = 0; i <= PENDING; i++)
		post_receive(link->receiver, i, TARGET, MESSAGE);
	for (u32 i = 0; i < PENDING; i++)
		post(link->sender, &request);
	for (u32 i = 0; i < PENDING; i++)
		expect(link->receiver->recv_cq, i, IB_WC_RECV);

	qp_move(link->sender, IB_QPS_RESET);
	qp_move(link->receiver, IB_QPS_RESET);
	expect_empty(link->sender->send_cq);
	qp_connect(link->sender, link->receiver);
	qp_connect(link->receiver, link->sender);
	for (u32 i = 0; i <= PENDING; i++)
		check_traffic(link, MESSAGE + i);
	expect_empty(link->sender->send_cq);
}

static void send_with_unknown_key(struct link *link)
{
	struct request bad, next;

	request_init(&bad, link, IB_WR_SEND, SOURCE, MESSAGE);
	request_init(&next, link, IB_WR_SEND, SOURCE, MESSAGE);
	bad.sges[0].lkey = UNKNOWN_KEY;
	bad.wr.send_flags = 0;
	bad.wr.next = &next.wr;
	post(link->sender, &bad);
	CHECK(expect_status(link->sender->send_cq, bad.wr.wr_id, IB_WC_LOC_PROT_ERR).qp ==
	      link->sender);
	expect_status(link->sender->send_cq, next.wr.wr_id, IB_WC_WR_FLUSH_ERR);
}

static void send_error_flushes_both_queues_of_rc(int unused)
{
	struct link *link = link_new(IB_QPT_RC);

	post_receive(link->sender, 1, TARGET, MESSAGE);
	send_with_unknown_key(link);
	expect_status(link->sender->recv_cq, 1, IB_WC_WR_FLUSH_ERR);
	CHECK_EQ(qp_state(link->sender), IB_QPS_ERR);
}

static void qp_recovers_from_a_send_error(int type)
{
	struct link *link = link_new(type);
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTS,
		.cur_qp_state = IB_QPS_SQE,
		.qkey = ~QKEY,
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE,
	};

	send_with_unknown_key(link);
	CHECK_EQ(qp_state(link->sender), IB_QPS_SQE);
	CHECK_OK(ib_modify_qp(link->sender, &attr, IB_QP_STATE | IB_QP_CUR_STATE |
			      (type == IB_QPT_UD ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS)));
	check_traffic(link, 0);
}

static void drain_returns_after_all_work_is_flushed(int context)
{
	struct qp_options drained = { .type = IB_QPT_RC }, peer = drained;
	struct tally *tally = tally_new();
	struct ib_recv_wr receive = { .wr_cqe = &tally->cqe };
	struct request send;
	struct link *link;

	drained.send_cq = polled_cq_new(context);
	drained.recv_cq = polled_cq_new(context);
	link = link_between(&drained, &peer);

	/* The peer has no receives, so the sends stay pending. */
	request_init(&send, link, IB_WR_SEND, SOURCE, MESSAGE);
	send.wr.wr_cqe = &tally->cqe;
	for (u32 i = 0; i < PENDING; i++)
		post(link->sender, &send);
	ib_drain_sq(link->sender);
	CHECK_EQ(atomic_read(&tally->flushed), PENDING);

	for (u32 i = 0; i < PENDING; i++)
		CHECK_OK(ib_post_recv(link->sender, &receive, NULL));
	ib_drain_rq(link->sender);
	CHECK_EQ(atomic_read(&tally->flushed), 2 * PENDING);
}

static void drained_send_queue_holds_work_until_resumed(int unused)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_SQD, .en_sqd_async_notify = true };
	struct link *link = link_new(IB_QPT_RC);
	struct request request;

	CHECK_OK(ib_modify_qp(link->sender, &attr, IB_QP_STATE | IB_QP_EN_SQD_ASYNC_NOTIFY));
	AWAIT(has_seen(link->sender->qp_context, IB_EVENT_SQ_DRAINED));
	post_receive(link->receiver, 1, TARGET, MESSAGE);
	request_init(&request, link, IB_WR_SEND, SOURCE, MESSAGE);
	post(link->sender, &request);
	CHECK_EQ(qp_state(link->sender), IB_QPS_SQD);
	CHECK(is_blank(TARGET, MESSAGE));

	qp_move(link->sender, IB_QPS_RTS);
	expect(link->receiver->recv_cq, 1, IB_WC_RECV);
	CHECK(is_copy(TARGET, SOURCE, MESSAGE));
}

/* ib_uverbs lets no program do this on UC. */
static void drained_qp_takes_a_new_path(int type)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_SQD, .ah_attr = own_address(true) };
	struct link *link = link_new(type);
	struct ib_wc wc;

	attr.ah_attr.sl++;
	qp_move(link->sender, IB_QPS_SQD);
	CHECK_OK(ib_modify_qp(link->sender, &attr, IB_QP_STATE | IB_QP_AV));
	qp_move(link->sender, IB_QPS_RTS);
	post_receive(link->receiver, 1, 0, 0);
	send_bytes(link, 0, 0);
	wc = expect(link->receiver->recv_cq, 1, IB_WC_RECV);
	check_sender(&wc, attr.ah_attr.sl);
}

static void query_returns_a_connection(int unused)
{
	struct link *link = link_new(IB_QPT_RC);
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	CHECK_OK(ib_query_qp(link->sender, &attr, ~0, &init));
	CHECK_EQ(attr.qp_state, IB_QPS_RTS);
	CHECK_EQ(attr.port_num, PORT);
	CHECK_EQ(attr.path_mtu, IB_MTU_1024);
	CHECK_EQ(attr.dest_qp_num, link->receiver->qp_num);
	CHECK_EQ(attr.sq_psn, FIRST_PSN);
	CHECK_EQ(attr.rq_psn, FIRST_PSN);
	CHECK_EQ(attr.qp_access_flags, ALL_ACCESS & ~IB_ACCESS_LOCAL_WRITE);
	CHECK_EQ(attr.min_rnr_timer, IB_RNR_TIMER_001_28);
	CHECK_EQ(rdma_ah_get_dlid(&attr.ah_attr), fixture.lid);
	CHECK_EQ(rdma_ah_get_sl(&attr.ah_attr), own_address(false).sl);
	CHECK_EQ(attr.cap.max_recv_wr, link->sender_cap.max_recv_wr);
	CHECK(attr.cap.max_send_wr >= link->sender_cap.max_send_wr);
	CHECK_EQ(init.sq_sig_type, IB_SIGNAL_REQ_WR);
}

static void query_returns_the_flags_of_creation(int unused)
{
	struct qp_options options = {
		.type = IB_QPT_UD,
		.signal_all = true,
		.create_flags = IB_QP_CREATE_IPOIB_UD_LSO | IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK,
	};
	struct link *link = link_between(&options, &options);
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	CHECK_OK(ib_query_qp(link->sender, &attr, ~0, &init));
	CHECK_EQ(attr.qkey, QKEY);
	CHECK_EQ(init.create_flags, options.create_flags);
	CHECK_EQ(init.sq_sig_type, IB_SIGNAL_ALL_WR);
}

static void strict_query_returns_the_capacities_of_creation(int unused)
{
	struct link *link = link_new(IB_QPT_RC);
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	CHECK_OK(ib_query_qp(link->sender, &attr, IB_QP_CAP, &init));
	CHECK_EQ(attr.cap.max_send_wr, link->sender_cap.max_send_wr);
	CHECK_EQ(attr.cap.max_send_sge, link->sender_cap.max_send_sge);
}

static int destroy_unused_qp(void *qp)
{
	return ib_destroy_qp(qp);
}

static void qp_of_a_type_for_programs_can_be_created(int type)
{
	struct ib_qp_init_attr init = {
		.qp_type = type,
		.send_cq = cq_new(DEPTH, 0),
		/* With one SGE, mlx4_ib would give the card a stride that is too short. */
		.cap = { .max_send_wr = DEPTH, .max_send_sge = 2 },
	};
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = PORT };
	int mask = IB_QP_STATE | IB_QP_PORT;
	struct ib_qp *qp;

	if (type == IB_QPT_RAW_PACKET)
		init.recv_cq = init.send_cq;
	else
		mask |= IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS;
	qp = defer(destroy_unused_qp, CHECK_PTR(ib_create_qp(fixture.pd, &init)));
	CHECK(init.cap.max_send_wr >= DEPTH);
	CHECK_EQ(ib_modify_qp(qp, &attr, mask),
		 type == IB_QPT_RAW_PACKET && !fixture.ethernet ? -EINVAL : 0);
}

const struct test_case qp_tests[] = {
	VARIANT(reset_qp_starts_afresh, "rc", IB_QPT_RC),
	VARIANT(reset_qp_starts_afresh, "ud", IB_QPT_UD),
	TEST(send_error_flushes_both_queues_of_rc),
	VARIANT(qp_recovers_from_a_send_error, "uc", IB_QPT_UC),
	VARIANT(qp_recovers_from_a_send_error, "ud", IB_QPT_UD),
	VARIANT(drain_returns_after_all_work_is_flushed, "direct", IB_POLL_DIRECT),
	VARIANT(drain_returns_after_all_work_is_flushed, "softirq", IB_POLL_SOFTIRQ),
	VARIANT(drain_returns_after_all_work_is_flushed, "workqueue", IB_POLL_WORKQUEUE),
	TEST(drained_send_queue_holds_work_until_resumed),
	VARIANT(drained_qp_takes_a_new_path, "uc", IB_QPT_UC),
	TEST(query_returns_a_connection),
	TEST(query_returns_the_flags_of_creation),
	VARIANT(qp_of_a_type_for_programs_can_be_created, "raw_packet", IB_QPT_RAW_PACKET),
	VARIANT(qp_of_a_type_for_programs_can_be_created, "xrc_initiator", IB_QPT_XRC_INI),
	TEST(strict_query_returns_the_capacities_of_creation),
	{}
};

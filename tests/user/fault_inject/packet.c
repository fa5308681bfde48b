// SPDX-License-Identifier: GPL-2.0
/* Work queues, RSS and flow rules. */
#include "lib/packet.h"
#include "sweep.h"

static struct rss_fixture *rss;
static struct inbox *inbox;
static struct rule *rule;
static struct ibv_cq *cq;
static struct ibv_qp *qp;

static void *create_wq(void)
{
	struct ibv_wq_init_attr init = {
		.wq_type = IBV_WQT_RQ, .max_wr = 1, .max_sge = 1, .pd = dev.pd, .cq = cq,
	};

	return ibv_create_wq(dev.context, &init);
}

SWEEP(in_create_wq, ETHERNET)
{
	leave_mapped_qp_numbers(fault);
	cq = cq_new(1);
	sweep_creation(fault, WQ, create_wq, NULL);
}

static void *create_table(void)
{
	return try_table(rss->wqs, LOG_QUEUES);
}

SWEEP_WITHOUT_COMMANDS(in_create_indirection_table, ETHERNET)
{
	rss = rss_fixture_new(0);
	sweep_creation(fault, TABLE, create_table, NULL);
}

static void *create_rss_qp(void)
{
	struct ibv_qp_init_attr_ex init = rss_request(rss, HASH_IPV4);

	return ibv_create_qp_ex(dev.context, &init);
}

/* Its number lies beside those of the WQs, where the card has memory already. */
SWEEP_WITHOUT_COMMANDS(in_create_rss_qp, ETHERNET)
{
	rss = rss_fixture_new(0);
	sweep_creation(fault, QP, create_rss_qp, NULL);
}

static int move_rss_qp(enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = { .qp_state = state, .port_num = dev.port };

	return ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask);
}

static int start_rss_qp(void)
{
	return move_rss_qp(IBV_QPS_INIT, IBV_QP_PORT);
}

static void set_all_wqs(enum ibv_wq_state state)
{
	for (int i = 0; i < QUEUES; i++)
		CHECK_EQ(try_wq_state(rss->wqs[i], state), 0);
}

static void make_rss_qp(void)
{
	qp = keep(QP, create_rss_qp());
}

/* The WQs can go to the other port only if the failed try has let go of them. */
static void end_rss_qp(void)
{
	destroy(qp);
	make_rss_qp();
	CHECK_EQ(try_rss_start(qp, dev.other_port), 0);
	destroy(qp);
	set_all_wqs(IBV_WQS_RESET);
	set_all_wqs(IBV_WQS_RDY);
}

static void rss_qp_gets_ready(void)
{
	CHECK_EQ(move_rss_qp(IBV_QPS_RTR, 0), 0);
}

static int stop_wq(void)
{
	return try_wq_state(rss->wqs[0], IBV_WQS_ERR);
}

static void restart_wq(void)
{
	CHECK_EQ(try_wq_state(rss->wqs[0], IBV_WQS_RESET), 0);
	CHECK_EQ(try_wq_state(rss->wqs[0], IBV_WQS_RDY), 0);
}

SWEEP(in_starting_an_rss_qp, ETHERNET)
{
	rss = rss_fixture_new(0);
	sweep(fault, TRIAL(.prepare = make_rss_qp, .attempt = start_rss_qp, .undo = end_rss_qp,
			   .prove = rss_qp_gets_ready));
}

SWEEP(in_modify_wq, ETHERNET)
{
	rss = rss_fixture_new(0);
	rss_qp_new(rss, HASH_IPV4);
	tolerate_events();
	sweep(fault, TRIAL(.attempt = stop_wq, .undo = restart_wq));
}

static void *create_flow(void)
{
	return ibv_create_flow(inbox->end->qp, &rule->attr);
}

static void frame_arrives(void)
{
	expect_frame(inbox, send_frame(FRAME(.to = UNICAST(1))));
}

static void sweep_flow(enum fault fault, struct rule *chosen)
{
	require_flow_rules();
	inbox = inbox_new();
	remote_endpoint();
	rule = chosen;
	sweep_creation(fault, FLOW, create_flow, frame_arrives);
}

SWEEP(in_create_flow, ETHERNET)
{
	sweep_flow(fault, rule_for(UNICAST(1)));
}

/* The card has an entry for each direction. */
SWEEP(in_create_flow_with_two_entries, ETHERNET)
{
	sweep_flow(fault, rule_new(IBV_FLOW_ATTR_SNIFFER));
}

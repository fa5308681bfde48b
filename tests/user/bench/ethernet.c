// SPDX-License-Identifier: GPL-2.0
/* The verbs that only an Ethernet port has. */
#include "measure.h"
#include "lib/packet.h"

static struct rss_fixture *rss;
static struct end *endpoint;

static void *make_wq(void)
{
	struct ibv_wq_init_attr init = {
		.wq_type = IBV_WQT_RQ, .max_wr = 16, .max_sge = 1,
		.pd = dev.pd, .cq = endpoint->recv_cq,
	};

	return ibv_create_wq(dev.context, &init);
}

static void *make_table(void)
{
	return try_table(rss->wqs, LOG_QUEUES);
}

static void *make_rss_qp(void)
{
	struct ibv_qp_init_attr_ex init = rss_request(rss, HASH_IPV4);

	return ibv_create_qp_ex(dev.context, &init);
}

static struct rule *rule;

static void *make_flow(void)
{
	return ibv_create_flow(endpoint->qp, &rule->attr);
}

DEFINE_TEST(ethernet_objects, true, ETHERNET)
{
	require_flow_rules();
	endpoint = raw_endpoint_new(SHAPE());
	rss = rss_fixture_new(0);
	rule = rule_for(UNICAST(1));
	measure_object(KIND("WQ", make_wq, ibv_destroy_wq));
	measure_object(KIND("indirection table", make_table, ibv_destroy_rwq_ind_table));
	measure_object(KIND("RSS QP", make_rss_qp, ibv_destroy_qp));
	measure_object(KIND("flow rule", make_flow, ibv_destroy_flow));
}

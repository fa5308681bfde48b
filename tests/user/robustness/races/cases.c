// SPDX-License-Identifier: GPL-2.0
/* Short lives of objects, each of which ends in an event. */
#include <net/ethernet.h>

#include "race.h"

#define DEPTH		16
#define ROOMY		(4 * DEPTH)
/* More than a CQ of one entry holds */
#define OVERRUN		4
#define HASH_KEY_BYTES	40
#define GROUP_LID	0xfffe

struct ibv_comp_channel *shared_channel;

struct ibv_cq *scene_cq(struct scene *scene, int entries)
{
	int vector = random_below(dev.context->num_comp_vectors);

	return keep(CQ, ibv_create_cq(dev.context, entries, scene, shared_channel, vector));
}

static struct end scene_end(struct scene *scene, enum ibv_qp_type type, struct ibv_cq *cq,
			    struct ibv_srq *srq)
{
	struct ibv_qp_init_attr init = {
		.qp_context = scene,
		.qp_type = type,
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq,
		.cap = { DEPTH, DEPTH, 1, 1 },
	};

	return (struct end){
		.qp = keep(QP, ibv_create_qp(dev.pd, &init)),
		.attr = default_attr(scene->port),
	};
}

void scene_pair(struct scene *scene, struct end ends[2], struct ibv_cq *cq, struct ibv_srq *srq)
{
	ends[0] = scene_end(scene, IBV_QPT_RC, cq, NULL);
	ends[1] = scene_end(scene, IBV_QPT_RC, cq, srq);
	pair_of(&ends[0], &ends[1]);
}

static struct ibv_sge scratch_sge(const struct scene *scene)
{
	return (struct ibv_sge){
		(uintptr_t)scene->scratch->addr, SCRATCH_BYTES, scene->scratch->lkey,
	};
}

void scene_post(struct scene *scene, struct end *end, enum ibv_wr_opcode opcode, uint64_t id,
		uint32_t rkey)
{
	struct ibv_sge sge = scratch_sge(scene);
	struct ibv_send_wr *bad, wr = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { sge.addr, rkey },
	};

	CHECK_EQ(ibv_post_send(end->qp, &wr, &bad), 0);
}

static void write_once(struct scene *scene, struct end *end)
{
	scene_post(scene, end, IBV_WR_RDMA_WRITE, 0, scene->scratch->rkey);
}

static void use_a_bad_key(struct scene *scene)
{
	struct end ends[2];

	scene_pair(scene, ends, scene_cq(scene, ROOMY), NULL);
	connect_pair(ends);
	scene_post(scene, ends, IBV_WR_RDMA_WRITE, 0, ibv_inc_rkey(scene->scratch->rkey));
}

static void establish_and_drain(struct scene *scene)
{
	struct end ends[2];

	scene_pair(scene, ends, scene_cq(scene, ROOMY), NULL);
	raise_to(&ends[1], IBV_QPS_RTR);
	raise_to(&ends[0], IBV_QPS_RTS);
	write_once(scene, ends);
	ends->attr.en_sqd_async_notify = 1;
	move_with(ends, IBV_QPS_SQD, IBV_QP_EN_SQD_ASYNC_NOTIFY);
}

static void complete(struct scene *scene)
{
	struct ibv_cq *cq = scene_cq(scene, ROOMY);
	struct end ends[2];

	scene_pair(scene, ends, cq, NULL);
	connect_pair(ends);
	CHECK_EQ(ibv_req_notify_cq(cq, 0), 0);
	write_once(scene, ends);
}

static void overrun_a_cq(struct scene *scene)
{
	struct end ends[2];

	scene_pair(scene, ends, scene_cq(scene, 1), NULL);
	connect_pair(ends);
	for (int i = 0; i < OVERRUN; i++)
		write_once(scene, ends);
}

static struct ibv_srq *scene_srq(struct scene *scene)
{
	struct ibv_srq_init_attr init = { scene, { .max_wr = DEPTH, .max_sge = 1 } };

	return keep(SRQ, ibv_create_srq(dev.pd, &init));
}

static void reach_an_srq_limit(struct scene *scene)
{
	struct ibv_sge sge = scratch_sge(scene);
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };
	struct ibv_srq_attr limit = { .srq_limit = 1 };
	struct ibv_srq *srq = scene_srq(scene);
	struct end ends[2];

	scene_pair(scene, ends, scene_cq(scene, ROOMY), srq);
	connect_pair(ends);
	CHECK_EQ(ibv_post_srq_recv(srq, &wr, &bad), 0);
	CHECK_EQ(ibv_modify_srq(srq, &limit, IBV_SRQ_LIMIT), 0);
	scene_post(scene, ends, IBV_WR_SEND, 0, 0);
}

static void fail_a_qp_of_an_srq(struct scene *scene)
{
	struct ibv_srq *srq = scene_srq(scene);
	struct end end = scene_end(scene, IBV_QPT_UD, scene_cq(scene, ROOMY), srq);
	/* All threads use the same group. */
	union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };

	raise_to(&end, IBV_QPS_RTS);
	CHECK_EQ(ibv_attach_mcast(end.qp, &group, GROUP_LID), 0);
	CHECK_EQ(ibv_detach_mcast(end.qp, &group, GROUP_LID), 0);
	move_to(&end, IBV_QPS_ERR);
}

static struct ibv_qp *rss_qp_over(struct scene *scene, struct ibv_wq **wq)
{
	struct ibv_rwq_ind_table_init_attr table = { .ind_tbl = wq };
	uint8_t key[HASH_KEY_BYTES] = { };
	struct ibv_qp_init_attr_ex init = {
		.qp_context = scene,
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.pd = dev.pd,
		.rwq_ind_tbl = keep(TABLE, ibv_create_rwq_ind_table(dev.context, &table)),
		.rx_hash_conf = { IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(key), key,
				  IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4 },
	};
	struct end end = {
		.qp = keep(QP, ibv_create_qp_ex(dev.context, &init)),
		.attr.port_num = scene->port,
	};

	raise_to(&end, IBV_QPS_RTR);
	return end.qp;
}

/* Frames to a group come back to their own port. The scratch memory holds the frame. */
static void steer_a_new_group(struct scene *scene, struct ibv_qp *qp)
{
	struct ether_header *frame = scene->scratch->addr;
	uint64_t group = random_word();
	struct {
		struct ibv_flow_attr attr;
		struct ibv_flow_spec_eth eth;
	} rule = {
		.attr = { .size = sizeof(rule), .num_of_specs = 1, .port = scene->port },
		.eth = { .type = IBV_FLOW_SPEC_ETH, .size = sizeof(rule.eth) },
	};

	*frame = (struct ether_header){ .ether_type = htobe16(ETH_P_802_EX1) };
	memcpy(frame->ether_dhost, &group, ETH_ALEN);
	/* A group, and locally administered */
	frame->ether_dhost[0] = 0x03;
	frame->ether_shost[0] = 0x02;
	memcpy(rule.eth.val.dst_mac, frame->ether_dhost, ETH_ALEN);
	memset(rule.eth.mask.dst_mac, UINT8_MAX, ETH_ALEN);
	keep(FLOW, ibv_create_flow(qp, &rule.attr));
}

static void overrun_a_wq(struct scene *scene)
{
	struct end sender = scene_end(scene, IBV_QPT_RAW_PACKET, scene_cq(scene, ROOMY), NULL);
	struct ibv_wq_init_attr init = {
		.wq_context = scene, .max_wr = DEPTH, .max_sge = 1, .pd = dev.pd,
		.cq = scene_cq(scene, 1),
	};
	struct ibv_wq_attr ready = { .attr_mask = IBV_WQ_ATTR_STATE, .wq_state = IBV_WQS_RDY };
	struct ibv_wq *wq = keep(WQ, ibv_create_wq(dev.context, &init));
	struct ibv_sge sge = scratch_sge(scene);
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	wq->wq_context = scene;
	CHECK_EQ(ibv_modify_wq(wq, &ready), 0);
	for (int i = 0; i < OVERRUN; i++)
		CHECK_EQ(ibv_post_wq_recv(wq, &wr, &bad), 0);
	steer_a_new_group(scene, rss_qp_over(scene, &wq));
	raise_to(&sender, IBV_QPS_RTS);
	for (int i = 0; i < OVERRUN; i++)
		scene_post(scene, &sender, IBV_WR_SEND, 0, 0);
}

static bool has_flow_rules(void)
{
	return on_ethernet() && (dev.attr.device_cap_flags & IBV_DEVICE_MANAGED_FLOW_STEERING);
}

const struct race_case race_cases[] = {
	{ "a bad key", use_a_bad_key, .events = EVENT(IBV_EVENT_QP_ACCESS_ERR) },
	{ "a drain", establish_and_drain, .events = EVENT(IBV_EVENT_SQ_DRAINED) },
	{ "a completion", complete, .events = EVENT(COMPLETION_EVENT) },
	{ "a CQ's overrun", overrun_a_cq,
	  .events = EVENT(IBV_EVENT_CQ_ERR) | EVENT(IBV_EVENT_QP_FATAL) },
	{ "an SRQ's limit", reach_an_srq_limit, .events = EVENT(IBV_EVENT_SRQ_LIMIT_REACHED) },
	{ "a last WQE", fail_a_qp_of_an_srq, .events = EVENT(IBV_EVENT_QP_LAST_WQE_REACHED) },
	{ "a WQ's overrun", overrun_a_wq,
	  .events = EVENT(IBV_EVENT_CQ_ERR) | EVENT(IBV_EVENT_WQ_FATAL),
	  .possible = has_flow_rules },
};

const size_t nr_race_cases = ARRAY_SIZE(race_cases);

// SPDX-License-Identifier: GPL-2.0
/* Loose values for flow rules, WQs, indirection tables and RSS QPs. */
#include <string.h>

#include "../packets.h"
#include "qp.h"

#define CQ_ENTRIES		30
#define KNOWN_FLOW_FLAGS	3
#define KNOWN_WQ_FLAGS		4
#define KNOWN_HASH_FIELDS	9
#define LOG_MAX_TABLE		7
#define GROUP_BIT		1

static struct rule rule_for_new_qp(void)
{
	enum ibv_qp_type type = rotate(2) ? IBV_QPT_UD : IBV_QPT_RAW_PACKET;
	struct qp qp = qp_new(qp_request(type));

	describe_type(type);
	qp.port = 1;
	if (!loose_case("in_reset"))
		qp_start(&qp);
	return rule_for(&qp, IBV_FLOW_ATTR_NORMAL);
}

static void try_rule(struct rule *rule, bool with_lengths)
{
	struct ib_uverbs_destroy_flow destroy = {};
	struct ib_uverbs_create_flow_resp reply;
	const struct call create = {
		EXTENDED(CREATE_FLOW),
		{ rule, sizeof(rule->request) + rule->request.flow_attr.size },
		.reply = PART(reply), .may_fail = true,
	};

	if (with_lengths ? try_lengths(&create) : call(&create))
		return;
	destroy.flow_handle = reply.flow_handle;
	TRY(EXTENDED(DESTROY_FLOW), PART(destroy));
}

static void create_flow(int unused)
{
	struct rule rule = rule_for_new_qp();
	struct ib_uverbs_flow_attr *attr = &rule.request.flow_attr;
	struct ib_uverbs_flow_spec_eth *eth = match_ethernet(&rule);
	struct ib_uverbs_flow_spec_ipv4 *ipv4 = match_ipv4(&rule);

	match_ports(&rule, draw(0, 1) ? IBV_FLOW_SPEC_TCP : IBV_FLOW_SPEC_UDP);
	LOOSE(attr->type, IBV_FLOW_ATTR_ALL_DEFAULT, IBV_FLOW_ATTR_MC_DEFAULT,
	      IBV_FLOW_ATTR_SNIFFER, draw_wide(IBV_FLOW_ATTR_SNIFFER + 1, 32));
	LOOSE(attr->priority, MOST_PRIORITY, MOST_PRIORITY + 1, ALL_ONES);
	LOOSE(attr->port, 0, 1, 2, PORTS + 1);
	LOOSE_FLAGS(attr->flags, KNOWN_FLOW_FLAGS);
	LOOSE(eth->mask.vlan_tag, ALL_ONES, draw_wide(1, 16));
	LOOSE(eth->type, IBV_FLOW_SPEC_ETH | IBV_FLOW_SPEC_INNER);
	LOOSE(ipv4->val.proto, ALL_ONES);
	LOOSE(ipv4->mask.proto, ALL_ONES);
	LOOSE(ipv4->mask.tos, ALL_ONES);
	LOOSE(ipv4->mask.ttl, ALL_ONES);
	LOOSE(ipv4->mask.flags, 1);
	try_rule(&rule, true);
}

/* Layers that are missing, repeated or out of order, and those of newer cards. */
static void flow_layers(int unused)
{
	struct rule rule = rule_for_new_qp();

	if (loose_case("ipv4_alone"))
		match_ipv4(&rule);
	if (loose_case("udp_alone"))
		match_ports(&rule, IBV_FLOW_SPEC_UDP);
	if (loose_case("reversed")) {
		match_ports(&rule, IBV_FLOW_SPEC_TCP);
		match_ipv4(&rule);
		match_ethernet(&rule);
	}
	if (loose_case("ethernet_four_times"))
		for (int i = 0; i < 4; i++)
			match_ethernet(&rule);
	if (loose_case("tcp_and_udp")) {
		match_ports(&rule, IBV_FLOW_SPEC_TCP);
		match_ports(&rule, IBV_FLOW_SPEC_UDP);
	}
	if (loose_case("ipv6"))
		add_specification(&rule, IBV_FLOW_SPEC_IPV6,
				  sizeof(struct ib_uverbs_flow_spec_ipv6));
	if (loose_case("vxlan"))
		add_specification(&rule, IBV_FLOW_SPEC_VXLAN_TUNNEL,
				  sizeof(struct ib_uverbs_flow_spec_tunnel));
	if (loose_case("drop"))
		add_specification(&rule, IBV_FLOW_SPEC_ACTION_DROP,
				  sizeof(struct ib_uverbs_flow_spec_action_drop));
	try_rule(&rule, false);
}

static void flow_dont_trap(int unused)
{
	struct rule rule = rule_for_new_qp();
	struct ib_uverbs_flow_attr *attr = &rule.request.flow_attr;
	struct ib_uverbs_flow_spec_eth *eth = match_ethernet(&rule);

	attr->flags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP;
	attr->priority = 0;
	memset(eth->mask.dst_mac, 0, sizeof(eth->mask.dst_mac));
	LOOSE(attr->priority, 1);
	LOOSE(attr->type, IBV_FLOW_ATTR_SNIFFER);
	LOOSE(eth->mask.dst_mac[0], GROUP_BIT, ALL_ONES);
	LOOSE(eth->mask.dst_mac[5], 1);
	if (loose_case("with_ipv4"))
		match_ipv4(&rule);
	try_rule(&rule, false);
}

/* The card first hears of a WQ when an RSS QP over it starts. */
static void start_rss_qp(uint32_t table)
{
	struct qp qp = rss_qp_new(table, HASH_IPV4);

	try_transition(&qp, &transitions[RESET_TO_INIT]);
}

static int try_wq_state(uint32_t wq, enum ibv_wq_state state)
{
	struct ib_uverbs_ex_modify_wq core = { IBV_WQ_ATTR_STATE, wq, state };
	struct mlx4_ib_modify_wq driver = {};

	return TRY(EXTENDED(MODIFY_WQ), PART(core), PART(driver));
}

static void create_wq(int unused)
{
	struct mlx4_ib_create_wq driver = { small_pages(WQ_BYTES), doorbell_record() };
	struct ib_uverbs_ex_create_wq core = { .pd_handle = pd_new(), .max_sge = 1 };
	struct ib_uverbs_ex_create_wq_resp reply;

	core.cq_handle = cq_new(CQ_ENTRIES, 0);
	core.max_wr = 1 << draw(1, 7);
	if (loose_case("in_an_open_range")) {
		wq_new(core.pd_handle, 1, 0);
		driver.log_range_size = 1;
	}
	LOOSE(core.wq_type, draw_wide(1, 32));
	LOOSE(core.max_wr, 0, 1, limits.max_qp_wr, limits.max_qp_wr + 1, ALL_ONES);
	LOOSE(core.max_sge, 0, limits.max_sge, limits.max_sge + 1, ALL_ONES);
	LOOSE_FLAGS(core.create_flags, KNOWN_WQ_FLAGS);
	LOOSE(driver.log_range_size, LOG_MAX_TABLE, LOG_MAX_TABLE + 1, 32, ALL_ONES);
	LOOSE(driver.reserved[2], draw_wide(1, 8));
	LOOSE(driver.comp_mask, draw_wide(1, 32));
	LOOSE_ADDRESS(driver.buf_addr);
	LOOSE_ADDRESS(driver.db_addr);
	if (TRY_LENGTHS(EXTENDED(CREATE_WQ), PART(core), PART(driver), PART(reply)))
		return;
	try_wq_state(reply.wq_handle, IBV_WQS_RDY);
	start_rss_qp(table_new(&reply.wq_handle, 0));
}

static void modify_wq(int state)
{
	struct ib_uverbs_ex_modify_wq core = { IBV_WQ_ATTR_STATE, wq_new(pd_new(), 0, 0) };
	struct ib_uverbs_ex_destroy_wq destroy = { .wq_handle = core.wq_handle };
	struct ib_uverbs_ex_destroy_wq_resp reply;
	struct mlx4_ib_modify_wq driver = {};

	if (!loose_case("without_rss_qp"))
		start_rss_qp(table_new(&core.wq_handle, 0));
	if (state != IBV_WQS_RESET)
		wq_move(core.wq_handle, IBV_WQS_RDY);
	if (state == IBV_WQS_ERR)
		wq_move(core.wq_handle, IBV_WQS_ERR);

	core.wq_state = (state + 1) % (IBV_WQS_ERR + 1);
	core.curr_wq_state = draw_wide(1, 32);
	core.flags = draw_wide(1, 32);
	core.flags_mask = draw_wide(1, 32);
	LOOSE(core.wq_state, state, (state + 2) % (IBV_WQS_ERR + 1));
	if (LOOSE(core.curr_wq_state, IBV_WQS_RESET, IBV_WQS_RDY, IBV_WQS_ERR))
		core.attr_mask |= IBV_WQ_ATTR_CURR_STATE;
	if (state == IBV_WQS_RESET) {
		LOOSE(core.attr_mask, IBV_WQ_ATTR_FLAGS, IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_FLAGS);
		LOOSE(driver.comp_mask, draw_wide(1, 32));
		LOOSE(driver.reserved, draw_wide(1, 32));
		TRY_LENGTHS(EXTENDED(MODIFY_WQ), PART(core), PART(driver));
	} else {
		TRY(EXTENDED(MODIFY_WQ), PART(core), PART(driver));
	}
	TRY(EXTENDED(DESTROY_WQ), PART(destroy), .reply = PART(reply));
}

static void create_table(int unused)
{
	struct ib_uverbs_ex_destroy_rwq_ind_table destroy = {};
	struct ib_uverbs_ex_create_rwq_ind_table_resp reply;
	uint32_t pd = pd_new(), wqs[3];
	struct {
		struct ib_uverbs_ex_create_rwq_ind_table head;
		uint32_t wqs[2];
	} core = { .head.log_ind_tbl_size = 1 };
	uint8_t first = 0, second = 1;

	for (size_t i = 0; i < ARRAY_SIZE(wqs); i++)
		wqs[i] = wq_new(pd, i ? 0 : 2, 0);
	LOOSE(second, 0, 2);
	if (LOOSE(first, 1))
		second = 2;
	core.wqs[0] = wqs[first];
	core.wqs[1] = wqs[second];
	if (TRY_LENGTHS(EXTENDED(CREATE_RWQ_IND_TBL), PART(core), NO_DRIVER_DATA, PART(reply),
			sizeof(struct mlx4_ib_create_rwq_ind_tbl_resp)))
		return;
	destroy.ind_tbl_handle = reply.ind_tbl_handle;
	TRY(EXTENDED(DESTROY_RWQ_IND_TBL), PART(destroy));
}

static uint32_t table_of_one_ready_wq(void)
{
	uint32_t wq = wq_new(pd_new(), 0, 0);

	wq_move(wq, IBV_WQS_RDY);
	return table_new(&wq, 0);
}

static void create_rss_qp(int unused)
{
	struct mlx4_ib_create_qp_rss driver = { HASH_IPV4, MLX4_IB_RX_HASH_FUNC_TOEPLITZ };
	struct ib_uverbs_ex_create_qp core = { .pd_handle = pd_new() };
	struct qp qp = { IBV_QPT_RAW_PACKET };
	struct ib_uverbs_ex_create_qp_resp reply;

	core.qp_type = IBV_QPT_RAW_PACKET;
	core.comp_mask = IB_UVERBS_CREATE_QP_MASK_IND_TABLE;
	core.rwq_ind_tbl_handle = table_of_one_ready_wq();
	draw_bytes(driver.rx_hash_key, sizeof(driver.rx_hash_key));
	LOOSE_FLAGS(driver.rx_hash_fields_mask, KNOWN_HASH_FIELDS);
	LOOSE(driver.rx_hash_fields_mask, 0, HASH_TCP, HASH_UDP, HASH_IPV4 | MLX4_IB_RX_HASH_INNER,
	      draw(0, UINT8_MAX));
	LOOSE(driver.rx_hash_function, 0, 2, 3);
	LOOSE(driver.reserved[6], draw_wide(1, 8));
	LOOSE(driver.comp_mask, draw_wide(1, 32));
	LOOSE(driver.reserved1, draw_wide(1, 32));
	LOOSE(core.qp_type, IBV_QPT_UD);
	LOOSE(core.create_flags, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB, IBV_QP_CREATE_SCATTER_FCS);
	LOOSE(core.max_send_sge, 1, ALL_ONES);
	LOOSE(core.max_inline_data, ALL_ONES);
	LOOSE(core.sq_sig_all, 1);
	if (LOOSE(core.max_send_wr, 1))
		core.send_cq_handle = cq_new(CQ_ENTRIES, 0);
	if (TRY_LENGTHS(EXTENDED(CREATE_QP), PART(core), PART(driver), PART(reply)))
		return;
	qp.handle = reply.base.qp_handle;
	try_transition(&qp, &transitions[RESET_TO_INIT]);
}

static void modify_rss_qp(int index)
{
	struct qp qp = rss_qp_new(table_of_one_ready_wq(), HASH_IPV4);
	const struct transition *transition = &transitions[index];
	struct ib_uverbs_modify_qp attr;

	if (index == INIT_TO_RTR)
		qp_start(&qp);
	if (index == RTR_TO_RTS)
		qp_start_receiving(&qp);
	attr = qp_modify_request(&qp, transition->to, required_in(&qp, transition));
	if (LOOSE(attr.qp_state, IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_ERR))
		attr.attr_mask = IBV_QP_STATE;
	LOOSE(attr.attr_mask, 0, attr.attr_mask | IBV_QP_PKEY_INDEX);
	TRY(COMMAND(MODIFY_QP), PART(attr));
}

const struct step ethernet_steps[] = {
	{ "create_flow", create_flow },
	{ "flow_layers", flow_layers },
	{ "flow_dont_trap", flow_dont_trap },
	{ "create_wq", create_wq },
	{ "modify_wq_in_reset", modify_wq, IBV_WQS_RESET },
	{ "modify_wq_in_ready", modify_wq, IBV_WQS_RDY },
	{ "modify_wq_in_error", modify_wq, IBV_WQS_ERR },
	{ "create_ind_table", create_table },
	{ "create_rss_qp", create_rss_qp },
	{ "modify_rss_qp_in_reset", modify_rss_qp, RESET_TO_INIT },
	{ "modify_rss_qp_in_init", modify_rss_qp, INIT_TO_RTR },
	{ "modify_rss_qp_in_rtr", modify_rss_qp, RTR_TO_RTS },
	{}
};

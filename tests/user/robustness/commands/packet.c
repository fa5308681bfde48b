// SPDX-License-Identifier: GPL-2.0
/* What only Ethernet has: work queues, their tables, and flow rules. */
#include <net/ethernet.h>

#include "command.h"

#define MAX_DEPTH	40
#define MAX_LOG_TABLE	2

static bool has_flow_rules(void)
{
	return on_ethernet() && (dev.attr.device_cap_flags & IBV_DEVICE_MANAGED_FLOW_STEERING);
}

static bool draft_create_wq(struct command *command)
{
	struct mlx4_ib_create_wq *driver = extensible_driver_part(command, sizeof(*driver));
	struct ib_uverbs_ex_create_wq *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_ex_create_wq_resp));
	core->wq_type = IBV_WQT_RQ;
	core->max_wr = 1 + random_below(MAX_DEPTH);
	core->max_sge = ANY_OF(1, 2);
	core->create_flags = ANY_OF(0, IBV_WQ_FLAGS_SCATTER_FCS);
	driver->buf_addr = ring_address();
	driver->db_addr = record_address();
	driver->log_range_size = one_in(3) ? random_below(MAX_LOG_TABLE + 1) : 0;
	return choose(PD, &core->pd_handle) && choose(CQ, &core->cq_handle);
}

static void wq_method(const struct command *command, struct method *method)
{
	const struct ib_uverbs_ex_create_wq *core = (const void *)command->core.bytes;

	method_begin(method, UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE,
		     UVERBS_ATTR_CREATE_WQ_HANDLE);
	put_handle(method, UVERBS_ATTR_CREATE_WQ_PD_HANDLE, core->pd_handle);
	put_handle(method, UVERBS_ATTR_CREATE_WQ_CQ_HANDLE, core->cq_handle);
	put_u64(method, UVERBS_ATTR_CREATE_WQ_USER_HANDLE, core->user_handle);
	put_u64(method, UVERBS_ATTR_CREATE_WQ_TYPE, core->wq_type);
	put_u32(method, UVERBS_ATTR_CREATE_WQ_MAX_WR, core->max_wr);
	put_u32(method, UVERBS_ATTR_CREATE_WQ_MAX_SGE, core->max_sge);
	put_u32(method, UVERBS_ATTR_CREATE_WQ_FLAGS, core->create_flags);
	put_room(method, UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR, sizeof(uint32_t));
	put_room(method, UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE, sizeof(uint32_t));
	put_room(method, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, sizeof(uint32_t));
}

static void note_new_wq(const struct command *command)
{
	const struct ib_uverbs_ex_create_wq_resp *reply = (const void *)command->reply;
	size_t offset = offsetof(struct ib_uverbs_ex_create_wq_resp, wq_handle);

	object_add(WQ, new_handle(command, offset))->number =
		command->way == BY_METHOD ? 0 : reply->wqn;
}

static bool draft_modify_wq(struct command *command)
{
	struct ib_uverbs_ex_modify_wq *core = core_part(command, sizeof(*core), 0);

	extensible_driver_part(command, sizeof(struct mlx4_ib_modify_wq));
	core->attr_mask = IBV_WQ_ATTR_STATE;
	core->wq_state = ANY_OF(IBV_WQS_RESET, IBV_WQS_RDY, IBV_WQS_RDY, IBV_WQS_ERR);
	return choose(WQ, &core->wq_handle);
}

/* Linux 6.12 refuses an unknown state before any driver sees it, but keeps the WQ locked. */
static void review_modify_wq(struct command *command)
{
	struct ib_uverbs_ex_modify_wq *core = (void *)command->core.bytes;

	core->wq_state = MIN(core->wq_state, IBV_WQS_ERR);
	core->curr_wq_state = MIN(core->curr_wq_state, IBV_WQS_ERR);
}

static bool draft_destroy_wq(struct command *command)
{
	struct ib_uverbs_ex_destroy_wq *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_ex_destroy_wq_resp));
	return choose(WQ, &core->wq_handle);
}

static void note_destroy_wq(const struct command *command)
{
	const struct ib_uverbs_ex_destroy_wq *core = (const void *)command->core.bytes;

	object_remove(WQ, core->wq_handle);
}

/* Where the run of numbers has a gap, the first WQ fills it, and the driver must refuse. */
static bool draft_create_table(struct command *command)
{
	uint32_t log_size = random_below(MAX_LOG_TABLE + 1), size = 1 << log_size;
	const struct object *first = any_typed(WQ, -1);
	struct ib_uverbs_ex_create_rwq_ind_table *core;

	if (!first)
		return false;
	core = core_part(command, sizeof(*core) + size * sizeof(uint32_t),
			 sizeof(struct ib_uverbs_ex_create_rwq_ind_table_resp));
	driver_part(command, 0, ANY_OF(0, sizeof(struct mlx4_ib_create_rwq_ind_tbl_resp)));
	core->log_ind_tbl_size = log_size;
	for (uint32_t i = 0; i < size; i++)
		core->wq_handles[i] =
			(object_numbered(WQ, first->number / size * size + i) ?: first)->handle;
	return true;
}

static void note_new_table(const struct command *command)
{
	size_t offset = offsetof(struct ib_uverbs_ex_create_rwq_ind_table_resp, ind_tbl_handle);

	object_add(TABLE, new_handle(command, offset));
}

static bool draft_destroy_table(struct command *command)
{
	struct ib_uverbs_ex_destroy_rwq_ind_table *core = core_part(command, sizeof(*core), 0);

	return choose(TABLE, &core->ind_tbl_handle);
}

static void note_destroy_table(const struct command *command)
{
	const struct ib_uverbs_ex_destroy_rwq_ind_table *core = (const void *)command->core.bytes;

	object_remove(TABLE, core->ind_tbl_handle);
}

static void *add_spec(struct command *command, enum ibv_flow_spec_type type, size_t size)
{
	struct ib_uverbs_flow_spec_hdr *spec = (void *)(command->core.bytes + command->core.len);
	struct ib_uverbs_create_flow *core = (void *)command->core.bytes;

	spec->type = type;
	spec->size = size;
	core->flow_attr.num_of_specs++;
	core->flow_attr.size += size;
	command->core.len += size;
	return spec;
}

static void add_specs(struct command *command)
{
	struct ib_uverbs_flow_spec_tcp_udp *ports;
	struct ib_uverbs_flow_spec_ipv4 *ipv4;
	struct ib_uverbs_flow_spec_eth *eth;

	eth = add_spec(command, IBV_FLOW_SPEC_ETH, sizeof(*eth));
	eth->val.dst_mac[ETH_ALEN - 1] = random_word();
	memset(eth->mask.dst_mac, UINT8_MAX, ETH_ALEN);
	if (one_in(3))
		return;

	ipv4 = add_spec(command, IBV_FLOW_SPEC_IPV4, sizeof(*ipv4));
	ipv4->val.dst_ip = random_word();
	ipv4->mask.dst_ip = UINT32_MAX;
	if (one_in(2))
		return;

	ports = add_spec(command, ANY_OF(IBV_FLOW_SPEC_TCP, IBV_FLOW_SPEC_UDP), sizeof(*ports));
	ports->val.dst_port = random_word();
	ports->mask.dst_port = UINT16_MAX;
}

static bool draft_create_flow(struct command *command)
{
	const struct object *qp = any_typed(QP, ANY_OF(IBV_QPT_RAW_PACKET, IBV_QPT_UD, QPT_RSS));
	struct ib_uverbs_create_flow *core;

	if (!qp)
		return false;
	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_create_flow_resp));
	core->qp_handle = qp->handle;
	core->flow_attr.port = any_port();
	if (one_in(6))
		core->flow_attr.flags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP;
	else if (one_in(4))
		core->flow_attr.type = ANY_OF(IBV_FLOW_ATTR_ALL_DEFAULT, IBV_FLOW_ATTR_MC_DEFAULT,
					      IBV_FLOW_ATTR_SNIFFER);
	else
		add_specs(command);
	return true;
}

static void note_new_flow(const struct command *command)
{
	size_t offset = offsetof(struct ib_uverbs_create_flow_resp, flow_handle);

	object_add(FLOW, new_handle(command, offset));
}

static bool draft_destroy_flow(struct command *command)
{
	struct ib_uverbs_destroy_flow *core = core_part(command, sizeof(*core), 0);

	return choose(FLOW, &core->flow_handle);
}

static void note_destroy_flow(const struct command *command)
{
	const struct ib_uverbs_destroy_flow *core = (const void *)command->core.bytes;

	object_remove(FLOW, core->flow_handle);
}

const struct verb packet_verbs[] = {
	{ "create_wq", EXTENDED(CREATE_WQ), 6, .draft = draft_create_wq, .note = note_new_wq,
	  .as_method = wq_method, .offered = on_ethernet },
	{ "modify_wq", EXTENDED(MODIFY_WQ), 6, .draft = draft_modify_wq,
	  .review = review_modify_wq, .offered = on_ethernet },
	{ "destroy_wq", EXTENDED(DESTROY_WQ), 2, .draft = draft_destroy_wq,
	  .note = note_destroy_wq, .offered = on_ethernet },
	{ "create_table", EXTENDED(CREATE_RWQ_IND_TBL), 5, .draft = draft_create_table,
	  .note = note_new_table, .offered = on_ethernet },
	{ "destroy_table", EXTENDED(DESTROY_RWQ_IND_TBL), 3, .draft = draft_destroy_table,
	  .note = note_destroy_table, .offered = on_ethernet },
	{ "create_flow", EXTENDED(CREATE_FLOW), 10, .draft = draft_create_flow,
	  .note = note_new_flow, .offered = has_flow_rules },
	{ "destroy_flow", EXTENDED(DESTROY_FLOW), 2, .draft = draft_destroy_flow,
	  .note = note_destroy_flow, .offered = has_flow_rules },
	{ }
};

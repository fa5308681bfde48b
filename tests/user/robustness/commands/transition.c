// SPDX-License-Identifier: GPL-2.0
/* QPs on their way through the states. */
#include "command.h"

#define QKEY		0x1234
#define READS		4
#define TIMER		14
#define RETRIES		7

#define OF_PATH		(IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE)
#define OF_RESPONDER	(IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER)
#define OF_REQUESTER	(IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | \
			 IBV_QP_MAX_QP_RD_ATOMIC)

/* The optional attributes of an RC or a UD QP. Other types refuse some of RC's. */
static int optional_mask(enum ibv_qp_state from, enum ibv_qp_state to)
{
	if (from == IBV_QPS_INIT && to == IBV_QPS_INIT)
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY;
	if (to == IBV_QPS_RTR)
		return IBV_QP_PKEY_INDEX | IBV_QP_ALT_PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY;
	if (to == IBV_QPS_RTS)
		return IBV_QP_CUR_STATE | OF_PATH | OF_RESPONDER | IBV_QP_QKEY;
	if (from == IBV_QPS_SQD && to == IBV_QPS_SQD)
		return IBV_QP_PORT | IBV_QP_AV | IBV_QP_PKEY_INDEX | IBV_QP_MAX_DEST_RD_ATOMIC |
		       OF_PATH | OF_RESPONDER | OF_REQUESTER | IBV_QP_QKEY;
	return to == IBV_QPS_SQD ? IBV_QP_EN_SQD_ASYNC_NOTIFY : 0;
}

static int any_mask(const struct object *qp, enum ibv_qp_state to)
{
	struct ibv_qp of_its_type = {
		.qp_type = qp->type == QPT_RSS ? IBV_QPT_RAW_PACKET : qp->type,
	};
	int optional = optional_mask(qp->state, to) & random_word() & random_word();
	int required = required_mask(&(struct end){ .qp = &of_its_type }, qp->state, to);

	if (of_its_type.qp_type == IBV_QPT_RAW_PACKET)
		return required;
	if (on_ethernet())
		optional &= ~IBV_QP_ALT_PATH;
	if (qp->type == IBV_QPT_UD)
		return required | (optional & (IBV_QP_CUR_STATE | IBV_QP_QKEY | IBV_QP_PKEY_INDEX |
					       IBV_QP_EN_SQD_ASYNC_NOTIFY));
	return required | (optional & ~IBV_QP_QKEY);
}

static enum ibv_qp_state any_next_state(enum ibv_qp_state from)
{
	if (one_in(16))
		return ANY_OF(IBV_QPS_RESET, IBV_QPS_ERR);

	switch (from) {
	case IBV_QPS_INIT:
		return ANY_OF(IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTR, IBV_QPS_RTR);
	case IBV_QPS_RTS:
	case IBV_QPS_SQD:
		return ANY_OF(IBV_QPS_RTS, IBV_QPS_SQD, IBV_QPS_SQD);
	case IBV_QPS_ERR:
		return IBV_QPS_RESET;
	default:
		return from + 1;
	}
}

static struct ib_uverbs_qp_dest path_to_self(int port)
{
	struct ibv_gid_entry entry = port_gid_entry(port);
	struct ib_uverbs_qp_dest path = {
		.dlid = port_attr(port)->lid,
		.sgid_index = entry.gid_index,
		.hop_limit = 1,
		.is_global = on_ethernet() || one_in(2),
		.port_num = port,
	};

	memcpy(path.dgid, &entry.gid, sizeof(path.dgid));
	return path;
}

/* Mostly the last one again, so that QPs get far before the round ends. */
static const struct object *next_qp(void)
{
	static uint32_t handle;

	if (!object_at(QP, handle) || one_in(8))
		choose(QP, &handle);
	return object_at(QP, handle);
}

static bool draft_transition(struct ib_uverbs_modify_qp *core)
{
	const struct object *qp = next_qp();
	enum ibv_qp_state to;

	if (!qp)
		return false;
	to = any_next_state(qp->state);
	*core = (struct ib_uverbs_modify_qp){
		.qp_handle = qp->handle,
		.attr_mask = any_mask(qp, to),
		.qp_state = to,
		.cur_qp_state = one_in(4) ? IBV_QPS_SQE : qp->state,
		.port_num = to == IBV_QPS_RTR ? qp->port : any_port(),
		.alt_port_num = any_port(),
		.qkey = QKEY,
		.dest_qp_num = qp->number,
		.qp_access_flags = REMOTE_RIGHTS,
		.path_mtu = IBV_MTU_1024,
		.path_mig_state = ANY_OF(IBV_MIG_MIGRATED, IBV_MIG_REARM, IBV_MIG_ARMED),
		.en_sqd_async_notify = one_in(2),
		.max_rd_atomic = READS,
		.max_dest_rd_atomic = READS,
		.min_rnr_timer = TIMER,
		.timeout = TIMER,
		.retry_cnt = RETRIES,
		.rnr_retry = RETRIES,
	};
	core->dest = path_to_self(core->port_num);
	core->alt_dest = path_to_self(core->alt_port_num);
	return true;
}

static bool draft_modify_qp(struct command *command)
{
	return draft_transition(core_part(command, sizeof(struct ib_uverbs_modify_qp), 0));
}

static bool draft_modify_qp_ex(struct command *command)
{
	return draft_transition(core_part(command, sizeof(struct ib_uverbs_ex_modify_qp),
					  sizeof(struct ib_uverbs_ex_modify_qp_resp)));
}

static void note_transition(const struct command *command)
{
	const struct ib_uverbs_modify_qp *core = (const void *)command->core.bytes;
	struct object *qp = object_at(QP, core->qp_handle);

	if (qp && (core->attr_mask & IBV_QP_STATE))
		qp->state = core->qp_state;
	if (qp && (core->attr_mask & IBV_QP_PORT))
		qp->port = core->port_num;
}

static bool draft_query_qp(struct command *command)
{
	struct ib_uverbs_query_qp *core;

	core = core_part(command, sizeof(*core), sizeof(struct ib_uverbs_query_qp_resp));
	return choose(QP, &core->qp_handle);
}

const struct verb transition_verbs[] = {
	{ "modify_qp", LEGACY(MODIFY_QP), 24, .draft = draft_modify_qp, .note = note_transition },
	{ "modify_qp_ex", EXTENDED(MODIFY_QP), 12, .draft = draft_modify_qp_ex,
	  .note = note_transition },
	{ "query_qp", LEGACY(QUERY_QP), 3, .draft = draft_query_qp },
	{ }
};

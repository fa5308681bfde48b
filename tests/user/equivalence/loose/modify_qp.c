// SPDX-License-Identifier: GPL-2.0
/* Loose values for each attribute of a QP, in each transition and QP type that takes it. */
#include <string.h>

#include "qp.h"

#define KNOWN_ACCESS_BITS	8
#define KNOWN_MASK_BITS		21
#define TABLE_ENTRIES		128
/* For more, mlx4_ib shifts an int by 32 bits or more, until its sum wraps at 251. */
#define LARGEST_DEFINED_RATE	26

static const enum ibv_qp_type types[] = {
	IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD, IBV_QPT_XRC_SEND, IBV_QPT_XRC_RECV, IBV_QPT_RAW_PACKET,
};

static const char *const state_names[] = { "reset", "init", "rtr", "rts", "sqd", "sqe", "err" };

/* Fills the members that the mask does not cover, as a program's stack would. */
static void leave_uninitialised(struct ib_uverbs_modify_qp *attr)
{
	const struct {
		uint32_t mask;
		struct part member;
	} members[] = {
		{ IBV_QP_CUR_STATE, PART(attr->cur_qp_state) },
		{ IBV_QP_EN_SQD_ASYNC_NOTIFY, PART(attr->en_sqd_async_notify) },
		{ IBV_QP_ACCESS_FLAGS, PART(attr->qp_access_flags) },
		{ IBV_QP_PKEY_INDEX, PART(attr->pkey_index) },
		{ IBV_QP_PORT, PART(attr->port_num) },
		{ IBV_QP_QKEY, PART(attr->qkey) },
		{ IBV_QP_AV, PART(attr->dest) },
		{ IBV_QP_PATH_MTU, PART(attr->path_mtu) },
		{ IBV_QP_TIMEOUT, PART(attr->timeout) },
		{ IBV_QP_RETRY_CNT, PART(attr->retry_cnt) },
		{ IBV_QP_RNR_RETRY, PART(attr->rnr_retry) },
		{ IBV_QP_RQ_PSN, PART(attr->rq_psn) },
		{ IBV_QP_MAX_QP_RD_ATOMIC, PART(attr->max_rd_atomic) },
		{ IBV_QP_ALT_PATH, PART(attr->alt_dest) },
		{ IBV_QP_ALT_PATH, PART(attr->alt_pkey_index) },
		{ IBV_QP_ALT_PATH, PART(attr->alt_port_num) },
		{ IBV_QP_ALT_PATH, PART(attr->alt_timeout) },
		{ IBV_QP_MIN_RNR_TIMER, PART(attr->min_rnr_timer) },
		{ IBV_QP_SQ_PSN, PART(attr->sq_psn) },
		{ IBV_QP_MAX_DEST_RD_ATOMIC, PART(attr->max_dest_rd_atomic) },
		{ IBV_QP_PATH_MIG_STATE, PART(attr->path_mig_state) },
		{ IBV_QP_DEST_QPN, PART(attr->dest_qp_num) },
		{ 0, PART(attr->reserved) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		if (!(attr->attr_mask & members[i].mask))
			draw_bytes(members[i].member.bytes, members[i].member.length);
}

int try_transition(struct qp *qp, const struct transition *transition)
{
	struct ib_uverbs_modify_qp attr =
		qp_modify_request(qp, transition->to, required_in(qp, transition));
	int error;

	leave_uninitialised(&attr);
	error = TRY(COMMAND(MODIFY_QP), PART(attr));
	if (!error)
		qp->state = transition->to;
	return error;
}

void try_query(const struct qp *qp)
{
	struct ib_uverbs_query_qp core = { .qp_handle = qp->handle, .attr_mask = draw_wide(1, 32) };
	struct ib_uverbs_query_qp_resp reply;

	TRY(COMMAND(QUERY_QP), PART(core), .reply = PART(reply));
}

static void describe_states(enum ibv_qp_state from, enum ibv_qp_state to)
{
	char word[LINE_BYTES];

	snprintf(word, sizeof(word), "%s-%s", state_names[from], state_names[to]);
	describe(word);
}

/* Brings a new QP to the start of a transition that takes @attribute, or of any for 0. */
static const struct transition *prepare(struct qp *qp, int attribute)
{
	struct {
		enum ibv_qp_type type;
		const struct transition *transition;
	} choices[ARRAY_SIZE(types) * TRANSITIONS], *choice = choices;

	for (size_t i = 0; i < ARRAY_SIZE(types) - !ethernet; i++) {
		const struct transition *at = transitions;
		const struct qp model = { types[i] };

		for (; at < transitions + TRANSITIONS; at++)
			if (!(attribute & ~(required_in(&model, at) | optional_in(&model, at))))
				*choice++ = (typeof(*choice)){ types[i], at };
	}
	choice = &choices[rotate(choice - choices)];

	*qp = qp_new(qp_request(choice->type));
	qp_walk_until(qp, choice->transition);
	describe_type(qp->type);
	describe_states(qp->state, choice->transition->to);
	return choice->transition;
}

static void loosen_path(struct ib_uverbs_qp_dest *path, const char *flow_label)
{
	if (LOOSE_SPILLING(20, flow_label, path->flow_label, 1 << 20, draw_wide(1 << 20, 32)))
		path->is_global = true;
	if (LOOSE(path->sgid_index, TABLE_ENTRIES - 1, TABLE_ENTRIES, ALL_ONES))
		path->is_global = true;
	LOOSE(path->dlid, 0, 0xc000, ALL_ONES);
	LOOSE(path->sl, 8, 16, draw_wide(17, 8));
	LOOSE(path->src_path_bits, draw(128, 255));
	LOOSE(path->static_rate, 1, draw(IBV_RATE_300_GBPS + 1, LARGEST_DEFINED_RATE), 251, 255);
	LOOSE(path->is_global, 0, 2 * draw(1, 127));
	LOOSE(path->port_num, 0, PORTS + 1);
	LOOSE(path->reserved, draw_wide(1, 16));
	if (loose_case("other_port")) {
		path->port_num = PORTS + 1 - path->port_num;
		if (ethernet)
			draw_gids(path->port_num, &path->sgid_index, path->dgid);
	}
	if (loose_case("uninitialised_grh")) {
		path->is_global = false;
		path->flow_label = draw_wide(1 << 20, 32);
		path->sgid_index = draw(TABLE_ENTRIES, 255);
	}
	if (!ethernet && loose_case("zero_dgid")) {
		path->is_global = true;
		memset(path->dgid, 0, sizeof(path->dgid));
	}
	if (!ethernet && loose_case("multicast_dgid")) {
		path->is_global = true;
		path->dgid[0] = 0xff;
	}
}

static void loosen_addressing(struct ib_uverbs_modify_qp *attr, int attribute)
{
	switch (attribute) {
	case IBV_QP_PKEY_INDEX:
		LOOSE(attr->pkey_index, 1, TABLE_ENTRIES - 1, TABLE_ENTRIES, 256, ALL_ONES);
		break;
	case IBV_QP_PORT:
		LOOSE(attr->port_num, 0, PORTS + 1, ALL_ONES);
		break;
	case IBV_QP_QKEY:
		LOOSE(attr->qkey, 0, INT32_MAX, ALL_ONES);
		break;
	case IBV_QP_AV:
		loosen_path(&attr->dest, "primary.flow_label");
		break;
	case IBV_QP_ALT_PATH:
		loosen_path(&attr->alt_dest, "alternate.flow_label");
		LOOSE(attr->alt_pkey_index, TABLE_ENTRIES, 256, ALL_ONES);
		LOOSE(attr->alt_port_num, 0, PORTS + 1);
		LOOSE(attr->alt_timeout, 32, draw(33, 255));
		break;
	case IBV_QP_PATH_MTU:
		LOOSE(attr->path_mtu, 0, IBV_MTU_4096 + 1, draw_wide(8, 8));
		break;
	case IBV_QP_PATH_MIG_STATE:
		LOOSE(attr->path_mig_state, IBV_MIG_ARMED + 1, draw_wide(4, 8));
		break;
	case IBV_QP_DEST_QPN:
		LOOSE_SPILLING(24, "remote_qp", attr->dest_qp_num, 0, 1, 1 << 24, ALL_ONES,
			       draw_wide(1 << 24, 32) | 1 << 22);
		break;
	}
}

static void loosen_transport(struct ib_uverbs_modify_qp *attr, int attribute)
{
	switch (attribute) {
	case IBV_QP_ACCESS_FLAGS:
		LOOSE_FLAGS(attr->qp_access_flags, KNOWN_ACCESS_BITS);
		LOOSE(attr->qp_access_flags, ALL_ONES);
		break;
	case IBV_QP_TIMEOUT:
		LOOSE(attr->timeout, 0, 32, draw(33, 255));
		break;
	case IBV_QP_RETRY_CNT:
		LOOSE_SPILLING(3, "retry", attr->retry_cnt, 8, 10, ALL_ONES, draw(8, 255));
		break;
	case IBV_QP_RNR_RETRY:
		/* Only a retry_cnt of 0 shows every bit that spills into it. */
		attr->retry_cnt = 0;
		LOOSE_SPILLING(3, "rnr_retry", attr->rnr_retry, 8, 10, ALL_ONES, draw(8, 255));
		break;
	case IBV_QP_MIN_RNR_TIMER:
		LOOSE_SPILLING(5, "rnr_timer", attr->min_rnr_timer, 32, ALL_ONES, draw(32, 255));
		break;
	case IBV_QP_RQ_PSN:
		LOOSE(attr->rq_psn, 1 << 24, draw_wide(1 << 24, 32));
		break;
	case IBV_QP_SQ_PSN:
		LOOSE(attr->sq_psn, 1 << 24, draw_wide(1 << 24, 32));
		break;
	case IBV_QP_MAX_QP_RD_ATOMIC:
		LOOSE(attr->max_rd_atomic, 0, limits.max_qp_init_rd_atom,
		      limits.max_qp_init_rd_atom + 1, ALL_ONES);
		break;
	case IBV_QP_MAX_DEST_RD_ATOMIC:
		LOOSE(attr->max_dest_rd_atomic, 0, limits.max_qp_rd_atom, limits.max_qp_rd_atom + 1,
		      ALL_ONES);
		break;
	case IBV_QP_EN_SQD_ASYNC_NOTIFY:
		LOOSE(attr->en_sqd_async_notify, 0, 2 * draw(1, 127));
		break;
	}
}

static void modify_attribute(int attribute)
{
	const struct transition *transition;
	struct ib_uverbs_modify_qp attr;
	struct qp qp;

	/* The core allows no alternate path on Ethernet. */
	if (ethernet && attribute == IBV_QP_ALT_PATH)
		return;
	transition = prepare(&qp, attribute);
	attr = qp_modify_request(&qp, transition->to, required_in(&qp, transition) | attribute);
	leave_uninitialised(&attr);
	loosen_addressing(&attr, attribute);
	loosen_transport(&attr, attribute);
	TRY(COMMAND(MODIFY_QP), PART(attr));
	try_query(&qp);
}

/* On the way to RTR, mlx4_ib loses the error. Each seed must show that. */
static void alt_path_to_rtr(int unused)
{
	struct qp qp = qp_new(qp_request(IBV_QPT_RC));
	int mask = required_in(&qp, &transitions[INIT_TO_RTR]) | IBV_QP_ALT_PATH;
	struct ib_uverbs_modify_qp attr;

	qp_start(&qp);
	describe_type(qp.type);
	describe_states(qp.state, IBV_QPS_RTR);
	attr = qp_modify_request(&qp, IBV_QPS_RTR, mask);
	LOOSE(attr.alt_pkey_index, TABLE_ENTRIES);
	TRY(COMMAND(MODIFY_QP), PART(attr));
}

static void modify_mask(int unused)
{
	struct qp qp;
	const struct transition *transition = prepare(&qp, 0);
	struct ib_uverbs_modify_qp attr =
		qp_modify_request(&qp, transition->to, required_in(&qp, transition));

	LOOSE_FLAGS(attr.attr_mask, KNOWN_MASK_BITS);
	LOOSE(attr.attr_mask, 0);
	leave_uninitialised(&attr);
	TRY(COMMAND(MODIFY_QP), PART(attr));
	try_query(&qp);
}

static void modify_state(int unused)
{
	struct qp qp;
	const struct transition *transition = prepare(&qp, 0);
	struct ib_uverbs_ex_modify_qp_resp reply;
	struct ib_uverbs_ex_modify_qp core = {
		qp_modify_request(&qp, transition->to, required_in(&qp, transition)),
		.rate_limit = draw_wide(1, 32),
	};

	if (LOOSE(core.base.qp_state, IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS,
		  IBV_QPS_SQD, IBV_QPS_SQE, IBV_QPS_ERR, IBV_QPS_ERR + 1))
		core.base.attr_mask = IBV_QP_STATE;
	if (loose_case("rate_limit"))
		core.base.attr_mask |= IBV_QP_RATE_LIMIT;
	leave_uninitialised(&core.base);
	TRY_LENGTHS(EXTENDED(MODIFY_QP), PART(core), .reply = PART(reply));
	try_query(&qp);
}

/* A QP in the state where transition @index begins claims another, and goes to RTS. */
static void claim_state(int index)
{
	struct qp qp = qp_new(qp_request(IBV_QPT_UD));
	struct ib_uverbs_modify_qp attr;

	qp_walk_until(&qp, &transitions[index]);
	attr = qp_modify_request(&qp, IBV_QPS_RTS, IBV_QP_CUR_STATE);
	LOOSE(attr.cur_qp_state, IBV_QPS_RESET, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QPS_SQD, IBV_QPS_SQE,
	      IBV_QPS_ERR + 1);
	if (attr.cur_qp_state == IBV_QPS_RTR)
		attr.attr_mask |= IBV_QP_SQ_PSN;
	leave_uninitialised(&attr);
	TRY(COMMAND(MODIFY_QP), PART(attr));
	try_query(&qp);
}

const struct step modify_qp_steps[] = {
	{ "modify_qp/pkey_index", modify_attribute, IBV_QP_PKEY_INDEX },
	{ "modify_qp/port", modify_attribute, IBV_QP_PORT },
	{ "modify_qp/qkey", modify_attribute, IBV_QP_QKEY },
	{ "modify_qp/av", modify_attribute, IBV_QP_AV },
	{ "modify_qp/alt_path", modify_attribute, IBV_QP_ALT_PATH },
	{ "modify_qp/alt_path_to_rtr", alt_path_to_rtr },
	{ "modify_qp/path_mtu", modify_attribute, IBV_QP_PATH_MTU },
	{ "modify_qp/path_mig_state", modify_attribute, IBV_QP_PATH_MIG_STATE },
	{ "modify_qp/dest_qpn", modify_attribute, IBV_QP_DEST_QPN },
	{ "modify_qp/access_flags", modify_attribute, IBV_QP_ACCESS_FLAGS },
	{ "modify_qp/timeout", modify_attribute, IBV_QP_TIMEOUT },
	{ "modify_qp/retry_cnt", modify_attribute, IBV_QP_RETRY_CNT },
	{ "modify_qp/rnr_retry", modify_attribute, IBV_QP_RNR_RETRY },
	{ "modify_qp/min_rnr_timer", modify_attribute, IBV_QP_MIN_RNR_TIMER },
	{ "modify_qp/rq_psn", modify_attribute, IBV_QP_RQ_PSN },
	{ "modify_qp/sq_psn", modify_attribute, IBV_QP_SQ_PSN },
	{ "modify_qp/max_rd_atomic", modify_attribute, IBV_QP_MAX_QP_RD_ATOMIC },
	{ "modify_qp/max_dest_rd_atomic", modify_attribute, IBV_QP_MAX_DEST_RD_ATOMIC },
	{ "modify_qp/sqd_async_notify", modify_attribute, IBV_QP_EN_SQD_ASYNC_NOTIFY },
	{ "modify_qp/mask", modify_mask },
	{ "modify_qp/state", modify_state },
	{ "modify_qp/cur_state_in_rtr", claim_state, RTR_TO_RTS },
	{ "modify_qp/cur_state_in_rts", claim_state, RTS_TO_RTS },
	{}
};

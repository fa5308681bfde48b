// SPDX-License-Identifier: GPL-2.0
/* From verbs attributes to the firmware's QP context, and back. All of this is pure. */
#include "hw/defs.h"
#include "hw/av.h"
#include "hw/qpc.h"

#define LOG_ACK_INTERVAL	8
#define LOG_MAD_MESSAGE		11
#define LOG_UD_MESSAGE		13
#define OPTIONAL_ACCESS		(MLX4_QP_OPTPAR_RRE | MLX4_QP_OPTPAR_RWE | MLX4_QP_OPTPAR_RAE)

static const enum mlx4_qp_state card_states[] = {
	[IB_QPS_RESET] = MLX4_QP_STATE_RST,
	[IB_QPS_INIT] = MLX4_QP_STATE_INIT,
	[IB_QPS_RTR] = MLX4_QP_STATE_RTR,
	[IB_QPS_RTS] = MLX4_QP_STATE_RTS,
	[IB_QPS_SQD] = MLX4_QP_STATE_SQD,
	[IB_QPS_SQE] = MLX4_QP_STATE_SQER,
	[IB_QPS_ERR] = MLX4_QP_STATE_ERR,
};

static const u8 card_migration[] = {
	[IB_MIG_MIGRATED] = MLX4_QP_PM_MIGRATED,
	[IB_MIG_REARM] = MLX4_QP_PM_REARM,
	[IB_MIG_ARMED] = MLX4_QP_PM_ARMED,
};

static const struct {
	int verbs;
	u32 card;
} remote_rights[] = {
	{ IB_ACCESS_REMOTE_READ, MLX4_QP_BIT_RRE },
	{ IB_ACCESS_REMOTE_WRITE, MLX4_QP_BIT_RWE },
	{ IB_ACCESS_REMOTE_ATOMIC, MLX4_QP_BIT_RAE },
};

/* The firmware takes an optional field only if its bit is in the mask. */
static const struct {
	int attribute;
	u32 parameters;
} optional_parameters[] = {
	{ IB_QP_ACCESS_FLAGS, OPTIONAL_ACCESS },
	{ IB_QP_PKEY_INDEX, MLX4_QP_OPTPAR_PKEY_INDEX },
	{ IB_QP_QKEY, MLX4_QP_OPTPAR_Q_KEY },
	{ IB_QP_AV, MLX4_QP_OPTPAR_PRIMARY_ADDR_PATH | MLX4_QP_OPTPAR_SCHED_QUEUE },
	{ IB_QP_TIMEOUT, MLX4_QP_OPTPAR_ACK_TIMEOUT },
	{ IB_QP_RETRY_CNT, MLX4_QP_OPTPAR_RETRY_COUNT },
	{ IB_QP_RNR_RETRY, MLX4_QP_OPTPAR_RNR_RETRY },
	{ IB_QP_MAX_QP_RD_ATOMIC, MLX4_QP_OPTPAR_SRA_MAX },
	{ IB_QP_ALT_PATH, MLX4_QP_OPTPAR_ALT_ADDR_PATH },
	{ IB_QP_MIN_RNR_TIMER, MLX4_QP_OPTPAR_RNR_TIMEOUT },
	{ IB_QP_MAX_DEST_RD_ATOMIC, MLX4_QP_OPTPAR_RRA_MAX | OPTIONAL_ACCESS },
	{ IB_QP_PATH_MIG_STATE, MLX4_QP_OPTPAR_PM_STATE },
};

enum mlx4_qp_state mlx4r_card_state(enum ib_qp_state state)
{
	return card_states[state];
}

static u32 service_of(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return MLX4_QP_ST_RC;
	case IB_QPT_UC:
		return MLX4_QP_ST_UC;
	case IB_QPT_UD:
		return MLX4_QP_ST_UD;
	case IB_QPT_SMI:
	case IB_QPT_GSI:
	case IB_QPT_RAW_PACKET:
		return MLX4_QP_ST_MLX;
	default:
		return MLX4_QP_ST_XRC;
	}
}

static bool is_datagram(enum ib_qp_type type)
{
	return service_of(type) == MLX4_QP_ST_UD || service_of(type) == MLX4_QP_ST_MLX;
}

/* An attribute that the caller does not give leaves its field zero. */
static u32 given(const struct mlx4r_transition *step, int attribute, u32 value)
{
	return step->mask & attribute ? value : 0;
}

static u8 encode_ring(const struct mlx4r_ring_shape *ring)
{
	if (!ring->slots)
		return QPC_RING_ABSENT;
	return FIELD_PREP(QPC_RING_LOG_SLOTS, ilog2(ring->slots)) |
	       FIELD_PREP(QPC_RING_LOG_UNITS, ring->log_stride - ilog2(WQE_UNIT));
}

static u8 encode_sizes(const struct mlx4r_transition *step)
{
	const struct mlx4r_qp_traits *traits = step->traits;
	enum ib_mtu mtu = IB_MTU_4096;
	u32 log_message;

	if (traits->type == IB_QPT_UD) {
		u32 max_lso = traits->lso ? step->caps->max_gso_sz : 0;

		log_message = max_lso ? ilog2(max_lso) : LOG_UD_MESSAGE;
	} else if (is_datagram(traits->type)) {
		log_message = LOG_MAD_MESSAGE;
	} else {
		mtu = given(step, IB_QP_PATH_MTU, step->attr->path_mtu);
		log_message = given(step, IB_QP_PATH_MTU, ilog2(step->caps->max_msg_sz));
	}
	return FIELD_PREP(QPC_MTU, mtu) | FIELD_PREP(QPC_LOG_MESSAGE, log_message);
}

static void encode_identity(const struct mlx4r_transition *step, struct mlx4_qp_context *context)
{
	const struct mlx4r_qp_traits *traits = step->traits;
	/* An unknown state is zero in the context, which means Armed. */
	u32 migration = min_t(u32, given(step, IB_QP_PATH_MIG_STATE, step->attr->path_mig_state),
			      IB_MIG_ARMED);

	context->flags = cpu_to_be32(FIELD_PREP(QPC_FLAGS_STATE, card_states[step->next.state]) |
				     FIELD_PREP(QPC_FLAGS_SERVICE, service_of(traits->type)) |
				     FIELD_PREP(QPC_FLAGS_MIGRATION, card_migration[migration]));
	context->pd = cpu_to_be32(traits->pd);
	context->usr_page = cpu_to_be32(traits->uar);
	context->mtu_msgmax = encode_sizes(step);
	context->sq_size_stride = encode_ring(&traits->shape.send);
	context->rq_size_stride = encode_ring(&traits->shape.recv);
	context->cqn_send = cpu_to_be32(traits->send_cq);
	context->cqn_recv = cpu_to_be32(traits->recv_cq);
	if (traits->has_srq)
		context->srqn = cpu_to_be32(QPC_USES_SRQ | traits->srq);
	if (traits->inline_receive)
		context->param3 = cpu_to_be32(QPC_P3_INLINE_RECEIVE);

	if (step->from != IB_QPS_RESET)
		return;
	context->xrcd = cpu_to_be32(traits->xrc_domain);
	context->db_rec_addr = cpu_to_be64(traits->record);
	if (traits->no_prefetch)
		context->sq_size_stride |= QPC_RING_NO_PREFETCH;
	if (traits->privileged)
		context->rlkey_roce_mode = QPC_RESERVED_LKEY;
}

static void encode_requester(const struct mlx4r_transition *step, struct mlx4_qp_context *context)
{
	const struct ib_qp_attr *attr = step->attr;
	u32 reads = given(step, IB_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic);
	u32 retries = given(step, IB_QP_RETRY_CNT, attr->retry_cnt);
	u32 rnr_retries = given(step, IB_QP_RNR_RETRY, attr->rnr_retry);

	context->params1 = cpu_to_be32(FIELD_PREP(QPC_P1_LOG_ACK_INTERVAL, LOG_ACK_INTERVAL) |
				       FIELD_PREP(QPC_LOG_READS, order_base_2(reads)) |
				       FIELD_PREP(QPC_P1_RETRIES, retries) |
				       FIELD_PREP(QPC_P1_RNR_RETRIES, rnr_retries) |
				       (step->traits->privileged ? QPC_P1_FAST_REGISTER : 0));
	context->next_send_psn = cpu_to_be32(given(step, IB_QP_SQ_PSN, attr->sq_psn) & QPC_PSN);
	context->remote_qpn = cpu_to_be32(given(step, IB_QP_DEST_QPN, attr->dest_qp_num) &
					  QP_NUMBER);
}

static void encode_responder(const struct mlx4r_transition *step, struct mlx4_qp_context *context)
{
	const struct ib_qp_attr *attr = step->attr;
	u32 reads = given(step, IB_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic);
	u32 access = given(step, IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC, step->next.access);
	u32 rnr_timer = given(step, IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer);
	u32 params = FIELD_PREP(QPC_LOG_READS, order_base_2(reads));
	size_t i;

	/* The context cannot say "no reads in flight" but by taking the rights away. */
	if (!step->next.reads_in)
		access &= IB_ACCESS_REMOTE_WRITE;
	for (i = 0; i < ARRAY_SIZE(remote_rights); i++)
		if (access & remote_rights[i].verbs)
			params |= remote_rights[i].card;
	if (step->traits->has_srq)
		params |= MLX4_QP_BIT_RIC;

	context->params2 = cpu_to_be32(params);
	context->rnr_nextrecvpsn = cpu_to_be32(FIELD_PREP(QPC_RNR_TIMER, rnr_timer) |
					       (given(step, IB_QP_RQ_PSN, attr->rq_psn) & QPC_PSN));
	context->qkey = cpu_to_be32(given(step, IB_QP_QKEY, attr->qkey));
}

static u32 encode_primary_path(const struct mlx4r_transition *step, int counter,
			       struct mlx4_qp_path *path)
{
	const struct ib_qp_attr *attr = step->attr;
	u8 port = mlx4r_schedule_port(step->next.port);
	enum ib_qp_type type = step->traits->type;

	path->pkey_index = given(step, IB_QP_PKEY_INDEX, attr->pkey_index);
	path->ackto = FIELD_PREP(PATH_ACK_TIMEOUT, given(step, IB_QP_TIMEOUT, attr->timeout));
	if (step->mask & IB_QP_AV)
		mlx4r_path_encode(step->caps, &attr->ah_attr, step->next.port, path);

	if (step->from == IB_QPS_SQD && (step->mask & IB_QP_PORT)) {
		path->sched_queue |= port;
		return MLX4_QP_OPTPAR_SCHED_QUEUE;
	}
	if (step->next.state != IB_QPS_RTR)
		return 0;

	/* A datagram QP has no address, and learns its port only now. */
	if (is_datagram(type))
		path->sched_queue = port | (type == IB_QPT_SMI ? SCHEDULE_QP0 : SCHEDULE_DATA);
	/* The last counter is a sink. */
	path->counter_index = counter < 0 ? step->caps->max_counters - 1 : counter;
	return counter < 0 ? 0 : MLX4_QP_OPTPAR_COUNTER_INDEX;
}

u32 mlx4r_context_encode(const struct mlx4r_transition *step, int counter,
			 struct mlx4_qp_context *context)
{
	const struct ib_qp_attr *attr = step->attr;
	u32 optional;
	size_t i;

	memset(context, 0, sizeof(*context));
	encode_identity(step, context);
	encode_requester(step, context);
	encode_responder(step, context);
	optional = encode_primary_path(step, counter, &context->pri_path);

	if (step->mask & IB_QP_ALT_PATH) {
		struct mlx4_qp_path *path = &context->alt_path;

		mlx4r_path_encode(step->caps, &attr->alt_ah_attr, attr->alt_port_num, path);
		path->pkey_index = attr->alt_pkey_index;
		path->ackto = FIELD_PREP(PATH_ACK_TIMEOUT, attr->alt_timeout);
	}

	for (i = 0; i < ARRAY_SIZE(optional_parameters); i++)
		if (step->mask & optional_parameters[i].attribute)
			optional |= optional_parameters[i].parameters;
	return optional;
}

static void decode_states(u32 flags, struct ib_qp_attr *attr)
{
	u32 state = FIELD_GET(QPC_FLAGS_STATE, flags);
	size_t i;

	attr->sq_draining = state == MLX4_QP_STATE_SQ_DRAINING;
	attr->qp_state = attr->sq_draining ? IB_QPS_SQD : IB_QPS_ERR;
	for (i = 0; i < ARRAY_SIZE(card_states); i++)
		if (card_states[i] == state)
			attr->qp_state = i;
	for (i = 0; i < ARRAY_SIZE(card_migration); i++)
		if (card_migration[i] == FIELD_GET(QPC_FLAGS_MIGRATION, flags))
			attr->path_mig_state = i;
}

static void decode_paths(const struct mlx4_qp_context *context, enum ib_qp_type type,
			 struct ib_qp_attr *attr)
{
	const struct mlx4_qp_path *primary = &context->pri_path, *alt = &context->alt_path;

	attr->port_num = mlx4r_path_port(primary);
	attr->pkey_index = FIELD_GET(PATH_PKEY_INDEX, primary->pkey_index);
	attr->timeout = FIELD_GET(PATH_ACK_TIMEOUT, primary->ackto);
	if (is_datagram(type))
		return;

	mlx4r_path_decode(primary, &attr->ah_attr);
	mlx4r_path_decode(alt, &attr->alt_ah_attr);
	attr->alt_port_num = mlx4r_path_port(alt);
	attr->alt_pkey_index = FIELD_GET(PATH_PKEY_INDEX, alt->pkey_index);
	attr->alt_timeout = FIELD_GET(PATH_ACK_TIMEOUT, alt->ackto);
}

void mlx4r_context_decode(const struct mlx4_qp_context *context, enum ib_qp_type type,
			  struct ib_qp_attr *attr)
{
	size_t i;

	*attr = (struct ib_qp_attr) {
		.path_mtu = FIELD_GET(QPC_MTU, context->mtu_msgmax),
		.dest_qp_num = be32_get_bits(context->remote_qpn, QP_NUMBER),
		.qkey = be32_to_cpu(context->qkey),
		.sq_psn = be32_get_bits(context->next_send_psn, QPC_PSN),
		.max_rd_atomic = BIT(be32_get_bits(context->params1, QPC_LOG_READS)),
		.retry_cnt = be32_get_bits(context->params1, QPC_P1_RETRIES),
		.rnr_retry = be32_get_bits(context->params1, QPC_P1_RNR_RETRIES),
		.rq_psn = be32_get_bits(context->rnr_nextrecvpsn, QPC_PSN),
		.max_dest_rd_atomic = BIT(be32_get_bits(context->params2, QPC_LOG_READS)),
		.min_rnr_timer = be32_get_bits(context->rnr_nextrecvpsn, QPC_RNR_TIMER),
	};
	for (i = 0; i < ARRAY_SIZE(remote_rights); i++)
		if (be32_to_cpu(context->params2) & remote_rights[i].card)
			attr->qp_access_flags |= remote_rights[i].verbs;
	decode_states(be32_to_cpu(context->flags), attr);
	decode_paths(context, type, attr);
}

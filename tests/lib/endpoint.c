// SPDX-License-Identifier: GPL-2.0
/* A QP with its CQs and buffer, and its way through the states. */
#include "fixture.h"

#define DEFAULT_DEPTH		32
#define DEFAULT_BUFFER		(8 * KIB)
#define DEFAULT_RD_ATOMIC	4
#define DEFAULT_QKEY		0x1badcafe
#define ACK_TIMEOUT_4_S		20
#define RNR_TIMER_640_US	12
#define MAX_RETRIES		7	/* for RNR: without end */

struct ibv_ah_attr path_between(int from_port, int to_port)
{
	struct ibv_ah_attr path = { .dlid = port_attr(to_port)->lid, .port_num = from_port };

	if (port_attr(from_port)->link_layer == IBV_LINK_LAYER_ETHERNET)
		add_grh(&path, port_gid(to_port));
	return path;
}

void add_grh(struct ibv_ah_attr *path, union ibv_gid destination)
{
	path->is_global = 1;
	path->grh.dgid = destination;
	path->grh.sgid_index = port_gid_entry(path->port_num).gid_index;
	path->grh.hop_limit = 1;
}

struct ibv_qp_attr default_attr(int port)
{
	return (struct ibv_qp_attr){
		.port_num = port,
		.qkey = DEFAULT_QKEY,
		.qp_access_flags = REMOTE_RIGHTS,
		.path_mtu = IBV_MTU_1024,
		.sq_psn = random_word() & PSN_MASK,
		.max_rd_atomic = DEFAULT_RD_ATOMIC,
		.max_dest_rd_atomic = DEFAULT_RD_ATOMIC,
		.min_rnr_timer = RNR_TIMER_640_US,
		.timeout = ACK_TIMEOUT_4_S,
		.retry_cnt = MAX_RETRIES,
		.rnr_retry = MAX_RETRIES,
	};
}

static void add_queues(struct ibv_qp_init_attr_ex *init, const struct shape *shape)
{
	struct ibv_qp_cap *cap = &init->cap;

	*cap = shape->cap;
	cap->max_send_wr = cap->max_send_wr ?: DEFAULT_DEPTH;
	cap->max_recv_wr = cap->max_recv_wr ?: DEFAULT_DEPTH;
	cap->max_send_sge = cap->max_send_sge ?: 1;
	cap->max_recv_sge = cap->max_recv_sge ?: 1;
	/* The library rounds rings up; the CQs leave room for that. */
	init->send_cq = shape->send_cq ?: cq_new(2 * (cap->max_send_wr + DEFAULT_DEPTH));
	init->recv_cq = shape->recv_cq ?: cq_new(2 * cap->max_recv_wr);
	init->srq = shape->srq;
}

struct end *end_new(const struct shape *shape)
{
	struct end *end = zalloc(sizeof(*end));
	struct ibv_qp_init_attr_ex init = {
		.qp_type = shape->type ?: IBV_QPT_RC,
		.sq_sig_all = shape->signal_all,
		.comp_mask = shape->xrcd ? IBV_QP_INIT_ATTR_XRCD : IBV_QP_INIT_ATTR_PD,
		.pd = shape->pd ?: dev.pd,
		.xrcd = shape->xrcd,
		.create_flags = shape->create_flags,
	};

	if (shape->create_flags)
		init.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	if (!shape->xrcd) {
		end->buffer = buffer_new(init.pd, shape->buffer_len ?: DEFAULT_BUFFER, ALL_RIGHTS);
		add_queues(&init, shape);
	}
	end->qp = keep(QP, ibv_create_qp_ex(dev.context, &init));
	end->send_cq = init.send_cq;
	end->recv_cq = init.recv_cq;
	end->srq = init.srq;
	end->cap = init.cap;
	end->attr = default_attr(shape->port ?: dev.port);
	return end;
}

void aim(struct end *from, struct end *to)
{
	from->peer = to;
	from->attr.dest_qp_num = to->qp->qp_num;
	from->attr.rq_psn = to->attr.sq_psn;
	from->attr.ah_attr = path_between(from->attr.port_num, to->attr.port_num);
	from->ah = NULL;
}

struct end *pair_of(struct end *a, struct end *b)
{
	aim(a, b);
	aim(b, a);
	return a;
}

struct end *pair_new(const struct shape *shape)
{
	struct end *a = end_new(shape);

	return pair_of(a, end_new(shape));
}

struct end *pair_connected(const struct shape *shape)
{
	struct end *a = pair_new(shape);

	connect_pair(a);
	return a;
}

void connect_pair(struct end *a)
{
	raise_to(a, IBV_QPS_RTS);
	raise_to(a->peer, IBV_QPS_RTS);
}

void reconnect(struct end *a)
{
	move_to(a, IBV_QPS_RESET);
	move_to(a->peer, IBV_QPS_RESET);
	connect_pair(a);
}

/* From the table of Modify QP in the InfiniBand specification, and its XRC annex. */
int required_mask(const struct end *end, enum ibv_qp_state from, enum ibv_qp_state to)
{
	enum ibv_qp_type type = end->qp->qp_type;
	bool requests = type == IBV_QPT_RC || type == IBV_QPT_XRC_SEND;
	bool responds = type == IBV_QPT_RC || type == IBV_QPT_XRC_RECV;
	int mask = IBV_QP_STATE;

	if (type == IBV_QPT_RAW_PACKET) {
		if (from == IBV_QPS_RESET && to == IBV_QPS_INIT)
			mask |= IBV_QP_PORT;
	} else if (from == IBV_QPS_RESET && to == IBV_QPS_INIT) {
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT;
		mask |= type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
	} else if (from == IBV_QPS_INIT && to == IBV_QPS_RTR) {
		if (type != IBV_QPT_UD)
			mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
		if (responds)
			mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	} else if (from == IBV_QPS_RTR && to == IBV_QPS_RTS) {
		mask |= IBV_QP_SQ_PSN;
		if (requests || responds)
			mask |= IBV_QP_TIMEOUT;
		if (requests)
			mask |= IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
	}
	return mask;
}

int try_move(struct end *end, enum ibv_qp_state state, int optional_mask)
{
	end->attr.qp_state = state;
	return ibv_modify_qp(end->qp, &end->attr,
			     required_mask(end, end->qp->state, state) | optional_mask);
}

void move_with(struct end *end, enum ibv_qp_state state, int optional_mask)
{
	int error = try_move(end, state, optional_mask);

	if (error)
		fail("cannot move a QP from state %d to %d: %s", end->qp->state, state,
		     strerror(error));
}

void move_to(struct end *end, enum ibv_qp_state state)
{
	move_with(end, state, 0);
}

void raise_to(struct end *end, enum ibv_qp_state state)
{
	for (enum ibv_qp_state next = IBV_QPS_INIT; next <= MIN(state, IBV_QPS_RTS); next++)
		move_to(end, next);
	if (state == IBV_QPS_SQD)
		drain(end);
	else if (state == IBV_QPS_ERR)
		move_to(end, state);
}

void drain(struct end *end)
{
	end->attr.en_sqd_async_notify = 1;
	move_with(end, IBV_QPS_SQD, IBV_QP_EN_SQD_ASYNC_NOTIFY);
	expect_event(IBV_EVENT_SQ_DRAINED, end->qp);
}

struct ibv_qp_attr query(const struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	/* The mask is a hint; mlx4 answers with everything. */
	CHECK_EQ(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init), 0);
	return attr;
}

void await_state(const struct end *end, enum ibv_qp_state state)
{
	uint64_t deadline = wait_begin();

	while (query(end).qp_state != state)
		wait_more(deadline, "a QP to change its state");
}

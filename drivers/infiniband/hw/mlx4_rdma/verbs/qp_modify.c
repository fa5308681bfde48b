// SPDX-License-Identifier: GPL-2.0
/* modify_qp and query_qp. */
#include "trace.h"
#include "verbs/truncate.h"
#include "verbs/verbs.h"

static struct mlx4_dev *qp_mdev(const struct mlx4r_qp *qp)
{
	return to_mlx4r_dev(qp->ibqp.device)->mdev;
}

/* After a reset no CQE may name the QP, and its work queues start again at index 0. */
static void reset_kernel_queues(struct mlx4r_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;

	mlx4r_cq_purge(to_mlx4r_cq(ibqp->recv_cq), qp);
	if (ibqp->send_cq != ibqp->recv_cq)
		mlx4r_cq_purge(to_mlx4r_cq(ibqp->send_cq), qp);

	qp->last_wqe_reached = false;
	if (qp->rq.size.wqe_cnt)
		*qp->queue.db.kernel = 0;
}

/* Releases all that the QP has acquired since it left RESET. */
static void qp_reset_cleanup(struct mlx4r_qp *qp)
{
	if (qp->params.is_kernel)
		reset_kernel_queues(qp);
	mlx4r_qp_eth_release(qp);
	mlx4r_netif_qp_detach(qp);
	mlx4r_qp_counter_put(qp);
	if (qp->params.kind == MLX4R_QP_RSS)
		mlx4r_rss_detach_wqs(qp, false);
}

static int modify_qp_hw(struct mlx4r_dev *dev, struct mlx4r_qp *qp, struct mlx4_mtt *mtt,
			const struct mlx4r_modify_ctx *ctx)
{
	struct mlx4r_qp_eth eth = qp->eth;
	int err;

	lockdep_assert_held(&qp->mutex);
	if (!mlx4r_port_is_eth(dev, ctx->next.port)) {
		err = mlx4r_cmd_modify_qp(dev, &qp->mqp, mtt, ctx, &eth, qp->counter);
		if (!err)
			qp->eth.tx_port = 0;
		return err;
	}

	err = mlx4r_qp_eth_prepare(qp, ctx, &eth);
	if (err)
		return err;

	err = mlx4r_cmd_modify_qp(dev, &qp->mqp, mtt, ctx, &eth, qp->counter);
	if (err)
		mlx4r_qp_eth_abort(qp, ctx, &eth);
	else
		mlx4r_qp_eth_commit(qp, ctx, &eth);
	return err;
}

/* An RSS QP only receives, and its WQs start as soon as it has a port. */
static int modify_rss_qp_hw(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
			    const struct mlx4r_modify_ctx *ctx)
{
	int err;

	if (ctx->from == IB_QPS_INIT && ctx->next.state == IB_QPS_RTR)
		return modify_qp_hw(dev, qp, mlx4r_rss_mtt(qp), ctx);
	if (ctx->from != IB_QPS_RESET)
		return -EOPNOTSUPP;

	err = mlx4r_rss_attach_wqs(qp, ctx->next.port);
	if (err)
		return err;

	err = modify_qp_hw(dev, qp, mlx4r_rss_mtt(qp), ctx);
	if (err)
		mlx4r_rss_detach_wqs(qp, true);
	return err;
}

static void prepare_to_leave_reset(struct mlx4r_qp *qp, struct mlx4r_ucontext *ucontext)
{
	if (qp->params.kind == MLX4R_QP_RSS || mlx4r_queue_is_user(&qp->queue))
		return;

	mlx4r_sq_init_wqes(qp);
	/* An XRC target QP is created without a context, and takes the UAR of this caller. */
	if (ucontext)
		qp->params.uar_index = mlx4_to_hw_uar_index(qp_mdev(qp), ucontext->uar.index);
}

static void commit_transition(struct mlx4r_qp *qp, const struct mlx4r_modify_ctx *ctx)
{
	qp->attrs = ctx->next;
	if (ctx->mask & IB_QP_SQ_PSN)
		qp->sq.sqp_psn = ctx->attr->sq_psn;

	if (qp->ibqp.qp_type == IB_QPT_SMI)
		mlx4r_qp0_update_port(qp, qp->attrs.state);
	if (qp->attrs.state == IB_QPS_RESET)
		qp_reset_cleanup(qp);
}

/* The HCA enters SQE with no event, so a cur_qp_state of SQE is checked with QUERY_QP. */
static int check_hw_state_is_sqe(struct mlx4r_qp *qp)
{
	struct mlx4_qp_context qpc;
	int err;

	err = mlx4_qp_query(qp_mdev(qp), &qp->mqp, &qpc);
	if (err)
		return err;
	return be32_get_bits(qpc.flags, MLX4R_QPC_STATE) == MLX4_QP_STATE_SQER ? 0 : -EINVAL;
}

/* With too large a path MTU, short messages pass and long ones time out with no other sign. */
static void check_path_mtu(struct mlx4r_qp *qp, u32 port, enum ib_mtu path_mtu)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);
	enum ib_mtu active_mtu = READ_ONCE(mlx4r_port(dev, port)->active_mtu);

	if (active_mtu && path_mtu > active_mtu)
		ibdev_warn_ratelimited(&dev->ibdev,
				       "QP %#x of pid %d: path MTU %d exceeds port %u's active MTU of %d, so longer messages will be lost; lower path_mtu, or raise the MTU of the %s\n",
				       qp->ibqp.qp_num, task_tgid_nr(current),
				       ib_mtu_enum_to_int(path_mtu), port,
				       ib_mtu_enum_to_int(active_mtu),
				       mlx4r_port_is_eth(dev, port) ? "netdev" : "subnet");
}

static int make_transition(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
			   const struct mlx4r_modify_ctx *ctx)
{
	bool to_rtr = ctx->next.state == IB_QPS_RTR;
	int err;

	if (to_rtr) {
		mlx4r_qp_counter_get(qp, ctx->next.port);
		mlx4r_netif_qp_attach(qp, ctx->next.port);
	}
	if (qp->params.kind == MLX4R_QP_RSS)
		err = modify_rss_qp_hw(dev, qp, ctx);
	else
		err = modify_qp_hw(dev, qp, &qp->queue.buffer.mtt, ctx);
	if (err && to_rtr) {
		mlx4r_netif_qp_detach(qp);
		mlx4r_qp_counter_put(qp);
	}

	trace_mlx4_rdma_qp_transition(&qp->ibqp, ctx->from, ctx->next.state, ctx->mask, err);
	if (!err)
		commit_transition(qp, ctx);
	return err;
}

static int modify_one_qp(struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibqp->device);
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	struct mlx4r_modify_ctx ctx = {
		.caps = &dev->mdev->caps,
		.params = &qp->params,
		.attr = attr,
		.mask = mask,
	};
	struct mlx4r_refusal why;
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;

	guard(mutex)(&qp->mutex);
	if (mlx4r_check_modify_qp(&ctx, &qp->attrs, &why))
		return mlx4r_refuse(dev, "modify_qp", &why);

	/* A bond has one port, so IB_QP_PORT changes nothing once the QP has left RESET. */
	if (dev->bonded && ctx.from != IB_QPS_RESET)
		ctx.mask &= ~IB_QP_PORT;

	mlx4r_log_truncated_qp_attr(dev, attr, mask);
	if (mask & IB_QP_PATH_MTU)
		check_path_mtu(qp, ctx.next.port, attr->path_mtu);

	err = ctx.from == qp->attrs.state ? 0 : check_hw_state_is_sqe(qp);
	if (err)
		return err;

	if (ctx.from == IB_QPS_RESET) {
		if (ctx.next.state == IB_QPS_RESET)
			return 0;
		prepare_to_leave_reset(qp, mlx4r_udata_to_ucontext(udata));
	}
	return make_transition(dev, qp, &ctx);
}

static int mlx4r_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			   struct ib_udata *udata)
{
	struct ib_qp *roce_v2_gsi = to_mlx4r_qp(ibqp)->roce_v2_gsi;
	int err = modify_one_qp(ibqp, attr, mask, udata);
	int v2_err;

	if (!roce_v2_gsi)
		return err;

	/* After a send error only one of QP1's two QPs is in SQE. */
	if ((mask & IB_QP_CUR_STATE) && attr->cur_qp_state == IB_QPS_SQE) {
		v2_err = modify_one_qp(roce_v2_gsi, attr, mask, udata);
		return err ? v2_err : 0;
	}
	if (!err && modify_one_qp(roce_v2_gsi, attr, mask, udata))
		ibdev_err(ibqp->device, "the RoCE v2 QP1 of port %u failed a transition\n",
			  to_mlx4r_qp(ibqp)->attrs.port);
	return err;
}

void mlx4r_qp_reset(struct mlx4r_qp *qp)
{
	bool is_qp0 = qp->ibqp.qp_type == IB_QPT_SMI;
	int err;

	if (qp->attrs.state == IB_QPS_RESET)
		return;
	/* On an SR-IOV PF mlx4_core closes the port only after QP0's reset. */
	if (is_qp0 && !mlx4_is_master(qp_mdev(qp)))
		mlx4r_qp0_update_port(qp, IB_QPS_RESET);

	/* If 2RST_QP fails, mlx4_core resets the HCA, which also ends the QP's DMA. */
	err = mlx4_qp_modify(qp_mdev(qp), NULL, mlx4r_hw_qp_state(qp->attrs.state),
			     MLX4_QP_STATE_RST, NULL, 0, false, &qp->mqp);
	trace_mlx4_rdma_qp_transition(&qp->ibqp, qp->attrs.state, IB_QPS_RESET, 0, err);
	if (is_qp0)
		mlx4r_qp0_update_port(qp, IB_QPS_RESET);
	qp_reset_cleanup(qp);
}

static int query_qp_hw(struct mlx4r_qp *qp, struct ib_qp_attr *attr)
{
	struct mlx4_qp_context qpc;
	int err;

	lockdep_assert_held(&qp->mutex);
	err = mlx4_qp_query(qp_mdev(qp), &qp->mqp, &qpc);
	if (err)
		return err;

	mlx4r_qpc_decode(&qpc, qp->params.kind, attr);
	if (qp->eth.tx_port) {
		mlx4r_qpc_decode_eth(&qpc, attr);
		if (qp->ibqp.av_sgid_attr)
			attr->ah_attr.grh.sgid_index = qp->ibqp.av_sgid_attr->index;
	} else if (mlx4_is_slave(qp_mdev(qp))) {
		/* The PF has put the index of the VF's only GID in the port's table there. */
		attr->ah_attr.grh.sgid_index = 0;
		attr->alt_ah_attr.grh.sgid_index = 0;
	}

	/* The HCA enters SQE and ERR by itself. The QP context has the port only from RTR on. */
	qp->attrs.state = attr->qp_state;
	if (attr->qp_state == IB_QPS_INIT || to_mlx4r_dev(qp->ibqp.device)->bonded)
		attr->port_num = qp->attrs.port;
	return 0;
}

static int mlx4r_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_qp_init_attr *init)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	int err = 0;

	guard(mutex)(&qp->mutex);
	*attr = (struct ib_qp_attr) { .qp_state = qp->attrs.state };
	/* mlx4_ib never runs QUERY_QP on an RSS QP, but "rdma resource" needs an answer. */
	if (qp->params.kind == MLX4R_QP_RSS)
		attr->port_num = qp->attrs.port;
	else if (attr->qp_state != IB_QPS_RESET)
		err = query_qp_hw(qp, attr);
	if (err)
		return err;

	attr->cur_qp_state = attr->qp_state;
	mlx4r_get_qp_cap(qp, &attr->cap);
	*init = (struct ib_qp_init_attr) {
		.qp_type = ibqp->qp_type,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->sq_config.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
	};
	if (qp->block_mcast_loopback)
		init->create_flags |= IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	if (qp->params.lso)
		init->create_flags |= IB_QP_CREATE_IPOIB_UD_LSO;
	if (qp->is_netif)
		init->create_flags |= IB_QP_CREATE_NETIF_QP;
	return 0;
}

const struct ib_device_ops mlx4r_qp_modify_ops = {
	.modify_qp = mlx4r_modify_qp,
	.query_qp = mlx4r_query_qp,
};

// SPDX-License-Identifier: GPL-2.0
/* Moves queue pairs from state to state, and asks the card where they are. */
#include "verbs/cq.h"
#include "hw/defs.h"
#include "verbs/qp.h"
#include "trace.h"
#include "verbs/truncate.h"

static struct mlx4_dev *core_of(const struct mlx4r_qp *qp)
{
	return to_mlx4r_dev(qp->ibqp.device)->core;
}

/* A port's link is up while its QP0 can receive. If INIT_PORT fails, the other port still works. */
static void open_port(struct mlx4r_qp *qp)
{
	int err = mlx4_INIT_PORT(core_of(qp), qp->settings.port);

	if (err)
		ibdev_err(qp->ibqp.device,
			  "INIT_PORT failed (%d): port %u stays down until the driver is reloaded\n",
			  err, qp->settings.port);
	qp->port_is_open = !err;
}

static void close_port(struct mlx4r_qp *qp)
{
	if (qp->port_is_open)
		mlx4_CLOSE_PORT(core_of(qp), qp->settings.port);
	qp->port_is_open = false;
}

/* After a reset no completion may name the QP, and its rings start from the beginning. */
static void forget_requests(struct mlx4r_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;

	if (!qp->polled)
		return;

	mlx4r_cq_purge(to_mlx4r_cq(ibqp->recv_cq), qp);
	if (ibqp->send_cq != ibqp->recv_cq)
		mlx4r_cq_purge(to_mlx4r_cq(ibqp->send_cq), qp);

	qp->left_srq = false;
	if (qp->recv.shape.slots)
		*qp->queue.record.kernel.db = 0;
}

/* Gives up all that the QP has held since it left RESET. */
static void let_go(struct mlx4r_qp *qp)
{
	forget_requests(qp);
	mlx4r_link_release(qp);
	mlx4r_qp_counter_drop(qp);
	if (qp->eth.rss)
		mlx4r_rss_leave(qp, false);
}

int mlx4r_tell_card(struct mlx4r_dev *dev, struct mlx4_qp *core_qp, struct mlx4_mtt *mtt,
		    const struct mlx4r_transition *step, const struct mlx4r_ethernet *eth,
		    int counter)
{
	bool announce_drain = (step->mask & IB_QP_EN_SQD_ASYNC_NOTIFY) &&
			      step->attr->en_sqd_async_notify;
	u32 port = step->next.port;
	struct mlx4_qp_context context;
	u32 optional;
	int err;

	if (eth->has_counter)
		counter = eth->counter;
	else if (counter == NO_COUNTER)
		counter = mlx4r_port(dev, port)->traffic.counter;

	optional = mlx4r_context_encode(step, counter, &context);
	if (mlx4r_port_is_ethernet(dev, port))
		optional |= mlx4r_ethernet_encode(step, eth, &context);
	err = mlx4_qp_modify(dev->core, mtt, mlx4r_card_state(step->from),
			     mlx4r_card_state(step->next.state), &context, optional,
			     announce_drain, core_qp);
	/* A dead card's QPs are in error already, and their owners still have to drain them. */
	return step->next.state == IB_QPS_ERR && mlx4r_card_is_dead(dev) ? 0 : err;
}

static int make_transition(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
			   const struct mlx4r_transition *step)
{
	struct mlx4_mtt *mtt = qp->eth.rss ? mlx4r_rss_mtt(qp) : &qp->queue.buffer.mtt;
	struct mlx4r_ethernet eth = qp->eth;
	int err;

	lockdep_assert_held(&qp->mutex);
	if (!mlx4r_port_is_ethernet(dev, step->next.port)) {
		err = mlx4r_tell_card(dev, &qp->core, mtt, step, &eth, qp->counter);
		if (!err)
			qp->eth.card_port = 0;
		return err;
	}

	err = mlx4r_link_prepare(qp, step, &eth);
	if (err)
		return err;

	err = mlx4r_tell_card(dev, &qp->core, mtt, step, &eth, qp->counter);
	mlx4r_link_settle(qp, step, &eth, !err);
	return err;
}

/* An RSS QP only ever receives, and its work queues run from the moment it has a port. */
static int make_rss_transition(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
			       const struct mlx4r_transition *step)
{
	int err;

	if (step->from == IB_QPS_INIT && step->next.state == IB_QPS_RTR)
		return make_transition(dev, qp, step);
	if (step->from != IB_QPS_RESET)
		return -EOPNOTSUPP;

	err = mlx4r_rss_join(qp, step->next.port);
	if (err)
		return err;

	err = make_transition(dev, qp, step);
	if (err)
		mlx4r_rss_leave(qp, true);
	return err;
}

static void prepare_for_card(struct mlx4r_qp *qp, struct mlx4r_ucontext *caller)
{
	if (qp->eth.rss || mlx4r_queue_is_user(&qp->queue))
		return;

	mlx4r_send_ring_clear(qp);
	/* A target QP was made without a context, and takes the UAR of whoever starts it. */
	if (caller)
		qp->traits.uar = mlx4_to_hw_uar_index(core_of(qp), caller->uar.index);
}

static void after_transition(struct mlx4r_qp *qp, const struct mlx4r_transition *step)
{
	enum ib_qp_state state = step->next.state;

	qp->settings = step->next;
	if (step->mask & IB_QP_SQ_PSN)
		qp->mad_psn = step->attr->sq_psn;

	if (state == IB_QPS_RESET || state == IB_QPS_ERR)
		close_port(qp);
	if (state == IB_QPS_RESET)
		let_go(qp);
	if (state == IB_QPS_RTR && qp->traits.type == IB_QPT_SMI)
		open_port(qp);
}

/* The card announces no send error, so a caller's word for one is checked with it. */
static int confirm_send_error(struct mlx4r_qp *qp)
{
	struct mlx4_qp_context context;
	int err;

	err = mlx4_qp_query(core_of(qp), &qp->core, &context);
	if (err)
		return err;
	return be32_get_bits(context.flags, QPC_FLAGS_STATE) == MLX4_QP_STATE_SQER ? 0 : -EINVAL;
}

/* Short messages pass and long ones time out, and nothing else would say why. */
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
				       mlx4r_port_is_ethernet(dev, port) ? "netdev" : "subnet");
}

static int modify(struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibqp->device);
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	struct mlx4r_transition step = {
		.caps = &dev->core->caps,
		.traits = &qp->traits,
		.attr = attr,
		.mask = mask,
	};
	struct mlx4r_refusal why;
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;

	guard(mutex)(&qp->mutex);
	if (mlx4r_transition_plan(&step, &qp->settings, &why))
		return mlx4r_refuse(dev, "modify_qp", &why);

	mlx4r_log_truncated_qp_attr(dev, attr, mask);
	if (mask & IB_QP_PATH_MTU)
		check_path_mtu(qp, step.next.port, attr->path_mtu);

	err = step.from == qp->settings.state ? 0 : confirm_send_error(qp);
	if (err)
		return err;

	if (step.from == IB_QPS_RESET) {
		if (step.next.state == IB_QPS_RESET)
			return 0;
		prepare_for_card(qp, mlx4r_caller(udata));
	}

	if (step.next.state == IB_QPS_RTR)
		mlx4r_qp_counter_take(qp, step.next.port);
	err = qp->eth.rss ? make_rss_transition(dev, qp, &step) : make_transition(dev, qp, &step);
	if (err && step.next.state == IB_QPS_RTR)
		mlx4r_qp_counter_drop(qp);

	trace_mlx4_rdma_qp_transition(ibqp, step.from, step.next.state, mask, err);
	if (!err)
		after_transition(qp, &step);
	return err;
}

static int mlx4r_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			   struct ib_udata *udata)
{
	struct ib_qp *twin = to_mlx4r_qp(ibqp)->udp_twin;
	int err = modify(ibqp, attr, mask, udata);
	int twin_err;

	if (!twin)
		return err;

	/* After a failed send only one of the two has anything to recover from. */
	if ((mask & IB_QP_CUR_STATE) && attr->cur_qp_state == IB_QPS_SQE) {
		twin_err = modify(twin, attr, mask, udata);
		return err ? twin_err : 0;
	}
	if (!err && modify(twin, attr, mask, udata))
		ibdev_err(ibqp->device, "the RoCE v2 QP1 of port %u failed a transition\n",
			  to_mlx4r_qp(ibqp)->settings.port);
	return err;
}

void mlx4r_qp_stop(struct mlx4r_qp *qp)
{
	int err;

	close_port(qp);
	if (qp->settings.state == IB_QPS_RESET)
		return;

	/* If the firmware refuses, mlx4_core resets the card, which also ends its DMA. */
	err = mlx4_qp_modify(core_of(qp), NULL, mlx4r_card_state(qp->settings.state),
			     MLX4_QP_STATE_RST, NULL, 0, false, &qp->core);
	trace_mlx4_rdma_qp_transition(&qp->ibqp, qp->settings.state, IB_QPS_RESET, 0, err);
	let_go(qp);
}

static int ask_card(struct mlx4r_qp *qp, struct ib_qp_attr *attr)
{
	struct mlx4_qp_context context;
	int err;

	lockdep_assert_held(&qp->mutex);
	err = mlx4_qp_query(core_of(qp), &qp->core, &context);
	if (err)
		return err;

	mlx4r_context_decode(&context, qp->traits.type, attr);
	if (qp->eth.card_port) {
		mlx4r_ethernet_decode(&context, attr);
		if (qp->ibqp.av_sgid_attr)
			attr->ah_attr.grh.sgid_index = qp->ibqp.av_sgid_attr->index;
	}

	/* The card enters the error states by itself. It learns the port on the way to RTR. */
	qp->settings.state = attr->qp_state;
	if (attr->qp_state == IB_QPS_INIT || mlx4_is_bonded(core_of(qp)))
		attr->port_num = qp->settings.port;
	return 0;
}

static int mlx4r_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_qp_init_attr *init)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	int err = 0;

	guard(mutex)(&qp->mutex);
	*attr = (struct ib_qp_attr) { .qp_state = qp->settings.state };
	/* Stock software never reads an RSS context back, but rdma resource needs an answer. */
	if (qp->eth.rss)
		attr->port_num = qp->settings.port;
	else if (attr->qp_state != IB_QPS_RESET)
		err = ask_card(qp, attr);
	if (err)
		return err;

	attr->cur_qp_state = attr->qp_state;
	mlx4r_qp_capacities(qp, &attr->cap);
	*init = (struct ib_qp_init_attr) {
		.qp_type = ibqp->qp_type,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->rules.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
	};
	if (qp->blocks_own_multicast)
		init->create_flags |= IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	if (qp->traits.lso)
		init->create_flags |= IB_QP_CREATE_IPOIB_UD_LSO;
	return 0;
}

const struct ib_device_ops mlx4r_qp_state_ops = {
	.modify_qp = mlx4r_modify_qp,
	.query_qp = mlx4r_query_qp,
};

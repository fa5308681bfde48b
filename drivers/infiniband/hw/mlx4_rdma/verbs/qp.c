// SPDX-License-Identifier: GPL-2.0
/* Creates and destroys queue pairs. */
#include "verbs/cq.h"
#include "verbs/qp.h"
#include "verbs/srq.h"

#define CREATE_UDP_TWIN	IB_QP_CREATE_RESERVED_START

static int check_kind(struct mlx4r_dev *dev, const struct ib_qp_init_attr *init, bool for_user)
{
	u32 flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;

	switch (init->qp_type) {
	case IB_QPT_UD:
		/* IPoIB asks for NETIF_QP on any device with flow rules, and makes none itself. */
		if (!for_user)
			flags |= IB_QP_CREATE_IPOIB_UD_LSO | IB_QP_CREATE_NETIF_QP;
		break;
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		if (for_user || !rdma_is_port_valid(&dev->ibdev, init->port_num))
			return -EINVAL;
		flags |= CREATE_UDP_TWIN;
		break;
	case IB_QPT_XRC_INI:
		if (!(dev->core->caps.flags & MLX4_DEV_CAP_FLAG_XRC))
			return -EOPNOTSUPP;
		break;
	case IB_QPT_RAW_PACKET:	/* The RDMA core has checked for CAP_NET_RAW. */
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_XRC_TGT:
		break;
	default:
		return -EOPNOTSUPP;
	}
	return init->create_flags & ~flags ? -EOPNOTSUPP : 0;
}

static void name_neighbours(struct mlx4r_qp_traits *traits, struct ib_pd *pd,
			    const struct ib_qp_init_attr *init)
{
	struct ib_cq *send_cq = init->send_cq, *recv_cq = init->recv_cq;

	if (init->qp_type == IB_QPT_XRC_TGT) {
		const struct mlx4r_xrcd *xrcd = to_mlx4r_xrcd(init->xrcd);

		traits->xrc_domain = xrcd->number;
		traits->pd = xrcd->pd;
		send_cq = xrcd->cq;
	} else {
		traits->pd = mlx4r_pd_number(pd);
	}

	if (init->qp_type == IB_QPT_XRC_TGT || init->qp_type == IB_QPT_XRC_INI) {
		recv_cq = send_cq;
	} else if (init->srq) {
		traits->has_srq = true;
		traits->srq = to_mlx4r_srq(init->srq)->core.srqn;
	}
	traits->send_cq = to_mlx4r_cq(send_cq)->core.cqn;
	traits->recv_cq = to_mlx4r_cq(recv_cq)->core.cqn;
}

/* Decides all about the QP that needs no resources. @request is NULL in the kernel. */
static int plan_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp, const struct ib_qp_init_attr *init,
		   const struct mlx4r_qp_request *request)
{
	struct mlx4r_qp_traits *traits = &qp->traits;
	const struct mlx4_caps *caps = &dev->core->caps;
	struct mlx4r_refusal why;

	if (mlx4r_qp_shape(caps, init, request, &traits->shape, &why))
		return mlx4r_refuse(dev, "create_qp", &why);

	name_neighbours(traits, qp->ibqp.pd, init);
	traits->type = init->qp_type;
	traits->lso = init->create_flags & IB_QP_CREATE_IPOIB_UD_LSO;
	/* A target QP is made in the kernel, but it serves programs. */
	traits->privileged = !request && init->qp_type != IB_QPT_XRC_TGT;
	qp->polled = traits->privileged;
	qp->is_udp_twin = init->create_flags & CREATE_UDP_TWIN;
	qp->eth.link.over_udp = qp->is_udp_twin;
	if (request) {
		traits->no_prefetch = request->no_prefetch;
		traits->inline_receive = request->inline_receive;
		qp->max_inline = init->cap.max_inline_data;
	}

	qp->blocks_own_multicast = init->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	qp->send.shape = traits->shape.send;
	qp->recv.shape = traits->shape.recv;
	qp->rules = (struct mlx4r_send_rules) {
		.type = init->qp_type,
		.max_sge = traits->shape.send_sge_room,
		.max_bytes = min_t(u32, BIT(qp->send.shape.log_stride), caps->max_sq_desc_sz),
		.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR,
	};
	if (mlx4r_qp_is_special(qp)) {
		qp->settings.port = init->port_num;
		qp->eth.card_port = mlx4r_is_ethernet(caps, init->port_num) ? init->port_num : 0;
	}
	return 0;
}

static void destroy_memory(struct mlx4r_dev *dev, struct mlx4r_qp *qp)
{
	if (qp->polled) {
		kvfree(qp->send.wr_ids);
		kvfree(qp->recv.wr_ids);
	}
	if (!qp->eth.rss)
		mlx4r_queue_destroy(dev, &qp->queue);
	kfree(qp->eth.rss);
}

static int create_memory(struct mlx4r_dev *dev, struct mlx4r_qp *qp, struct mlx4r_ucontext *user,
			 const struct mlx4r_queue_request *place)
{
	const struct mlx4r_qp_shape *shape = &qp->traits.shape;
	const struct mlx4r_queue_plan plan = {
		.bytes = shape->bytes,
		.record_words = shape->recv.slots ? 1 : 0,
		.card_writes = qp->traits.inline_receive,
		.user = user,
		.place = *place,
	};
	int err;

	err = mlx4r_queue_create(dev, &qp->queue, &plan);
	if (err)
		return err;

	qp->traits.record = qp->queue.record.dma;
	qp->traits.uar = mlx4_to_hw_uar_index(dev->core, user ? user->uar.index : dev->uar.index);
	if (!qp->polled)
		return 0;

	/* Apart, since each is a power of two and their sum would be rounded up. */
	qp->send.wr_ids = kvmalloc_array(shape->send.slots, sizeof(u64), GFP_KERNEL);
	qp->recv.wr_ids = kvmalloc_array(shape->recv.slots, sizeof(u64), GFP_KERNEL);
	if (qp->send.wr_ids && qp->recv.wr_ids)
		return 0;

	destroy_memory(dev, qp);
	return -ENOMEM;
}

static bool has_fixed_number(const struct mlx4r_qp *qp)
{
	return mlx4r_qp_is_special(qp) && !qp->is_udp_twin;
}

/* On Ethernet, BlueFlame takes two bits of the number for a request to add a VLAN tag. */
static u8 kind_of_number(const struct mlx4r_qp *qp)
{
	if (qp->traits.type != IB_QPT_RAW_PACKET)
		return 0;
	return (qp->send.shape.capacity ? MLX4_RESERVE_ETH_BF_QP : 0) |
	       (qp->recv.shape.slots ? MLX4_RESERVE_A0_QP : 0);
}

/* The card has fixed numbers for QP0 of each port, then for QP1 of each. */
static int reserve_number(struct mlx4r_dev *dev, struct mlx4r_qp *qp, int *number)
{
	if (!has_fixed_number(qp))
		return mlx4_qp_reserve_range(dev->core, 1, 1, number, kind_of_number(qp),
					     qp->core.usage);

	*number = dev->core->phys_caps.base_sqpn + qp->settings.port - 1 +
		  (qp->traits.type == IB_QPT_GSI ? MLX4_MAX_PORTS : 0);
	return 0;
}

static void release_number(struct mlx4r_dev *dev, struct mlx4r_qp *qp, int number)
{
	if (!has_fixed_number(qp))
		mlx4_qp_release_range(dev->core, number & ~QP_NUMBER_XRC_TARGET, 1);
}

static void leave_core(struct mlx4r_dev *dev, struct mlx4r_qp *qp, bool keep_icm)
{
	mlx4_qp_remove(dev->core, &qp->core);
	if (keep_icm)
		mlx4r_free_qp_keep_icm(dev, &qp->core);
	else
		mlx4_qp_free(dev->core, &qp->core);
	mlx4r_qp_events_stop(qp);
}

static int take_number(struct mlx4r_dev *dev, struct mlx4r_qp *qp)
{
	int number, err;

	qp->core.usage = qp->polled ? MLX4_RES_USAGE_DRIVER : MLX4_RES_USAGE_USER_VERBS;
	err = reserve_number(dev, qp, &number);
	if (err)
		return err;

	err = mlx4_qp_alloc(dev->core, number, &qp->core);
	if (err)
		goto release;

	if (qp->polled)
		err = mlx4r_poll_add_qp(dev, qp);
	if (err)
		goto leave;

	/* The library tells by this bit that a CQE names an SRQ. */
	if (qp->traits.type == IB_QPT_XRC_TGT)
		qp->core.qpn |= QP_NUMBER_XRC_TARGET;
	qp->ibqp.qp_num = has_fixed_number(qp) ? qp->traits.type == IB_QPT_GSI : qp->core.qpn;
	return 0;

leave:
	leave_core(dev, qp, false);
release:
	release_number(dev, qp, number);
	return err;
}

void mlx4r_qp_capacities(const struct mlx4r_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->send.shape.capacity;
	cap->max_send_sge = qp->send.shape.max_sge;
	cap->max_recv_wr = qp->recv.shape.capacity;
	cap->max_recv_sge = qp->recv.shape.max_sge;
	cap->max_inline_data = qp->max_inline;
}

static int make_queues(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
		       struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mlx4r_qp_request request = {};
	int err;

	/* The kernel's data path expects both CQs. The RDMA core copies this into the QP. */
	if (init->qp_type == IB_QPT_XRC_INI && !udata) {
		init->recv_cq = init->send_cq;
		qp->ibqp.recv_cq = init->send_cq;
	}

	err = check_kind(dev, init, udata);
	if (!err && udata)
		err = mlx4r_get_qp_request(udata, &request);
	if (!err)
		err = plan_qp(dev, qp, init, udata ? &request : NULL);
	return err ?: create_memory(dev, qp, mlx4r_caller(udata), &request.queue);
}

/* Without the second QP1, RoCE v1 and all that needs no connection manager still work. */
static void make_udp_twin(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
			  const struct ib_qp_init_attr *init)
{
	struct ib_qp_init_attr twin_init;
	struct ib_qp *twin;

	if (init->qp_type != IB_QPT_GSI || qp->is_udp_twin ||
	    !rdma_protocol_roce_udp_encap(&dev->ibdev, init->port_num))
		return;

	twin_init = *init;
	twin_init.create_flags |= CREATE_UDP_TWIN;
	twin = ib_create_qp(qp->ibqp.pd, &twin_init);
	if (IS_ERR(twin))
		ibdev_err(&dev->ibdev, "cannot create the RoCE v2 QP1 of port %u: %pe\n",
			  init->port_num, twin);
	else
		qp->udp_twin = twin;
}

/* The core destroys no QP that it knows to be in a multicast group, or to have flow rules. */
static int mlx4r_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibqp->device);
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	int err = mlx4r_mcast_settle(qp);

	if (err)
		return err;

	if (qp->udp_twin)
		ib_destroy_qp(qp->udp_twin);
	mlx4r_qp_stop(qp);
	if (qp->polled)
		mlx4r_poll_remove_qp(dev, qp);
	leave_core(dev, qp, !has_fixed_number(qp));
	release_number(dev, qp, qp->core.qpn);
	destroy_memory(dev, qp);
	return 0;
}

static int mlx4r_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibqp->device);
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	int err;

	qp->counter = NO_COUNTER;
	mutex_init(&qp->mutex);
	spin_lock_init(&qp->send.lock);
	spin_lock_init(&qp->recv.lock);
	INIT_LIST_HEAD(&qp->groups);
	mlx4r_qp_events_init(qp);

	err = init->rwq_ind_tbl ? mlx4r_rss_plan(qp, init, udata) :
				  make_queues(dev, qp, init, udata);
	if (err)
		return err;

	err = take_number(dev, qp);
	if (err) {
		destroy_memory(dev, qp);
		return err;
	}

	mlx4r_qp_capacities(qp, &init->cap);
	make_udp_twin(dev, qp, init);
	return 0;
}

const struct ib_device_ops mlx4r_qp_ops = {
	.create_qp = mlx4r_create_qp,
	.destroy_qp = mlx4r_destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, mlx4r_qp, ibqp),
};

// SPDX-License-Identifier: GPL-2.0
/* Creates and destroys QPs. */
#include "verbs/verbs.h"

/* The RDMA core has checked CAP_NET_RAW for a raw packet QP. */
static int check_init_attr(struct mlx4r_dev *dev, enum mlx4r_qp_kind kind,
			   const struct ib_qp_init_attr *init, bool is_user)
{
	const struct mlx4r_qp_kind_info *info = &mlx4r_qp_kinds[kind];
	u32 flags = info->create_flags | (is_user ? 0 : info->kernel_create_flags);

	if (mlx4r_is_sqp(kind) && (is_user || !rdma_is_port_valid(&dev->ibdev, init->port_num)))
		return -EINVAL;
	if (info->is_xrc && !(dev->mdev->caps.flags & MLX4_DEV_CAP_FLAG_XRC))
		return -EOPNOTSUPP;
	return init->create_flags & ~flags ? -EOPNOTSUPP : 0;
}

static void set_object_numbers(struct mlx4r_qp_params *params, struct ib_pd *pd,
			       const struct ib_qp_init_attr *init)
{
	struct ib_cq *send_cq = init->send_cq, *recv_cq = init->recv_cq;

	if (params->kind == MLX4R_QP_XRC_TGT) {
		const struct mlx4r_xrcd *xrcd = to_mlx4r_xrcd(init->xrcd);

		params->xrcdn = xrcd->xrcdn;
		params->pdn = xrcd->pdn;
		send_cq = xrcd->cq;
	} else {
		params->pdn = mlx4r_pdn(pd);
	}

	if (mlx4r_qp_kinds[params->kind].is_xrc) {
		recv_cq = send_cq;
	} else if (init->srq) {
		params->has_srq = true;
		params->srqn = to_mlx4r_srq(init->srq)->msrq.srqn;
	}
	params->send_cqn = to_mlx4r_cq(send_cq)->mcq.cqn;
	params->recv_cqn = to_mlx4r_cq(recv_cq)->mcq.cqn;
}

/* Sets all that needs no resources. @ucmd is NULL for a QP whose buffer the kernel allocates. */
static int init_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp, const struct ib_qp_init_attr *init,
		   const struct mlx4r_qp_request *ucmd)
{
	const struct mlx4_caps *caps = &dev->mdev->caps;
	struct mlx4r_qp_params *params = &qp->params;
	struct mlx4r_refusal why;

	if (mlx4r_calc_qp_size(caps, params->kind, init, ucmd, &params->size, &why))
		return mlx4r_refuse(dev, "create_qp", &why);

	set_object_numbers(params, qp->ibqp.pd, init);
	params->lso = init->create_flags & IB_QP_CREATE_IPOIB_UD_LSO;
	/* The RDMA core creates an XRC target QP without udata, but it serves user space. */
	params->is_kernel = !ucmd && params->kind != MLX4R_QP_XRC_TGT;
	if (ucmd) {
		params->no_prefetch = ucmd->no_prefetch;
		params->inline_recv = ucmd->inline_receive;
		qp->max_inline_data = init->cap.max_inline_data;
	}

	qp->block_mcast_loopback = init->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	qp->is_netif = (init->create_flags & IB_QP_CREATE_NETIF_QP) && mlx4r_has_netif_qpns(dev);
	qp->sq.size = params->size.sq;
	qp->rq.size = params->size.rq;
	qp->sq_config = (struct mlx4r_sq_config) {
		.kind = params->kind,
		.max_sge = params->size.sq_sge_room,
		.max_wqe_bytes = min_t(u32, BIT(qp->sq.size.log_stride), caps->max_sq_desc_sz),
		.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR,
	};
	if (mlx4r_is_sqp(params->kind)) {
		qp->attrs.port = init->port_num;
		qp->eth.tx_port = mlx4r_is_eth(caps, init->port_num) ? init->port_num : 0;
	}
	return 0;
}

static void free_qp_memory(struct mlx4r_dev *dev, struct mlx4r_qp *qp)
{
	if (qp->params.is_kernel) {
		kvfree(qp->sq.wr_ids);
		kvfree(qp->rq.wr_ids);
	}
	if (qp->params.kind != MLX4R_QP_RSS)
		mlx4r_queue_destroy(dev, &qp->queue);
}

static int alloc_qp_memory(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
			   struct mlx4r_ucontext *ucontext, const struct mlx4r_queue_request *ucmd)
{
	const struct mlx4_uar *uar = ucontext ? &ucontext->uar : &dev->uar;
	const struct mlx4r_qp_size *size = &qp->params.size;
	const struct mlx4r_queue_attr attr = {
		.bytes = size->bytes,
		.db_words = size->rq.wqe_cnt ? 1 : 0,
		.hca_writes = qp->params.inline_recv,
		.ucontext = ucontext,
		.ucmd = *ucmd,
	};
	int err;

	err = mlx4r_queue_create(dev, &qp->queue, &attr);
	if (err)
		return err;

	qp->params.db_dma = qp->queue.db.dma;
	qp->params.uar_index = mlx4_to_hw_uar_index(dev->mdev, uar->index);
	/* The kernel also initializes the send queue of an XRC target QP. */
	if (!ucontext)
		mlx4r_ring_init(qp, &qp->sq);
	if (!qp->params.is_kernel)
		return 0;

	mlx4r_ring_init(qp, &qp->rq);
	/* Two allocations, since each is a power of two and kmalloc() would round up their sum. */
	qp->sq.wr_ids = kvmalloc_array(size->sq.wqe_cnt, sizeof(u64), GFP_KERNEL);
	qp->rq.wr_ids = kvmalloc_array(size->rq.wqe_cnt, sizeof(u64), GFP_KERNEL);
	if (qp->sq.wr_ids && qp->rq.wr_ids)
		return 0;

	free_qp_memory(dev, qp);
	return -ENOMEM;
}

static int create_qp_queues(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
			    struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mlx4r_qp_request ucmd = {};
	int err = 0;

	/* The data path expects both CQs. The RDMA core copies init->recv_cq into the QP later. */
	if (qp->params.kind == MLX4R_QP_XRC_INI && !udata) {
		init->recv_cq = init->send_cq;
		qp->ibqp.recv_cq = init->send_cq;
	}

	/* The request of an old provider ends before inline_receive. */
	if (udata)
		err = mlx4r_copy_from_udata(udata, &ucmd,
					    clamp(udata->inlen,
						  offsetofend(typeof(ucmd), no_prefetch),
						  sizeof(ucmd)));
	return err ?: init_qp(dev, qp, init, udata ? &ucmd : NULL) ?:
	       alloc_qp_memory(dev, qp, mlx4r_udata_to_ucontext(udata), &ucmd.queue);
}

static bool has_fixed_qpn(const struct mlx4r_qp *qp)
{
	return mlx4r_qp_kinds[qp->params.kind].has_fixed_qpn;
}

/* On Ethernet, a BlueFlame write uses two bits of the QPN to ask for VLAN insertion. */
static u8 qpn_reserve_flags(const struct mlx4r_qp *qp)
{
	if (qp->params.kind != MLX4R_QP_RAW_PACKET)
		return 0;
	return (qp->sq.size.max_wr ? MLX4_RESERVE_ETH_BF_QP : 0) |
	       (qp->rq.size.wqe_cnt ? MLX4_RESERVE_A0_QP : 0);
}

static int reserve_qpn(struct mlx4r_dev *dev, struct mlx4r_qp *qp,
		       const struct ib_qp_init_attr *init, int *qpn)
{
	if (qp->is_netif)
		return mlx4r_netif_qpn_alloc(dev, qpn);
	if (!has_fixed_qpn(qp))
		return mlx4_qp_reserve_range(dev->mdev, 1, 1, qpn, qpn_reserve_flags(qp),
					     qp->mqp.usage);

	*qpn = mlx4r_sqp_qpn(dev, qp->params.kind, init);
	return 0;
}

static void release_qpn(struct mlx4r_dev *dev, struct mlx4r_qp *qp, int qpn)
{
	if (qp->is_netif)
		mlx4r_netif_qpn_free(dev, qpn);
	else if (!has_fixed_qpn(qp))
		mlx4_qp_release_range(dev->mdev, qpn & ~MLX4R_QPN_XRC_TGT, 1);
}

static void free_mqp(struct mlx4r_dev *dev, struct mlx4r_qp *qp, bool keep_icm)
{
	mlx4_qp_remove(dev->mdev, &qp->mqp);
	if (keep_icm)
		mlx4r_free_qp_keep_icm(dev, &qp->mqp);
	else
		mlx4_qp_free(dev->mdev, &qp->mqp);
	/* In this order, since the software flush can raise an event. */
	mlx4r_flush_stop(qp);
	mlx4r_qp_events_stop(qp);
}

static int alloc_mqp(struct mlx4r_dev *dev, struct mlx4r_qp *qp, const struct ib_qp_init_attr *init)
{
	int qpn, err;

	qp->mqp.usage = qp->params.is_kernel ? MLX4_RES_USAGE_DRIVER : MLX4_RES_USAGE_USER_VERBS;
	err = reserve_qpn(dev, qp, init, &qpn);
	if (err)
		return err;

	err = mlx4_qp_alloc(dev->mdev, qpn, &qp->mqp);
	if (err)
		goto release_qpn;

	if (qp->params.is_kernel)
		mlx4r_add_kernel_qp(dev, qp);

	/* By this bit of a CQE's QPN, the provider knows that the CQE names an XRC SRQ. */
	if (qp->params.kind == MLX4R_QP_XRC_TGT)
		qp->mqp.qpn |= MLX4R_QPN_XRC_TGT;
	qp->ibqp.qp_num = has_fixed_qpn(qp) && init->qp_type <= IB_QPT_GSI ? init->qp_type :
									     qp->mqp.qpn;
	err = mlx4r_is_proxy(qp->params.kind) ? mlx4r_proxy_qp_init(qp) : 0;
	if (!err)
		return 0;

	mlx4r_remove_kernel_qp(dev, qp);
	free_mqp(dev, qp, false);
release_qpn:
	release_qpn(dev, qp, qpn);
	return err;
}

static int mlx4r_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibqp->device);
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	int kind = mlx4r_qp_kind_of(&dev->mdev->caps, init);
	int err;

	err = kind < 0 ? kind : check_init_attr(dev, kind, init, udata);
	if (err)
		return err;

	qp->params.kind = kind;
	qp->counter = MLX4R_NO_COUNTER;
	mutex_init(&qp->mutex);
	spin_lock_init(&qp->sq.lock);
	spin_lock_init(&qp->rq.lock);
	INIT_LIST_HEAD(&qp->mcast_list);
	mlx4r_qp_events_init(qp);
	mlx4r_flush_init(qp);

	err = kind == MLX4R_QP_RSS ? mlx4r_rss_init_qp(qp, init, udata) :
				     create_qp_queues(dev, qp, init, udata);
	if (err)
		return err;

	err = alloc_mqp(dev, qp, init);
	if (err) {
		free_qp_memory(dev, qp);
		return err;
	}

	mlx4r_get_qp_cap(qp, &init->cap);
	if (kind == MLX4R_QP_GSI)
		mlx4r_create_roce_v2_gsi(qp, init);
	return 0;
}

/* The RDMA core destroys no QP that it knows to be in a multicast group, or to have flows. */
static int mlx4r_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibqp->device);
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	int err = mlx4r_mcast_retry_detach(qp);

	if (err)
		return err;

	if (qp->roce_v2_gsi)
		ib_destroy_qp(qp->roce_v2_gsi);
	if (mlx4r_is_proxy(qp->params.kind))
		mlx4r_proxy_qp_stop(qp);
	else if (has_fixed_qpn(qp))
		mlx4r_sqp_stop(qp);
	else
		mlx4r_qp_reset(qp);
	/* Again, in case the command failed when the QP was reset. */
	mlx4r_netif_qp_detach(qp);
	if (qp->params.is_kernel)
		mlx4r_remove_kernel_qp(dev, qp);
	/* Under SR-IOV mlx4_core releases no QPN whose ICM is still mapped. */
	free_mqp(dev, qp, !has_fixed_qpn(qp) && !mlx4_is_mfunc(dev->mdev));
	release_qpn(dev, qp, qp->mqp.qpn);
	free_qp_memory(dev, qp);
	return 0;
}

const struct ib_device_ops mlx4r_qp_ops = {
	.create_qp = mlx4r_create_qp,
	.destroy_qp = mlx4r_destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, mlx4r_qp, ibqp),
};

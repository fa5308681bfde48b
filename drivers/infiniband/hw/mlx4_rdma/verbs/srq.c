// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues, basic and XRC: creation, the SRQ limit, and events. */
#include "verbs/verbs.h"

static void mlx4r_srq_event(struct mlx4_srq *msrq, enum mlx4_event type)
{
	struct ib_srq *ibsrq = &container_of(msrq, struct mlx4r_srq, msrq)->ibsrq;
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = type == MLX4_EVENT_TYPE_SRQ_LIMIT ? IB_EVENT_SRQ_LIMIT_REACHED :
							     IB_EVENT_SRQ_ERR,
	};

	mlx4r_deliver_event(&event, msrq->srqn, ibsrq->event_handler, ibsrq->srq_context);
}

static void free_srq_arrays(struct mlx4r_srq *srq)
{
	kvfree(srq->wr_ids);
	kvfree(srq->free_wqes);
}

static int create_srq_queue(struct mlx4r_dev *dev, struct mlx4r_srq *srq, struct ib_udata *udata)
{
	struct mlx4r_queue_attr attr = {
		.bytes = mlx4r_queue_bytes(&srq->size),
		.db_words = 1,
		/* mlx4_ib never gives an SRQ larger MTT pages, so they are untested. */
		.base_pages_only = true,
		.ucontext = mlx4r_udata_to_ucontext(udata),
	};
	int err;

	if (udata)
		return mlx4r_copy_from_udata(udata, &attr.ucmd, sizeof(attr.ucmd)) ?:
		       mlx4r_queue_create(dev, &srq->queue, &attr);

	srq->wr_ids = kvmalloc_array(srq->size.wqe_cnt, sizeof(*srq->wr_ids), GFP_KERNEL);
	/* Whole cache lines, since pollers write it and posters may write its neighbours. */
	srq->free_wqes = kvmalloc(L1_CACHE_ALIGN(srq->size.wqe_cnt * sizeof(u16)), GFP_KERNEL);
	err = srq->wr_ids && srq->free_wqes ? mlx4r_queue_create(dev, &srq->queue, &attr) : -ENOMEM;
	if (err) {
		free_srq_arrays(srq);
		return err;
	}
	mlx4r_srq_init_wqes(srq);
	return 0;
}

static void destroy_srq_queue(struct mlx4r_dev *dev, struct mlx4r_srq *srq)
{
	if (!mlx4r_queue_is_user(&srq->queue))
		free_srq_arrays(srq);
	mlx4r_queue_destroy(dev, &srq->queue);
}

static int create_srq_hw(struct mlx4r_dev *dev, struct mlx4r_srq *srq,
			 const struct ib_srq_init_attr *init)
{
	/* A basic SRQ completes on its QPs' CQs, and has an XRCD that no target QP can have. */
	u32 xrcdn = dev->mdev->caps.reserved_xrcds;
	u32 cqn = 0;

	if (init->srq_type == IB_SRQT_XRC) {
		xrcdn = to_mlx4r_xrcd(init->ext.xrc.xrcd)->xrcdn;
		cqn = to_mlx4r_cq(init->ext.cq)->mcq.cqn;
	}

	srq->msrq.event = mlx4r_srq_event;
	srq->msrq.max = srq->size.wqe_cnt;
	srq->msrq.wqe_shift = srq->size.log_stride;
	return mlx4_srq_alloc(dev->mdev, mlx4r_pdn(srq->ibsrq.pd), cqn, xrcdn,
			      &srq->queue.buffer.mtt, srq->queue.db.dma, &srq->msrq);
}

static int mlx4r_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			    struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibsrq->device);
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	struct mlx4r_refusal why;
	int err;

	/* A kernel CQ could hold an XRC SRQ's CQEs for a target QP that has been freed. */
	if (init->srq_type != IB_SRQT_BASIC && !(init->srq_type == IB_SRQT_XRC && udata))
		return -EOPNOTSUPP;
	if (mlx4r_calc_srq_size(&dev->mdev->caps, &init->attr, &srq->size, &why))
		return mlx4r_refuse(dev, "create_srq", &why);

	spin_lock_init(&srq->lock);
	spin_lock_init(&srq->free_lock);
	err = create_srq_queue(dev, srq, udata);
	if (err)
		return err;

	err = create_srq_hw(dev, srq, init);
	if (err)
		goto destroy_queue;

	err = mlx4r_respond_number(udata, srq->msrq.srqn);
	if (err)
		goto free_srq;

	if (init->srq_type == IB_SRQT_XRC)
		ibsrq->ext.xrc.srq_num = srq->msrq.srqn;
	init->attr.max_wr = srq->size.max_wr;
	return 0;

free_srq:
	mlx4_srq_free(dev->mdev, &srq->msrq);
destroy_queue:
	destroy_srq_queue(dev, srq);
	return err;
}

static int mlx4r_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibsrq->device);
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);

	mlx4_srq_free(dev->mdev, &srq->msrq);
	destroy_srq_queue(dev, srq);
	return 0;
}

static int mlx4r_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			    enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibsrq->device);
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	struct mlx4r_refusal why;

	/* The HCA cannot resize an SRQ. */
	if (mlx4r_above(&why, "IB_SRQ_MAX_WR in attr_mask", mask & IB_SRQ_MAX_WR, 0))
		return mlx4r_refuse(dev, "modify_srq", &why);
	if (!(mask & IB_SRQ_LIMIT))
		return 0;
	if (mlx4r_above(&why, "srq_limit", attr->srq_limit, srq->size.max_wr))
		return mlx4r_refuse(dev, "modify_srq", &why);

	return mlx4_srq_arm(dev->mdev, &srq->msrq, attr->srq_limit);
}

static int mlx4r_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	int limit, err;

	err = mlx4_srq_query(to_mlx4r_dev(ibsrq->device)->mdev, &srq->msrq, &limit);
	if (!err)
		*attr = (struct ib_srq_attr) {
			.max_wr = srq->size.max_wr,
			.max_sge = srq->size.max_sge,
			.srq_limit = limit,
		};
	return err;
}

const struct ib_device_ops mlx4r_srq_ops = {
	.create_srq = mlx4r_create_srq,
	.destroy_srq = mlx4r_destroy_srq,
	.modify_srq = mlx4r_modify_srq,
	.query_srq = mlx4r_query_srq,
	INIT_RDMA_OBJ_SIZE(ib_srq, mlx4r_srq, ibsrq),
};

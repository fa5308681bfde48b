// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues, basic and XRC: creation, the limit, and events. */
#include "verbs/cq.h"
#include "verbs/srq.h"
#include "trace.h"

static void event_arrived(struct mlx4_srq *core_srq, enum mlx4_event type)
{
	struct ib_srq *ibsrq = &container_of(core_srq, struct mlx4r_srq, core)->ibsrq;
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = type == MLX4_EVENT_TYPE_SRQ_LIMIT ? IB_EVENT_SRQ_LIMIT_REACHED :
							     IB_EVENT_SRQ_ERR,
	};

	trace_mlx4_rdma_async_event(&event, core_srq->srqn);
	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static int create_memory(struct mlx4r_dev *dev, struct mlx4r_srq *srq, struct ib_udata *udata)
{
	struct mlx4r_queue_plan plan = {
		.bytes = mlx4r_ring_bytes(&srq->shape),
		.record_words = 1,
		/* No stock software gives an SRQ larger pages. */
		.base_pages_only = true,
		.user = mlx4r_caller(udata),
	};
	int err;

	if (udata)
		return mlx4r_get_request(udata, &plan.place, sizeof(plan.place)) ?:
		       mlx4r_queue_create(dev, &srq->queue, &plan);

	srq->wr_ids = kvcalloc(srq->shape.slots, sizeof(*srq->wr_ids), GFP_KERNEL);
	if (!srq->wr_ids)
		return -ENOMEM;

	err = mlx4r_queue_create(dev, &srq->queue, &plan);
	if (err) {
		kvfree(srq->wr_ids);
		return err;
	}
	mlx4r_srq_link_all(srq);
	return 0;
}

static void destroy_memory(struct mlx4r_dev *dev, struct mlx4r_srq *srq)
{
	mlx4r_queue_destroy(dev, &srq->queue);
	kvfree(srq->wr_ids);
}

static int hand_to_card(struct mlx4r_dev *dev, struct mlx4r_srq *srq,
			const struct ib_srq_init_attr *init)
{
	/* A basic SRQ completes on its QPs' CQs, and has a domain that no target QP can have. */
	u32 domain = dev->core->caps.reserved_xrcds;
	u32 cq = 0;

	if (init->srq_type == IB_SRQT_XRC) {
		domain = to_mlx4r_xrcd(init->ext.xrc.xrcd)->number;
		cq = to_mlx4r_cq(init->ext.cq)->core.cqn;
	}

	srq->core.event = event_arrived;
	srq->core.max = srq->shape.slots;
	srq->core.wqe_shift = srq->shape.log_stride;
	return mlx4_srq_alloc(dev->core, mlx4r_pd_number(srq->ibsrq.pd), cq, domain,
			      &srq->queue.buffer.mtt, srq->queue.record.dma, &srq->core);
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
	if (mlx4r_srq_shape(&dev->core->caps, &init->attr, &srq->shape, &why))
		return mlx4r_refuse(dev, "create_srq", &why);

	spin_lock_init(&srq->lock);
	err = create_memory(dev, srq, udata);
	if (err)
		return err;

	err = hand_to_card(dev, srq, init);
	if (err)
		goto destroy_memory;

	err = mlx4r_put_number(udata, srq->core.srqn);
	if (err)
		goto take_back;

	if (init->srq_type == IB_SRQT_XRC)
		ibsrq->ext.xrc.srq_num = srq->core.srqn;
	init->attr.max_wr = srq->shape.capacity;
	return 0;

take_back:
	mlx4_srq_free(dev->core, &srq->core);
destroy_memory:
	destroy_memory(dev, srq);
	return err;
}

static int mlx4r_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibsrq->device);
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);

	mlx4_srq_free(dev->core, &srq->core);
	destroy_memory(dev, srq);
	return 0;
}

static int mlx4r_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			    enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibsrq->device);
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	struct mlx4r_refusal why;

	/* The card cannot resize an SRQ. */
	if (mlx4r_above(&why, "IB_SRQ_MAX_WR in attr_mask", mask & IB_SRQ_MAX_WR, 0))
		return mlx4r_refuse(dev, "modify_srq", &why);
	if (!(mask & IB_SRQ_LIMIT))
		return 0;
	if (mlx4r_above(&why, "srq_limit", attr->srq_limit, srq->shape.capacity))
		return mlx4r_refuse(dev, "modify_srq", &why);

	return mlx4_srq_arm(dev->core, &srq->core, attr->srq_limit);
}

static int mlx4r_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	int limit, err;

	err = mlx4_srq_query(to_mlx4r_dev(ibsrq->device)->core, &srq->core, &limit);
	if (!err)
		*attr = (struct ib_srq_attr) {
			.max_wr = srq->shape.capacity,
			.max_sge = srq->shape.max_sge,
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

// SPDX-License-Identifier: GPL-2.0
/* Completion queues: creation, resizing, moderation and events. */
#include <linux/mlx4/cq.h>

#include "hw/cqe.h"
#include "verbs/verbs.h"

/* A CQ's doorbell record has the consumer index, then the last request to arm. */
#define CQ_DB_WORDS	2

static struct ib_cq *mcq_to_ibcq(struct mlx4_cq *mcq)
{
	return &container_of(mcq, struct mlx4r_cq, mcq)->ibcq;
}

static void mlx4r_cq_comp(struct mlx4_cq *mcq)
{
	struct ib_cq *ibcq = mcq_to_ibcq(mcq);

	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void mlx4r_cq_comp_ignore(struct mlx4_cq *mcq)
{
}

static void mlx4r_cq_event(struct mlx4_cq *mcq, enum mlx4_event type)
{
	struct ib_cq *ibcq = mcq_to_ibcq(mcq);
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (type == MLX4_EVENT_TYPE_CQ_ERROR)
		mlx4r_deliver_event(&event, mcq->cqn, ibcq->event_handler, ibcq->cq_context);
}

static int create_cq_hw(struct mlx4r_dev *dev, struct mlx4r_cq *cq,
			const struct ib_cq_init_attr *attr,
			const struct mlx4r_queue_attr *queue_attr)
{
	struct mlx4r_ucontext *ucontext = queue_attr->ucontext;
	struct mlx4r_queue *queue = &cq->queue;
	/* Where the firmware allows it, mlx4_core initializes the CQEs through this pointer. */
	void *buf = ucontext ? (void *)(uintptr_t)queue_attr->ucmd.ring : &queue->buffer.kernel;
	int err;

	cq->mcq.usage = ucontext ? MLX4_RES_USAGE_USER_VERBS : MLX4_RES_USAGE_DRIVER;
	cq->mcq.event = mlx4r_cq_event;
	/* A late EQE for this CQN's previous user can arrive before mlx4_cq_alloc() sets ->comp. */
	cq->mcq.comp = mlx4r_cq_comp_ignore;
	cq->mcq.tasklet_ctx.comp = mlx4r_cq_comp;
	err = mlx4_cq_alloc(dev->mdev, cq->cqe_cnt, &queue->buffer.mtt,
			    ucontext ? &ucontext->uar : &dev->uar, queue->db.dma, &cq->mcq,
			    attr->comp_vector % dev->ibdev.num_comp_vectors, false,
			    !!(attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION), buf,
			    ucontext);
	if (err || ucontext)
		return err;

	/* Kernel consumers defer their own work, and need no tasklet in between. */
	cq->mcq.comp = mlx4r_cq_comp;
	cq->doorbell = dev->uar_map + MLX4_CQ_DOORBELL;
	cq->mcq.set_ci_db = &queue->db.kernel[0];
	cq->mcq.arm_db = &queue->db.kernel[1];
	return 0;
}

int mlx4r_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct uverbs_attr_bundle *attrs)
{
	struct mlx4r_queue_attr queue_attr = { .db_words = CQ_DB_WORDS, .hca_writes = true };
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);
	struct mlx4r_refusal why;
	int err;

	if (attr->flags & ~IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)
		return -EOPNOTSUPP;
	if (mlx4r_calc_cq_size(&dev->mdev->caps, attr->cqe, &cq->cqe_cnt, &why))
		return mlx4r_refuse(dev, "create_cq", &why);
	err = udata ? mlx4r_copy_from_udata(udata, &queue_attr.ucmd, sizeof(queue_attr.ucmd)) : 0;
	if (err)
		return err;

	spin_lock_init(&cq->lock);
	mutex_init(&cq->resize_mutex);
	cq->cqe_size = dev->mdev->caps.cqe_size;
	cq->cqe_offset = mlx4r_cqe_offset(cq->cqe_size);
	ibcq->cqe = cq->cqe_cnt - 1;
	mlx4r_ring_table_init(&cq->rings);

	queue_attr.ucontext = mlx4r_udata_to_ucontext(udata);
	queue_attr.bytes = (size_t)cq->cqe_cnt * cq->cqe_size;
	err = mlx4r_queue_create(dev, &cq->queue, &queue_attr);
	if (err)
		return err;

	err = create_cq_hw(dev, cq, attr, &queue_attr);
	if (err)
		goto destroy_queue;

	err = mlx4r_respond_number(udata, cq->mcq.cqn);
	if (err)
		goto free_cq;
	return 0;

free_cq:
	mlx4_cq_free(dev->mdev, &cq->mcq);
destroy_queue:
	mlx4r_queue_destroy(dev, &cq->queue);
	return err;
}

static int mlx4r_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);

	mlx4_cq_free(dev->mdev, &cq->mcq);
	mlx4r_queue_destroy(dev, &cq->queue);
	mlx4r_ring_table_free(&cq->rings);
	return 0;
}

/* Leaves in @buffer whichever buffer the CQ no longer needs: the old one on success. */
static int resize_cq_hw(struct mlx4r_dev *dev, struct mlx4r_cq *cq, struct mlx4r_buffer *buffer,
			u32 cqe_cnt)
{
	bool is_user = mlx4r_queue_is_user(&cq->queue);
	/* A copy, since a poller may swap the buffers while the command is running. */
	struct mlx4_mtt mtt = buffer->mtt;
	bool fits;
	int err;

	lockdep_assert_held(&cq->resize_mutex);
	spin_lock_irq(&cq->lock);
	fits = is_user || mlx4r_cq_outstanding(cq) < cqe_cnt;
	cq->resize_buffer = buffer;
	cq->resize_cqe_cnt = cqe_cnt;
	cq->resizing = fits;
	spin_unlock_irq(&cq->lock);

	err = fits ? mlx4_cq_resize(dev->mdev, &cq->mcq, cqe_cnt, &mtt) : -EINVAL;

	spin_lock_irq(&cq->lock);
	if (!err && is_user)
		mlx4r_cq_swap_buffers(cq);	/* The provider copies the CQEs. */
	else if (!err && cq->resizing)
		mlx4r_cq_finish_resize(cq);
	cq->resizing = false;
	cq->resize_buffer = NULL;
	spin_unlock_irq(&cq->lock);
	return err;
}

int mlx4r_resize_cq(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata)
{
	struct mlx4r_queue_attr queue_attr = { .hca_writes = true };
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);
	struct mlx4r_resize_request ucmd = {};
	struct mlx4r_buffer buffer;
	struct mlx4r_refusal why;
	u32 cqe_cnt;
	int err;

	if (mlx4r_calc_cq_size(&dev->mdev->caps, cqe, &cqe_cnt, &why))
		return mlx4r_refuse(dev, "resize_cq", &why);

	guard(mutex)(&cq->resize_mutex);
	if (cqe_cnt == cq->cqe_cnt)
		return 0;

	err = udata ? mlx4r_copy_from_udata(udata, &ucmd, sizeof(ucmd)) : 0;
	if (err)
		return err;

	queue_attr.ucontext = mlx4r_udata_to_ucontext(udata);
	queue_attr.ucmd.ring = ucmd.ring;
	queue_attr.bytes = (size_t)cqe_cnt * cq->cqe_size;
	err = mlx4r_buffer_create(dev, &buffer, &queue_attr);
	if (err)
		return err;

	err = resize_cq_hw(dev, cq, &buffer, cqe_cnt);
	mlx4r_buffer_destroy(dev, &buffer);
	return err;
}

static int mlx4r_modify_cq(struct ib_cq *ibcq, u16 count, u16 usecs)
{
	return mlx4_cq_modify(to_mlx4r_dev(ibcq->device)->mdev, &to_mlx4r_cq(ibcq)->mcq, count,
			      usecs);
}

const struct ib_device_ops mlx4r_cq_ops = {
	.destroy_cq = mlx4r_destroy_cq,
	.modify_cq = mlx4r_modify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, mlx4r_cq, ibcq),
};

// SPDX-License-Identifier: GPL-2.0
/* Completion queues: creation, resizing, moderation and events. */
#include <linux/mlx4/cq.h>

#include "verbs/cq.h"
#include "hw/queue_size.h"
#include "trace.h"

/* The consumer's count, and the last request to arm */
#define CQ_RECORD_WORDS	2

static struct ib_cq *ibcq_of(struct mlx4_cq *core_cq)
{
	return &container_of(core_cq, struct mlx4r_cq, core)->ibcq;
}

static void completion_arrived(struct mlx4_cq *core_cq)
{
	struct ib_cq *ibcq = ibcq_of(core_cq);

	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void ignore_completion(struct mlx4_cq *core_cq)
{
}

static void error_arrived(struct mlx4_cq *core_cq, enum mlx4_event type)
{
	struct ib_cq *ibcq = ibcq_of(core_cq);
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (type != MLX4_EVENT_TYPE_CQ_ERROR)
		return;

	trace_mlx4_rdma_async_event(&event, core_cq->cqn);
	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

static int hand_to_card(struct mlx4r_dev *dev, struct mlx4r_cq *cq,
			const struct ib_cq_init_attr *attr, const struct mlx4r_queue_plan *plan)
{
	struct mlx4r_ucontext *user = plan->user;
	struct mlx4r_queue *queue = &cq->queue;
	/* mlx4_core clears the ring where the firmware lets it, through this pointer. */
	void *ring = user ? (void *)(uintptr_t)plan->place.ring : &queue->buffer.kernel;
	int err;

	cq->core.usage = user ? MLX4_RES_USAGE_USER_VERBS : MLX4_RES_USAGE_DRIVER;
	cq->core.event = error_arrived;
	/* The number's last CQ may have an event on its way, before mlx4_core has set this. */
	cq->core.comp = ignore_completion;
	cq->core.tasklet_ctx.comp = completion_arrived;
	err = mlx4_cq_alloc(dev->core, cq->slots, &queue->buffer.mtt,
			    user ? &user->uar : &dev->uar, queue->record.dma, &cq->core,
			    attr->comp_vector % dev->ibdev.num_comp_vectors, false,
			    !!(attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION), ring, user);
	if (err || user)
		return err;

	/* Kernel users defer their own work, and need no tasklet in between. */
	cq->core.comp = completion_arrived;
	cq->core.set_ci_db = &queue->record.kernel.db[0];
	cq->core.arm_db = &queue->record.kernel.db[1];
	return 0;
}

static int mlx4r_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			   struct mlx4r_cq_call *call)
{
	struct ib_udata *udata = mlx4r_cq_udata(call);
	struct mlx4r_queue_plan plan = { .record_words = CQ_RECORD_WORDS, .card_writes = true };
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);
	struct mlx4r_refusal why;
	int err;

	if (attr->flags & ~IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)
		return -EOPNOTSUPP;
	if (mlx4r_cq_slots(&dev->core->caps, attr->cqe, &cq->slots, &why))
		return mlx4r_refuse(dev, "create_cq", &why);
	err = udata ? mlx4r_get_request(udata, &plan.place, sizeof(plan.place)) : 0;
	if (err)
		return err;

	spin_lock_init(&cq->lock);
	mutex_init(&cq->resize_mutex);
	cq->slot_bytes = dev->core->caps.cqe_size;
	ibcq->cqe = cq->slots - 1;

	plan.user = mlx4r_caller(udata);
	plan.bytes = (size_t)cq->slots * cq->slot_bytes;
	err = mlx4r_queue_create(dev, &cq->queue, &plan);
	if (err)
		return err;

	err = hand_to_card(dev, cq, attr, &plan);
	if (err)
		goto destroy_queue;

	err = mlx4r_put_number(udata, cq->core.cqn);
	if (err)
		goto take_back;
	return 0;

take_back:
	mlx4_cq_free(dev->core, &cq->core);
destroy_queue:
	mlx4r_queue_destroy(dev, &cq->queue);
	return err;
}

static int mlx4r_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);

	mlx4_cq_free(dev->core, &cq->core);
	mlx4r_queue_destroy(dev, &cq->queue);
	return 0;
}

/* Leaves in @buffer whichever ring is no longer needed. */
static int move_to(struct mlx4r_dev *dev, struct mlx4r_cq *cq, struct mlx4r_buffer *buffer,
		   u32 slots)
{
	bool is_user = mlx4r_queue_is_user(&cq->queue);
	/* A poller may swap the rings while the command is still using this. */
	struct mlx4_mtt mtt = buffer->mtt;
	bool fits;
	int err;

	lockdep_assert_held(&cq->resize_mutex);
	spin_lock_irq(&cq->lock);
	fits = is_user || mlx4r_cq_unpolled(cq) < slots;
	cq->other = buffer;
	cq->other_slots = slots;
	cq->resizing = fits;
	spin_unlock_irq(&cq->lock);

	err = fits ? mlx4_cq_resize(dev->core, &cq->core, slots, &mtt) : -EINVAL;

	spin_lock_irq(&cq->lock);
	if (!err && is_user)
		mlx4r_cq_swap_rings(cq);	/* The library moves the entries. */
	else if (!err && cq->resizing)
		mlx4r_cq_follow_resize(cq);
	cq->resizing = false;
	cq->other = NULL;
	spin_unlock_irq(&cq->lock);
	return err;
}

static int mlx4r_resize_cq(struct ib_cq *ibcq, mlx4r_cqe_count entries, struct ib_udata *udata)
{
	struct mlx4r_queue_plan plan = { .user = mlx4r_caller(udata), .card_writes = true };
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);
	struct mlx4r_resize_request request = {};
	struct mlx4r_buffer buffer;
	struct mlx4r_refusal why;
	u32 slots;
	int err;

	if (mlx4r_cq_slots(&dev->core->caps, entries, &slots, &why))
		return mlx4r_refuse(dev, "resize_cq", &why);

	guard(mutex)(&cq->resize_mutex);
	if (slots == cq->slots)
		return 0;

	err = udata ? mlx4r_get_request(udata, &request, sizeof(request)) : 0;
	if (err)
		return err;

	plan.place.ring = request.ring;
	plan.bytes = (size_t)slots * cq->slot_bytes;
	err = mlx4r_buffer_create(dev, &buffer, &plan);
	if (err)
		return err;

	err = move_to(dev, cq, &buffer, slots);
	mlx4r_buffer_destroy(dev, &buffer);
	return err;
}

static int mlx4r_moderate_cq(struct ib_cq *ibcq, u16 count, u16 usecs)
{
	return mlx4_cq_modify(to_mlx4r_dev(ibcq->device)->core, &to_mlx4r_cq(ibcq)->core, count,
			      usecs);
}

const struct ib_device_ops mlx4r_cq_ops = {
	.create_cq = mlx4r_create_cq,
	.destroy_cq = mlx4r_destroy_cq,
	.resize_cq = mlx4r_resize_cq,
	.modify_cq = mlx4r_moderate_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, mlx4r_cq, ibcq),
};

// SPDX-License-Identifier: GPL-2.0
/* Work queues: raw QPs that only receive, for an RSS QP to spread packets over. */
#include "verbs/cq.h"
#include "verbs/qp.h"
#include "trace.h"
#include "verbs/wq.h"

/* The card's table is a run of numbers, so a program says how many it will want in a row. */
struct mlx4r_wq_range {
	struct mlx4r_ucontext *owner;
	int first;
	u32 size;
	u32 handed_out;
	u32 alive;
};

static struct mlx4r_wq_range *open_range(struct mlx4r_dev *dev, struct mlx4r_ucontext *user,
					 u32 size)
{
	struct mlx4r_wq_range *range = kzalloc(sizeof(*range), GFP_KERNEL);
	int err;

	if (!range)
		return ERR_PTR(-ENOMEM);

	err = mlx4_qp_reserve_range(dev->core, size, size, &range->first, 0,
				    MLX4_RES_USAGE_USER_VERBS);
	if (err) {
		kfree(range);
		return ERR_PTR(err);
	}
	range->owner = user;
	range->size = size;
	return range;
}

static void close_range_if_empty(struct mlx4r_dev *dev, struct mlx4r_wq_range *range)
{
	lockdep_assert_held(&range->owner->mutex);
	if (range->alive)
		return;
	mlx4_qp_release_range(dev->core, range->first, range->size);
	kfree(range);
}

static int take_number(struct mlx4r_dev *dev, struct mlx4r_wq *wq, struct mlx4r_ucontext *user,
		       u32 range_size)
{
	struct mlx4r_wq_range *range;
	int err;

	guard(mutex)(&user->mutex);
	if (user->open_range && range_size > 1)
		return -EINVAL;
	range = user->open_range ?: open_range(dev, user, range_size);
	if (IS_ERR(range))
		return PTR_ERR(range);

	err = mlx4_qp_alloc(dev->core, range->first + range->handed_out, &wq->core);
	if (err) {
		close_range_if_empty(dev, range);
		return err;
	}

	wq->range = range;
	range->alive++;
	user->open_range = ++range->handed_out < range->size ? range : NULL;
	return 0;
}

/* A range with a gap can serve no table, so it hands out no more. */
static void return_number(struct mlx4r_dev *dev, struct mlx4r_wq *wq)
{
	struct mlx4r_ucontext *user = wq->range->owner;

	mlx4_qp_remove(dev->core, &wq->core);
	mlx4_qp_free(dev->core, &wq->core);

	guard(mutex)(&user->mutex);
	if (user->open_range == wq->range)
		user->open_range = NULL;
	wq->range->alive--;
	close_range_if_empty(dev, wq->range);
}

/* Only programs have work queues, and their handler does not sleep. */
static void event_arrived(struct mlx4_qp *core_qp, enum mlx4_event type)
{
	struct ib_wq *ibwq = &container_of(core_qp, struct mlx4r_wq, core)->ibwq;
	struct ib_event event = {
		.device = ibwq->device,
		.element.wq = ibwq,
		.event = IB_EVENT_WQ_FATAL,
	};

	if (type == MLX4_EVENT_TYPE_WQ_CATAS_ERROR) {
		trace_mlx4_rdma_async_event(&event, core_qp->qpn);
		if (ibwq->event_handler)
			ibwq->event_handler(&event, ibwq->wq_context);
	}
	mlx4_put_qp(core_qp);
}

static int check_request(struct mlx4r_dev *dev, const struct ib_wq_init_attr *init,
			 struct ib_udata *udata, struct mlx4r_wq_request *request)
{
	const struct mlx4_caps *caps = &dev->core->caps;
	u32 flags = caps->flags & MLX4_DEV_CAP_FLAG_FCS_KEEP ? IB_WQ_FLAGS_SCATTER_FCS : 0;
	int err;

	if (!udata || init->wq_type != IB_WQT_RQ || (init->create_flags & ~flags))
		return -EOPNOTSUPP;

	err = mlx4r_get_extensible_request(udata, request, sizeof(*request));
	if (err)
		return err;
	if (request->log_range > ilog2(caps->max_rss_tbl_sz) ||
	    memchr_inv(request->reserved, 0, sizeof(request->reserved)))
		return -EOPNOTSUPP;
	return 0;
}

static int plan_wq(struct mlx4r_dev *dev, struct mlx4r_wq *wq, struct ib_pd *pd,
		   const struct ib_wq_init_attr *init)
{
	/* The card wants a send ring, and the library leaves room for one WQE. */
	static const struct mlx4r_qp_request one_slot = { .log_send_stride = ilog2(WQE_CHUNK) };
	const struct ib_qp_init_attr as_qp = {
		.qp_type = IB_QPT_RAW_PACKET,
		.cap = { .max_recv_wr = init->max_wr, .max_recv_sge = init->max_sge },
	};
	struct mlx4r_refusal why;

	wq->traits = (struct mlx4r_qp_traits) {
		.type = IB_QPT_RAW_PACKET,
		.pd = mlx4r_pd_number(pd),
		.send_cq = to_mlx4r_cq(init->cq)->core.cqn,
		.recv_cq = to_mlx4r_cq(init->cq)->core.cqn,
		.no_prefetch = true,
	};
	if (mlx4r_qp_shape(&dev->core->caps, &as_qp, &one_slot, &wq->traits.shape, &why))
		return mlx4r_refuse(dev, "create_wq", &why);

	mutex_init(&wq->mutex);
	wq->keeps_fcs = init->create_flags & IB_WQ_FLAGS_SCATTER_FCS;
	wq->core.usage = MLX4_RES_USAGE_USER_VERBS;
	wq->core.event = event_arrived;
	wq->ibwq.event_handler = init->event_handler;
	wq->ibwq.wq_context = init->wq_context;
	return 0;
}

static struct ib_wq *mlx4r_create_wq(struct ib_pd *pd, struct ib_wq_init_attr *init,
				     struct ib_udata *udata)
{
	struct mlx4r_queue_plan plan = { .record_words = 1, .user = mlx4r_caller(udata) };
	struct mlx4r_wq *wq __free(kfree) = kzalloc(sizeof(*wq), GFP_KERNEL);
	struct mlx4r_dev *dev = to_mlx4r_dev(pd->device);
	struct mlx4r_wq_request request;
	int err;

	if (!wq)
		return ERR_PTR(-ENOMEM);
	err = check_request(dev, init, udata, &request) ?: plan_wq(dev, wq, pd, init);
	if (err)
		return ERR_PTR(err);

	plan.bytes = wq->traits.shape.bytes;
	plan.place = request.queue;
	err = mlx4r_queue_create(dev, &wq->queue, &plan);
	if (err)
		return ERR_PTR(err);

	err = take_number(dev, wq, plan.user, BIT(request.log_range));
	if (err) {
		mlx4r_queue_destroy(dev, &wq->queue);
		return ERR_PTR(err);
	}

	wq->traits.record = wq->queue.record.dma;
	wq->traits.uar = mlx4_to_hw_uar_index(dev->core, plan.user->uar.index);
	wq->ibwq.wq_num = wq->core.qpn;
	init->max_wr = wq->traits.shape.recv.capacity;
	init->max_sge = wq->traits.shape.recv.max_sge;
	return &no_free_ptr(wq)->ibwq;
}

static int step_to(struct mlx4r_wq *wq, enum ib_qp_state state)
{
	static const struct ib_qp_attr no_attributes;
	struct mlx4r_dev *dev = to_mlx4r_dev(wq->ibwq.device);
	const struct mlx4r_ethernet eth = { .keeps_fcs = wq->keeps_fcs };
	struct mlx4r_transition step = {
		.caps = &dev->core->caps,
		.traits = &wq->traits,
		.attr = &no_attributes,
		.from = wq->settings.state,
		.next = { .state = state, .port = wq->settings.port },
	};
	int err;

	if (state == step.from)
		return 0;

	err = mlx4r_tell_card(dev, &wq->core, &wq->queue.buffer.mtt, &step, &eth, NO_COUNTER);
	if (!err)
		wq->settings.state = state;
	return err;
}

static int bring_card_to(struct mlx4r_wq *wq, enum ib_wq_state state)
{
	int err;

	lockdep_assert_held(&wq->mutex);
	if (wq->settings.state == IB_QPS_ERR && state == IB_WQS_RDY && wq->rss_users)
		return -EINVAL;
	if (wq->settings.state != IB_QPS_RESET)
		return state == IB_WQS_RDY ? 0 :
		       step_to(wq, state == IB_WQS_ERR ? IB_QPS_ERR : IB_QPS_RESET);
	if (state != IB_WQS_RDY || !wq->rss_users)
		return 0;

	err = step_to(wq, IB_QPS_INIT) ?: step_to(wq, IB_QPS_RTR);
	if (err)
		step_to(wq, IB_QPS_RESET);
	return err;
}

int mlx4r_wq_join(struct mlx4r_wq *wq, u32 port)
{
	int err;

	guard(mutex)(&wq->mutex);
	if (wq->settings.port != port) {
		err = wq->rss_users ? -EINVAL : step_to(wq, IB_QPS_RESET);
		if (err)
			return err;
	}

	wq->settings.port = port;
	wq->just_started = wq->settings.state == IB_QPS_RESET && !wq->rss_users;
	wq->rss_users++;
	err = bring_card_to(wq, wq->ibwq.state);
	if (err)
		wq->rss_users--;
	return err;
}

/* A queue that may have taken packets goes on running: a reset would lose its place. */
void mlx4r_wq_leave(struct mlx4r_wq *wq, bool failed)
{
	guard(mutex)(&wq->mutex);
	wq->rss_users--;
	if (failed && wq->just_started && wq->settings.state == IB_QPS_RTR)
		step_to(wq, IB_QPS_RESET);
}

static int mlx4r_modify_wq(struct ib_wq *ibwq, struct ib_wq_attr *attr, u32 mask,
			   struct ib_udata *udata)
{
	/* The RDMA core fills in both states, whatever the mask has. */
	enum ib_wq_state from = attr->curr_wq_state, to = attr->wq_state;
	struct mlx4r_wq *wq = to_mlx4r_wq(ibwq);
	u64 reserved;
	int err;

	err = mlx4r_get_extensible_request(udata, &reserved, sizeof(reserved));
	if (err)
		return err;
	if (reserved || (mask & IB_WQ_FLAGS))
		return -EOPNOTSUPP;
	if ((from == IB_WQS_ERR && to == IB_WQS_RDY) || (from == IB_WQS_RESET && to == IB_WQS_ERR))
		return -EINVAL;

	guard(mutex)(&wq->mutex);
	err = bring_card_to(wq, to);
	if (!err)
		ibwq->state = to;
	return err;
}

static int mlx4r_destroy_wq(struct ib_wq *ibwq, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibwq->device);
	struct mlx4r_wq *wq = to_mlx4r_wq(ibwq);

	step_to(wq, IB_QPS_RESET);
	return_number(dev, wq);
	mlx4r_queue_destroy(dev, &wq->queue);
	kfree(wq);
	return 0;
}

const struct ib_device_ops mlx4r_wq_ops = {
	.create_wq = mlx4r_create_wq,
	.modify_wq = mlx4r_modify_wq,
	.destroy_wq = mlx4r_destroy_wq,
};

// SPDX-License-Identifier: GPL-2.0
/*
 * A QP's asynchronous events. Their handlers may sleep, so they run from a work item. The work
 * item is part of the QP, so that no event is lost to a failed allocation.
 */
#include "datapath/datapath.h"
#include "trace.h"

/* Events that are pending together are delivered in this order: causes first. */
static const struct {
	enum mlx4_event hw;
	enum ib_event_type ib;
} qp_events[] = {
	{ MLX4_EVENT_TYPE_COMM_EST, IB_EVENT_COMM_EST },
	{ MLX4_EVENT_TYPE_PATH_MIG_FAILED, IB_EVENT_PATH_MIG_ERR },
	{ MLX4_EVENT_TYPE_PATH_MIG, IB_EVENT_PATH_MIG },
	{ MLX4_EVENT_TYPE_SQ_DRAINED, IB_EVENT_SQ_DRAINED },
	{ MLX4_EVENT_TYPE_WQ_INVAL_REQ_ERROR, IB_EVENT_QP_REQ_ERR },
	{ MLX4_EVENT_TYPE_WQ_ACCESS_ERROR, IB_EVENT_QP_ACCESS_ERR },
	{ MLX4_EVENT_TYPE_WQ_CATAS_ERROR, IB_EVENT_QP_FATAL },
	{ MLX4_EVENT_TYPE_SRQ_QP_LAST_WQE, IB_EVENT_QP_LAST_WQE_REACHED },
};

void mlx4r_deliver_event(struct ib_event *event, u32 number,
			 void (*handler)(struct ib_event *, void *), void *context)
{
	trace_mlx4_rdma_async_event(event, number);
	if (handler)
		handler(event, context);
}

static void mlx4r_qp_event_work(struct work_struct *work)
{
	struct mlx4r_qp *qp = container_of(work, struct mlx4r_qp, event_work);
	struct ib_event event = { .device = qp->ibqp.device, .element.qp = &qp->ibqp };
	unsigned long pending = xchg(&qp->pending_events, 0);
	unsigned int i;

	for_each_set_bit(i, &pending, ARRAY_SIZE(qp_events)) {
		event.event = qp_events[i].ib;
		if (event.event == IB_EVENT_PATH_MIG) {
			guard(mutex)(&qp->mutex);
			qp->attrs.port = qp->attrs.alt_port ?: qp->attrs.port;
		}
		mlx4r_deliver_event(&event, qp->ibqp.qp_num, qp->ibqp.event_handler,
				    qp->ibqp.qp_context);
	}
}

void mlx4r_raise_qp_event(struct mlx4r_qp *qp, enum mlx4_event type)
{
	size_t i;

	if (type == MLX4_EVENT_TYPE_SRQ_QP_LAST_WQE)
		qp->last_wqe_reached = true;
	for (i = 0; i < ARRAY_SIZE(qp_events); i++)
		if (qp_events[i].hw == type)
			set_bit(i, &qp->pending_events);
	qp->had_event = true;
	queue_work(to_mlx4r_dev(qp->ibqp.device)->qp_event_wq, &qp->event_work);
}

static void mlx4r_qp_event(struct mlx4_qp *mqp, enum mlx4_event type)
{
	mlx4r_raise_qp_event(container_of(mqp, struct mlx4r_qp, mqp), type);
	mlx4_put_qp(mqp);
}

void mlx4r_qp_events_init(struct mlx4r_qp *qp)
{
	INIT_WORK(&qp->event_work, mlx4r_qp_event_work);
	qp->mqp.event = mlx4r_qp_event;
}

void mlx4r_qp_events_stop(struct mlx4r_qp *qp)
{
	if (qp->had_event)
		cancel_work_sync(&qp->event_work);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A dead card completes nothing, and the kernel's users wait for each request
 * before they let a device go. So software does what the card does for a QP in
 * error: it flushes the requests, also those that are posted later.
 *
 * A ring with such requests joins a list in its CQ, which the poller turns to
 * when it has read all that the card wrote. The CQ's handler is called from a
 * work item of the QP: a poster may hold the handler's locks, and a CQ's owner
 * expects no call once its last QP has gone.
 */
#include <linux/mlx4/cq.h>

#include "verbs/cq.h"
#include "verbs/qp.h"
#include "trace.h"

/* In a CQ's record of arming: the count of its events at that time */
#define ARMED_AT	GENMASK(29, 28)

static bool has_requests(const struct mlx4r_ring *ring)
{
	return READ_ONCE(ring->head) != ring->tail;
}

/* An event uses up the request for it, so a handler is called as often as it asks. */
static bool take_arming(struct mlx4_cq *core_cq)
{
	bool armed = be32_get_bits(READ_ONCE(*core_cq->arm_db), ARMED_AT) ==
		     (core_cq->arm_sn & FIELD_MAX(ARMED_AT));

	WRITE_ONCE(core_cq->arm_sn, core_cq->arm_sn + armed);
	return armed;
}

/* Tells whether the CQ's handler is due. */
static bool join_cq(struct mlx4r_cq *cq, struct mlx4r_ring *ring)
{
	bool due = false;

	spin_lock(&cq->lock);
	if (has_requests(ring)) {
		if (hlist_unhashed(&ring->flushing))
			hlist_add_head(&ring->flushing, &cq->flushing);
		/* Join before looking for an arming. Pairs with mlx4r_arm_cq(). */
		smp_mb();
		due = take_arming(&cq->core);
	}
	spin_unlock(&cq->lock);
	return due;
}

static void offer_ring(struct mlx4r_ring *ring, struct ib_cq *ibcq)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);

	/* As in an interrupt: one call at a time, and a softirq that it raises runs next. */
	local_bh_disable();
	spin_lock_irq(&dev->flush_lock);
	if (join_cq(cq, ring))
		cq->core.comp(&cq->core);
	spin_unlock_irq(&dev->flush_lock);
	local_bh_enable();
}

/* An SRQ keeps its requests. Whoever drains one of its QPs waits for this event instead. */
static void leave_srq(struct mlx4r_qp *qp)
{
	guard(mutex)(&qp->mutex);
	if (qp->settings.state != IB_QPS_RESET && !qp->left_srq)
		mlx4r_qp_raise(qp, MLX4_EVENT_TYPE_SRQ_QP_LAST_WQE);
}

static void flush_qp(struct work_struct *work)
{
	struct mlx4r_qp *qp = container_of(work, struct mlx4r_qp, flush_work);

	offer_ring(&qp->send, qp->ibqp.send_cq);
	if (qp->ibqp.srq)
		leave_srq(qp);
	else
		offer_ring(&qp->recv, qp->ibqp.recv_cq);
}

void mlx4r_flush_init(struct mlx4r_qp *qp)
{
	INIT_WORK(&qp->flush_work, flush_qp);
	qp->send.qp = qp;
	qp->recv.qp = qp;
}

void mlx4r_flush_later(struct mlx4r_qp *qp)
{
	queue_work(to_mlx4r_dev(qp->ibqp.device)->qp_events, &qp->flush_work);
}

/* Under the lock, so that a request is either there for the work item, or starts it again. */
static void abandon(struct mlx4r_ring *ring)
{
	unsigned long irqs;

	spin_lock_irqsave(&ring->lock, irqs);
	ring->abandoned = true;
	spin_unlock_irqrestore(&ring->lock, irqs);
}

void mlx4r_flush_all(struct mlx4r_dev *dev)
{
	struct mlx4r_polled_qp *entry;
	unsigned long qpn, irqs;

	xa_lock_irqsave(&dev->polled_qps, irqs);
	xa_for_each(&dev->polled_qps, qpn, entry) {
		abandon(&entry->qp->send);
		abandon(&entry->qp->recv);
		mlx4r_flush_later(entry->qp);
	}
	xa_unlock_irqrestore(&dev->polled_qps, irqs);
}

static void leave_cq(struct mlx4r_ring *ring, struct ib_cq *ibcq)
{
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);

	spin_lock_irq(&cq->lock);
	hlist_del_init(&ring->flushing);
	spin_unlock_irq(&cq->lock);
}

void mlx4r_flush_stop(struct mlx4r_qp *qp)
{
	if (!qp->send.abandoned)
		return;

	cancel_work_sync(&qp->flush_work);
	leave_cq(&qp->send, qp->ibqp.send_cq);
	leave_cq(&qp->recv, qp->ibqp.recv_cq);
}

/* No CQE vouches for these requests, so the lock has to keep posters out. */
static int flush_ring(struct mlx4r_cq *cq, struct mlx4r_ring *ring, int room, struct ib_wc *wc)
{
	int polled = 0;
	u64 wr_id;

	spin_lock(&ring->lock);
	while (polled < room && mlx4r_ring_retire(ring, 0, &wr_id)) {
		wc[polled] = (struct ib_wc) {
			.wr_id = wr_id,
			.status = IB_WC_WR_FLUSH_ERR,
			.qp = &ring->qp->ibqp,
			.port_num = ring->qp->settings.port,
		};
		trace_mlx4_rdma_error_completion(&wc[polled], cq->core.cqn,
						 ring == &ring->qp->send);
		polled++;
	}
	if (!has_requests(ring))
		hlist_del_init(&ring->flushing);
	spin_unlock(&ring->lock);
	return polled;
}

int mlx4r_flush_poll(struct mlx4r_cq *cq, int room, struct ib_wc *wc)
{
	int polled = 0;

	while (polled < room && !hlist_empty(&cq->flushing))
		polled += flush_ring(cq,
				     hlist_entry(cq->flushing.first, struct mlx4r_ring, flushing),
				     room - polled, &wc[polled]);
	return polled;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The software flush. After a fatal error the HCA completes nothing, but kernel consumers wait
 * for every WR before they release the device. So software does what the HCA does for a QP in
 * ERR: it completes all WRs with IB_WC_WR_FLUSH_ERR, also those that are posted later.
 *
 * A work queue with such WRs is put on its CQ's flush_list, which poll_cq reads after the last
 * real CQE. The completion handler is called from a work item of the QP, because a poster may
 * hold the handler's locks, and a consumer expects no call once its CQ's last QP is destroyed.
 */
#include <linux/mlx4/cq.h>

#include "datapath/datapath.h"
#include "trace.h"

static bool has_wrs(const struct mlx4r_ring *ring)
{
	return READ_ONCE(ring->head) != ring->tail;
}

/* A completion event disarms the CQ, so the handler is called once for each req_notify_cq. */
static bool test_and_disarm(struct mlx4_cq *mcq)
{
	bool armed = be32_get_bits(READ_ONCE(*mcq->arm_db), MLX4R_CQ_DB_ARM_SN) ==
		     (mcq->arm_sn & FIELD_MAX(MLX4R_CQ_DB_ARM_SN));

	WRITE_ONCE(mcq->arm_sn, mcq->arm_sn + armed);
	return armed;
}

/* Returns whether the CQ's completion handler must be called. */
static bool add_to_flush_list(struct mlx4r_cq *cq, struct mlx4r_ring *ring)
{
	bool notify = false;

	spin_lock(&cq->lock);
	if (has_wrs(ring)) {
		if (hlist_unhashed(&ring->flush_node))
			hlist_add_head(&ring->flush_node, &cq->flush_list);
		WRITE_ONCE(cq->sw_flush, true);
		/* Do both before testing the arming. Pairs with arm_cq(). */
		smp_mb();
		notify = test_and_disarm(&cq->mcq);
	}
	spin_unlock(&cq->lock);
	return notify;
}

static void start_ring_flush(struct mlx4r_ring *ring, struct ib_cq *ibcq)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);

	/* As in an interrupt: one call at a time, and a softirq that it raises runs next. */
	local_bh_disable();
	spin_lock_irq(&dev->flush_lock);
	if (add_to_flush_list(cq, ring))
		cq->mcq.comp(&cq->mcq);
	spin_unlock_irq(&dev->flush_lock);
	local_bh_enable();
}

/* An SRQ's WRs are not flushed. Draining one of its QPs waits for this event instead. */
static void raise_last_wqe_reached(struct mlx4r_qp *qp)
{
	guard(mutex)(&qp->mutex);
	if (qp->attrs.state != IB_QPS_RESET && !qp->last_wqe_reached)
		mlx4r_raise_qp_event(qp, MLX4_EVENT_TYPE_SRQ_QP_LAST_WQE);
}

static void mlx4r_flush_work(struct work_struct *work)
{
	struct mlx4r_qp *qp = container_of(work, struct mlx4r_qp, flush_work);

	start_ring_flush(&qp->sq, qp->ibqp.send_cq);
	if (qp->ibqp.srq)
		raise_last_wqe_reached(qp);
	else
		start_ring_flush(&qp->rq, qp->ibqp.recv_cq);
}

void mlx4r_flush_init(struct mlx4r_qp *qp)
{
	INIT_WORK(&qp->flush_work, mlx4r_flush_work);
}

void mlx4r_schedule_flush(struct mlx4r_qp *qp)
{
	queue_work(to_mlx4r_dev(qp->ibqp.device)->qp_event_wq, &qp->flush_work);
}

/* Under the lock, so that a WR is either visible to the work item or schedules it again. */
static void set_sw_flush(struct mlx4r_ring *ring)
{
	unsigned long flags;

	spin_lock_irqsave(&ring->lock, flags);
	ring->sw_flush = true;
	spin_unlock_irqrestore(&ring->lock, flags);
}

void mlx4r_flush_all_qps(struct mlx4r_dev *dev)
{
	struct mlx4r_qp *qp;
	unsigned long flags;

	spin_lock_irqsave(&dev->kernel_qps_lock, flags);
	list_for_each_entry(qp, &dev->kernel_qps, kernel_node) {
		set_sw_flush(&qp->sq);
		set_sw_flush(&qp->rq);
		mlx4r_schedule_flush(qp);
	}
	spin_unlock_irqrestore(&dev->kernel_qps_lock, flags);
}

static void remove_from_flush_list(struct mlx4r_ring *ring, struct ib_cq *ibcq)
{
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);

	spin_lock_irq(&cq->lock);
	hlist_del_init(&ring->flush_node);
	spin_unlock_irq(&cq->lock);
}

void mlx4r_flush_stop(struct mlx4r_qp *qp)
{
	if (!qp->sq.sw_flush)
		return;

	cancel_work_sync(&qp->flush_work);
	remove_from_flush_list(&qp->sq, qp->ibqp.send_cq);
	remove_from_flush_list(&qp->rq, qp->ibqp.recv_cq);
}

/* No CQE shows that these WRs are completely posted, so ring->lock must keep posters out. */
static int poll_flushed_ring(struct mlx4r_cq *cq, struct mlx4r_ring *ring, int num_entries,
			     struct ib_wc *wc)
{
	int polled = 0;
	u64 wr_id;

	spin_lock(&ring->lock);
	while (polled < num_entries && mlx4r_ring_retire(ring, 0, &wr_id)) {
		wc[polled] = (struct ib_wc) {
			.wr_id = wr_id,
			.status = IB_WC_WR_FLUSH_ERR,
			.qp = &ring->qp->ibqp,
			.port_num = ring->qp->attrs.port,
		};
		trace_mlx4_rdma_error_completion(&wc[polled], cq->mcq.cqn, ring == &ring->qp->sq);
		polled++;
	}
	if (!has_wrs(ring))
		hlist_del_init(&ring->flush_node);
	spin_unlock(&ring->lock);
	return polled;
}

int mlx4r_poll_flushed(struct mlx4r_cq *cq, int num_entries, struct ib_wc *wc)
{
	struct mlx4r_ring *ring;
	int polled = 0;

	while (polled < num_entries && !hlist_empty(&cq->flush_list)) {
		ring = hlist_entry(cq->flush_list.first, struct mlx4r_ring, flush_node);
		polled += poll_flushed_ring(cq, ring, num_entries - polled, &wc[polled]);
	}
	return polled;
}

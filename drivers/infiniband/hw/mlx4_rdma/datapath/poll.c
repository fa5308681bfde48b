// SPDX-License-Identifier: GPL-2.0
/* The kernel's reading of its CQs: polling, arming, and moving entries about. */
#include "verbs/cq.h"
#include "hw/cqe.h"
#include "verbs/qp.h"
#include "verbs/srq.h"
#include "trace.h"

static __always_inline struct mlx4_cqe *entry_in(const struct mlx4r_cq *cq,
						 struct mlx4r_buffer *ring, u32 slots, u32 index)
{
	return mlx4r_buffer_at(ring, (index & (slots - 1)) * cq->slot_bytes +
				     mlx4r_cqe_offset(cq->slot_bytes));
}

static __always_inline struct mlx4_cqe *entry_at(struct mlx4r_cq *cq, u32 index)
{
	return entry_in(cq, &cq->queue.buffer, cq->slots, index);
}

/* NULL if the card has not written that entry yet. */
static __always_inline struct mlx4_cqe *written_entry(struct mlx4r_cq *cq, u32 index)
{
	struct mlx4_cqe *cqe = entry_at(cq, index);

	if (!(READ_ONCE(cqe->owner_sr_opcode) & MLX4_CQE_OWNER_MASK) != !(index & cq->slots))
		return NULL;

	/* Read the entry's body only after its owner bit. */
	dma_rmb();
	return cqe;
}

static void copy_entry(const struct mlx4_cqe *from, struct mlx4_cqe *to, u8 owner)
{
	*to = *from;
	to->owner_sr_opcode = (from->owner_sr_opcode & ~MLX4_CQE_OWNER_MASK) | owner;
}

/* Hands back slots that software has written to, as well as read. */
static void release_rewritten(struct mlx4r_cq *cq, u32 count)
{
	cq->core.cons_index += count;
	/* Finish with those slots before the card learns that it may fill them. */
	dma_mb();
	mlx4_cq_set_ci(&cq->core);
}

u32 mlx4r_cq_unpolled(struct mlx4r_cq *cq)
{
	u32 count = 0;

	while (count < cq->slots && written_entry(cq, cq->core.cons_index + count))
		count++;
	return count;
}

void mlx4r_cq_swap_rings(struct mlx4r_cq *cq)
{
	swap(cq->queue.buffer, *cq->other);
	cq->slots = cq->other_slots;
	cq->ibcq.cqe = cq->slots - 1;
	cq->resizing = false;
}

/* The card has counted its marker as an entry, so the others move up by one to close the gap. */
void mlx4r_cq_follow_resize(struct mlx4r_cq *cq)
{
	u32 index = cq->core.cons_index;
	const struct mlx4_cqe *cqe;

	while ((cqe = written_entry(cq, index++)) &&
	       mlx4r_cqe_opcode(cqe) != MLX4_CQE_OPCODE_RESIZE)
		copy_entry(cqe, entry_in(cq, cq->other, cq->other_slots, index),
			   mlx4r_cqe_owner(index, cq->other_slots));

	mlx4r_cq_swap_rings(cq);
	release_rewritten(cq, 1);
}

static void empty_ring(struct mlx4r_ring *ring)
{
	ring->head = 0;
	ring->tail = 0;
	hlist_del_init(&ring->flushing);
}

/* The card may be adding entries, so the survivors gather at its end of the ring. */
void mlx4r_cq_purge(struct mlx4r_cq *cq, struct mlx4r_qp *qp)
{
	u32 dropped = 0;
	u32 index;

	guard(mutex)(&cq->resize_mutex);
	spin_lock_irq(&cq->lock);
	index = cq->core.cons_index + mlx4r_cq_unpolled(cq);
	while (index-- != cq->core.cons_index) {
		const struct mlx4_cqe *cqe = entry_at(cq, index);

		if (mlx4r_cqe_qp(cqe) == qp->core.qpn) {
			if (qp->ibqp.srq && !mlx4r_cqe_is_send(cqe))
				mlx4r_srq_retire(to_mlx4r_srq(qp->ibqp.srq),
						 be16_to_cpu(cqe->wqe_index), NULL);
			dropped++;
		} else if (dropped) {
			copy_entry(cqe, entry_at(cq, index + dropped),
				   mlx4r_cqe_owner(index + dropped, cq->slots));
		}
	}
	if (dropped)
		release_rewritten(cq, dropped);

	if (qp->ibqp.send_cq == &cq->ibcq)
		empty_ring(&qp->send);
	if (qp->ibqp.recv_cq == &cq->ibcq)
		empty_ring(&qp->recv);
	spin_unlock_irq(&cq->lock);
}

static __always_inline bool find_request(struct mlx4r_qp *qp, const struct mlx4_cqe *cqe,
					 u64 *wr_id)
{
	u16 index = be16_to_cpu(cqe->wqe_index);

	if (mlx4r_cqe_is_send(cqe))
		return mlx4r_ring_retire(&qp->send, (u16)(index - qp->send.tail), wr_id);
	if (qp->ibqp.srq)
		return mlx4r_srq_retire(to_mlx4r_srq(qp->ibqp.srq), index, wr_id);
	return mlx4r_ring_retire(&qp->recv, 0, wr_id);
}

static noinline void report_stray(struct mlx4r_cq *cq, const struct mlx4_cqe *cqe)
{
	ibdev_warn_ratelimited(cq->ibcq.device,
			       "CQ %#x names request %u of QP %#x, which nobody posted\n",
			       cq->core.cqn, be16_to_cpu(cqe->wqe_index), mlx4r_cqe_qp(cqe));
}

static noinline struct mlx4r_qp *look_up(struct mlx4r_cq *cq, u32 number)
{
	const struct mlx4r_polled_qp *entry;

	guard(rcu)();
	entry = xa_load(&to_mlx4r_dev(cq->ibcq.device)->polled_qps, number);
	if (!entry || (entry->send_cq != &cq->ibcq && entry->recv_cq != &cq->ibcq))
		return NULL;

	cq->last_qp = entry->qp;
	return entry->qp;
}

int mlx4r_poll_add_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp)
{
	struct mlx4r_polled_qp *entry = kmalloc(sizeof(*entry), GFP_KERNEL);
	int err;

	if (!entry)
		return -ENOMEM;

	*entry = (struct mlx4r_polled_qp) { qp->ibqp.send_cq, qp->ibqp.recv_cq, qp };
	err = xa_insert_irq(&dev->polled_qps, qp->core.qpn, entry, GFP_KERNEL);
	if (err)
		kfree(entry);
	return err;
}

/* Taking the lock also waits for a poller that has found the QP. */
static void forget_qp(struct mlx4r_cq *cq, struct mlx4r_qp *qp)
{
	spin_lock_irq(&cq->lock);
	if (cq->last_qp == qp)
		cq->last_qp = NULL;
	spin_unlock_irq(&cq->lock);
}

void mlx4r_poll_remove_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp)
{
	struct mlx4r_polled_qp *entry = xa_erase_irq(&dev->polled_qps, qp->core.qpn);

	kfree_rcu(entry, rcu);
	forget_qp(to_mlx4r_cq(qp->ibqp.send_cq), qp);
	if (qp->ibqp.recv_cq != qp->ibqp.send_cq)
		forget_qp(to_mlx4r_cq(qp->ibqp.recv_cq), qp);
}

static __always_inline bool complete_entry(struct mlx4r_cq *cq, const struct mlx4_cqe *cqe,
					   struct ib_wc *wc)
{
	u32 number = mlx4r_cqe_qp(cqe);
	struct mlx4r_qp *qp = cq->last_qp;

	if (unlikely(!qp || qp->core.qpn != number))
		qp = look_up(cq, number);

	mlx4r_cqe_decode(cqe, wc);
	if (unlikely(!qp || !find_request(qp, cqe, &wc->wr_id))) {
		report_stray(cq, cqe);
		return false;
	}

	if (qp->eth.card_port)
		mlx4r_cqe_decode_ethernet(cqe, wc);
	wc->qp = &qp->ibqp;
	wc->port_num = qp->settings.port;
	if (trace_mlx4_rdma_error_completion_enabled() && wc->status)
		trace_mlx4_rdma_error_completion(wc, cq->core.cqn, mlx4r_cqe_is_send(cqe));
	return true;
}

static int mlx4r_poll_cq(struct ib_cq *ibcq, int room, struct ib_wc *wc)
{
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);
	const struct mlx4_cqe *cqe;
	unsigned long irqs;
	int left = room;

	spin_lock_irqsave(&cq->lock, irqs);
	while (left > 0 && (cqe = written_entry(cq, cq->core.cons_index))) {
		cq->core.cons_index++;
		if (unlikely(mlx4r_cqe_opcode(cqe) == MLX4_CQE_OPCODE_RESIZE)) {
			if (cq->resizing)
				mlx4r_cq_swap_rings(cq);
		} else if (likely(complete_entry(cq, cqe, wc))) {
			wc++;
			left--;
		}
	}
	if (unlikely(!hlist_empty(&cq->flushing)))
		left -= mlx4r_flush_poll(cq, left, wc);

	/* Finish reading the entries before the card learns that it may overwrite them. */
	dma_rmb();
	mlx4_cq_set_ci(&cq->core);
	spin_unlock_irqrestore(&cq->lock, irqs);
	return room - left;
}

static int mlx4r_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct mlx4r_dev *dev = to_mlx4r_dev(ibcq->device);
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);
	int events;

	/* The card fires at once if it has written past the count in this doorbell. */
	do {
		events = READ_ONCE(cq->core.arm_sn);
		mlx4_cq_arm(&cq->core, solicited ? MLX4_CQ_DB_REQ_NOT_SOL : MLX4_CQ_DB_REQ_NOT,
			    dev->doorbells, &dev->doorbell_lock);
		/* A flush either sees the arming, or is seen below. Pairs with join_cq(). */
		smp_mb();
		/* After a flush in between, the record may hide a newer arming than this. */
	} while (unlikely(events != READ_ONCE(cq->core.arm_sn)) && mlx4r_card_is_dead(dev));

	return (flags & IB_CQ_REPORT_MISSED_EVENTS) && !hlist_empty(&cq->flushing);
}

const struct ib_device_ops mlx4r_poll_ops = {
	.poll_cq = mlx4r_poll_cq,
	.req_notify_cq = mlx4r_arm_cq,
};

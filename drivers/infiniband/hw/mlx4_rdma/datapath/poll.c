// SPDX-License-Identifier: GPL-2.0
/* The CQs of kernel consumers: polling, arming, and moving CQEs for a resize or a QP reset. */
#include "datapath/datapath.h"
#include "hw/cqe.h"
#include "trace.h"

static __always_inline struct mlx4_cqe *buffer_cqe(const struct mlx4r_cq *cq,
						   struct mlx4r_buffer *buffer, u32 cqe_cnt,
						   u32 index)
{
	return mlx4r_buffer_at(buffer, (index & (cqe_cnt - 1)) * cq->cqe_size) + cq->cqe_offset;
}

static __always_inline struct mlx4_cqe *cqe_at(struct mlx4r_cq *cq, u32 index)
{
	return buffer_cqe(cq, &cq->queue.buffer, cq->cqe_cnt, index);
}

static __always_inline bool is_sw_owned(const struct mlx4r_cq *cq, const struct mlx4_cqe *cqe,
					u32 index)
{
	u8 owner = READ_ONCE(cqe->owner_sr_opcode) & MLX4_CQE_OWNER_MASK;

	if (index & cq->cqe_cnt ? !owner : owner)
		return false;

	/* Read the CQE's body only after its owner bit. */
	dma_rmb();
	return true;
}

/* NULL while the HCA owns the CQE at @index. */
static struct mlx4_cqe *sw_owned_cqe(struct mlx4r_cq *cq, u32 index)
{
	struct mlx4_cqe *cqe = cqe_at(cq, index);

	return is_sw_owned(cq, cqe, index) ? cqe : NULL;
}

static void copy_cqe(const struct mlx4_cqe *from, struct mlx4_cqe *to, u8 owner)
{
	*to = *from;
	to->owner_sr_opcode = (from->owner_sr_opcode & ~MLX4_CQE_OWNER_MASK) | owner;
}

/* Advances the consumer index over CQEs that software has written as well as read. */
static void release_rewritten_cqes(struct mlx4r_cq *cq, u32 count)
{
	cq->mcq.cons_index += count;
	/* Finish with those CQEs before the HCA learns that it may overwrite them. */
	dma_mb();
	mlx4_cq_set_ci(&cq->mcq);
}

u32 mlx4r_cq_outstanding(struct mlx4r_cq *cq)
{
	u32 count = 0;

	while (count < cq->cqe_cnt && sw_owned_cqe(cq, cq->mcq.cons_index + count))
		count++;
	return count;
}

void mlx4r_cq_swap_buffers(struct mlx4r_cq *cq)
{
	swap(cq->queue.buffer, *cq->resize_buffer);
	cq->cqe_cnt = cq->resize_cqe_cnt;
	cq->ibcq.cqe = cq->cqe_cnt - 1;
	cq->resizing = false;
}

/* The resize CQE has used up an index, so the CQEs before it move up by one to close the gap. */
void mlx4r_cq_finish_resize(struct mlx4r_cq *cq)
{
	u32 index = cq->mcq.cons_index;
	const struct mlx4_cqe *cqe;

	while ((cqe = sw_owned_cqe(cq, index++)) &&
	       mlx4r_cqe_opcode(cqe) != MLX4_CQE_OPCODE_RESIZE)
		copy_cqe(cqe, buffer_cqe(cq, cq->resize_buffer, cq->resize_cqe_cnt, index),
			 mlx4r_cqe_owner(index, cq->resize_cqe_cnt));

	mlx4r_cq_swap_buffers(cq);
	release_rewritten_cqes(cq, 1);
}

/* ib_mad may post during a reset, and must not write its old head back. */
static void empty_ring(struct mlx4r_ring *ring)
{
	spin_lock(&ring->lock);
	ring->head = 0;
	ring->tail = 0;
	spin_unlock(&ring->lock);
	hlist_del_init(&ring->flush_node);
}

/* The HCA may be adding CQEs, so those of other QPs move towards the producer index. */
void mlx4r_cq_purge(struct mlx4r_cq *cq, struct mlx4r_qp *qp)
{
	u32 dropped = 0;
	u32 index;
	u64 wr_id;

	guard(mutex)(&cq->resize_mutex);
	spin_lock_irq(&cq->lock);
	index = cq->mcq.cons_index + mlx4r_cq_outstanding(cq);
	while (index-- != cq->mcq.cons_index) {
		const struct mlx4_cqe *cqe = cqe_at(cq, index);

		if (mlx4r_cqe_qpn(cqe) == qp->mqp.qpn) {
			if (qp->ibqp.srq && !mlx4r_cqe_is_send(cqe))
				mlx4r_srq_free_wqe(to_mlx4r_srq(qp->ibqp.srq),
						   be16_to_cpu(cqe->wqe_index), &wr_id);
			dropped++;
		} else if (dropped) {
			copy_cqe(cqe, cqe_at(cq, index + dropped),
				 mlx4r_cqe_owner(index + dropped, cq->cqe_cnt));
		}
	}
	if (dropped)
		release_rewritten_cqes(cq, dropped);

	if (qp->ibqp.send_cq == &cq->ibcq)
		empty_ring(&qp->sq);
	if (qp->ibqp.recv_cq == &cq->ibcq)
		empty_ring(&qp->rq);
	spin_unlock_irq(&cq->lock);
}

static __always_inline bool retire_wr(struct mlx4r_ring *ring, bool is_send,
				      const struct mlx4_cqe *cqe, u64 *wr_id)
{
	struct ib_srq *srq = ring->qp->ibqp.srq;
	u16 index = be16_to_cpu(cqe->wqe_index);

	if (is_send)
		return mlx4r_ring_retire(ring, (u16)(index - ring->tail), wr_id);
	if (srq)
		return mlx4r_srq_free_wqe(to_mlx4r_srq(srq), index, wr_id);
	return mlx4r_ring_retire(ring, 0, wr_id);
}

static noinline void report_bad_cqe(struct mlx4r_cq *cq, const struct mlx4_cqe *cqe)
{
	ibdev_warn_ratelimited(cq->ibcq.device,
			       "CQ %#x has a CQE for WQE %u of QP %#x, which nobody posted\n",
			       cq->mcq.cqn, be16_to_cpu(cqe->wqe_index), mlx4r_cqe_qpn(cqe));
}

/* Call before the WR is retired, after which its WQE and its prefix may be used again. */
static bool decode_proxy_recv(struct mlx4r_qp *qp, const struct mlx4_cqe *cqe, struct ib_wc *wc)
{
	const struct mlx4r_proxy_prefix *prefix;

	if (!mlx4r_is_proxy(qp->params.kind) || wc->status)
		return false;

	prefix = mlx4_buf_offset(mlx4r_proxy_prefixes(qp),
				 mlx4r_proxy_prefix_offset(qp, qp->rq.tail));
	mlx4r_ingress_decode(&prefix->header, qp->eth.tx_port, wc);
	return true;
}

/* Inlined once for sends and once for receives, so that neither tests for the other again */
static __always_inline bool complete_wr(struct mlx4r_cq *cq, bool has_proxies, bool is_send,
					const struct mlx4_cqe *cqe, struct ib_wc *wc)
{
	bool success, tunnelled;
	struct mlx4r_ring *ring;
	struct mlx4r_qp *qp;

	/* A resize CQE decodes as an error, so that a success need not be tested for it. */
	success = mlx4r_cqe_decode(cqe, is_send, wc);
	if (unlikely(!success) && mlx4r_cqe_opcode(cqe) == MLX4_CQE_OPCODE_RESIZE) {
		if (cq->resizing)
			mlx4r_cq_swap_buffers(cq);
		return false;
	}

	ring = mlx4r_find_ring(cq, mlx4r_ring_key(mlx4r_cqe_qpn(cqe), is_send));
	if (unlikely(!ring))
		goto bad_cqe;

	qp = ring->qp;
	tunnelled = has_proxies && !is_send && decode_proxy_recv(qp, cqe, wc);
	if (unlikely(!retire_wr(ring, is_send, cqe, &wc->wr_id)))
		goto bad_cqe;

	if (!is_send && qp->eth.tx_port && !tunnelled)
		mlx4r_cqe_decode_eth(cqe, wc);
	wc->qp = &qp->ibqp;
	wc->port_num = qp->attrs.port;
	if (trace_mlx4_rdma_error_completion_enabled() && wc->status)
		trace_mlx4_rdma_error_completion(wc, cq->mcq.cqn, is_send);
	return true;

bad_cqe:
	report_bad_cqe(cq, cqe);
	return false;
}

static __always_inline int poll_cq(struct mlx4r_cq *cq, bool has_proxies, int num_entries,
				   struct ib_wc *wc)
{
	const struct mlx4_cqe *cqe;
	int left = num_entries;
	unsigned long flags;
	u32 index;

	spin_lock_irqsave(&cq->lock, flags);
	for (index = cq->mcq.cons_index; left > 0; index++) {
		cqe = cqe_at(cq, index);
		if (!is_sw_owned(cq, cqe, index))
			break;
		if (likely(mlx4r_cqe_is_send(cqe) ? complete_wr(cq, has_proxies, true, cqe, wc) :
						    complete_wr(cq, has_proxies, false, cqe, wc))) {
			wc++;
			left--;
		}
	}

	/* The HCA reads the doorbell record, so an empty poll leaves its cache line alone. */
	if (index != cq->mcq.cons_index) {
		WRITE_ONCE(cq->mcq.cons_index, index);
		/* Finish reading the CQEs before the HCA learns that it may overwrite them. */
		dma_rmb();
		WRITE_ONCE(*cq->mcq.set_ci_db, cpu_to_be32(index & MLX4R_CQ_DB_CI));
	}
	if (unlikely(!hlist_empty(&cq->flush_list)))
		left -= mlx4r_poll_flushed(cq, left, wc);
	spin_unlock_irqrestore(&cq->lock, flags);
	return num_entries - left;
}

static int mlx4r_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc)
{
	return poll_cq(to_mlx4r_cq(ibcq), false, num_entries, wc);
}

static int mlx4r_proxy_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc)
{
	return poll_cq(to_mlx4r_cq(ibcq), true, num_entries, wc);
}

/* The HCA raises the event at once if it has written past the doorbell's consumer index. */
static __always_inline void arm_cq(struct mlx4r_cq *cq, enum ib_cq_notify_flags flags)
{
	u32 command = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED ? MLX4_CQ_DB_REQ_NOT_SOL :
									  MLX4_CQ_DB_REQ_NOT;
#ifdef CONFIG_64BIT
	u32 index = READ_ONCE(cq->mcq.cons_index) & MLX4R_CQ_DB_CI;

	/* Unlike mlx4_cq_arm(), no wmb(): writeq() comes after the doorbell record by itself. */
	command |= FIELD_PREP(MLX4R_CQ_DB_ARM_SN, READ_ONCE(cq->mcq.arm_sn));
	WRITE_ONCE(*cq->mcq.arm_db, cpu_to_be32(command | index));
	writeq(swab64((u64)(command | cq->mcq.cqn) << 32 | index), cq->doorbell);
#else
	struct mlx4r_dev *dev = to_mlx4r_dev(cq->ibcq.device);

	mlx4_cq_arm(&cq->mcq, command, dev->uar_map, &dev->uar_lock);
#endif
	/* A flush sees the arming, or the caller sees the flush. Pairs with add_to_flush_list(). */
	smp_mb();
}

/* Arms again until arm_sn is stable, since a software flush can advance it during arm_cq(). */
static noinline int arm_flushed_cq(struct mlx4r_cq *cq, enum ib_cq_notify_flags flags)
{
	int arm_sn;

	do {
		arm_sn = READ_ONCE(cq->mcq.arm_sn);
		arm_cq(cq, flags);
	} while (arm_sn != READ_ONCE(cq->mcq.arm_sn));

	return (flags & IB_CQ_REPORT_MISSED_EVENTS) && !hlist_empty(&cq->flush_list);
}

static int mlx4r_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);

	arm_cq(cq, flags);
	return unlikely(READ_ONCE(cq->sw_flush)) ? arm_flushed_cq(cq, flags) : 0;
}

const struct ib_device_ops mlx4r_poll_ops = {
	.poll_cq = mlx4r_poll_cq,
	.req_notify_cq = mlx4r_req_notify_cq,
};

const struct ib_device_ops mlx4r_proxy_poll_ops = {
	.poll_cq = mlx4r_proxy_poll_cq,
};

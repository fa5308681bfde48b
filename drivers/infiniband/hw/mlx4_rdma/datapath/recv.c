// SPDX-License-Identifier: GPL-2.0
/* Posts the kernel's receive requests, to a QP's own ring or to an SRQ. */
#include <linux/mlx4/qp.h>
#include <linux/mlx4/srq.h>

#include "verbs/qp.h"
#include "verbs/srq.h"

static __always_inline void publish(struct mlx4r_queue *queue, u32 posted)
{
	/* The card takes the WQEs as soon as the record counts them: write them first. */
	dma_wmb();
	WRITE_ONCE(*queue->record.kernel.db, cpu_to_be32(posted & RECORD_COUNT));
}

static __always_inline int post_to_ring(struct mlx4r_qp *qp, const struct ib_recv_wr *wr, u32 index)
{
	struct mlx4r_ring *ring = &qp->recv;
	u32 room = ring->shape.max_sge;
	struct mlx4_wqe_data_seg *list;

	if (unlikely((u32)wr->num_sge > room))
		return -EINVAL;
	/* A ring that the QP does not have is always full. */
	if (unlikely(mlx4r_ring_is_full(ring, index)))
		return ring->shape.slots ? -ENOMEM : -EINVAL;

	list = mlx4r_ring_wqe(qp, ring, index);
	ring->wr_ids[index & (ring->shape.slots - 1)] = wr->wr_id;
	mlx4r_scatter_write(list, room, wr);
	return 0;
}

static int mlx4r_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *first,
			   const struct ib_recv_wr **bad_wr)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	const struct ib_recv_wr *wr;
	unsigned long irqs;
	int err = 0;
	u32 head;

	spin_lock_irqsave(&qp->recv.lock, irqs);
	head = qp->recv.head;
	for (wr = first; wr; wr = wr->next, head++) {
		err = post_to_ring(qp, wr, head);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}

	WRITE_ONCE(qp->recv.head, head);
	if (unlikely(qp->recv.abandoned))
		mlx4r_flush_later(qp);
	else if (likely(wr != first))
		publish(&qp->queue, head);
	spin_unlock_irqrestore(&qp->recv.lock, irqs);
	return err;
}

/*
 * An SRQ's WQEs complete in any order, so they form a list: the posted ones,
 * then the free ones. The card follows the links, so the last is never posted.
 */
static __always_inline struct mlx4_wqe_srq_next_seg *srq_wqe(struct mlx4r_srq *srq, u32 index)
{
	return mlx4r_buffer_at(&srq->queue.buffer, index << srq->shape.log_stride);
}

static u32 srq_list_room(const struct mlx4r_srq *srq)
{
	return (1U << srq->shape.log_stride) / WQE_UNIT - 1;
}

void mlx4r_srq_link_all(struct mlx4r_srq *srq)
{
	u32 slots = srq->shape.slots, room = srq_list_room(srq);
	u32 index, i;

	srq->last_free = slots - 1;
	for (index = 0; index < slots; index++) {
		struct mlx4_wqe_srq_next_seg *link = srq_wqe(srq, index);
		struct mlx4_wqe_data_seg *list = (void *)(link + 1);

		link->next_wqe_index = cpu_to_be16((index + 1) & (slots - 1));
		for (i = 0; i < room; i++)
			list[i].lkey = cpu_to_be32(MLX4_INVALID_LKEY);
	}
}

bool mlx4r_srq_retire(struct mlx4r_srq *srq, u16 index, u64 *wr_id)
{
	if (index >= srq->shape.slots)
		return false;

	spin_lock(&srq->lock);
	if (wr_id)
		*wr_id = srq->wr_ids[index];
	srq_wqe(srq, srq->last_free)->next_wqe_index = cpu_to_be16(index);
	srq->last_free = index;
	spin_unlock(&srq->lock);
	return true;
}

static __always_inline int post_to_srq(struct mlx4r_srq *srq, const struct ib_recv_wr *wr)
{
	u32 index = srq->first_free;
	struct mlx4_wqe_srq_next_seg *link = srq_wqe(srq, index);

	if (unlikely((u32)wr->num_sge > srq->shape.max_sge))
		return -EINVAL;
	if (unlikely(index == srq->last_free))
		return -ENOMEM;

	srq->wr_ids[index] = wr->wr_id;
	srq->first_free = be16_to_cpu(link->next_wqe_index);
	srq->posted++;
	mlx4r_scatter_write((void *)(link + 1), srq_list_room(srq), wr);
	return 0;
}

static int mlx4r_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *first,
			       const struct ib_recv_wr **bad_wr)
{
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	const struct ib_recv_wr *wr = first;
	unsigned long irqs;
	int err = 0;

	spin_lock_irqsave(&srq->lock, irqs);
	while (wr && !(err = post_to_srq(srq, wr)))
		wr = wr->next;

	if (unlikely(err))
		*bad_wr = wr;
	if (likely(wr != first))
		publish(&srq->queue, srq->posted);
	spin_unlock_irqrestore(&srq->lock, irqs);
	return err;
}

const struct ib_device_ops mlx4r_recv_ops = {
	.post_recv = mlx4r_post_recv,
	.post_srq_recv = mlx4r_post_srq_recv,
};

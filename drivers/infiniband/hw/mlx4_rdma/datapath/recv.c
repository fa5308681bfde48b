// SPDX-License-Identifier: GPL-2.0
/* post_recv and post_srq_recv for kernel consumers. */
#include <linux/mlx4/qp.h>
#include <linux/mlx4/srq.h>

#include "datapath/datapath.h"

static __always_inline void update_doorbell_record(struct mlx4r_queue *queue, u32 wqe_counter)
{
	/* The HCA takes the WQEs as soon as the doorbell record counts them: write them first. */
	dma_wmb();
	WRITE_ONCE(*queue->db.kernel, cpu_to_be32(wqe_counter & MLX4R_RQ_DB_COUNTER));
}

static void write_proxy_prefix_seg(struct mlx4r_qp *qp, u32 head, struct mlx4_wqe_data_seg *seg)
{
	u32 offset = mlx4r_proxy_prefix_offset(qp, head);
	const struct ib_sge sge = {
		.addr = mlx4r_buf_dma(mlx4r_proxy_prefixes(qp), offset),
		.length = sizeof(struct mlx4r_proxy_prefix),
		.lkey = qp->ibqp.pd->local_dma_lkey,
	};

	mlx4r_write_data_seg(seg, &sge);
}

static __always_inline int post_rq_wqe(struct mlx4r_qp *qp, bool is_proxy,
				       const struct ib_recv_wr *wr, u32 head, u32 limit)
{
	struct mlx4r_ring *rq = &qp->rq;
	u32 max_sge = rq->size.max_sge - is_proxy;
	struct mlx4_wqe_data_seg *segs;

	if (unlikely((u32)wr->num_sge > max_sge))
		return -EINVAL;
	/* A QP without a receive queue has max_wr = 0, and so always looks full. */
	if (unlikely(head == limit))
		return rq->size.wqe_cnt ? -ENOMEM : -EINVAL;

	segs = mlx4r_ring_next_wqe(qp, rq, head);
	rq->wr_ids[head & rq->mask] = wr->wr_id;
	if (is_proxy)
		write_proxy_prefix_seg(qp, head, segs++);
	mlx4r_write_recv_sges(segs, max_sge, wr);
	return 0;
}

static __always_inline int post_recv(struct mlx4r_qp *qp, bool is_proxy,
				     const struct ib_recv_wr *first,
				     const struct ib_recv_wr **bad_wr)
{
	const struct ib_recv_wr *wr;
	unsigned long flags;
	u32 head, limit;
	int err = 0;

	spin_lock_irqsave(&qp->rq.lock, flags);
	head = qp->rq.head;
	limit = mlx4r_ring_limit(&qp->rq);
	for (wr = first; wr; wr = wr->next, head++) {
		err = post_rq_wqe(qp, is_proxy, wr, head, limit);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}

	WRITE_ONCE(qp->rq.head, head);
	if (unlikely(qp->rq.sw_flush))
		mlx4r_schedule_flush(qp);
	else if (likely(wr != first))
		update_doorbell_record(&qp->queue, head);
	spin_unlock_irqrestore(&qp->rq.lock, flags);
	return err;
}

static int mlx4r_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *first,
			   const struct ib_recv_wr **bad_wr)
{
	return post_recv(to_mlx4r_qp(ibqp), false, first, bad_wr);
}

static int mlx4r_proxy_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *first,
				 const struct ib_recv_wr **bad_wr)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);

	return post_recv(qp, mlx4r_is_proxy(qp->params.kind), first, bad_wr);
}

/*
 * An SRQ's WQEs complete in any order, so each links to the one that will be posted after it,
 * and one always stays free. The poster writes that link, so that a poller writes no WQE.
 */
static __always_inline struct mlx4_wqe_srq_next_seg *srq_wqe(struct mlx4r_srq *srq, u32 index)
{
	return mlx4r_buffer_at(&srq->queue.buffer, index * srq->stride);
}

void mlx4r_srq_init_wqes(struct mlx4r_srq *srq)
{
	u32 wqe_cnt = srq->size.wqe_cnt, num_segs = BIT(srq->size.log_stride) / MLX4R_WQE_UNIT - 1;
	u32 index, i;

	srq->mask = wqe_cnt - 1;
	srq->stride = BIT(srq->size.log_stride);
	srq->data_segs = num_segs;
	srq->tail = wqe_cnt;
	for (index = 0; index < wqe_cnt; index++) {
		struct mlx4_wqe_srq_next_seg *next = srq_wqe(srq, index);
		struct mlx4_wqe_data_seg *segs = (void *)(next + 1);

		srq->free_wqes[index] = index;
		next->next_wqe_index = cpu_to_be16((index + 1) & (wqe_cnt - 1));
		for (i = 0; i < num_segs; i++)
			segs[i].lkey = cpu_to_be32(MLX4_INVALID_LKEY);
	}
}

/* The value of srq->head at which the SRQ is full */
static __always_inline u32 srq_limit(const struct mlx4r_srq *srq)
{
	/* Take a WQE only after the poller has freed it. Pairs with mlx4r_srq_free_wqe(). */
	return smp_load_acquire(&srq->tail) - 1;
}

/* Any WQE has room for one SGE. */
static __always_inline bool sges_fit(const struct mlx4r_srq *srq, const struct ib_recv_wr *wr)
{
	return likely(wr->num_sge == 1) || (u32)wr->num_sge <= srq->size.max_sge;
}

/* Returns the first WR that it has not posted. */
static __always_inline const struct ib_recv_wr *post_srq_wqes(struct mlx4r_srq *srq,
							      const struct ib_recv_wr *wr)
{
	u32 head = srq->head, limit = srq_limit(srq);
	const u16 *free_wqes = srq->free_wqes;
	size_t index = free_wqes[head & srq->mask];
	u64 *wr_ids = srq->wr_ids;

	for (; wr && likely(head != limit); wr = wr->next) {
		struct mlx4_wqe_srq_next_seg *next = srq_wqe(srq, index);

		if (unlikely(!sges_fit(srq, wr)))
			break;

		mlx4r_write_recv_sges((void *)(next + 1), srq->data_segs, wr);
		wr_ids[index] = wr->wr_id;
		index = free_wqes[++head & srq->mask];
		next->next_wqe_index = cpu_to_be16(index);
	}
	srq->head = head;
	update_doorbell_record(&srq->queue, head);
	return wr;
}

static int mlx4r_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			       const struct ib_recv_wr **bad_wr)
{
	struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	unsigned long flags;

	spin_lock_irqsave(&srq->lock, flags);
	wr = post_srq_wqes(srq, wr);
	spin_unlock_irqrestore(&srq->lock, flags);
	if (likely(!wr))
		return 0;

	*bad_wr = wr;
	return sges_fit(srq, wr) ? -ENOMEM : -EINVAL;
}

const struct ib_device_ops mlx4r_recv_ops = {
	.post_recv = mlx4r_post_recv,
	.post_srq_recv = mlx4r_post_srq_recv,
};

const struct ib_device_ops mlx4r_proxy_recv_ops = {
	.post_recv = mlx4r_proxy_post_recv,
};

/* SPDX-License-Identifier: GPL-2.0 */
/* The data path of kernel consumers. User space posts and polls without entering the kernel. */
#ifndef MLX4R_DATAPATH_H
#define MLX4R_DATAPATH_H

#include <linux/hash.h>

#include "objects.h"

/* No WQE or CQE crosses a page. */
static __always_inline void *mlx4r_buffer_at(struct mlx4r_buffer *buffer, u32 offset)
{
	const struct mlx4_buf *buf = &buffer->kernel;

	/* mlx4_buf_offset() is not always inlined, and divides a signed offset. */
	if (buf->nbufs == 1)
		return buf->direct.buf + offset;
	return buf->page_list[offset / PAGE_SIZE].buf + offset % PAGE_SIZE;
}

static inline dma_addr_t mlx4r_buf_dma(const struct mlx4_buf *buf, u32 offset)
{
	if (buf->nbufs == 1)
		return buf->direct.map + offset;
	return buf->page_list[offset / PAGE_SIZE].map + offset % PAGE_SIZE;
}

static __always_inline void *mlx4r_ring_wqe(struct mlx4r_qp *qp, const struct mlx4r_ring *ring,
					    u32 counter)
{
	u32 index = counter & ring->mask;

	return mlx4r_buffer_at(&qp->queue.buffer,
			       ring->size.offset + (index << ring->size.log_stride));
}

/* As mlx4r_ring_wqe(), for each value of the head in turn. It looks a page up once in a run. */
static __always_inline void *mlx4r_ring_next_wqe(struct mlx4r_qp *qp, struct mlx4r_ring *ring,
						 u32 head)
{
	u32 index = head & ring->run_mask;

	if (unlikely(!index))
		ring->run = mlx4r_ring_wqe(qp, ring, head);
	return ring->run + (index << ring->size.log_stride);
}

/* Call once a kernel QP has its buffer, and the ring its size. */
static inline void mlx4r_ring_init(struct mlx4r_qp *qp, struct mlx4r_ring *ring)
{
	u32 log_run_bytes = __ffs(ring->size.offset | mlx4r_queue_bytes(&ring->size) | PAGE_SIZE);

	ring->qp = qp;
	ring->mask = ring->size.wqe_cnt - 1;
	ring->run_mask = (BIT(log_run_bytes) >> ring->size.log_stride) - 1;
}

/* The value of ring->head at which the work queue is full */
static __always_inline u32 mlx4r_ring_limit(const struct mlx4r_ring *ring)
{
	/* Reuse a WQE only after the poller has read its wr_id. Pairs with mlx4r_ring_retire(). */
	return smp_load_acquire(&ring->tail) + ring->size.max_wr;
}

/* Completes the oldest @unsignaled WRs and the one after them, whose wr_id it returns. */
static __always_inline bool mlx4r_ring_retire(struct mlx4r_ring *ring, u32 unsignaled, u64 *wr_id)
{
	u32 counter = ring->tail + unsignaled;

	if (unsignaled >= READ_ONCE(ring->head) - ring->tail)
		return false;

	*wr_id = ring->wr_ids[counter & ring->mask];
	/* Read the wr_id before a poster can reuse the WQE. Pairs with mlx4r_ring_limit(). */
	smp_store_release(&ring->tail, counter + 1);
	return true;
}

/* Needs interrupts off. Returns false if the SRQ has no such WQE. */
static __always_inline bool mlx4r_srq_free_wqe(struct mlx4r_srq *srq, u32 index, u64 *wr_id)
{
	u32 tail;

	if (unlikely(index >= srq->size.wqe_cnt))
		return false;

	*wr_id = srq->wr_ids[index];
	spin_lock(&srq->free_lock);
	tail = srq->tail;
	srq->free_wqes[tail & srq->mask] = index;
	/* Read the wr_id and store the index before a poster takes it. Pairs with srq_limit(). */
	smp_store_release(&srq->tail, tail + 1);
	spin_unlock(&srq->free_lock);
	return true;
}

static __always_inline u32 mlx4r_ring_key(u32 qpn, bool is_send)
{
	return is_send ? qpn : ~qpn;
}

/*
 * Needs cq->lock, which keeps the QP from being freed. A CQE that names a QP of another CQ
 * finds nothing.
 */
static __always_inline struct mlx4r_ring *mlx4r_find_ring(const struct mlx4r_cq *cq, u32 key)
{
	struct mlx4r_ring *ring = cq->rings.buckets[__hash_32(key) >> cq->rings.shift];

	while (likely(ring) && unlikely(ring->key != key))
		ring = ring->next_in_bucket;
	return ring;
}

/* A power of two, so that no prefix crosses a page */
#define MLX4R_PROXY_PREFIX_STRIDE	64

/* Under SR-IOV the QP0 and QP1 that the RDMA core sees have QPNs 0 and 1, and are proxies. */
static inline struct mlx4_buf *mlx4r_proxy_prefixes(struct mlx4r_qp *qp)
{
	return &mlx4r_port(to_mlx4r_dev(qp->ibqp.device), qp->attrs.port)
		->proxy_prefixes[qp->ibqp.qp_num];
}

static inline u32 mlx4r_proxy_prefix_offset(const struct mlx4r_qp *qp, u32 counter)
{
	return (counter & (qp->rq.size.wqe_cnt - 1)) * MLX4R_PROXY_PREFIX_STRIDE;
}

extern const struct ib_device_ops mlx4r_send_ops, mlx4r_recv_ops, mlx4r_poll_ops;
/* The same verbs with support for proxy QPs, for which a device without SR-IOV does not pay */
extern const struct ib_device_ops mlx4r_proxy_recv_ops, mlx4r_proxy_poll_ops;

/* send.c */
void mlx4r_sq_init_wqes(struct mlx4r_qp *qp);

/* recv.c */
void mlx4r_srq_init_wqes(struct mlx4r_srq *srq);

/* poll.c. The first three need cq->lock. Only the swap also serves user CQs. */
u32 mlx4r_cq_outstanding(struct mlx4r_cq *cq);
void mlx4r_cq_swap_buffers(struct mlx4r_cq *cq);
/* After the HCA has moved to the new buffer, copies the unpolled CQEs there and swaps. */
void mlx4r_cq_finish_resize(struct mlx4r_cq *cq);
/* Removes the CQEs of a QP that has been reset, and empties its work queues. May sleep. */
void mlx4r_cq_purge(struct mlx4r_cq *cq, struct mlx4r_qp *qp);

/* ring_table.c */
void mlx4r_ring_table_init(struct mlx4r_ring_table *table);
void mlx4r_ring_table_free(struct mlx4r_ring_table *table);
/* Between these two calls, the pollers of the QP's CQs and the software flush can find it. */
void mlx4r_add_kernel_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp);
void mlx4r_remove_kernel_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp);

/* flush.c */
void mlx4r_flush_init(struct mlx4r_qp *qp);
void mlx4r_flush_stop(struct mlx4r_qp *qp);
void mlx4r_flush_all_qps(struct mlx4r_dev *dev);
/* Call after posting to a work queue that has sw_flush set. */
void mlx4r_schedule_flush(struct mlx4r_qp *qp);
/* Completes WRs of the work queues on cq->flush_list. Needs cq->lock. */
int mlx4r_poll_flushed(struct mlx4r_cq *cq, int num_entries, struct ib_wc *wc);

/* qp_event.c */
/* Traces the event of a QP, CQ, SRQ or WQ, and calls the consumer's @handler if it has one. */
void mlx4r_deliver_event(struct ib_event *event, u32 number,
			 void (*handler)(struct ib_event *, void *), void *context);
void mlx4r_qp_events_init(struct mlx4r_qp *qp);
void mlx4r_raise_qp_event(struct mlx4r_qp *qp, enum mlx4_event type);
/* Call when neither mlx4_core nor the software flush can raise further events. */
void mlx4r_qp_events_stop(struct mlx4r_qp *qp);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Posting to a receive queue or an SRQ. Include <mlx4_direct.h>, and see mlx4d_post_recv(3). */
#ifndef MLX4_DIRECT_RECV_H
#define MLX4_DIRECT_RECV_H

#include <mlx4_direct/queues.h>

/* A byte count of 0 means 2 GiB, so empty SGEs are left out. */
static MLX4D_INLINE void mlx4d_write_scatter_list(void *segs, uint32_t max_sge,
						  const struct ibv_sge *sg_list, uint32_t num_sge)
{
	struct mlx4_wqe_data_seg *seg = (struct mlx4_wqe_data_seg *)segs;
	uint32_t used = 0;

	/* The usual case, which compilers do not find in the loop below */
	if (!mlx4d_unlikely(num_sge != 1 || !sg_list->length || max_sge != 1)) {
		mlx4dv_set_data_seg(seg, sg_list->length, sg_list->lkey, sg_list->addr);
		return;
	}

	for (uint32_t i = 0; i < num_sge; i++)
		if (!mlx4d_unlikely(!sg_list[i].length))
			mlx4dv_set_data_seg(&seg[used++], sg_list[i].length, sg_list[i].lkey,
					    sg_list[i].addr);
	if (used < max_sge)
		mlx4dv_set_data_seg(&seg[used], 0, MLX4_INVALID_LKEY, 0);
}

/* The HCA takes the WQEs as soon as the doorbell record counts them. */
static MLX4D_INLINE void mlx4d_update_record(__be32 *record, uint16_t counter)
{
	mlx4d_wmb();
	mlx4d_store_word(record, htobe32(counter));
}

/* These two end a list whose last request had MLX4D_MORE. */
static MLX4D_INLINE void mlx4d_flush_recvs(struct mlx4d_qp *qp)
{
	if (qp->rq.record)
		mlx4d_update_record(qp->rq.record, qp->rq.head);
}

static MLX4D_INLINE void mlx4d_flush_srq_recvs(struct mlx4d_srq *srq)
{
	mlx4d_update_record(srq->record, srq->posted);
}

/* These two return 0, or EINVAL, EMSGSIZE or ENOMEM. A failure ends an open list. */
static MLX4D_INLINE int mlx4d_post_recv(struct mlx4d_qp *qp, uint64_t wr_id,
					const struct ibv_sge *sg_list, uint32_t num_sge,
					unsigned int flags)
{
	struct mlx4d_rq *rq = &qp->rq;
	uint32_t head = rq->head, index = head & rq->ring.mask;

	/* Any WQE has room for one SGE. A QP on an SRQ always looks full. */
	if (mlx4d_unlikely(head == rq->limit || (num_sge > 1 && num_sge > rq->max_sge))) {
		mlx4d_flush_recvs(qp);
		return qp->srq ? EINVAL : num_sge > rq->max_sge ? EMSGSIZE : ENOMEM;
	}

	rq->ring.wr_ids[index] = wr_id;
	rq->head = ++head;
	mlx4d_write_scatter_list(mlx4d_wqe(&rq->ring, index), rq->max_sge, sg_list, num_sge);
	if (!(flags & MLX4D_MORE))
		mlx4d_update_record(rq->record, head);
	return 0;
}

/* The free WQEs of an SRQ are a list, through the links that the HCA follows. One always stays. */
static MLX4D_INLINE struct mlx4_wqe_srq_next_seg *mlx4d_srq_link(const struct mlx4d_srq *srq,
								 uint32_t index)
{
	return (struct mlx4_wqe_srq_next_seg *)mlx4d_wqe(&srq->ring, index);
}

static MLX4D_INLINE int mlx4d_post_srq_recv(struct mlx4d_srq *srq, uint64_t wr_id,
					    const struct ibv_sge *sg_list, uint32_t num_sge,
					    unsigned int flags)
{
	uint32_t index = srq->first_free;
	struct mlx4_wqe_srq_next_seg *link = mlx4d_srq_link(srq, index);

	if (mlx4d_unlikely(index == srq->last_free || (num_sge > 1 && num_sge > srq->max_sge))) {
		mlx4d_flush_srq_recvs(srq);
		return num_sge > srq->max_sge ? EMSGSIZE : ENOMEM;
	}

	srq->ring.wr_ids[index] = wr_id;
	srq->first_free = be16toh(link->next_wqe_index);
	srq->posted++;
	mlx4d_write_scatter_list(link + 1, srq->max_sge, sg_list, num_sge);
	if (!(flags & MLX4D_MORE))
		mlx4d_flush_srq_recvs(srq);
	return 0;
}

/* Returns the WQE's wr_id. */
static MLX4D_INLINE uint64_t mlx4d_free_srq_wqe(struct mlx4d_srq *srq, uint32_t counter)
{
	uint32_t index = counter & srq->ring.mask;

	mlx4d_srq_link(srq, srq->last_free)->next_wqe_index = htobe16(index);
	srq->last_free = index;
	return srq->ring.wr_ids[index];
}

#endif

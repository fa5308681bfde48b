/* SPDX-License-Identifier: GPL-2.0 */
/* Shared receive queues. */
#ifndef MLX4R_SRQ_H
#define MLX4R_SRQ_H

#include "hw/queue_size.h"
#include "verbs/queue.h"

struct mlx4r_srq {
	struct ib_srq ibsrq;
	struct mlx4_srq core;
	struct mlx4r_queue queue;
	struct mlx4r_ring_shape shape;

	/* For the kernel's SRQs: guards the list of free WQEs, and all below. */
	spinlock_t lock;
	u64 *wr_ids;
	u16 first_free;
	u16 last_free;
	u16 posted;
};

static inline struct mlx4r_srq *to_mlx4r_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct mlx4r_srq, ibsrq);
}

void mlx4r_srq_link_all(struct mlx4r_srq *srq);
/*
 * Frees a WQE that has completed, with interrupts off. Returns false if there
 * is no such WQE. @wr_id may be NULL.
 */
bool mlx4r_srq_retire(struct mlx4r_srq *srq, u16 index, u64 *wr_id);

#endif

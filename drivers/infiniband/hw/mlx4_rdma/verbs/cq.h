/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues. */
#ifndef MLX4R_CQ_H
#define MLX4R_CQ_H

#include "verbs/queue.h"

struct mlx4r_qp;

/*
 * The RDMA core frees a QP with no grace period, and destroying one waits only for the
 * pollers of its own CQs. So a poller learns from here whether it may touch the QP.
 */
struct mlx4r_polled_qp {
	const struct ib_cq *send_cq;
	const struct ib_cq *recv_cq;
	struct mlx4r_qp *qp;
	struct rcu_head rcu;
};

struct mlx4r_cq {
	struct ib_cq ibcq;
	struct mlx4_cq core;
	struct mlx4r_queue queue;
	u32 slots;
	u16 slot_bytes;

	/* Guards the kernel's reading of the ring, and the tails of the QPs that complete here. */
	spinlock_t lock;
	/* The rings with requests that a dead card has left, under @lock */
	struct hlist_head flushing;
	/* That of the last entry, under @lock. It saves the next one a look-up. */
	struct mlx4r_qp *last_qp;
	/* While this is free, all entries are in one ring. */
	struct mutex resize_mutex;
	/* The ring that the card is moving to. Once the CQ has followed, the old one. */
	struct mlx4r_buffer *other;
	u32 other_slots;
	bool resizing;
};

static inline struct mlx4r_cq *to_mlx4r_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct mlx4r_cq, ibcq);
}

/* poll.c. All but the swap are for the kernel's CQs. The first three need cq->lock. */
u32 mlx4r_cq_unpolled(struct mlx4r_cq *cq);
void mlx4r_cq_swap_rings(struct mlx4r_cq *cq);
/* Moves the unpolled entries into the new ring, after the card has gone there. */
void mlx4r_cq_follow_resize(struct mlx4r_cq *cq);
/* Takes out the entries of a QP that the card has reset, and empties its rings. May sleep. */
void mlx4r_cq_purge(struct mlx4r_cq *cq, struct mlx4r_qp *qp);
/* Between these two calls, the pollers of the QP's CQs can find it. */
int mlx4r_poll_add_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp);
void mlx4r_poll_remove_qp(struct mlx4r_dev *dev, struct mlx4r_qp *qp);

/* flush.c: completes requests from cq->flushing. Needs cq->lock. */
int mlx4r_flush_poll(struct mlx4r_cq *cq, int room, struct ib_wc *wc);

#endif

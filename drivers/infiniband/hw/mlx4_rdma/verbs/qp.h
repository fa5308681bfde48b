/* SPDX-License-Identifier: GPL-2.0 */
/* Queue pairs. */
#ifndef MLX4R_QP_H
#define MLX4R_QP_H

#include "hw/qpc_eth.h"
#include "verbs/queue.h"
#include "hw/wqe.h"

/* The kernel's bookkeeping for one of a QP's two rings. */
struct mlx4r_ring {
	/* Serializes posting. */
	spinlock_t lock;
	struct mlx4r_ring_shape shape;
	u32 head;		/* requests posted */
	u32 tail;		/* requests completed; moves under the CQ's lock */
	u64 *wr_ids;

	/* The card is dead, so software flushes the requests. */
	bool abandoned;
	struct hlist_node flushing;
	struct mlx4r_qp *qp;
};

struct mlx4r_qp {
	struct ib_qp ibqp;
	struct mlx4_qp core;
	struct mlx4r_queue queue;
	struct mlx4r_qp_traits traits;
	/* The kernel posts to it, and polls its completions. */
	bool polled;
	bool blocks_own_multicast;
	/* A QP speaks one version of RoCE, so QP1 has a second that sends the other. */
	struct ib_qp *udp_twin;
	bool is_udp_twin;
	u32 max_inline;

	/* Serializes transitions, and guards @groups. */
	struct mutex mutex;
	struct mlx4r_qp_settings settings;
	struct mlx4r_ethernet eth;
	struct list_head groups;
	/* The counter of rdma statistic that the card was given for it, and that counter's port */
	int counter;
	u8 counter_port;
	bool port_is_open;	/* by this QP, which is QP0 */

	unsigned long pending_events;
	struct work_struct event_work;
	struct work_struct flush_work;
	bool had_event;
	/* It has had the event that says that it takes no more from its SRQ. */
	bool left_srq;

	struct mlx4r_send_rules rules;
	struct mlx4r_ring send;
	struct mlx4r_ring recv;
	/* The WQEs of more than one chunk whose slots have not been stamped since */
	u32 unstamped;
	u32 mad_psn;
};

static inline struct mlx4r_qp *to_mlx4r_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct mlx4r_qp, ibqp);
}

static inline bool mlx4r_qp_is_special(const struct mlx4r_qp *qp)
{
	return qp->traits.type == IB_QPT_SMI || qp->traits.type == IB_QPT_GSI;
}

static __always_inline void *mlx4r_ring_wqe(struct mlx4r_qp *qp, const struct mlx4r_ring *ring,
					    u32 index)
{
	u32 slot = index & (ring->shape.slots - 1);

	return mlx4r_buffer_at(&qp->queue.buffer,
			       ring->shape.offset + (slot << ring->shape.log_stride));
}

static inline bool mlx4r_ring_is_full(const struct mlx4r_ring *ring, u32 head)
{
	/* Reuse a slot only after the poller has read it. Pairs with mlx4r_ring_retire(). */
	return head - smp_load_acquire(&ring->tail) >= ring->shape.capacity;
}

/* Completes the request that lies @skipped past the oldest, and those before it. */
static inline bool mlx4r_ring_retire(struct mlx4r_ring *ring, u32 skipped, u64 *wr_id)
{
	u32 index = ring->tail + skipped;

	if (skipped >= READ_ONCE(ring->head) - ring->tail)
		return false;

	*wr_id = ring->wr_ids[index & (ring->shape.slots - 1)];
	/* Read the slot before a poster can reuse it. Pairs with mlx4r_ring_is_full(). */
	smp_store_release(&ring->tail, index + 1);
	return true;
}

/* qp.c */
void mlx4r_qp_capacities(const struct mlx4r_qp *qp, struct ib_qp_cap *cap);

/* qp_state.c */
/*
 * Makes a transition that has been planned. Work queues use this too. With
 * NO_COUNTER, the traffic goes to the port's own.
 */
int mlx4r_tell_card(struct mlx4r_dev *dev, struct mlx4_qp *core_qp, struct mlx4_mtt *mtt,
		    const struct mlx4r_transition *step, const struct mlx4r_ethernet *eth,
		    int counter);
/* Takes the QP from the card, before it is destroyed. */
void mlx4r_qp_stop(struct mlx4r_qp *qp);

/* qp_counter.c */
/* On the way to RTR: holds the counter that the QP is bound to, as qp->counter. */
void mlx4r_qp_counter_take(struct mlx4r_qp *qp, u32 port);
void mlx4r_qp_counter_drop(struct mlx4r_qp *qp);

/* placeholder.c */
/* In place of mlx4_qp_free(), after mlx4_qp_remove() */
void mlx4r_free_qp_keep_icm(struct mlx4r_dev *dev, struct mlx4_qp *mqp);

/* qp_link.c */
/* Claims into @next, a copy of qp->eth, what the transition needs. */
int mlx4r_link_prepare(struct mlx4r_qp *qp, const struct mlx4r_transition *step,
		       struct mlx4r_ethernet *next);
/* Keeps @next if the transition was @made, and releases whatever is not kept. */
void mlx4r_link_settle(struct mlx4r_qp *qp, const struct mlx4r_transition *step,
		       struct mlx4r_ethernet *next, bool made);
void mlx4r_link_release(struct mlx4r_qp *qp);

/* mcast.c */
/* Leaves the groups that a failed detach has left the QP in. */
int mlx4r_mcast_settle(struct mlx4r_qp *qp);

/* rss.c */
int mlx4r_rss_plan(struct mlx4r_qp *qp, const struct ib_qp_init_attr *init, struct ib_udata *udata);
struct mlx4_mtt *mlx4r_rss_mtt(struct mlx4r_qp *qp);
int mlx4r_rss_join(struct mlx4r_qp *qp, u32 port);
void mlx4r_rss_leave(struct mlx4r_qp *qp, bool failed);

/* qp_event.c */
void mlx4r_qp_events_init(struct mlx4r_qp *qp);
void mlx4r_qp_raise(struct mlx4r_qp *qp, enum mlx4_event type);
/* For a QP that neither mlx4_core nor dev->polled_qps knows any longer. */
void mlx4r_qp_events_stop(struct mlx4r_qp *qp);

/* flush.c */
void mlx4r_flush_init(struct mlx4r_qp *qp);
/* After a request has been posted to an abandoned ring. */
void mlx4r_flush_later(struct mlx4r_qp *qp);
void mlx4r_flush_stop(struct mlx4r_qp *qp);

/* send.c */
void mlx4r_send_ring_clear(struct mlx4r_qp *qp);

#endif

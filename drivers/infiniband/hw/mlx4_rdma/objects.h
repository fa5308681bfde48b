/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs objects, which verbs/ creates and datapath/ uses. hw/ has the AH and the MR. */
#ifndef MLX4R_OBJECTS_H
#define MLX4R_OBJECTS_H

#include "hw/qpc.h"
#include "hw/wqe.h"
#include "mlx4_rdma.h"

struct mlx4r_ucontext {
	struct ib_ucontext ibucontext;
	struct mlx4_uar uar;
	/* Protects the fields below, and the counts in each doorbell page and WQN range. */
	struct mutex mutex;
	struct xarray db_pages;
	struct mlx4r_wqn_range *open_range;	/* for the next WQ, or NULL */
};

struct mlx4r_pd {
	struct ib_pd ibpd;
	u32 pdn;
};

struct mlx4r_xrcd {
	struct ib_xrcd ibxrcd;
	u32 xrcdn;
	/* The context of an XRC target QP needs a PD and a CQ, and verbs gives it neither. */
	u32 pdn;
	struct ib_cq *cq;
};

/* The WQEs or CQEs of a queue */
struct mlx4r_buffer {
	struct mlx4_mtt mtt;
	u32 bytes;
	struct ib_umem *umem;	/* NULL for a kernel queue */
	struct mlx4_buf kernel;
};

/* A doorbell record: host memory in which software tells the HCA a queue's counter */
struct mlx4r_db {
	dma_addr_t dma;
	struct mlx4r_db_page *page;	/* NULL for a kernel queue */
	__be32 *kernel;			/* NULL for a user queue */
	bool freed;
};

/* The memory of a QP, CQ, SRQ or WQ */
struct mlx4r_queue {
	struct mlx4r_buffer buffer;
	struct mlx4r_db db;
};

/* A hash table of the kernel work queues that complete on one CQ */
struct mlx4r_ring_table {
	struct mlx4r_ring **buckets;
	u32 shift;		/* 32, less the logarithm of the number of buckets */
	u32 count;
	struct mlx4r_ring *first_buckets[2];
};

struct mlx4r_cq {
	struct ib_cq ibcq;
	struct mlx4_cq mcq;
	struct mlx4r_queue queue;
	u32 cqe_cnt;
	u32 cqe_size;
	size_t cqe_offset;	/* of a CQE's fields in those bytes */
	void __iomem *doorbell;

	/* Serializes polling, and protects the tails of the work queues that complete here. */
	spinlock_t lock;
	/* The work queues that software must flush after a fatal error, under @lock */
	struct hlist_head flush_list;
	bool sw_flush;		/* @flush_list has been used */
	struct mlx4r_ring_table rings;	/* under @lock */
	/* While this mutex is free, all CQEs are in one buffer. */
	struct mutex resize_mutex;
	/* During a resize the new buffer, and after the swap the old one */
	struct mlx4r_buffer *resize_buffer;
	u32 resize_cqe_cnt;
	bool resizing;
};

struct mlx4r_srq {
	struct ib_srq ibsrq;
	struct mlx4_srq msrq;
	struct mlx4r_queue queue;
	struct mlx4r_queue_size size;

	/* The rest is for a kernel SRQ. */
	u64 *wr_ids;
	/* A ring of the free WQEs' indices, from @head up to @tail */
	u16 *free_wqes;
	u32 mask;		/* size.wqe_cnt - 1 */
	u32 stride;
	u32 data_segs;		/* in a WQE */

	/* Serializes posting. */
	spinlock_t lock ____cacheline_aligned_in_smp;
	u32 head;		/* WRs posted */

	/* Serializes the pollers of the CQs that the SRQ's QPs complete on. */
	spinlock_t free_lock ____cacheline_aligned_in_smp;
	u32 tail;		/* WQEs freed, counting all of them at the start */
};

/*
 * The send queue or the receive queue of a QP. For a user QP only @size is used.
 * Posters write the first cache line, and pollers the second.
 */
struct mlx4r_ring {
	union {
		struct {
			u32 head;	/* WRs posted */
			/* Serializes posting. */
			spinlock_t lock;
			u64 *wr_ids;
			struct mlx4r_qp *qp;
			/* The last posted WQE's run: run_mask + 1 WQEs, contiguous in memory */
			void *run;
			struct mlx4r_queue_size size;
			u16 run_mask;
			u16 mask;	/* size.wqe_cnt - 1 */
			/* How many more posts must stamp a WQE; max_wr after a WQE over 64 bytes */
			u16 stamping;
			bool sw_flush;	/* after a fatal error */
			u32 sqp_psn;
		};
		/* Unlike aligning @tail, this leaves the rest of the second line to the QP. */
		u8 poster_line[SMP_CACHE_BYTES];
	};

	/* These change under the CQ's lock. */
	u32 tail;		/* WRs completed */
	u32 key;		/* in the CQ's mlx4r_ring_table */
	struct mlx4r_ring *next_in_bucket;
	struct hlist_node flush_node;
};

/* The order leaves few holes, so that a QP fits an allocation of 1 KiB on Linux 6.12. */
struct mlx4r_qp {
	struct ib_qp ibqp;
	struct mlx4_qp mqp;
	union {
		struct mlx4r_queue queue;
		struct mlx4_rss_context rss;	/* An RSS QP has no queue of its own. */
	};
	struct mlx4r_qp_params params;
	/* Serializes modify_qp, and protects @mcast_list. */
	struct mutex mutex;
	struct mlx4r_qp_attrs attrs;

	struct mlx4r_ring sq ____cacheline_aligned_in_smp;
	struct list_head mcast_list;
	struct list_head kernel_node;	/* in dev->kernel_qps */
	struct mlx4r_ring rq ____cacheline_aligned_in_smp;

	struct work_struct event_work;
	struct work_struct flush_work;
	unsigned long pending_events;

	struct mlx4r_qp_eth eth;
	/* Of QP1 on a port with RoCE v2: its MLX4R_QP_ROCE_V2_GSI */
	struct ib_qp *roce_v2_gsi;
	/* With @is_netif: the firmware's ID of the QP's own steering rule, from RTR on */
	u64 netif_reg_id;
	struct mlx4r_sq_config sq_config;
	u32 max_inline_data;
	/* The index and port of the bound counter that is in the QP context */
	int counter;
	u8 counter_port;

	bool is_netif;		/* its QPN is from dev->netif_qpns */
	bool has_netif_rule;
	bool block_mcast_loopback;
	bool port_initialized;	/* QP0 only: INIT_PORT has succeeded */
	bool had_event;
	bool last_wqe_reached;
};

/* A WQ is a raw packet QP that only receives, for an RSS QP to spread packets over. */
struct mlx4r_wq {
	struct ib_wq ibwq;
	struct mlx4_qp mqp;
	struct mlx4r_queue queue;
	struct mlx4r_qp_params params;
	struct mlx4r_wqn_range *range;
	bool scatter_fcs;

	/* Protects ibwq.state and the fields below. Nests in an RSS QP's mutex. */
	struct mutex mutex;
	/* The QP context needs a port, so attrs.state lags ibwq.state until an RSS QP gives one. */
	struct mlx4r_qp_attrs attrs;
	unsigned int rss_users;
	/* The last RSS QP to attach took the WQ out of RESET, and no other has used it. */
	bool just_started;
};

/* NULL for a kernel consumer */
static inline struct mlx4r_ucontext *mlx4r_udata_to_ucontext(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct mlx4r_ucontext, ibucontext);
}

static inline u32 mlx4r_pdn(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct mlx4r_pd, ibpd)->pdn;
}

static inline struct mlx4r_xrcd *to_mlx4r_xrcd(struct ib_xrcd *ibxrcd)
{
	return container_of(ibxrcd, struct mlx4r_xrcd, ibxrcd);
}

static inline struct mlx4r_cq *to_mlx4r_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct mlx4r_cq, ibcq);
}

static inline struct mlx4r_srq *to_mlx4r_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct mlx4r_srq, ibsrq);
}

static inline struct mlx4r_qp *to_mlx4r_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct mlx4r_qp, ibqp);
}

static inline struct mlx4r_wq *to_mlx4r_wq(struct ib_wq *ibwq)
{
	return container_of(ibwq, struct mlx4r_wq, ibwq);
}

static inline bool mlx4r_queue_is_user(const struct mlx4r_queue *queue)
{
	return queue->buffer.umem;
}

static inline void mlx4r_get_qp_cap(const struct mlx4r_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->sq.size.max_wr;
	cap->max_send_sge = qp->sq.size.max_sge;
	cap->max_recv_wr = qp->rq.size.max_wr;
	cap->max_recv_sge = qp->rq.size.max_sge;
	cap->max_inline_data = qp->max_inline_data;
}

#endif

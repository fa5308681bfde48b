/* SPDX-License-Identifier: GPL-2.0 */
/* The control path: the verbs that create, modify, query and destroy objects. */
#ifndef MLX4R_VERBS_H
#define MLX4R_VERBS_H

#include "datapath/datapath.h"
#include "hw/mr.h"
#include "port/port.h"

/* Each file has its own ib_device_ops, so that its verbs can be static. */
extern const struct ib_device_ops mlx4r_ucontext_ops, mlx4r_pd_ops, mlx4r_xrcd_ops, mlx4r_ah_ops;
extern const struct ib_device_ops mlx4r_mr_ops, mlx4r_mr_rereg_ops, mlx4r_mw_ops;
extern const struct ib_device_ops mlx4r_cq_ops, mlx4r_srq_ops;
extern const struct ib_device_ops mlx4r_qp_ops, mlx4r_qp_modify_ops, mlx4r_mcast_ops;
extern const struct ib_device_ops mlx4r_wq_ops, mlx4r_rss_ops, mlx4r_flow_ops;
extern const struct ib_device_ops mlx4r_hw_stats_ops, mlx4r_device_stats_ops;
extern const struct ib_device_ops mlx4r_qp_counter_ops, mlx4r_restrack_ops;

/* The verbs that differ between kernels, which compat/ops.c sets */
int mlx4r_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct uverbs_attr_bundle *attrs);
int mlx4r_resize_cq(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata);
struct ib_mr *mlx4r_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				struct ib_dmah *dmah, struct ib_udata *udata);
struct ib_mr *mlx4r_reg_user_mr_dmabuf(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				       int access, struct ib_dmah *dmah,
				       struct uverbs_attr_bundle *attrs);
int mlx4r_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp, u32 port);
int mlx4r_counter_unbind_qp(struct ib_qp *ibqp, u32 port);
int mlx4r_fill_res_srq(struct sk_buff *msg, struct ib_srq *ibsrq);

static inline int mlx4r_refuse(struct mlx4r_dev *dev, const char *verb,
			       const struct mlx4r_refusal *why)
{
	if (why->max)
		ibdev_dbg(&dev->ibdev, "%s: %s is %llu, not from %llu to %llu\n", verb, why->field,
			  why->value, why->min, why->max);
	else
		ibdev_dbg(&dev->ibdev, "%s: %s cannot be %#llx\n", verb, why->field, why->value);
	return -EINVAL;
}

/* Unlike ib_copy_validate_udata_in(), ignores what follows @bytes, as mlx4_ib does. */
static inline int mlx4r_copy_from_udata(struct ib_udata *udata, void *ucmd, size_t bytes)
{
	return udata->inlen < bytes ? -EINVAL : ib_copy_from_udata(ucmd, udata, bytes);
}

/* Unlike ib_respond_udata(), writes nothing unless the whole response fits. */
static inline int mlx4r_copy_to_udata(struct ib_udata *udata, void *resp, size_t bytes)
{
	return udata->outlen < bytes ? -EINVAL : ib_copy_to_udata(udata, resp, bytes);
}

/* ucontext.c. Out of line, so that its buffer gives no caller a stack protector. */
int mlx4r_copy_number_to_udata(struct ib_udata *udata, u32 number);

/* Returns a PDN, CQN or SRQN to user space. Does nothing for a kernel consumer. */
static inline int mlx4r_respond_number(struct ib_udata *udata, u32 number)
{
	return udata ? mlx4r_copy_number_to_udata(udata, number) : 0;
}

/* umem.c */
struct mlx4r_pinned {
	struct ib_umem *umem;
	int npages;
	int page_shift;
};

/*
 * Pins for writing where the mapping allows, whatever @access says: a pin for reading would
 * take untouched memory as the huge zero page, and split that into base pages. Chooses the
 * largest page size that the DMA addresses and @iova allow.
 */
int mlx4r_pin(struct mlx4r_dev *dev, u64 start, u64 length, u64 iova, int access,
	      struct mlx4r_pinned *pinned);
/* As mlx4r_pin(), but quicker for the read-only mappings that MRs often are. */
int mlx4r_pin_mr(struct mlx4r_dev *dev, u64 start, u64 length, u64 iova, int access,
		 struct mlx4r_pinned *pinned);
int mlx4r_pin_dmabuf(struct mlx4r_dev *dev, int fd, u64 offset, u64 length, u64 iova, int access,
		     struct mlx4r_pinned *pinned);
int mlx4r_write_mtts(struct mlx4r_dev *dev, const struct mlx4r_pinned *pinned,
		     struct mlx4_mtt *mtt);
void mlx4r_report_no_mtts(struct mlx4r_dev *dev, int npages);

/* queue.c */
struct mlx4r_queue_attr {
	size_t bytes;
	unsigned int db_words;		/* of the doorbell record: 0, 1 or 2 */
	bool hca_writes;		/* CQEs, or received data inline */
	bool base_pages_only;
	/* For a user queue: its owner, and the addresses of its buffer and doorbell record */
	struct mlx4r_ucontext *ucontext;
	struct mlx4r_queue_request ucmd;
};

int mlx4r_buffer_create(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer,
			const struct mlx4r_queue_attr *attr);
void mlx4r_buffer_destroy(struct mlx4r_dev *dev, struct mlx4r_buffer *buffer);
/* @queue must be zeroed. */
int mlx4r_queue_create(struct mlx4r_dev *dev, struct mlx4r_queue *queue,
		       const struct mlx4r_queue_attr *attr);
void mlx4r_queue_destroy(struct mlx4r_dev *dev, struct mlx4r_queue *queue);

/* doorbell.c */
int mlx4r_db_pool_create(struct mlx4r_dev *dev);
int mlx4r_db_create(struct mlx4r_dev *dev, struct mlx4r_db *db,
		    const struct mlx4r_queue_attr *attr);
void mlx4r_db_destroy(struct mlx4r_dev *dev, struct mlx4r_db *db);
/* The doorbell record's first word, or 0 if the queue has none. */
u32 mlx4r_db_read(struct mlx4r_dev *dev, const struct mlx4r_db *db);

/* icm_pin.c */
/* In place of mlx4_qp_free(), after mlx4_qp_remove() */
void mlx4r_free_qp_keep_icm(struct mlx4r_dev *dev, struct mlx4_qp *mqp);
/* In place of mlx4_mr_alloc() and mlx4_mr_free() */
int mlx4r_alloc_mr_reuse_icm(struct mlx4r_dev *dev, u32 pdn, u64 iova, u64 length, u32 access,
			     const struct mlx4r_pinned *pages, struct mlx4_mr *mmr);
int mlx4r_free_mr_keep_icm(struct mlx4r_dev *dev, struct mlx4_mr *mmr);

/* Call before allocating an MPT or MTTs. */
static inline u32 mlx4r_mr_pin_mark(struct mlx4r_dev *dev)
{
	/* Pairs with free_pinned_mr(). */
	return smp_load_acquire(&dev->mr_pin.frees);
}

/*
 * Call when that allocation fails. Frees the MR pin, and returns true if any thread has freed
 * one since @mark, so that a retry may succeed.
 */
bool mlx4r_mr_pin_gave_way(struct mlx4r_dev *dev, u32 mark);
void mlx4r_icm_pin_init(struct mlx4r_dev *dev);
void mlx4r_icm_unpin(struct mlx4r_dev *dev);

/* qp_modify.c. Moves a QP that is being destroyed to RESET. */
void mlx4r_qp_reset(struct mlx4r_qp *qp);

/* qp_eth.c */
/* Takes into @next, a copy of qp->eth, the MAC, VLAN and counter that the transition needs. */
int mlx4r_qp_eth_prepare(struct mlx4r_qp *qp, const struct mlx4r_modify_ctx *ctx,
			 struct mlx4r_qp_eth *next);
void mlx4r_qp_eth_commit(struct mlx4r_qp *qp, const struct mlx4r_modify_ctx *ctx,
			 const struct mlx4r_qp_eth *next);
void mlx4r_qp_eth_abort(struct mlx4r_qp *qp, const struct mlx4r_modify_ctx *ctx,
			struct mlx4r_qp_eth *next);
void mlx4r_qp_eth_release(struct mlx4r_qp *qp);
/* Gives a QP that has a source MAC another one, in any state. */
int mlx4r_qp_eth_change_mac(struct mlx4r_qp *qp, u64 mac);

/* sqp.c */
u32 mlx4r_sqp_qpn(struct mlx4r_dev *dev, enum mlx4r_qp_kind kind,
		  const struct ib_qp_init_attr *init);
/* Resets a QP with a fixed QPN, and waits until nothing uses it. */
void mlx4r_sqp_stop(struct mlx4r_qp *qp);
void mlx4r_create_roce_v2_gsi(struct mlx4r_qp *qp, const struct ib_qp_init_attr *init);
/* Brings the port's link up or down to match QP0's new @state. */
void mlx4r_qp0_update_port(struct mlx4r_qp *qp, enum ib_qp_state state);

/* proxy_qp.c. Call once the QP has its QPN. */
int mlx4r_proxy_qp_init(struct mlx4r_qp *qp);
/* In place of mlx4r_qp_reset() */
void mlx4r_proxy_qp_stop(struct mlx4r_qp *qp);
/* Between these two, each proxy QP1 on Ethernet follows the MAC of its port's netdev. */
int mlx4r_register_proxy_notifier(struct mlx4r_dev *dev);
void mlx4r_unregister_proxy_notifier(struct mlx4r_dev *dev);

/* netif_qp.c */
bool mlx4r_has_netif_qpns(const struct mlx4r_dev *dev);
int mlx4r_netif_qpns_init(struct mlx4r_dev *dev);
void mlx4r_netif_qpns_cleanup(struct mlx4r_dev *dev);
int mlx4r_netif_qpn_alloc(struct mlx4r_dev *dev, int *qpn);
void mlx4r_netif_qpn_free(struct mlx4r_dev *dev, int qpn);
/* Add and remove the QP's own steering rule. Both do nothing unless qp->is_netif. */
void mlx4r_netif_qp_attach(struct mlx4r_qp *qp, u32 port);
void mlx4r_netif_qp_detach(struct mlx4r_qp *qp);

/* mcast.c. Retries the detaches that have failed. */
int mlx4r_mcast_retry_detach(struct mlx4r_qp *qp);

/* rss.c */
int mlx4r_rss_init_qp(struct mlx4r_qp *qp, const struct ib_qp_init_attr *init,
		      struct ib_udata *udata);
struct mlx4_mtt *mlx4r_rss_mtt(struct mlx4r_qp *qp);
int mlx4r_rss_attach_wqs(struct mlx4r_qp *qp, u32 port);
/* @failed: the RSS QP never left RESET. */
void mlx4r_rss_detach_wqs(struct mlx4r_qp *qp, bool failed);

/* wq.c. An RSS QP on @port starts or stops using the WQ. */
int mlx4r_wq_attach(struct mlx4r_wq *wq, u32 port);
void mlx4r_wq_detach(struct mlx4r_wq *wq, bool failed);

/* counters.c. For INIT2RTR: takes a reference on the QP's bound counter, as qp->counter. */
void mlx4r_qp_counter_get(struct mlx4r_qp *qp, u32 port);
void mlx4r_qp_counter_put(struct mlx4r_qp *qp);

#endif

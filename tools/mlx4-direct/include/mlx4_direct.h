/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Direct verbs for ConnectX-2, -3 and -3 Pro: a program writes WQEs and reads CQEs itself, in
 * the queues that libibverbs made. See mlx4-direct(7).
 *
 * One thread at a time may use a CQ, and the QPs, SRQs and BlueFlame registers that go with it.
 */
#ifndef MLX4_DIRECT_H
#define MLX4_DIRECT_H

#include <infiniband/verbs.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mlx4d_bf;
struct mlx4d_cq;
struct mlx4d_dest;
struct mlx4d_qp;
struct mlx4d_srq;

struct mlx4d_qp_attr {
	/* The QP's own CQs and SRQ, already taken */
	struct mlx4d_cq *send_cq;
	struct mlx4d_cq *recv_cq;
	struct mlx4d_srq *srq;
	/* NULL to use doorbells alone */
	struct mlx4d_bf *bf;
	/* At least every Nth request is signaled. With 0, only those that ask for it are. */
	uint32_t signal_every;
	/* The QP is refused unless any request can carry this many bytes inline. */
	uint32_t max_inline_data;
};

/* These set errno and mlx4d_last_error() when they return NULL or -1. */
struct mlx4d_cq *mlx4d_take_cq(struct ibv_cq *cq);
struct mlx4d_srq *mlx4d_take_srq(struct ibv_srq *srq);
struct mlx4d_qp *mlx4d_take_qp(struct ibv_qp *qp, const struct mlx4d_qp_attr *attr);
struct mlx4d_bf *mlx4d_alloc_bf(struct ibv_context *context);
int mlx4d_init_dest(struct mlx4d_dest *dest, struct ibv_pd *pd, const struct ibv_ah_attr *ah_attr,
		    uint32_t remote_qpn, uint32_t remote_qkey);
struct ibv_mr *mlx4d_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				   uint64_t iova, int fd, int access);

/* Also moves the QP to RESET, and removes its completions from its CQs. */
int mlx4d_release_qp(struct mlx4d_qp *qp);
int mlx4d_release_srq(struct mlx4d_srq *srq);
int mlx4d_release_cq(struct mlx4d_cq *cq);
int mlx4d_free_bf(struct mlx4d_bf *bf);
int mlx4d_dereg_dmabuf_mr(struct ibv_mr *mr);

/* Why this thread's last call of those above failed, in a sentence */
const char *mlx4d_last_error(void);

/* In place of ibv_req_notify_cq(). The event comes through ibv_get_cq_event(). */
void mlx4d_arm_cq(struct mlx4d_cq *cq, int solicited_only);

#ifdef __cplusplus
}
#endif

/* The fast path, which is all inline */
#include <mlx4_direct/poll.h>
#include <mlx4_direct/recv.h>
#include <mlx4_direct/send.h>

#endif

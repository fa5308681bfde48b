/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes and layout of send queues, receive queues, SRQs and CQs. */
#ifndef MLX4R_HW_QUEUE_SIZE_H
#define MLX4R_HW_QUEUE_SIZE_H

#include <linux/mlx4/device.h>
#include <rdma/mlx4_rdma-abi.h>

#include "hw/qp_kind.h"
#include "hw/refusal.h"

struct mlx4r_queue_size {
	u32 wqe_cnt;		/* a power of two, or 0 if the QP lacks this queue */
	u32 max_wr;
	u32 max_sge;
	u32 offset;		/* in the buffer, which a QP's two queues share */
	u8 log_stride;
};

struct mlx4r_qp_size {
	struct mlx4r_queue_size sq;
	struct mlx4r_queue_size rq;
	size_t bytes;
	/* The SGEs that fit a kernel QP's send WQE, which can be more than sq.max_sge */
	u32 sq_sge_room;
};

static inline size_t mlx4r_queue_bytes(const struct mlx4r_queue_size *size)
{
	return (size_t)size->wqe_cnt << size->log_stride;
}

u32 mlx4r_max_qp_wr(const struct mlx4_caps *caps);
u32 mlx4r_max_sge(const struct mlx4_caps *caps);
u32 mlx4r_max_inline_recv(const struct mlx4_caps *caps);

/* @ucmd is NULL for a QP whose buffer the kernel allocates. */
int mlx4r_calc_qp_size(const struct mlx4_caps *caps, enum mlx4r_qp_kind kind,
		       const struct ib_qp_init_attr *init, const struct mlx4r_qp_request *ucmd,
		       struct mlx4r_qp_size *size, struct mlx4r_refusal *why);
int mlx4r_calc_srq_size(const struct mlx4_caps *caps, const struct ib_srq_attr *attr,
			struct mlx4r_queue_size *size, struct mlx4r_refusal *why);
int mlx4r_calc_cq_size(const struct mlx4_caps *caps, s64 cqe, u32 *cqe_cnt,
		       struct mlx4r_refusal *why);

/* The value of mlx4_core's parameter that doubles the MTT table, or 0 if none does. */
int mlx4r_log_mtts_per_seg_to_double(const struct mlx4_caps *caps);

#endif

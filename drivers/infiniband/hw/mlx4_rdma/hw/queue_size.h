/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes and layout of queues. All of this is pure. */
#ifndef MLX4R_GEOMETRY_H
#define MLX4R_GEOMETRY_H

#include <linux/mlx4/device.h>
#include <rdma/ib_verbs.h>
#include <rdma/mlx4_rdma-abi.h>

#include "hw/refusal.h"

/* A ring of WQEs, within a buffer that it may share. */
struct mlx4r_ring_shape {
	u32 slots;		/* a power of two, or 0 if there is no ring */
	u32 capacity;		/* requests that may be outstanding */
	u32 max_sge;
	u32 offset;
	u8 log_stride;
};

struct mlx4r_qp_shape {
	struct mlx4r_ring_shape send;
	struct mlx4r_ring_shape recv;
	size_t bytes;
	/* The SGEs that fit a kernel QP's send WQE, which can be more than it advertises */
	u32 send_sge_room;
};

static inline size_t mlx4r_ring_bytes(const struct mlx4r_ring_shape *ring)
{
	return (size_t)ring->slots << ring->log_stride;
}

u32 mlx4r_max_qp_wr(const struct mlx4_caps *caps);
u32 mlx4r_max_sge(const struct mlx4_caps *caps);
u32 mlx4r_max_inline_receive(const struct mlx4_caps *caps);

/* @request is NULL for a QP whose rings the kernel makes. */
int mlx4r_qp_shape(const struct mlx4_caps *caps, const struct ib_qp_init_attr *init,
		   const struct mlx4r_qp_request *request, struct mlx4r_qp_shape *shape,
		   struct mlx4r_refusal *why);
int mlx4r_srq_shape(const struct mlx4_caps *caps, const struct ib_srq_attr *attr,
		    struct mlx4r_ring_shape *shape, struct mlx4r_refusal *why);
int mlx4r_cq_slots(const struct mlx4_caps *caps, s64 entries, u32 *slots,
		   struct mlx4r_refusal *why);

/* The value of mlx4_core's parameter that doubles the MTT table, or 0 if none does. */
int mlx4r_log_mtts_per_seg_to_double(const struct mlx4_caps *caps);

#endif

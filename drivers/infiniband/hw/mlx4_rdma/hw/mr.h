/* SPDX-License-Identifier: GPL-2.0 */
/* The MR structure, which is here because a fast registration WQE reads it. */
#ifndef MLX4R_HW_MR_H
#define MLX4R_HW_MR_H

#include <linux/mlx4/device.h>
#include <rdma/ib_verbs.h>

/* The DMA addresses that the HCA copies into an MR's MTTs when it executes IB_WR_REG_MR */
struct mlx4r_page_list {
	__be64 *pages;
	dma_addr_t dma;
	__be64 *next;
	__be64 *end;
};

struct mlx4r_mr {
	struct ib_mr ibmr;
	struct mlx4_mr mmr;
	struct ib_umem *umem;			/* of a user MR */
	struct mlx4r_page_list page_list;	/* of a fast registration MR */
};

static inline struct mlx4r_mr *to_mlx4r_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mlx4r_mr, ibmr);
}

/* From IB_ACCESS_* to an MPT's MLX4_PERM_* */
static inline u32 mlx4r_mpt_access(int access)
{
	u32 perm = MLX4_PERM_LOCAL_READ;

	if (access & IB_ACCESS_LOCAL_WRITE)
		perm |= MLX4_PERM_LOCAL_WRITE;
	if (access & IB_ACCESS_REMOTE_READ)
		perm |= MLX4_PERM_REMOTE_READ;
	if (access & IB_ACCESS_REMOTE_WRITE)
		perm |= MLX4_PERM_REMOTE_WRITE;
	if (access & IB_ACCESS_REMOTE_ATOMIC)
		perm |= MLX4_PERM_ATOMIC;
	if (access & IB_ACCESS_MW_BIND)
		perm |= MLX4_PERM_BIND_MW;
	return perm;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Memory regions. */
#ifndef MLX4R_MR_H
#define MLX4R_MR_H

#include <linux/mlx4/device.h>
#include <rdma/ib_verbs.h>

/* The pages that a fast registration will give a region. The card reads them from here. */
struct mlx4r_page_list {
	__be64 *pages;
	dma_addr_t dma;
	__be64 *next;
	__be64 *end;
};

struct mlx4r_mr {
	struct ib_mr ibmr;
	struct mlx4_mr core;
	/* A program's region */
	struct ib_umem *umem;
	/* A region for fast registration */
	struct mlx4r_page_list list;
};

static inline struct mlx4r_mr *to_mlx4r_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mlx4r_mr, ibmr);
}

static inline u32 mlx4r_mr_rights(int access)
{
	u32 rights = MLX4_PERM_LOCAL_READ;

	if (access & IB_ACCESS_LOCAL_WRITE)
		rights |= MLX4_PERM_LOCAL_WRITE;
	if (access & IB_ACCESS_REMOTE_READ)
		rights |= MLX4_PERM_REMOTE_READ;
	if (access & IB_ACCESS_REMOTE_WRITE)
		rights |= MLX4_PERM_REMOTE_WRITE;
	if (access & IB_ACCESS_REMOTE_ATOMIC)
		rights |= MLX4_PERM_ATOMIC;
	if (access & IB_ACCESS_MW_BIND)
		rights |= MLX4_PERM_BIND_MW;
	return rights;
}

struct mlx4r_pinned;

/*
 * Makes a region and hands it to the card. With no @memory->pages it spans all
 * of DMA space; with pages but no umem it waits for a fast registration.
 */
struct mlx4r_mr *mlx4r_mr_create(struct ib_pd *pd, u64 iova, u64 bytes, u32 rights,
				 const struct mlx4r_pinned *memory);
void mlx4r_page_list_free(struct ib_device *ibdev, struct mlx4r_page_list *list);

#endif

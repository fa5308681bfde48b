/* SPDX-License-Identifier: GPL-2.0 */
/* A program's memory: pinned, and described to the card page by page. */
#ifndef MLX4R_UMEM_H
#define MLX4R_UMEM_H

#include <rdma/ib_umem.h>

#include "mlx4_rdma.h"

struct mlx4r_pinned {
	struct ib_umem *umem;
	int pages;
	int log_page;
};

/* Takes the largest page size with which @iova falls on the first byte. */
int mlx4r_pin(struct mlx4r_dev *dev, u64 address, u64 bytes, u64 iova, int access,
	      struct mlx4r_pinned *pinned);
/*
 * Pins for writing where the mapping allows, whatever @access says. A pin for reading would
 * take untouched memory as the huge zero page, and split that into base pages.
 */
int mlx4r_pin_prefer_writable(struct mlx4r_dev *dev, u64 address, u64 bytes, u64 iova, int access,
			      struct mlx4r_pinned *pinned);
void mlx4r_use_base_pages(struct mlx4r_pinned *pinned);
/* Whether RLIMIT_MEMLOCK allows the range only in place of @old. */
bool mlx4r_must_unpin_first(struct ib_umem *old, u64 address, u64 bytes, bool writable);

void mlx4r_report_no_mtts(struct mlx4r_dev *dev, int pages);
int mlx4r_write_pages(struct mlx4r_dev *dev, const struct mlx4r_pinned *pinned,
		      struct mlx4_mtt *mtt);

#endif

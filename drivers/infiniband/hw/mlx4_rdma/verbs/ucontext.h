/* SPDX-License-Identifier: GPL-2.0 */
/* A program's context, and the driver's own part of its commands. */
#ifndef MLX4R_UCONTEXT_H
#define MLX4R_UCONTEXT_H

#include <rdma/mlx4_rdma-abi.h>
#include <rdma/uverbs_ioctl.h>

#include "mlx4_rdma.h"

struct mlx4r_ucontext {
	struct ib_ucontext ibucontext;
	struct mlx4_uar uar;
	/* Guards what follows, and the counts in each page and range. */
	struct mutex mutex;
	struct xarray record_pages;
	/* The numbers that the next work queues will get, or NULL */
	struct mlx4r_wq_range *open_range;
};

/* NULL for a caller in the kernel. */
static inline struct mlx4r_ucontext *mlx4r_caller(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct mlx4r_ucontext, ibucontext);
}

/* udata.c. Ignores what follows the first @bytes. */
int mlx4r_get_request(struct ib_udata *udata, void *request, size_t bytes);
/* For a request with a comp_mask: what follows the first @bytes must be zero. */
int mlx4r_get_extensible_request(struct ib_udata *udata, void *request, size_t bytes);
/* The request may end before its inline_receive, which is then 0. */
int mlx4r_get_qp_request(struct ib_udata *udata, struct mlx4r_qp_request *request);
/* Writes nothing unless all of the reply fits. */
int mlx4r_put_reply(struct ib_udata *udata, void *reply, size_t bytes);
/* Does nothing for a caller in the kernel. */
int mlx4r_put_number(struct ib_udata *udata, u32 number);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* A program's context, and the driver's own part of its commands. */
#ifndef MLX4R_UCONTEXT_H
#define MLX4R_UCONTEXT_H

#include <rdma/uverbs_ioctl.h>

#include "device.h"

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

/* udata.c. A request may be longer than the driver knows, if the rest is zero. */
int mlx4r_get_request(struct ib_udata *udata, void *request, size_t bytes);
/* Writes nothing unless all of the reply fits. */
int mlx4r_put_reply(struct ib_udata *udata, void *reply, size_t bytes);
/* Does nothing for a caller in the kernel. */
int mlx4r_put_number(struct ib_udata *udata, u32 number);

#endif

// SPDX-License-Identifier: GPL-2.0
/* Memory windows. Programs bind them with work requests, which bypass the driver. */
#include "mlx4_rdma.h"

struct mlx4r_mw {
	struct ib_mw ibmw;
	struct mlx4_mw core;
};

static struct mlx4_mw *core_window(struct ib_mw *ibmw)
{
	return &container_of(ibmw, struct mlx4r_mw, ibmw)->core;
}

static int mlx4r_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	enum mlx4_mw_type type = ibmw->type == IB_MW_TYPE_2 ? MLX4_MW_TYPE_2 : MLX4_MW_TYPE_1;
	struct mlx4_dev *core = to_mlx4r_dev(ibmw->device)->core;
	struct mlx4_mw *window = core_window(ibmw);
	int err;

	err = mlx4_mw_alloc(core, mlx4r_pd_number(ibmw->pd), type, window);
	if (err)
		return err;

	ibmw->rkey = window->key;
	err = mlx4_mw_enable(core, window);
	if (err)
		mlx4_mw_free(core, window);
	return err;
}

static int mlx4r_dealloc_mw(struct ib_mw *ibmw)
{
	mlx4_mw_free(to_mlx4r_dev(ibmw->device)->core, core_window(ibmw));
	return 0;
}

const struct ib_device_ops mlx4r_mw_ops = {
	.alloc_mw = mlx4r_alloc_mw,
	.dealloc_mw = mlx4r_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, mlx4r_mw, ibmw),
};

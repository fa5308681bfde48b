// SPDX-License-Identifier: GPL-2.0
/* Protection domains and XRC domains. To the HCA each is only a number. */
#include "verbs/verbs.h"

static int mlx4r_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mlx4r_pd *pd = container_of(ibpd, struct mlx4r_pd, ibpd);
	struct mlx4_dev *mdev = to_mlx4r_dev(ibpd->device)->mdev;
	int err;

	err = mlx4_pd_alloc(mdev, &pd->pdn);
	if (err)
		return err;

	err = mlx4r_respond_number(udata, pd->pdn);
	if (err)
		mlx4_pd_free(mdev, pd->pdn);
	return err;
}

static int mlx4r_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	mlx4_pd_free(to_mlx4r_dev(ibpd->device)->mdev, mlx4r_pdn(ibpd));
	return 0;
}

const struct ib_device_ops mlx4r_pd_ops = {
	.alloc_pd = mlx4r_alloc_pd,
	.dealloc_pd = mlx4r_dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_pd, mlx4r_pd, ibpd),
};

static int mlx4r_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	static const struct ib_cq_init_attr cq_attr = { .cqe = 1 };
	struct mlx4_dev *mdev = to_mlx4r_dev(ibxrcd->device)->mdev;
	struct mlx4r_xrcd *xrcd = to_mlx4r_xrcd(ibxrcd);
	int err;

	err = mlx4_xrcd_alloc(mdev, &xrcd->xrcdn);
	if (err)
		return err;

	err = mlx4_pd_alloc(mdev, &xrcd->pdn);
	if (err)
		goto free_xrcdn;

	xrcd->cq = ib_create_cq(ibxrcd->device, NULL, NULL, NULL, &cq_attr);
	err = PTR_ERR_OR_ZERO(xrcd->cq);
	if (err)
		goto free_pd;
	return 0;

free_pd:
	mlx4_pd_free(mdev, xrcd->pdn);
free_xrcdn:
	mlx4_xrcd_free(mdev, xrcd->xrcdn);
	return err;
}

static int mlx4r_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct mlx4_dev *mdev = to_mlx4r_dev(ibxrcd->device)->mdev;
	struct mlx4r_xrcd *xrcd = to_mlx4r_xrcd(ibxrcd);

	ib_destroy_cq(xrcd->cq);
	mlx4_pd_free(mdev, xrcd->pdn);
	mlx4_xrcd_free(mdev, xrcd->xrcdn);
	return 0;
}

const struct ib_device_ops mlx4r_xrcd_ops = {
	.alloc_xrcd = mlx4r_alloc_xrcd,
	.dealloc_xrcd = mlx4r_dealloc_xrcd,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, mlx4r_xrcd, ibxrcd),
};

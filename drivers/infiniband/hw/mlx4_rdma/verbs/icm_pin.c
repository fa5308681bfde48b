// SPDX-License-Identifier: GPL-2.0
/*
 * mlx4_core allocates QPNs round-robin and maps ICM per chunk. Keep the last destroyed QP's
 * reference on its chunks, so that a create/destroy loop does not map and unmap them each
 * time, at up to ten commands. The pin holds one chunk of each of five tables, 1.25 MiB,
 * and neither a QPN nor a QP context.
 */
#include "verbs/verbs.h"

/* mlx4_core drops a reference on ICM only by freeing a QP. No event can find this one. */
static void put_icm(struct mlx4r_dev *dev, u32 qpn)
{
	struct mlx4_qp mqp = { .qpn = qpn, .refcount = REFCOUNT_INIT(1) };

	if (!qpn)
		return;

	init_completion(&mqp.free);
	mlx4_qp_free(dev->mdev, &mqp);
}

void mlx4r_free_qp_keep_icm(struct mlx4r_dev *dev, struct mlx4_qp *mqp)
{
	/* As in mlx4_qp_free(), wait for the event handlers that have found the QP. */
	if (!refcount_dec_and_test(&mqp->refcount))
		wait_for_completion(&mqp->free);
	put_icm(dev, xchg(&dev->icm_pin_qpn, mqp->qpn & ~MLX4R_QPN_XRC_TGT));
}

void mlx4r_icm_unpin(struct mlx4r_dev *dev)
{
	put_icm(dev, dev->icm_pin_qpn);
}

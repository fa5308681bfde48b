// SPDX-License-Identifier: GPL-2.0
/* Taking and releasing an SRQ. */
#include <stdlib.h>

#include <mlx4_direct.h>

#include "private.h"

static bool init_srq(struct mlx4d_srq *srq, struct ibv_srq *verbs)
{
	struct mlx4dv_srq dv = {};
	struct mlx4dv_obj object = { .srq = { verbs, &dv } };
	struct ibv_srq_attr attr;

	if (ibv_query_srq(verbs, &attr))
		return mlx4d_fail(errno, "cannot query the SRQ: %m");

	/* In a new SRQ the free list runs through all WQEs, in their order. */
	mlx4dv_init_obj(&object, MLX4DV_OBJ_SRQ);
	if (*dv.db || dv.head || (uint32_t)dv.tail != attr.max_wr)
		return mlx4d_fail(EBUSY, "receives have already been posted to the SRQ");

	srq->verbs = verbs;
	srq->record = dv.db;
	srq->last_free = dv.tail;
	srq->max_sge = (1U << dv.wqe_shift) / MLX4D_WQE_UNIT - 1;
	srq->ring = (struct mlx4d_ring){
		.wqes = dv.buf.buf,
		.wr_ids = mlx4d_zalloc((dv.tail + 1) * sizeof(uint64_t)),
		.mask = dv.tail,
		.log_stride = dv.wqe_shift,
	};
	return srq->ring.wr_ids;
}

struct mlx4d_srq *mlx4d_take_srq(struct ibv_srq *verbs)
{
	struct mlx4d_srq *srq;

	if (!mlx4d_check_device(verbs->context) || !mlx4d_claim(verbs, "SRQ"))
		return NULL;

	srq = mlx4d_zalloc(sizeof(*srq));
	if (srq && init_srq(srq, verbs))
		return srq;

	mlx4d_unclaim(verbs);
	free(srq);
	return NULL;
}

int mlx4d_release_srq(struct mlx4d_srq *srq)
{
	if (srq->users) {
		mlx4d_fail(EBUSY, "%u QPs on the SRQ have not been released", srq->users);
		return -1;
	}

	mlx4d_unclaim(srq->verbs);
	free(srq->ring.wr_ids);
	free(srq);
	return 0;
}

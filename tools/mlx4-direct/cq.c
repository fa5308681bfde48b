// SPDX-License-Identifier: GPL-2.0
/* Taking and releasing a CQ, its table of QPs, arming, and the causes of errors. */
#include <stdlib.h>

#include <mlx4_direct.h>

#include "private.h"

#define CQE_BYTES		sizeof(struct mlx4_cqe)
#define LONGEST_CQE		256
#define ARM_SN_MASK		3
#define ARM_SN_SHIFT		28

static struct mlx4dv_cq describe_cq(struct ibv_cq *cq)
{
	struct mlx4dv_cq dv = { .comp_mask = MLX4DV_CQ_MASK_UAR };
	struct mlx4dv_obj object = { .cq = { cq, &dv } };

	mlx4dv_init_obj(&object, MLX4DV_OBJ_CQ);
	return dv;
}

static bool init_cq(struct mlx4d_cq *cq, struct ibv_cq *verbs)
{
	struct mlx4dv_cq dv = describe_cq(verbs);
	size_t stride = dv.cqe_size;

	if (stride < CQE_BYTES || stride > LONGEST_CQE)
		return mlx4d_fail(EOPNOTSUPP, "CQEs of %zu bytes are unknown", stride);
	if (!(dv.comp_mask & MLX4DV_CQ_MASK_UAR))
		return mlx4d_fail(EOPNOTSUPP, "the mlx4 provider is too old to give a CQ's UAR");

	cq->verbs = verbs;
	cq->stride = stride;
	cq->first = (uint8_t *)dv.buf.buf + (stride == 2 * CQE_BYTES ? CQE_BYTES : 0);
	cq->end = cq->first + dv.cqe_cnt * stride;
	cq->record = dv.set_ci_db;
	cq->consumed = be32toh(*cq->record);
	cq->next = cq->first + cq->consumed % dv.cqe_cnt * stride;
	cq->owner = cq->consumed & dv.cqe_cnt ? MLX4_CQE_OWNER_MASK : 0;
	cq->qps = calloc(1, sizeof(*cq->qps));
	return cq->qps || mlx4d_fail(ENOMEM, "cannot allocate the CQ's table of QPs");
}

struct mlx4d_cq *mlx4d_take_cq(struct ibv_cq *verbs)
{
	struct mlx4d_cq *cq;

	if (!mlx4d_check_device(verbs->context) || !mlx4d_claim(verbs, "CQ"))
		return NULL;

	cq = mlx4d_zalloc(sizeof(*cq));
	if (cq && init_cq(cq, verbs))
		return cq;

	mlx4d_unclaim(verbs);
	free(cq);
	return NULL;
}

int mlx4d_release_cq(struct mlx4d_cq *cq)
{
	if (cq->users) {
		mlx4d_fail(EBUSY, "%u QPs on the CQ have not been released", cq->users);
		return -1;
	}

	mlx4d_unclaim(cq->verbs);
	free(cq->qps);
	free(cq);
	return 0;
}

/* QPNs that differ in the old mask's bits also differ in the new one's. */
static bool widen_table(struct mlx4d_cq *cq, uint32_t mask)
{
	struct mlx4d_qp **qps = calloc(mask + 1, sizeof(*qps));

	if (!qps)
		return mlx4d_fail(ENOMEM, "cannot allocate the CQ's table of QPs");

	for (uint32_t i = 0; i <= cq->qpn_mask; i++)
		if (cq->qps[i])
			qps[cq->qps[i]->qpn & mask] = cq->qps[i];
	free(cq->qps);
	cq->qps = qps;
	cq->qpn_mask = mask;
	return true;
}

bool mlx4d_cq_add_qp(struct mlx4d_cq *cq, struct mlx4d_qp *qp)
{
	const struct mlx4d_qp *other = cq->qps[qp->qpn & cq->qpn_mask];

	if (other) {
		uint32_t differing = other->qpn ^ qp->qpn;

		if (!differing)
			return mlx4d_fail(EBUSY, "QP %#x was destroyed before it was released",
					  qp->qpn);
		/* All bits up to the lowest that differs */
		if (!widen_table(cq, differing ^ (differing - 1)))
			return false;
	}

	cq->qps[qp->qpn & cq->qpn_mask] = qp;
	cq->users++;
	return true;
}

static uint32_t cqe_count(const struct mlx4d_cq *cq)
{
	return (cq->end - cq->first) / cq->stride;
}

static struct mlx4_cqe *cqe_at(const struct mlx4d_cq *cq, uint32_t counter)
{
	return (struct mlx4_cqe *)(cq->first + counter % cqe_count(cq) * cq->stride);
}

static uint8_t owner_at(const struct mlx4d_cq *cq, uint32_t counter)
{
	return counter & cqe_count(cq) ? MLX4_CQE_OWNER_MASK : 0;
}

/* The HCA may be adding CQEs, so those that stay move towards the newest. */
static void purge(struct mlx4d_cq *cq, struct mlx4d_qp *qp)
{
	uint32_t from = cq->consumed, to;

	while (from - cq->consumed < cqe_count(cq) &&
	       mlx4d_cqe_is_valid((uint8_t *)cqe_at(cq, from), owner_at(cq, from)))
		from++;
	mlx4d_rmb();

	for (to = from; from != cq->consumed;) {
		struct mlx4_cqe cqe = *cqe_at(cq, --from);

		if (mlx4d_cqe_qpn(&cqe) == qp->qpn) {
			mlx4d_retire(qp, &cqe);
		} else {
			mlx4dv_set_cqe_owner(&cqe, owner_at(cq, --to));
			*cqe_at(cq, to) = cqe;
		}
	}

	for (; cq->consumed != to; cq->consumed++)
		mlx4d_next_cqe(cq);
	/* Finish reading and writing the CQEs before the HCA learns that it may overwrite some. */
	mlx4d_rmb();
	mlx4d_wmb();
	mlx4d_store_word(cq->record, htobe32(cq->consumed & MLX4D_CQ_INDEX_MASK));
}

void mlx4d_cq_remove_qp(struct mlx4d_cq *cq, struct mlx4d_qp *qp)
{
	purge(cq, qp);
	cq->qps[qp->qpn & cq->qpn_mask] = NULL;
	cq->users--;
}

/* ibv_get_cq_event() counts the events in the provider, so the sequence number comes from there. */
void mlx4d_arm_cq(struct mlx4d_cq *cq, int solicited_only)
{
	struct mlx4dv_cq dv = describe_cq(cq->verbs);
	uint32_t index = cq->consumed & MLX4D_CQ_INDEX_MASK;
	uint64_t command = (dv.arm_sn & ARM_SN_MASK) << ARM_SN_SHIFT |
			   (solicited_only ? MLX4_CQ_DB_REQ_NOT_SOL : MLX4_CQ_DB_REQ_NOT);
	volatile uint64_t *doorbell = (void *)((uint8_t *)dv.cq_uar + MLX4_CQ_DOORBELL);

	mlx4d_store_word(dv.arm_db, htobe32(command | index));
	/* The HCA may read the doorbell record as soon as it has the doorbell. */
	mlx4d_wmb();
	*doorbell = htobe64((command | dv.cqn) << 32 | index);
}

enum ibv_wc_status mlx4d_status_of_syndrome(uint8_t syndrome)
{
	static const uint8_t statuses[UINT8_MAX + 1] = {
		[MLX4_CQE_SYNDROME_WR_FLUSH_ERR] = IBV_WC_WR_FLUSH_ERR,
		[MLX4_CQE_SYNDROME_LOCAL_ACCESS_ERR] = IBV_WC_LOC_ACCESS_ERR,
		[MLX4_CQE_SYNDROME_LOCAL_LENGTH_ERR] = IBV_WC_LOC_LEN_ERR,
		[MLX4_CQE_SYNDROME_LOCAL_PROT_ERR] = IBV_WC_LOC_PROT_ERR,
		[MLX4_CQE_SYNDROME_LOCAL_QP_OP_ERR] = IBV_WC_LOC_QP_OP_ERR,
		[MLX4_CQE_SYNDROME_REMOTE_ABORTED_ERR] = IBV_WC_REM_ABORT_ERR,
		[MLX4_CQE_SYNDROME_REMOTE_ACCESS_ERR] = IBV_WC_REM_ACCESS_ERR,
		[MLX4_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR] = IBV_WC_REM_INV_REQ_ERR,
		[MLX4_CQE_SYNDROME_REMOTE_OP_ERR] = IBV_WC_REM_OP_ERR,
		[MLX4_CQE_SYNDROME_BAD_RESP_ERR] = IBV_WC_BAD_RESP_ERR,
		[MLX4_CQE_SYNDROME_MW_BIND_ERR] = IBV_WC_MW_BIND_ERR,
		[MLX4_CQE_SYNDROME_RNR_RETRY_EXC_ERR] = IBV_WC_RNR_RETRY_EXC_ERR,
		[MLX4_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR] = IBV_WC_RETRY_EXC_ERR,
	};

	return statuses[syndrome] ?: IBV_WC_GENERAL_ERR;
}

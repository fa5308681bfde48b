// SPDX-License-Identifier: GPL-2.0
/* Indirection tables, and the RSS QPs that spread packets over their WQs. */
#include "verbs/verbs.h"

/* The HCA stores no table. It adds the hash to the first WQN, so the WQNs must be a range. */
struct mlx4r_ind_table {
	struct ib_rwq_ind_table ibtable;
};

static int mlx4r_create_rwq_ind_table(struct ib_rwq_ind_table *table,
				      struct ib_rwq_ind_table_init_attr *init,
				      struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(table->device);
	u32 size = BIT(init->log_ind_tbl_size);
	u32 base = ALIGN_DOWN(init->ind_tbl[0]->wq_num, size);
	u32 resp_len = sizeof(resp_len);
	struct mlx4r_refusal why;
	int err;
	u32 i;

	err = ib_is_udata_in_empty(udata);
	if (err)
		return err;
	if (mlx4r_above(&why, "entries", size, dev->mdev->caps.max_rss_tbl_sz))
		return mlx4r_refuse(dev, "create_rwq_ind_table", &why);
	for (i = 0; i < size; i++)
		if (mlx4r_outside(&why, "wq_num", init->ind_tbl[i]->wq_num, base + i, base + i))
			return mlx4r_refuse(dev, "create_rwq_ind_table", &why);

	return udata->outlen ? mlx4r_copy_to_udata(udata, &resp_len, sizeof(resp_len)) : 0;
}

static int mlx4r_destroy_rwq_ind_table(struct ib_rwq_ind_table *table)
{
	return 0;
}

const struct ib_device_ops mlx4r_rss_ops = {
	.create_rwq_ind_table = mlx4r_create_rwq_ind_table,
	.destroy_rwq_ind_table = mlx4r_destroy_rwq_ind_table,
	INIT_RDMA_OBJ_SIZE(ib_rwq_ind_table, mlx4r_ind_table, ibtable),
};

int mlx4r_rss_init_qp(struct mlx4r_qp *qp, const struct ib_qp_init_attr *init,
		      struct ib_udata *udata)
{
	const struct ib_rwq_ind_table *table = init->rwq_ind_tbl;
	const struct mlx4r_wq *first_wq = to_mlx4r_wq(table->ind_tbl[0]);
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);
	struct mlx4r_rss_request ucmd;
	struct mlx4r_refusal why;
	int err;

	if (!udata || init->send_cq || init->cap.max_send_wr)
		return -EOPNOTSUPP;

	err = ib_copy_validate_udata_in(udata, ucmd, reserved1);
	if (err)
		return err;

	err = mlx4r_rss_encode(&dev->mdev->caps, &ucmd, first_wq->mqp.qpn, table->log_ind_tbl_size,
			       &qp->rss, &why);
	if (err) {
		mlx4r_refuse(dev, "create_qp", &why);
		return err;
	}

	/* The QP context needs a send queue and CQs that are never used, so borrow a WQ's. */
	qp->params = first_wq->params;
	qp->params.kind = MLX4R_QP_RSS;
	qp->params.pdn = mlx4r_pdn(qp->ibqp.pd);
	qp->params.db_dma = 0;
	qp->params.size.rq = (struct mlx4r_queue_size) {};
	qp->eth.rss = &qp->rss;
	return 0;
}

struct mlx4_mtt *mlx4r_rss_mtt(struct mlx4r_qp *qp)
{
	return &to_mlx4r_wq(qp->ibqp.rwq_ind_tbl->ind_tbl[0])->queue.buffer.mtt;
}

static void detach_first_wqs(const struct ib_rwq_ind_table *table, u32 count, bool failed)
{
	while (count--)
		mlx4r_wq_detach(to_mlx4r_wq(table->ind_tbl[count]), failed);
}

int mlx4r_rss_attach_wqs(struct mlx4r_qp *qp, u32 port)
{
	const struct ib_rwq_ind_table *table = qp->ibqp.rwq_ind_tbl;
	int err;
	u32 i;

	for (i = 0; i < BIT(table->log_ind_tbl_size); i++) {
		err = mlx4r_wq_attach(to_mlx4r_wq(table->ind_tbl[i]), port);
		if (err) {
			detach_first_wqs(table, i, true);
			return err;
		}
	}
	return 0;
}

void mlx4r_rss_detach_wqs(struct mlx4r_qp *qp, bool failed)
{
	const struct ib_rwq_ind_table *table = qp->ibqp.rwq_ind_tbl;

	detach_first_wqs(table, BIT(table->log_ind_tbl_size), failed);
}

// SPDX-License-Identifier: GPL-2.0
/* Indirection tables, and the QPs that spread packets over their work queues. */
#include "verbs/qp.h"
#include "verbs/wq.h"

/* The card keeps no table. It adds the hash to the number of the first work queue. */
struct mlx4r_rss_table {
	struct ib_rwq_ind_table ibtable;
};

static int mlx4r_create_table(struct ib_rwq_ind_table *table,
			      struct ib_rwq_ind_table_init_attr *init, struct ib_udata *udata)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(table->device);
	u32 size = BIT(init->log_ind_tbl_size);
	u32 first = ALIGN_DOWN(init->ind_tbl[0]->wq_num, size);
	u32 reply_length = sizeof(reply_length);
	struct mlx4r_refusal why;
	u32 i;

	if (udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return -EOPNOTSUPP;
	if (mlx4r_above(&why, "entries", size, dev->core->caps.max_rss_tbl_sz))
		return mlx4r_refuse(dev, "create_rwq_ind_table", &why);
	for (i = 0; i < size; i++)
		if (mlx4r_outside(&why, "wq_num", init->ind_tbl[i]->wq_num, first + i, first + i))
			return mlx4r_refuse(dev, "create_rwq_ind_table", &why);

	return udata->outlen ? mlx4r_put_reply(udata, &reply_length, sizeof(reply_length)) : 0;
}

static int mlx4r_destroy_table(struct ib_rwq_ind_table *table)
{
	return 0;
}

const struct ib_device_ops mlx4r_rss_ops = {
	.create_rwq_ind_table = mlx4r_create_table,
	.destroy_rwq_ind_table = mlx4r_destroy_table,
	INIT_RDMA_OBJ_SIZE(ib_rwq_ind_table, mlx4r_rss_table, ibtable),
};

int mlx4r_rss_plan(struct mlx4r_qp *qp, const struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	const struct ib_rwq_ind_table *table = init->rwq_ind_tbl;
	const struct mlx4r_wq *first = to_mlx4r_wq(table->ind_tbl[0]);
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);
	struct mlx4r_rss_request request;
	struct mlx4_rss_context rss;
	struct mlx4r_refusal why;
	int err;

	if (!udata || init->qp_type != IB_QPT_RAW_PACKET || init->create_flags || init->send_cq ||
	    init->cap.max_send_wr)
		return -EOPNOTSUPP;

	err = mlx4r_get_extensible_request(udata, &request, sizeof(request));
	if (err)
		return err;

	err = mlx4r_rss_encode(&dev->core->caps, &request, first->core.qpn,
			       table->log_ind_tbl_size, &rss, &why);
	if (err) {
		mlx4r_refuse(dev, "create_qp", &why);
		return err;
	}

	/* The card wants a send ring and CQs that it will never use: those of a work queue do. */
	qp->traits = first->traits;
	qp->traits.pd = mlx4r_pd_number(qp->ibqp.pd);
	qp->traits.record = 0;
	qp->traits.shape.recv = (struct mlx4r_ring_shape) {};
	qp->eth.rss = kmemdup(&rss, sizeof(rss), GFP_KERNEL);
	return qp->eth.rss ? 0 : -ENOMEM;
}

struct mlx4_mtt *mlx4r_rss_mtt(struct mlx4r_qp *qp)
{
	return &to_mlx4r_wq(qp->ibqp.rwq_ind_tbl->ind_tbl[0])->queue.buffer.mtt;
}

static void leave_first(const struct ib_rwq_ind_table *table, u32 count, bool failed)
{
	while (count--)
		mlx4r_wq_leave(to_mlx4r_wq(table->ind_tbl[count]), failed);
}

int mlx4r_rss_join(struct mlx4r_qp *qp, u32 port)
{
	const struct ib_rwq_ind_table *table = qp->ibqp.rwq_ind_tbl;
	int err;
	u32 i;

	for (i = 0; i < BIT(table->log_ind_tbl_size); i++) {
		err = mlx4r_wq_join(to_mlx4r_wq(table->ind_tbl[i]), port);
		if (err) {
			leave_first(table, i, true);
			return err;
		}
	}
	return 0;
}

void mlx4r_rss_leave(struct mlx4r_qp *qp, bool failed)
{
	leave_first(qp->ibqp.rwq_ind_tbl, BIT(qp->ibqp.rwq_ind_tbl->log_ind_tbl_size), failed);
}

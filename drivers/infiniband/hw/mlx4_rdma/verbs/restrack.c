// SPDX-License-Identifier: GPL-2.0
/* The driver fields of "rdma resource show -dd" for QPs, CQs, SRQs and MRs. Any user sees them. */
#include <net/netlink.h>

#include "verbs/verbs.h"

struct res_field {
	const char *name;
	u32 value;
	bool omit;
};

static int fill_res_fields(struct sk_buff *msg, const struct res_field *fields, size_t count)
{
	struct nlattr *table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);

	if (!table)
		return -EMSGSIZE;

	for (; count; count--, fields++) {
		if (!fields->omit && rdma_nl_put_driver_u32(msg, fields->name, fields->value)) {
			nla_nest_cancel(msg, table);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(msg, table);
	return 0;
}

/* Of a user QP's progress, the kernel knows only the counter in its doorbell record. */
static int mlx4r_fill_res_qp(struct sk_buff *msg, struct ib_qp *ibqp)
{
	const struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);
	const struct mlx4r_ring *sq = &qp->sq, *rq = &qp->rq;
	bool no_sq = !sq->size.max_wr, no_rq = !rq->size.wqe_cnt, is_user = !qp->params.is_kernel;
	u32 db = no_rq ? 0 : mlx4r_db_read(to_mlx4r_dev(ibqp->device), &qp->queue.db);
	int counter = READ_ONCE(qp->counter);
	const struct res_field fields[] = {
		{ "qpn", qp->mqp.qpn },
		{ "pdn", qp->params.pdn },
		{ "uar", qp->params.uar_index },
		{ "send_cqn", qp->params.send_cqn },
		{ "recv_cqn", qp->params.recv_cqn },
		{ "srqn", qp->params.srqn, !qp->params.has_srq },
		{ "counter", counter, counter == MLX4R_NO_COUNTER },
		{ "sq_slots", sq->size.wqe_cnt, no_sq },
		{ "sq_stride", BIT(sq->size.log_stride), no_sq },
		{ "sq_posted", READ_ONCE(sq->head), is_user },
		{ "sq_completed", READ_ONCE(sq->tail), is_user },
		{ "rq_slots", rq->size.wqe_cnt, no_rq },
		{ "rq_stride", BIT(rq->size.log_stride), no_rq },
		{ "rq_posted", is_user ? db & MLX4R_RQ_DB_COUNTER : READ_ONCE(rq->head), no_rq },
		{ "rq_completed", READ_ONCE(rq->tail), no_rq || is_user },
	};

	return fill_res_fields(msg, fields, ARRAY_SIZE(fields));
}

static int mlx4r_fill_res_cq(struct sk_buff *msg, struct ib_cq *ibcq)
{
	const struct mlx4r_cq *cq = to_mlx4r_cq(ibcq);
	u32 db = mlx4r_db_read(to_mlx4r_dev(ibcq->device), &cq->queue.db);
	const struct res_field fields[] = {
		{ "cqn", cq->mcq.cqn },
		{ "vector", cq->mcq.vector },
		{ "irq", cq->mcq.irq },
		{ "slots", READ_ONCE(cq->cqe_cnt) },
		{ "stride", cq->cqe_size },
		{ "polled", db & MLX4R_CQ_DB_CI },
	};

	return fill_res_fields(msg, fields, ARRAY_SIZE(fields));
}

int mlx4r_fill_res_srq(struct sk_buff *msg, struct ib_srq *ibsrq)
{
	const struct mlx4r_srq *srq = to_mlx4r_srq(ibsrq);
	u32 db = mlx4r_db_read(to_mlx4r_dev(ibsrq->device), &srq->queue.db);
	const struct res_field fields[] = {
		{ "srqn", srq->msrq.srqn },
		{ "slots", srq->size.wqe_cnt },
		{ "stride", BIT(srq->size.log_stride) },
		{ "posted", db & MLX4R_RQ_DB_COUNTER },
	};

	return fill_res_fields(msg, fields, ARRAY_SIZE(fields));
}

static int mlx4r_fill_res_mr(struct sk_buff *msg, struct ib_mr *ibmr)
{
	const struct mlx4_caps *caps = &to_mlx4r_dev(ibmr->device)->mdev->caps;
	const struct mlx4_mr *mmr = &to_mlx4r_mr(ibmr)->mmr;
	int order = READ_ONCE(mmr->mtt.order), page_shift = READ_ONCE(mmr->mtt.page_shift);
	const struct res_field fields[] = {
		/* The MPT index is most of the rkey, which only CAP_NET_ADMIN may see. */
		{ "mpt", FIELD_GET(MLX4R_KEY_MPT_INDEX, mmr->key) & (caps->num_mpts - 1),
		  !ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN) },
		{ "mtt", mmr->mtt.offset, order < 0 },
		{ "mtt_slots", BIT(max(order, 0)), order < 0 },
		{ "page_size", BIT(page_shift), order < 0 || !page_shift },
	};

	return fill_res_fields(msg, fields, ARRAY_SIZE(fields));
}

const struct ib_device_ops mlx4r_restrack_ops = {
	.fill_res_qp_entry = mlx4r_fill_res_qp,
	.fill_res_cq_entry = mlx4r_fill_res_cq,
	.fill_res_mr_entry = mlx4r_fill_res_mr,
};

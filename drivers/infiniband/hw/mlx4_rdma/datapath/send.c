// SPDX-License-Identifier: GPL-2.0
/* post_send for kernel consumers. */
#include <rdma/ib_cache.h>

#include "datapath/datapath.h"

void mlx4r_sq_init_wqes(struct mlx4r_qp *qp)
{
	struct mlx4r_ring *sq = &qp->sq;
	u32 index;

	sq->stamping = 0;
	for (index = 0; index < sq->size.wqe_cnt; index++)
		mlx4r_init_send_wqe(mlx4r_ring_wqe(qp, sq, index), BIT(sq->size.log_stride));
}

/* Takes the WQE at @head, which the send queue must have room for. */
static __always_inline void *begin_wqe(struct mlx4r_qp *qp, u32 head, u64 wr_id, u32 bytes)
{
	struct mlx4r_ring *sq = &qp->sq;
	void *wqe = mlx4r_ring_next_wqe(qp, sq, head);

	/* Posting moves the HCA's prefetch window over one more WQE, which has completed. */
	if (sq->stamping) {
		sq->stamping--;
		mlx4r_stamp_send_wqe(mlx4r_ring_wqe(qp, sq, head - sq->size.max_wr));
	}
	if (bytes > MLX4R_WQE_CHUNK)
		sq->stamping = sq->size.max_wr;

	sq->wr_ids[head & sq->mask] = wr_id;
	WRITE_ONCE(sq->head, head + 1);
	return wqe;
}

static __always_inline void pass_wqe_to_hca(const struct mlx4r_ring *sq, u32 head,
					    struct mlx4_wqe_ctrl_seg *ctrl, u32 opcode)
{
	/* The HCA may execute the WQE as soon as it owns it: publish the rest of it first. */
	dma_wmb();
	if (head & sq->size.wqe_cnt)
		opcode |= MLX4R_WQE_OWNER;
	WRITE_ONCE(ctrl->owner_opcode, cpu_to_be32(opcode));
}

static __always_inline int post_any_wqe(struct mlx4r_qp *qp, const struct ib_send_wr *wr,
					const struct mlx4r_ud_header *ud)
{
	int bytes = mlx4r_send_wqe_size(&qp->sq_config, wr, ud);
	u32 head = qp->sq.head;
	void *wqe;

	if (bytes < 0)
		return bytes;
	if (head == mlx4r_ring_limit(&qp->sq))
		return -ENOMEM;

	wqe = begin_wqe(qp, head, wr->wr_id, bytes);
	pass_wqe_to_hca(&qp->sq, head, wqe,
			mlx4r_write_send_wqe(&qp->sq_config, wr, ud, bytes, wqe));
	return 0;
}

/* One copy of post_any_wqe() for the callers that need not be fast */
static noinline int post_rare_wqe(struct mlx4r_qp *qp, const struct ib_send_wr *wr,
				  const struct mlx4r_ud_header *ud)
{
	return post_any_wqe(qp, wr, ud);
}

static int build_wire_header(struct mlx4r_qp *qp, const struct ib_ud_wr *wr,
			     struct mlx4r_ud_header *header)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);
	u32 port = qp->attrs.port;
	struct mlx4r_ud_source source = {
		.qpn = qp->ibqp.qp_num,
		.qkey = qp->attrs.qkey,
		.psn = qp->sq.sqp_psn,
		.sl2vl = atomic64_read(&mlx4r_port(dev, port)->sl2vl),
	};

	/* QP1 serves every partition, so its P_Key index is in the WR. */
	return ib_get_cached_pkey(&dev->ibdev, port,
				  source.qpn ? wr->pkey_index : qp->attrs.pkey_index,
				  &source.pkey) ?:
	       mlx4r_build_ud_header(&source, wr, header);
}

/* A proxy QP sends everything to its tunnel QP. The WR's own destination goes into the header. */
static int build_tunnel_header(struct mlx4r_qp *qp, const struct ib_ud_wr *wr,
			       struct mlx4r_ud_header *header)
{
	struct mlx4r_dev *dev = to_mlx4r_dev(qp->ibqp.device);
	const struct mlx4_spec_qps *qps = &dev->mdev->caps.spec_qps[qp->attrs.port - 1];
	struct mlx4r_ud_source source = { qp->mqp.qpn, qps->qp0_qkey, qp->sq.sqp_psn };
	enum mlx4r_qp_kind kind = qp->params.kind;
	u32 peer_qpn = wr->remote_qpn;
	int err = 0;

	if (mlx4r_is_proxy(kind))
		peer_qpn = qp->ibqp.qp_num ? qps->qp1_tunnel : qps->qp0_tunnel;
	if (mlx4r_carries_smps(kind))
		err = ib_get_cached_pkey(&dev->ibdev, qp->attrs.port, 0, &source.pkey);
	if (!err && mlx4_is_master(dev->mdev))
		err = mlx4_get_parav_qkey(dev->mdev, source.qpn, &source.qkey);
	return err ?: mlx4r_build_tunnel_header(kind, &source, peer_qpn, wr, header);
}

static int post_sqp_wr(struct mlx4r_qp *qp, const struct ib_send_wr *wr)
{
	struct mlx4r_ud_header header;
	int err;

	/* Validate first: a WR with another opcode has no AH to build a header from. */
	err = mlx4r_send_wqe_size(&qp->sq_config, wr, NULL);
	if (err < 0)
		return err;

	if (mlx4r_is_proxy_or_tunnel(qp->params.kind))
		err = build_tunnel_header(qp, ud_wr(wr), &header);
	else
		err = build_wire_header(qp, ud_wr(wr), &header);
	err = err ?: post_rare_wqe(qp, wr, &header);
	if (!err)
		qp->sq.sqp_psn++;
	return err;
}

/* ib_drain_sq() posts an empty RDMA write to a QP of any type in ERR, only to see it flushed. */
static bool is_drain_wr(const struct mlx4r_qp *qp, const struct ib_send_wr *wr)
{
	return qp->attrs.state == IB_QPS_ERR && wr->opcode == IB_WR_RDMA_WRITE && !wr->num_sge;
}

static noinline int post_drain_wr(struct mlx4r_qp *qp, const struct ib_send_wr *wr)
{
	struct mlx4r_ah empty_ah = {};
	const struct ib_ud_wr send = {
		.wr = { .wr_id = wr->wr_id, .opcode = IB_WR_SEND },
		.ah = &empty_ah.ibah,
	};

	return post_rare_wqe(qp, &send.wr, NULL);
}

static __always_inline int post_any_wr(struct mlx4r_qp *qp, const struct ib_send_wr *wr)
{
	int err = post_any_wqe(qp, wr, NULL);

	return unlikely(err) && is_drain_wr(qp, wr) ? post_drain_wr(qp, wr) : err;
}

/* Returns false, having done nothing, unless @wr is a valid send, write or read that fits. */
static __always_inline bool post_fast_wr(struct mlx4r_qp *qp, bool is_ud,
					 const struct ib_send_wr *wr, u32 num_sge)
{
	u32 opcode = wr->opcode, head = qp->sq.head;
	const struct mlx4r_opcode_info *op;
	void *wqe;

	if (unlikely(!mlx4r_is_fast_wr(&qp->sq_config, opcode, num_sge) ||
		     head == mlx4r_ring_limit(&qp->sq)))
		return false;

	op = &mlx4r_opcodes[opcode];
	wqe = begin_wqe(qp, head, wr->wr_id, mlx4r_fast_wqe_size(op, is_ud, num_sge));
	pass_wqe_to_hca(&qp->sq, head, wqe,
			mlx4r_write_fast_wqe(&qp->sq_config, op, is_ud, wr, num_sge, wqe));
	return true;
}

/* Most WRs have one SGE, and get a copy of the code that has no loop. */
static __always_inline int post_wr(struct mlx4r_qp *qp, bool is_ud, const struct ib_send_wr *wr)
{
	if (likely(wr->num_sge == 1) ? post_fast_wr(qp, is_ud, wr, 1) :
				       post_fast_wr(qp, is_ud, wr, wr->num_sge))
		return 0;
	return post_any_wr(qp, wr);
}

static __always_inline void ring_doorbell(struct mlx4r_qp *qp)
{
	/* Unlike a relaxed write, writel() comes after the WQEs on every architecture. */
	writel(swab32(FIELD_PREP(MLX4R_SQ_DB_QPN, qp->mqp.qpn)),
	       to_mlx4r_dev(qp->ibqp.device)->uar_map + MLX4_SEND_DOORBELL);
}

/*
 * Posts the WRs from @first up to but not including @end, and rings the doorbell once.
 * @like is a constant: MLX4R_QP_GSI for any special QP, MLX4R_QP_UD, or MLX4R_QP_RC for the rest.
 */
static __always_inline int post_wr_list(struct mlx4r_qp *qp, enum mlx4r_qp_kind like,
					const struct ib_send_wr *first,
					const struct ib_send_wr *end,
					const struct ib_send_wr **bad_wr)
{
	const struct ib_send_wr *wr;
	unsigned long flags;
	int err = 0;

	/* The WQEs are initialized when the QP leaves RESET, which would lose the WRs. */
	if (unlikely(qp->attrs.state == IB_QPS_RESET)) {
		*bad_wr = first;
		return first ? -EINVAL : 0;
	}

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (wr = first; wr != end; wr = wr->next) {
		err = mlx4r_is_sqp(like) ? post_sqp_wr(qp, wr) :
					   post_wr(qp, like == MLX4R_QP_UD, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}

	if (unlikely(qp->sq.sw_flush))
		mlx4r_schedule_flush(qp);
	else if (likely(wr != first))
		ring_doorbell(qp);
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return err;
}

static bool is_roce_v2_send(const struct ib_send_wr *wr)
{
	return (wr->opcode == IB_WR_SEND || wr->opcode == IB_WR_SEND_WITH_IMM) &&
	       to_mlx4r_ah(ud_wr(wr)->ah)->roce_v2;
}

static noinline int post_send_sqp(struct mlx4r_qp *qp, const struct ib_send_wr *wr,
				  const struct ib_send_wr **bad_wr)
{
	const struct ib_send_wr *next;
	int err = 0;

	for (; wr && !err; wr = next) {
		bool roce_v2 = qp->roce_v2_gsi && is_roce_v2_send(wr);

		next = qp->roce_v2_gsi ? wr->next : NULL;
		err = post_wr_list(roce_v2 ? to_mlx4r_qp(qp->roce_v2_gsi) : qp, MLX4R_QP_GSI, wr,
				   next, bad_wr);
	}
	return err;
}

static noinline int post_send_ud(struct mlx4r_qp *qp, const struct ib_send_wr *wr,
				 const struct ib_send_wr **bad_wr)
{
	return post_wr_list(qp, MLX4R_QP_UD, wr, NULL, bad_wr);
}

static noinline int post_send_connected(struct mlx4r_qp *qp, const struct ib_send_wr *wr,
					const struct ib_send_wr **bad_wr)
{
	return post_wr_list(qp, MLX4R_QP_RC, wr, NULL, bad_wr);
}

static int mlx4r_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			   const struct ib_send_wr **bad_wr)
{
	struct mlx4r_qp *qp = to_mlx4r_qp(ibqp);

	if (qp->params.kind == MLX4R_QP_UD)
		return post_send_ud(qp, wr, bad_wr);
	if (unlikely(mlx4r_is_sqp(qp->params.kind)))
		return post_send_sqp(qp, wr, bad_wr);
	return post_send_connected(qp, wr, bad_wr);
}

const struct ib_device_ops mlx4r_send_ops = {
	.post_send = mlx4r_post_send,
};

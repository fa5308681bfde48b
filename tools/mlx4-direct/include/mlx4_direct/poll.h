/* SPDX-License-Identifier: GPL-2.0 */
/* Polling a CQ. Include <mlx4_direct.h>, and see mlx4d_poll_cq(3). */
#ifndef MLX4_DIRECT_POLL_H
#define MLX4_DIRECT_POLL_H

#include <mlx4_direct/recv.h>

/* A completion. The functions mlx4d_wc_*() decode the rest, so a program pays for what it reads. */
struct mlx4d_wc {
	uint64_t wr_id;
	struct mlx4d_qp *qp;	/* NULL for a QP that was not taken, whose wr_id is unknown */
	struct mlx4_cqe cqe;
};

#define MLX4D_CQE_GRH	0x80000000U

enum {
	MLX4D_CQE_IB_SL_SHIFT	= 12,
};

#ifdef __cplusplus
extern "C"
#endif
enum ibv_wc_status mlx4d_status_of_syndrome(uint8_t syndrome);

static MLX4D_INLINE uint32_t mlx4d_cqe_qpn(const struct mlx4_cqe *cqe)
{
	return be32toh(cqe->vlan_my_qpn) & MLX4_CQE_QPN_MASK;
}

/* Frees the CQE's WQE, and of a send queue the unsignaled ones before it. Returns its wr_id. */
static MLX4D_INLINE uint64_t mlx4d_retire(struct mlx4d_qp *qp, const struct mlx4_cqe *cqe)
{
	if (cqe->owner_sr_opcode & MLX4_CQE_IS_SEND_MASK) {
		uint16_t counter = be16toh(cqe->wqe_index);

		qp->sq.limit = counter + 1 + qp->sq.max_wr;
		return qp->sq.ring.wr_ids[counter & qp->sq.ring.mask];
	}
	if (qp->srq)
		return mlx4d_free_srq_wqe(qp->srq, be16toh(cqe->wqe_index));
	return qp->rq.ring.wr_ids[qp->rq.limit++ & qp->rq.ring.mask];
}

/* Whether the HCA has written the CQE in the lap whose owner bit is @owner */
static MLX4D_INLINE bool mlx4d_cqe_is_valid(const uint8_t *cqe, uint8_t owner)
{
	return !((((const volatile struct mlx4_cqe *)cqe)->owner_sr_opcode ^ owner) &
		 MLX4_CQE_OWNER_MASK);
}

static MLX4D_INLINE void mlx4d_next_cqe(struct mlx4d_cq *cq)
{
	cq->next += cq->stride;
	if (mlx4d_unlikely(cq->next == cq->end)) {
		cq->next = cq->first;
		cq->owner ^= MLX4_CQE_OWNER_MASK;
	}
}

static MLX4D_INLINE void mlx4d_take_cqe(struct mlx4d_cq *cq, struct mlx4d_wc *wc)
{
	const struct mlx4_cqe *cqe = (const struct mlx4_cqe *)cq->next;
	struct mlx4d_qp *qp;
	uint32_t qpn;

	/* Read the CQE only after its owner bit. */
	mlx4d_rmb();
	mlx4d_next_cqe(cq);
	qpn = mlx4d_cqe_qpn(cqe);
	qp = cq->qps[qpn & cq->qpn_mask];
	if (mlx4d_unlikely(!qp || qp->qpn != qpn)) {
		wc->qp = NULL;
		wc->wr_id = 0;
	} else {
		wc->qp = qp;
		wc->wr_id = mlx4d_retire(qp, cqe);
	}
	wc->cqe = *cqe;
}

/* Returns how many completions it has put in @wcs, up to @max_wcs. */
static MLX4D_INLINE unsigned int mlx4d_poll_cq(struct mlx4d_cq *cq, unsigned int max_wcs,
					       struct mlx4d_wc *wcs)
{
	unsigned int count = 0;

	while (count < max_wcs && mlx4d_cqe_is_valid(cq->next, cq->owner))
		mlx4d_take_cqe(cq, &wcs[count++]);
	if (!count)
		return 0;

	cq->consumed += count;
	/* Finish reading the CQEs before the HCA learns that it may overwrite them. */
	mlx4d_rmb();
	mlx4d_store_word(cq->record, htobe32(cq->consumed & MLX4D_CQ_INDEX_MASK));
	return count;
}

static MLX4D_INLINE bool mlx4d_wc_is_send(const struct mlx4d_wc *wc)
{
	return wc->cqe.owner_sr_opcode & MLX4_CQE_IS_SEND_MASK;
}

static MLX4D_INLINE uint8_t mlx4d_wc_hw_opcode(const struct mlx4d_wc *wc)
{
	return wc->cqe.owner_sr_opcode & MLX4_CQE_OPCODE_MASK;
}

/* An error CQE has the vendor's syndrome and the syndrome where others have a checksum. */
static MLX4D_INLINE enum ibv_wc_status mlx4d_wc_status(const struct mlx4d_wc *wc)
{
	if (mlx4d_unlikely(mlx4d_wc_hw_opcode(wc) == MLX4_CQE_OPCODE_ERROR))
		return mlx4d_status_of_syndrome((uint8_t)be16toh(wc->cqe.checksum));
	return IBV_WC_SUCCESS;
}

static MLX4D_INLINE uint8_t mlx4d_wc_vendor_err(const struct mlx4d_wc *wc)
{
	return mlx4d_wc_hw_opcode(wc) == MLX4_CQE_OPCODE_ERROR ? be16toh(wc->cqe.checksum) >> 8 : 0;
}

/* The rest is valid only after a success. */
static MLX4D_INLINE enum ibv_wc_opcode mlx4d_wc_opcode(const struct mlx4d_wc *wc)
{
	uint8_t opcode = mlx4d_wc_hw_opcode(wc);

	if (!mlx4d_wc_is_send(wc))
		return opcode == MLX4_RECV_OPCODE_RDMA_WRITE_IMM ? IBV_WC_RECV_RDMA_WITH_IMM :
								   IBV_WC_RECV;
	if (opcode == MLX4_OPCODE_RDMA_WRITE || opcode == MLX4_OPCODE_RDMA_WRITE_IMM)
		return IBV_WC_RDMA_WRITE;
	if (opcode == MLX4_OPCODE_RDMA_READ)
		return IBV_WC_RDMA_READ;
	if (opcode == MLX4_OPCODE_ATOMIC_CS)
		return IBV_WC_COMP_SWAP;
	return opcode == MLX4_OPCODE_ATOMIC_FA ? IBV_WC_FETCH_ADD : IBV_WC_SEND;
}

/* Of a receive or an RDMA read. On a UD QP it counts the 40 bytes for the GRH. */
static MLX4D_INLINE uint32_t mlx4d_wc_byte_len(const struct mlx4d_wc *wc)
{
	return be32toh(wc->cqe.byte_cnt);
}

static MLX4D_INLINE bool mlx4d_wc_has_imm(const struct mlx4d_wc *wc)
{
	uint8_t opcode = mlx4d_wc_hw_opcode(wc);

	return !mlx4d_wc_is_send(wc) &&
	       (opcode == MLX4_RECV_OPCODE_SEND_IMM || opcode == MLX4_RECV_OPCODE_RDMA_WRITE_IMM);
}

static MLX4D_INLINE __be32 mlx4d_wc_imm_data(const struct mlx4d_wc *wc)
{
	return wc->cqe.immed_rss_invalid;
}

/* These four are for a datagram, and the last two only on InfiniBand. */
static MLX4D_INLINE uint32_t mlx4d_wc_src_qp(const struct mlx4d_wc *wc)
{
	return be32toh(wc->cqe.g_mlpath_rqpn) & MLX4_CQE_QPN_MASK;
}

static MLX4D_INLINE bool mlx4d_wc_has_grh(const struct mlx4d_wc *wc)
{
	return be32toh(wc->cqe.g_mlpath_rqpn) & MLX4D_CQE_GRH;
}

static MLX4D_INLINE uint16_t mlx4d_wc_slid(const struct mlx4d_wc *wc)
{
	return be16toh(wc->cqe.rlid);
}

static MLX4D_INLINE uint8_t mlx4d_wc_sl(const struct mlx4d_wc *wc)
{
	return be16toh(wc->cqe.sl_vid) >> MLX4D_CQE_IB_SL_SHIFT;
}

#endif

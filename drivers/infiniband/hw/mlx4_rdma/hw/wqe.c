// SPDX-License-Identifier: GPL-2.0
/* The slow path of send WQEs: atomics, LSO, memory registration, and sends on QP0 and QP1. */
#include "hw/mr.h"
#include "hw/wqe.h"

#define ATOMIC_BYTES		(MLX4R_RADDR_SEG + sizeof(struct mlx4_wqe_atomic_seg))
#define MASKED_SWAP_BYTES	(MLX4R_RADDR_SEG + sizeof(struct mlx4_wqe_masked_atomic_seg))
#define INLINE_SEG		sizeof(struct mlx4_wqe_inline_seg)
/* Inline data must not cross a chunk, so a UD header with a GRH takes two inline segments. */
#define FIRST_INLINE_BYTES	(MLX4R_WQE_CHUNK - MLX4R_CTRL_SEG - INLINE_SEG)
#define ICRC_BYTES		4

#define ON_RC		BIT(MLX4R_QP_RC)
#define ON_CONNECTED	(ON_RC | BIT(MLX4R_QP_UC))
#define ON_ALL		(GENMASK(MLX4R_NUM_QP_KINDS - 1, 0) & \
			 ~(BIT(MLX4R_QP_XRC_TGT) | BIT(MLX4R_QP_RSS)))
/* A tunnel carries only the MAD. */
#define WITH_IMM	(ON_ALL & GENMASK(MLX4R_QP_TUNNEL - 1, 0))

#define FAST(op, kinds, ...)	{ kinds, MLX4_OPCODE_##op, .max_sge = U8_MAX, __VA_ARGS__ }
#define SLOW(op, kinds, bytes)	{ kinds, MLX4_OPCODE_##op, bytes, U8_MAX, .slow_path = true }
#define RADDR			.has_raddr = true

const struct mlx4r_opcode_info mlx4r_opcodes[MLX4R_NUM_WR_OPCODES] = {
	[IB_WR_SEND] = FAST(SEND, ON_ALL),
	[IB_WR_SEND_WITH_IMM] = FAST(SEND_IMM, WITH_IMM, .has_imm = true),
	[IB_WR_RDMA_WRITE] = FAST(RDMA_WRITE, ON_CONNECTED, RADDR),
	[IB_WR_RDMA_WRITE_WITH_IMM] = FAST(RDMA_WRITE_IMM, ON_CONNECTED, RADDR, .has_imm = true),
	[IB_WR_RDMA_READ] = { ON_RC, MLX4_OPCODE_RDMA_READ, .max_sge = MLX4_MAX_SGE_RD, RADDR },

	[IB_WR_SEND_WITH_INV] = SLOW(SEND_INVAL, ON_RC, 0),
	[IB_WR_LSO] = SLOW(LSO, BIT(MLX4R_QP_UD), MLX4R_DATAGRAM_SEG),
	[IB_WR_ATOMIC_CMP_AND_SWP] = SLOW(ATOMIC_CS, ON_RC, ATOMIC_BYTES),
	[IB_WR_ATOMIC_FETCH_AND_ADD] = SLOW(ATOMIC_FA, ON_RC, ATOMIC_BYTES),
	[IB_WR_MASKED_ATOMIC_CMP_AND_SWP] = SLOW(MASKED_ATOMIC_CS, ON_RC, MASKED_SWAP_BYTES),
	[IB_WR_MASKED_ATOMIC_FETCH_AND_ADD] = SLOW(MASKED_ATOMIC_FA, ON_RC, ATOMIC_BYTES),
	[IB_WR_LOCAL_INV] = SLOW(LOCAL_INVAL, ON_CONNECTED,
				 sizeof(struct mlx4_wqe_local_inval_seg)),
	[IB_WR_REG_MR] = SLOW(FMR, ON_CONNECTED, sizeof(struct mlx4_wqe_fmr_seg)),
};

/* A local operation changes an MPT, and has no SGEs. */
static bool is_local(const struct ib_send_wr *wr)
{
	return wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV;
}

static u32 lso_seg_bytes(const struct ib_ud_wr *wr)
{
	return ALIGN(sizeof(struct mlx4_wqe_lso_seg) + wr->hlen, MLX4R_WQE_UNIT);
}

static u32 inline_header_bytes(const struct mlx4r_ud_header *ud)
{
	u32 segs = ud->length > FIRST_INLINE_BYTES ? 2 : 1;

	return ALIGN(segs * INLINE_SEG + ud->length, MLX4R_WQE_UNIT);
}

/* With the MLX transport a WQE ends in room for the ICRC. The egress header is the second chunk. */
static u32 sqp_seg_bytes(const struct mlx4r_ud_header *ud)
{
	u32 icrc = ud->length ? MLX4R_WQE_UNIT : 0;

	if (ud->has_egress)
		return 2 * MLX4R_WQE_CHUNK - MLX4R_CTRL_SEG + icrc;
	return ud->length ? inline_header_bytes(ud) + icrc : MLX4R_DATAGRAM_SEG;
}

int mlx4r_slow_wqe_size(const struct ib_send_wr *wr, const struct mlx4r_ud_header *ud)
{
	u32 bytes = MLX4R_CTRL_SEG + mlx4r_opcodes[wr->opcode].header_bytes;

	if (is_local(wr))
		return bytes;
	if (ud)
		bytes += sqp_seg_bytes(ud);
	if (wr->opcode == IB_WR_LSO) {
		if (!FIELD_FIT(MLX4R_LSO_HLEN, (u32)ud_wr(wr)->hlen))
			return -EINVAL;
		bytes += lso_seg_bytes(ud_wr(wr));
	}
	return bytes + wr->num_sge * MLX4R_DATA_SEG;
}

static void *write_inline_seg(struct mlx4_wqe_inline_seg *seg, const void *data, u32 length)
{
	memcpy(seg->data, data, length);
	mlx4r_write_chunk_start(&seg->byte_count, MLX4_INLINE_SEG | length);
	return seg->data + length;
}

static void write_egress_header(const struct mlx4r_ud_header *ud, void *wqe)
{
	if (ud->has_egress)
		write_inline_seg(wqe + MLX4R_WQE_CHUNK, &ud->egress, sizeof(ud->egress));
}

static void write_mlx_segs(const struct ib_send_wr *wr, const struct mlx4r_ud_header *ud,
			   void *wqe, u32 bytes)
{
	static const u8 icrc[ICRC_BYTES];
	u32 first = min_t(u32, ud->length, FIRST_INLINE_BYTES);
	void *icrc_seg = wqe + bytes - MLX4R_WQE_UNIT;
	void *next;

	write_inline_seg(icrc_seg, icrc, sizeof(icrc));
	mlx4r_write_send_sges(wr->sg_list, wr->num_sge, icrc_seg);
	write_egress_header(ud, wqe);
	next = write_inline_seg(wqe + MLX4R_CTRL_SEG, ud->bytes, first);
	/* Before an egress header, an empty segment fills the first chunk. */
	if (ud->length > first || ud->has_egress)
		write_inline_seg(next, ud->bytes + first, ud->length - first);
}

static void write_sqp_wqe(const struct mlx4r_sq_config *sq, const struct ib_send_wr *wr,
			  const struct mlx4r_ud_header *ud, u32 bytes, void *wqe)
{
	struct mlx4_wqe_ctrl_seg *ctrl = wqe;
	int send_flags = wr->send_flags;

	if (ud->length) {
		write_mlx_segs(wr, ud, wqe, bytes);
		((struct mlx4_wqe_mlx_seg *)wqe)->sched_prio = cpu_to_be16(ud->priority);
		/* The BTH has the solicited bit, and the MLX transport reuses the other flags. */
		send_flags &= IB_SEND_SIGNALED | IB_SEND_FENCE;
	} else {
		mlx4r_write_send_sges(wr->sg_list, wr->num_sge, wqe + bytes);
		write_egress_header(ud, wqe);
		memcpy(wqe + MLX4R_CTRL_SEG, &ud->datagram, sizeof(ud->datagram));
	}
	ctrl->imm = cpu_to_be32(ud->destination);
	mlx4r_write_ctrl_seg(sq, send_flags, bytes, ud->ctrl_flags, ctrl);
}

/* Returns further bits for owner_opcode. */
static u32 write_lso_segs(const struct ib_ud_wr *wr, void *segs)
{
	struct mlx4_wqe_lso_seg *lso = segs + MLX4R_DATAGRAM_SEG;

	mlx4r_write_datagram_seg(wr, segs);
	memcpy(lso->header, wr->header, wr->hlen);
	mlx4r_write_chunk_start(&lso->mss_hdr_size, FIELD_PREP(MLX4R_LSO_MSS, wr->mss) |
						    FIELD_PREP(MLX4R_LSO_HLEN, wr->hlen));
	/* memcpy() overwrites a long header's stamps in any order, so the HCA must refetch it. */
	return lso_seg_bytes(wr) > MLX4R_WQE_CHUNK ? MLX4R_WQE_BIG_LSO_HEADER : 0;
}

static void write_atomic_segs(const struct ib_atomic_wr *wr, void *segs)
{
	struct mlx4_wqe_masked_atomic_seg *atomic = segs + MLX4R_RADDR_SEG;
	u64 swap_add = wr->swap, compare = wr->compare_add;

	mlx4r_write_raddr_seg(segs, wr->remote_addr, wr->rkey);
	if (wr->wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		swap_add = wr->compare_add;
		compare = 0;
	} else if (wr->wr.opcode == IB_WR_MASKED_ATOMIC_FETCH_AND_ADD) {
		swap_add = wr->compare_add;
		compare = wr->compare_add_mask;
	} else if (wr->wr.opcode == IB_WR_MASKED_ATOMIC_CMP_AND_SWP) {
		atomic->swap_add_mask = cpu_to_be64(wr->swap_mask);
		atomic->compare_mask = cpu_to_be64(wr->compare_add_mask);
	}
	atomic->swap_add = cpu_to_be64(swap_add);
	atomic->compare = cpu_to_be64(compare);
}

static void write_fast_reg_seg(const struct ib_reg_wr *wr, struct mlx4_wqe_fmr_seg *seg)
{
	/* The segment has an MPT's access bits in the same order, at the top of the word. */
	u32 access = mlx4r_mpt_access(wr->access & ~IB_ACCESS_MW_BIND) *
		     (MLX4_WQE_FMR_PERM_LOCAL_READ / MLX4_PERM_LOCAL_READ);

	*seg = (struct mlx4_wqe_fmr_seg) {
		.flags = cpu_to_be32(access),
		.mem_key = cpu_to_be32(wr->key),
		.buf_list = cpu_to_be64(to_mlx4r_mr(wr->mr)->page_list.dma),
		.start_addr = cpu_to_be64(wr->mr->iova),
		.reg_len = cpu_to_be64(wr->mr->length),
		.page_size = cpu_to_be32(ilog2(wr->mr->page_size)),
	};
}

static void write_invalidate_seg(u32 rkey, struct mlx4_wqe_local_inval_seg *seg)
{
	*seg = (struct mlx4_wqe_local_inval_seg) { .mem_key = cpu_to_be32(rkey) };
}

/* Only LSO headers and UD headers reach past the first chunk, and so need ordered writes. */
u32 mlx4r_write_slow_wqe(const struct mlx4r_sq_config *sq, const struct ib_send_wr *wr,
			 const struct mlx4r_ud_header *ud, u32 bytes, void *wqe)
{
	u32 opcode = mlx4r_opcodes[wr->opcode].hw_opcode;
	struct mlx4_wqe_ctrl_seg *ctrl = wqe;
	void *segs = wqe + MLX4R_CTRL_SEG;

	if (ud) {
		write_sqp_wqe(sq, wr, ud, bytes, wqe);
		return opcode;
	}

	ctrl->imm = 0;
	if (!is_local(wr))
		mlx4r_write_send_sges(wr->sg_list, wr->num_sge, wqe + bytes);

	if (wr->opcode == IB_WR_REG_MR)
		write_fast_reg_seg(reg_wr(wr), segs);
	else if (wr->opcode == IB_WR_LOCAL_INV)
		write_invalidate_seg(wr->ex.invalidate_rkey, segs);
	else if (wr->opcode == IB_WR_SEND_WITH_INV)
		ctrl->imm = cpu_to_be32(wr->ex.invalidate_rkey);
	else if (wr->opcode == IB_WR_LSO)
		opcode |= write_lso_segs(ud_wr(wr), segs);
	else
		write_atomic_segs(atomic_wr(wr), segs);

	/* An MPT must not change while earlier WQEs still use it. */
	mlx4r_write_ctrl_seg(sq, wr->send_flags, bytes,
			     is_local(wr) ? MLX4_WQE_CTRL_STRONG_ORDER : 0, ctrl);
	return opcode;
}

void mlx4r_init_send_wqe(void *wqe, u32 stride)
{
	u32 offset;

	*(struct mlx4_wqe_ctrl_seg *)wqe = (struct mlx4_wqe_ctrl_seg) {
		.owner_opcode = cpu_to_be32(MLX4R_WQE_OWNER),
	};
	for (offset = MLX4R_WQE_CHUNK; offset < stride; offset += MLX4R_WQE_CHUNK)
		*(__be32 *)(wqe + offset) = cpu_to_be32(MLX4R_WQE_STAMP);
}

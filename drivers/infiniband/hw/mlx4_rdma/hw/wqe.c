// SPDX-License-Identifier: GPL-2.0
/* Writes the rarer work requests as WQEs. All of this is pure. */
#include "hw/mr.h"
#include "hw/wqe.h"

#define ATOMIC_BYTES		(REMOTE_BYTES + sizeof(struct mlx4_wqe_atomic_seg))
#define MASKED_SWAP_BYTES	(REMOTE_BYTES + sizeof(struct mlx4_wqe_masked_atomic_seg))
#define INLINE_MARK_BYTES	sizeof(struct mlx4_wqe_inline_seg)
/* Inline data must not cross a chunk, so a header with a GRH goes in two pieces. */
#define FIRST_PIECE_BYTES	(WQE_CHUNK - CONTROL_BYTES - INLINE_MARK_BYTES)
#define ICRC_BYTES		4

#define ON_RC		BIT(IB_QPT_RC)
#define ON_CONNECTED	(ON_RC | BIT(IB_QPT_UC))
#define ON_ALL		(ON_CONNECTED | BIT(IB_QPT_UD) | BIT(IB_QPT_SMI) | BIT(IB_QPT_GSI) | \
			 BIT(IB_QPT_RAW_PACKET) | BIT(IB_QPT_XRC_INI))

#define COMMON(code, types, ...) \
	{ types, MLX4_OPCODE_##code, .max_sge = U8_MAX, __VA_ARGS__ }
#define RARE(code, types, bytes)	{ types, MLX4_OPCODE_##code, bytes, U8_MAX, .rare = true }
#define REMOTE				.header_bytes = REMOTE_BYTES, .remote = true

const struct mlx4r_operation mlx4r_operations[MLX4R_OPERATIONS] = {
	[IB_WR_SEND] = COMMON(SEND, ON_ALL),
	[IB_WR_SEND_WITH_IMM] = COMMON(SEND_IMM, ON_ALL, .immediate = true),
	[IB_WR_RDMA_WRITE] = COMMON(RDMA_WRITE, ON_CONNECTED, REMOTE),
	[IB_WR_RDMA_WRITE_WITH_IMM] = COMMON(RDMA_WRITE_IMM, ON_CONNECTED, REMOTE,
					     .immediate = true),
	[IB_WR_RDMA_READ] = { ON_RC, MLX4_OPCODE_RDMA_READ, .max_sge = MLX4_MAX_SGE_RD, REMOTE },

	[IB_WR_SEND_WITH_INV] = RARE(SEND_INVAL, ON_RC, 0),
	[IB_WR_LSO] = RARE(LSO, BIT(IB_QPT_UD), DATAGRAM_BYTES),
	[IB_WR_ATOMIC_CMP_AND_SWP] = RARE(ATOMIC_CS, ON_RC, ATOMIC_BYTES),
	[IB_WR_ATOMIC_FETCH_AND_ADD] = RARE(ATOMIC_FA, ON_RC, ATOMIC_BYTES),
	[IB_WR_MASKED_ATOMIC_CMP_AND_SWP] = RARE(MASKED_ATOMIC_CS, ON_RC, MASKED_SWAP_BYTES),
	[IB_WR_MASKED_ATOMIC_FETCH_AND_ADD] = RARE(MASKED_ATOMIC_FA, ON_RC, ATOMIC_BYTES),
	[IB_WR_LOCAL_INV] = RARE(LOCAL_INVAL, ON_CONNECTED,
				 sizeof(struct mlx4_wqe_local_inval_seg)),
	[IB_WR_REG_MR] = RARE(FMR, ON_CONNECTED, sizeof(struct mlx4_wqe_fmr_seg)),
};

/* It changes a key, and has no data. */
static bool is_local(const struct ib_send_wr *wr)
{
	return wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV;
}

static u32 lso_bytes(const struct ib_ud_wr *wr)
{
	return ALIGN(sizeof(struct mlx4_wqe_lso_seg) + wr->hlen, WQE_UNIT);
}

static u32 mad_header_bytes(const struct mlx4r_mad_header *mad)
{
	u32 pieces = mad->length > FIRST_PIECE_BYTES ? 2 : 1;

	return ALIGN(pieces * INLINE_MARK_BYTES + mad->length, WQE_UNIT);
}

int mlx4r_rare_send_bytes(const struct ib_send_wr *wr, const struct mlx4r_mad_header *mad)
{
	u32 bytes = CONTROL_BYTES + mlx4r_operations[wr->opcode].header_bytes;

	if (is_local(wr))
		return bytes;
	if (mad)
		bytes += mad_header_bytes(mad) + WQE_UNIT;
	if (wr->opcode == IB_WR_LSO) {
		if (!FIELD_FIT(WQE_LSO_HEADER, (u32)ud_wr(wr)->hlen))
			return -EINVAL;
		bytes += lso_bytes(ud_wr(wr));
	}
	return bytes + wr->num_sge * SGE_BYTES;
}

static void *write_inline(void *at, const void *data, u32 length)
{
	struct mlx4_wqe_inline_seg *piece = at;

	memcpy(piece->data, data, length);
	mlx4r_write_chunk_start(&piece->byte_count, MLX4_INLINE_SEG | length);
	return piece->data + length;
}

static void write_mad(const struct ib_send_wr *wr, const struct mlx4r_mad_header *mad, void *wqe,
		      u32 bytes)
{
	static const u8 icrc[ICRC_BYTES];
	u32 first = min_t(u32, mad->length, FIRST_PIECE_BYTES);
	void *icrc_unit = wqe + bytes - WQE_UNIT;
	void *next;

	write_inline(icrc_unit, icrc, sizeof(icrc));
	mlx4r_write_gather_list(wr, icrc_unit);
	next = write_inline(wqe + CONTROL_BYTES, mad->bytes, first);
	if (mad->length > first)
		write_inline(next, mad->bytes + first, mad->length - first);
}

/* Returns what the opcode word must add. */
static u32 write_lso(const struct ib_ud_wr *wr, void *header)
{
	struct mlx4_wqe_lso_seg *lso = header + DATAGRAM_BYTES;

	mlx4r_write_datagram(wr, header);
	memcpy(lso->header, wr->header, wr->hlen);
	mlx4r_write_chunk_start(&lso->mss_hdr_size, FIELD_PREP(WQE_LSO_SEGMENT, wr->mss) |
						    FIELD_PREP(WQE_LSO_HEADER, wr->hlen));
	/* A header of several chunks has overwritten stamps in no order. */
	return lso_bytes(wr) > WQE_CHUNK ? WQE_BIG_LSO_HEADER : 0;
}

static void write_atomic(const struct ib_atomic_wr *wr, void *header)
{
	struct mlx4_wqe_masked_atomic_seg *operands = header + REMOTE_BYTES;
	u64 first = wr->swap, second = wr->compare_add;

	mlx4r_write_remote(header, wr->remote_addr, wr->rkey);
	if (wr->wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		first = wr->compare_add;
		second = 0;
	} else if (wr->wr.opcode == IB_WR_MASKED_ATOMIC_FETCH_AND_ADD) {
		first = wr->compare_add;
		second = wr->compare_add_mask;
	} else if (wr->wr.opcode == IB_WR_MASKED_ATOMIC_CMP_AND_SWP) {
		operands->swap_add_mask = cpu_to_be64(wr->swap_mask);
		operands->compare_mask = cpu_to_be64(wr->compare_add_mask);
	}
	operands->swap_add = cpu_to_be64(first);
	operands->compare = cpu_to_be64(second);
}

static void write_registration(const struct ib_reg_wr *wr, struct mlx4_wqe_fmr_seg *segment)
{
	/* The WQE has an MPT's rights in the same order, at the top of a word. */
	u32 rights = mlx4r_mr_rights(wr->access & ~IB_ACCESS_MW_BIND) *
		     (MLX4_WQE_FMR_PERM_LOCAL_READ / MLX4_PERM_LOCAL_READ);

	*segment = (struct mlx4_wqe_fmr_seg) {
		.flags = cpu_to_be32(rights),
		.mem_key = cpu_to_be32(wr->key),
		.buf_list = cpu_to_be64(to_mlx4r_mr(wr->mr)->list.dma),
		.start_addr = cpu_to_be64(wr->mr->iova),
		.reg_len = cpu_to_be64(wr->mr->length),
		.page_size = cpu_to_be32(ilog2(wr->mr->page_size)),
	};
}

static void write_invalidation(u32 key, struct mlx4_wqe_local_inval_seg *segment)
{
	*segment = (struct mlx4_wqe_local_inval_seg) { .mem_key = cpu_to_be32(key) };
}

/* No header but LSO's and a MAD's reaches beyond the first chunk. */
u32 mlx4r_rare_send_write(const struct mlx4r_send_rules *rules, const struct ib_send_wr *wr,
			  const struct mlx4r_mad_header *mad, u32 bytes, void *wqe)
{
	u32 opcode = mlx4r_operations[wr->opcode].opcode;
	struct mlx4_wqe_ctrl_seg *control = wqe;
	void *header = wqe + CONTROL_BYTES;

	if (mad) {
		write_mad(wr, mad, wqe, bytes);
		control->imm = cpu_to_be32(mad->destination);
		((struct mlx4_wqe_mlx_seg *)wqe)->sched_prio = cpu_to_be16(mad->priority);
		/* The header has the solicited bit, and the card's flags mean other things here. */
		mlx4r_write_control(rules, wr->send_flags & (IB_SEND_SIGNALED | IB_SEND_FENCE),
				    bytes, mad->control_flags, control);
		return opcode;
	}

	control->imm = 0;
	if (!is_local(wr))
		mlx4r_write_gather_list(wr, wqe + bytes);

	if (wr->opcode == IB_WR_REG_MR)
		write_registration(reg_wr(wr), header);
	else if (wr->opcode == IB_WR_LOCAL_INV)
		write_invalidation(wr->ex.invalidate_rkey, header);
	else if (wr->opcode == IB_WR_SEND_WITH_INV)
		control->imm = cpu_to_be32(wr->ex.invalidate_rkey);
	else if (wr->opcode == IB_WR_LSO)
		opcode |= write_lso(ud_wr(wr), header);
	else
		write_atomic(atomic_wr(wr), header);

	/* A key must not change under the requests before this one. */
	mlx4r_write_control(rules, wr->send_flags, bytes,
			    is_local(wr) ? MLX4_WQE_CTRL_STRONG_ORDER : 0, control);
	return opcode;
}

void mlx4r_send_clear(void *wqe, u32 stride)
{
	u32 at;

	*(struct mlx4_wqe_ctrl_seg *)wqe = (struct mlx4_wqe_ctrl_seg) {
		.owner_opcode = cpu_to_be32(WQE_OWNER),
	};
	for (at = WQE_CHUNK; at < stride; at += WQE_CHUNK)
		*(__be32 *)(wqe + at) = cpu_to_be32(WQE_STAMP);
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Posting to a send queue. Include <mlx4_direct.h>, and see mlx4d_post_send(3).
 *
 * The HCA prefetches a send queue in chunks of 64 bytes, and uses its copy of a chunk unless that
 * began with a stamp. So a WQE is written in three steps, with a barrier after each: all but
 * the first word of each chunk, those words of the later chunks, and the word with the owner bit.
 */
#ifndef MLX4_DIRECT_SEND_H
#define MLX4_DIRECT_SEND_H

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#include <mlx4_direct/queues.h>

enum mlx4d_opcode {
	MLX4D_SEND			= MLX4_OPCODE_SEND,
	MLX4D_SEND_WITH_IMM		= MLX4_OPCODE_SEND_IMM,
	MLX4D_RDMA_WRITE		= MLX4_OPCODE_RDMA_WRITE,
	MLX4D_RDMA_WRITE_WITH_IMM	= MLX4_OPCODE_RDMA_WRITE_IMM,
	MLX4D_RDMA_READ			= MLX4_OPCODE_RDMA_READ,
	MLX4D_ATOMIC_CMP_AND_SWP	= MLX4_OPCODE_ATOMIC_CS,
	MLX4D_ATOMIC_FETCH_AND_ADD	= MLX4_OPCODE_ATOMIC_FA,
};

/* Where a datagram goes. mlx4d_init_dest() fills it in, and it needs no freeing. */
struct mlx4d_dest {
	struct mlx4_wqe_datagram_seg seg;
};

struct mlx4d_send_wr {
	uint64_t wr_id;
	enum mlx4d_opcode opcode;
	unsigned int flags;
	const struct ibv_sge *sg_list;
	uint32_t num_sge;
	__be32 imm_data;
	uint64_t remote_addr;
	uint32_t rkey;
	uint64_t compare_add;
	uint64_t swap;
	const struct mlx4d_dest *dest;	/* on a UD QP, and only there */
};

#define MLX4D_WQE_STAMP		0xffffffffU
#define MLX4D_WQE_OWNER		0x80000000U

enum {
	MLX4D_WQE_SIZE_MASK	= 0x3f,
	/* In a WQE that goes by BlueFlame, the first word also has the WQE's counter. */
	MLX4D_BF_COUNTER_SHIFT	= 8,
	MLX4D_MAX_READ_BYTES	= 512,
	MLX4D_INLINE_HEADER	= sizeof(struct mlx4_wqe_inline_seg),
	MLX4D_INLINE_PER_CHUNK	= (int)MLX4D_WQE_CHUNK - MLX4D_INLINE_HEADER,
};

static MLX4D_INLINE bool mlx4d_is_write(enum mlx4d_opcode opcode)
{
	return opcode == MLX4D_RDMA_WRITE || opcode == MLX4D_RDMA_WRITE_WITH_IMM;
}

static MLX4D_INLINE bool mlx4d_is_atomic(enum mlx4d_opcode opcode)
{
	return opcode == MLX4D_ATOMIC_CMP_AND_SWP || opcode == MLX4D_ATOMIC_FETCH_AND_ADD;
}

/* The offset in the WQE of the SGEs or the inline data */
static MLX4D_INLINE size_t mlx4d_data_offset(const struct mlx4d_send_wr *wr)
{
	size_t offset = sizeof(struct mlx4_wqe_ctrl_seg);

	if (wr->dest)
		return offset + sizeof(struct mlx4_wqe_datagram_seg);
	if (wr->opcode == MLX4D_SEND || wr->opcode == MLX4D_SEND_WITH_IMM)
		return offset;

	offset += sizeof(struct mlx4_wqe_raddr_seg);
	return mlx4d_is_atomic(wr->opcode) ? offset + sizeof(struct mlx4_wqe_atomic_seg) : offset;
}

/* Inline data must not cross a chunk, so each chunk has an inline segment with its own header. */
static MLX4D_INLINE size_t mlx4d_inline_end(size_t offset, const struct mlx4d_send_wr *wr)
{
	size_t length = 0, segments;

	for (uint32_t i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	if (!length)
		return offset;

	segments = 1 + (offset % MLX4D_WQE_CHUNK + length - 1) / MLX4D_INLINE_PER_CHUNK;
	return offset + length + segments * MLX4D_INLINE_HEADER;
}

/* Leaves room for the segments' headers. */
static MLX4D_INLINE void mlx4d_copy_inline_data(uint8_t *wqe, size_t offset,
						const struct mlx4d_send_wr *wr)
{
	size_t at = offset + MLX4D_INLINE_HEADER;

	for (uint32_t i = 0; i < wr->num_sge; i++) {
		const uint8_t *data = (const uint8_t *)(uintptr_t)wr->sg_list[i].addr;
		uint32_t left = wr->sg_list[i].length, room = -at % MLX4D_WQE_CHUNK;

		if (left > room) {
			memcpy(wqe + at, data, room);
			at += room + MLX4D_INLINE_HEADER;
			data += room;
			for (left -= room; left > MLX4D_INLINE_PER_CHUNK;
			     left -= MLX4D_INLINE_PER_CHUNK) {
				memcpy(wqe + at, data, MLX4D_INLINE_PER_CHUNK);
				at += MLX4D_WQE_CHUNK;
				data += MLX4D_INLINE_PER_CHUNK;
			}
		}
		if (left)
			memcpy(wqe + at, data, left);
		at += left;
	}
}

static MLX4D_INLINE void mlx4d_write_inline_header(uint8_t *seg, size_t seg_bytes)
{
	mlx4d_store_word(seg, htobe32(MLX4_INLINE_SEG | (seg_bytes - MLX4D_INLINE_HEADER)));
}

static MLX4D_INLINE void mlx4d_write_inline_segs(uint8_t *wqe, size_t offset, size_t end,
						 const struct mlx4d_send_wr *wr)
{
	size_t second = (offset | (MLX4D_WQE_CHUNK - 1)) + 1, last = (end - 1) & -MLX4D_WQE_CHUNK;

	mlx4d_copy_inline_data(wqe, offset, wr);
	if (end > MLX4D_WQE_CHUNK)
		mlx4d_wmb();
	if (end <= second) {
		mlx4d_write_inline_header(wqe + offset, end - offset);
		return;
	}

	mlx4d_write_inline_header(wqe + offset, second - offset);
	for (uint8_t *seg = wqe + second; seg != wqe + last; seg += MLX4D_WQE_CHUNK)
		mlx4d_write_inline_header(seg, MLX4D_WQE_CHUNK);
	mlx4d_write_inline_header(wqe + last, end - last);
}

/* A byte count of 0 means 2 GiB, so an empty SGE becomes empty inline data. */
static MLX4D_INLINE __be32 mlx4d_byte_count(const struct ibv_sge *sge)
{
	return sge->length ? htobe32(sge->length) : htobe32(MLX4_INLINE_SEG);
}

static MLX4D_INLINE void mlx4d_write_data_segs(uint8_t *wqe, size_t offset, size_t end,
					       const struct mlx4d_send_wr *wr)
{
	struct mlx4_wqe_data_seg *segs = (struct mlx4_wqe_data_seg *)(wqe + offset);

	for (uint32_t i = 0; i < wr->num_sge; i++) {
		if ((offset + i * sizeof(*segs)) % MLX4D_WQE_CHUNK)
			segs[i].byte_count = mlx4d_byte_count(&wr->sg_list[i]);
		segs[i].lkey = htobe32(wr->sg_list[i].lkey);
		segs[i].addr = htobe64(wr->sg_list[i].addr);
	}

	if (end > MLX4D_WQE_CHUNK)
		mlx4d_wmb();
	for (size_t at = MLX4D_WQE_CHUNK; at < end; at += MLX4D_WQE_CHUNK)
		mlx4d_store_word(wqe + at,
				 mlx4d_byte_count(&wr->sg_list[(at - offset) / sizeof(*segs)]));
}

/* The segments between the control segment and the data, which all lie in the first chunk */
static MLX4D_INLINE void mlx4d_write_headers(uint8_t *wqe, const struct mlx4d_send_wr *wr)
{
	uint8_t *headers = wqe + sizeof(struct mlx4_wqe_ctrl_seg);
	struct mlx4_wqe_raddr_seg *remote = (struct mlx4_wqe_raddr_seg *)headers;
	struct mlx4_wqe_atomic_seg *operands = (struct mlx4_wqe_atomic_seg *)(remote + 1);
	bool swaps = wr->opcode == MLX4D_ATOMIC_CMP_AND_SWP;

	if (wr->dest) {
		memcpy(headers, wr->dest, sizeof(*wr->dest));
	} else if (mlx4d_data_offset(wr) > sizeof(struct mlx4_wqe_ctrl_seg)) {
		remote->raddr = htobe64(wr->remote_addr);
		remote->rkey = htobe32(wr->rkey);
		remote->reserved = 0;
	}
	if (mlx4d_is_atomic(wr->opcode)) {
		operands->swap_add = htobe64(swaps ? wr->swap : wr->compare_add);
		operands->compare = swaps ? htobe64(wr->compare_add) : 0;
	}
}

/* All but the first word. @bf_qpn is 0 unless the WQE goes by BlueFlame. */
static MLX4D_INLINE void mlx4d_write_ctrl(struct mlx4d_sq *sq, struct mlx4_wqe_ctrl_seg *ctrl,
					  const struct mlx4d_send_wr *wr, size_t end, __be32 bf_qpn)
{
	bool has_imm = wr->opcode == MLX4D_SEND_WITH_IMM || wr->opcode == MLX4D_RDMA_WRITE_WITH_IMM;
	__be32 flags = wr->flags & MLX4D_SOLICITED ? htobe32(MLX4_WQE_CTRL_SOLICIT) : 0;
	uint32_t fence = wr->flags & MLX4D_FENCE ? MLX4_WQE_CTRL_FENCE : 0;
	uint32_t units = (end + MLX4D_WQE_UNIT - 1) / MLX4D_WQE_UNIT;

	if ((wr->flags & MLX4D_SIGNALED) || !--sq->until_signal) {
		sq->until_signal = sq->signal_every;
		flags |= htobe32(MLX4_WQE_CTRL_CQ_UPDATE);
	}
	ctrl->bf_qpn = bf_qpn | htobe32(fence | units);
	ctrl->srcrb_flags = flags;
	ctrl->imm = has_imm ? wr->imm_data : 0;
}

/* The next post will move the HCA's prefetch window over the WQE that was posted max_wr ago. */
static MLX4D_INLINE void mlx4d_stamp_ahead(struct mlx4d_sq *sq)
{
	uint8_t *old = mlx4d_wqe(&sq->ring, (sq->head - sq->max_wr) & sq->ring.mask);
	long units = ((struct mlx4_wqe_ctrl_seg *)old)->fence_size & MLX4D_WQE_SIZE_MASK;

	for (long at = (units * MLX4D_WQE_UNIT - 1) & -MLX4D_WQE_CHUNK; at > 0;
	     at -= MLX4D_WQE_CHUNK)
		mlx4d_store_word(old + at, MLX4D_WQE_STAMP);
}

/* What can wait until the HCA has its doorbell. @end is that of the WQE just posted. */
static MLX4D_INLINE void mlx4d_advance_sq(struct mlx4d_sq *sq, size_t end)
{
	if (end > MLX4D_WQE_CHUNK) {
		sq->stamping = sq->max_wr;
		mlx4d_stamp_ahead(sq);
	} else if (sq->stamping) {
		sq->stamping--;
		mlx4d_stamp_ahead(sq);
	}

	sq->head++;
	sq->next += sq->stride;
	if (mlx4d_unlikely(sq->next == sq->end)) {
		sq->next = sq->ring.wqes;
		sq->owner ^= htobe32(MLX4D_WQE_OWNER);
	}
}

static MLX4D_INLINE void mlx4d_copy_unit(uintptr_t to, const uint8_t *from, size_t at)
{
	uint64_t word;

	memcpy(&word, from + at, sizeof(word));
	*(volatile uint64_t *)(to + at) = word;
	memcpy(&word, from + at + sizeof(word), sizeof(word));
	*(volatile uint64_t *)(to + at + sizeof(word)) = word;
}

/* With the provider's stores: 8 bytes each, or on arm64 one of 64 */
static MLX4D_INLINE void mlx4d_copy_chunk(uintptr_t to, const uint8_t *from, size_t at)
{
#ifdef __aarch64__
	vst4q_u64((uint64_t *)(to + at), vld4q_u64((const uint64_t *)(from + at)));
#else
	mlx4d_copy_unit(to, from, at);
	mlx4d_copy_unit(to, from, at + MLX4D_WQE_UNIT);
	mlx4d_copy_unit(to, from, at + 2 * MLX4D_WQE_UNIT);
	mlx4d_copy_unit(to, from, at + 3 * MLX4D_WQE_UNIT);
#endif
}

/* The HCA takes a WQE from a BlueFlame register in whole chunks. */
static MLX4D_INLINE void mlx4d_copy_to_bf(struct mlx4d_bf *bf, const uint8_t *wqe, size_t end)
{
	uintptr_t half = bf->next_half;

	mlx4d_wc_fence();
	mlx4d_copy_chunk(half, wqe, 0);
	for (size_t at = MLX4D_WQE_CHUNK; at < end; at += MLX4D_WQE_CHUNK)
		mlx4d_copy_chunk(half, wqe, at);
	mlx4d_wc_fence();
	bf->next_half ^= bf->half_bytes;
}

/* Ends a list whose last request had MLX4D_MORE. */
static MLX4D_INLINE void mlx4d_flush_sends(struct mlx4d_qp *qp)
{
	mlx4d_wmb();
	mlx4d_store_word(qp->sq.doorbell, qp->sq.doorbell_qpn);
	qp->sq.bf_bytes = qp->sq.bf_bytes_when_idle;
}

/* The requests that can be posted before one must complete */
static MLX4D_INLINE unsigned int mlx4d_send_credits(const struct mlx4d_qp *qp)
{
	return (uint16_t)(qp->sq.limit - qp->sq.head);
}

static MLX4D_INLINE int mlx4d_check_send(const struct mlx4d_sq *sq, const struct mlx4d_send_wr *wr,
					 size_t end)
{
	bool reads = wr->opcode == MLX4D_RDMA_READ;

	if (mlx4d_unlikely((unsigned int)wr->opcode > MLX4D_ATOMIC_FETCH_AND_ADD ||
			   !(sq->opcodes[!!wr->dest] & 1U << wr->opcode)))
		return EINVAL;
	if (mlx4d_unlikely((wr->flags & MLX4D_INLINE_DATA) &&
			   (reads || mlx4d_is_atomic(wr->opcode))))
		return EINVAL;
	/* Any send queue has room for one chunk. */
	if (mlx4d_unlikely(end > MLX4D_WQE_CHUNK &&
			   (end > sq->max_wqe_bytes || (reads && end > MLX4D_MAX_READ_BYTES))))
		return EMSGSIZE;
	return mlx4d_unlikely((uint16_t)sq->head == sq->limit) ? ENOMEM : 0;
}

/* As in the provider: a request that is alone, and for which the HCA would fetch nothing else */
static MLX4D_INLINE bool mlx4d_goes_by_bf(const struct mlx4d_sq *sq, const struct mlx4d_send_wr *wr,
					  size_t offset, size_t end)
{
	bool has_inline_data = (wr->flags & MLX4D_INLINE_DATA) && end > offset;

	return !(wr->flags & MLX4D_MORE) &&
	       (has_inline_data || wr->opcode == MLX4D_RDMA_READ ||
		(mlx4d_is_write(wr->opcode) && !wr->num_sge)) &&
	       !mlx4d_unlikely(end > sq->bf_bytes);
}

/* Writes a valid request's WQE, and passes it to the HCA. */
static MLX4D_INLINE void mlx4d_write_wqe(struct mlx4d_sq *sq, uint8_t *wqe,
					 const struct mlx4d_send_wr *wr, size_t offset, size_t end,
					 bool by_bf)
{
	sq->ring.wr_ids[sq->head & sq->ring.mask] = wr->wr_id;
	mlx4d_write_headers(wqe, wr);
	mlx4d_write_ctrl(sq, (struct mlx4_wqe_ctrl_seg *)wqe, wr, end,
			 by_bf ? sq->doorbell_qpn : 0);
	if (!(wr->flags & MLX4D_INLINE_DATA))
		mlx4d_write_data_segs(wqe, offset, end, wr);
	else if (end > offset)
		mlx4d_write_inline_segs(wqe, offset, end, wr);

	mlx4d_wmb();
	mlx4d_store_word(wqe, sq->owner | htobe32(wr->opcode) |
			      (by_bf ? htobe32((uint16_t)sq->head << MLX4D_BF_COUNTER_SHIFT) : 0));
}

/* Returns 0, or EINVAL, EMSGSIZE or ENOMEM. A failure ends an open list. */
static MLX4D_INLINE int mlx4d_post_send(struct mlx4d_qp *qp, const struct mlx4d_send_wr *wr)
{
	size_t offset = mlx4d_data_offset(wr);
	size_t end = wr->flags & MLX4D_INLINE_DATA ? mlx4d_inline_end(offset, wr) :
		     offset + wr->num_sge * sizeof(struct mlx4_wqe_data_seg);
	struct mlx4d_sq *sq = &qp->sq;
	int error = mlx4d_check_send(sq, wr, end);
	uint8_t *wqe = sq->next;
	bool by_bf;

	if (mlx4d_unlikely(error)) {
		if (!sq->bf_bytes)
			mlx4d_flush_sends(qp);
		return error;
	}

	by_bf = mlx4d_goes_by_bf(sq, wr, offset, end);
	mlx4d_write_wqe(sq, wqe, wr, offset, end, by_bf);
	if (by_bf)
		mlx4d_copy_to_bf(sq->bf, wqe, end);
	else if (wr->flags & MLX4D_MORE)
		sq->bf_bytes = 0;
	else
		mlx4d_flush_sends(qp);
	mlx4d_advance_sq(sq, end);
	return 0;
}

#endif

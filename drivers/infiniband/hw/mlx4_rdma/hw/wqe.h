/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From work requests to WQEs. Sends, RDMA writes, RDMA reads and receives are inline here, so
 * that posting one makes no function call. wqe.c has the slow path.
 *
 * The HCA may have prefetched any 64-byte chunk of a send WQE, and uses its copy unless that
 * begins with the stamp. So the first word of each chunk is written after the rest of the
 * chunk: the SGEs go in from last to first, and then the other segments.
 */
#ifndef MLX4R_HW_WQE_H
#define MLX4R_HW_WQE_H

#include <rdma/ib_pack.h>

#include "hw/av.h"
#include "hw/defs.h"
#include "hw/qp_kind.h"
#include "hw/tunnel.h"

/* RoCE v2 over IPv6 on a VLAN, with immediate data */
#define MLX4R_UD_HEADER_MAX \
	(IB_ETH_BYTES + IB_VLAN_BYTES + IB_GRH_BYTES + IB_UDP_BYTES + IB_BTH_BYTES + \
	 IB_DETH_BYTES + sizeof(u32))

/* What the send WQE of a special QP has before its SGEs */
struct mlx4r_ud_header {
	union {
		/* For the MLX transport: the packet headers, from LRH or Ethernet to DETH */
		u8 bytes[MLX4R_UD_HEADER_MAX];
		/* For the UD transport of a proxy or tunnel QP, where @length is 0 */
		struct mlx4_wqe_datagram_seg datagram;
	};
	u32 length;
	/* The WQE's control segment repeats parts of the headers, for the HCA's scheduler. */
	u32 ctrl_flags;
	u32 destination;	/* the DLID, or the low four bytes of the DMAC */
	u16 priority;
	bool has_egress;	/* on a proxy QP */
	struct mlx4r_egress_header egress;
};

/* What a UD header takes from the sending QP and its port */
struct mlx4r_ud_source {
	u32 qpn;
	u32 qkey;
	u32 psn;
	u16 pkey;
	u64 sl2vl;
};

int mlx4r_build_ud_header(const struct mlx4r_ud_source *source, const struct ib_ud_wr *wr,
			  struct mlx4r_ud_header *header);
/* tunnel.c. For a proxy or tunnel QP, whose @source has its real QPN and Q_Key. */
int mlx4r_build_tunnel_header(enum mlx4r_qp_kind kind, const struct mlx4r_ud_source *source,
			      u32 peer_qpn, const struct ib_ud_wr *wr,
			      struct mlx4r_ud_header *header);

static inline u32 mlx4r_payload_bytes(const struct ib_send_wr *wr)
{
	u32 bytes = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++)
		bytes += wr->sg_list[i].length;
	return bytes;
}

/* What posting needs to know of a send queue */
struct mlx4r_sq_config {
	enum mlx4r_qp_kind kind;
	u16 max_sge;
	u16 max_wqe_bytes;
	bool signal_all;
};

/* How an enum ib_wr_opcode becomes a WQE */
struct mlx4r_opcode_info {
	u16 qp_kinds;		/* a bit for each kind of QP that allows the opcode */
	u8 hw_opcode;
	u8 header_bytes;	/* after the control segment, with slow_path */
	u8 max_sge;
	bool has_raddr;
	bool has_imm;
	bool slow_path;		/* mlx4r_write_fast_wqe() cannot write it */
} __aligned(8);

#define MLX4R_NUM_WR_OPCODES	(IB_WR_REG_MR + 1)

extern const struct mlx4r_opcode_info mlx4r_opcodes[MLX4R_NUM_WR_OPCODES];

/* The slow paths of mlx4r_send_wqe_size(), less its upper bound, and of mlx4r_write_send_wqe() */
int mlx4r_slow_wqe_size(const struct ib_send_wr *wr, const struct mlx4r_ud_header *ud);
u32 mlx4r_write_slow_wqe(const struct mlx4r_sq_config *sq, const struct ib_send_wr *wr,
			 const struct mlx4r_ud_header *ud, u32 bytes, void *wqe);

/* The opcodes without slow_path come first. */
#define MLX4R_LAST_FAST_OPCODE	IB_WR_RDMA_READ

/* Any send WQE has room for one SGE, and for max_sge of them after the longest header. */
static __always_inline bool mlx4r_is_fast_wr(const struct mlx4r_sq_config *sq, u32 opcode,
					     u32 num_sge)
{
	return opcode <= MLX4R_LAST_FAST_OPCODE &&
	       (mlx4r_opcodes[opcode].qp_kinds >> sq->kind & 1) &&
	       (num_sge == 1 || (num_sge <= sq->max_sge && num_sge <= MLX4_MAX_SGE_RD));
}

static __always_inline u32 mlx4r_fast_wqe_size(const struct mlx4r_opcode_info *op, bool is_ud,
					       u32 num_sge)
{
	return MLX4R_CTRL_SEG + num_sge * MLX4R_DATA_SEG +
	       (is_ud ? MLX4R_DATAGRAM_SEG : op->has_raddr ? MLX4R_RADDR_SEG : 0);
}

/* Validates @wr, and returns its WQE's bytes or -EINVAL. @ud is NULL except on a special QP. */
static __always_inline int mlx4r_send_wqe_size(const struct mlx4r_sq_config *sq,
					       const struct ib_send_wr *wr,
					       const struct mlx4r_ud_header *ud)
{
	const struct mlx4r_opcode_info *op;
	u32 num_sge = wr->num_sge;
	u32 bytes;

	if (unlikely((u32)wr->opcode >= MLX4R_NUM_WR_OPCODES))
		return -EINVAL;

	op = &mlx4r_opcodes[wr->opcode];
	if (unlikely(!(op->qp_kinds & BIT(sq->kind)) || num_sge > sq->max_sge ||
		     num_sge > op->max_sge))
		return -EINVAL;

	if (ud || op->slow_path)
		bytes = mlx4r_slow_wqe_size(wr, ud);
	else
		bytes = mlx4r_fast_wqe_size(op, sq->kind == MLX4R_QP_UD, num_sge);
	/* bytes is unsigned, so a negative errno from the slow path also fails this test. */
	return likely(bytes <= sq->max_wqe_bytes) ? bytes : -EINVAL;
}

#ifndef MLX4R_FREE_DMA_WMB
#define MLX4R_FREE_DMA_WMB	IS_ENABLED(CONFIG_X86)
#endif

/* Writes a word that may begin a chunk, and so overwrite its stamp, after the rest of it. */
static __always_inline void mlx4r_write_chunk_start(__be32 *word, u32 value)
{
	/* On x86 the barrier costs no instruction, and the test would. */
	if (MLX4R_FREE_DMA_WMB || IS_ALIGNED((unsigned long)word, MLX4R_WQE_CHUNK))
		dma_wmb();
	WRITE_ONCE(*word, cpu_to_be32(value));
}

static __always_inline void mlx4r_write_send_sge(struct mlx4_wqe_data_seg *seg,
						 const struct ib_sge *sge)
{
	seg->addr = cpu_to_be64(sge->addr);
	seg->lkey = cpu_to_be32(sge->lkey);
	/* A byte_count of 0 means 2 GiB, so an empty SGE becomes empty inline data. */
	if (likely(sge->length))
		mlx4r_write_chunk_start(&seg->byte_count, sge->length);
	else
		mlx4r_write_chunk_start(&seg->byte_count, MLX4_INLINE_SEG);
}

static __always_inline void mlx4r_write_send_sges(const struct ib_sge *first, u32 num_sge,
						  void *end)
{
	const struct ib_sge *sge = first + num_sge;
	struct mlx4_wqe_data_seg *seg = end;

	while (sge != first)
		mlx4r_write_send_sge(--seg, --sge);
}

static __always_inline void mlx4r_write_datagram_seg(const struct ib_ud_wr *wr,
						     struct mlx4_wqe_datagram_seg *seg)
{
	const struct mlx4r_ah *ah = to_mlx4r_ah(wr->ah);

	memcpy(seg->av, &ah->av, sizeof(seg->av));
	seg->dqpn = cpu_to_be32(wr->remote_qpn & MLX4R_QPN);
	seg->qkey = cpu_to_be32(wr->remote_qkey);
	seg->vlan = cpu_to_be16(ah->vlan_tci);
	memcpy(seg->mac, ah->dmac, sizeof(seg->mac));
}

static __always_inline void mlx4r_write_raddr_seg(struct mlx4_wqe_raddr_seg *seg, u64 remote_addr,
						  u32 rkey)
{
	*seg = (struct mlx4_wqe_raddr_seg) { cpu_to_be64(remote_addr), cpu_to_be32(rkey) };
}

static __always_inline void mlx4r_write_ctrl_seg(const struct mlx4r_sq_config *sq, int send_flags,
						 u32 bytes, u32 ctrl_flags,
						 struct mlx4_wqe_ctrl_seg *ctrl)
{
	__be32 flags = cpu_to_be32(ctrl_flags);
	u8 fence_size = bytes / MLX4R_WQE_UNIT;

	if ((send_flags & IB_SEND_SIGNALED) || sq->signal_all)
		flags |= cpu_to_be32(MLX4_WQE_CTRL_CQ_UPDATE);
	if (unlikely(send_flags & ~IB_SEND_SIGNALED)) {
		if (send_flags & IB_SEND_SOLICITED)
			flags |= cpu_to_be32(MLX4_WQE_CTRL_SOLICITED);
		if (send_flags & IB_SEND_IP_CSUM)
			flags |= cpu_to_be32(MLX4_WQE_CTRL_IP_CSUM | MLX4_WQE_CTRL_TCP_UDP_CSUM);
		if (send_flags & IB_SEND_FENCE)
			fence_size |= MLX4_WQE_CTRL_FENCE;
	}
	ctrl->srcrb_flags = flags;
	ctrl->qpn_vlan.fence_size = fence_size;
}

/* The fast path of mlx4r_write_send_wqe(). @num_sge is wr->num_sge, if possible a constant. */
static __always_inline u32 mlx4r_write_fast_wqe(const struct mlx4r_sq_config *sq,
						const struct mlx4r_opcode_info *op, bool is_ud,
						const struct ib_send_wr *wr, u32 num_sge, void *wqe)
{
	u32 bytes = mlx4r_fast_wqe_size(op, is_ud, num_sge);
	struct mlx4_wqe_ctrl_seg *ctrl = wqe;

	mlx4r_write_send_sges(wr->sg_list, num_sge, wqe + bytes);
	if (is_ud)
		mlx4r_write_datagram_seg(ud_wr(wr), wqe + MLX4R_CTRL_SEG);
	else if (op->has_raddr)
		mlx4r_write_raddr_seg(wqe + MLX4R_CTRL_SEG, rdma_wr(wr)->remote_addr,
				      rdma_wr(wr)->rkey);

	ctrl->imm = op->has_imm ? wr->ex.imm_data : 0;
	mlx4r_write_ctrl_seg(sq, wr->send_flags, bytes, 0, ctrl);
	return op->hw_opcode;
}

/*
 * Writes the WQE of a validated request except for owner_opcode, which passes it to the HCA.
 * Returns that word without its owner bit.
 */
static __always_inline u32 mlx4r_write_send_wqe(const struct mlx4r_sq_config *sq,
						const struct ib_send_wr *wr,
						const struct mlx4r_ud_header *ud, u32 bytes,
						void *wqe)
{
	const struct mlx4r_opcode_info *op = &mlx4r_opcodes[wr->opcode];

	if (likely(ud || op->slow_path))
		return mlx4r_write_slow_wqe(sq, wr, ud, bytes, wqe);
	return mlx4r_write_fast_wqe(sq, op, sq->kind == MLX4R_QP_UD, wr, wr->num_sge, wqe);
}

/* Stamps the chunks that a completed WQE overwrote. */
static __always_inline void mlx4r_stamp_send_wqe(void *wqe)
{
	const struct mlx4_wqe_ctrl_seg *ctrl = wqe;
	long bytes = FIELD_GET(MLX4R_WQE_SIZE, ctrl->qpn_vlan.fence_size) * MLX4R_WQE_UNIT;
	long offset;

	for (offset = round_down(bytes - 1, MLX4R_WQE_CHUNK); offset > 0; offset -= MLX4R_WQE_CHUNK)
		*(__be32 *)(wqe + offset) = cpu_to_be32(MLX4R_WQE_STAMP);
}

/* Makes a WQE of a new send queue software-owned, and stamps all its chunks. */
void mlx4r_init_send_wqe(void *wqe, u32 stride);

static __always_inline void mlx4r_write_data_seg(struct mlx4_wqe_data_seg *seg,
						 const struct ib_sge *sge)
{
	seg->byte_count = cpu_to_be32(sge->length);
	seg->lkey = cpu_to_be32(sge->lkey);
	seg->addr = cpu_to_be64(sge->addr);
}

static __always_inline void mlx4r_end_recv_sges(struct mlx4_wqe_data_seg *seg)
{
	*seg = (struct mlx4_wqe_data_seg) { .lkey = cpu_to_be32(MLX4_INVALID_LKEY) };
}

/* Most receives have one SGE. A byte_count of 0 means 2 GiB, so an empty SGE is left out. */
static __always_inline bool mlx4r_has_one_sge(const struct ib_recv_wr *wr)
{
	return wr->num_sge == 1 && wr->sg_list->length;
}

/* @max_sge is the number of data segments in the WQE, and at least wr->num_sge. */
static __always_inline void mlx4r_write_recv_sges(struct mlx4_wqe_data_seg *segs, u32 max_sge,
						  const struct ib_recv_wr *wr)
{
	const struct ib_sge *sge = wr->sg_list;
	u32 used = 0;
	int left;

	if (likely(mlx4r_has_one_sge(wr))) {
		mlx4r_write_data_seg(segs, sge);
		if (max_sge > 1)
			mlx4r_end_recv_sges(&segs[1]);
		return;
	}

	for (left = wr->num_sge; left; left--, sge++)
		if (sge->length)
			mlx4r_write_data_seg(&segs[used++], sge);
	if (used < max_sge)
		mlx4r_end_recv_sges(&segs[used]);
}

#endif

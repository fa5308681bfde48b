/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes work requests as WQEs. All of this is pure. Sends, writes, reads and
 * receives are here, so that posting one calls nothing; wqe.c has the rest.
 *
 * The card may have read any 64-byte chunk of a send WQE early, and trusts its
 * copy unless that begins with a stamp. So the first word of each chunk is
 * written after the rest of it: the list from its end, then the headers.
 */
#ifndef MLX4R_WQE_H
#define MLX4R_WQE_H

#include <linux/mlx4/qp.h>
#include <rdma/ib_pack.h>
#include <rdma/ib_verbs.h>

#include "hw/ah.h"
#include "hw/defs.h"

/* RoCE v2 over IPv6 on a VLAN, with an immediate */
#define MAD_HEADER_MAX_BYTES \
	(IB_ETH_BYTES + IB_VLAN_BYTES + IB_GRH_BYTES + IB_UDP_BYTES + IB_BTH_BYTES + \
	 IB_DETH_BYTES + sizeof(u32))

/* The packet header that QP0 and QP1 must supply themselves. */
struct mlx4r_mad_header {
	u8 bytes[MAD_HEADER_MAX_BYTES];
	u32 length;
	/* The control segment repeats parts of it, for the card's scheduler. */
	u32 control_flags;
	u32 destination;
	u16 priority;
};

/* What a MAD's header takes from its QP and its port. */
struct mlx4r_mad_source {
	u32 qp;
	u32 qkey;
	u32 psn;
	u16 pkey;
	u64 lanes;		/* the port's table from SL to VL */
};

/* What a send queue allows. */
struct mlx4r_send_rules {
	enum ib_qp_type type;
	u32 max_sge;
	u32 max_bytes;
	bool signal_all;
};

/* What the card needs to know of each of the verbs' opcodes. */
struct mlx4r_operation {
	u16 qp_types;
	u8 opcode;
	u8 header_bytes;	/* on a connected QP */
	u8 max_sge;
	bool remote;		/* names remote memory, and no more */
	bool immediate;
	/* wqe.c has its size and its header. */
	bool rare;
} __aligned(8);

#define MLX4R_OPERATIONS	(IB_WR_REG_MR + 1)

extern const struct mlx4r_operation mlx4r_operations[MLX4R_OPERATIONS];

/* The two functions below, for a rare operation or a MAD. The first sets no upper bound. */
int mlx4r_rare_send_bytes(const struct ib_send_wr *wr, const struct mlx4r_mad_header *mad);
u32 mlx4r_rare_send_write(const struct mlx4r_send_rules *rules, const struct ib_send_wr *wr,
			  const struct mlx4r_mad_header *mad, u32 bytes, void *wqe);

/* Returns the WQE's length, or -EINVAL. @mad is NULL but on QP0 and QP1. */
static __always_inline int mlx4r_send_check(const struct mlx4r_send_rules *rules,
					    const struct ib_send_wr *wr,
					    const struct mlx4r_mad_header *mad)
{
	const struct mlx4r_operation *operation;
	u32 entries = wr->num_sge;
	u32 bytes;

	if (unlikely((u32)wr->opcode >= MLX4R_OPERATIONS))
		return -EINVAL;

	operation = &mlx4r_operations[wr->opcode];
	if (unlikely(!(operation->qp_types & BIT(rules->type)) || entries > rules->max_sge ||
		     entries > operation->max_sge))
		return -EINVAL;

	if (unlikely(mad || operation->rare))
		bytes = mlx4r_rare_send_bytes(wr, mad);
	else
		bytes = CONTROL_BYTES + entries * SGE_BYTES +
			(rules->type == IB_QPT_UD ? DATAGRAM_BYTES : operation->header_bytes);
	/* An errno is too long as well. */
	return likely(bytes <= rules->max_bytes) ? bytes : -EINVAL;
}

/* Writes a word that may begin a chunk, once the rest of that chunk is in place. */
static __always_inline void mlx4r_write_chunk_start(__be32 *word, u32 value)
{
	if (IS_ALIGNED((unsigned long)word, WQE_CHUNK))
		dma_wmb();
	WRITE_ONCE(*word, cpu_to_be32(value));
}

static __always_inline void mlx4r_write_gather_list(const struct ib_send_wr *wr, void *end)
{
	const struct ib_sge *first = wr->sg_list, *sge = first + wr->num_sge;
	struct mlx4_wqe_data_seg *entry = end;

	while (sge != first) {
		sge--;
		entry--;
		entry->addr = cpu_to_be64(sge->addr);
		entry->lkey = cpu_to_be32(sge->lkey);
		/* To the card a length of 0 means 2 GiB. An empty inline piece means nothing. */
		mlx4r_write_chunk_start(&entry->byte_count, sge->length ?: (u32)MLX4_INLINE_SEG);
	}
}

static __always_inline void mlx4r_write_datagram(const struct ib_ud_wr *wr,
						 struct mlx4_wqe_datagram_seg *datagram)
{
	const struct mlx4r_ah *ah = to_mlx4r_ah(wr->ah);

	memcpy(datagram->av, &ah->av, sizeof(datagram->av));
	datagram->dqpn = cpu_to_be32(wr->remote_qpn & QP_NUMBER);
	datagram->qkey = cpu_to_be32(wr->remote_qkey);
	datagram->vlan = cpu_to_be16(ah->tag);
	memcpy(datagram->mac, ah->dmac, sizeof(datagram->mac));
}

static __always_inline void mlx4r_write_remote(struct mlx4_wqe_raddr_seg *remote, u64 address,
					       u32 key)
{
	*remote = (struct mlx4_wqe_raddr_seg) { cpu_to_be64(address), cpu_to_be32(key) };
}

static __always_inline void mlx4r_write_control(const struct mlx4r_send_rules *rules,
						int asked, u32 bytes, u32 extra,
						struct mlx4_wqe_ctrl_seg *control)
{
	__be32 flags = cpu_to_be32(extra);
	u8 size = bytes / WQE_UNIT;

	if ((asked & IB_SEND_SIGNALED) || rules->signal_all)
		flags |= cpu_to_be32(MLX4_WQE_CTRL_CQ_UPDATE);
	if (unlikely(asked & ~IB_SEND_SIGNALED)) {
		if (asked & IB_SEND_SOLICITED)
			flags |= cpu_to_be32(MLX4_WQE_CTRL_SOLICITED);
		if (asked & IB_SEND_IP_CSUM)
			flags |= cpu_to_be32(MLX4_WQE_CTRL_IP_CSUM | MLX4_WQE_CTRL_TCP_UDP_CSUM);
		if (asked & IB_SEND_FENCE)
			size |= MLX4_WQE_CTRL_FENCE;
	}
	control->srcrb_flags = flags;
	control->qpn_vlan.fence_size = size;
}

/*
 * Writes all of a checked request but the word that hands it to the card, and
 * returns that word without its owner bit.
 */
static __always_inline u32 mlx4r_send_write(const struct mlx4r_send_rules *rules,
					    const struct ib_send_wr *wr,
					    const struct mlx4r_mad_header *mad, u32 bytes,
					    void *wqe)
{
	const struct mlx4r_operation *operation = &mlx4r_operations[wr->opcode];
	struct mlx4_wqe_ctrl_seg *control = wqe;

	if (unlikely(mad || operation->rare))
		return mlx4r_rare_send_write(rules, wr, mad, bytes, wqe);

	mlx4r_write_gather_list(wr, wqe + bytes);
	if (operation->remote)
		mlx4r_write_remote(wqe + CONTROL_BYTES, rdma_wr(wr)->remote_addr,
				   rdma_wr(wr)->rkey);
	else if (rules->type == IB_QPT_UD)
		mlx4r_write_datagram(ud_wr(wr), wqe + CONTROL_BYTES);

	control->imm = operation->immediate ? wr->ex.imm_data : 0;
	mlx4r_write_control(rules, wr->send_flags, bytes, 0, control);
	return operation->opcode;
}

int mlx4r_mad_header(const struct mlx4r_mad_source *source, const struct ib_ud_wr *wr,
		     struct mlx4r_mad_header *header);

/* Only the chunks that the slot's last WQE used have lost their stamps. Tells if any had. */
static __always_inline bool mlx4r_send_stamp(void *wqe)
{
	const struct mlx4_wqe_ctrl_seg *control = wqe;
	u32 bytes = FIELD_GET(WQE_UNITS, control->qpn_vlan.fence_size) * WQE_UNIT;
	u32 at;

	for (at = WQE_CHUNK; at < bytes; at += WQE_CHUNK)
		*(__be32 *)(wqe + at) = cpu_to_be32(WQE_STAMP);
	return bytes > WQE_CHUNK;
}

/* Makes a slot of a new send ring one that the card neither runs nor trusts. */
void mlx4r_send_clear(void *wqe, u32 stride);

static __always_inline void mlx4r_scatter_entry(struct mlx4_wqe_data_seg *entry,
						const struct ib_sge *sge)
{
	entry->byte_count = cpu_to_be32(sge->length);
	entry->lkey = cpu_to_be32(sge->lkey);
	entry->addr = cpu_to_be64(sge->addr);
}

/* @room is the number of entries in the WQE, which is at least wr->num_sge. */
static __always_inline void mlx4r_scatter_write(struct mlx4_wqe_data_seg *list, u32 room,
						const struct ib_recv_wr *wr)
{
	const struct ib_sge *sge = wr->sg_list;
	u32 used = 0;
	int left;

	/* To the card a length of 0 means 2 GiB. Nearly all receives have one piece. */
	if (likely(wr->num_sge == 1 && sge->length))
		mlx4r_scatter_entry(&list[used++], sge);
	else
		for (left = wr->num_sge; left; left--, sge++)
			if (sge->length)
				mlx4r_scatter_entry(&list[used++], sge);

	if (used < room)
		list[used] = (struct mlx4_wqe_data_seg) { .lkey = cpu_to_be32(MLX4_INVALID_LKEY) };
}

#endif

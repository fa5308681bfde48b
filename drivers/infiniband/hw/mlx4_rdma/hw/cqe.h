/* SPDX-License-Identifier: GPL-2.0 */
/* Reads CQEs. All of this is pure. */
#ifndef MLX4R_CQE_H
#define MLX4R_CQE_H

#include <linux/mlx4/cq.h>
#include <rdma/ib_verbs.h>

#include "hw/defs.h"

/* A slot of 64 bytes has its entry in the second half. All others start with it. */
static inline u32 mlx4r_cqe_offset(u32 slot_bytes)
{
	return slot_bytes == 2 * sizeof(struct mlx4_cqe) ? sizeof(struct mlx4_cqe) : 0;
}

/* The owner bit of entry number @index, which changes with each lap of the ring. */
static inline u8 mlx4r_cqe_owner(u32 index, u32 slots)
{
	return index & slots ? MLX4_CQE_OWNER_MASK : 0;
}

static inline u8 mlx4r_cqe_opcode(const struct mlx4_cqe *cqe)
{
	return cqe->owner_sr_opcode & MLX4_CQE_OPCODE_MASK;
}

static inline bool mlx4r_cqe_is_send(const struct mlx4_cqe *cqe)
{
	return cqe->owner_sr_opcode & MLX4_CQE_IS_SEND_MASK;
}

static inline u32 mlx4r_cqe_qp(const struct mlx4_cqe *cqe)
{
	return be32_get_bits(cqe->vlan_my_qpn, QP_NUMBER);
}

/* The bits of an entry's last byte that say what has completed */
#define CQE_KIND	(MLX4_CQE_IS_SEND_MASK | MLX4_CQE_OPCODE_MASK)

struct mlx4r_meaning {
	bool success;
	u8 opcode;
	u8 flags;
	u8 bytes;
};

extern const struct mlx4r_meaning mlx4r_meanings[CQE_KIND + 1];

void mlx4r_cqe_decode_error(const struct mlx4_cqe *cqe, struct ib_wc *wc);

/* Newer firmware gives a verdict. Older gives the parts of one. */
static __always_inline bool mlx4r_checksums_hold(const struct mlx4_cqe *cqe)
{
	u16 status = be16_to_cpu(cqe->status);

	if (cqe->badfcs_enc & MLX4_CQE_STATUS_L4_CSUM)
		return true;
	if (!(status & MLX4_CQE_STATUS_IPOK) || be16_to_cpu(cqe->checksum) != CQE_CHECKSUM_OK)
		return false;
	return status & (MLX4_CQE_STATUS_TCP | MLX4_CQE_STATUS_UDP);
}

static __always_inline void mlx4r_cqe_decode_receive(const struct mlx4_cqe *cqe, int flags,
						     struct ib_wc *wc)
{
	u32 source = be32_to_cpu(cqe->g_mlpath_rqpn);
	__be32 word = cqe->immed_rss_invalid;

	wc->pkey_index = flags ? 0 : be32_get_bits(word, CQE_PKEY_INDEX);
	if (flags == IB_WC_WITH_INVALIDATE)
		wc->ex.invalidate_rkey = be32_to_cpu(word);
	else
		wc->ex.imm_data = flags ? word : 0;

	if (source & CQE_HAS_GRH)
		flags |= IB_WC_GRH;
	if (mlx4r_checksums_hold(cqe))
		flags |= IB_WC_IP_CSUM_OK;

	wc->wc_flags = flags;
	wc->byte_len = be32_to_cpu(cqe->byte_cnt);
	wc->src_qp = FIELD_GET(CQE_SOURCE_QP, source);
	wc->dlid_path_bits = FIELD_GET(CQE_PATH_BITS, source);
	wc->slid = be16_to_cpu(cqe->rlid);
	wc->sl = be16_get_bits(cqe->sl_vid, CQE_SL);
	wc->vlan_id = NO_VLAN;
}

/* Fills in the fields that verbs defines for such a completion, but for its request and QP. */
static __always_inline void mlx4r_cqe_decode(const struct mlx4_cqe *cqe, struct ib_wc *wc)
{
	u8 kind = cqe->owner_sr_opcode & CQE_KIND;
	const struct mlx4r_meaning *meaning = &mlx4r_meanings[kind];

	if (unlikely(!meaning->success)) {
		mlx4r_cqe_decode_error(cqe, wc);
		return;
	}

	wc->status = IB_WC_SUCCESS;
	wc->vendor_err = 0;
	wc->opcode = meaning->opcode;
	if (kind & MLX4_CQE_IS_SEND_MASK) {
		wc->wc_flags = meaning->flags;
		wc->byte_len = wc->opcode == IB_WC_RDMA_READ ? be32_to_cpu(cqe->byte_cnt) :
							       meaning->bytes;
	} else {
		mlx4r_cqe_decode_receive(cqe, meaning->flags, wc);
	}
}

/* Corrects that for a QP on an Ethernet port. */
void mlx4r_cqe_decode_ethernet(const struct mlx4_cqe *cqe, struct ib_wc *wc);

#endif

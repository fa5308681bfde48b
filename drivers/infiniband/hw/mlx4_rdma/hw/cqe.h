/* SPDX-License-Identifier: GPL-2.0 */
/* From CQEs to work completions. The fast path is inline here, and cqe.c has the rest. */
#ifndef MLX4R_HW_CQE_H
#define MLX4R_HW_CQE_H

#include <linux/mlx4/cq.h>
#include <rdma/ib_verbs.h>

#include "hw/defs.h"

/* A 64-byte CQE has its fields in the second half. All other sizes start with them. */
static inline u32 mlx4r_cqe_offset(u32 cqe_size)
{
	return cqe_size == 2 * sizeof(struct mlx4_cqe) ? sizeof(struct mlx4_cqe) : 0;
}

/* The owner bit that the HCA writes at @index, which flips each time the CQ wraps */
static inline u8 mlx4r_cqe_owner(u32 index, u32 cqe_cnt)
{
	return index & cqe_cnt ? MLX4_CQE_OWNER_MASK : 0;
}

static inline u8 mlx4r_cqe_opcode(const struct mlx4_cqe *cqe)
{
	return cqe->owner_sr_opcode & MLX4_CQE_OPCODE_MASK;
}

static inline bool mlx4r_cqe_is_send(const struct mlx4_cqe *cqe)
{
	return cqe->owner_sr_opcode & MLX4_CQE_IS_SEND_MASK;
}

static inline u32 mlx4r_cqe_qpn(const struct mlx4_cqe *cqe)
{
	return be32_get_bits(cqe->vlan_my_qpn, MLX4R_QPN);
}

/* The bits of owner_sr_opcode that index mlx4r_cqe_infos[] */
#define MLX4R_CQE_SR_OPCODE	(MLX4_CQE_IS_SEND_MASK | MLX4_CQE_OPCODE_MASK)

struct mlx4r_cqe_info {
	bool success;
	u8 wc_opcode;
	u8 wc_flags;
	u8 byte_len;
};

extern const struct mlx4r_cqe_info mlx4r_cqe_infos[MLX4R_CQE_SR_OPCODE + 1];

void mlx4r_cqe_decode_error(const struct mlx4_cqe *cqe, struct ib_wc *wc);

/* Newer firmware sets one bit for good IP and L4 checksums. Older firmware reports each part. */
static __always_inline bool mlx4r_cqe_csum_ok(const struct mlx4_cqe *cqe)
{
	if (cqe->badfcs_enc & MLX4_CQE_STATUS_L4_CSUM)
		return true;
	if (!(cqe->status & cpu_to_be16(MLX4_CQE_STATUS_IPOK)) ||
	    cqe->checksum != cpu_to_be16(MLX4R_CQE_CHECKSUM_OK))
		return false;
	return cqe->status & cpu_to_be16(MLX4_CQE_STATUS_TCP | MLX4_CQE_STATUS_UDP);
}

static __always_inline void mlx4r_cqe_decode_recv(const struct mlx4_cqe *cqe, int wc_flags,
						  struct ib_wc *wc)
{
	u32 source = be32_to_cpu(cqe->g_mlpath_rqpn);
	__be32 imm = cqe->immed_rss_invalid;

	wc->pkey_index = wc_flags ? 0 : be32_get_bits(imm, MLX4R_CQE_PKEY_INDEX);
	if (wc_flags == IB_WC_WITH_INVALIDATE)
		wc->ex.invalidate_rkey = be32_to_cpu(imm);
	else
		wc->ex.imm_data = wc_flags ? imm : 0;

	if (source & MLX4R_CQE_GRH)
		wc_flags |= IB_WC_GRH;
	if (mlx4r_cqe_csum_ok(cqe))
		wc_flags |= IB_WC_IP_CSUM_OK;

	wc->wc_flags = wc_flags;
	wc->byte_len = be32_to_cpu(cqe->byte_cnt);
	wc->src_qp = FIELD_GET(MLX4R_CQE_SRC_QPN, source);
	wc->dlid_path_bits = FIELD_GET(MLX4R_CQE_PATH_BITS, source);
	wc->slid = be16_to_cpu(cqe->rlid);
	wc->sl = be16_get_bits(cqe->sl_vid, MLX4R_CQE_SL);
	wc->vlan_id = MLX4R_NO_VLAN;
}

/*
 * Fills in the fields that verbs defines for the completion, except wr_id, qp and port_num.
 * Returns whether it is a success. @is_send is that of mlx4r_cqe_is_send().
 */
static __always_inline bool mlx4r_cqe_decode(const struct mlx4_cqe *cqe, bool is_send,
					     struct ib_wc *wc)
{
	const struct mlx4r_cqe_info *info =
		&mlx4r_cqe_infos[cqe->owner_sr_opcode & MLX4R_CQE_SR_OPCODE];

	if (unlikely(!info->success)) {
		mlx4r_cqe_decode_error(cqe, wc);
		return false;
	}

	wc->status = IB_WC_SUCCESS;
	wc->vendor_err = 0;
	wc->opcode = info->wc_opcode;
	if (is_send) {
		wc->wc_flags = info->wc_flags;
		wc->byte_len = wc->opcode == IB_WC_RDMA_READ ? be32_to_cpu(cqe->byte_cnt) :
							       info->byte_len;
	} else {
		mlx4r_cqe_decode_recv(cqe, info->wc_flags, wc);
	}
	return true;
}

/* Corrects the result of mlx4r_cqe_decode() for a QP on an Ethernet port. */
void mlx4r_cqe_decode_eth(const struct mlx4_cqe *cqe, struct ib_wc *wc);

#endif

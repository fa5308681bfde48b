// SPDX-License-Identifier: GPL-2.0
/* The slow path of CQEs, and the table of their opcodes. */
#include <linux/if_vlan.h>

#include "hw/cqe.h"

#define ATOMIC_RESULT	sizeof(u64)
#define SENT(opcode)	(MLX4_CQE_IS_SEND_MASK | MLX4_OPCODE_##opcode)

const struct mlx4r_cqe_info mlx4r_cqe_infos[MLX4R_CQE_SR_OPCODE + 1] = {
	[SENT(SEND)] = { true, IB_WC_SEND },
	[SENT(SEND_IMM)] = { true, IB_WC_SEND, IB_WC_WITH_IMM },
	[SENT(SEND_INVAL)] = { true, IB_WC_SEND },
	[SENT(LSO)] = { true, IB_WC_LSO },
	[SENT(RDMA_WRITE)] = { true, IB_WC_RDMA_WRITE },
	[SENT(RDMA_WRITE_IMM)] = { true, IB_WC_RDMA_WRITE, IB_WC_WITH_IMM },
	[SENT(RDMA_READ)] = { true, IB_WC_RDMA_READ },
	[SENT(ATOMIC_CS)] = { true, IB_WC_COMP_SWAP, 0, ATOMIC_RESULT },
	[SENT(ATOMIC_FA)] = { true, IB_WC_FETCH_ADD, 0, ATOMIC_RESULT },
	[SENT(MASKED_ATOMIC_CS)] = { true, IB_WC_MASKED_COMP_SWAP, 0, ATOMIC_RESULT },
	[SENT(MASKED_ATOMIC_FA)] = { true, IB_WC_MASKED_FETCH_ADD, 0, ATOMIC_RESULT },
	[SENT(FMR)] = { true, IB_WC_REG_MR },
	[SENT(LOCAL_INVAL)] = { true, IB_WC_LOCAL_INV },

	[MLX4_RECV_OPCODE_SEND] = { true, IB_WC_RECV },
	[MLX4_RECV_OPCODE_SEND_IMM] = { true, IB_WC_RECV, IB_WC_WITH_IMM },
	[MLX4_RECV_OPCODE_SEND_INVAL] = { true, IB_WC_RECV, IB_WC_WITH_INVALIDATE },
	[MLX4_RECV_OPCODE_RDMA_WRITE_IMM] = { true, IB_WC_RECV_RDMA_WITH_IMM, IB_WC_WITH_IMM },
};

static const u8 wc_statuses[] = {
	[MLX4_CQE_SYNDROME_WR_FLUSH_ERR] = IB_WC_WR_FLUSH_ERR,
	[MLX4_CQE_SYNDROME_LOCAL_LENGTH_ERR] = IB_WC_LOC_LEN_ERR,
	[MLX4_CQE_SYNDROME_LOCAL_QP_OP_ERR] = IB_WC_LOC_QP_OP_ERR,
	[MLX4_CQE_SYNDROME_LOCAL_PROT_ERR] = IB_WC_LOC_PROT_ERR,
	[MLX4_CQE_SYNDROME_LOCAL_ACCESS_ERR] = IB_WC_LOC_ACCESS_ERR,
	[MLX4_CQE_SYNDROME_MW_BIND_ERR] = IB_WC_MW_BIND_ERR,
	[MLX4_CQE_SYNDROME_BAD_RESP_ERR] = IB_WC_BAD_RESP_ERR,
	[MLX4_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR] = IB_WC_REM_INV_REQ_ERR,
	[MLX4_CQE_SYNDROME_REMOTE_ACCESS_ERR] = IB_WC_REM_ACCESS_ERR,
	[MLX4_CQE_SYNDROME_REMOTE_OP_ERR] = IB_WC_REM_OP_ERR,
	[MLX4_CQE_SYNDROME_REMOTE_ABORTED_ERR] = IB_WC_REM_ABORT_ERR,
	[MLX4_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR] = IB_WC_RETRY_EXC_ERR,
	[MLX4_CQE_SYNDROME_RNR_RETRY_EXC_ERR] = IB_WC_RNR_RETRY_EXC_ERR,
};

void mlx4r_cqe_decode_error(const struct mlx4_cqe *cqe, struct ib_wc *wc)
{
	const struct mlx4_err_cqe *error = (const void *)cqe;

	*wc = (struct ib_wc) { .status = IB_WC_GENERAL_ERR };
	if (mlx4r_cqe_opcode(cqe) != MLX4_CQE_OPCODE_ERROR)
		return;

	if (error->syndrome < ARRAY_SIZE(wc_statuses) && wc_statuses[error->syndrome])
		wc->status = wc_statuses[error->syndrome];
	wc->vendor_err = error->vendor_err_syndrome;
}

void mlx4r_cqe_decode_eth(const struct mlx4_cqe *cqe, struct ib_wc *wc)
{
	if (mlx4r_cqe_is_send(cqe) || wc->status != IB_WC_SUCCESS)
		return;

	/* The source MAC overlays the SLID and the checksum status. */
	wc->wc_flags &= ~IB_WC_IP_CSUM_OK;
	wc->wc_flags |= IB_WC_WITH_SMAC | IB_WC_WITH_VLAN;
	wc->slid = 0;
	memcpy(wc->smac, cqe->smac, sizeof(wc->smac));
	wc->sl = be16_get_bits(cqe->sl_vid, VLAN_PRIO_MASK);
	if (be32_to_cpu(cqe->vlan_my_qpn) & MLX4_CQE_CVLAN_PRESENT_MASK)
		wc->vlan_id = be16_get_bits(cqe->sl_vid, VLAN_VID_MASK);
}

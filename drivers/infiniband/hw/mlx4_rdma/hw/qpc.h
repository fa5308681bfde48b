/* SPDX-License-Identifier: GPL-2.0 */
/* From verbs attributes to the firmware's QP context (QPC), and back. */
#ifndef MLX4R_HW_QPC_H
#define MLX4R_HW_QPC_H

#include <linux/mlx4/qp.h>

#include "hw/queue_size.h"

/* What is fixed when a QP or a WQ is created */
struct mlx4r_qp_params {
	enum mlx4r_qp_kind kind;
	struct mlx4r_qp_size size;
	u32 pdn;
	u32 send_cqn;
	u32 recv_cqn;
	u32 srqn;
	u32 xrcdn;
	u32 uar_index;
	dma_addr_t db_dma;
	bool has_srq;
	/* A kernel consumer posts and polls, and may use the reserved lkey and IB_WR_REG_MR. */
	bool is_kernel;
	bool lso;
	bool no_prefetch;
	bool inline_recv;
};

/* The attributes that modify_qp has set, and that a later call or a send needs */
struct mlx4r_qp_attrs {
	enum ib_qp_state state;
	u32 qkey;
	u8 port;
	u8 alt_port;
	u8 pkey_index;
	u8 max_dest_rd_atomic;
	u8 access;
};

/* One call of modify_qp */
struct mlx4r_modify_ctx {
	const struct mlx4_caps *caps;
	const struct mlx4r_qp_params *params;
	const struct ib_qp_attr *attr;
	int mask;
	enum ib_qp_state from;
	struct mlx4r_qp_attrs next;	/* the QP's attributes after the transition */
};

/* A QP's entries in its port's MAC, VLAN and GID tables */
struct mlx4r_eth_path {
	u8 port;		/* 0 if the QP holds no entries */
	bool tagged;
	bool roce_v2;
	u8 mac_index;
	u8 vlan_index;
	u8 gid_index;
	bool holds_gid;
	u16 vlan;
	u64 mac;
};

/* The state that a QP has only on an Ethernet port */
struct mlx4r_qp_eth {
	struct mlx4r_eth_path path;
	/* Nonzero for any QP on Ethernet. A UD or raw packet QP sends on this physical port. */
	u8 tx_port;
	/* To block multicast loopback a QP needs its own counter, by which the HCA filters. */
	bool has_counter;
	u8 counter;
	bool scatter_fcs;
	struct mlx4_rss_context *rss;	/* of MLX4R_QP_RSS only */
};

/* qp_check.c */
/* Validates the transition and its attributes, and fills in @ctx->from and @ctx->next. */
int mlx4r_check_modify_qp(struct mlx4r_modify_ctx *ctx, const struct mlx4r_qp_attrs *cur,
			  struct mlx4r_refusal *why);

/* qpc.c */
enum mlx4_qp_state mlx4r_hw_qp_state(enum ib_qp_state state);
/* Returns the optional parameter mask. @counter is a counter index, or negative for none. */
u32 mlx4r_qpc_encode(const struct mlx4r_modify_ctx *ctx, int counter, struct mlx4_qp_context *qpc);
void mlx4r_qpc_decode(const struct mlx4_qp_context *qpc, enum mlx4r_qp_kind kind,
		      struct ib_qp_attr *attr);

/* qpc_eth.c */
/* Completes the result of mlx4r_qpc_encode(), and returns further optional parameters. */
u32 mlx4r_qpc_encode_eth(const struct mlx4r_modify_ctx *ctx, const struct mlx4r_qp_eth *eth,
			 struct mlx4_qp_context *qpc);
/* Completes the result of mlx4r_qpc_decode(). */
void mlx4r_qpc_decode_eth(const struct mlx4_qp_context *qpc, struct ib_qp_attr *attr);
/* The packet fields that the HCA can hash */
u64 mlx4r_rss_fields(const struct mlx4_caps *caps);
int mlx4r_rss_encode(const struct mlx4_caps *caps, const struct mlx4r_rss_request *ucmd,
		     u32 base_wqn, u32 log_wqs, struct mlx4_rss_context *rss,
		     struct mlx4r_refusal *why);

#endif

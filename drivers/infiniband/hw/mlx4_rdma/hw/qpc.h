/* SPDX-License-Identifier: GPL-2.0 */
/* From verbs attributes to the firmware's QP context, and back. All of this is pure. */
#ifndef MLX4R_QP_CONTEXT_H
#define MLX4R_QP_CONTEXT_H

#include <linux/mlx4/qp.h>

#include "hw/queue_size.h"

/* What a QP is from its creation on. */
struct mlx4r_qp_traits {
	enum ib_qp_type type;
	struct mlx4r_qp_shape shape;
	u32 pd;
	u32 send_cq;
	u32 recv_cq;
	u32 srq;
	u32 xrc_domain;
	u32 uar;
	dma_addr_t record;
	bool has_srq;
	/* May use the reserved key and fast registration. */
	bool privileged;
	bool lso;
	bool no_prefetch;
	bool inline_receive;
};

/* What earlier transitions have set, as far as later ones need it. */
struct mlx4r_qp_settings {
	enum ib_qp_state state;
	u32 qkey;
	u8 port;
	u8 alt_port;
	u8 pkey_index;
	u8 reads_in;
	u8 access;
};

struct mlx4r_transition {
	const struct mlx4_caps *caps;
	const struct mlx4r_qp_traits *traits;
	const struct ib_qp_attr *attr;
	int mask;
	enum ib_qp_state from;
	/* The settings once the transition has been made */
	struct mlx4r_qp_settings next;
};

/* Checks all that the caller asks for, and fills in @step->from and @step->next. */
int mlx4r_transition_plan(struct mlx4r_transition *step, const struct mlx4r_qp_settings *now,
			  struct mlx4r_refusal *why);

/*
 * Returns the mask of optional parameters. @counter is the index of the counter
 * for the QP's traffic, or negative for none.
 */
u32 mlx4r_context_encode(const struct mlx4r_transition *step, int counter,
			 struct mlx4_qp_context *context);
void mlx4r_context_decode(const struct mlx4_qp_context *context, enum ib_qp_type type,
			  struct ib_qp_attr *attr);

enum mlx4_qp_state mlx4r_card_state(enum ib_qp_state state);

#endif

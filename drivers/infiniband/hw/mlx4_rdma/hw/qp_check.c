// SPDX-License-Identifier: GPL-2.0
/* Decides whether a QP may make a transition, and what it then is. All of this is pure. */
#include "hw/qpc_eth.h"

static bool plan_states(struct mlx4r_transition *step, enum ib_qp_state known,
			struct mlx4r_refusal *why)
{
	const struct ib_qp_attr *attr = step->attr;
	bool may_have_failed = known == IB_QPS_RTS || known == IB_QPS_SQD;

	/* A caller can know better only of a send error, which the card does not announce. */
	step->from = step->mask & IB_QP_CUR_STATE ? attr->cur_qp_state : known;
	if (!(step->from == IB_QPS_SQE && may_have_failed) &&
	    mlx4r_outside(why, "cur_qp_state", step->from, known, known))
		return false;

	step->next.state = step->mask & IB_QP_STATE ? attr->qp_state : step->from;
	if (mlx4r_above(why, "qp_state", step->next.state, IB_QPS_ERR))
		return false;
	if (ib_modify_qp_is_ok(step->from, step->next.state, step->traits->type, step->mask))
		return true;

	*why = (struct mlx4r_refusal) { "attr_mask for this transition", step->mask };
	return false;
}

static bool numbers_fit(const struct mlx4r_transition *step, struct mlx4r_refusal *why)
{
	const struct mlx4_caps *caps = step->caps;
	const struct ib_qp_attr *attr = step->attr;
	const struct {
		int mask;
		const char *name;
		u32 value, min, max;
	} numbers[] = {
		{ IB_QP_PORT, "port_num", attr->port_num, 1, caps->num_ports },
		{ IB_QP_ALT_PATH, "alt_port_num", attr->alt_port_num, 1, caps->num_ports },
		{ IB_QP_PATH_MTU, "path_mtu", attr->path_mtu, IB_MTU_256, IB_MTU_4096 },
		{ IB_QP_MAX_QP_RD_ATOMIC, "max_rd_atomic", attr->max_rd_atomic, 0,
		  caps->max_qp_init_rdma },
		{ IB_QP_MAX_DEST_RD_ATOMIC, "max_dest_rd_atomic", attr->max_dest_rd_atomic, 0,
		  caps->max_qp_dest_rdma },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(numbers); i++)
		if ((step->mask & numbers[i].mask) &&
		    mlx4r_outside(why, numbers[i].name, numbers[i].value, numbers[i].min,
				  numbers[i].max))
			return false;
	return true;
}

static bool paths_fit(const struct mlx4r_transition *step, struct mlx4r_refusal *why)
{
	const struct mlx4_caps *caps = step->caps;
	const struct ib_qp_attr *attr = step->attr;
	u32 port = step->next.port, alt_port = step->next.alt_port;

	if (step->traits->type == IB_QPT_RAW_PACKET && (step->mask & IB_QP_PORT) &&
	    mlx4r_outside(why, "type of the port", caps->port_mask[port], MLX4_PORT_TYPE_ETH,
			  MLX4_PORT_TYPE_ETH))
		return false;
	/* An Ethernet port advertises one P_Key, but the card takes any index of its table. */
	if ((step->mask & IB_QP_PKEY_INDEX) &&
	    mlx4r_above(why, "pkey_index", attr->pkey_index, caps->pkey_table_len[port] - 1))
		return false;
	return !(step->mask & IB_QP_ALT_PATH) ||
	       !mlx4r_above(why, "alt_pkey_index", attr->alt_pkey_index,
			    caps->pkey_table_len[alt_port] - 1);
}

static void plan_settings(struct mlx4r_transition *step)
{
	const struct ib_qp_attr *attr = step->attr;
	struct mlx4r_qp_settings *next = &step->next;

	if (step->mask & IB_QP_PORT)
		next->port = attr->port_num;
	if (next->state == IB_QPS_RESET)
		next->alt_port = 0;
	if (step->mask & IB_QP_ALT_PATH)
		next->alt_port = attr->alt_port_num;
	if (step->mask & IB_QP_PKEY_INDEX)
		next->pkey_index = attr->pkey_index;
	if (step->mask & IB_QP_QKEY)
		next->qkey = attr->qkey;
	if (step->mask & IB_QP_MAX_DEST_RD_ATOMIC)
		next->reads_in = attr->max_dest_rd_atomic;
	if (step->mask & IB_QP_ACCESS_FLAGS)
		next->access = attr->qp_access_flags & (IB_ACCESS_REMOTE_READ |
							IB_ACCESS_REMOTE_WRITE |
							IB_ACCESS_REMOTE_ATOMIC);
}

int mlx4r_transition_plan(struct mlx4r_transition *step, const struct mlx4r_qp_settings *now,
			  struct mlx4r_refusal *why)
{
	step->next = *now;
	if (!plan_states(step, now->state, why) || !numbers_fit(step, why))
		return -EINVAL;

	plan_settings(step);
	return paths_fit(step, why) ? 0 : -EINVAL;
}

// SPDX-License-Identifier: GPL-2.0
/* What an Ethernet port adds to a QP's context. All of this is pure. */
#include "hw/qpc_eth.h"
#include "hw/defs.h"
#include "hw/av.h"

static void encode_source(const struct mlx4r_link *link, struct mlx4_qp_path *path)
{
	path->grh_mylmc = PATH_HAS_GRH | link->mac_index;
	path->ackto |= PATH_IS_ETHERNET;
}

static void encode_address(const struct rdma_ah_attr *address, const struct mlx4r_link *link,
			   struct mlx4_qp_path *path)
{
	encode_source(link, path);
	path->mgid_index = link->gid_slot;
	memcpy(path->dmac, address->roce.dmac, sizeof(path->dmac));

	/* The priority has the top three bits of what is the SL on InfiniBand. */
	path->sched_queue &= ~SCHEDULE_SL;
	path->sched_queue |= FIELD_PREP(SCHEDULE_PRIORITY, mlx4r_priority(address));
	path->feup = MLX4_FEUP_FORCE_ETH_UP;
	if (link->tagged) {
		path->fl = MLX4_FL_CV;
		path->feup |= MLX4_FVL_FORCE_ETH_VLAN;
		path->vlan_index = link->vlan_index;
	}
}

static void encode_raw(const struct mlx4r_transition *step, const struct mlx4r_ethernet *eth,
		       struct mlx4_qp_context *context)
{
	bool starting = step->from == IB_QPS_RESET;

	context->mtu_msgmax = QPC_SIZES_RAW;
	context->pri_path.ackto = PATH_IS_ETHERNET;
	context->param3 |= cpu_to_be32((starting ? QPC_P3_KEEP_VLAN : 0) |
				       (eth->keeps_fcs ? QPC_P3_KEEP_FCS : 0));
	if (!eth->rss) {
		if (mlx4r_offloads_tunnels(step->caps))
			context->srqn = cpu_to_be32(QPC_RECEIVES_TUNNELS);
		return;
	}

	/* An RSS QP has no queues, and its table lies where the alternate path would. */
	context->rq_size_stride = 0;
	context->params1 = 0;
	if (starting) {
		context->flags |= cpu_to_be32(BIT(MLX4_RSS_QPC_FLAG_OFFSET));
		memcpy((u8 *)context + QPC_RSS_OFFSET, eth->rss, sizeof(*eth->rss));
	}
}

static u32 encode_ready_to_receive(enum ib_qp_type type, const struct mlx4r_ethernet *eth,
				   struct mlx4_qp_context *context)
{
	struct mlx4_qp_path *path = &context->pri_path;

	if (eth->has_counter) {
		path->fl |= MLX4_FL_ETH_SRC_CHECK_MC_LB;
		path->control |= MLX4_CTRL_ETH_SRC_CHECK_IF_COUNTER;
	}
	if (type == IB_QPT_UD || type == IB_QPT_RAW_PACKET)
		path->sched_queue |= mlx4r_schedule_port(eth->card_port);

	if (type == IB_QPT_UD) {
		/* Each datagram has its version of RoCE from its GID. */
		encode_source(&eth->link, path);
		return MLX4_QP_OPTPAR_PRIMARY_ADDR_PATH;
	}
	if (type == IB_QPT_GSI)
		path->feup = PATH_KEEPS_SOURCE_MAC;
	if (eth->link.over_udp)
		context->rlkey_roce_mode |= QPC_ROCE_V2;
	return 0;
}

u32 mlx4r_ethernet_encode(const struct mlx4r_transition *step, const struct mlx4r_ethernet *eth,
			  struct mlx4_qp_context *context)
{
	if (step->mask & IB_QP_AV)
		encode_address(&step->attr->ah_attr, &eth->link, &context->pri_path);
	if (step->traits->type == IB_QPT_RAW_PACKET)
		encode_raw(step, eth, context);
	if (step->next.state != IB_QPS_RTR)
		return 0;
	return encode_ready_to_receive(step->traits->type, eth, context);
}

void mlx4r_ethernet_decode(const struct mlx4_qp_context *context, struct ib_qp_attr *attr)
{
	const struct mlx4_qp_path *path = &context->pri_path;
	struct rdma_ah_attr *address = &attr->ah_attr;

	if (!(rdma_ah_get_ah_flags(address) & IB_AH_GRH))
		return;

	rdma_ah_set_sl(address, FIELD_GET(SCHEDULE_PRIORITY, path->sched_queue));
	address->type = RDMA_AH_ATTR_TYPE_ROCE;
	memcpy(address->roce.dmac, path->dmac, sizeof(path->dmac));
}

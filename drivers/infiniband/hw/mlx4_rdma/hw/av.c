// SPDX-License-Identifier: GPL-2.0
/* Address attributes, as a QP context's address path and as a UD address vector (AV). */
#include <rdma/ib_addr.h>

#include "hw/av.h"
#include "hw/defs.h"

/* The fields that an address path and an AV have in common */
struct route {
	u8 g_path_bits;
	u8 rate;
	u8 gid_index;
	u8 hop_limit;
	u32 tclass_flow_label;
	const u8 *dgid;
};

static struct route encode_route(const struct mlx4_caps *caps, const struct rdma_ah_attr *ah_attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(ah_attr);
	struct route route = {
		.g_path_bits = rdma_ah_get_path_bits(ah_attr) & MLX4R_PATH_SRC_BITS,
		.rate = mlx4r_encode_rate(caps, rdma_ah_get_static_rate(ah_attr)),
		.dgid = zgid.raw,
	};

	if (rdma_ah_get_ah_flags(ah_attr) & IB_AH_GRH) {
		route.g_path_bits |= MLX4R_PATH_GRH;
		route.gid_index = mlx4r_sgid_index(grh);
		route.hop_limit = grh->hop_limit;
		route.tclass_flow_label = mlx4r_tclass_flow_label(grh);
		route.dgid = grh->dgid.raw;
	}
	return route;
}

static void decode_route(const struct route *route, struct rdma_ah_attr *ah_attr)
{
	*ah_attr = (struct rdma_ah_attr) { .type = RDMA_AH_ATTR_TYPE_IB };
	rdma_ah_set_path_bits(ah_attr, FIELD_GET(MLX4R_PATH_SRC_BITS, route->g_path_bits));
	if (route->rate)
		rdma_ah_set_static_rate(ah_attr, route->rate - MLX4_STAT_RATE_OFFSET);
	if (!(route->g_path_bits & MLX4R_PATH_GRH))
		return;

	rdma_ah_set_grh(ah_attr, NULL, FIELD_GET(MLX4R_PATH_FLOW_LABEL, route->tclass_flow_label),
			route->gid_index, route->hop_limit,
			FIELD_GET(MLX4R_PATH_TCLASS, route->tclass_flow_label));
	memcpy(ah_attr->grh.dgid.raw, route->dgid, sizeof(ah_attr->grh.dgid));
}

u8 mlx4r_eth_priority(const struct rdma_ah_attr *ah_attr)
{
	return rdma_ah_get_sl(ah_attr) & FIELD_MAX(MLX4R_AV_PRIO);
}

u8 mlx4r_sched_port(u32 port)
{
	return port == 2 ? MLX4R_SCHED_PORT2 : 0;
}

u32 mlx4r_path_port(const struct mlx4_qp_path *path)
{
	return path->sched_queue & MLX4R_SCHED_PORT2 ? 2 : 1;
}

void mlx4r_path_encode(const struct mlx4_caps *caps, const struct rdma_ah_attr *ah_attr,
		       u32 port, struct mlx4_qp_path *path)
{
	struct route route = encode_route(caps, ah_attr);

	path->grh_mylmc = route.g_path_bits;
	path->rlid = cpu_to_be16(rdma_ah_get_dlid(ah_attr));
	path->mgid_index = route.gid_index;
	path->static_rate = route.rate;
	path->hop_limit = route.hop_limit;
	path->tclass_flowlabel = cpu_to_be32(route.tclass_flow_label);
	memcpy(path->rgid, route.dgid, sizeof(path->rgid));
	path->sched_queue = MLX4R_SCHED_DEFAULT | mlx4r_sched_port(port) |
			    FIELD_PREP(MLX4R_SCHED_SL, rdma_ah_get_sl(ah_attr));
}

void mlx4r_path_decode(const struct mlx4_qp_path *path, struct rdma_ah_attr *ah_attr)
{
	const struct route route = {
		.g_path_bits = path->grh_mylmc,
		.rate = path->static_rate,
		.gid_index = path->mgid_index,
		.hop_limit = path->hop_limit,
		.tclass_flow_label = be32_to_cpu(path->tclass_flowlabel),
		.dgid = path->rgid,
	};

	decode_route(&route, ah_attr);
	rdma_ah_set_dlid(ah_attr, be16_to_cpu(path->rlid));
	rdma_ah_set_sl(ah_attr, FIELD_GET(MLX4R_SCHED_SL, path->sched_queue));
	rdma_ah_set_port_num(ah_attr, mlx4r_path_port(path));
}

void mlx4r_av_encode_eth(const struct rdma_ah_attr *ah_attr, u8 hw_gid_index, bool tagged,
			 struct mlx4_av *av)
{
	bool multicast = rdma_is_multicast_addr((struct in6_addr *)av->dgid);

	/* RoCE always has a GRH, so the AV's GRH bit stays clear. */
	av->g_slid = 0;
	av->gid_index = hw_gid_index;
	av->dlid = cpu_to_be16(multicast ? MLX4R_AV_MCAST_LID : 0);
	av->sl_tclass_flowlabel &= ~cpu_to_be32(MLX4R_AV_SL);
	av->sl_tclass_flowlabel |= be32_encode_bits(mlx4r_eth_priority(ah_attr), MLX4R_AV_PRIO);
	if (tagged)
		av->port_pd |= cpu_to_be32(MLX4R_AV_VLAN);
}

void mlx4r_av_decode(const struct mlx4_av *av, struct rdma_ah_attr *ah_attr)
{
	const struct route route = {
		.g_path_bits = av->g_slid,
		.rate = av->stat_rate,
		.gid_index = av->gid_index,
		.hop_limit = av->hop_limit,
		.tclass_flow_label = be32_to_cpu(av->sl_tclass_flowlabel),
		.dgid = av->dgid,
	};

	decode_route(&route, ah_attr);
	rdma_ah_set_dlid(ah_attr, be16_to_cpu(av->dlid));
	rdma_ah_set_sl(ah_attr, be32_get_bits(av->sl_tclass_flowlabel, MLX4R_AV_SL));
	rdma_ah_set_port_num(ah_attr, be32_get_bits(av->port_pd, MLX4R_AV_PORT));
}

void mlx4r_ah_decode(const struct mlx4r_ah *ah, struct rdma_ah_attr *ah_attr)
{
	struct mlx4_av av = ah->av;

	if (ah->ibah.type != RDMA_AH_ATTR_TYPE_ROCE) {
		mlx4r_av_decode(&av, ah_attr);
		return;
	}

	av.g_slid = MLX4R_PATH_GRH;
	av.gid_index = ah->ibah.sgid_attr->index;
	mlx4r_av_decode(&av, ah_attr);
	rdma_ah_set_sl(ah_attr, be32_get_bits(av.sl_tclass_flowlabel, MLX4R_AV_PRIO));
	ah_attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	memcpy(ah_attr->roce.dmac, ah->dmac, sizeof(ah->dmac));
}

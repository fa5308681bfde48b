// SPDX-License-Identifier: GPL-2.0
/* Addresses, as a QP's path and as a datagram's address vector. All of this is pure. */
#include <rdma/ib_addr.h>

#include "hw/ah.h"
#include "hw/defs.h"
#include "hw/av.h"

#define SLOWEST_RATE	(IB_RATE_2_5_GBPS + MLX4_STAT_RATE_OFFSET)

/* The part that a path and an address vector encode alike. */
struct route {
	u8 source;
	u8 rate;
	u8 gid_index;
	u8 hop_limit;
	u32 flow;
	const u8 *dgid;
};

/* A rate that the card lacks becomes the next lower code that it has. */
static u8 encode_rate(const struct mlx4_caps *caps, u8 rate)
{
	u8 code = rate + MLX4_STAT_RATE_OFFSET;
	u32 usable;

	if (rate == IB_RATE_PORT_CURRENT)
		return 0;
	if (code <= SLOWEST_RATE)
		return code;

	usable = caps->stat_rate_support & GENMASK(min_t(u32, code, BITS_PER_TYPE(u16)), 0);
	return __fls(usable | BIT(SLOWEST_RATE));
}

static __always_inline struct route encode_route(const struct mlx4_caps *caps,
						 const struct rdma_ah_attr *address)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(address);
	struct route route = {
		.source = rdma_ah_get_path_bits(address) & PATH_SOURCE_BITS,
		.rate = encode_rate(caps, rdma_ah_get_static_rate(address)),
		.dgid = zgid.raw,
	};

	if (rdma_ah_get_ah_flags(address) & IB_AH_GRH) {
		route.source |= PATH_HAS_GRH;
		route.gid_index = grh->sgid_attr ? grh->sgid_attr->index : grh->sgid_index;
		route.hop_limit = grh->hop_limit;
		route.flow = FIELD_PREP(PATH_TRAFFIC_CLASS, grh->traffic_class) |
			     FIELD_PREP(PATH_FLOW_LABEL, grh->flow_label);
		route.dgid = grh->dgid.raw;
	}
	return route;
}

static void decode_route(struct route *route, struct rdma_ah_attr *address)
{
	*address = (struct rdma_ah_attr) { .type = RDMA_AH_ATTR_TYPE_IB };
	rdma_ah_set_path_bits(address, FIELD_GET(PATH_SOURCE_BITS, route->source));
	if (route->rate)
		rdma_ah_set_static_rate(address, route->rate - MLX4_STAT_RATE_OFFSET);
	if (!(route->source & PATH_HAS_GRH))
		return;

	rdma_ah_set_grh(address, NULL, FIELD_GET(PATH_FLOW_LABEL, route->flow), route->gid_index,
			route->hop_limit, FIELD_GET(PATH_TRAFFIC_CLASS, route->flow));
	memcpy(address->grh.dgid.raw, route->dgid, sizeof(address->grh.dgid));
}

u8 mlx4r_priority(const struct rdma_ah_attr *address)
{
	return rdma_ah_get_sl(address) & FIELD_MAX(AV_PRIORITY);
}

u8 mlx4r_schedule_port(u32 port)
{
	return port == 2 ? SCHEDULE_SECOND_PORT : 0;
}

u32 mlx4r_path_port(const struct mlx4_qp_path *path)
{
	return path->sched_queue & SCHEDULE_SECOND_PORT ? 2 : 1;
}

void mlx4r_path_encode(const struct mlx4_caps *caps, const struct rdma_ah_attr *address,
		       u32 port, struct mlx4_qp_path *path)
{
	struct route route = encode_route(caps, address);

	path->grh_mylmc = route.source;
	path->rlid = cpu_to_be16(rdma_ah_get_dlid(address));
	path->mgid_index = route.gid_index;
	path->static_rate = route.rate;
	path->hop_limit = route.hop_limit;
	path->tclass_flowlabel = cpu_to_be32(route.flow);
	memcpy(path->rgid, route.dgid, sizeof(path->rgid));
	path->sched_queue = SCHEDULE_DATA | mlx4r_schedule_port(port) |
			    FIELD_PREP(SCHEDULE_SL, rdma_ah_get_sl(address));
}

void mlx4r_path_decode(const struct mlx4_qp_path *path, struct rdma_ah_attr *address)
{
	struct route route = {
		.source = path->grh_mylmc,
		.rate = path->static_rate,
		.gid_index = path->mgid_index,
		.hop_limit = path->hop_limit,
		.flow = be32_to_cpu(path->tclass_flowlabel),
		.dgid = path->rgid,
	};

	decode_route(&route, address);
	rdma_ah_set_dlid(address, be16_to_cpu(path->rlid));
	rdma_ah_set_sl(address, FIELD_GET(SCHEDULE_SL, path->sched_queue));
	rdma_ah_set_port_num(address, mlx4r_path_port(path));
}

void mlx4r_av_encode(const struct mlx4_caps *caps, const struct rdma_ah_attr *address, u32 pd,
		     struct mlx4_av *av)
{
	struct route route = encode_route(caps, address);

	*av = (struct mlx4_av) {
		.port_pd = cpu_to_be32(FIELD_PREP(AV_PORT, rdma_ah_get_port_num(address)) |
				       FIELD_PREP(AV_PD, pd)),
		.g_slid = route.source,
		.dlid = cpu_to_be16(rdma_ah_get_dlid(address)),
		.gid_index = route.gid_index,
		.stat_rate = route.rate,
		.hop_limit = route.hop_limit,
		.sl_tclass_flowlabel = cpu_to_be32(FIELD_PREP(AV_SL, rdma_ah_get_sl(address)) |
						   route.flow),
	};
	memcpy(av->dgid, route.dgid, sizeof(av->dgid));
}

void mlx4r_av_for_ethernet(const struct rdma_ah_attr *address, u8 gid_slot, bool tagged,
			   struct mlx4_av *av)
{
	bool multicast = rdma_is_multicast_addr((struct in6_addr *)av->dgid);

	/* Each packet has a GRH, so the card is not told so. */
	av->g_slid = 0;
	av->gid_index = gid_slot;
	av->dlid = cpu_to_be16(multicast ? AV_MULTICAST_LID : 0);
	av->sl_tclass_flowlabel &= ~cpu_to_be32(AV_SL);
	av->sl_tclass_flowlabel |= be32_encode_bits(mlx4r_priority(address), AV_PRIORITY);
	if (tagged)
		av->port_pd |= cpu_to_be32(AV_HAS_VLAN);
}

void mlx4r_av_decode(const struct mlx4_av *av, struct rdma_ah_attr *address)
{
	struct route route = {
		.source = av->g_slid,
		.rate = av->stat_rate,
		.gid_index = av->gid_index,
		.hop_limit = av->hop_limit,
		.flow = be32_to_cpu(av->sl_tclass_flowlabel),
		.dgid = av->dgid,
	};

	decode_route(&route, address);
	rdma_ah_set_dlid(address, be16_to_cpu(av->dlid));
	rdma_ah_set_sl(address, FIELD_GET(AV_SL, route.flow));
	rdma_ah_set_port_num(address, be32_get_bits(av->port_pd, AV_PORT));
}

void mlx4r_ah_decode(const struct mlx4r_ah *ah, struct rdma_ah_attr *address)
{
	struct mlx4_av av = ah->av;

	if (ah->ibah.type != RDMA_AH_ATTR_TYPE_ROCE) {
		mlx4r_av_decode(&av, address);
		return;
	}

	av.g_slid = PATH_HAS_GRH;
	av.gid_index = ah->ibah.sgid_attr->index;
	mlx4r_av_decode(&av, address);
	rdma_ah_set_sl(address, be32_get_bits(av.sl_tclass_flowlabel, AV_PRIORITY));
	address->type = RDMA_AH_ATTR_TYPE_ROCE;
	memcpy(address->roce.dmac, ah->dmac, sizeof(ah->dmac));
}

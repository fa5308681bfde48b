/* SPDX-License-Identifier: GPL-2.0 */
/* Address attributes, as a QP context's address path and as a UD address vector (AV). */
#ifndef MLX4R_HW_AV_H
#define MLX4R_HW_AV_H

#include <linux/mlx4/qp.h>
#include <rdma/ib_verbs.h>

#include "hw/defs.h"

struct mlx4r_ah {
	struct ib_ah ibah;
	struct mlx4_av av;

	/* RoCE only; all zero on InfiniBand */
	u8 smac[ETH_ALEN];
	u8 dmac[ETH_ALEN];
	u16 vlan_tci;		/* priority and VLAN ID, or MLX4R_NO_VLAN */
	bool roce_v2;
};

static inline struct mlx4r_ah *to_mlx4r_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct mlx4r_ah, ibah);
}

/* On Ethernet the SL is the priority of the VLAN tag. */
u8 mlx4r_eth_priority(const struct rdma_ah_attr *ah_attr);
/* The port's bit in a path's sched_queue */
u8 mlx4r_sched_port(u32 port);

void mlx4r_path_encode(const struct mlx4_caps *caps, const struct rdma_ah_attr *ah_attr,
		       u32 port, struct mlx4_qp_path *path);
void mlx4r_path_decode(const struct mlx4_qp_path *path, struct rdma_ah_attr *ah_attr);
u32 mlx4r_path_port(const struct mlx4_qp_path *path);

#define MLX4R_SLOWEST_RATE	(IB_RATE_2_5_GBPS + MLX4_STAT_RATE_OFFSET)

/* A static rate that the HCA lacks becomes the next lower code that it supports. */
static __always_inline u8 mlx4r_encode_rate(const struct mlx4_caps *caps, u8 rate)
{
	u8 code = rate + MLX4_STAT_RATE_OFFSET;
	u32 supported;

	if (rate == IB_RATE_PORT_CURRENT)
		return 0;
	if (code <= MLX4R_SLOWEST_RATE)
		return code;

	supported = caps->stat_rate_support & GENMASK(min_t(u32, code, BITS_PER_TYPE(u16)), 0);
	return __fls(supported | BIT(MLX4R_SLOWEST_RATE));
}

static inline u8 mlx4r_sgid_index(const struct ib_global_route *grh)
{
	return grh->sgid_attr ? grh->sgid_attr->index : grh->sgid_index;
}

static inline u32 mlx4r_tclass_flow_label(const struct ib_global_route *grh)
{
	return FIELD_PREP(MLX4R_PATH_TCLASS, grh->traffic_class) |
	       FIELD_PREP(MLX4R_PATH_FLOW_LABEL, grh->flow_label);
}

/* Inline, since the MAD layer creates an AH for each response. */
static __always_inline void mlx4r_av_encode(const struct mlx4_caps *caps,
					    const struct rdma_ah_attr *ah_attr, u32 pdn,
					    struct mlx4_av *av)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(ah_attr);
	u8 sl = rdma_ah_get_sl(ah_attr);

	*av = (struct mlx4_av) {
		.port_pd = cpu_to_be32(FIELD_PREP(MLX4R_AV_PORT, rdma_ah_get_port_num(ah_attr)) |
				       FIELD_PREP(MLX4R_AV_PDN, pdn)),
		.g_slid = rdma_ah_get_path_bits(ah_attr) & MLX4R_PATH_SRC_BITS,
		.dlid = cpu_to_be16(rdma_ah_get_dlid(ah_attr)),
		.stat_rate = mlx4r_encode_rate(caps, rdma_ah_get_static_rate(ah_attr)),
		.sl_tclass_flowlabel = cpu_to_be32(FIELD_PREP(MLX4R_AV_SL, sl)),
	};
	if (!(rdma_ah_get_ah_flags(ah_attr) & IB_AH_GRH))
		return;

	av->g_slid |= MLX4R_PATH_GRH;
	av->gid_index = mlx4r_sgid_index(grh);
	av->hop_limit = grh->hop_limit;
	av->sl_tclass_flowlabel |= cpu_to_be32(mlx4r_tclass_flow_label(grh));
	memcpy(av->dgid, grh->dgid.raw, sizeof(av->dgid));
}

/* Converts the result of mlx4r_av_encode() to a RoCE AV. */
void mlx4r_av_encode_eth(const struct rdma_ah_attr *ah_attr, u8 hw_gid_index, bool tagged,
			 struct mlx4_av *av);
void mlx4r_av_decode(const struct mlx4_av *av, struct rdma_ah_attr *ah_attr);
/* The attributes that the AH was created from, with the static rate that the HCA uses. */
void mlx4r_ah_decode(const struct mlx4r_ah *ah, struct rdma_ah_attr *ah_attr);

#endif

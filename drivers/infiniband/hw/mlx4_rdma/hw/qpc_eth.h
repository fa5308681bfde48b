/* SPDX-License-Identifier: GPL-2.0 */
/* What an Ethernet port adds to a QP's context. All of this is pure. */
#ifndef MLX4R_ETHERNET_H
#define MLX4R_ETHERNET_H

#include "hw/qpc.h"

/* A QP's entries in its port's tables of source MACs and VLANs. */
struct mlx4r_link {
	u8 port;		/* 0 if there are none */
	bool tagged;
	bool over_udp;
	u8 mac_index;
	u8 vlan_index;
	u8 gid_slot;
	bool holds_gid;
	u16 vlan;
	u64 mac;
};

struct mlx4r_ethernet {
	struct mlx4r_link link;
	/* The port that a datagram or raw QP sends by: in a bond, either. 0 on InfiniBand. */
	u8 card_port;
	/* The card knows a QP's own multicast by its counter, so it needs one to itself. */
	bool has_counter;
	u8 counter;
	bool keeps_fcs;
	/* NULL but for a QP that spreads its packets over work queues */
	struct mlx4_rss_context *rss;
};

static inline bool mlx4r_is_ethernet(const struct mlx4_caps *caps, u32 port)
{
	return caps->port_mask[port] == MLX4_PORT_TYPE_ETH;
}

/* Ethernet has no subnet manager, and so only the default partition. */
static inline u32 mlx4r_pkeys(const struct mlx4_caps *caps, u32 port)
{
	return mlx4r_is_ethernet(caps, port) ? 1 : caps->pkey_table_len[port];
}

static inline bool mlx4r_has_port(const struct mlx4_caps *caps, enum mlx4_port_type type)
{
	return caps->port_mask[1] == type || caps->port_mask[2] == type;
}

static inline bool mlx4r_offers_rss(const struct mlx4_caps *caps)
{
	return mlx4r_has_port(caps, MLX4_PORT_TYPE_ETH) && (caps->flags2 & MLX4_DEV_CAP_FLAG2_RSS);
}

static inline bool mlx4r_offloads_tunnels(const struct mlx4_caps *caps)
{
	return caps->tunnel_offload_mode == MLX4_TUNNEL_OFFLOAD_MODE_VXLAN;
}

/* Completes what mlx4r_context_encode() has made. Returns more optional parameters. */
u32 mlx4r_ethernet_encode(const struct mlx4r_transition *step, const struct mlx4r_ethernet *eth,
			  struct mlx4_qp_context *context);
/* Likewise for mlx4r_context_decode(). */
void mlx4r_ethernet_decode(const struct mlx4_qp_context *context, struct ib_qp_attr *attr);

/* rss_context.c. The fields of a packet that the card can hash */
u64 mlx4r_rss_fields(const struct mlx4_caps *caps);
int mlx4r_rss_encode(const struct mlx4_caps *caps, const struct mlx4r_rss_request *request,
		     u32 first_wq, u32 log_wqs, struct mlx4_rss_context *rss,
		     struct mlx4r_refusal *why);

#endif

// SPDX-License-Identifier: GPL-2.0
/* Validates an ib_flow_attr, and translates it into mlx4_core's steering rules. */
#include <linux/etherdevice.h>

#include "hw/caps.h"
#include "hw/defs.h"
#include "hw/flow_rule.h"

/* The bits above a rule's priority are its domain: verbs, ethtool or the netdev. */
#define RULE_PRIORITY		GENMASK(11, 0)
#define TUNNEL_PRIORITY		GENMASK(7, 0)
#define MAC_GROUP_BIT		BIT_ULL(40)
/* In an InfiniBand header: any QPN of the range that verbs/netif_qp.c has set */
#define ANY_NETIF_QPN		0

bool mlx4r_has_flow_steering(const struct mlx4_caps *caps)
{
	u64 needed = 0;
	int port;

	/* The range of QPNs that rules see on InfiniBand is one for the whole HCA. */
	if (mlx4r_has_sriov(caps) && mlx4r_has_port(caps, MLX4_PORT_TYPE_IB))
		return false;
	for (port = 1; port <= caps->num_ports; port++)
		needed |= mlx4r_is_eth(caps, port) ?
			  MLX4_DEV_CAP_FLAG2_FS_EN : MLX4_DEV_CAP_FLAG2_DMFS_IPOIB;

	return caps->steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED &&
	       (caps->flags2 & needed) == needed;
}

static int refuse(struct mlx4r_refusal *why, const char *field, u64 value, int err)
{
	*why = (struct mlx4r_refusal) { .field = field, .value = value };
	return err;
}

/*
 * The HCA does not match the source MAC or the EtherType. Applications fill them in, and
 * mlx4_ib ignores them, so they are not refused.
 */
static void match_eth(const struct ib_flow_spec_eth *spec, struct mlx4_spec_list *header)
{
	header->id = MLX4_NET_TRANS_RULE_ID_ETH;
	header->eth = (struct mlx4_spec_eth) {
		.vlan_id = spec->val.vlan_tag,
		.vlan_id_msk = spec->mask.vlan_tag,
	};
	memcpy(header->eth.dst_mac, spec->val.dst_mac, ETH_ALEN);
	memcpy(header->eth.dst_mac_msk, spec->mask.dst_mac, ETH_ALEN);
}

/* The HCA matches no LID or SL, so IB_FLOW_SPEC_IB matches UD traffic to the rule's own QP. */
static void match_ib(u32 qpn, struct mlx4_spec_list *header)
{
	header->id = MLX4_NET_TRANS_RULE_ID_IB;
	header->ib = (struct mlx4_spec_ib) {
		.l3_qpn = cpu_to_be32(qpn),
		.qpn_msk = cpu_to_be32(MLX4R_QPN),
	};
}

static int match_ipv4(const struct ib_flow_spec_ipv4 *spec, struct mlx4_spec_list *header,
		      struct mlx4r_refusal *why)
{
	const struct ib_flow_ipv4_filter *mask = &spec->mask;

	if (mlx4r_above(why, "mask of the IPv4 protocol", mask->proto, 0) ||
	    mlx4r_above(why, "mask of the IPv4 type of service", mask->tos, 0) ||
	    mlx4r_above(why, "mask of the IPv4 time to live", mask->ttl, 0) ||
	    mlx4r_above(why, "mask of the IPv4 flags", mask->flags, 0))
		return -EINVAL;

	header->id = MLX4_NET_TRANS_RULE_ID_IPV4;
	header->ipv4 = (struct mlx4_spec_ipv4) {
		.dst_ip = spec->val.dst_ip,
		.dst_ip_msk = mask->dst_ip,
		.src_ip = spec->val.src_ip,
		.src_ip_msk = mask->src_ip,
	};
	return 0;
}

static void match_ports(const struct ib_flow_spec_tcp_udp *spec, enum mlx4_net_trans_rule_id id,
			struct mlx4_spec_list *header)
{
	header->id = id;
	header->tcp_udp = (struct mlx4_spec_tcp_udp) {
		.dst_port = spec->val.dst_port,
		.dst_port_msk = spec->mask.dst_port,
		.src_port = spec->val.src_port,
		.src_port_msk = spec->mask.src_port,
	};
}

static int match(const union ib_flow_spec *spec, u32 qpn, struct mlx4_spec_list *header,
		 struct mlx4r_refusal *why)
{
	switch (spec->type) {
	case IB_FLOW_SPEC_ETH:
		match_eth(&spec->eth, header);
		return 0;
	case IB_FLOW_SPEC_IB:
		match_ib(qpn, header);
		return 0;
	case IB_FLOW_SPEC_IPV4:
		return match_ipv4(&spec->ipv4, header, why);
	case IB_FLOW_SPEC_TCP:
		match_ports(&spec->tcp_udp, MLX4_NET_TRANS_RULE_ID_TCP, header);
		return 0;
	case IB_FLOW_SPEC_UDP:
		match_ports(&spec->tcp_udp, MLX4_NET_TRANS_RULE_ID_UDP, header);
		return 0;
	default:
		return refuse(why, "type of a specification", spec->type, -EINVAL);
	}
}

static void add_mode(struct mlx4r_flow_rule *rule, enum mlx4_net_trans_promisc_mode mode)
{
	rule->modes[rule->nr_modes++] = mode;
}

/* The HCA stops at the first match, so DONT_TRAP can only sniff all multicast or all unicast. */
static int choose_sniffers(const struct mlx4_caps *caps, const struct ib_flow_attr *attr,
			   struct mlx4r_flow_rule *rule, struct mlx4r_refusal *why)
{
	const union ib_flow_spec *spec = attr->flows;
	u64 mask = 0, mac = 0;

	if (attr->type != IB_FLOW_ATTR_NORMAL ||
	    !(caps->flags2 & MLX4_DEV_CAP_FLAG2_DMFS_UC_MC_SNIFFER) ||
	    caps->dmfs_high_steer_mode == MLX4_STEERING_DMFS_A0_STATIC)
		return refuse(why, "flags", attr->flags, -EOPNOTSUPP);
	if (mlx4r_above(why, "priority of a rule that does not trap", attr->priority, 0) ||
	    mlx4r_above(why, "num_of_specs of a rule that does not trap", attr->num_of_specs, 1))
		return -EOPNOTSUPP;

	if (attr->num_of_specs) {
		if (spec->type != IB_FLOW_SPEC_ETH)
			return refuse(why, "specification that does not trap", spec->type, -EINVAL);
		mask = ether_addr_to_u64(spec->eth.mask.dst_mac);
		mac = ether_addr_to_u64(spec->eth.val.dst_mac);
	}
	if (mask & ~MAC_GROUP_BIT)
		return refuse(why, "MAC mask of a rule that does not trap", mask, -EINVAL);

	if (!mask || (mac & MAC_GROUP_BIT))
		add_mode(rule, MLX4_FS_MC_SNIFFER);
	if (!(mac & mask))
		add_mode(rule, MLX4_FS_UC_SNIFFER);
	return 0;
}

static int choose_modes(const struct mlx4_caps *caps, const struct ib_flow_attr *attr,
			struct mlx4r_flow_rule *rule, struct mlx4r_refusal *why)
{
	if (attr->flags == IB_FLOW_ATTR_FLAGS_DONT_TRAP)
		return choose_sniffers(caps, attr, rule, why);
	if (attr->flags)
		return refuse(why, "flags", attr->flags, -EOPNOTSUPP);

	switch (attr->type) {
	case IB_FLOW_ATTR_NORMAL:
		add_mode(rule, MLX4_FS_REGULAR);
		return 0;
	case IB_FLOW_ATTR_ALL_DEFAULT:
		add_mode(rule, MLX4_FS_ALL_DEFAULT);
		return 0;
	case IB_FLOW_ATTR_MC_DEFAULT:
		add_mode(rule, MLX4_FS_MC_DEFAULT);
		return 0;
	case IB_FLOW_ATTR_SNIFFER:
		add_mode(rule, MLX4_FS_MIRROR_RX_PORT);
		add_mode(rule, MLX4_FS_MIRROR_SX_PORT);
		return 0;
	default:
		return refuse(why, "type", attr->type, -EINVAL);
	}
}

/* With VXLAN offload, a rule that names only the outer DMAC does not match VXLAN frames. */
static bool needs_tunnel_entry(const struct mlx4_caps *caps, const struct ib_flow_attr *attr,
			       const struct mlx4r_flow_rule *rule)
{
	return mlx4r_has_vxlan_offload(caps) &&
	       caps->dmfs_high_steer_mode != MLX4_STEERING_DMFS_A0_STATIC &&
	       attr->type == IB_FLOW_ATTR_NORMAL && rule->nr_modes == 1 && rule->nr_headers == 1 &&
	       rule->headers[0].id == MLX4_NET_TRANS_RULE_ID_ETH;
}

/* The flow specs are packed, and each has its own size. */
static const union ib_flow_spec *next_spec(const union ib_flow_spec *spec)
{
	return (const void *)spec + spec->size;
}

/* The HCA needs a link-layer header, and user space cannot give one for InfiniBand. */
static bool needs_ib_header(const struct mlx4_caps *caps, const struct ib_flow_attr *attr)
{
	const union ib_flow_spec *spec = attr->flows;
	u32 i;

	for (i = 0; i < attr->num_of_specs; i++, spec = next_spec(spec))
		if (spec->type == IB_FLOW_SPEC_ETH)
			return false;
	return !mlx4r_is_eth(caps, attr->port);
}

int mlx4r_flow_rule_encode(const struct mlx4_caps *caps, const struct ib_flow_attr *attr, u32 qpn,
			   struct mlx4r_flow_rule *rule, struct mlx4r_refusal *why)
{
	const union ib_flow_spec *spec = attr->flows;
	int err;
	u32 i;

	memset(rule, 0, offsetof(struct mlx4r_flow_rule, headers));
	err = choose_modes(caps, attr, rule, why);
	if (err)
		return err;
	if (mlx4r_above(why, "priority", attr->priority, RULE_PRIORITY) ||
	    mlx4r_above(why, "num_of_specs", attr->num_of_specs, IB_FLOW_SPEC_SUPPORT_LAYERS))
		return -EINVAL;

	if (needs_ib_header(caps, attr))
		match_ib(ANY_NETIF_QPN, &rule->headers[rule->nr_headers++]);
	for (i = 0; i < attr->num_of_specs; i++, spec = next_spec(spec)) {
		err = match(spec, qpn, &rule->headers[rule->nr_headers++], why);
		if (err)
			return err;
	}

	rule->priority = MLX4_DOMAIN_UVERBS | attr->priority;
	rule->tunnelled = needs_tunnel_entry(caps, attr, rule);
	rule->tunnel_priority = MLX4_DOMAIN_UVERBS | (attr->priority & TUNNEL_PRIORITY);
	return 0;
}

/* The first header adds nothing to the second, but mlx4_ib sends both. */
u32 mlx4r_netif_rule_encode(const struct mlx4_caps *caps, u32 port, u32 qpn,
			    struct mlx4_spec_list headers[MLX4R_NETIF_HEADERS])
{
	u32 count = 0;

	if (!mlx4r_is_eth(caps, port))
		match_ib(ANY_NETIF_QPN, &headers[count++]);
	match_ib(qpn, &headers[count++]);
	return count;
}

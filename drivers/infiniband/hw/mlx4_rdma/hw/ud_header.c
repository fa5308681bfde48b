// SPDX-License-Identifier: GPL-2.0
/* Builds the packet header of a send on QP0 or QP1. All of this is pure. */
#include <linux/if_vlan.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_mad.h>

#include "hw/ah.h"
#include "compat/compat.h"
#include "hw/av.h"
#include "hw/wqe.h"

#define MANAGEMENT_LANE	15
#define LANE_BITS	4
#define QP1_UDP_PORT	0xc000

/* The table has SL 0 in its top bits. */
static u8 lane_of(u64 lanes, u8 sl)
{
	return rol64(lanes, (sl + 1) * LANE_BITS) & GENMASK(LANE_BITS - 1, 0);
}

static u32 payload_bytes(const struct ib_send_wr *wr)
{
	u32 bytes = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++)
		bytes += wr->sg_list[i].length;
	return bytes;
}

static void fill_global_route(const struct rdma_ah_attr *address, const struct ib_ah *ah,
			      struct ib_unpacked_grh *grh)
{
	const struct ib_global_route *route = rdma_ah_read_grh(address);

	grh->source_gid = ah->sgid_attr->gid;
	grh->destination_gid = route->dgid;
	grh->flow_label = cpu_to_be32(route->flow_label);
	grh->traffic_class = route->traffic_class;
	grh->hop_limit = route->hop_limit;
}

static void fill_transport(const struct mlx4r_mad_source *source, const struct ib_ud_wr *wr,
			   struct ib_ud_header *fields)
{
	bool own_qkey = wr->remote_qkey & IB_QP_SET_QKEY;

	fields->bth.pkey = cpu_to_be16(source->pkey);
	fields->bth.psn = cpu_to_be32(source->psn & QPC_PSN);
	fields->bth.destination_qpn = cpu_to_be32(wr->remote_qpn);
	fields->bth.solicited_event = !!(wr->wr.send_flags & IB_SEND_SOLICITED);
	fields->deth.source_qpn = cpu_to_be32(source->qp);
	fields->deth.qkey = cpu_to_be32(own_qkey ? source->qkey : wr->remote_qkey);
	fields->immediate_data = wr->wr.ex.imm_data;
}

static int fill_infiniband(const struct mlx4r_mad_source *source,
			   const struct rdma_ah_attr *address, struct ib_unpacked_lrh *lrh,
			   struct mlx4r_mad_header *header)
{
	u16 dlid = rdma_ah_get_dlid(address);
	u8 sl = rdma_ah_get_sl(address);

	header->destination = FIELD_PREP(WQE_MAD_DLID, dlid);
	header->control_flags = FIELD_PREP(WQE_MAD_SL, sl) | (source->qp ? 0 : MLX4_WQE_MLX_VL15);
	lrh->service_level = sl;
	lrh->destination_lid = cpu_to_be16(dlid);
	/* The card adds the port's LID, unless it is told to leave the field alone. */
	lrh->source_lid = cpu_to_be16(rdma_ah_get_path_bits(address));
	if (lrh->destination_lid == IB_LID_PERMISSIVE) {
		lrh->source_lid = IB_LID_PERMISSIVE;
		header->control_flags |= MLX4_WQE_MLX_SLR;
	}

	lrh->virtual_lane = source->qp ? lane_of(source->lanes, sl) : MANAGEMENT_LANE;
	/* The subnet manager closes an SL by giving it the management lane. */
	return source->qp && lrh->virtual_lane == MANAGEMENT_LANE ? -EINVAL : 0;
}

static void fill_ipv4(struct ib_ud_header *fields)
{
	const struct ib_unpacked_grh *grh = &fields->grh;

	fields->ip4.saddr = ((const struct in6_addr *)&grh->source_gid)->s6_addr32[3];
	fields->ip4.daddr = ((const struct in6_addr *)&grh->destination_gid)->s6_addr32[3];
	fields->ip4.ttl = grh->hop_limit;
	fields->ip4.tos = grh->traffic_class;
	fields->ip4.frag_off = cpu_to_be16(IP_DF);
	fields->ip4.check = ib_ud_ip4_csum(fields);
}

static void fill_ethernet(const struct mlx4r_ah *ah, u8 priority, struct ib_ud_header *fields,
			  struct mlx4r_mad_header *header)
{
	__be16 *type = fields->vlan_present ? &fields->vlan.type : &fields->eth.type;

	/* The core has each address in two members. */
	memcpy(fields->eth.dmac_h, ah->dmac, sizeof(fields->eth.dmac_h));
	memcpy(fields->eth.dmac_l, ah->dmac + sizeof(fields->eth.dmac_h),
	       sizeof(fields->eth.dmac_l));
	memcpy(fields->eth.smac_h, ah->smac, sizeof(fields->eth.smac_h));
	memcpy(fields->eth.smac_l, ah->smac + sizeof(fields->eth.smac_h),
	       sizeof(fields->eth.smac_l));
	fields->vlan.tag = cpu_to_be16(ah->tag);
	*type = cpu_to_be16(!ah->over_udp ? ETH_P_IBOE :
			    fields->ipv4_present ? ETH_P_IP : ETH_P_IPV6);
	fields->udp.sport = cpu_to_be16(QP1_UDP_PORT);
	fields->udp.dport = cpu_to_be16(ROCE_V2_UDP_DPORT);
	if (fields->ipv4_present)
		fill_ipv4(fields);

	header->priority = FIELD_PREP(VLAN_PRIO_MASK, priority);
	header->control_flags = FIELD_PREP(WQE_MAD_DMAC_HIGH, get_unaligned_be16(ah->dmac));
	header->destination = get_unaligned_be32(ah->dmac + sizeof(u16));
	if (!memcmp(ah->smac, ah->dmac, ETH_ALEN))
		header->control_flags |= MLX4_WQE_CTRL_FORCE_LOOPBACK;
}

static int ip_version_of(const struct mlx4r_ah *ah)
{
	if (!ah->over_udp)
		return 0;
	return ipv6_addr_v4mapped((const struct in6_addr *)&ah->ibah.sgid_attr->gid) ? 4 : 6;
}

int mlx4r_mad_header(const struct mlx4r_mad_source *source, const struct ib_ud_wr *wr,
		     struct mlx4r_mad_header *header)
{
	bool immediate = wr->wr.opcode == IB_WR_SEND_WITH_IMM;
	bool ethernet = wr->ah->type == RDMA_AH_ATTR_TYPE_ROCE;
	const struct mlx4r_ah *ah = to_mlx4r_ah(wr->ah);
	struct rdma_ah_attr address;
	struct ib_ud_header fields;
	bool global;
	int err;

	mlx4r_ah_decode(ah, &address);
	global = rdma_ah_get_ah_flags(&address) & IB_AH_GRH;

	/* The core does not count an immediate into the packet's length. */
	err = ib_ud_header_init(payload_bytes(&wr->wr) + (immediate ? sizeof(u32) : 0), !ethernet,
				ethernet, ethernet && ah->tag != NO_VLAN, global,
				ip_version_of(ah), ah->over_udp, immediate, &fields);
	if (err)
		return err;

	header->priority = 0;
	if (global)
		fill_global_route(&address, wr->ah, &fields.grh);
	if (ethernet)
		fill_ethernet(ah, mlx4r_priority(&address), &fields, header);
	else
		err = fill_infiniband(source, &address, &fields.lrh, header);

	fill_transport(source, wr, &fields);
	header->length = ib_ud_header_pack(&fields, header->bytes);
	return err;
}

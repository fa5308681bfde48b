// SPDX-License-Identifier: GPL-2.0
/* What is different about RDMA on an Ethernet port. */
#include <limits.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <stdio.h>

#include "lib/fixture.h"

#define GRH_VERSION		6
#define GRH_VERSION_SHIFT	28
#define GRH_CLASS_SHIFT		20
#define GRH_NEXT_IS_BTH		0x1b
/* BTH, DETH and the invariant CRC. */
#define UD_OVERHEAD		(12 + 8 + 4)
/* The most that IP, UDP and transport headers take of a frame's payload. */
#define ROCE_OVERHEAD		96
#define LINK_LOCAL_PREFIX	0xfe80000000000000

#define PAYLOAD			101
#define TRAFFIC_CLASS		0xa4
#define FLOW_LABEL		0x9bcde
#define HOP_LIMIT		9
#define PRIORITY		5

static void read_netdev(const char *attribute, char *line, size_t size)
{
	char name[IF_NAMESIZE], directory[PATH_MAX];
	struct ibv_gid_entry entry;

	CHECK_EQ(ibv_query_gid_ex(dev.context, dev.port, 0, &entry, 0), 0);
	CHECK(if_indextoname(entry.ndev_ifindex, name));
	snprintf(directory, sizeof(directory), "/sys/class/net/%s", name);
	read_line(directory, attribute, line, size);
}

ETH_TEST(roce_default_gid_is_made_of_the_netdevs_mac)
{
	char got[32], want[32];
	struct ibv_gid_entry entry;
	const uint8_t *id = entry.gid.raw + sizeof(entry.gid.global.subnet_prefix);
	const uint8_t local_bit = 2;

	CHECK_EQ(ibv_query_gid_ex(dev.context, dev.port, 0, &entry, 0), 0);
	CHECK_EQ(entry.gid_type, IBV_GID_TYPE_ROCE_V1);
	CHECK_EQ(be64toh(entry.gid.global.subnet_prefix), LINK_LOCAL_PREFIX);
	snprintf(got, sizeof(got), "%02x:%02x:%02x:%02x:%02x:%02x", id[0] ^ local_bit, id[1],
		 id[2], id[5], id[6], id[7]);
	read_netdev("address", want, sizeof(want));
	if (strcmp(got, want))
		fail("the GID has %s, the netdev %s", got, want);
	read_netdev("dev_port", got, sizeof(got));
	CHECK_EQ(atoi(got) + 1, dev.port);
}

ETH_TEST(roce_port_has_ip_gids_and_the_largest_mtu_that_fits_a_frame)
{
	const struct ibv_port_attr *port = port_attr(dev.port);
	size_t mtu = mtu_bytes(port->active_mtu), room;
	char line[32];

	CHECK(port->port_cap_flags & IBV_PORT_IP_BASED_GIDS);
	CHECK(port->port_cap_flags & IBV_PORT_CM_SUP);
	read_netdev("mtu", line, sizeof(line));
	room = atoi(line) - ROCE_OVERHEAD;
	CHECK(mtu <= room);
	CHECK(port->active_mtu == port->max_mtu || 2 * mtu > room);
}

ETH_TEST(roce_path_needs_a_grh_and_a_gid_that_is_there)
{
	struct end *a = pair_new(SHAPE());
	struct ibv_ah_attr *path = &a->attr.ah_attr;

	move_to(a, IBV_QPS_INIT);
	path->is_global = 0;
	CHECK_EQ(try_move(a, IBV_QPS_RTR, 0), EINVAL);
	path->is_global = 1;
	path->grh.sgid_index = port_attr(dev.port)->gid_tbl_len - 1;
	CHECK(try_move(a, IBV_QPS_RTR, 0));
	path->grh.sgid_index++;
	CHECK(try_move(a, IBV_QPS_RTR, 0));
	CHECK_EQ(query(a).qp_state, IBV_QPS_INIT);
	path->grh.sgid_index = dev.gid_index;
	reconnect(a);
	send_message(a, 100);
}

ETH_TEST(roce_path_has_no_alternate)
{
	struct end *a = pair_connected(SHAPE());

	a->attr.alt_ah_attr = a->attr.ah_attr;
	a->attr.alt_port_num = dev.port;
	CHECK_EQ(try_move(a, IBV_QPS_RTS, IBV_QP_ALT_PATH), EINVAL);
	send_message(a, 100);
}

/* Each path takes a place in the port's tables of MACs and VLANs, which hold 128. */
ETH_TEST(roce_path_can_be_set_again_and_again)
{
	struct end *a = pair_connected(SHAPE());

	drain(a);
	for (int i = 0; i < 130; i++)
		move_with(a, IBV_QPS_SQD, IBV_QP_AV);
	move_to(a, IBV_QPS_RTS);
	send_message(a, 3 * KIB);
}

static void check_ipv4_header(const struct ibv_grh *grh, const union ibv_gid *gid)
{
	const uint8_t *address = gid->raw + sizeof(*gid) - sizeof(struct in_addr);
	struct iphdr ip;

	memcpy(&ip, (const uint8_t *)(grh + 1) - sizeof(ip), sizeof(ip));
	CHECK_EQ(ip.version, IPVERSION);
	CHECK_EQ(ip.protocol, IPPROTO_UDP);
	CHECK_EQ(be16toh(ip.tot_len),
		 sizeof(ip) + sizeof(struct udphdr) + UD_OVERHEAD + roundup(PAYLOAD, 4));
	CHECK_EQ(ip.tos, TRAFFIC_CLASS);
	CHECK_EQ(ip.ttl, HOP_LIMIT);
	CHECK(!memcmp(&ip.saddr, address, sizeof(ip.saddr)));
	CHECK(!memcmp(&ip.daddr, address, sizeof(ip.daddr)));
}

static void check_grh(const struct ibv_grh *grh, const union ibv_gid *gid, bool in_udp)
{
	CHECK_EQ(be32toh(grh->version_tclass_flow),
		 GRH_VERSION << GRH_VERSION_SHIFT | TRAFFIC_CLASS << GRH_CLASS_SHIFT | FLOW_LABEL);
	CHECK_EQ(grh->next_hdr, in_udp ? IPPROTO_UDP : GRH_NEXT_IS_BTH);
	CHECK_EQ(be16toh(grh->paylen),
		 in_udp * sizeof(struct udphdr) + UD_OVERHEAD + roundup(PAYLOAD, 4));
	CHECK_EQ(grh->hop_limit, HOP_LIMIT);
	CHECK(!memcmp(&grh->sgid, gid, sizeof(*gid)));
	CHECK(!memcmp(&grh->dgid, gid, sizeof(*gid)));
}

ETH_TEST(roce_datagram_brings_the_header_of_its_version_which_serves_for_a_reply)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD)), *b = a->peer;
	struct ibv_gid_entry entry = port_gid_entry(dev.port);
	struct ibv_grh grh;
	struct ibv_wc wc;

	a->attr.ah_attr.grh.traffic_class = TRAFFIC_CLASS;
	a->attr.ah_attr.grh.flow_label = FLOW_LABEL;
	a->attr.ah_attr.grh.hop_limit = HOP_LIMIT;
	wc = send_message(a, PAYLOAD);
	CHECK(wc.wc_flags & IBV_WC_GRH);
	CHECK_EQ(wc.src_qp, a->qp->qp_num);
	memcpy(&grh, b->buffer->data + MESSAGE_OFFSET - GRH_BYTES, GRH_BYTES);
	if (over_ipv4())
		check_ipv4_header(&grh, &entry.gid);
	else
		check_grh(&grh, &entry.gid, entry.gid_type == IBV_GID_TYPE_ROCE_V2);

	b->ah = keep(AH, ibv_create_ah_from_wc(dev.pd, &wc, &grh, dev.port));
	send_message(b, 50);
}

ETH_TEST(roce_datagram_has_its_service_level_as_priority_only_in_a_vlan_tag)
{
	struct end *a = pair_connected(SHAPE(.type = IBV_QPT_UD));
	struct ibv_gid_entry entry = port_gid_entry(dev.port);

	a->attr.ah_attr.sl = PRIORITY;
	CHECK_EQ(send_message(a, PAYLOAD).sl, vlan_of(&entry) == NO_VLAN ? 0 : PRIORITY);
}

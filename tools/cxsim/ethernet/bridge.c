// SPDX-License-Identifier: GPL-2.0
#include "ethernet/bridge.h"

#include "fabric/mad.h"
#include "packet/capture.h"

/* 01:80:c2:00:00:0x, for protocols that end at the next bridge */
#define MAC_LINK_LOCAL		0x0180c2000000ULL
#define MAC_LINK_LOCAL_COUNT	16
#define UDP_PORT_ROCE		4791
#define UDP_HEADER_BYTES	8

struct bridge {
	GPtrArray *ports;
	/* The forwarding database: the port on which each MAC was last seen */
	GHashTable *fdb;
};

static void learn(struct bridge_port *port, u64 mac)
{
	GHashTable *fdb = port->bridge->fdb;

	if (mac_is_group(mac) || g_hash_table_lookup(fdb, &mac) == port)
		return;
	if (g_hash_table_size(fdb) >= BRIDGE_FDB_ENTRIES)
		g_hash_table_remove_all(fdb);
	g_hash_table_insert(fdb, g_memdup2(&mac, sizeof(mac)), port);
}

static void forward(struct bridge_port *entry, const struct packet *frame)
{
	struct bridge *bridge = entry->bridge;
	u64 destination = frame_destination(frame);
	struct bridge_port *known;

	learn(entry, frame_source(frame));
	if (destination - MAC_LINK_LOCAL < MAC_LINK_LOCAL_COUNT)
		return;

	known = g_hash_table_lookup(bridge->fdb, &destination);
	for (unsigned int i = 0; i < bridge->ports->len; i++) {
		struct bridge_port *exit = bridge->ports->pdata[i];

		if (exit != entry && exit->up && (!known || exit == known))
			exit->deliver(exit, frame);
	}
}

static void arrive(struct wire_end *end, struct packet *frame)
{
	forward(container_of(end, struct bridge_port, entry), frame);
	packet_free(frame);
}

struct bridge *bridge_create(void)
{
	struct bridge *bridge = g_new(struct bridge, 1);

	bridge->ports = g_ptr_array_new();
	bridge->fdb = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	return bridge;
}

void bridge_destroy(struct bridge *bridge)
{
	g_assert(!bridge->ports->len);
	g_ptr_array_free(bridge->ports, true);
	g_hash_table_destroy(bridge->fdb);
	g_free(bridge);
}

void bridge_attach(struct bridge *bridge, struct bridge_port *port)
{
	port->bridge = bridge;
	port->entry.arrive = arrive;
	port->up = false;
	g_ptr_array_add(bridge->ports, port);
}

void bridge_detach(struct bridge_port *port)
{
	if (!port->bridge)
		return;

	bridge_set_link(port, false);
	g_ptr_array_remove(port->bridge->ports, port);
	port->bridge = NULL;
}

static gboolean is_behind(void *mac, void *its_port, void *port)
{
	return its_port == port;
}

void bridge_set_link(struct bridge_port *port, bool up)
{
	port->up = up && port->bridge;
	if (up || !port->bridge)
		return;

	wire_purge(&port->entry);
	g_hash_table_foreach_remove(port->bridge->fdb, is_behind, port);
}

static bool is_for_qp1(const u8 *headers, size_t length, size_t bth)
{
	return length >= bth + BTH_BYTES &&
	       field_get(headers + bth, BTH_DEST_QP) == QPN_GENERAL_SERVICES;
}

/* Wire faults spare ARP, ICMPv6, IGMP and QP1, as they spare QP0 and QP1 on InfiniBand. */
static bool is_spared(const struct packet *frame)
{
	struct ip_packet inside = frame_ip(frame);
	struct ip_layers layers;

	if (inside.ethertype == ETHERTYPE_ROCE)
		return is_for_qp1(inside.bytes, inside.length, GRH_BYTES);
	if (!ip_dissect(inside, &layers))
		return inside.ethertype == ETHERTYPE_ARP;
	if (layers.protocol == IPPROTO_UDP)
		return load_be16(layers.l4 + sizeof(u16)) == UDP_PORT_ROCE &&
		       is_for_qp1(layers.l4, layers.l4_bytes, UDP_HEADER_BYTES);
	if (!layers.ipv6)
		return layers.next_header == IPPROTO_IGMP;
	return layers.next_header == IPPROTO_ICMPV6 || layers.next_header == IPPROTO_HOPOPTS;
}

void bridge_wire_send(struct wire_end *to, struct packet *frame)
{
	capture_frame(frame);
	wire_send(to, frame, is_spared(frame));
}

void bridge_send(struct bridge_port *port, struct packet *frame)
{
	bridge_wire_send(&port->entry, frame);
}

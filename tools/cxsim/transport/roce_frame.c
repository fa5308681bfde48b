// SPDX-License-Identifier: GPL-2.0
/* RoCE frames: v1, with a GRH, and v2, in UDP over IPv4 or IPv6. */
#include <netinet/in.h>
#include <zlib.h>

#include "transport/roce_frame.h"

#define IPV4_BYTES		20
#define IPV4_ADDRESS_BYTES	4
#define UDP_BYTES		8
#define IPV4_PLAIN_HEADER	0x45
#define IPV4_FRAGMENTED		0x3fff

enum {
	IPV4_VERSION_AND_SIZE	= FIELD(0, 31, 24),
	IPV4_TRAFFIC_CLASS	= FIELD(0, 23, 16),
	IPV4_LENGTH		= FIELD(0, 15, 0),
	IPV4_DONT_FRAGMENT	= FLAG(4, 14),
	IPV4_FRAGMENT		= FIELD(4, 15, 0),
	IPV4_HOP_LIMIT		= FIELD(8, 31, 24),
	IPV4_PROTOCOL		= FIELD(8, 23, 16),
	IPV4_CHECKSUM		= FIELD(8, 15, 0),
	IPV4_SOURCE		= 12,
	IPV4_DESTINATION	= 16,

	UDP_SOURCE		= FIELD(0, 31, 16),
	UDP_DESTINATION		= FIELD(0, 15, 0),
	UDP_LENGTH		= FIELD(4, 31, 16),
	UDP_CHECKSUM		= FIELD(4, 15, 0),
};

static const u8 ipv4_prefix[GID_BYTES - IPV4_ADDRESS_BYTES] = { [10] = 0xff, [11] = 0xff };

/* Where a frame's headers are. @end is past the ICRC, and short of any Ethernet padding. */
struct layout {
	bool ipv4;
	bool roce_v2;
	size_t network;
	size_t bth;
	size_t end;
};

bool gid_is_ipv4(const u8 *gid)
{
	return !memcmp(gid, ipv4_prefix, sizeof(ipv4_prefix));
}

/* An IPv6 header is laid out as a GRH. */
static bool lay_out(const struct packet *frame, struct layout *layout)
{
	const u8 *network = frame->bytes + frame_header_bytes(frame);
	u16 type = frame_type(frame);

	layout->ipv4 = type == ETHERTYPE_IP;
	layout->roce_v2 = type != ETHERTYPE_ROCE;
	layout->network = frame_header_bytes(frame);
	layout->bth = layout->network + (layout->ipv4 ? IPV4_BYTES : GRH_BYTES) +
		      (layout->roce_v2 ? UDP_BYTES : 0);
	if (frame->length < layout->bth + BTH_BYTES)
		return false;

	if (layout->ipv4) {
		layout->end = layout->network + field_get(network, IPV4_LENGTH);
		return field_get(network, IPV4_VERSION_AND_SIZE) == IPV4_PLAIN_HEADER &&
		       field_get(network, IPV4_PROTOCOL) == IPPROTO_UDP &&
		       !(field_get(network, IPV4_FRAGMENT) & IPV4_FRAGMENTED);
	}
	layout->end = layout->network + GRH_BYTES + field_get(network, GRH_PAYLOAD_LENGTH);
	if (type == ETHERTYPE_IPV6)
		return field_get(network, GRH_NEXT_HEADER) == IPPROTO_UDP;
	return type == ETHERTYPE_ROCE;
}

/* The ICRC treats the variant fields, and a dummy LRH, as all ones. */
static u32 invariant_crc(const struct packet *frame, const struct layout *layout)
{
	u8 masked[LRH_BYTES + GRH_BYTES + UDP_BYTES + BTH_BYTES];
	size_t headers = layout->bth + BTH_BYTES - layout->network;
	u8 *network = masked + LRH_BYTES;
	u8 *bth = network + headers - BTH_BYTES;

	memset(masked, 0xff, LRH_BYTES);
	memcpy(network, frame->bytes + layout->network, headers);
	if (layout->ipv4) {
		field_set(network, IPV4_TRAFFIC_CLASS, UINT32_MAX);
		field_set(network, IPV4_HOP_LIMIT, UINT32_MAX);
		field_set(network, IPV4_CHECKSUM, UINT32_MAX);
	} else {
		field_set(network, GRH_TRAFFIC_CLASS, UINT32_MAX);
		field_set(network, GRH_FLOW_LABEL, UINT32_MAX);
		field_set(network, GRH_HOP_LIMIT, UINT32_MAX);
	}
	if (layout->roce_v2)
		field_set(bth - UDP_BYTES, UDP_CHECKSUM, UINT32_MAX);
	field_set(bth, BTH_CONGESTION, UINT32_MAX);

	return crc32(crc32(0, masked, LRH_BYTES + headers), frame->bytes + layout->bth + BTH_BYTES,
		     layout->end - ICRC_BYTES - layout->bth - BTH_BYTES);
}

bool roce_seal(struct packet *frame)
{
	struct layout layout;
	u32 crc;

	if (frame->length < FRAME_HEADER_BYTES || !lay_out(frame, &layout) ||
	    layout.end != frame->length + ICRC_BYTES)
		return false;

	crc = invariant_crc(frame, &layout);
	store_le(packet_put(frame, ICRC_BYTES), ICRC_BYTES, crc);
	return true;
}

static void write_ipv4(u8 *header, const struct route *route, size_t payload)
{
	u32 sum = 0;

	field_set(header, IPV4_VERSION_AND_SIZE, IPV4_PLAIN_HEADER);
	field_set(header, IPV4_TRAFFIC_CLASS, route->traffic_class);
	field_set(header, IPV4_LENGTH, IPV4_BYTES + payload);
	field_set(header, IPV4_DONT_FRAGMENT, true);
	field_set(header, IPV4_HOP_LIMIT, route->hop_limit);
	field_set(header, IPV4_PROTOCOL, IPPROTO_UDP);
	memcpy(header + IPV4_SOURCE, route->sgid + sizeof(ipv4_prefix), IPV4_ADDRESS_BYTES);
	memcpy(header + IPV4_DESTINATION, route->dgid + sizeof(ipv4_prefix), IPV4_ADDRESS_BYTES);

	for (size_t at = 0; at < IPV4_BYTES; at += sizeof(u16))
		sum += load_be16(header + at);
	field_set(header, IPV4_CHECKSUM, UINT16_MAX - (sum % UINT16_MAX ?: UINT16_MAX));
}

static void append_ethernet(struct packet *frame, const struct route *route, u16 type)
{
	store_be48(packet_put(frame, MAC_BYTES), route->dmac);
	store_be48(packet_put(frame, MAC_BYTES), route->smac);
	if (route->tagged) {
		store_be16(packet_put(frame, sizeof(u16)), ETHERTYPE_VLAN);
		store_be16(packet_put(frame, sizeof(u16)), route->tag);
	}
	store_be16(packet_put(frame, sizeof(u16)), type);
}

struct packet *roce_build(const struct message *message)
{
	const struct route *route = &message->route;
	bool ipv4 = route->roce_v2 && gid_is_ipv4(route->sgid);
	size_t pad = -message->length % sizeof(u32);
	struct packet *frame = packet_new();
	u8 *network, *inner, *bth;
	size_t payload;

	append_ethernet(frame, route,
			!route->roce_v2 ? ETHERTYPE_ROCE : ipv4 ? ETHERTYPE_IP : ETHERTYPE_IPV6);
	network = packet_put(frame, ipv4 ? IPV4_BYTES : GRH_BYTES);
	inner = packet_put(frame, route->roce_v2 ? UDP_BYTES : 0);
	bth = message_append(frame, message);
	field_set(bth, BTH_PAD, pad);
	packet_put(frame, pad);

	payload = frame->bytes + frame->length + ICRC_BYTES - inner;
	if (ipv4) {
		write_ipv4(network, route, payload);
	} else {
		route_write_grh(route, network);
		field_set(network, GRH_PAYLOAD_LENGTH, payload);
		if (route->roce_v2)
			field_set(network, GRH_NEXT_HEADER, IPPROTO_UDP);
	}
	if (route->roce_v2) {
		field_set(inner, UDP_SOURCE, route->udp_source);
		field_set(inner, UDP_DESTINATION, route->udp_destination);
		field_set(inner, UDP_LENGTH, payload);
	}
	roce_seal(frame);
	return frame;
}

static void read_gid(const u8 *address, u8 *gid)
{
	memcpy(gid, ipv4_prefix, sizeof(ipv4_prefix));
	memcpy(gid + sizeof(ipv4_prefix), address, IPV4_ADDRESS_BYTES);
}

static void parse_route(const struct packet *frame, const struct layout *layout,
			struct roce_frame *parsed)
{
	const u8 *network = frame->bytes + layout->network;
	struct route *route = &parsed->message.route;

	*route = (struct route) {
		.has_grh = true,
		.roce_v2 = layout->roce_v2,
		.smac = frame_source(frame),
		.dmac = frame_destination(frame),
		.tagged = frame_is_tagged(frame),
		.tag = frame_tag(frame),
	};
	if (layout->ipv4) {
		memset(parsed->grh, 0, GRH_BYTES - IPV4_BYTES);
		memcpy(parsed->grh + GRH_BYTES - IPV4_BYTES, network, IPV4_BYTES);
		read_gid(network + IPV4_SOURCE, route->sgid);
		read_gid(network + IPV4_DESTINATION, route->dgid);
	} else {
		memcpy(parsed->grh, network, GRH_BYTES);
		memcpy(route->sgid, network + GRH_SGID_OFFSET, GID_BYTES);
		memcpy(route->dgid, network + GRH_DGID_OFFSET, GID_BYTES);
	}
	parsed->message.grh = parsed->grh;
}

enum roce_verdict roce_parse(const struct packet *frame, u16 udp_port, struct roce_frame *parsed)
{
	struct layout layout;
	const u8 *bth;
	size_t trailer;

	if (frame->length < FRAME_HEADER_BYTES || !lay_out(frame, &layout))
		return ROCE_OTHER_PROTOCOL;
	bth = frame->bytes + layout.bth;
	if (layout.roce_v2 &&
	    (!udp_port || field_get(bth - UDP_BYTES, UDP_DESTINATION) != udp_port))
		return ROCE_OTHER_PROTOCOL;

	trailer = field_get(bth, BTH_PAD) + ICRC_BYTES;
	if (layout.end > frame->length || layout.end < layout.bth + BTH_BYTES + trailer ||
	    load_le(frame->bytes + layout.end - ICRC_BYTES, ICRC_BYTES) !=
	    invariant_crc(frame, &layout))
		return ROCE_DAMAGED;
	if (!message_parse_transport(bth, layout.end - layout.bth - BTH_BYTES - trailer,
				     &parsed->message))
		return ROCE_DAMAGED;

	parse_route(frame, &layout, parsed);
	return ROCE_GOOD;
}

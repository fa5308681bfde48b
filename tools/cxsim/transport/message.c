// SPDX-License-Identifier: GPL-2.0
/* Turns messages into packets and back. One table describes both directions. */
#include "transport/message.h"

#define OPERATION_BITS	5
#define OPERATIONS	BIT(OPERATION_BITS)

static const unsigned int operations[OPERATIONS] = {
	[0x00] = IS_SEND | IS_FIRST,
	[0x01] = IS_SEND,
	[0x02] = IS_SEND | IS_LAST,
	[0x03] = IS_SEND | IS_LAST | HAS_IMMEDIATE,
	[0x04] = IS_SEND | IS_ONLY,
	[0x05] = IS_SEND | IS_ONLY | HAS_IMMEDIATE,
	[0x06] = IS_WRITE | IS_FIRST,
	[0x07] = IS_WRITE,
	[0x08] = IS_WRITE | IS_LAST,
	[0x09] = IS_WRITE | IS_LAST | HAS_IMMEDIATE,
	[0x0a] = IS_WRITE | IS_ONLY,
	[0x0b] = IS_WRITE | IS_ONLY | HAS_IMMEDIATE,
	[0x0c] = IS_READ | IS_ONLY,
	[0x0d] = IS_READ_DATA | IS_FIRST,
	[0x0e] = IS_READ_DATA,
	[0x0f] = IS_READ_DATA | IS_LAST,
	[0x10] = IS_READ_DATA | IS_ONLY,
	[0x11] = IS_ACK | IS_ONLY,
	[0x12] = IS_ATOMIC_ACK | IS_ONLY,
	[0x13] = IS_COMPARE_SWAP | IS_ONLY,
	[0x14] = IS_FETCH_ADD | IS_ONLY,
	[0x16] = IS_SEND | IS_LAST | HAS_INVALIDATE,
	[0x17] = IS_SEND | IS_ONLY | HAS_INVALIDATE,
	/* The opcodes of masked atomics are not published. The model uses reserved ones. */
	[0x1e] = IS_COMPARE_SWAP | IS_ONLY | HAS_MASKS,
	[0x1f] = IS_FETCH_ADD | IS_ONLY | HAS_MASKS,
};

enum header {
	DETH		= BIT(0),
	XRCETH		= BIT(1),
	RETH		= BIT(2),
	ATOMIC_ETH	= BIT(3),
	MASKS		= BIT(4),
	AETH		= BIT(5),
	ATOMIC_ACK_ETH	= BIT(6),
	IMMEDIATE	= BIT(7),
};

/* The extended header fields, in wire order. None is wider than its member. */
static const struct wire_field {
	unsigned int headers;
	size_t wire_bytes;
	size_t offset;
} wire_fields[] = {
	{ DETH, 4, offsetof(struct message, qkey) },
	{ DETH, 4, offsetof(struct message, source_qp) },
	{ XRCETH, 4, offsetof(struct message, srq) },
	{ RETH | ATOMIC_ETH, 8, offsetof(struct message, address) },
	{ RETH | ATOMIC_ETH, 4, offsetof(struct message, key) },
	{ RETH, 4, offsetof(struct message, total_length) },
	{ ATOMIC_ETH, 8, offsetof(struct message, swap_or_add) },
	{ ATOMIC_ETH, 8, offsetof(struct message, compare) },
	{ MASKS, 8, offsetof(struct message, swap_mask) },
	{ MASKS, 8, offsetof(struct message, compare_mask) },
	{ AETH, 1, offsetof(struct message, syndrome) },
	{ AETH, 3, offsetof(struct message, msn) },
	{ ATOMIC_ACK_ETH, 8, offsetof(struct message, original) },
	{ IMMEDIATE, 4, offsetof(struct message, immediate) },
};

static unsigned int headers_of(const struct message *message)
{
	unsigned int traits = message->traits;
	unsigned int headers = 0;

	if (message->transport == WIRE_UD)
		headers |= DETH;
	if (message->transport == WIRE_XRC && !(traits & IS_RESPONSE))
		headers |= XRCETH;
	if ((traits & (IS_WRITE | IS_READ)) && (traits & IS_FIRST))
		headers |= RETH;
	if (traits & IS_ATOMIC)
		headers |= ATOMIC_ETH;
	if (traits & HAS_MASKS)
		headers |= MASKS;
	if ((traits & IS_RESPONSE) && (traits & IS_ONLY))
		headers |= AETH;
	if (traits & IS_ATOMIC_ACK)
		headers |= ATOMIC_ACK_ETH;
	if (traits & (HAS_IMMEDIATE | HAS_INVALIDATE))
		headers |= IMMEDIATE;
	return headers;
}

static bool transport_has(enum wire_transport transport, unsigned int traits)
{
	switch (transport) {
	case WIRE_RC:
	case WIRE_XRC:
		return traits;
	case WIRE_UC:
		return (traits & (IS_SEND | IS_WRITE)) && !(traits & HAS_INVALIDATE);
	case WIRE_UD:
		return (traits & ~HAS_IMMEDIATE) == (IS_SEND | IS_ONLY);
	default:
		return false;
	}
}

static void parse_route(const struct packet *packet, struct message *message)
{
	struct route *route = &message->route;
	const u8 *grh = packet->bytes + LRH_BYTES;

	route->slid = field_get(packet->bytes, LRH_SLID);
	route->dlid = field_get(packet->bytes, LRH_DLID);
	route->sl = field_get(packet->bytes, LRH_SL);
	route->vl = field_get(packet->bytes, LRH_VL);
	route->has_grh = packet_has_grh(packet);
	if (!route->has_grh)
		return;

	message->grh = grh;
	memcpy(route->sgid, grh + GRH_SGID_OFFSET, GID_BYTES);
	memcpy(route->dgid, grh + GRH_DGID_OFFSET, GID_BYTES);
}

bool message_parse_transport(const u8 *bth, size_t length, struct message *message)
{
	unsigned int opcode = field_get(bth, BTH_OPCODE);
	unsigned int headers;

	*message = (struct message) {
		.transport = opcode >> OPERATION_BITS,
		.traits = operations[opcode % OPERATIONS],
		.pkey = field_get(bth, BTH_PKEY),
		.qp = field_get(bth, BTH_DEST_QP),
		.psn = field_get(bth, BTH_PSN),
		.solicited = field_get(bth, BTH_SOLICITED),
		.migrated = field_get(bth, BTH_MIGRATED),
		.wants_ack = field_get(bth, BTH_ACK_REQUEST),
		.payload = bth + BTH_BYTES,
		.length = length,
	};
	if (!transport_has(message->transport, message->traits))
		return false;

	headers = headers_of(message);
	for (size_t i = 0; i < ARRAY_SIZE(wire_fields); i++) {
		const struct wire_field *field = &wire_fields[i];

		if (!(headers & field->headers))
			continue;
		if (message->length < field->wire_bytes)
			return false;
		store_le((u8 *)message + field->offset, field->wire_bytes,
			 load_be(message->payload, field->wire_bytes));
		message->payload += field->wire_bytes;
		message->length -= field->wire_bytes;
	}
	return message->length <= PACKET_MAX_PAYLOAD;
}

bool message_parse(const struct packet *packet, struct message *message)
{
	if (!message_parse_transport(packet_bth(packet), packet_body_length(packet), message))
		return false;
	parse_route(packet, message);
	return true;
}

void route_write_grh(const struct route *route, u8 *grh)
{
	field_set(grh, GRH_VERSION, GRH_VERSION_6);
	field_set(grh, GRH_TRAFFIC_CLASS, route->traffic_class);
	field_set(grh, GRH_FLOW_LABEL, route->flow_label);
	field_set(grh, GRH_NEXT_HEADER, GRH_NEXT_IS_BTH);
	field_set(grh, GRH_HOP_LIMIT, route->hop_limit);
	memcpy(grh + GRH_SGID_OFFSET, route->sgid, GID_BYTES);
	memcpy(grh + GRH_DGID_OFFSET, route->dgid, GID_BYTES);
}

static void build_route(struct packet *packet, const struct route *route)
{
	u8 *lrh = packet_put(packet, LRH_BYTES);

	field_set(lrh, LRH_VL, route->vl);
	field_set(lrh, LRH_SL, route->sl);
	field_set(lrh, LRH_NEXT_HEADER, route->has_grh ? LNH_GLOBAL : LNH_LOCAL);
	field_set(lrh, LRH_DLID, route->dlid);
	field_set(lrh, LRH_SLID, route->slid);
	if (route->has_grh)
		route_write_grh(route, packet_put(packet, GRH_BYTES));
}

static unsigned int operation_of(unsigned int traits)
{
	for (unsigned int operation = 0; operation < OPERATIONS; operation++)
		if (operations[operation] == traits)
			return operation;
	g_assert_not_reached();
}

u8 *message_append(struct packet *packet, const struct message *message)
{
	unsigned int headers = headers_of(message);
	u8 *bth = packet_put(packet, BTH_BYTES);

	field_set(bth, BTH_OPCODE,
		  message->transport << OPERATION_BITS | operation_of(message->traits));
	field_set(bth, BTH_SOLICITED, message->solicited);
	field_set(bth, BTH_MIGRATED, message->migrated);
	field_set(bth, BTH_PKEY, message->pkey);
	field_set(bth, BTH_DEST_QP, message->qp);
	field_set(bth, BTH_ACK_REQUEST, message->wants_ack);
	field_set(bth, BTH_PSN, message->psn);

	for (size_t i = 0; i < ARRAY_SIZE(wire_fields); i++) {
		const struct wire_field *field = &wire_fields[i];

		if (headers & field->headers)
			store_be(packet_put(packet, field->wire_bytes), field->wire_bytes,
				 load_le((const u8 *)message + field->offset, field->wire_bytes));
	}
	if (message->length)
		memcpy(packet_put(packet, message->length), message->payload, message->length);
	return bth;
}

struct packet *message_build(const struct message *message)
{
	struct packet *packet = packet_new();

	build_route(packet, &message->route);
	message_append(packet, message);
	packet_seal(packet);
	return packet;
}

/* wire_fields[] accesses the members of struct message as little-endian bytes. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

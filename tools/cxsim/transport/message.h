/* SPDX-License-Identifier: GPL-2.0 */
/* A packet's transport headers, decoded. */
#ifndef CXSIM_TRANSPORT_MESSAGE_H
#define CXSIM_TRANSPORT_MESSAGE_H

#include "fabric/port.h"
#include "packet/packet.h"

#define PSN_MASK	0xffffff

/* The top three bits of a BTH opcode */
enum wire_transport { WIRE_RC = 0, WIRE_UC = 1, WIRE_UD = 3, WIRE_XRC = 5 };

/* The meaning of a BTH opcode's low five bits. */
enum trait {
	IS_SEND			= BIT(0),
	IS_WRITE		= BIT(1),
	IS_READ			= BIT(2),
	IS_COMPARE_SWAP		= BIT(3),
	IS_FETCH_ADD		= BIT(4),
	IS_READ_DATA		= BIT(5),
	IS_ACK			= BIT(6),
	IS_ATOMIC_ACK		= BIT(7),
	IS_FIRST		= BIT(8),
	IS_LAST			= BIT(9),
	HAS_IMMEDIATE		= BIT(10),
	HAS_INVALIDATE		= BIT(11),
	HAS_MASKS		= BIT(12),

	IS_ONLY			= IS_FIRST | IS_LAST,
	IS_ATOMIC		= IS_COMPARE_SWAP | IS_FETCH_ADD,
	IS_RESPONSE		= IS_READ_DATA | IS_ACK | IS_ATOMIC_ACK,
};

/* The AETH syndrome: a class, and five bits of credit count, RNR timer or NAK code. */
enum ack_syndrome {
	ACK_CLASS_MASK		= 0x60,
	ACK_DETAIL_MASK		= 0x1f,
	ACK_CLASS_OK		= 0x00,
	ACK_CLASS_RNR		= 0x20,
	/* An ACK with no credit count: the model has no end-to-end flow control. */
	ACK_OK			= 0x1f,
	NAK_SEQUENCE		= 0x60,
	NAK_INVALID		= 0x61,
	NAK_ACCESS		= 0x62,
	NAK_OPERATION		= 0x63,
};

/* A packet's link-layer and network-layer addresses. */
struct route {
	u16 slid;
	u16 dlid;
	u8 sl;
	u8 vl;
	bool has_grh;
	u8 traffic_class;
	u8 hop_limit;
	u32 flow_label;
	u8 sgid[GID_BYTES];
	u8 dgid[GID_BYTES];

	/* On Ethernet, in place of the LIDs, the SL and the VL */
	u64 smac;
	u64 dmac;
	bool tagged;
	u16 tag;
	bool roce_v2;
	u16 udp_source;
	u16 udp_destination;
};

struct message {
	struct route route;
	enum wire_transport transport;
	unsigned int traits;
	u16 pkey;
	u32 qp;
	u32 psn;
	bool solicited;
	bool migrated;
	bool wants_ack;

	u32 qkey;
	u32 source_qp;
	u32 srq;
	u64 address;
	u32 key;
	u32 total_length;
	u64 swap_or_add;
	u64 compare;		/* for a masked fetch-add, the field boundaries */
	u64 swap_mask;
	u64 compare_mask;
	u32 immediate;		/* or the rkey to invalidate */
	u8 syndrome;
	u32 msn;
	u64 original;

	const u8 *payload;
	size_t length;
	/* A received message's GRH, or NULL. */
	const u8 *grh;
};

/* Returns false for an opcode that does not exist, or headers that do not fit. */
bool message_parse(const struct packet *packet, struct message *message);
/* Returns a sealed packet. */
struct packet *message_build(const struct message *message);

/* Parses from the BTH on, for either link type. @length counts the bytes after the BTH. */
bool message_parse_transport(const u8 *bth, size_t length, struct message *message);
/* Appends the transport headers and the payload. Returns the BTH. */
u8 *message_append(struct packet *packet, const struct message *message);
/* Fills in a GRH, except for its payload length. */
void route_write_grh(const struct route *route, u8 *grh);

static inline u32 psn_add(u32 psn, u32 count)
{
	return (psn + count) & PSN_MASK;
}

/* How far @psn is ahead of @base; negative if it is behind. */
static inline int psn_ahead(u32 psn, u32 base)
{
	int distance = (psn - base) & PSN_MASK;

	return distance > PSN_MASK / 2 ? distance - PSN_MASK - 1 : distance;
}

#endif

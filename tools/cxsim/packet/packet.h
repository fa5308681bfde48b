/* SPDX-License-Identifier: GPL-2.0 */
/* An InfiniBand packet, as it is on the wire. An Ethernet frame uses the same buffer. */
#ifndef CXSIM_PACKET_PACKET_H
#define CXSIM_PACKET_PACKET_H

#include "base/bytes.h"

#define LRH_BYTES		8
#define GRH_BYTES		40
#define BTH_BYTES		12
#define DETH_BYTES		8
#define ICRC_BYTES		4
#define VCRC_BYTES		2
#define GID_BYTES		16
#define PACKET_MAX_PAYLOAD	4096
#define PACKET_MAX_OVERHEAD	128
/* Enough for a jumbo frame, too. */
#define PACKET_MAX_BYTES	10240

#define VL_MANAGEMENT		15
#define LID_MULTICAST_FIRST	0xc000
#define LID_PERMISSIVE		0xffff
#define QPN_MULTICAST		0xffffff
#define PKEY_DEFAULT		0xffff
#define PKEY_FULL_MEMBER	0x8000
#define QKEY_GSI		0x80010000
#define LNH_LOCAL		2
#define LNH_GLOBAL		3
#define GRH_VERSION_6		6
#define GRH_NEXT_IS_BTH		0x1b
#define BTH_UD_SEND_ONLY	0x64

/* Each field's offset is from the start of its own header. */
enum {
	LRH_VL			= FIELD(0, 31, 28),
	LRH_VERSION		= FIELD(0, 27, 24),
	LRH_SL			= FIELD(0, 23, 20),
	LRH_NEXT_HEADER		= FIELD(0, 17, 16),
	LRH_DLID		= FIELD(0, 15, 0),
	LRH_PACKET_WORDS	= FIELD(4, 26, 16),
	LRH_SLID		= FIELD(4, 15, 0),

	GRH_VERSION		= FIELD(0, 31, 28),
	GRH_TRAFFIC_CLASS	= FIELD(0, 27, 20),
	GRH_FLOW_LABEL		= FIELD(0, 19, 0),
	GRH_PAYLOAD_LENGTH	= FIELD(4, 31, 16),
	GRH_NEXT_HEADER		= FIELD(4, 15, 8),
	GRH_HOP_LIMIT		= FIELD(4, 7, 0),

	BTH_OPCODE		= FIELD(0, 31, 24),
	BTH_SOLICITED		= FLAG(0, 23),
	BTH_MIGRATED		= FLAG(0, 22),
	BTH_PAD			= FIELD(0, 21, 20),
	BTH_VERSION		= FIELD(0, 19, 16),
	BTH_PKEY		= FIELD(0, 15, 0),
	BTH_CONGESTION		= FIELD(4, 31, 24),
	BTH_DEST_QP		= FIELD(4, 23, 0),
	BTH_ACK_REQUEST		= FLAG(8, 31),
	BTH_PSN			= FIELD(8, 23, 0),

	DETH_QKEY		= FIELD(0, 31, 0),
	DETH_SOURCE_QP		= FIELD(4, 23, 0),
};

#define GRH_SGID_OFFSET		8
#define GRH_DGID_OFFSET		24

struct packet {
	size_t length;
	u8 bytes[PACKET_MAX_BYTES];
};

/* An empty packet. Its bytes are not cleared. */
struct packet *packet_new(void);
struct packet *packet_clone(const struct packet *packet);
void packet_free(struct packet *packet);

/* Appends @length zeroed bytes, which must fit, and returns them. */
u8 *packet_put(struct packet *packet, size_t length);

/*
 * Finishes a packet that holds its headers and payload: pads it to a dword,
 * sets BTH_PAD (if it padded), LRH_PACKET_WORDS and GRH_PAYLOAD_LENGTH, and
 * appends the ICRC and the VCRC.
 */
void packet_seal(struct packet *packet);
/* Changes the VL of a sealed packet, and its VCRC with it. */
void packet_set_vl(struct packet *packet, unsigned int vl);
/* Whether the packet has an LRH, a GRH if the LNH says so, a BTH, and consistent lengths. */
bool packet_well_formed(const struct packet *packet);
/* Whether the packet is well formed, and its ICRC and VCRC are right. */
bool packet_verify(const struct packet *packet);

static inline bool packet_has_grh(const struct packet *packet)
{
	return field_get(packet->bytes, LRH_NEXT_HEADER) == LNH_GLOBAL;
}

static inline size_t packet_bth_offset(const struct packet *packet)
{
	return LRH_BYTES + (packet_has_grh(packet) ? GRH_BYTES : 0);
}

static inline const u8 *packet_bth(const struct packet *packet)
{
	return packet->bytes + packet_bth_offset(packet);
}

/* The bytes of a well-formed packet between its BTH and its padding. */
static inline size_t packet_body_length(const struct packet *packet)
{
	return packet->length - packet_bth_offset(packet) - BTH_BYTES -
	       field_get(packet_bth(packet), BTH_PAD) - ICRC_BYTES - VCRC_BYTES;
}

static inline bool packet_is_management(const struct packet *packet)
{
	return field_get(packet->bytes, LRH_VL) == VL_MANAGEMENT;
}

static inline bool lid_is_multicast(u16 lid)
{
	return lid >= LID_MULTICAST_FIRST && lid != LID_PERMISSIVE;
}

/* P_Keys match if they name the same partition, and at least one is a full member. */
static inline bool pkeys_match(u16 a, u16 b)
{
	u16 partition = a & ~PKEY_FULL_MEMBER;

	return partition && partition == (b & ~PKEY_FULL_MEMBER) && ((a | b) & PKEY_FULL_MEMBER);
}

#endif

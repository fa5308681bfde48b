/* SPDX-License-Identifier: GPL-2.0 */
/* An Ethernet frame. In a struct packet it starts at the DMAC, and has no FCS. */
#ifndef CXSIM_PACKET_FRAME_H
#define CXSIM_PACKET_FRAME_H

#include <net/ethernet.h>

#include "packet/ip.h"
#include "packet/packet.h"

#define ETHERTYPE_ROCE		0x8915
#define MAC_BYTES		6
#define MAC_BROADCAST		0xffffffffffffULL
#define MAC_GROUP_BIT		BIT_ULL(40)
#define FRAME_SOURCE_OFFSET	6
#define FRAME_TYPE_OFFSET	12
#define FRAME_HEADER_BYTES	14
#define FRAME_MIN_BYTES		60
/* Leaves room in a packet for one more tag and the FCS. */
#define FRAME_MAX_BYTES		(PACKET_MAX_BYTES - VLAN_TAG_BYTES - FCS_BYTES)
#define FCS_BYTES		4
#define VLAN_TAG_BYTES		4
#define VLAN_ID_MASK		0x0fff
#define VLAN_PRIORITY_SHIFT	13

/* All the frame_ functions need a frame of FRAME_HEADER_BYTES or more. */
static inline u64 frame_destination(const struct packet *frame)
{
	return load_be48(frame->bytes);
}

static inline u64 frame_source(const struct packet *frame)
{
	return load_be48(frame->bytes + FRAME_SOURCE_OFFSET);
}

static inline bool frame_is_tagged(const struct packet *frame)
{
	return load_be16(frame->bytes + FRAME_TYPE_OFFSET) == ETHERTYPE_VLAN &&
	       frame->length >= FRAME_HEADER_BYTES + VLAN_TAG_BYTES;
}

/* The TCI (priority and VLAN ID), or 0 if there is no tag. */
static inline u16 frame_tag(const struct packet *frame)
{
	return frame_is_tagged(frame) ? load_be16(frame->bytes + FRAME_HEADER_BYTES) : 0;
}

static inline size_t frame_header_bytes(const struct packet *frame)
{
	return FRAME_HEADER_BYTES + (frame_is_tagged(frame) ? VLAN_TAG_BYTES : 0);
}

/* The EtherType, after the VLAN tag if there is one. */
static inline u16 frame_type(const struct packet *frame)
{
	return load_be16(frame->bytes + frame_header_bytes(frame) - sizeof(u16));
}

static inline bool mac_is_group(u64 mac)
{
	return mac & MAC_GROUP_BIT;
}

/* The frame's payload, which need not be IP. */
struct ip_packet frame_ip(const struct packet *frame);
void frame_pad(struct packet *frame);
void frame_insert_tag(struct packet *frame, u16 tag);
void frame_remove_tag(struct packet *frame);
void frame_compute_fcs(const struct packet *frame, u8 fcs[FCS_BYTES]);

#endif

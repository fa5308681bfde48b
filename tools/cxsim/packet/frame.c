// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "packet/frame.h"

struct ip_packet frame_ip(const struct packet *frame)
{
	return (struct ip_packet) {
		.ethertype = frame_type(frame),
		.bytes = (u8 *)frame->bytes + frame_header_bytes(frame),
		.length = frame->length - frame_header_bytes(frame),
	};
}

void frame_pad(struct packet *frame)
{
	if (frame->length < FRAME_MIN_BYTES)
		packet_put(frame, FRAME_MIN_BYTES - frame->length);
}

void frame_insert_tag(struct packet *frame, u16 tag)
{
	size_t moved = frame->length - FRAME_TYPE_OFFSET;
	u8 *type = frame->bytes + FRAME_TYPE_OFFSET;

	packet_put(frame, VLAN_TAG_BYTES);
	memmove(type + VLAN_TAG_BYTES, type, moved);
	store_be16(type, ETHERTYPE_VLAN);
	store_be16(type + sizeof(u16), tag);
}

void frame_remove_tag(struct packet *frame)
{
	u8 *type = frame->bytes + FRAME_TYPE_OFFSET;

	frame->length -= VLAN_TAG_BYTES;
	memmove(type, type + VLAN_TAG_BYTES, frame->length - FRAME_TYPE_OFFSET);
}

void frame_compute_fcs(const struct packet *frame, u8 fcs[FCS_BYTES])
{
	store_le(fcs, FCS_BYTES, crc32(0, frame->bytes, frame->length));
}

// SPDX-License-Identifier: GPL-2.0
#include "packet/packet.h"

#include <limits.h>
#include <zlib.h>

#define WORD_BYTES	4
/* The VCRC's polynomial, 0x100b, for bits that go least significant first */
#define VCRC_POLYNOMIAL	0xd008
#define VCRC_STRIDE	8

struct packet *packet_new(void)
{
	struct packet *packet = g_new(struct packet, 1);

	packet->length = 0;
	return packet;
}

struct packet *packet_clone(const struct packet *packet)
{
	struct packet *clone = packet_new();

	clone->length = packet->length;
	memcpy(clone->bytes, packet->bytes, packet->length);
	return clone;
}

void packet_free(struct packet *packet)
{
	g_free(packet);
}

u8 *packet_put(struct packet *packet, size_t length)
{
	u8 *room = packet->bytes + packet->length;

	g_assert(range_fits(packet->length, length, PACKET_MAX_BYTES));
	packet->length += length;
	return memset(room, 0, length);
}

/* The ICRC treats the variant fields, which a switch or router may change, as all ones. */
static u32 invariant_crc(const struct packet *packet, size_t length)
{
	size_t header_bytes = packet_bth_offset(packet) + BTH_BYTES;
	u8 headers[LRH_BYTES + GRH_BYTES + BTH_BYTES];
	u8 *grh = headers + LRH_BYTES;

	memcpy(headers, packet->bytes, header_bytes);
	field_set(headers, LRH_VL, UINT32_MAX);
	field_set(headers + packet_bth_offset(packet), BTH_CONGESTION, UINT32_MAX);
	if (packet_has_grh(packet)) {
		memset(headers, UINT8_MAX, LRH_BYTES);
		field_set(grh, GRH_TRAFFIC_CLASS, UINT32_MAX);
		field_set(grh, GRH_FLOW_LABEL, UINT32_MAX);
		field_set(grh, GRH_HOP_LIMIT, UINT32_MAX);
	}
	return crc32(crc32(0, headers, header_bytes), packet->bytes + header_bytes,
		     length - header_bytes);
}

/* Entry [n][b] is what byte b leaves in the register after n more bytes of zero. */
static u16 vcrc_table[VCRC_STRIDE][UINT8_MAX + 1];

static void fill_vcrc_table(void)
{
	for (int byte = 0; byte <= UINT8_MAX; byte++) {
		u16 crc = byte;

		for (int zeros = 0; zeros < VCRC_STRIDE; zeros++) {
			for (int bit = 0; bit < CHAR_BIT; bit++)
				crc = crc >> 1 ^ (crc & 1 ? VCRC_POLYNOMIAL : 0);
			vcrc_table[zeros][byte] = crc;
		}
	}
}

static u16 variant_crc(const u8 *bytes, size_t length)
{
	u16 crc = UINT16_MAX;

	if (!vcrc_table[0][1])
		fill_vcrc_table();

	for (; length >= VCRC_STRIDE; bytes += VCRC_STRIDE, length -= VCRC_STRIDE) {
		u64 chunk = load_le(bytes, VCRC_STRIDE) ^ crc;

		crc = 0;
#pragma GCC unroll 8
		for (int zeros = VCRC_STRIDE - 1; zeros >= 0; zeros--, chunk >>= CHAR_BIT)
			crc ^= vcrc_table[zeros][(u8)chunk];
	}
	while (length--)
		crc = crc >> CHAR_BIT ^ vcrc_table[0][(u8)(crc ^ *bytes++)];
	return ~crc;
}

static void store_vcrc(struct packet *packet)
{
	size_t covered = packet->length - VCRC_BYTES;

	store_le(packet->bytes + covered, VCRC_BYTES, variant_crc(packet->bytes, covered));
}

void packet_seal(struct packet *packet)
{
	size_t pad = round_up(packet->length, WORD_BYTES) - packet->length;
	size_t covered = packet->length + pad;

	g_assert(packet->length >= packet_bth_offset(packet) + BTH_BYTES);
	packet_put(packet, pad + ICRC_BYTES + VCRC_BYTES);
	if (pad)
		field_set(packet->bytes + packet_bth_offset(packet), BTH_PAD, pad);
	field_set(packet->bytes, LRH_PACKET_WORDS, (covered + ICRC_BYTES) / WORD_BYTES);
	if (packet_has_grh(packet))
		field_set(packet->bytes + LRH_BYTES, GRH_PAYLOAD_LENGTH,
			  covered + ICRC_BYTES - LRH_BYTES - GRH_BYTES);

	store_le(packet->bytes + covered, ICRC_BYTES, invariant_crc(packet, covered));
	store_vcrc(packet);
}

void packet_set_vl(struct packet *packet, unsigned int vl)
{
	if (field_get(packet->bytes, LRH_VL) == vl)
		return;

	field_set(packet->bytes, LRH_VL, vl);
	store_vcrc(packet);
}

bool packet_well_formed(const struct packet *packet)
{
	const u8 *lrh = packet->bytes;
	size_t overhead;

	if (packet->length < LRH_BYTES || packet->length > PACKET_MAX_BYTES ||
	    packet->length != field_get(lrh, LRH_PACKET_WORDS) * WORD_BYTES + VCRC_BYTES ||
	    field_get(lrh, LRH_VERSION) || field_get(lrh, LRH_NEXT_HEADER) < LNH_LOCAL)
		return false;

	overhead = packet_bth_offset(packet) + BTH_BYTES + ICRC_BYTES + VCRC_BYTES;
	if (packet->length < overhead ||
	    packet->length - overhead < field_get(packet_bth(packet), BTH_PAD))
		return false;

	return !packet_has_grh(packet) || field_get(lrh + LRH_BYTES, GRH_PAYLOAD_LENGTH) ==
					  packet->length - LRH_BYTES - GRH_BYTES - VCRC_BYTES;
}

bool packet_verify(const struct packet *packet)
{
	size_t vcrc_at = packet->length - VCRC_BYTES;
	size_t icrc_at = vcrc_at - ICRC_BYTES;

	return packet_well_formed(packet) &&
	       load_le(packet->bytes + icrc_at, ICRC_BYTES) == invariant_crc(packet, icrc_at) &&
	       load_le(packet->bytes + vcrc_at, VCRC_BYTES) == variant_crc(packet->bytes, vcrc_at);
}

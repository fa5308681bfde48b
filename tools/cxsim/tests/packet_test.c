// SPDX-License-Identifier: GPL-2.0
#include "tests/unit.h"

#include "packet/packet.h"

/*
 * The local packet of the InfiniBand specification's CRC example (volume 1,
 * 7.8.4): an RDMA write of 14 bytes, with ICRC 0x9625b75a and VCRC 0x45fa.
 */
static const u8 example[] = {
	0x70, 0x12, 0x37, 0x5c, 0x00, 0x0e, 0x17, 0xd2, 0x0a, 0x20, 0x24, 0x87,
	0x00, 0x87, 0xb1, 0xb3, 0x00, 0x0d, 0xec, 0x2a, 0x01, 0x71, 0x0a, 0x1c,
	0x01, 0x5d, 0x40, 0x02, 0x38, 0xf2, 0x7a, 0x05, 0x00, 0x00, 0x00, 0x0e,
	0xbb, 0x88, 0x4d, 0x85, 0xfd, 0x5c, 0xfb, 0xa4, 0x72, 0x8b, 0xc0, 0x69,
	0x0e, 0xd4, 0x00, 0x00, 0x96, 0x25, 0xb7, 0x5a, 0x45, 0xfa,
};

#define EXAMPLE_UNPADDED	50
#define EXAMPLE_ICRC		52

static struct packet from_bytes(const u8 *bytes, size_t length)
{
	struct packet packet = { .length = length };

	memcpy(packet.bytes, bytes, length);
	return packet;
}

static void sealing_gives_the_specifications_example(void **state)
{
	struct packet packet = from_bytes(example, EXAMPLE_UNPADDED);

	field_set(packet.bytes, LRH_PACKET_WORDS, 0);
	field_set(packet.bytes + LRH_BYTES, BTH_PAD, 0);
	packet_seal(&packet);
	assert_int_equal(packet.length, sizeof(example));
	assert_memory_equal(packet.bytes, example, sizeof(example));
	assert_int_equal(packet_body_length(&packet), 16 + 14);
}

static void any_flipped_bit_is_found(void **state)
{
	struct packet packet = from_bytes(example, sizeof(example));

	assert_true(packet_verify(&packet));
	for (size_t bit = 0; bit < 8 * sizeof(example); bit++) {
		packet.bytes[bit / 8] ^= BIT(bit % 8);
		assert_false(packet_verify(&packet));
		packet.bytes[bit / 8] ^= BIT(bit % 8);
	}
}

static void a_new_lane_keeps_the_icrc(void **state)
{
	struct packet packet = from_bytes(example, sizeof(example));

	packet_set_vl(&packet, 3);
	assert_int_equal(packet.bytes[0], 0x30);
	assert_memory_equal(packet.bytes + EXAMPLE_ICRC, example + EXAMPLE_ICRC, ICRC_BYTES);
	assert_true(packet_verify(&packet));
}

static u32 global_icrc_with(size_t offset, u8 value)
{
	struct packet packet = { .length = LRH_BYTES + GRH_BYTES + BTH_BYTES };

	field_set(packet.bytes, LRH_NEXT_HEADER, LNH_GLOBAL);
	packet.bytes[offset] = value;
	packet_seal(&packet);
	assert_true(packet_verify(&packet));
	assert_int_equal(load_be16(packet.bytes + 12), BTH_BYTES + ICRC_BYTES);
	return load_be32(packet.bytes + packet.length - VCRC_BYTES - ICRC_BYTES);
}

static void a_global_icrc_skips_what_a_router_changes(void **state)
{
	u32 plain = global_icrc_with(0, 0);

	assert_int_equal(global_icrc_with(3, 9), plain);	/* DLID */
	assert_int_equal(global_icrc_with(9, 0xff), plain);	/* class and flow */
	assert_int_equal(global_icrc_with(15, 9), plain);	/* hop limit */
	assert_int_not_equal(global_icrc_with(14, 9), plain);	/* next header */
	assert_int_not_equal(global_icrc_with(47, 9), plain);	/* DGID */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sealing_gives_the_specifications_example),
		cmocka_unit_test(any_flipped_bit_is_found),
		cmocka_unit_test(a_new_lane_keeps_the_icrc),
		cmocka_unit_test(a_global_icrc_skips_what_a_router_changes),
	};

	return cmocka_run_group_tests_name("packet", tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0
#include "tests/unit.h"

#include "base/random.h"
#include "transport/roce_frame.h"

#define UDP_PORT	4791

/* A congestion notification from a ConnectX-4 Lx, as captured for Scapy's RoCE tests. */
static const u8 captured[] = {
	0xe4, 0x1d, 0x2d, 0xab, 0x2b, 0xc2, 0x7c, 0xfe, 0x90, 0x64, 0x3b, 0x32, 0x08, 0x00, 0x45,
	0xc2, 0x00, 0x3c, 0x71, 0x8c, 0x40, 0x00, 0x40, 0x11, 0x91, 0x61, 0x0a, 0x00, 0x11, 0x01,
	0x0a, 0x00, 0x12, 0x01, 0x00, 0x00, 0x12, 0xb7, 0x00, 0x28, 0x00, 0x00, 0x81, 0x00, 0xff,
	0xff, 0x40, 0x00, 0x01, 0x18, [70] = 0x82, 0xfd, 0x00, 0x2a,
};

static void the_icrc_is_that_of_real_silicon(void **state)
{
	struct packet frame = { .length = sizeof(captured) - ICRC_BYTES };

	memcpy(frame.bytes, captured, frame.length);
	assert_true(roce_seal(&frame));
	assert_int_equal(frame.length, sizeof(captured));
	assert_memory_equal(frame.bytes, captured, sizeof(captured));
}

enum flavour { V1, V2_IPV6, V2_IPV4, FLAVOURS };

static struct packet *example(enum flavour flavour, bool tagged)
{
	static const u8 ipv4[GID_BYTES] = { [10] = 0xff, 0xff, 10, 0, 0, 1 };
	static const u8 ipv6[GID_BYTES] = { 0xfd, [15] = 1 };
	struct message message = {
		.route = {
			.smac = 0x020000000001, .dmac = 0x020000000002,
			.tagged = tagged, .tag = 0xa064, .hop_limit = 64,
			.roce_v2 = flavour != V1, .udp_destination = UDP_PORT,
		},
		.traits = IS_SEND | IS_ONLY, .qp = 0x123456, .psn = 0xabcdef,
		.payload = (const u8 *)"hello", .length = 5,
	};

	memcpy(message.route.sgid, flavour == V2_IPV4 ? ipv4 : ipv6, GID_BYTES);
	memcpy(message.route.dgid, message.route.sgid, GID_BYTES);
	message.route.dgid[GID_BYTES - 1] = 2;
	return roce_build(&message);
}

static void each_flavour_has_its_type_and_length(void **state)
{
	/* Ethernet, then GRH or IP and UDP, then BTH, 5 bytes padded to 8, and ICRC */
	static const size_t lengths[] = { 14 + 40 + 24, 14 + 48 + 24, 14 + 28 + 24 };
	static const u16 types[] = { 0x8915, 0x86dd, 0x0800 };

	for (enum flavour flavour = V1; flavour < FLAVOURS; flavour++) {
		for (int tagged = 0; tagged <= 1; tagged++) {
			struct packet *frame = example(flavour, tagged);
			struct roce_frame parsed;

			assert_int_equal(frame->length, lengths[flavour] + 4 * tagged);
			assert_int_equal(load_be16(frame->bytes + 12 + 4 * tagged), types[flavour]);
			assert_int_equal(roce_parse(frame, UDP_PORT, &parsed), ROCE_GOOD);
			assert_int_equal(parsed.message.route.tag, tagged ? 0xa064 : 0);
			assert_int_equal(parsed.message.route.dgid[GID_BYTES - 1], 2);
			assert_int_equal(parsed.message.length, 5);
			assert_memory_equal(parsed.message.payload, "hello", 5);
			packet_free(frame);
		}
	}
}

static void a_card_without_v2_sees_plain_udp(void **state)
{
	struct packet *frame = example(V2_IPV4, false);
	struct roce_frame parsed;

	assert_int_equal(roce_parse(frame, 0, &parsed), ROCE_OTHER_PROTOCOL);
	packet_free(frame);
}

static void no_damage_changes_the_message_unnoticed(void **state)
{
	struct prng prng = { 5 };

	for (int round = 0; round < 3000; round++) {
		struct packet *frame = example(round % FLAVOURS, round % 2);
		struct roce_frame parsed;

		frame->bytes[prng_below(&prng, frame->length)] ^= 1 + prng_below(&prng, 255);
		if (prng_chance(&prng, 20))
			frame->length = prng_below(&prng, frame->length);
		if (roce_parse(frame, UDP_PORT, &parsed) == ROCE_GOOD) {
			assert_int_equal(parsed.message.qp, 0x123456);
			assert_int_equal(parsed.message.psn, 0xabcdef);
			assert_memory_equal(parsed.message.payload, "hello", 5);
		}
		packet_free(frame);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_icrc_is_that_of_real_silicon),
		cmocka_unit_test(each_flavour_has_its_type_and_length),
		cmocka_unit_test(a_card_without_v2_sees_plain_udp),
		cmocka_unit_test(no_damage_changes_the_message_unnoticed),
	};

	return cmocka_run_group_tests_name("roce", tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0
/* The switch and the wire. Offsets are the specification's, not the model's own names. */
#include "tests/subnet.h"
#include "tests/unit.h"

#include "base/random.h"
#include "packet/wire.h"

static void a_directed_route_leads_there_and_back(void **state)
{
	u8 mad[MAD_BYTES];

	mad_init(mad, CLASS_SUBNET_DIRECTED, METHOD_GET, ATTR_NODE_INFO, 0);
	memcpy(mad + 6, "\1\2", 2);
	memcpy(mad + 128, "\0\1\3", 3);
	station_send(0, mad_packet(LID_PERMISSIVE, LID_PERMISSIVE, mad));
	assert_int_equal(stations[2].received, 1);

	memcpy(mad, station_last_mad(2), MAD_BYTES);
	assert_int_equal(mad[6], 2);
	assert_int_equal(mad[192 + 1], 1);
	mad[4] = 0x80;
	station_send(2, mad_packet(LID_PERMISSIVE, LID_PERMISSIVE, mad));
	assert_int_equal(stations[0].received, 1);
	assert_int_equal(station_last_mad(0)[6], 1);
}

static void data_waits_for_active_ports(void **state)
{
	u8 address[SMP_DATA_BYTES] = { [17] = 1, [32] = PORT_ARMED };

	assert_int_equal(ask_station(0, true, ATTR_PORT_INFO, 0, address), 0);
	station_send(0, data_packet(1, PKEY_DEFAULT, 0));
	assert_int_equal(stations[0].received, 0);
	assert_int_equal(stations[0].port.ib.counters[PORT_XMIT_DISCARDS], 1);
}

static void data_follows_the_table_and_arrives_in_a_later_turn(void **state)
{
	struct packet *to_self = data_packet(1, PKEY_DEFAULT, 0);

	packet_seal(to_self);
	ca_port_send(&stations[0].port, to_self);
	assert_int_equal(stations[0].received, 0);
	station_send(0, data_packet(3, PKEY_DEFAULT, 0));
	station_send(0, data_packet(40, PKEY_DEFAULT, 0));

	assert_int_equal(stations[0].received, 1);
	assert_int_equal(stations[1].received, 0);
	assert_int_equal(stations[2].received, 1);
	assert_int_equal(subnet_switch->ports[1].counters[PORT_RCV_RELAY_ERRORS], 1);
}

static void multicast_reaches_the_other_members(void **state)
{
	u8 members[SMP_DATA_BYTES] = { [3] = BIT(1) | BIT(3) };

	assert_int_equal(ask_switch(true, ATTR_MULTICAST_TABLE, 0, members), 0);
	station_send(0, data_packet(0xc001, PKEY_DEFAULT, 0));
	assert_int_equal(stations[0].received + stations[1].received, 0);
	assert_int_equal(stations[2].received, 1);
}

static void a_limited_member_cannot_claim_full_membership(void **state)
{
	u8 enforce[SMP_DATA_BYTES] = { [43] = 0x08 };
	u8 pkeys[SMP_DATA_BYTES] = { 0x00, 0x05 };

	assert_int_equal(ask_switch(true, ATTR_PKEY_TABLE, 0x20000, pkeys), 0);
	assert_int_equal(ask_switch(true, ATTR_PORT_INFO, 2, enforce), 0);
	station_send(1, data_packet(3, 0x8005, 1));
	station_send(1, data_packet(3, 0x0006, 2));
	station_send(1, data_packet(3, 0x0005, 3));
	assert_int_equal(stations[2].received, 1);
	assert_int_equal(stations[2].psns[0], 3);
}

static void a_pulled_cable_is_reported_and_comes_back_in_init(void **state)
{
	struct port *port = &stations[1].port.ib;
	u8 info[SMP_DATA_BYTES] = {};

	port_set_unplugged(port, true);
	loop_settle();
	assert_int_equal(stations[1].changes, BIT(PORT_WENT_DOWN));
	assert_int_equal(station_last_mad(0)[3], 0x05);
	assert_int_equal(load_be16(station_last_mad(0) + 64 + 4), 128);
	assert_int_equal(load_be16(station_last_mad(0) + 64 + 10), SWITCH_LID);

	ask_switch(false, ATTR_SWITCH_INFO, 0, info);
	assert_int_equal(info[11], 0x04);
	ask_switch(true, ATTR_SWITCH_INFO, 0, info);
	assert_int_equal(info[11], 0);

	port_set_unplugged(port, false);
	assert_int_equal(port->state, PORT_INIT);
	assert_int_equal(port->peer->state, PORT_INIT);
}

static void the_switch_answers_perfquery_at_its_lid(void **state)
{
	u8 mad[MAD_BYTES];

	station_send(1, data_packet(3, PKEY_DEFAULT, 0));
	mad_init(mad, CLASS_PERFORMANCE, METHOD_GET, ATTR_PORT_COUNTERS, 0);
	mad[64 + 1] = 3;
	station_send(1, mad_packet(2, SWITCH_LID, mad));
	assert_int_equal(stations[1].received, 1);
	assert_int_equal(load_be32(station_last_mad(1) + 64 + 32), 1);
}

static void each_fault_does_what_it_says(void **state)
{
	u8 info[SMP_DATA_BYTES] = {};

	wire_faults = (struct wire_faults){ .drop_next = 1 };
	assert_int_equal(ask_switch(false, ATTR_NODE_INFO, 0, info), 0);
	station_send(0, data_packet(2, PKEY_DEFAULT, 1));
	wire_faults.repeat_percent = 100;
	station_send(0, data_packet(2, PKEY_DEFAULT, 2));
	wire_faults = (struct wire_faults){ .reorder_percent = 100 };
	for (u32 psn = 3; psn <= 5; psn++)
		station_send(0, data_packet(2, PKEY_DEFAULT, psn));
	loop_advance(NSEC_PER_SEC);

	assert_int_equal(stations[1].received, 5);
	assert_memory_equal(stations[1].psns, ((u32[]){ 2, 2, 4, 3, 5 }), 5 * sizeof(u32));
}

static u64 survivors(u64 seed)
{
	u64 arrived = 0;

	wire_seed(seed);
	wire_faults.drop_percent = 50;
	for (int i = 0; i < 64; i++) {
		stations[1].received = 0;
		station_send(0, data_packet(2, PKEY_DEFAULT, i));
		arrived = 2 * arrived + stations[1].received;
	}
	return arrived;
}

static void losses_depend_on_the_seed_alone(void **state)
{
	assert_int_equal(survivors(1), survivors(1));
	assert_int_not_equal(survivors(1), survivors(2));
}

/* A request to the switch, with noise in its data, its modifier and elsewhere. */
static struct packet *mangled_request(struct prng *prng)
{
	static const u8 classes[] = { CLASS_SUBNET, CLASS_SUBNET_DIRECTED, CLASS_PERFORMANCE };
	u32 modifier = prng_next(prng) & (prng_chance(prng, 80) ? 0x30030027 : UINT32_MAX);
	struct packet *packet;
	u8 mad[MAD_BYTES];

	mad_init(mad, classes[prng_below(prng, ARRAY_SIZE(classes))], 1 + prng_below(prng, 2),
		 0x10 + prng_below(prng, 14), modifier);
	mad[6] = prng_below(prng, 3);
	mad[7] = prng_below(prng, 3);
	for (int i = 64; i < MAD_BYTES; i++)
		mad[i] = prng_chance(prng, 90) ? prng_below(prng, 2) : prng_next(prng);

	packet = mad_packet(1, prng_chance(prng, 50) ? LID_PERMISSIVE : SWITCH_LID, mad);
	while (prng_chance(prng, 50))
		packet->bytes[prng_below(prng, 64)] = prng_next(prng);
	if (prng_chance(prng, 5))
		packet->length = LRH_BYTES + GRH_BYTES + BTH_BYTES + prng_below(prng, 200);
	packet_seal(packet);
	if (prng_chance(prng, 5))
		packet->length = prng_below(prng, packet->length);
	return packet;
}

/* The stations assert that each packet they receive is valid; the sanitizers do the rest. */
static void garbage_yields_only_sound_packets(void **state)
{
	const struct mad_origin origin = {};
	struct prng prng = { 1 };
	unsigned int answers = 0;

	for (int round = 0; round < 300; round++) {
		subnet_setup_active(state);
		for (int i = 0; i < 100; i++) {
			struct packet *packet = mangled_request(&prng);
			u8 reply[MAD_BYTES];

			ca_port_process_mad(&stations[2].port, &origin, packet->bytes + 28, reply);
			ca_port_send(&stations[0].port, packet);
			loop_advance(NSEC_PER_SEC);
		}
		answers += stations[0].received;
		subnet_teardown(state);
	}
	assert_true(answers > 1000);
}

#define TRAINED(name) cmocka_unit_test_setup_teardown(name, subnet_setup, subnet_teardown)
#define ACTIVE(name) cmocka_unit_test_setup_teardown(name, subnet_setup_active, subnet_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRAINED(a_directed_route_leads_there_and_back),
		TRAINED(data_waits_for_active_ports),
		ACTIVE(data_follows_the_table_and_arrives_in_a_later_turn),
		ACTIVE(multicast_reaches_the_other_members),
		ACTIVE(a_limited_member_cannot_claim_full_membership),
		ACTIVE(a_pulled_cable_is_reported_and_comes_back_in_init),
		ACTIVE(the_switch_answers_perfquery_at_its_lid),
		ACTIVE(each_fault_does_what_it_says),
		ACTIVE(losses_depend_on_the_seed_alone),
		cmocka_unit_test(garbage_yields_only_sound_packets),
	};

	return cmocka_run_group_tests_name("switch", tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0
/* PortInfo, by the byte offsets of the InfiniBand specification. */
#include "hw/port_info.c"
#include "fixture.h"

static const union mlx4r_port_info active_port = { .bytes = {
	[8] = 0xfe, 0x80, [16] = 0x12, 0x34, 0x56, 0x78, 0x02, 0x51, 0x48, 0x68,
	[31] = 0x02, 0x74, 0x52, 0xc3, 0x47, 0x49, 0x30, [41] = 0x65,
	[46] = 0x01, 0x02, 0x03, 0x04, [51] = 0xf2,
} };

static const struct ib_port_attr *decode(struct kunit *test, const union mlx4r_port_info *info)
{
	struct ib_port_attr *attr = poisoned(test, sizeof(*attr));

	mlx4r_port_info_decode(info, attr);
	return attr;
}

static void each_field_comes_from_its_own_bits(struct kunit *test)
{
	const struct ib_port_attr *attr = decode(test, &active_port);

	KUNIT_EXPECT_EQ(test, attr->lid, 0x1234);
	KUNIT_EXPECT_EQ(test, attr->sm_lid, 0x5678);
	KUNIT_EXPECT_EQ(test, attr->port_cap_flags, 0x02514868);
	KUNIT_EXPECT_EQ(test, attr->active_width, 2);
	KUNIT_EXPECT_EQ(test, attr->state, 4);
	KUNIT_EXPECT_EQ(test, attr->phys_state, 5);
	KUNIT_EXPECT_EQ(test, attr->lmc, 3);
	KUNIT_EXPECT_EQ(test, attr->active_speed, 4);
	KUNIT_EXPECT_EQ(test, attr->active_mtu, 4);
	KUNIT_EXPECT_EQ(test, attr->sm_sl, 9);
	KUNIT_EXPECT_EQ(test, attr->max_vl_num, 3);
	KUNIT_EXPECT_EQ(test, attr->init_type_reply, 6);
	KUNIT_EXPECT_EQ(test, attr->max_mtu, 5);
	KUNIT_EXPECT_EQ(test, attr->bad_pkey_cntr, 0x102);
	KUNIT_EXPECT_EQ(test, attr->qkey_viol_cntr, 0x304);
	KUNIT_EXPECT_EQ(test, attr->subnet_timeout, 18);
}

static void an_extended_speed_needs_its_capability_and_a_link(struct kunit *test)
{
	union mlx4r_port_info info = active_port;

	info.bytes[62] = 0x13;
	KUNIT_EXPECT_EQ(test, decode(test, &info)->active_speed, 16);
	info.bytes[62] = 0x23;
	KUNIT_EXPECT_EQ(test, decode(test, &info)->active_speed, 32);
	info.bytes[22] = 0x08;
	KUNIT_EXPECT_EQ(test, decode(test, &info)->active_speed, 4);
	info.bytes[32] = 0x71;
	KUNIT_EXPECT_EQ(test, decode(test, &info)->active_speed, 1);
}

static void only_a_change_raises_an_event(struct kunit *test)
{
	static const struct { int byte, bits; unsigned long events; } rows[] = {
		{ 17, 0x01, BIT(IB_EVENT_LID_CHANGE) }, { 34, 0x04, BIT(IB_EVENT_LID_CHANGE) },
		{ 19, 0x01, BIT(IB_EVENT_SM_CHANGE) }, { 36, 0x08, BIT(IB_EVENT_SM_CHANGE) },
		{ 15, 0x01, BIT(IB_EVENT_GID_CHANGE) }, { 34, 0xc0 }, { 36, 0x10 }, { 0, 0 },
	};
	const struct ib_port_info *before = &active_port.fields;
	union mlx4r_port_info request = {};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		union mlx4r_port_info after = active_port;

		after.bytes[rows[i].byte] ^= rows[i].bits;
		KUNIT_EXPECT_EQ(test, rows[i].events,
				mlx4r_port_info_events(before, &request.fields, &after.fields));
	}
	request.bytes[51] = 0x80;
	KUNIT_EXPECT_EQ(test, mlx4r_port_info_events(before, &request.fields, before),
			BIT(IB_EVENT_CLIENT_REREGISTER));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_field_comes_from_its_own_bits),
	KUNIT_CASE(an_extended_speed_needs_its_capability_and_a_link),
	KUNIT_CASE(only_a_change_raises_an_event),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_port_info", .test_cases = cases };
kunit_test_suite(suite);

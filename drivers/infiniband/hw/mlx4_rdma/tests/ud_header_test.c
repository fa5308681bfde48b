// SPDX-License-Identifier: GPL-2.0
/* Packet headers of QP0 and QP1, as the InfiniBand specification lays them out. */
#include <linux/etherdevice.h>

#include "hw/ud_header.c"
#include "fixture.h"

struct mad {
	struct mlx4r_ud_source source;
	struct ib_gid_attr source_gid;
	struct mlx4r_ah ah;
	struct ib_sge payload[2];
	struct ib_ud_wr wr;
	struct mlx4r_ud_header header;
};

/* 256 bytes, to the QP of the same number. */
static struct mad *mad_to(struct kunit *test, u32 qp, const struct rdma_ah_attr *address)
{
	struct mad *mad = poisoned(test, sizeof(*mad));

	mad->source = (struct mlx4r_ud_source) {
		.qpn = qp, .qkey = 0x80010000, .psn = 0x1abcdef, .pkey = 0x8001,
		.sl2vl = 0x76543210fedcba98,
	};
	mad->source_gid.gid = (union ib_gid) { .raw = { 0xfe, 0xc0, [15] = 9 } };
	mad->ah = (struct mlx4r_ah) { { .type = address->type, .sgid_attr = &mad->source_gid } };
	mlx4r_av_encode(&cx3, address, 0, &mad->ah.av);
	mad->payload[0].length = 24;
	mad->payload[1].length = 232;
	mad->wr = (struct ib_ud_wr) {
		{ .opcode = IB_WR_SEND, .sg_list = mad->payload, .num_sge = 2 },
		.ah = &mad->ah.ibah, .remote_qpn = qp,
	};
	return mad;
}

static int build(struct mad *mad)
{
	return mlx4r_build_ud_header(&mad->source, &mad->wr, &mad->header);
}

static void a_directed_smp_is_permissive_on_vl_15(struct kunit *test)
{
	const struct rdma_ah_attr address = { .type = RDMA_AH_ATTR_TYPE_IB, .ib.dlid = 0xffff };
	struct mad *mad = mad_to(test, 0, &address);

	KUNIT_ASSERT_EQ(test, build(mad), 0);
	KUNIT_EXPECT_EQ(test, mad->header.length, 28);
	KUNIT_EXPECT_EQ(test, mad->header.ctrl_flags, 0x30000);
	EXPECT_WORDS(test, mad->header.bytes, 28, 0xf002ffff, 0x0048ffff,
		     0x64008001, 0, 0x00abcdef, 0, 0);
}

static void a_global_mad_has_a_grh_and_the_vl_of_its_sl(struct kunit *test)
{
	struct mad *mad = mad_to(test, 1, &far_address);

	mad->wr.remote_qkey = 0x80000000;
	KUNIT_ASSERT_EQ(test, build(mad), 0);
	KUNIT_EXPECT_EQ(test, mad->header.length, 68);
	KUNIT_EXPECT_EQ(test, mad->header.ctrl_flags, 0x500);
	KUNIT_EXPECT_EQ(test, mad->header.destination, 0x12340000);
	EXPECT_WORDS(test, mad->header.bytes, 68, 0x20531234, 0x00520003, 0x6abcdef1, 0x01181b40,
		     0xfec00000, 0, 0, 9, 0xfe800000, 0, 0x01020304, 0x05060708,
		     0x64008001, 1, 0x00abcdef, 0x80010000, 1);
}

static void an_immediate_and_padding_count_into_the_length(struct kunit *test)
{
	const struct rdma_ah_attr address = {
		.type = RDMA_AH_ATTR_TYPE_IB, .ib.dlid = 2, .sl = 15,
	};
	struct mad *mad = mad_to(test, 1, &address);

	mad->payload[1].length = 229;
	mad->wr.remote_qkey = 0x1234;
	mad->wr.wr.opcode = IB_WR_SEND_WITH_IMM;
	mad->wr.wr.send_flags = IB_SEND_SOLICITED;
	mad->wr.wr.ex.imm_data = cpu_to_be32(0x01020304);
	KUNIT_ASSERT_EQ(test, build(mad), 0);
	KUNIT_EXPECT_EQ(test, mad->header.length, 32);
	EXPECT_WORDS(test, mad->header.bytes, 32, 0x80f20002, 0x00490000,
		     0x65b08001, 1, 0x00abcdef, 0x1234, 1, 0x01020304);
}

static void a_closed_sl_stops_qp1_but_not_qp0(struct kunit *test)
{
	const struct rdma_ah_attr address = { .type = RDMA_AH_ATTR_TYPE_IB, .ib.dlid = 2, .sl = 8 };

	KUNIT_EXPECT_EQ(test, build(mad_to(test, 1, &address)), -EINVAL);
	KUNIT_EXPECT_EQ(test, build(mad_to(test, 0, &address)), 0);
}

static struct mad *mad_on_ethernet(struct kunit *test, const struct rdma_ah_attr *address, u16 tag)
{
	struct mad *mad = mad_to(test, 1, address);

	mlx4r_av_encode_eth(address, 0, tag != 0xffff, &mad->ah.av);
	mad->ah.ibah.type = RDMA_AH_ATTR_TYPE_ROCE;
	mad->ah.vlan_tci = tag;
	u64_to_ether_addr(0x020102030405, mad->ah.dmac);
	u64_to_ether_addr(0x020a0b0c0d0e, mad->ah.smac);
	return mad;
}

static void roce_v1_has_a_grh_behind_the_macs(struct kunit *test)
{
	struct mad *mad = mad_on_ethernet(test, &far_address, 0xffff);

	KUNIT_ASSERT_EQ(test, build(mad), 0);
	KUNIT_EXPECT_EQ(test, mad->header.length, 74);
	KUNIT_EXPECT_EQ(test, mad->header.ctrl_flags, 0x02010000);
	KUNIT_EXPECT_EQ(test, mad->header.destination, 0x02030405);
	EXPECT_WORDS(test, mad->header.bytes, 16, 0x02010203, 0x0405020a, 0x0b0c0d0e, 0x89156abc);
	EXPECT_WORDS(test, mad->header.bytes + 14, 12, 0x6abcdef1, 0x01181b40, 0xfec00000);

	ether_addr_copy(mad->ah.smac, mad->ah.dmac);
	KUNIT_ASSERT_EQ(test, build(mad), 0);
	KUNIT_EXPECT_EQ(test, mad->header.ctrl_flags, 0x02010001);
}

static void roce_v2_has_ipv4_and_udp_behind_the_tag(struct kunit *test)
{
	struct rdma_ah_attr address = far_address;
	struct mad *mad;

	address.grh.dgid = (union ib_gid) { .raw = { [10] = 0xff, 0xff, 10, 0, 0, 2 } };
	mad = mad_on_ethernet(test, &address, 0xa064);
	mad->source_gid.gid = (union ib_gid) { .raw = { [10] = 0xff, 0xff, 10, 0, 0, 1 } };
	mad->ah.roce_v2 = true;
	KUNIT_ASSERT_EQ(test, build(mad), 0);
	KUNIT_EXPECT_EQ(test, mad->header.length, 66);
	KUNIT_EXPECT_EQ(test, mad->header.priority, 0xa000);
	EXPECT_WORDS(test, mad->header.bytes + 10, 40, 0x0d0e8100, 0xa0640800,
		     0x45ab0134, 0x00004000, 0x4011250c, 0x0a000001, 0x0a000002,
		     0xc00012b7, 0x01200000, 0x64008001);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_directed_smp_is_permissive_on_vl_15),
	KUNIT_CASE(a_global_mad_has_a_grh_and_the_vl_of_its_sl),
	KUNIT_CASE(an_immediate_and_padding_count_into_the_length),
	KUNIT_CASE(a_closed_sl_stops_qp1_but_not_qp0),
	KUNIT_CASE(roce_v1_has_a_grh_behind_the_macs),
	KUNIT_CASE(roce_v2_has_ipv4_and_udp_behind_the_tag),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_ud_header", .test_cases = cases };
kunit_test_suite(suite);

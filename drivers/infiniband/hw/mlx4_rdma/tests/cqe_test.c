// SPDX-License-Identifier: GPL-2.0
/* CQEs, given as their eight words. */
#include "hw/cqe.c"
#include "fixture.h"

/* @status is the fifth word, and @tail the last half of the seventh. */
static const struct ib_wc *decode(struct kunit *test, u8 opcode, u32 status, u16 tail)
{
	const u32 words[] = { 0x48, 0x01020385, 0x83abcdef, 0x5fff1234, status, 777, tail, opcode };
	struct ib_wc *wc = poisoned(test, sizeof(*wc));
	struct mlx4_cqe cqe;

	cpu_to_be32_array((void *)&cqe, words, ARRAY_SIZE(words));
	mlx4r_cqe_decode(&cqe, opcode & 0x40, wc);
	return wc;
}

static void each_opcode_has_its_meaning(struct kunit *test)
{
	static const struct { int code, opcode, flags, bytes; } rows[] = {
		{ 0x4a, IB_WC_SEND }, { 0xca, IB_WC_SEND }, { 0x41, IB_WC_SEND },
		{ 0x4b, IB_WC_SEND, IB_WC_WITH_IMM }, { 0x4e, IB_WC_LSO },
		{ 0x48, IB_WC_RDMA_WRITE }, { 0x49, IB_WC_RDMA_WRITE, IB_WC_WITH_IMM },
		{ 0x50, IB_WC_RDMA_READ, 0, 777 },
		{ 0x51, IB_WC_COMP_SWAP, 0, 8 }, { 0x54, IB_WC_MASKED_COMP_SWAP, 0, 8 },
		{ 0x52, IB_WC_FETCH_ADD, 0, 8 }, { 0x55, IB_WC_MASKED_FETCH_ADD, 0, 8 },
		{ 0x59, IB_WC_REG_MR }, { 0x5b, IB_WC_LOCAL_INV },
		{ 0x00, IB_WC_RECV_RDMA_WITH_IMM, IB_WC_GRH | IB_WC_WITH_IMM, 777 },
		{ 0x01, IB_WC_RECV, IB_WC_GRH, 777 },
		{ 0x02, IB_WC_RECV, IB_WC_GRH | IB_WC_WITH_IMM, 777 },
		{ 0x03, IB_WC_RECV, IB_WC_GRH | IB_WC_WITH_INVALIDATE, 777 },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct ib_wc *wc = decode(test, rows[i].code, 0, 0);

		KUNIT_EXPECT_EQ(test, wc->status, IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, wc->opcode, rows[i].opcode);
		KUNIT_EXPECT_EQ(test, wc->wc_flags, rows[i].flags);
		KUNIT_EXPECT_EQ(test, wc->byte_len, rows[i].bytes);
	}
	KUNIT_EXPECT_EQ(test, decode(test, 0x5f, 0, 0)->status, IB_WC_GENERAL_ERR);
	KUNIT_EXPECT_EQ(test, decode(test, 0x04, 0, 0)->status, IB_WC_GENERAL_ERR);
}

static void a_receive_says_where_it_came_from(struct kunit *test)
{
	const struct ib_wc *wc = decode(test, 0x01, 0, 0);

	KUNIT_EXPECT_EQ(test, wc->src_qp, 0xabcdef);
	KUNIT_EXPECT_EQ(test, wc->slid, 0x1234);
	KUNIT_EXPECT_EQ(test, wc->sl, 5);
	KUNIT_EXPECT_EQ(test, wc->dlid_path_bits, 3);
	KUNIT_EXPECT_EQ(test, wc->pkey_index, 5);
	KUNIT_EXPECT_EQ(test, wc->vlan_id, 0xffff);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(decode(test, 0x02, 0, 0)->ex.imm_data), 0x01020385);
	KUNIT_EXPECT_EQ(test, decode(test, 0x03, 0, 0)->ex.invalidate_rkey, 0x01020385);
}

static void each_syndrome_has_its_status(struct kunit *test)
{
	static const u8 known[256] = {
		[0x01] = IB_WC_LOC_LEN_ERR, IB_WC_LOC_QP_OP_ERR,
		[0x04] = IB_WC_LOC_PROT_ERR, IB_WC_WR_FLUSH_ERR, IB_WC_MW_BIND_ERR,
		[0x10] = IB_WC_BAD_RESP_ERR, IB_WC_LOC_ACCESS_ERR, IB_WC_REM_INV_REQ_ERR,
		IB_WC_REM_ACCESS_ERR, IB_WC_REM_OP_ERR, IB_WC_RETRY_EXC_ERR,
		IB_WC_RNR_RETRY_EXC_ERR,
		[0x22] = IB_WC_REM_ABORT_ERR,
	};
	size_t code;

	for (code = 0; code < ARRAY_SIZE(known); code++) {
		const struct ib_wc *wc = decode(test, code % 2 ? 0x1e : 0x5e, 0, 0xf900 | code);

		KUNIT_EXPECT_EQ(test, wc->status, known[code] ?: IB_WC_GENERAL_ERR);
		KUNIT_EXPECT_EQ(test, wc->vendor_err, 0xf9);
	}
}

static void checksums_hold_only_for_sound_tcp_and_udp(struct kunit *test)
{
	static const struct { u32 status, sum, holds; } rows[] = {
		{ 0x14400000, 0xffff, true }, { 0x18400000, 0xffff, true }, { 0x04, 0, true },
		{ 0x14400000, 0xfffe }, { 0x04400000, 0xffff }, { 0x10400000, 0xffff },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++)
		KUNIT_EXPECT_EQ(test, decode(test, 0x01, rows[i].status, rows[i].sum)->wc_flags,
				IB_WC_GRH | (rows[i].holds ? IB_WC_IP_CSUM_OK : 0));
}

static void on_ethernet_the_source_is_a_mac_and_a_tag(struct kunit *test)
{
	const u32 words[] = { 0x20000048, 0, 0x80000007, 0xa0640201, 0x02030405, 777, 0, 0x01 };
	const u8 mac[] = { 2, 1, 2, 3, 4, 5 };
	struct mlx4_cqe cqe;
	struct ib_wc wc;

	cpu_to_be32_array((void *)&cqe, words, ARRAY_SIZE(words));
	mlx4r_cqe_decode(&cqe, false, &wc);
	mlx4r_cqe_decode_eth(&cqe, &wc);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_GRH | IB_WC_WITH_SMAC | IB_WC_WITH_VLAN);
	KUNIT_EXPECT_MEMEQ(test, wc.smac, mac, sizeof(mac));
	KUNIT_EXPECT_EQ(test, wc.slid, 0);
	KUNIT_EXPECT_EQ(test, wc.sl, 5);
	KUNIT_EXPECT_EQ(test, wc.vlan_id, 100);

	cqe.vlan_my_qpn = cpu_to_be32(0x48);
	mlx4r_cqe_decode(&cqe, false, &wc);
	mlx4r_cqe_decode_eth(&cqe, &wc);
	KUNIT_EXPECT_EQ(test, wc.vlan_id, 0xffff);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_opcode_has_its_meaning),
	KUNIT_CASE(a_receive_says_where_it_came_from),
	KUNIT_CASE(each_syndrome_has_its_status),
	KUNIT_CASE(checksums_hold_only_for_sound_tcp_and_udp),
	KUNIT_CASE(on_ethernet_the_source_is_a_mac_and_a_tag),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_cqe", .test_cases = cases };
kunit_test_suite(suite);

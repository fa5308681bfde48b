// SPDX-License-Identifier: GPL-2.0
/* WQEs, word for word. */
#include "store_log.h"
#include "hw/wqe.c"
#include "fixture.h"

#define REMOTE_ADDRESS	0x1100000022

static struct ib_sge entries[33] = {
	{ .addr = 0xa0000000b, .length = 0x100, .lkey = 0x77 },
	{ .addr = 0xc000, .length = 0, .lkey = 0x78 },
	{ .addr = 0xd000, .length = 0x200, .lkey = 0x79 },
};

static struct mlx4r_sq_config sq_of(enum mlx4r_qp_kind kind)
{
	return (struct mlx4r_sq_config) { .kind = kind, .max_sge = 32, .max_wqe_bytes = 1008 };
}

static int check(enum mlx4r_qp_kind kind, const struct ib_send_wr *wr)
{
	const struct mlx4r_sq_config sq = sq_of(kind);

	return mlx4r_send_wqe_size(&sq, wr, NULL);
}

/* Writes over poison, and puts the opcode in. Nothing past @bytes may change. */
static const void *build(struct kunit *test, enum mlx4r_qp_kind kind, const struct ib_send_wr *wr,
			 const struct mlx4r_ud_header *mad, int bytes)
{
	const struct mlx4r_sq_config sq = sq_of(kind);
	__be32 *wqe = poisoned(test, 1024);
	u32 opcode;

	wqe[1] = cpu_to_be32(POISON);
	KUNIT_ASSERT_EQ(test, mlx4r_send_wqe_size(&sq, wr, mad), bytes);
	opcode = mlx4r_write_send_wqe(&sq, wr, mad, bytes, wqe);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(wqe[0]), POISON_WORD);
	KUNIT_EXPECT_NULL(test, memchr_inv((void *)wqe + bytes, POISON, 1024 - bytes));
	wqe[0] = cpu_to_be32(opcode);
	return wqe;
}

static void a_send_has_its_flags_and_no_entry_of_2_gib(struct kunit *test)
{
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND_WITH_IMM, .sg_list = entries, .num_sge = 3,
		.send_flags = IB_SEND_SIGNALED | IB_SEND_SOLICITED | IB_SEND_FENCE,
		.ex.imm_data = cpu_to_be32(0x01020304),
	};

	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr, NULL, 64), 64,
		     0x0b, 0x44, 0x0e, 0x01020304,
		     0x100, 0x77, 0xa, 0xb, 0x80000000, 0x78, 0, 0xc000, 0x200, 0x79, 0, 0xd000);

	wr = (struct ib_send_wr) { .opcode = IB_WR_SEND, .ex.invalidate_rkey = 0x4321 };
	EXPECT_WORDS(test, build(test, MLX4R_QP_UC, &wr, NULL, 16), 16, 0x0a, 1, 0, 0);
	wr.opcode = IB_WR_SEND_WITH_INV;
	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr, NULL, 16), 16, 0x01, 1, 0, 0x4321);
}

static void reads_and_writes_name_remote_memory(struct kunit *test)
{
	struct ib_rdma_wr wr = {
		{ .opcode = IB_WR_RDMA_WRITE, .sg_list = entries, .num_sge = 1,
		  .ex.imm_data = cpu_to_be32(5) },
		.remote_addr = REMOTE_ADDRESS, .rkey = 0x99,
	};

	EXPECT_WORDS(test, build(test, MLX4R_QP_UC, &wr.wr, NULL, 48), 48,
		     0x08, 3, 0, 0, 0x11, 0x22, 0x99, 0, 0x100, 0x77, 0xa, 0xb);
	wr.wr.opcode = IB_WR_RDMA_WRITE_WITH_IMM;
	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 48), 48,
		     0x09, 3, 0, 5, 0x11, 0x22, 0x99, 0, 0x100, 0x77, 0xa, 0xb);
	wr.wr.opcode = IB_WR_RDMA_READ;
	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 48), 48,
		     0x10, 3, 0, 0, 0x11, 0x22, 0x99, 0, 0x100, 0x77, 0xa, 0xb);
}

static void each_atomic_has_its_operands_in_order(struct kunit *test)
{
	struct ib_atomic_wr wr = {
		{ .opcode = IB_WR_ATOMIC_CMP_AND_SWP, .sg_list = entries, .num_sge = 1 },
		.remote_addr = REMOTE_ADDRESS, .rkey = 0x99,
		.compare_add = 1, .swap = 2, .compare_add_mask = 3, .swap_mask = 4,
	};

	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 64), 64,
		     0x11, 4, 0, 0, 0x11, 0x22, 0x99, 0, 0, 2, 0, 1, 0x100, 0x77, 0xa, 0xb);
	wr.wr.opcode = IB_WR_ATOMIC_FETCH_AND_ADD;
	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 64), 64,
		     0x12, 4, 0, 0, 0x11, 0x22, 0x99, 0, 0, 1, 0, 0, 0x100, 0x77, 0xa, 0xb);
	wr.wr.opcode = IB_WR_MASKED_ATOMIC_CMP_AND_SWP;
	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 80), 80,
		     0x14, 5, 0, 0, 0x11, 0x22, 0x99, 0, 0, 2, 0, 1, 0, 4, 0, 3,
		     0x100, 0x77, 0xa, 0xb);
	wr.wr.opcode = IB_WR_MASKED_ATOMIC_FETCH_AND_ADD;
	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 64), 64,
		     0x15, 4, 0, 0, 0x11, 0x22, 0x99, 0, 0, 1, 0, 3, 0x100, 0x77, 0xa, 0xb);
}

static void keys_change_in_strong_order_with_64k_pages(struct kunit *test)
{
	struct mlx4r_mr mr = {
		.ibmr = { .iova = REMOTE_ADDRESS, .length = 0x123456789, .page_size = 65536 },
		.page_list.dma = 0xfedc0040,
	};
	struct ib_reg_wr wr = {
		{ .opcode = IB_WR_REG_MR }, .mr = &mr.ibmr, .key = 0x4321,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_MW_BIND,
	};

	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 64), 64, 0x19, 4, 0x80, 0,
		     0x38000000, 0x4321, 0, 0xfedc0040, 0x11, 0x22, 1, 0x23456789,
		     0, 16);
	wr.access = IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC;
	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 64) + 16, 4, 0xc8000000);

	wr.wr = (struct ib_send_wr) { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = 0x4321 };
	EXPECT_WORDS(test, build(test, MLX4R_QP_RC, &wr.wr, NULL, 48), 48,
		     0x1b, 3, 0x80, 0, 0, 0, 0x4321);
}

static void a_datagram_carries_its_vector_and_its_lso_header(struct kunit *test)
{
	static const u32 vector[] = { 1, 2, 3, 4, 5, 6, 7, 8 };
	static u8 header[61] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 };
	struct mlx4r_ah ah = {};
	struct ib_ud_wr wr = {
		{ .opcode = IB_WR_SEND, .sg_list = entries, .num_sge = 1,
		  .send_flags = IB_SEND_IP_CSUM },
		.ah = &ah.ibah, .remote_qpn = 0xabcdef, .remote_qkey = 0xb1b,
		.header = header, .hlen = 12, .mss = 2004,
	};

	cpu_to_be32_array((void *)&ah.av, vector, ARRAY_SIZE(vector));
	EXPECT_WORDS(test, build(test, MLX4R_QP_UD, &wr.wr, NULL, 80), 80,
		     0x0a, 5, 0x30, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0xabcdef, 0xb1b, 0, 0,
		     0x100, 0x77, 0xa, 0xb);
	wr.wr.opcode = IB_WR_LSO;
	EXPECT_WORDS(test, build(test, MLX4R_QP_UD, &wr.wr, NULL, 96) + 64, 32,
		     0x07d4000c, 0x01020304, 0x05060708, 0x090a0b0c, 0x100, 0x77, 0xa, 0xb);

	wr.hlen = 60;
	EXPECT_WORDS(test, build(test, MLX4R_QP_UD, &wr.wr, NULL, 144), 8, 0x0e, 9);
	wr.hlen = 61;
	EXPECT_WORDS(test, build(test, MLX4R_QP_UD, &wr.wr, NULL, 160), 8, 0x4e, 10);
	wr.mss = 0xc001;
	wr.remote_qpn = 0xffabcdef;
	EXPECT_WORDS(test, build(test, MLX4R_QP_UD, &wr.wr, NULL, 160) + 48, 20,
		     0xabcdef, 0xb1b, 0, 0, 0x0001003d);
	wr.hlen = -1;
	KUNIT_EXPECT_EQ(test, check(MLX4R_QP_UD, &wr.wr), -EINVAL);
}

static void a_long_mad_header_is_cut_at_the_chunk(struct kunit *test)
{
	const struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = entries, .num_sge = 1 };
	struct mlx4r_ud_header mad = {
		.bytes = { [3] = 1, [27] = 2, [43] = 3, [47] = 4, [67] = 5 },
		.length = 28, .ctrl_flags = 0x20000, .destination = 0x12340000,
	};

	EXPECT_WORDS(test, build(test, MLX4R_QP_SMI, &wr, &mad, 80), 72,
		     0x0a, 5, 0x20000, 0x12340000, 0x8000001c, 1, [11] = 2,
		     0x100, 0x77, 0xa, 0xb, 0x80000004, 0);
	mad.length = 68;
	EXPECT_WORDS(test, build(test, MLX4R_QP_GSI, &wr, &mad, 128), 120,
		     0x0a, 8, 0x20000, 0x12340000, 0x8000002c, 1, [11] = 2, [15] = 3,
		     0x80000018, 4, [22] = 5, POISON_WORD, 0x100, 0x77, 0xa, 0xb, 0x80000004, 0);
}

static void what_a_qp_cannot_do_is_refused(struct kunit *test)
{
	static const struct { int kind, opcode, entries, bytes; } rows[] = {
		{ MLX4R_QP_RC, IB_WR_SEND, 32, 528 }, { MLX4R_QP_RC, IB_WR_SEND, 33 },
		{ MLX4R_QP_RC, IB_WR_RDMA_READ, 30, 512 }, { MLX4R_QP_RC, IB_WR_RDMA_READ, 31 },
		{ MLX4R_QP_RC, IB_WR_SEND, -1 }, { MLX4R_QP_RC, -1 }, { MLX4R_QP_RC, IB_WR_LSO },
		{ MLX4R_QP_RC, IB_WR_RDMA_READ_WITH_INV }, { MLX4R_QP_RC, IB_WR_REG_MR_INTEGRITY },
		{ MLX4R_QP_UC, IB_WR_RDMA_READ }, { MLX4R_QP_UC, IB_WR_ATOMIC_FETCH_AND_ADD },
		{ MLX4R_QP_UD, IB_WR_RDMA_WRITE }, { MLX4R_QP_UD, IB_WR_REG_MR },
		{ MLX4R_QP_GSI, IB_WR_LSO }, { MLX4R_QP_XRC_TGT, IB_WR_SEND },
	};
	const struct mlx4r_sq_config narrow = { MLX4R_QP_RC, .max_sge = 4, .max_wqe_bytes = 64 };
	struct ib_send_wr wr = {};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		wr.opcode = rows[i].opcode;
		wr.num_sge = rows[i].entries;
		KUNIT_EXPECT_EQ_MSG(test, check(rows[i].kind, &wr), rows[i].bytes ?: -EINVAL,
				    "row %zu", i);
	}
	wr = (struct ib_send_wr) { .opcode = IB_WR_SEND, .num_sge = 4 };
	KUNIT_EXPECT_EQ(test, mlx4r_send_wqe_size(&narrow, &wr, NULL), -EINVAL);
}

static void the_fast_path_takes_only_what_is_valid(struct kunit *test)
{
	struct ib_send_wr wr = {};
	int kind, opcode, taken = 0;

	for (kind = 0; kind < MLX4R_QP_SMI; kind++) {
		const struct mlx4r_sq_config sq = sq_of(kind);

		for (opcode = -1; opcode <= IB_WR_REG_MR_INTEGRITY; opcode++) {
			wr.opcode = opcode;
			for (wr.num_sge = -1; wr.num_sge <= 33; wr.num_sge++) {
				const struct mlx4r_opcode_info *op;

				if (!mlx4r_is_fast_wr(&sq, opcode, wr.num_sge))
					continue;
				taken++;
				op = &mlx4r_opcodes[opcode];
				KUNIT_ASSERT_FALSE(test, op->slow_path);
				KUNIT_ASSERT_GT(test, check(kind, &wr), 0);
			}
		}
	}
	/* Five opcodes on RC, four on UC, and two on each of UD, XRC and raw packet QPs */
	KUNIT_EXPECT_EQ(test, taken, 15 * 31);
}

static void a_short_scatter_list_is_terminated_and_a_full_one_is_not(struct kunit *test)
{
	struct ib_recv_wr wr = { .sg_list = entries, .num_sge = 3 };
	void *list = poisoned(test, 64);

	mlx4r_write_recv_sges(list, 4, &wr);
	EXPECT_WORDS(test, list, 52, 0x100, 0x77, 0xa, 0xb, 0x200, 0x79, 0, 0xd000, 0, 0x100, 0, 0,
		     POISON_WORD);

	list = poisoned(test, 64);
	wr.num_sge = 1;
	mlx4r_write_recv_sges(list, 1, &wr);
	EXPECT_WORDS(test, list, 20, 0x100, 0x77, 0xa, 0xb, POISON_WORD);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_send_has_its_flags_and_no_entry_of_2_gib),
	KUNIT_CASE(reads_and_writes_name_remote_memory),
	KUNIT_CASE(each_atomic_has_its_operands_in_order),
	KUNIT_CASE(keys_change_in_strong_order_with_64k_pages),
	KUNIT_CASE(a_datagram_carries_its_vector_and_its_lso_header),
	KUNIT_CASE(a_long_mad_header_is_cut_at_the_chunk),
	KUNIT_CASE(what_a_qp_cannot_do_is_refused),
	KUNIT_CASE(the_fast_path_takes_only_what_is_valid),
	KUNIT_CASE(a_short_scatter_list_is_terminated_and_a_full_one_is_not),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_wqe", .test_cases = cases };
kunit_test_suite(suite);

// SPDX-License-Identifier: GPL-2.0
/* The firmware's QP context, word for word as mlx4_ib fills it in. */
#include "hw/qpc.c"
#include "fixture.h"

#define CONTEXT_BYTES	248
#define COUNTER		6

enum word {
	FLAGS, PD, SIZES, UAR, REMOTE_QP = 5, PATH, ALT_PATH = 17, PARAMS1 = 28, SEND_PSN = 30,
	SEND_CQ, PARAMS2 = 36, RECV_PSN, XRCD, RECV_CQ, RECORD, QKEY = 42, SRQ, PARAMS3 = 48,
};

#define OBJECT_NUMBERS \
	[PD] = 0x11, [UAR] = 0x22, [SEND_CQ] = 0x33, [RECV_CQ] = 0x44

struct change {
	struct mlx4r_modify_ctx ctx;
	struct mlx4r_qp_params params;
	struct ib_qp_attr attr;
	struct mlx4_qp_context context;
};

/* On port 2, with 128 send WQEs of 128 bytes and 512 receive WQEs of 32. */
static struct change *change_of(struct kunit *test, enum mlx4r_qp_kind kind, enum ib_qp_state from,
				enum ib_qp_state to)
{
	struct change *c = poisoned(test, sizeof(*c));

	c->params = (struct mlx4r_qp_params) {
		.kind = kind, .pdn = 0x11, .uar_index = 0x22, .send_cqn = 0x33, .recv_cqn = 0x44,
		.db_dma = 0x89abcde0,
		.size.sq = { .wqe_cnt = 128, .log_stride = 7 },
		.size.rq = { .wqe_cnt = 512, .log_stride = 5 },
	};
	c->ctx = (struct mlx4r_modify_ctx) {
		.caps = &cx3, .params = &c->params, .attr = &c->attr, .from = from,
		.next = { .state = to, .port = 2 },
	};
	return c;
}

/* The attributes outside @mask are poison. */
static u32 encode(struct change *c, int mask)
{
	c->ctx.mask = mask;
	return mlx4r_qpc_encode(&c->ctx, COUNTER, &c->context);
}

static void only_a_kernel_qp_gets_the_reserved_lkey(struct kunit *test)
{
	struct change *c = change_of(test, MLX4R_QP_RC, IB_QPS_RESET, IB_QPS_INIT);

	c->attr.pkey_index = 5;
	c->params.no_prefetch = true;
	c->params.inline_recv = true;
	KUNIT_EXPECT_EQ(test, encode(c, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS), 0x1e);
	EXPECT_WORDS(test, &c->context, CONTEXT_BYTES, 0x10001800, OBJECT_NUMBERS,
		     [SIZES] = 0x0049bb00, [PATH] = 5, [PARAMS1] = 0x80000000,
		     [RECORD + 1] = 0x89abcde0, [PARAMS3] = 0x02000000);

	c = change_of(test, MLX4R_QP_UC, IB_QPS_RESET, IB_QPS_INIT);
	c->params.is_kernel = true;
	encode(c, 0);
	EXPECT_WORDS(test, &c->context, CONTEXT_BYTES, 0x10011800, OBJECT_NUMBERS,
		     [SIZES] = 0x00493b10, [PARAMS1] = 0x80000800, [RECORD + 1] = 0x89abcde0);
}

static void a_qp_without_a_receive_queue_names_its_srq_or_xrcd(struct kunit *test)
{
	struct change *c = change_of(test, MLX4R_QP_RC, IB_QPS_RESET, IB_QPS_INIT);

	c->params.size.rq.wqe_cnt = 0;
	c->params.db_dma = 0;
	c->params.has_srq = true;
	c->params.srqn = 0x55;
	encode(c, 0);
	EXPECT_WORDS(test, &c->context, CONTEXT_BYTES, 0x10001800, OBJECT_NUMBERS,
		     [SIZES] = 0x00fc3b00, [PARAMS1] = 0x80000000, [PARAMS2] = 0x10,
		     [SRQ] = 0x01000055);

	c->params.kind = MLX4R_QP_XRC_TGT;
	c->params.has_srq = false;
	c->params.xrcdn = 0x66;
	encode(c, 0);
	EXPECT_WORDS(test, &c->context, CONTEXT_BYTES, 0x10061800, OBJECT_NUMBERS,
		     [SIZES] = 0x00fc3b00, [PARAMS1] = 0x80000000, [XRCD] = 0x66);
}

static void rtr_sets_the_path_and_the_responder(struct kunit *test)
{
	struct change *c = change_of(test, MLX4R_QP_RC, IB_QPS_INIT, IB_QPS_RTR);

	c->attr.ah_attr = far_address;
	c->attr.path_mtu = IB_MTU_2048;
	c->attr.dest_qp_num = 0xabcdef;
	c->attr.rq_psn = 0xff123456;
	c->attr.min_rnr_timer = 12;
	c->attr.max_dest_rd_atomic = 5;
	c->ctx.next.max_dest_rd_atomic = 5;
	c->ctx.next.access = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC;
	KUNIT_EXPECT_EQ(test, encode(c, IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
				     IB_QP_MIN_RNR_TIMER | IB_QP_MAX_DEST_RD_ATOMIC), 0x1102ce);
	EXPECT_WORDS(test, &c->context, CONTEXT_BYTES, 0x20001800, OBJECT_NUMBERS,
		     [SIZES] = 0x9e493b00, [REMOTE_QP] = 0xabcdef,
		     [PATH] = 0, 0x06831234, 0x00090840, 0x0abcdef1,
		     0xfe800000, 0, 0x01020304, 0x05060708, 0xd7000000,
		     [PARAMS1] = 0x80000000, [PARAMS2] = 0x0060a000, [RECV_PSN] = 0x0c123456);
}

static void rts_sets_the_requester_and_the_alternate_path(struct kunit *test)
{
	struct change *c = change_of(test, MLX4R_QP_RC, IB_QPS_RTR, IB_QPS_RTS);

	c->attr.timeout = 14;
	c->attr.retry_cnt = 6;
	c->attr.rnr_retry = 5;
	c->attr.sq_psn = 0xff654321;
	c->attr.max_rd_atomic = 128;
	c->attr.path_mig_state = IB_MIG_REARM;
	c->attr.alt_ah_attr = (struct rdma_ah_attr) { .type = RDMA_AH_ATTR_TYPE_IB, .ib.dlid = 7 };
	c->attr.alt_port_num = 1;
	c->attr.alt_pkey_index = 3;
	c->attr.alt_timeout = 31;
	KUNIT_EXPECT_EQ(test, encode(c, IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
				     IB_QP_SQ_PSN | IB_QP_MAX_QP_RD_ATOMIC | IB_QP_ALT_PATH |
				     IB_QP_PATH_MIG_STATE), 0x7501);
	EXPECT_WORDS(test, &c->context, CONTEXT_BYTES, 0x30000800, OBJECT_NUMBERS,
		     [SIZES] = 0x00493b00, [PATH + 2] = 0x70000000,
		     [ALT_PATH] = 3, 7, 0xf8000000, [ALT_PATH + 8] = 0x83000000,
		     [PARAMS1] = 0x80e6a000, [SEND_PSN] = 0x654321);
}

static void datagram_qps_learn_their_port_at_rtr(struct kunit *test)
{
	static const struct {
		enum mlx4r_qp_kind kind;
		bool lso;
		u32 flags, sizes, schedule;
	} rows[] = {
		{ MLX4R_QP_SMI, false, 0x20071800, 0xab493b00, 0x7f000000 },
		{ MLX4R_QP_GSI, false, 0x20071800, 0xab493b00, 0xc3000000 },
		{ MLX4R_QP_UD, false, 0x20031800, 0xad493b00, 0xc3000000 },
		{ MLX4R_QP_UD, true, 0x20031800, 0xb1493b00, 0xc3000000 },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct change *c = change_of(test, rows[i].kind, IB_QPS_INIT, IB_QPS_RTR);

		c->params.lso = rows[i].lso;
		c->attr.qkey = 0x80010000;
		KUNIT_EXPECT_EQ(test, encode(c, IB_QP_QKEY), 0x100020);
		EXPECT_WORDS(test, &c->context, CONTEXT_BYTES, rows[i].flags, OBJECT_NUMBERS,
			     [SIZES] = rows[i].sizes, [PATH + 1] = 0x06000000,
			     [PATH + 8] = rows[i].schedule, [PARAMS1] = 0x80000000,
			     [QKEY] = 0x80010000);
	}
}

static void a_port_without_a_counter_uses_the_sink(struct kunit *test)
{
	struct change *c = change_of(test, MLX4R_QP_UD, IB_QPS_INIT, IB_QPS_RTR);

	KUNIT_EXPECT_EQ(test, mlx4r_qpc_encode(&c->ctx, -1, &c->context), 0);
	KUNIT_EXPECT_EQ(test, c->context.pri_path.counter_index, 127);
}

static void max_dest_rd_atomic_of_0_denies_reads_and_atomics(struct kunit *test)
{
	struct change *c = change_of(test, MLX4R_QP_RC, IB_QPS_RTS, IB_QPS_RTS);

	c->ctx.next.access = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |
			      IB_ACCESS_REMOTE_ATOMIC;
	KUNIT_EXPECT_EQ(test, encode(c, IB_QP_ACCESS_FLAGS), 0xe);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(c->context.params2), 0x4000);
}

static void each_hardware_state_has_its_verbs_state(struct kunit *test)
{
	static const enum ib_qp_state states[] = {
		IB_QPS_RESET, IB_QPS_INIT, IB_QPS_RTR, IB_QPS_RTS, IB_QPS_SQE, IB_QPS_SQD,
		IB_QPS_ERR, IB_QPS_SQD, IB_QPS_ERR,
	};
	struct change *c = poisoned(test, sizeof(*c));
	u32 code;

	for (code = 0; code < ARRAY_SIZE(states); code++) {
		c->context.flags = cpu_to_be32(code << 28);
		mlx4r_qpc_decode(&c->context, MLX4R_QP_UD, &c->attr);
		KUNIT_EXPECT_EQ(test, c->attr.qp_state, states[code]);
		KUNIT_EXPECT_EQ(test, c->attr.sq_draining, code == 7);
	}
}

static void draw_attributes(struct rnd_state *random, struct ib_qp_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	attr->qp_state = IB_QPS_RTS;
	attr->path_mtu = draw(random, IB_MTU_256, IB_MTU_4096);
	attr->path_mig_state = draw(random, IB_MIG_MIGRATED, IB_MIG_ARMED);
	attr->qkey = prandom_u32_state(random);
	attr->rq_psn = draw(random, 0, 0xffffff);
	attr->sq_psn = draw(random, 0, 0xffffff);
	attr->dest_qp_num = draw(random, 0, 0xffffff);
	attr->qp_access_flags = draw(random, 0, 7) * IB_ACCESS_REMOTE_WRITE;
	attr->pkey_index = draw(random, 0, 127);
	attr->alt_pkey_index = draw(random, 0, 127);
	attr->max_rd_atomic = 1 << draw(random, 0, 7);
	attr->max_dest_rd_atomic = 1 << draw(random, 0, 4);
	attr->min_rnr_timer = draw(random, 0, 31);
	attr->timeout = draw(random, 0, 31);
	attr->alt_timeout = draw(random, 0, 31);
	attr->retry_cnt = draw(random, 0, 7);
	attr->rnr_retry = draw(random, 0, 7);
	attr->port_num = draw(random, 1, 2);
	attr->alt_port_num = 2;
	attr->alt_ah_attr = far_address;
	attr->ah_attr = far_address;
	attr->ah_attr.port_num = attr->port_num;
	attr->ah_attr.sl = draw(random, 0, 15);
	attr->ah_attr.ib.src_path_bits = draw(random, 0, 127);
	attr->ah_attr.grh.flow_label = draw(random, 0, 0xfffff);
}

static void any_attributes_read_back(struct kunit *test)
{
	struct change *c = change_of(test, MLX4R_QP_RC, IB_QPS_RTR, IB_QPS_RTS);
	struct ib_qp_attr *back = poisoned(test, sizeof(*back));
	struct rnd_state random;
	int round;

	prandom_seed_state(&random, SEED);
	for (round = 0; round < 1000; round++) {
		draw_attributes(&random, &c->attr);
		c->ctx.next.port = c->attr.port_num;
		c->ctx.next.access = c->attr.qp_access_flags;
		c->ctx.next.max_dest_rd_atomic = c->attr.max_dest_rd_atomic;
		encode(c, IB_QP_ATTR_STANDARD_BITS);
		mlx4r_qpc_decode(&c->context, MLX4R_QP_RC, back);
		KUNIT_ASSERT_MEMEQ(test, back, &c->attr, sizeof(*back));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(only_a_kernel_qp_gets_the_reserved_lkey),
	KUNIT_CASE(a_qp_without_a_receive_queue_names_its_srq_or_xrcd),
	KUNIT_CASE(rtr_sets_the_path_and_the_responder),
	KUNIT_CASE(rts_sets_the_requester_and_the_alternate_path),
	KUNIT_CASE(datagram_qps_learn_their_port_at_rtr),
	KUNIT_CASE(a_port_without_a_counter_uses_the_sink),
	KUNIT_CASE(max_dest_rd_atomic_of_0_denies_reads_and_atomics),
	KUNIT_CASE(each_hardware_state_has_its_verbs_state),
	KUNIT_CASE(any_attributes_read_back),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_qpc", .test_cases = cases };
kunit_test_suite(suite);

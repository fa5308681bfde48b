// SPDX-License-Identifier: GPL-2.0
/* Which transitions a QP may make. */
#include "hw/qp_check.c"
#include "fixture.h"

#define TO_INIT	(IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS)
#define TO_RTR	(IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN | \
		 IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER | IB_QP_ALT_PATH)
#define TO_RTS	(IB_QP_STATE | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | \
		 IB_QP_SQ_PSN | IB_QP_MAX_QP_RD_ATOMIC | IB_QP_PATH_MIG_STATE)

static const struct ib_qp_attr at_the_limits = {
	.port_num = 2, .alt_port_num = 2, .pkey_index = 127, .alt_pkey_index = 127,
	.path_mtu = IB_MTU_4096, .dest_qp_num = 0xffffff, .timeout = 31, .alt_timeout = 31,
	.retry_cnt = 7, .rnr_retry = 7, .min_rnr_timer = 31, .max_rd_atomic = 128,
	.max_dest_rd_atomic = 16, .path_mig_state = IB_MIG_ARMED,
	.ah_attr.sl = 15, .alt_ah_attr.sl = 15, .qp_access_flags = IB_ACCESS_REMOTE_READ,
};

/* Returns the field that was refused, or "" once @qp has made the transition. */
static const char *move(struct mlx4r_qp_attrs *qp, const struct ib_qp_attr *attr, int mask)
{
	static const struct mlx4r_qp_params rc = { .kind = MLX4R_QP_RC };
	struct mlx4r_modify_ctx ctx = { .caps = &cx3, .params = &rc, .attr = attr, .mask = mask };
	struct mlx4r_refusal why = {};

	if (mlx4r_check_modify_qp(&ctx, qp, &why))
		return why.field;
	*qp = ctx.next;
	return "";
}

static const char *bring_up(struct mlx4r_qp_attrs *qp, struct ib_qp_attr *attr)
{
	static const int masks[] = { 0, TO_INIT, TO_RTR, TO_RTS };
	const char *refused = "";

	*qp = (struct mlx4r_qp_attrs) {};
	for (attr->qp_state = IB_QPS_INIT; !*refused && attr->qp_state <= IB_QPS_RTS;
	     attr->qp_state++)
		refused = move(qp, attr, masks[attr->qp_state]);
	return refused;
}

static void each_attribute_holds_at_its_limit(struct kunit *test)
{
	struct ib_qp_attr attr = at_the_limits;
	struct mlx4r_qp_attrs qp;

	KUNIT_EXPECT_STREQ(test, bring_up(&qp, &attr), "");
	KUNIT_EXPECT_EQ(test, qp.state, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, qp.port, 2);
	KUNIT_EXPECT_EQ(test, qp.alt_port, 2);
	KUNIT_EXPECT_EQ(test, qp.pkey_index, 127);
	KUNIT_EXPECT_EQ(test, qp.max_dest_rd_atomic, 16);
	KUNIT_EXPECT_EQ(test, qp.access, IB_ACCESS_REMOTE_READ);
}

#define EXPECT_REFUSED(member, value, name) do {		\
	attr = at_the_limits;					\
	attr.member = (value);					\
	KUNIT_EXPECT_STREQ(test, bring_up(&qp, &attr), name);	\
} while (0)

static void each_attribute_is_refused_past_its_limit(struct kunit *test)
{
	struct mlx4r_qp_attrs qp;
	struct ib_qp_attr attr;

	EXPECT_REFUSED(port_num, 0, "port_num");
	EXPECT_REFUSED(port_num, 3, "port_num");
	EXPECT_REFUSED(alt_port_num, 0, "alt_port_num");
	EXPECT_REFUSED(alt_port_num, 3, "alt_port_num");
	EXPECT_REFUSED(pkey_index, 128, "pkey_index");
	EXPECT_REFUSED(pkey_index, 256, "pkey_index");
	EXPECT_REFUSED(alt_pkey_index, 128, "alt_pkey_index");
	EXPECT_REFUSED(path_mtu, 0, "path_mtu");
	EXPECT_REFUSED(path_mtu, 6, "path_mtu");
	EXPECT_REFUSED(max_rd_atomic, 129, "max_rd_atomic");
	EXPECT_REFUSED(max_dest_rd_atomic, 17, "max_dest_rd_atomic");
}

static void an_attribute_wider_than_its_field_is_taken(struct kunit *test)
{
	struct ib_qp_attr attr = at_the_limits;
	struct mlx4r_qp_attrs qp;

	attr.dest_qp_num = U32_MAX;
	attr.timeout = U8_MAX;
	attr.alt_timeout = U8_MAX;
	attr.retry_cnt = U8_MAX;
	attr.rnr_retry = U8_MAX;
	attr.min_rnr_timer = U8_MAX;
	attr.path_mig_state = U8_MAX;
	attr.ah_attr.sl = U8_MAX;
	attr.alt_ah_attr.sl = U8_MAX;
	KUNIT_EXPECT_STREQ(test, bring_up(&qp, &attr), "");
}

static void attributes_outside_the_mask_are_not_looked_at(struct kunit *test)
{
	struct ib_qp_attr *attr = poisoned(test, sizeof(*attr));
	struct mlx4r_qp_attrs qp = { .state = IB_QPS_RTS, .port = 1, .qkey = 7 };

	attr->qp_state = IB_QPS_ERR;
	KUNIT_EXPECT_STREQ(test, move(&qp, attr, IB_QP_STATE), "");
	KUNIT_EXPECT_EQ(test, qp.port, 1);
	KUNIT_EXPECT_EQ(test, qp.qkey, 7);
}

static void states_follow_the_specification(struct kunit *test)
{
	struct ib_qp_attr attr = at_the_limits;
	struct mlx4r_qp_attrs qp = {};

	KUNIT_EXPECT_STREQ(test, move(&qp, &attr, IB_QP_STATE), "");
	attr.qp_state = IB_QPS_RTR;
	KUNIT_EXPECT_STRNEQ(test, move(&qp, &attr, TO_RTR), "");
	attr.qp_state = IB_QPS_INIT;
	KUNIT_EXPECT_STRNEQ(test, move(&qp, &attr, TO_INIT & ~IB_QP_PORT), "");
	KUNIT_EXPECT_STRNEQ(test, move(&qp, &attr, TO_INIT | IB_QP_QKEY), "");
	attr.qp_state = 7;
	KUNIT_EXPECT_STREQ(test, move(&qp, &attr, IB_QP_STATE), "qp_state");
}

static void a_caller_may_claim_a_send_error_and_no_other_state(struct kunit *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTS, .cur_qp_state = IB_QPS_SQE };
	struct mlx4r_qp_attrs qp = { .state = IB_QPS_RESET };
	int mask = IB_QP_STATE | IB_QP_CUR_STATE;

	KUNIT_EXPECT_STREQ(test, move(&qp, &attr, mask), "cur_qp_state");
	qp.state = IB_QPS_RTS;
	/* An RC QP has no way out of SQE, so this gets as far as the core's table. */
	KUNIT_EXPECT_STRNEQ(test, move(&qp, &attr, mask), "cur_qp_state");
	attr.cur_qp_state = IB_QPS_SQD;
	KUNIT_EXPECT_STREQ(test, move(&qp, &attr, mask), "cur_qp_state");
}

static void a_drained_connection_may_move_to_a_port_of_either_type(struct kunit *test)
{
	static const struct {
		enum mlx4_port_type from, to;
		int with;
	} rows[] = {
		{ MLX4_PORT_TYPE_IB, MLX4_PORT_TYPE_IB, 0 },
		{ MLX4_PORT_TYPE_ETH, MLX4_PORT_TYPE_ETH, IB_QP_AV },
		{ MLX4_PORT_TYPE_ETH, MLX4_PORT_TYPE_ETH, 0 },
		{ MLX4_PORT_TYPE_IB, MLX4_PORT_TYPE_ETH, IB_QP_AV },
		{ MLX4_PORT_TYPE_ETH, MLX4_PORT_TYPE_IB, IB_QP_AV },
	};
	static const struct mlx4r_qp_attrs drained = { .state = IB_QPS_SQD, .port = 1 };
	static const struct mlx4r_qp_params rc = { .kind = MLX4R_QP_RC };
	struct mlx4_caps *caps = memcpy(poisoned(test, sizeof(cx3)), &cx3, sizeof(cx3));
	struct mlx4r_modify_ctx ctx = { .caps = caps, .params = &rc, .attr = &at_the_limits };
	struct mlx4r_refusal why;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		caps->port_mask[1] = rows[i].from;
		caps->port_mask[2] = rows[i].to;
		ctx.mask = IB_QP_PORT | rows[i].with;
		KUNIT_EXPECT_EQ(test, mlx4r_check_modify_qp(&ctx, &drained, &why), 0);
	}
}

static void a_reset_forgets_the_alternate_port(struct kunit *test)
{
	struct mlx4r_qp_attrs qp = { .state = IB_QPS_RTS, .port = 1, .alt_port = 2 };
	const struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };

	KUNIT_EXPECT_STREQ(test, move(&qp, &attr, IB_QP_STATE), "");
	KUNIT_EXPECT_EQ(test, qp.alt_port, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_attribute_holds_at_its_limit),
	KUNIT_CASE(each_attribute_is_refused_past_its_limit),
	KUNIT_CASE(an_attribute_wider_than_its_field_is_taken),
	KUNIT_CASE(attributes_outside_the_mask_are_not_looked_at),
	KUNIT_CASE(states_follow_the_specification),
	KUNIT_CASE(a_caller_may_claim_a_send_error_and_no_other_state),
	KUNIT_CASE(a_drained_connection_may_move_to_a_port_of_either_type),
	KUNIT_CASE(a_reset_forgets_the_alternate_port),
	{}
};

static struct kunit_suite suite = { .name = "mlx4_rdma_qp_check", .test_cases = cases };
kunit_test_suite(suite);
